"""Pairs up a window of lines from each of two files.

It follows one shift for as long as the pairs fit. Where they stop fitting, it looks for the nearest
run of lines that fit at any shift, and leaves the lines in between to the lattice.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from corpusclean.alignment.evidence import (
    LONGEST_GAP,
    SHORTEST_SLIP,
    Evidence,
    Pairs,
    gains,
    run_ending_at,
    score_needed,
)
from corpusclean.alignment.lattice import sure_pairs
from corpusclean.alignment.traits import Counts
from corpusclean.files.line_reader import RawLines
from corpusclean.text.lines import Array, Lines

WINDOW = 8192
"""How many lines of each file are looked at together."""

_TROUBLE = 5.0  # a fall in the summed scores that calls for a search
_FIRM = 12.0  # pairs are beyond doubt once those after them have scored this
_TOO_FEW_TO_JUDGE = 50
_PASSES = 3


class Alignment(NamedTuple):
    """How many lines of each window are settled, and the pairs among them."""

    pairs: Pairs
    src_lines: int
    tgt_lines: int

    @property
    def in_step(self) -> bool:
        return len(self.pairs[0]) == self.src_lines == self.tgt_lines


class _Place(NamedTuple):
    line: int  # of the source
    shift: int


def align(windows: tuple[RawLines, RawLines], lines_before: int) -> Alignment | None:
    """Align two windows that follow a pair. None if their lines have nothing in common.

    A window of less than `WINDOW` lines is the end of its file.
    """
    src, tgt = windows
    shorter = min(len(src), len(tgt))
    if not shorter:
        return Alignment(_run(0, 0, 0), len(src), len(tgt)) if lines_before else None
    blocks = [window.with_lf_ends()[0] for window in windows]
    ours, theirs = (Counts.of(Lines.of_block(block)) for block in blocks)
    evidence, as_given = Evidence(ours.traits(), theirs.traits()), _run(0, shorter, 0)
    evidence.counts = ours, theirs
    evidence.text_lines = [int(b.starts.searchsorted(len(b.data.rstrip()))) for b in blocks]
    related = evidence.correlation(as_given) > max(0.25, 3 / shorter**0.5)
    if related:
        evidence.learn_lengths(as_given)
    is_last = max(len(src), len(tgt)) < WINDOW or shorter < WINDOW // 2
    slipped = False
    # Each pass learns from the pairs of the one before what a pair looks like here.
    for done in range(_PASSES):
        walk = _Walk(evidence, lines_before, slipped)
        found, spread = walk.through(is_last), evidence.spread
        if len(found.pairs[0]) < _TOO_FEW_TO_JUDGE or not walk.has_fitted:
            break
        if found.in_step and not walk.has_searched:
            break
        evidence.learn(found.pairs)
        slipped = not found.in_step
        if done and evidence.spread > 0.8 * spread:
            break
    if found.in_step and found.src_lines:
        plausible = related or shorter < _TOO_FEW_TO_JUDGE or not walk.has_searched
        return found if walk.has_fitted or plausible or (is_last and lines_before) else None
    return found if (walk.has_fitted and found.src_lines) or (is_last and lines_before) else None


def _run(start: int, stop: int, shift: int) -> Pairs:
    lines = np.arange(start, stop)
    return lines, lines + shift


class _Walk:
    def __init__(self, evidence: Evidence, lines_before: int, slipped: bool) -> None:
        self._evidence, self._lines_before, self._slipped = evidence, lines_before, slipped
        self._pairs = [_run(0, 0, 0)]
        self._settled = _Place(0, 0)
        self._shift, self._scores = 0, np.empty(0)
        self.has_fitted = self.has_searched = False

    def through(self, is_last: bool) -> Alignment:
        place: _Place | None = self._settled
        while place:
            peak = self._follow(place)
            place = None if peak == self._end(place.shift) else self._mend(peak)
        if is_last:
            return self._finish(peak)
        self._keep(self._firm_before(peak) if self.has_fitted or self.has_searched else peak)
        line, shift = self._settled
        return self._alignment(line, line + shift)

    def _alignment(self, src_lines: int, tgt_lines: int) -> Alignment:
        src, tgt = map(np.concatenate, zip(*self._pairs, strict=True))
        return Alignment((src, tgt), src_lines, tgt_lines)

    def _end(self, shift: int) -> int:
        src_lines, tgt_lines = self._evidence.sizes
        return min(src_lines, tgt_lines - shift)

    def _scores_between(self, start: int, stop: int) -> Array:
        """At the settled shift. They are worked out as far as needed, as it may soon change."""
        first, shift = self._settled
        if shift != self._shift or len(self._scores) < first:
            self._shift, self._scores = shift, np.zeros(first)
        stop = min(stop, self._end(shift))
        if len(self._scores) < stop:
            more = self._evidence.scores(len(self._scores), stop, shift)[:, 0]
            self._scores = np.concatenate((self._scores, more))
        return self._scores[start:stop]

    def _follow(self, place: _Place) -> int:
        """The line at which the pairs stop fitting, or else the end."""
        size = 256
        while True:
            scores = self._scores_between(place.line, place.line + size)
            falls = gains(-scores)
            trouble = np.flatnonzero(falls > _TROUBLE)
            if len(trouble) or len(scores) < size:
                break
            size *= 4
        fitting = len(scores)
        if len(trouble):
            fitting = run_ending_at(falls, int(trouble[0]))[0]
        self.has_fitted |= bool(scores[:fitting].sum() > _FIRM)
        return place.line + fitting

    def _mend(self, peak: int) -> _Place | None:
        """Settle the lines of a break. Returns where the pairs fit again, if they do."""
        shift = self._settled.shift
        resumed = self._resumption(peak)
        bad_lines = (resumed[0] if resumed else self._end(shift)) - peak
        if resumed and bad_lines < (2 if self._slipped else SHORTEST_SLIP):
            return _Place(resumed[1], shift)
        self.has_searched = True
        found = self._search(peak, bad_lines if resumed else None)
        if not found and resumed:
            found = _Place(resumed[1], shift)
        if found:
            self.has_fitted = True
            if found.shift != shift or self._slipped:
                self._weigh(peak, found.line, found.line + found.shift)
                self._settled = found
        return found

    def _resumption(self, peak: int) -> tuple[int, int] | None:
        """The start and end of the first run that shows the pairs to fit again, unshifted."""
        for size in (128, 1024, WINDOW):
            runs = gains(self._scores_between(peak, peak + size))
            needed = _FIRM + np.log1p(np.arange(len(runs)) / 30)
            if len(ends := np.flatnonzero(runs > needed)):
                start, stop = run_ending_at(runs, int(ends[0]))
                return peak + start, peak + stop
        return None

    def _search(self, peak: int, bad_lines: int | None) -> _Place | None:
        """The end of the first run that fits at another shift.

        If the pairs fit again after some bad lines, that run can only be among them.
        """
        (first, shift), (src_lines, tgt_lines) = self._settled, self._evidence.sizes
        start = max(first, peak - 8)
        stop = src_lines if bad_lines is None else peak + bad_lines
        tgt_stop = tgt_lines if bad_lines is None else stop + shift
        farthest = min(max(stop, tgt_stop - shift) - start, LONGEST_GAP)
        for lines, reach in ((96, 8), (384, 64), (2 * LONGEST_GAP, LONGEST_GAP)):
            reach = min(reach, farthest)
            shifts = np.arange(-reach, reach + 1) + shift
            runs, until = np.zeros(len(shifts)), min(stop, start + lines)
            for at in range(start, min(until, tgt_stop - shifts[0]), 96):
                scores = self._evidence.scores(at, min(at + 96, until), shift, reach)
                partners = np.arange(at, at + len(scores))[:, None] + shifts
                scores[(partners < start + shift) | (partners >= tgt_stop)] = -_FIRM
                scores[0] += runs
                ending = gains(scores)
                tried = at - start + (0 if bad_lines is None else self._lines_before + start)
                surplus = ending - score_needed(tried, shifts - shift)
                surplus[: max(peak - at, 0)] = surplus[:, reach] = 0
                if len(rows := np.flatnonzero(surplus.max(1) > 0)):
                    return _Place(at + int(rows[0]) + 1, int(shifts[surplus[rows[0]].argmax()]))
                runs = ending[-1]
        return None

    def _firm_before(self, peak: int) -> int:
        first = self._settled.line
        firm = np.flatnonzero(np.cumsum(self._scores_between(first, peak)[::-1]) > _FIRM)
        return peak - 1 - int(firm[0]) if len(firm) else first

    def _keep(self, stop: int) -> None:
        start, shift = self._settled
        self._pairs.append(_run(start, stop, shift))
        self._settled = _Place(stop, shift)

    def _weigh(self, peak: int, src_stop: int, tgt_stop: int) -> None:
        self._keep(self._firm_before(peak))
        line, shift = self._settled
        rows, columns = slice(line, src_stop), slice(line + shift, tgt_stop)
        self._pairs.append(sure_pairs(self._evidence, rows, columns))

    def _finish(self, peak: int) -> Alignment:
        shift = self._settled.shift
        end = self._end(shift)
        src, tgt = self._evidence.sizes
        # Surplus lines at the end are no difference if all of them are blank.
        ends_agree = max(np.subtract(self._evidence.text_lines, (0, shift))) <= end
        if ends_agree and not (self._slipped and peak < end):
            self._keep(end)
            return self._alignment(end, end + shift)
        self._weigh(peak, min(src, end + 200), min(tgt, end + shift + 200))
        # A few dozen lines are too few for a run that is beyond doubt, but not for the lattice.
        pairs = list(zip(*(lines.tolist() for lines in self._pairs[-1]), strict=True))
        if not self.has_fitted and 2 * len(pairs) > end:
            scores = (
                self._evidence.scores(ours, ours + 1, theirs - ours) for ours, theirs in pairs
            )
            self.has_fitted = sum(score.item() for score in scores) > _FIRM / 2
        return self._alignment(src, tgt)
