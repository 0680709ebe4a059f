"""Finds the slips in a page of rows: the screen proposes them, and the evidence decides."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from corpusclean.alignment.evidence import (
    LONGEST_GAP,
    SHORTEST_SLIP,
    Evidence,
    gains,
    run_ending_at,
    score_needed,
)
from corpusclean.alignment.screen import LONG_SPAN, STRIDE, BadRun, Screen, sizes_of
from corpusclean.alignment.traits import Traits
from corpusclean.text.lines import Array

_FALL = 15.0  # in the summed scores, which ends a slip
_TRIES_NEAR_A_SLIP = 150


class Slip(NamedTuple):
    start: int
    stop: int
    shift: int


class Page:
    """The rows before `known` are in a slip that was found already."""

    def __init__(self, src: Array, tgt: Array, lines_tried: int, known: int) -> None:
        self._src, self._tgt, self._lines_tried = src, tgt, lines_tried
        self._screen = Screen(src, tgt, lines_tried)
        # Trying every shift is slow. The more noise there has been, the sooner that is given up.
        self._patience = 2 + 10_000 // (1000 + lines_tried + len(src) // 64)
        self._slips: list[Slip] = []
        self._explained = np.zeros(len(src) // STRIDE + 8, np.bool_)  # each `STRIDE` rows
        self._explained[: known // STRIDE] = True

    def slips(self, start: int, stop: int) -> list[Slip]:
        """Those that reach into these rows, in order. They may overlap."""
        for row, shift in self._screen.near_shifts(start, stop):
            if not self._is_explained(row):
                self._try(row, shift)
        patience = self._patience
        for run in self._screen.bad_runs(start, stop):
            patience -= not self._search(run)
            if not patience:
                break
        return sorted(self._slips)

    def is_all_bad(self, start: int, stop: int) -> bool:
        suspects = self._screen.suspects[start // STRIDE : stop // STRIDE]
        return bool(np.count_nonzero(suspects) >= 0.8 * len(suspects))

    def unexplained_rows(self, start: int, stop: int) -> int:
        suspects = self._screen.suspects[start // STRIDE : stop // STRIDE]
        explained = self._explained[start // STRIDE :][: len(suspects)]
        return STRIDE * int(np.count_nonzero(suspects & ~explained))

    def _search(self, run: BadRun) -> bool:
        """Whether this run holds a slip."""
        has_slip = bool(self._explained[run.first // STRIDE : run.last // STRIDE].any())
        misses, tries = 0, min(run.size // 100 + self._patience + 2 * (self._patience > 2), 16)
        # A shift of n leaves over n bad pairs, though some of them look good by chance.
        reach = min(run.size * self._patience * 3 // 4 + LONG_SPAN, LONGEST_GAP)
        for row in run.rows_to_try():
            if self._is_explained(row):
                continue
            if (shift := self._screen.far_shift(row, reach)) and self._try(row, shift):
                has_slip, misses = True, 0
            elif (misses := misses + 1) >= (_TRIES_NEAR_A_SLIP if has_slip else tries):
                break
        return has_slip

    def _is_explained(self, row: int) -> bool:
        return bool(self._explained[max(row // STRIDE + 1, 0)])

    def _try(self, row: int, shift: int) -> bool:
        slip = _slip_around(self._src, self._tgt, row, shift, self._lines_tried)
        if not slip or self._explained[slip.start // STRIDE + 1 : slip.stop // STRIDE - 1].all():
            return False
        self._slips.append(slip)
        self._explained[slip.start // STRIDE : slip.stop // STRIDE + 1] = True
        return True


def _slip_around(src: Array, tgt: Array, row: int, shift: int, lines_tried: int) -> Slip | None:
    """The rows near a window that fit at this shift, if that cannot be chance."""
    lowest, highest = max(0, -shift), min(len(src), len(src) - shift)
    start, stop = max(row, lowest), min(row + LONG_SPAN, highest)
    if stop - start < STRIDE:
        return None
    radius, is_located = 64, False
    while True:
        low, high = max(lowest, start - radius), min(highest, stop + radius)
        ours = Traits(sizes_of(src[low:high]))
        shifted = Evidence(ours, Traits(sizes_of(tgt[low + shift : high + shift])))
        if not is_located:
            runs = gains(shifted.scores(start - low, stop - low, 0)[:, 0])
            start, stop = (start + edge for edge in run_ending_at(runs, int(runs.argmax())))
            if runs.max() < score_needed(lines_tried, shift) / 3:
                return None
            is_located = True
        shifted.learn_lengths((np.arange(start, stop) - low,) * 2)
        as_given = Evidence(ours, Traits(sizes_of(tgt[low:high])))
        as_given.spread = shifted.spread
        scores, rival = (own.scores(0, high - low, 0)[:, 0] for own in (shifted, as_given))
        # Pairs in step sharpen an edge. At one edge, though, lie the lines that have no partner.
        balance, middle = scores - 0.4 * rival, (start + stop) // 2
        before, ends_before = _extent((scores if shift < -8 else balance)[: middle - low][::-1])
        after, ends_after = _extent((scores if shift > 8 else balance)[middle - low :])
        start, stop = middle - before, middle + after
        if stop - start < SHORTEST_SLIP:
            return None
        if (ends_before or low == lowest) and (ends_after or high == highest):
            break
        radius *= 8
    inside = slice(start - low, stop - low)
    score = scores[inside].sum() - max(rival[inside].sum(), 0)
    return Slip(start, stop, shift) if score >= score_needed(lines_tried, shift) else None


def _extent(scores: Array) -> tuple[int, bool]:
    """How many of the first rows fit, and whether it is sure that no more do."""
    falls = np.flatnonzero(gains(-scores) > _FALL)
    totals = np.cumsum(scores[: falls[0]] if len(falls) else scores)
    return int(np.append(0, totals).argmax()), bool(len(falls))
