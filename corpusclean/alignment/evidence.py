"""How much better a source line fits one target line than it fits that line's neighbours.

Comparing with the neighbours keeps the evidence honest where all lines are alike, as in a list or
a corpus sorted by length: a wrong pair's odds average 1. So a run of wrong pairs reaches a score
of s, the sum of their log odds, about once in e**s tries.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from corpusclean.alignment.traits import CLASSES, Counts, Traits
from corpusclean.text.lines import Array, Ints, Mask

LONGEST_GAP = 1200
SHORTEST_SLIP = 20
"""In files that are otherwise in step, fewer bad pairs than this in a row are just noise."""

NEIGHBOURS = 16  # on each side
NOISE = 0.03
"""The share of pairs that fit no better than strangers, and so the lowest odds."""

_AROUND = 256  # lines on each side that tell what a usual length is
_USUAL_SPREAD = 0.45  # of pairs' lengths, against that of all lines
_LEAST_SPREAD = 0.04
_MARK_WEIGHT = 0.7  # marks are not independent of each other, or of the length
_PRIOR_PAIRS = 3
_PRIOR_SAME = 0.3

Pairs = tuple[Ints, Ints]
"""Source lines and their partners, counted from 0 among the lines at hand."""


class _Side(NamedTuple):
    lengths: Array
    marks: list[Array]


class Evidence:
    """Judges any pair of these lines. `learn` sharpens it."""

    counts: tuple[Counts, Counts]
    text_lines: list[int]

    def __init__(self, src: Traits, tgt: Traits, is_sorted: Mask | None = None) -> None:
        """Where the source `is_sorted`, lengths are left out: they fit any shift or none."""
        self._is_sorted = is_sorted
        self.sizes = len(src.sizes), len(tgt.sizes)
        self._usual = _usual_sizes(src.sizes), _usual_sizes(tgt.sizes)
        self._src, self._tgt = self._side(0, src), self._side(1, tgt)
        self._mean, self._deviation = self._tgt.lengths.mean(), self._tgt.lengths.std()
        self.spread = max(_USUAL_SPREAD * float(self._deviation), _LEAST_SPREAD)
        self._tables = [
            _table(ours, theirs, (np.arange(0), np.arange(0)))
            for ours, theirs in zip(self._src.marks, self._tgt.marks, strict=True)
        ]

    def correlation(self, pairs: Pairs) -> float:
        ours, theirs = self._src.lengths[pairs[0]], self._tgt.lengths[pairs[1]]
        ours, theirs = ours - ours.mean(), theirs - theirs.mean()
        return float((ours * theirs).mean() / (ours.std() * theirs.std() + 1e-6))

    def learn_lengths(self, pairs: Pairs) -> None:
        misfits = np.abs(self._src.lengths[pairs[0]] - self._tgt.lengths[pairs[1]])
        # The upper quartile is not swayed by a little noise, nor by many lines that were copied.
        at = len(misfits) * 3 // 4
        self.spread = max(0.8 * float(np.partition(misfits, at)[at]), _LEAST_SPREAD)

    def learn(self, pairs: Pairs) -> None:
        self.learn_lengths(pairs)
        marks = zip(self._src.marks, self._tgt.marks, strict=True)
        self._tables = [_table(ours, theirs, pairs) for ours, theirs in marks]

    def scores(self, start: int, stop: int, shift: int, reach: int = 0) -> Array:
        """Log odds: a row for each source line, and a column for each shift within `reach`."""
        wider = reach + NEIGHBOURS
        near = np.arange(start + shift - wider, stop + shift + wider)
        odds = self._odds(self._src, slice(start, stop), self._tgt, near, 2 * wider + 1)
        exists = ((near >= 0) & (near < self.sizes[1]))[NEIGHBOURS:-NEIGHBOURS]
        if not exists.all():
            odds[~windows_of(exists, 2 * reach + 1)] = NOISE
        return np.log(odds)

    def grids(self, rows: slice, columns: slice) -> tuple[Array, Array, Array]:
        """The odds that each of some source lines goes with each of some target lines, that it
        goes with that line and the next, and that it and the next go with that line."""
        near = np.arange(columns.start - NEIGHBOURS, columns.stop + NEIGHBOURS)
        two_src, two_tgt = self._joined
        return (
            self._odds(self._src, rows, self._tgt, near, len(near)),
            self._odds(self._src, rows, two_tgt, near, len(near)),
            self._odds(two_src, rows, self._tgt, near, len(near)),
        )

    @cached_property
    def _joined(self) -> list[_Side]:
        return [self._side(number, own.traits(2)) for number, own in enumerate(self.counts)]

    def _side(self, number: int, traits: Traits) -> _Side:
        # Adding a constant makes short lines, whose lengths agree less, count for less.
        lengths = np.log(traits.sizes / self._usual[number] + 0.3).astype(np.float32)
        return _Side(lengths, list(traits.marks.astype(np.intp)))

    def _odds(self, src: _Side, rows: slice, tgt: _Side, near: Ints, width: int) -> Array:
        """Source lines against windows of the target lines `near`: one window, or one each."""
        near = near % self.sizes[1]
        lengths = tgt.lengths[near]
        misfit = src.lengths[rows, None] - windows_of(lengths, width)
        fit = _student(misfit, self.spread)
        common = _student(lengths - self._mean, max(float(self._deviation), self.spread))
        fit /= windows_of(common + 0.02, width)
        fit += 0.003
        if self._is_sorted is not None:
            fit[self._is_sorted[rows]] = 1
        for table, ours, theirs in zip(self._tables, src.marks, tgt.marks, strict=True):
            fit *= table.take(ours[rows, None] * CLASSES + windows_of(theirs[near], width))
        span = 2 * NEIGHBOURS + 1
        if width == span:
            around = fit.sum(1, keepdims=True)
        else:
            totals = np.zeros((len(fit), width + 1))
            np.cumsum(fit, 1, np.float64, totals[:, 1:])
            around = totals[:, span:] - totals[:, :-span]
        odds: Array = fit[:, NEIGHBOURS:-NEIGHBOURS] / around * (span * (1 - NOISE)) + NOISE
        return odds


def windows_of(values: Array, width: int) -> Array:
    """As NumPy's `sliding_window_view`, whose checks take longer than most of the work here."""
    shape = len(values) - width + 1, width, *values.shape[1:]
    return np.ndarray(shape, values.dtype, values, 0, values.strides[:1] + values.strides)


def _student(misfit: Array, spread: float) -> Array:
    """A bell curve with heavy tails: Student's, with five degrees of freedom."""
    base = misfit * misfit * np.float32(0.2 / spread**2) + 1
    curve: Array = 1 / (base * base * base)
    return curve


def _usual_sizes(sizes: Ints) -> Array:
    """The geometric mean of the lines around each line, apart from the blank ones."""
    logs, counts = (
        _sums_around(values) for values in (np.log(np.maximum(sizes, 1)), np.minimum(sizes, 1))
    )
    usual: Array = np.exp(logs / np.maximum(counts, 1))
    return usual


def _sums_around(values: Array) -> Array:
    margin = np.zeros(_AROUND)
    totals = np.cumsum(np.concatenate(([0], margin, values, margin)))
    sums: Array = totals[2 * _AROUND + 1 :] - totals[: len(values)]
    return sums


def _table(ours: Array, theirs: Array, pairs: Pairs) -> Array:
    """How much more often than by chance each two values of a mark are found in a pair.

    Until pairs show otherwise, equal values are taken to go together.
    """
    src_shares, tgt_shares = (
        (np.bincount(marks, minlength=CLASSES) + 1) / (len(marks) + CLASSES)
        for marks in (ours, theirs)
    )
    prior = 1 - _PRIOR_SAME + np.diag(_PRIOR_SAME / np.maximum(src_shares, tgt_shares).clip(0.02))
    seen = np.bincount(ours[pairs[0]] * CLASSES + theirs[pairs[1]], minlength=CLASSES**2)
    seen = seen.reshape(CLASSES, CLASSES)
    by_chance = np.outer(seen.sum(1), seen.sum(0)) / max(len(pairs[0]), 1)
    ratios = (seen + _PRIOR_PAIRS * prior) / (by_chance + _PRIOR_PAIRS)
    table: Array = (ratios**_MARK_WEIGHT).astype(np.float32).ravel()
    return table


def gains(scores: Array) -> Array:
    """The best sum of a run of rows that ends at each row."""
    totals = np.cumsum(scores, 0)
    best: Array = totals - np.minimum(np.minimum.accumulate(totals), 0)
    return best


def run_ending_at(gained: Array, row: int) -> tuple[int, int]:
    """The first row of the run whose gain is at `row`, and the row after its last."""
    return int(np.flatnonzero(np.append(0, gained[:row]) == 0)[-1]), row + 1


def score_needed(lines_tried: int, shift: Array | int) -> Array:
    """The score that a run must reach not to be chance. Small shifts are the likelier ones."""
    needed: Array = 7 + np.log(max(lines_tried, 30)) + 2 * np.log(np.maximum(np.abs(shift), 1))
    return needed
