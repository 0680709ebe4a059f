"""The check that every run makes: in which stretches are the two sides out of step?

In each page of rows the screen proposes slips, and the evidence decides.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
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
from corpusclean.alignment.screen import (
    LONG_SPAN,
    MARKS_SPAN,
    NEAR,
    STRIDE,
    BadRun,
    Screen,
    shift_by_marks,
    sizes_of,
)
from corpusclean.alignment.traits import Traits
from corpusclean.text.lines import Array, Ints

# Rows are looked at in pages that are counted from a file's start, so batches leave no trace.
_PAGE = 8192
_MARGIN = LONGEST_GAP + 400
_FALL = 15.0  # in the summed scores, which ends a run
_TRIES_NEAR_A_SLIP = 150
_NOISE_IN_STEP = 0.25  # so that a crawl next to a slip is not taken for more of it
_CAUTION = 1.0  # in the summed scores: an end errs on the side of rejecting


class Slip(NamedTuple):
    start: int
    stop: int
    shift: int
    spread: float = 0  # of its true pairs' lengths; 0 unless it is beyond all doubt

    def moved(self, rows: int) -> Slip:
        return self._replace(start=self.start + rows, stop=self.stop + rows)


class Page:
    """The more lines were tried in vain before it, the more evidence a slip needs."""

    def __init__(self, levels: Array, marks: Array, lines_tried: int) -> None:
        self._levels, self._marks, self._lines_tried = levels, marks, lines_tried
        self._rows = levels.shape[1]
        self._screen = Screen(levels[0], levels[1], lines_tried)
        # Trying every shift is slow. The more noise there has been, the sooner that is given up.
        self._patience = 1 + 12_000 // (1000 + lines_tried)
        self._slips: list[Slip] = []
        self._explained = np.zeros(self._rows // STRIDE + 8, np.bool_)  # each `STRIDE` rows

    def stretches(self, start: int, stop: int, unfinished: list[Slip]) -> Iterator[Slip]:
        """The rows with wrong pairs, from the slips that reach into these rows, in order."""
        self._find(start, stop + LONG_SPAN)
        slips = sorted(self._slips + [slip._replace(start=start) for slip in unfinished])
        end = 0
        for slip, following in zip(slips, [*slips[1:], None], strict=False):
            wide = slip if slip.stop <= end else self._widened(slip)
            end = max(end, wide.stop)
            yield wide._replace(stop=min(end, following.start) if following else end)

    def unexplained_rows(self, start: int, stop: int) -> int:
        suspects = self._screen.suspects[start // STRIDE : stop // STRIDE]
        explained = self._explained[start // STRIDE :][: len(suspects)]
        return STRIDE * int(np.count_nonzero(suspects & ~explained))

    def _find(self, start: int, stop: int) -> None:
        for row, shift in self._screen.near_shifts(start, stop):
            if not self._is_explained(row):
                self._try(row, shift)
        patience = self._patience
        for run in self._screen.bad_runs(start, stop):
            if not (patience := patience - (not self._search(run))):
                break
        if self._marks.size:
            self._find_by_marks(self._screen.blind_rows(start, stop))

    def _find_by_marks(self, rows: Ints) -> None:
        (src, tgt), patience = self._marks, self._patience
        for row in rows[src[:, rows].any(0)].tolist():
            if self._is_explained(row):
                continue
            shift = shift_by_marks(src, tgt, row, NEAR)
            if shift == 0 or (shift and self._try(row, shift, MARKS_SPAN)) or not patience:
                continue
            shift = shift_by_marks(src, tgt, row, LONGEST_GAP)
            patience -= not (shift and self._try(row, shift, MARKS_SPAN))

    def _search(self, run: BadRun) -> bool:
        """Whether this run holds a slip."""
        has_slip = bool(self._explained[run.first // STRIDE : run.last // STRIDE].any())
        misses, tries = 0, min(run.size // 100 + self._patience + 2 * (self._patience > 2), 16)
        # A shift of n leaves over n bad pairs, though some of them look good by chance.
        reach = min(run.size * (self._patience + 1) * 3 // 4 + LONG_SPAN, LONGEST_GAP)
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

    def _try(self, row: int, shift: int, span: int = LONG_SPAN) -> bool:
        slip = self._slip_around(row, shift, span)
        if not slip or self._explained[slip.start // STRIDE + 1 : slip.stop // STRIDE - 1].all():
            return False
        self._slips.append(slip)
        self._explained[slip.start // STRIDE : slip.stop // STRIDE + 1] = True
        return True

    def _evidence(self, start: int, stop: int, shift: int) -> Evidence:
        """For these source rows, and the target rows that lie `shift` later."""
        is_sorted = np.count_nonzero(self._marks[0, :, start:stop], 0) > 0
        marks = self._marks if is_sorted.any() else self._marks[:, :0]
        rows = slice(start, stop), slice(start + shift, stop + shift)
        sides = zip(self._levels, marks, rows, strict=True)
        src, tgt = (Traits(sizes_of(levels[at]), kinds[:, at]) for levels, kinds, at in sides)
        return Evidence(src, tgt, is_sorted)

    def _slip_around(self, row: int, shift: int, span: int) -> Slip | None:
        """The source rows near a window that fit at this shift, if that cannot be chance."""
        lowest, highest = max(0, -shift), min(self._rows, self._rows - shift)
        start, stop = max(row, lowest), min(row + span, highest)
        if stop - start < STRIDE:
            return None
        radius, is_located, needed = 64, False, score_needed(self._lines_tried, shift)
        while True:
            low, high = max(lowest, start - radius), min(highest, stop + radius)
            shifted = self._evidence(low, high, shift)
            if not is_located:
                runs = gains(shifted.scores(start - low, stop - low)[:, 0])
                start, stop = (start + edge for edge in run_ending_at(runs, int(runs.argmax())))
                if runs.max() < needed / 3:
                    return None
                is_located = True
            spread = shifted.spread_at(slice(start - low, stop - low))
            as_given = self._evidence(low, high, 0)
            shifted.set_spread(spread)
            as_given.set_spread(spread)
            scores, rival = (each.scores(0, high - low)[:, 0] for each in (shifted, as_given))
            # Pairs in step sharpen an edge. At one edge, though, lie the lines with no partner.
            balance, middle = scores - 0.4 * rival, (start + stop) // 2
            before, ends_before = _extent((scores if shift < -8 else balance)[: middle - low][::-1])
            after, ends_after = _extent((scores if shift > 8 else balance)[middle - low :])
            start, stop = middle - before, middle + after
            if stop - start < SHORTEST_SLIP:
                return None
            if (ends_before or low == lowest) and (ends_after or high == highest):
                break
            radius *= 8
        # Lengths that change steadily, as in a sorted list, fit the shifts nearby just as well.
        sums = shifted.scores(start - low, stop - low, 2).sum(0)
        score = sums[2] - max(*sums[:2], *sums[3:], rival[start - low : stop - low].sum(), 0)
        spread = spread if score > needed + _FALL else 0
        return Slip(start, stop, shift, spread) if score >= needed else None

    def _widened(self, slip: Slip) -> Slip:
        """With the rows that hold its partners, and on either side those that fit no better.

        Where lines are lost again and again, no shift lasts long enough to be found.
        """
        start = max(slip.start + min(slip.shift, 0), 0)
        stop = min(slip.stop + max(slip.shift, 0), self._rows)
        if slip.spread:
            as_given = self._evidence(0, self._rows, 0)
            as_given.set_spread(slip.spread)
            start -= _wrong_rows(as_given, start, 0)
            stop += _wrong_rows(as_given, stop, self._rows)
        return slip._replace(start=start, stop=stop)


def _wrong_rows(evidence: Evidence, edge: int, limit: int) -> int:
    """How many rows it takes, from an edge towards a limit, until the pairs fit."""
    for most in 256, abs(limit - edge):
        other = min(max(limit, edge - most), edge + most)
        if other == edge:
            return 0
        scores = evidence.scores(min(edge, other), max(edge, other))[:, 0]
        scores = scores if other > edge else scores[::-1]
        # The slight tilt ends it among rows that tell nothing.
        against = -np.log(_NOISE_IN_STEP + (1 - _NOISE_IN_STEP) * np.exp(scores)) - 0.03
        count, is_sure = _extent(against)
        if is_sure or other == limit:
            break
    doubtful = np.cumsum(against[count : count + STRIDE]) > -_CAUTION
    return count + int(np.append(doubtful, False).argmin())


def _extent(scores: Array) -> tuple[int, bool]:
    """How many of the first rows fit, and whether it is sure that no more do."""
    falls = np.flatnonzero(gains(-scores) > _FALL)
    totals = np.cumsum(scores[: falls[0]] if len(falls) else scores)
    return int(np.insert(totals, 0, 0).argmax()), bool(len(falls))


class FileCheck:
    """Give it a file's rows in order. It settles them a page at a time."""

    def __init__(self) -> None:
        self.stretches = deque[Slip]()
        """The rows whose pairs are wrong, in order. The caller may drop all but the last."""
        self.settled = 0
        """No stretch will gain or lose any of the rows before this one."""
        self._pending: list[Array] = []
        self._rows = self._first_pending = self._lines_tried = 0

    def add(self, rows: Array) -> None:
        """By side, plane and row. The first plane has levels of length; any others have marks."""
        self._pending.append(rows)
        self._rows += rows.shape[2]
        while self._rows >= self.settled + _PAGE + _MARGIN:
            self._check_page()

    def finish(self) -> None:
        while self.settled < self._rows:
            self._check_page()

    def _check_page(self) -> None:
        first = max(self.settled - _MARGIN, 0)
        while self._first_pending + self._pending[0].shape[2] <= first:
            self._first_pending += self._pending.pop(0).shape[2]
        rows = _joined(self._pending)[..., first - self._first_pending :]
        start = self.settled - first
        unfinished = [slip.moved(-first) for slip in self.stretches if slip.stop > self.settled]
        rows = rows[..., : start + _PAGE + _MARGIN]
        page = Page(rows[:, 0].view(np.int8), rows[:, 1:], self._lines_tried)
        for slip in page.stretches(start, start + _PAGE, unfinished):
            self._note(slip.moved(first))
        self._lines_tried += page.unexplained_rows(start, start + _PAGE)
        self.settled = min(self.settled + _PAGE, self._rows)

    def _note(self, slip: Slip) -> None:
        last = self.stretches[-1] if self.stretches else Slip(0, 0, 0)
        # One row more than the page shows that the stretch goes on.
        start, stop = (
            max(slip.start, last.stop, self.settled),
            min(slip.stop, self.settled + _PAGE + 1),
        )
        if start >= stop:
            return
        if (start, slip.shift) == (last.stop, last.shift):
            self.stretches[-1] = slip._replace(start=last.start, stop=stop)
        else:
            self.stretches.append(slip._replace(start=start, stop=stop))


def _joined(parts: list[Array]) -> Array:
    """With zeros for the marks that some parts lack."""
    planes = max(part.shape[1] for part in parts)
    rows, at = np.zeros((2, planes, sum(part.shape[2] for part in parts)), np.uint8), 0
    for part in parts:
        rows[:, : part.shape[1], at : (at := at + part.shape[2])] = part
    return rows
