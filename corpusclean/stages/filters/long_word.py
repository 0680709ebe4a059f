"""A limit on the length of a word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES
from corpusclean.parameters import PerSide, param, per_side
from corpusclean.stage import Filter, Verdict
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.lines import LF, Ints, Lines


def rows_with_long_run(lines: Lines, limit: int) -> Ints:
    """The lines that have more than `limit` bytes in a row without a space."""
    # Each other word takes at least a byte and a space, which clears most lines unread.
    rows = np.flatnonzero(lines.sizes - 2 * (lines.words - 1) > limit)
    if not len(rows):
        return rows
    block = lines.take(rows).toblock()
    breaks = np.flatnonzero((block.bytes == ord(" ")) | (block.bytes == LF))
    return rows[block.holding(breaks[np.diff(breaks, prepend=-1) - 1 > limit])]


def _longest_words(lines: Lines) -> list[int]:
    spaced = re.sub(f"[{UNSPACED_CLASS}]+", " ", lines.tobytes().decode())
    return [max(map(len, text.split(" "))) for text in spaced.split("\n")[:-1]]


@dataclass
class LongWord(Filter):
    """Rejects a pair with an overlong word. Text in unspaced scripts is not taken for a word."""

    max_word_len: PerSide[int] = param(
        1000, "Most characters in a word.", flag="--max-word-len", low=1
    )

    limits: ClassVar = {"long_word": "max_word_len"}
    advice: ClassVar = {"long_word": "they have a word of more characters than --max-word-len"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines, limit in zip(SIDES, batch.sides, per_side(self.max_word_len), strict=True):
            longest = np.zeros(len(lines), np.int64)
            if len(rows := rows_with_long_run(lines, limit)):
                longest[rows] = _longest_words(lines.take(rows))
            yield Verdict("long_word", longest > limit, side, longest, limit)

    def measure(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines, limit in zip(SIDES, batch.sides, per_side(self.max_word_len), strict=True):
            longest = np.array(_longest_words(lines), np.int64)
            yield Verdict("long_word", longest > limit, side, longest, limit)
