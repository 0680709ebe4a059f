"""The check that every run makes: are there stretches where the two sides are out of step?"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from corpusclean.corpus.alignment.evidence import (
    LONGEST_GAP,
    SHORTEST_SLIP,
    Evidence,
    gains,
    run_ending_at,
    score_needed,
)
from corpusclean.corpus.alignment.screen import LONG_SPAN, SPAN, STRIDE, Screen, levels_of, sizes_of
from corpusclean.corpus.alignment.traits import Traits
from corpusclean.ledger import Ledger
from corpusclean.text.lines import Array, Ints

MOST_STRETCHES = 1000
MOST_WARNINGS = 5

# Rows are looked at in pages that are counted from a file's start, so batches leave no trace.
_PAGE = 1 << 16
_MARGIN = LONGEST_GAP + 400
_FALL = 15.0  # in the summed scores, which ends a stretch


class Observation(NamedTuple):
    """What the check needs of a batch: a byte for each side of each row."""

    src: bytes
    tgt: bytes
    first_line: int
    skewed_lines: Ints | None
    file: str | None
    corpus: str | None


def observe(ledger: Ledger) -> Observation:
    src, tgt = levels_of(ledger.src.sizes).tobytes(), levels_of(ledger.tgt.sizes).tobytes()
    return Observation(src, tgt, ledger.first_line, ledger.skewed_lines, ledger.file, ledger.corpus)


class _Slip(NamedTuple):
    start: int
    stop: int
    shift: int


class StepCheck:
    """Give it each batch's observation in order, and lastly ask what it found."""

    def __init__(self) -> None:
        self._stretches: list[dict[str, Any]] = []
        self._unlisted = 0
        self._lines_tried = 0  # in vain
        self._start_file()

    def add(self, observation: Observation) -> None:
        if self._held and self._held[-1][-2:] != observation[-2:]:
            self._end_file()
        self._held.append(observation)
        self._rows += len(observation.src)
        while self._rows >= self._page_start + _PAGE + _MARGIN:
            self._check_page()

    def stretches(self) -> list[dict[str, Any]]:
        """The source lines `from` and `to`, whose partners are at their line plus `shift`."""
        self._end_file()
        return self._stretches

    def warnings(self, is_table: bool = False) -> list[str]:
        stretches = self.stretches()
        advice = "write the two columns to two files and pass" if is_table else "pass"
        warnings = [
            f"{_described(stretch)}; to pair them up again, {advice} --realign"
            for stretch in stretches[:MOST_WARNINGS]
        ]
        if more := len(stretches) - len(warnings) + self._unlisted:
            warnings.append(f"more stretches are out of step: {more:,}; see the report")
        return warnings

    def _start_file(self) -> None:
        self._held: list[Observation] = []
        self._first_held = self._rows = self._page_start = 0
        self._last = _Slip(0, 0, 0)

    def _end_file(self) -> None:
        while self._page_start < self._rows:
            self._check_page()
        self._start_file()

    def _check_page(self) -> None:
        first = max(self._page_start - _MARGIN, 0)
        while self._first_held + len(self._held[0].src) <= first:
            self._first_held += len(self._held.pop(0).src)
        rows = slice(
            first - self._first_held, self._page_start + _PAGE + _MARGIN - self._first_held
        )
        src = np.frombuffer(b"".join([held.src for held in self._held]), np.int8)[rows]
        tgt = np.frombuffer(b"".join([held.tgt for held in self._held]), np.int8)[rows]
        screen, start = Screen(src, tgt, self._lines_tried), self._page_start - first
        unexplained = screen.suspects.copy()
        for row, near_shift, reach in screen.hints(start, start + _PAGE):
            if first + row + SPAN // 2 < self._last.stop:
                continue
            shift = near_shift or screen.far_shift(row, reach)
            if shift and (slip := _slip_around(src, tgt, row, shift, self._lines_tried)):
                unexplained[slip.start // STRIDE : slip.stop // STRIDE] = False
                between = screen.suspects[max(self._last.stop - first, 0) // STRIDE : row // STRIDE]
                self._note(_Slip(first + slip.start, first + slip.stop, shift), bool(between.all()))
        in_vain = np.count_nonzero(unexplained[start // STRIDE :][: _PAGE // STRIDE])
        self._lines_tried += STRIDE * int(in_vain)
        self._page_start += _PAGE

    def _note(self, slip: _Slip, only_noise_since_last: bool) -> None:
        last, held = self._last, self._held[0]
        if slip.stop <= last.stop:
            return
        self._last = slip
        if slip.shift == last.shift and (slip.start <= last.stop or only_noise_since_last):
            if not self._unlisted:
                self._stretches[-1]["to"] = self._line_of(slip.stop - 1)
        elif len(self._stretches) == MOST_STRETCHES:
            self._unlisted += 1
        else:
            first, final = map(self._line_of, (max(slip.start, last.stop), slip.stop - 1))
            names = {key: name for key in ("file", "corpus") if (name := getattr(held, key))}
            self._stretches.append({"from": first, "to": final, "shift": slip.shift, **names})

    def _line_of(self, row: int) -> int:
        row -= self._first_held
        for held in self._held:
            if row < len(held.src):
                break
            row -= len(held.src)
        return held.first_line + row if held.skewed_lines is None else int(held.skewed_lines[row])


def _slip_around(src: Array, tgt: Array, row: int, shift: int, lines_tried: int) -> _Slip | None:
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
        as_given = Evidence(ours, Traits(sizes_of(tgt[low:high])))
        if not is_located:
            runs = gains(shifted.scores(start - low, stop - low, 0)[:, 0])
            start, stop = (start + edge for edge in run_ending_at(runs, int(runs.argmax())))
            if runs.max() < score_needed(lines_tried, shift) / 3:
                return None
            is_located = True
        shifted.learn_lengths((np.arange(start, stop) - low,) * 2)
        as_given.spread = shifted.spread
        scores, rival = (own.scores(0, high - low, 0)[:, 0] for own in (shifted, as_given))
        # Pairs that fit as they are sharpen the edges, but those that don't prove nothing.
        balance, middle = scores - 0.4 * rival, (start + stop) // 2
        before, ends_before = _extent(balance[: middle - low][::-1])
        after, ends_after = _extent(balance[middle - low :])
        start, stop = middle - before, middle + after
        if stop - start < SHORTEST_SLIP:
            return None
        if (ends_before or low == lowest) and (ends_after or high == highest):
            break
        radius *= 8
    inside = slice(start - low, stop - low)
    score = scores[inside].sum() - max(rival[inside].sum(), 0)
    return _Slip(start, stop, shift) if score >= score_needed(lines_tried, shift) else None


def _extent(scores: Array) -> tuple[int, bool]:
    """How many of the first rows fit, and whether it is sure that no more do."""
    falls = np.flatnonzero(gains(-scores) > _FALL)
    totals = np.cumsum(scores[: falls[0]] if len(falls) else scores)
    return int(np.append(0, totals).argmax()), bool(len(falls))


def _described(stretch: dict[str, Any]) -> str:
    name, shift = stretch.get("file") or stretch.get("corpus"), stretch["shift"]
    return (
        f"lines {stretch['from']} to {stretch['to']}{f' of {name}' if name else ''} are out of "
        f"step: each source line's translation is {abs(shift)} line{'s' * (abs(shift) > 1)} "
        f"{'later' if shift > 0 else 'earlier'} in the target (shift {shift:+})"
    )
