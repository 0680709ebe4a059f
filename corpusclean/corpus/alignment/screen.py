"""A quick look for slips, at a few nanoseconds a pair. What it finds is a hint, not evidence.

It compares how length changes from line to line on the two sides, which takes the languages' own
ratio out. All of it is arithmetic on single bytes, which NumPy does many at a time.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corpusclean.corpus.alignment.evidence import LONGEST_GAP, score_needed, windows_of
from corpusclean.text.lines import Array, Ints, Mask

STRIDE = 8
SPAN = 3 * STRIDE
"""The rows of a window. One starts every `STRIDE` rows."""

_LEVELS = np.round(12 * np.log(np.arange(1 << 15) + 8)).astype(np.int8)
_SIZES = np.round(np.exp(np.arange(128) / 12) - 8).clip(0).astype(np.int64)
_LARGEST_STEP = 15  # so that a byte holds the sum of eight differences
_NEAR = 16  # shifts up to this are tried for every suspect window
LONG_SPAN = 4 * SPAN
_PADDING = LONGEST_GAP + LONG_SPAN
_BRIDGED = 8  # windows that look good by chance, within a run of bad ones
# How many windows are tried at most, which keeps noise cheap.
_MOST_NEAR, _MOST_FAR, _FEWEST_FAR = 3000, 400, 12
_SHIFT_COSTS = score_needed(0, np.arange(-LONGEST_GAP, LONGEST_GAP + 1)) - score_needed(0, 0)
_SHIFT_HANDICAPS = {n: np.exp(_SHIFT_COSTS / n).astype(np.float32) for n in (SPAN, LONG_SPAN)}


class Hint(NamedTuple):
    row: int  # a window's first
    shift: int  # that fits it well, or 0 if it is yet to be looked for
    reach: int  # how far to look


def levels_of(sizes: Ints) -> Array:
    """Lines' lengths on a logarithmic scale, in a byte each."""
    return _LEVELS.take(sizes, mode="clip")


def sizes_of(levels: Array) -> Ints:
    return _SIZES.take(levels)


class Screen:
    """Looks at some consecutive rows. The more lines were tried in vain, the more it asks."""

    def __init__(self, src_levels: Array, tgt_levels: Array, lines_tried: int = 0) -> None:
        self._src, self._tgt = _steps(src_levels), _steps(tgt_levels)
        self._lines_tried, self._needed = lines_tried, float(score_needed(lines_tried, 0))
        rows = slice(_PADDING, _PADDING + -(-len(src_levels) // STRIDE) * STRIDE)
        src, tgt = self._src[rows], self._tgt[rows]
        self._misfits = _window_sums(np.abs(src - tgt))
        self._changes = _window_sums(np.abs(src) + np.abs(tgt))
        self.suspects: Mask = self._misfits * 16 > self._changes * 7
        """Which windows' two sides do not go together."""

    def hints(self, start: int, stop: int) -> list[Hint]:
        """The windows among some rows that may be in a slip, in order."""
        windows = np.flatnonzero(self.suspects)
        if not len(windows):
            return []
        hints = {*self._near_hints(windows), *self._far_hints(windows)}
        return sorted(hint for hint in hints if start <= hint.row < stop)

    def far_shift(self, row: int, reach: int) -> int:
        """A shift that fits up to `LONG_SPAN` rows from here on, or else 0."""
        at, span = row + _PADDING, LONG_SPAN if reach > LONG_SPAN else SPAN
        tgt = windows_of(self._tgt[at - reach : at + span + reach], 2 * reach + 1)
        eights = _eights(tgt - self._src[at : at + span, None])
        for rows in sorted({SPAN, span}):
            misfits = eights[: rows // STRIDE].sum(0, np.int16)
            handicapped = (misfits + rows // 4) * self._handicaps(rows, reach)
            if handicapped[best := int(handicapped.argmin())] < misfits[reach]:
                return best - reach
        return 0

    def _near_hints(self, windows: Ints) -> Iterator[Hint]:
        rows = windows[:: 1 + len(windows) // _MOST_NEAR] * STRIDE
        src = self._src.take(np.arange(SPAN)[:, None] + (rows + _PADDING))
        tgt = self._tgt.take(np.arange(-_NEAR, SPAN + _NEAR)[:, None] + (rows + _PADDING))
        shifted = sliding_window_view(tgt, SPAN, 0).transpose(2, 0, 1)
        misfits = _eights(shifted - src[:, None]).sum(0, np.int16)
        handicapped = (misfits + np.int16(SPAN // 4)) * self._handicaps(SPAN, _NEAR)[:, None]
        for at in np.flatnonzero(handicapped.min(0) < misfits[_NEAR]).tolist():
            yield Hint(int(rows[at]), int(handicapped[:, at].argmin()) - _NEAR, 0)

    def _far_hints(self, windows: Ints) -> list[Hint]:
        """A shift of n leaves a run of over n bad pairs, and shows at one end of it unless there
        are several. Trying every shift is slow, so the longest runs' ends come first."""
        breaks = np.flatnonzero(windows[1:] - windows[:-1] > _BRIDGED)
        firsts, lasts = windows[np.append(0, breaks + 1)], windows[np.append(breaks, -1)]
        second = np.minimum(windows + SPAN // STRIDE, len(self.suspects) - 1)
        misfits, changes = (own[windows] + own[second] for own in (self._misfits, self._changes))
        is_bad = np.logical_or.reduceat(misfits * 15 > changes * 8, np.append(0, breaks + 1))
        is_bad &= lasts - firsts >= SPAN // STRIDE
        runs = sorted(
            zip(firsts[is_bad].tolist(), lasts[is_bad].tolist(), strict=True),
            key=lambda run: run[0] - run[1],
        )
        budget = max(_MOST_FAR * 2048 // (2048 + self._lines_tried), _FEWEST_FAR)
        step = 3 + sum(last - first for first, last in runs) * 2 // budget
        return [
            Hint(window * STRIDE, 0, min((last - first) * STRIDE + SPAN, LONGEST_GAP))
            for first, last in runs[: budget // 6]
            for window in (*range(first, first + 3), *range(last, first, -step), last - 1, last - 2)
        ]

    def _handicaps(self, span: int, reach: int) -> Array:
        """How many times better than no shift each shift must fit: about as the evidence asks."""
        rough = math.exp((self._needed - 4) / span) * 1.4
        handicaps: Array = _SHIFT_HANDICAPS[span][LONGEST_GAP - reach : LONGEST_GAP + reach + 1]
        return handicaps * np.float32(rough)


def _eights(differences: Array) -> Array:
    """The size of the differences, summed over each eight rows."""
    sizes = np.abs(differences, out=differences).view(np.uint8)
    sums: Array = sizes.reshape(-1, STRIDE, *sizes.shape[1:]).sum(1, np.uint8)
    return sums


def _steps(levels: Array) -> Array:
    steps = np.zeros(len(levels) + 2 * _PADDING, np.int8)
    np.subtract(levels[1:], levels[:-1], out=steps[_PADDING + 1 : -_PADDING])
    return steps.clip(-_LARGEST_STEP, _LARGEST_STEP, out=steps)


def _window_sums(values: Array) -> Array:
    # Multiplying adds a word's eight bytes up in its highest byte.
    eights = (values.view(np.uint64) * np.uint64(0x0101010101010101) >> np.uint64(56)).astype("i2")
    sums: Array = eights[:-2] + eights[1:-1] + eights[2:]
    return sums
