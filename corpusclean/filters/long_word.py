"""A limit on the length of a word."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

import numpy as np

from corpusclean.batch import SIDES, Batch
from corpusclean.lines import LF, Ints, Lines
from corpusclean.parameters import PerSide, param, per_side
from corpusclean.scans import is_unspaced
from corpusclean.stage import Filter, Verdict


def rows_with_long_run(lines: Lines, limit: int) -> Ints:
    """The lines that have more than `limit` bytes in a row without a space."""
    # Each other word takes at least a byte and a space, which clears most lines unread.
    rows = np.flatnonzero(lines.sizes - 2 * (lines.words - 1) > limit)
    if not len(rows):
        return rows
    block = lines.take(rows).toblock()
    breaks = np.flatnonzero((block.bytes == ord(" ")) | (block.bytes == LF))
    return rows[block.holding(breaks[np.diff(breaks, prepend=-1) - 1 > limit])]


def _longest_word(text: str, limit: int) -> int:
    """The length of the longest word, if that is over the limit."""
    words = [word for word in text.split(" ") if len(word) > limit]
    runs = (run for word in words for unspaced, run in groupby(word, is_unspaced) if not unspaced)
    return max((len(list(run)) for run in runs), default=0)


@dataclass
class LongWord(Filter):
    """Rejects a pair with an overlong word. Text in unspaced scripts is not taken for a word."""

    max_word_len: PerSide[int] = param(
        1000, "Most characters in a word.", flag="--max-word-len", low=1
    )

    advice: ClassVar = {
        "long_word": "the lines may hold URLs or encoded data, or --max-word-len may be too low"
    }

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines, limit in zip(SIDES, batch.sides, per_side(self.max_word_len), strict=True):
            longest = np.zeros(len(lines), np.int64)
            rows = rows_with_long_run(lines, limit)
            longest[rows] = [_longest_word(text, limit) for text in lines.take(rows).texts]
            yield Verdict("long_word", longest > limit, side, longest, limit)
