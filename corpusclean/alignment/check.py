"""The check that every run makes: are there stretches where the two sides are out of step?"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from corpusclean.alignment.evidence import LONGEST_GAP
from corpusclean.alignment.screen import levels_of
from corpusclean.alignment.slips import Page, Slip
from corpusclean.ledger import Ledger
from corpusclean.text.lines import Ints

MOST_STRETCHES = 1000
MOST_WARNINGS = 5

# Rows are looked at in pages that are counted from a file's start, so batches leave no trace.
_PAGE = 1 << 17
_MARGIN = LONGEST_GAP + 400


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
        self._last = Slip(0, 0, 0)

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
        start = self._page_start - first
        page = Page(np.array([src, tgt]), np.zeros((2, 0, len(src)), np.uint8), self._lines_tried)
        for slip in page.stretches(start, start + _PAGE, []):
            self._note(slip.moved(first), False)
        self._lines_tried += page.unexplained_rows(start, start + _PAGE)
        self._page_start += _PAGE

    def _note(self, slip: Slip, only_noise_since_last: bool) -> None:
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


def _described(stretch: dict[str, Any]) -> str:
    name, shift = stretch.get("file") or stretch.get("corpus"), stretch["shift"]
    return (
        f"lines {stretch['from']} to {stretch['to']}{f' of {name}' if name else ''} are out of "
        f"step: each source line's translation is {abs(shift)} line{'s' * (abs(shift) > 1)} "
        f"{'later' if shift > 0 else 'earlier'} in the target (shift {shift:+})"
    )
