"""A pandas frame. This needs pyarrow only for the columns that pandas keeps in it."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from corpusclean.formats.chunk import Key
from corpusclean.formats.spec import SAMPLE_ROWS
from corpusclean.formats.tables.shapes import TRANSLATION
from corpusclean.inputs.frames.base import Added, Column, Edit, Edits, Frame
from corpusclean.text.lines import Ints, Lines


class PandasColumn(Column):
    """Python's objects, categories or numbers."""

    def __init__(self, cells: Any) -> None:
        self._cells = cells

    def keys(self) -> dict[Key, bool]:
        if self._cells.dtype.kind != "O":
            return {(): False}
        head = self._cells.iloc[:SAMPLE_ROWS].dropna()
        head = (head if len(head) else self._cells.dropna().iloc[:SAMPLE_ROWS]).tolist()
        objects = [cell for cell in head if isinstance(cell, dict)]
        if 2 * len(objects) <= len(head):
            return {(): not head or any(isinstance(cell, str) for cell in head)}
        if self._cells.name == TRANSLATION:  # a language may turn up in any row
            names = chain.from_iterable(c for c in self._cells.tolist() if isinstance(c, dict))
            return {(name,): True for name in dict.fromkeys(names) if isinstance(name, str)}
        members = [item for cell in objects for item in cell.items() if isinstance(item[0], str)]
        texts = {name for name, value in members if isinstance(value, str)}
        return {(name,): name in texts for name, _ in members}

    def lines(self, key: Key, start: int, stop: int, numbers: bool = False) -> Lines | None:
        cells = self._cells.iloc[start:stop]
        if numbers and cells.dtype.kind in "iuf":
            cells = cells.astype(str).where(cells.notna(), "")
        texts = np.asarray(cells.array, object).tolist()
        try:
            for name in key:
                texts = [cell[name] for cell in texts]
            try:
                return Lines.of_texts(texts)
            except (TypeError, AttributeError):
                return Lines.of_texts(["" if _is_missing(text) else text for text in texts])
        except (TypeError, AttributeError, LookupError):
            return None

    def values(self, rows: Ints) -> list[Any]:
        return list(map(_plain, self._cells.take(rows).tolist()))

    def take(self, rows: Ints, edits: Sequence[Edit]) -> Any:
        cells = self._cells.array.take(rows)
        edited, values = self.edited(edits)
        if isinstance(cells, pd.Categorical):
            new = pd.Index(values, dtype=cells.categories.dtype).unique()
            cells = cells.add_categories(new.difference(cells.categories, sort=False))
        elif isinstance(cells, pd.arrays.SparseArray):  # which cannot be written to
            cells = cells.to_dense()
        cells[rows.searchsorted(edited)] = np.fromiter(values, object, len(values))
        return cells


def _is_missing(value: Any) -> bool:
    return not isinstance(value, str) and pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _plain(value: Any) -> Any:
    """`read_parquet` gives a list as an array."""
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, np.ndarray):
        return value.tolist()
    return None if _is_missing(value) else value


class PandasFrame(Frame):
    def __init__(self, frame: Any) -> None:
        self._frame, self.labels, self.size = frame, list(frame.columns), len(frame)

    def column(self, at: int) -> Column:
        cells = self._frame.iloc[:, at]
        if not isinstance(cells.array, pd.arrays.ArrowExtensionArray):
            return PandasColumn(cells)
        from corpusclean.inputs.frames.arrow_table import ArrowColumn

        return ArrowColumn(cells.array.__arrow_array__())

    def take(self, rows: Ints, edits: Edits, added: Added) -> Any:
        frame = self._frame
        # Arrow's text is taken apart from the rest, as that copies it only once.
        columns = {at: self.column(at) for at in range(len(self.labels))}
        apart = {at: c for at, c in columns.items() if at in edits or type(c) is not PandasColumn}
        taken = frame.iloc[:, [at for at in columns if at not in apart]].take(rows)
        for at, column in apart.items():
            cells, kind = column.take(rows, edits.get(at, ())), frame.dtypes.iloc[at]
            if isinstance(column, PandasColumn):
                kind = cells.dtype if isinstance(cells, pd.Categorical) else kind
            else:
                cells = kind.__from_arrow__(cells)
            cells = pd.Series(cells, taken.index, kind, copy=False)
            taken.insert(at, self.labels[at], cells, taken.flags.allows_duplicate_labels)
        taken.columns = frame.columns.copy()
        for name, values in added.items():
            cells = pd.array(values.texts, str) if isinstance(values, Lines) else values
            levels = frame.columns.nlevels
            label = name if levels == 1 else (name, *[""] * (levels - 1))
            taken.insert(len(taken.columns), label, cells)
        return taken
