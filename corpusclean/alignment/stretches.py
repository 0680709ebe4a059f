"""The check that every run makes: in which stretches are the two sides out of step?"""

from __future__ import annotations

from collections import deque

import numpy as np

from corpusclean.alignment.evidence import LONGEST_GAP
from corpusclean.alignment.slips import Page, Slip
from corpusclean.text.lines import Array

# Rows are looked at in pages that are counted from a file's start, so batches leave no trace.
_PAGE = 8192
_MARGIN = LONGEST_GAP + 400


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
