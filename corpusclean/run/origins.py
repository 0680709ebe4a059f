"""Turns a row's position in the run back into its corpus, file and line."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corpusclean.ledger import Ledger
from corpusclean.text.lines import Array, Ints

Names = tuple[str | None, str | None]  # of the corpus and the file


class Stretches(NamedTuple):
    """Where in a batch the line numbers start counting up."""

    names: Names
    starts: Ints
    lines: Ints

    @classmethod
    def of(cls, ledger: Ledger) -> Stretches:
        rows = np.zeros(1, np.int64)
        if ledger.skewed_lines is not None:
            rows = np.append(rows, np.flatnonzero(np.diff(ledger.skewed_lines) != 1) + 1)
        return cls((ledger.corpus, ledger.file), rows + ledger.start, ledger.line_numbers(rows))


class Origins:
    def __init__(self) -> None:
        self._starts, self._offsets = array("q"), array("q")
        self._names: list[Names] = []

    def add(self, batches: Iterable[Stretches]) -> None:
        """Note the next batches."""
        for names, starts, lines in batches:
            for start, line in zip(starts.tolist(), lines.tolist(), strict=True):
                self._add(start, line - start, names)

    def only(self, positions: Ints) -> Origins:
        """As much as it takes to locate these positions, which is little to send to a worker."""
        few = Origins()
        for at in [0] if len(self._names) == 1 else np.unique(self._at(positions)).tolist():
            few._add(self._starts[at], self._offsets[at], self._names[at])
        return few

    def locate(self, positions: Ints) -> dict[str, Array]:
        """Columns of `line`, and of `file` and `corpus` if any of the rows has them named."""
        at = self._at(positions)
        columns = {"line": positions + np.asarray(self._offsets)[at]}
        used, index = np.unique(at, return_inverse=True)
        for key, which in ("file", 1), ("corpus", 0):
            if any(names := [self._names[number][which] for number in used.tolist()]):
                columns[key] = np.array(names, object)[index]
        return columns

    def _add(self, start: int, offset: int, names: Names) -> None:
        if not self._names or (self._offsets[-1], self._names[-1]) != (offset, names):
            self._starts.append(start)
            self._offsets.append(offset)
            self._names.append(names)

    def _at(self, positions: Ints) -> Ints:
        return np.maximum(np.searchsorted(np.asarray(self._starts), positions, "right") - 1, 0)
