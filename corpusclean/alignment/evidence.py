"""The model of a link: how much better some lines' lengths and marks fit than strangers' would.

A wrong link's odds average 1. So a run of wrong links reaches a score of s, the sum of their log
odds, about once in e**s tries.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corpusclean.alignment.traits import CLASSES, Traits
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


class Side(NamedTuple):
    """Some lines, or spans of lines, as the model sees them."""

    lengths: Array
    marks: Array  # a row for each mark

    @classmethod
    def of(cls, traits: Traits, usual: Array | float) -> Side:
        return cls(cls.lengths_of(traits.sizes, usual), traits.marks)

    @staticmethod
    def lengths_of(sizes: Ints, usual: Array | float) -> Array:
        # Adding a constant makes short lines, whose lengths agree less, count for less.
        return np.log(sizes / usual + 0.3, dtype=np.float32)

    def take(self, rows: Ints | slice) -> Side:
        return Side(self.lengths[rows], self.marks[:, rows])


class LinkModel(NamedTuple):
    spread: float  # of the difference in length
    tables: list[Array]  # for each mark

    @classmethod
    def assumed(cls, src: Side, tgt: Side) -> LinkModel:
        """Before any link is known, equal marks are taken to go together."""
        spread = max(_USUAL_SPREAD * float(tgt.lengths.std()), _LEAST_SPREAD)
        marks = zip(src.marks, tgt.marks, strict=True)
        return cls(spread, [_table(ours, theirs, 0) for ours, theirs in marks])

    @classmethod
    def learned(cls, src: Side, tgt: Side) -> LinkModel:
        """From the two sides of some links."""
        marks = zip(src.marks, tgt.marks, strict=True)
        return cls(spread_of(src, tgt), [_table(ours, theirs, 1) for ours, theirs in marks])

    def length_fit(self, src: Array, tgt: Array, commonness: Array) -> Array:
        """`commonness` is the height of the bell curve of strangers' lengths."""
        fit = bell(src - tgt, self.spread)
        fit /= commonness
        fit += np.float32(0.003)
        return fit

    def with_marks(self, fit: Array, src: Array, tgt: Iterable[Array]) -> Array:
        for table, ours, theirs in zip(self.tables, src, tgt, strict=True):
            fit *= table.take(ours * np.uint16(CLASSES) + theirs)
        return fit


class Evidence:
    """Judges runs of lines that are paired one to one, at any shift.

    It holds a pair against the target line's neighbours, which keeps it honest where all lines are
    alike, as in a list. Where the source `is_sorted`, lengths are left out.
    """

    def __init__(self, src: Traits, tgt: Traits, is_sorted: Mask | None = None) -> None:
        self._src, self._tgt = (Side.of(side, usual_sizes(side.sizes)) for side in (src, tgt))
        self._mean, self._deviation = self._tgt.lengths.mean(), float(self._tgt.lengths.std())
        self._is_sorted = is_sorted
        self.model = LinkModel.assumed(self._src, self._tgt)

    def correlation(self) -> float:
        ours, theirs = self._src.lengths, self._tgt.lengths
        ours, theirs = ours - ours.mean(), theirs - theirs.mean()
        return float((ours * theirs).mean() / (ours.std() * theirs.std() + 1e-6))

    def spread_at(self, rows: slice) -> float:
        return spread_of(self._src.take(rows), self._tgt.take(rows))

    def set_spread(self, spread: float) -> None:
        self.model = self.model._replace(spread=spread)

    def scores(self, start: int, stop: int, reach: int = 0) -> Array:
        """Log odds: a row for each source line, and a column for each shift within `reach`."""
        wider, size = reach + NEIGHBOURS, len(self._tgt.lengths)
        near, width = np.arange(start - wider, stop + wider), 2 * wider + 1
        src, tgt = self._src.take(slice(start, stop)), self._tgt.take(near % size)
        common = bell(tgt.lengths - self._mean, max(self._deviation, self.model.spread)) + 0.02
        lengths = src.lengths[:, None], windows_of(tgt.lengths, width)
        fit = self.model.length_fit(*lengths, windows_of(common, width))
        if self._is_sorted is not None:
            fit[self._is_sorted[start:stop]] = 1
        marks = [windows_of(mark.copy(), width) for mark in tgt.marks]
        fit = self.model.with_marks(fit, src.marks[..., None], marks)
        span = 2 * NEIGHBOURS + 1
        around = np.column_stack([fit[:, at : at + span].sum(1) for at in range(2 * reach + 1)])
        odds = fit[:, NEIGHBOURS:-NEIGHBOURS] / around * (span * (1 - NOISE)) + NOISE
        exists = ((near >= 0) & (near < size))[NEIGHBOURS:-NEIGHBOURS]
        odds[~windows_of(exists, 2 * reach + 1)] = NOISE
        scores: Array = np.log(odds)
        return scores


def windows_of(values: Array, width: int) -> Array:
    """As NumPy's `sliding_window_view`, whose checks take longer than most of the work here."""
    shape = len(values) - width + 1, width, *values.shape[1:]
    return np.ndarray(shape, values.dtype, values, 0, values.strides[:1] + values.strides)


def bell(misfit: Array, spread: float) -> Array:
    """A bell curve with heavy tails: Student's, with five degrees of freedom."""
    base = misfit * misfit * np.float32(0.2 / spread**2) + 1
    curve: Array = 1 / (base * base * base)
    return curve


def spread_of(src: Side, tgt: Side) -> float:
    misfits = np.abs(src.lengths - tgt.lengths)
    # The upper quartile is not swayed by a little noise, nor by many lines that were copied.
    at = len(misfits) * 3 // 4
    return max(0.8 * float(np.partition(misfits, at)[at]), _LEAST_SPREAD)


def usual_sizes(sizes: Ints) -> Array:
    """The geometric mean of the lines around each line, apart from the blank ones."""
    logs, counts = (sums_around(v, _AROUND) for v in (np.log(sizes.clip(1)), sizes.clip(0, 1)))
    usual: Array = np.exp(logs / np.maximum(counts, 1))
    return usual


def sums_around(values: Array, reach: int) -> Array:
    margin = np.zeros(reach)
    totals = np.cumsum(np.concatenate(([0], margin, values, margin)))
    sums: Array = totals[2 * reach + 1 :] - totals[: len(values)]
    return sums


def _table(ours: Array, theirs: Array, are_links: int) -> Array:
    """How much more often than by chance each two classes of a mark are found in a link."""
    src_shares, tgt_shares = (
        (np.bincount(marks, minlength=CLASSES) + 1 / CLASSES) / (len(marks) + 1)
        for marks in (ours, theirs)
    )
    # A class that one side hardly has, such as capitals in Chinese, is not expected there.
    same = _PRIOR_SAME * np.minimum(tgt_shares / src_shares, 1)
    prior = 1 - same[:, None] + np.diag(same / tgt_shares.clip(0.02))
    links = slice(len(ours) * are_links)
    seen = np.bincount(ours[links] * np.intp(CLASSES) + theirs[links], minlength=CLASSES**2)
    seen = seen.reshape(CLASSES, CLASSES)
    by_chance = np.outer(seen.sum(1), seen.sum(0)) / max(seen.sum(), 1)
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
    return int(np.flatnonzero(np.append(True, gained[:row] == 0))[-1]), row + 1


def score_needed(lines_tried: int, shift: Array | int) -> Array:
    """The score that a run must reach not to be chance. Small shifts are the likelier ones."""
    needed: Array = 7 + np.log(max(lines_tried, 30)) + 2 * np.log(np.maximum(np.abs(shift), 1))
    return needed
