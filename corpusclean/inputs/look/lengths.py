"""Whether two columns translate each other, as far as the lengths of their cells can tell."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corpusclean.language.sides import language_in
from corpusclean.text.lines import Array

_LEAST_SPREAD = 0.2  # of the logarithms. Lines that were sorted or cut by length have less
_WINDOW = 64
_WIDEST_RATIO = 2.2  # of the usual lengths, in characters or else in bytes


class Likeness(NamedTuple):
    rows: int  # that have both cells, and differ
    are_alike_in_size: bool
    correlation: float | None  # None if the lengths vary too little. Translations have 0.7 or more

    @classmethod
    def of(cls, src: Sequence[str], tgt: Sequence[str]) -> "Likeness":
        pairs = [pair for pair in dict.fromkeys(zip(src, tgt, strict=False)) if all(pair)]
        if not pairs:
            return cls(0, False, None)
        sides = list(zip(*pairs, strict=True))
        texts = ["".join(side) for side in sides]
        sizes = [list(map(len, texts)), [len(text.encode(errors="replace")) for text in texts]]
        is_alike = any(max(both) <= _WIDEST_RATIO * min(both) for both in sizes)
        one, other = map(_levels, sides)
        varies = min(one.std(), other.std()) >= _LEAST_SPREAD
        correlation = float((_standard(one) * _standard(other)).mean()) if varies else None
        return cls(len(pairs), is_alike, correlation)

    def is_below(self, level: float) -> bool:
        """Whether the correlation is, beyond what chance could do to so few rows."""
        if self.correlation is None or self.rows < 5:
            return False
        gap = math.atanh(min(level, 0.999)) - math.atanh(min(max(self.correlation, -0.99), 0.999))
        return gap * math.sqrt(self.rows - 3) > 2.5


def may_translate(src: Sequence[str], tgt: Sequence[str]) -> bool:
    """For columns that nothing names: alike in length, and in two languages."""
    likeness = Likeness.of(src, tgt)
    if not likeness.are_alike_in_size or likeness.is_below(0.3):
        return False
    return len({language_in(" ".join(cells[:50])) for cells in (src, tgt)} - {"un"}) == 2


def are_unrelated(src: Sequence[str], tgt: Sequence[str], is_guess: bool) -> bool:
    """Whether no stretch of rows goes together, also not with a shift: that is only a slip."""
    likeness = Likeness.of(src, tgt)
    # A crawl with a fifth of its pairs right has about 0.18, and is worth cleaning. So sides that
    # are named must show no more than chance gives.
    most = 0.15 if is_guess else min(0.15, 3 / math.sqrt(likeness.rows or 1))
    if not likeness.is_below(0.5) or (likeness.correlation or 0) > most:
        return False
    size = min(len(src), len(tgt))
    window = min(_WINDOW, size * 2 // 3)
    ours, theirs = (_standard(sliding_window_view(_levels(s[:size]), window)) for s in (src, tgt))
    best = (ours[:: window // 4] @ theirs.T).max() / window
    return bool(best < (0.7 if window == _WINDOW else 0.85))


def _levels(cells: Sequence[str]) -> Array:
    levels: Array = np.log(np.fromiter(map(len, cells), float, len(cells)) + 8)
    return levels


def _standard(levels: Array) -> Array:
    spread = np.maximum(levels.std(-1, keepdims=True), 1e-6)
    standard: Array = (levels - levels.mean(-1, keepdims=True)) / spread
    return standard
