"""A quick look for slips, at a few nanoseconds a pair. What it finds is a hint, not evidence.

It compares how length changes from line to line on the two sides, which takes the languages' own
ratio out. All of it is arithmetic on single bytes, which NumPy does many at a time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corpusclean.alignment.evidence import LONGEST_GAP, score_needed, windows_of
from corpusclean.alignment.traits import CLASSES
from corpusclean.text.lines import Array, Ints, Mask

STRIDE = 8
SPAN = 3 * STRIDE
"""The rows of a window. One starts every `STRIDE` rows."""

_LEVELS = np.round(12 * np.log(np.arange(1 << 15) + 8)).astype(np.int8)
_SIZES = np.round(np.exp(np.arange(128) / 12) - 8).clip(0).astype(np.int64)
_LARGEST_STEP = 15  # so that a byte holds the sum of eight differences
NEAR = 16  # shifts up to this are tried for every suspect window
LONG_SPAN = 4 * SPAN
_SPANS = np.array([SPAN, 2 * SPAN, LONG_SPAN], np.float32)  # the rows over which a shift is tried
_SPAN_ENDS = [int(span) // STRIDE for span in _SPANS]
_FAR_MARGINS = np.array([1.1, 1.2, 1.25])  # longer spans are fooled by slow changes of length
_PADDING = LONGEST_GAP + LONG_SPAN
_BRIDGED = 100  # rows that may look good by chance, within a run of bad ones
_MOST_NEAR = 400  # windows that are tried for small shifts, which keeps noise cheap
MARKS_SPAN = 2 * LONG_SPAN
_CLEAR = 2.0  # standard deviations above the other shifts
_SHIFT_COSTS = score_needed(0, np.arange(-LONGEST_GAP, LONGEST_GAP + 1)) - score_needed(0, 0)
_SHIFT_HANDICAPS = np.exp(_SHIFT_COSTS / _SPANS[:, None]).astype(np.float32)


class BadRun(NamedTuple):
    size: int  # about how many bad pairs it has
    first: int  # the first row of its first window
    last: int  # and of its last

    def rows_to_try(self) -> Iterator[int]:
        """A slip is at one end of its run, unless there are several. Then ever finer steps."""
        for inset in (16, 32, 24, 8, 0, 48, 80):
            yield from (self.first + inset, self.last - inset)
        step = 1 << (self.last - self.first).bit_length()
        while step > 2 * STRIDE:
            yield from range(self.first + step // 2, self.last, step)
            step //= 2


def levels_of(sizes: Ints) -> Array:
    """Lines' lengths on a logarithmic scale, in a byte each."""
    return _LEVELS.take(sizes, mode="clip")


def sizes_of(levels: Array) -> Ints:
    return _SIZES.take(levels)


class Screen:
    """Looks at some consecutive rows. The more lines were tried in vain, the more it asks."""

    def __init__(self, src_levels: Array, tgt_levels: Array, lines_tried: int = 0) -> None:
        self._src, self._tgt = _steps(src_levels), _steps(tgt_levels)
        self._rows = len(src_levels)
        rows = slice(_PADDING, _PADDING + -(-len(src_levels) // STRIDE) * STRIDE)
        src, tgt = self._src[rows], self._tgt[rows]
        self._misfits = _window_sums(np.abs(src - tgt))
        self._changes = _window_sums(np.abs(src) + np.abs(tgt))
        self.suspects: Mask = self._misfits * 16 > self._changes * 7
        """Which windows' two sides do not go together."""
        # How many times better than usual a shift must fit: at first, less than the evidence asks.
        needed = score_needed(lines_tried + 2 * int(np.count_nonzero(self.suspects)), 0)
        self._near_handicap = np.float32(np.exp((needed - 3) / SPAN) * 1.25)
        self._far_handicaps = np.exp((2 * needed - 13.5) / _SPANS) * _FAR_MARGINS

    def far_shift(self, row: int, reach: int) -> int:
        """A shift that fits up to `LONG_SPAN` rows from here on, or else 0."""
        at = min(max(row, 0), self._rows) + _PADDING
        tgt = windows_of(self._tgt[at - reach : at + LONG_SPAN + reach], 2 * reach + 1)
        eights = _eights(tgt - self._src[at : at + LONG_SPAN, None])
        misfits = np.array([eights[:end].sum(0, np.int16) for end in _SPAN_ENDS], np.float32)
        # In a run of bad pairs, most shifts are as bad as none, and they tell the level better.
        usual = misfits.sum(1) / misfits.shape[1]
        misfits[:, reach] = np.inf
        misfits += _SPANS[:, None] / 4
        misfits *= _SHIFT_HANDICAPS[:, LONGEST_GAP - reach : LONGEST_GAP + reach + 1]
        surplus = np.log((usual + 1) / (misfits.min(1) * self._far_handicaps)) * _SPANS
        return int(misfits[surplus.argmax()].argmin()) - reach if surplus.max() > 0 else 0

    def near_shifts(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Of each suspect window next to another: its first row, and a small shift that fits."""
        suspects = self.suspects[start // STRIDE : stop // STRIDE + 1]
        if not len(firsts := np.flatnonzero(suspects[:-1] & suspects[1:])):
            return
        rows = np.flatnonzero(np.bincount(np.append(firsts, firsts + 1))) * STRIDE + start
        rows = rows[:: 1 + len(rows) // _MOST_NEAR]
        src = self._src.take(np.arange(SPAN)[:, None] + (rows + _PADDING))
        tgt = self._tgt.take(np.arange(-NEAR, SPAN + NEAR)[:, None] + (rows + _PADDING))
        shifted = windows_of(tgt, 2 * NEAR + 1)
        misfits = _eights(shifted - src[:, None]).sum(0, np.int16)
        handicaps = _SHIFT_HANDICAPS[0, LONGEST_GAP - NEAR : LONGEST_GAP + NEAR + 1, None]
        handicapped = (misfits + np.int16(SPAN // 4)) * (handicaps * self._near_handicap)
        for at in np.flatnonzero(handicapped.min(0) < misfits[NEAR]).tolist():
            yield int(rows[at]), int(handicapped[:, at].argmin()) - NEAR

    def blind_rows(self, start: int, stop: int) -> Ints:
        """The first of each `MARKS_SPAN` rows in which the lengths mostly do not go together."""
        suspects = self.suspects[start // STRIDE : stop // STRIDE]
        counts = np.bincount(np.flatnonzero(suspects) * STRIDE // MARKS_SPAN)
        return np.flatnonzero(2 * STRIDE * counts >= MARKS_SPAN) * MARKS_SPAN + start

    def bad_runs(self, start: int, stop: int) -> list[BadRun]:
        """The runs of plainly bad pairs that reach into some rows, the worst first."""
        apart = SPAN // STRIDE
        misfits, changes = (sums[:-apart] + sums[apart:] for sums in (self._misfits, self._changes))
        bad = np.flatnonzero(misfits * 15 > changes * 8) * STRIDE
        if not len(bad):
            return []
        edges = np.flatnonzero(np.diff(bad, prepend=-LONGEST_GAP, append=1 << 40) > _BRIDGED)
        runs = zip(
            bad[edges[:-1]].tolist(),
            bad[edges[1:] - 1].tolist(),
            np.diff(edges).tolist(),
            strict=True,
        )
        found = [BadRun(size * STRIDE, first, last + SPAN) for first, last, size in runs]
        return sorted(
            (run for run in found if run.last >= start and run.first < stop), reverse=True
        )


def shift_by_marks(src: Array, tgt: Array, row: int, reach: int) -> int | None:
    """The shift at which the marks from this row on clearly agree, if there is one."""
    ours = src[:, row : row + MARKS_SPAN]
    # Agreeing on a class counts for more, the rarer it is.
    keys = ours + CLASSES * np.arange(len(ours))[:, None]
    weights = np.log(ours.shape[1] / np.bincount(keys.ravel())[keys]).astype(np.float32)
    kinds, places = np.nonzero(weights > 1)
    theirs = tgt[:, np.arange(row - reach, row + MARKS_SPAN + reach).clip(0, tgt.shape[1] - 1)]
    shifted = sliding_window_view(theirs.copy(), 2 * reach + 1, 1)[kinds, places]
    sums = np.einsum("i,ij", weights[kinds, places], shifted == ours[kinds, places, None])
    surplus = (sums - sums.mean()) / (sums.std() + 1)
    surplus -= _SHIFT_COSTS[LONGEST_GAP - reach : LONGEST_GAP + reach + 1] / 6
    return int(surplus.argmax()) - reach if surplus.max() > _CLEAR else None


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
