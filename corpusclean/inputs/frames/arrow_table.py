"""An Arrow table, and the Hugging Face data set around one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corpusclean.formats.chunk import Key
from corpusclean.formats.tables import arrow
from corpusclean.formats.tables.arrow import pa
from corpusclean.inputs.frames.base import Added, Column, Edit, Edits, Frame, redirected, under
from corpusclean.text.lines import Array, Ints, Lines

# Rows are taken from slices, since Arrow would first join a column's chunks, and fail at 2 GB.
_ROWS_PER_SLICE = 1 << 14


class ArrowColumn(Column):
    def __init__(self, cells: Any) -> None:
        self._cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
        self._type = cells.type
        self._workable = arrow.mapped(cells.type, arrow.workable)

    def keys(self) -> dict[Key, bool]:
        return arrow.text_keys(self._type)

    def lines(self, key: Key, start: int, stop: int, numbers: bool = False) -> Lines | None:
        rows = pa.Table.from_arrays([self._cells[start:stop]], [""])
        return arrow.lines_at(rows, ("", *key), numbers)

    def values(self, rows: Ints) -> list[Any]:
        table = pa.Table.from_arrays([self.take(rows, ())], ["cell"])
        return [record["cell"] for record in arrow.records_of(table)]

    def take(self, rows: Ints, edits: Sequence[Edit]) -> Any:
        chunks = [
            _taken(cells.cast(self._workable), wanted, [edit.within(start, stop) for edit in edits])
            for cells, start, stop in self._slices()
            if len(wanted := rows[slice(*rows.searchsorted([start, stop]))] - start)
        ]
        taken = pa.chunked_array(chunks, self._workable)
        try:
            return taken.cast(self._type)
        except pa.ArrowInvalid:  # a dictionary has outgrown its narrow indices
            return taken

    def _slices(self) -> Iterator[tuple[Any, int, int]]:
        start = 0
        for chunk in self._cells.iterchunks():
            # An edited slice gets a copy of the whole dictionary.
            step = len(chunk) + 1 if pa.types.is_dictionary(self._type) else _ROWS_PER_SLICE
            for at in range(0, len(chunk), step):
                cells = chunk[at : at + step]
                yield cells, start, (start := start + len(cells))


def _taken(cells: Any, rows: Ints, edits: Sequence[Edit]) -> Any:
    if not (edits := [edit for edit in edits if len(edit.rows)]):
        return cells if len(rows) == len(cells) else cells.take(arrow.indices(rows))
    if pa.types.is_struct(cells.type):
        fields = list(cells.type)
        members = [
            _taken(cells.field(at), rows, under(f.name, edits)) for at, f in enumerate(fields)
        ]
        nulls = cells.is_null().take(arrow.indices(rows))
        return pa.StructArray.from_arrays(members, fields=fields, mask=nulls)
    if edits[0].key:
        edited, values = ArrowColumn(cells).edited(edits)
        new = pa.array(values, cells.type)
    else:
        edited, new = edits[0].rows, arrow.column_of(edits[0].lines)
        if pa.types.is_dictionary(cells.type):
            new = new.dictionary_encode()
    both = pa.concat_arrays([cells, new.cast(cells.type)])
    return both.take(arrow.indices(redirected(rows, edited, len(cells))))


def _column_of(cells: Lines | Array) -> Any:
    if isinstance(cells, Lines):
        return arrow.column_of(cells).cast(pa.string())
    buffers = np.packbits(~np.isnan(cells), bitorder="little"), cells
    kind = pa.from_numpy_dtype(cells.dtype)
    return pa.Array.from_buffers(kind, len(cells), list(map(pa.py_buffer, buffers)))


class ArrowTable(Frame):
    def __init__(self, table: Any) -> None:
        self._table, self.labels, self.size = table, table.column_names, len(table)

    def _whole(self) -> Any:
        return arrow.with_index(self._table)

    def column(self, at: int) -> ArrowColumn:
        return ArrowColumn(self._table.column(at))

    def take(self, rows: Ints, edits: Edits, added: Added) -> Any:
        whole = self._whole()
        schema = whole.schema
        columns = [
            ArrowColumn(c).take(rows, edits.get(at, ())) for at, c in enumerate(whole.columns)
        ]
        fields = [field.with_type(cells.type) for field, cells in zip(schema, columns, strict=True)]
        table = pa.Table.from_arrays(columns, schema=pa.schema(fields, schema.metadata))
        for name, cells in added.items():
            table = table.append_column(name, _column_of(cells))
        return table


class ArrowRecordBatch(ArrowTable):
    def take(self, rows: Ints, edits: Edits, added: Added) -> Any:
        table = super().take(rows, edits, added)
        columns = [cells.combine_chunks() for cells in table.columns]
        return pa.RecordBatch.from_arrays(columns, schema=table.schema)


class HuggingFaceDataset(ArrowTable):
    def __init__(self, dataset: Any) -> None:
        table = dataset.data.table
        # After `shuffle`, `filter` or `select`. The public way goes row by row, in Python.
        if dataset._indices is not None:
            table = _in_order(table, dataset._indices.column(0).to_numpy().astype(np.int64))
        super().__init__(table)
        self._dataset = dataset

    def _whole(self) -> Any:
        return self._table  # its features name all its columns

    def take(self, rows: Ints, edits: Edits, added: Added) -> Any:
        from datasets import Dataset, Features
        from datasets.fingerprint import generate_random_fingerprint

        table, info = super().take(rows, edits, added), self._dataset.info.copy()
        more = Features.from_arrow_schema(pa.schema([table.field(name) for name in added]))
        info.features = Features({**info.features, **more})
        # Left to itself, it would hash all the text for a fingerprint.
        taken = Dataset(table, info, self._dataset.split, fingerprint=generate_random_fingerprint())
        view = self._dataset.format
        columns = None if view["columns"] == self.labels else [*view["columns"], *added]
        taken.set_format(view["type"], columns, view["output_all_columns"], **view["format_kwargs"])
        return taken


def _in_order(table: Any, rows: Ints) -> Any:
    """Any rows of a table, in chunks. Meanwhile its text has offsets that go beyond 2 GB."""
    wide = arrow.mapped_schema(table.schema, lambda k: pa.large_string() if k == pa.string() else k)
    whole = table.cast(wide).combine_chunks()
    starts = range(0, len(rows) + 1, _ROWS_PER_SLICE)
    slices = (whole.take(arrow.indices(rows[at : at + _ROWS_PER_SLICE])) for at in starts)
    return pa.concat_tables(part.cast(table.schema) for part in slices)
