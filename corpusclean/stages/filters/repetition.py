"""A word or phrase over and over, as in keyword spam and runaway machine translation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES
from corpusclean.parameters import param
from corpusclean.stage import Filter, Verdict
from corpusclean.text.lines import LF, Block, Ints

_LONGEST_PHRASE = 64  # characters


@dataclass
class Repetition(Filter):
    """Rejects a pair with a side that says the same word or phrase many times running."""

    max_repeats: int = param(
        3, "Most times in a row for a word or phrase.", flag="--max-repeats", low=1
    )

    limits: ClassVar = {"repetition": "max_repeats"}
    advice: ClassVar = {"repetition": "they repeat a phrase more often than --max-repeats"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            repeats = lines.measure(_repeats)
            yield Verdict("repetition", repeats > self.max_repeats, side, repeats, self.max_repeats)


def _repeats(block: Block) -> Ints:
    """For each line, the most copies of a phrase in a row. Words need not be spaced.

    Text that repeats equals itself shifted by the phrase's length, so each length is one pass.
    """
    from corpusclean.quality.text import Text

    text = Text(block.data)
    codes = np.where(text.letters, text.folded, text.codes)
    inside, letters_before = codes != LF, np.cumsum(np.append(0, text.letters))
    most = np.ones(len(block), np.int64)
    for period in range(2, _LONGEST_PHRASE + 1):
        same = (codes[period:] == codes[:-period]) & inside[period:]
        # Only runs of 8 or more matter: "www" and "banana" are words.
        for width in 1, 2, 4:
            same = same[:-width] & same[width:]
        edges = np.flatnonzero(np.diff(same, prepend=False, append=False))
        start, stop = edges[::2], edges[1::2] + 7
        # The last copy may lack the space or comma that follows the others.
        copies = 1 + (stop - start + min(period // 2, 2)) // period
        line = np.searchsorted(text.ends, start)
        counts = (letters_before[stop] > letters_before[start]) & (stop + period <= text.ends[line])
        np.maximum.at(most, line[counts], copies[counts])
    return most
