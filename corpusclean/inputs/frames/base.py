"""What is needed of each library's table. Rows are positions, never the labels of an index."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from corpusclean.formats.chunk import Key, set_value
from corpusclean.text.lines import Array, Ints, Lines, with_line_breaks


class Edit(NamedTuple):
    """New text for some cells of one column."""

    key: Key  # where it goes inside a cell; empty if it is the cell
    rows: Ints  # ascending
    lines: Lines

    def within(self, start: int, stop: int) -> Edit:
        at = np.arange(*self.rows.searchsorted([start, stop]))
        return Edit(self.key, self.rows[at] - start, self.lines.take(at))


Edits = Mapping[int, Sequence[Edit]]
"""By the place of their column."""
Added = Mapping[str, Lines | Array]
"""New columns of text or of numbers, by name. NaN is a missing value."""


class Column:
    """One column, which is only ever read. Keys are those inside its cells."""

    def keys(self) -> dict[Key, bool]:
        """Whether it may hold text; or if its cells are objects, whether each member may."""
        raise NotImplementedError

    def lines(self, key: Key, start: int, stop: int, numbers: bool = False) -> Lines | None:
        """A line for each cell, blank if it is missing. None if any is neither text nor that.

        With `numbers`, those count as text.
        """
        raise NotImplementedError

    def values(self, rows: Ints) -> list[Any]:
        """The cells as Python's values, and None for a missing one."""
        raise NotImplementedError

    def take(self, rows: Ints, edits: Sequence[Edit]) -> Any:
        """Some cells after the edits, as the library's own column of the same type."""
        raise NotImplementedError

    def edited(self, edits: Sequence[Edit]) -> tuple[Ints, list[Any]]:
        """The rows that are edited, and their new cells as Python's values."""
        if not edits[0].key:
            return edits[0].rows, with_line_breaks(edits[0].lines)
        rows = np.unique(np.concatenate([edit.rows for edit in edits]))
        # One by one, as two rows may share an object.
        cells = [deepcopy(cell) for cell in self.values(rows)]
        for key, edited, lines in edits:
            for at, text in zip(rows.searchsorted(edited), with_line_breaks(lines), strict=True):
                set_value(cells[at], key, text)
        return rows, cells


class Frame:
    """A table, which is only ever read."""

    labels: Sequence[Any]  # only pandas has others than strings
    size: int

    def column(self, at: int) -> Column:
        raise NotImplementedError

    def take(self, rows: Ints, edits: Edits, added: Added) -> Any:
        """A new table of some rows, in ascending order, with some cells edited."""
        raise NotImplementedError


def under(name: str, edits: Sequence[Edit]) -> list[Edit]:
    """The edits to one member of an object."""
    return [edit._replace(key=edit.key[1:]) for edit in edits if edit.key[0] == name]


def redirected(rows: Ints, edited: Ints, size: int) -> Ints:
    """Where the rows are in a column of `size` cells that has the edited ones appended."""
    places = np.arange(size)
    places[edited] = np.arange(len(edited)) + size
    return places[rows]
