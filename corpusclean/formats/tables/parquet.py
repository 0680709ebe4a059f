"""Parquet, with flat columns, Hugging Face's `translation` or chats. Needs the extra `parquet`."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, Self

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError, import_extra
from corpusclean.files import line_reader
from corpusclean.files.streams import open_input, reading, shown
from corpusclean.formats.base import Reader, RowWriter, Sink
from corpusclean.formats.chunk import (
    Chunk,
    Key,
    Layout,
    Record,
    changed_rows,
    check_turns_fit,
    raw_rows_of,
    value_at,
    with_sides,
)
from corpusclean.formats.tables import arrow
from corpusclean.formats.tables.arrow import pa
from corpusclean.formats.tables.nested import NestedLayout
from corpusclean.formats.tables.records import check_known, column_keys, column_names
from corpusclean.text.lines import Ints

pq = import_extra("pyarrow.parquet", "parquet")

_ROW_GROUP_BYTES = 16 << 20
_CHUNK_BYTES = 2 << 20


@dataclass(frozen=True, kw_only=True)
class ParquetLayout(NestedLayout):
    schema: Any = None
    hidden: tuple[str, ...] = ()  # pandas' unnamed index, which other formats have no use for
    pairs_under: str | None = field(default=None, compare=False)  # a column of lists of pairs

    def parse(self, rows: Any) -> Batch:
        def records_with(names: list[str]) -> list[Record]:
            return arrow.records_of(rows.select(names))

        return self.batch(self.by_column(partial(arrow.lines_at, rows), records_with), rows)

    def _has_side_columns(self, rows: Any) -> bool:
        sides = (self.src, self.tgt)
        return not self.shape and all(arrow.column_at(rows, key) is not None for key in sides)

    def _kept_rows(self, kept: Batch) -> Any:
        rows, wanted = kept.ledger.raw_rows.rows, raw_rows_of(kept)
        is_all = np.array_equal(wanted, np.arange(len(rows)))
        return rows if is_all else rows.take(arrow.indices(wanted))

    def _records_as_read(self, kept: Batch) -> list[Record]:
        rows = self._kept_rows(kept)
        return arrow.records_of(rows.select([n for n in rows.schema.names if n not in self.hidden]))

    def patched(self, kept: Batch) -> Any:
        """The kept rows with their cleaned text, and every other column as it was."""
        rows = self._kept_rows(kept)
        if not changed_rows(kept).any():
            return rows
        columns = dict(enumerate(rows.columns))
        if self._has_side_columns(rows):
            for key, lines in zip((self.src, self.tgt), kept.sides, strict=True):
                new = arrow.column_of(lines).cast(arrow.column_at(rows, key).type)
                at = rows.schema.get_field_index(key[0])
                columns[at] = arrow.with_member(columns[at], key[1:], new)
        else:
            holders = rows.select(self.holders)
            records = with_sides(arrow.records_of(holders), self.keys_as_read(kept), kept)
            for member in holders.schema:
                with _converting(f"the field {member.name!r}"):
                    new = pa.array([record[member.name] for record in records], member.type)
                columns[rows.schema.get_field_index(member.name)] = new
        if renamed := self.renamed_documents(kept):
            key, at = renamed[0], rows.schema.get_field_index(renamed[0][0])
            with _converting(f"with --broken-documents split, a new name in {key[0]!r}"):
                new = arrow.column_of(renamed[1]).cast(arrow.column_at(rows, key).type)
            columns[at] = arrow.with_member(columns[at], key[1:], new)
        return pa.RecordBatch.from_arrays(list(columns.values()), schema=rows.schema)


class ParquetReader(Reader):
    layout: ParquetLayout

    def _chunks(self) -> Generator[Chunk]:
        most_rows = max(line_reader.BLOCK_LINES // 2, 1)
        for rows, share_read in batches_in(self.files[0], most_rows, self.layout.pairs_under):
            if len(rows):
                rows = rows.cast(arrow.mapped_schema(self.layout.schema, arrow.workable))
                yield Chunk(self.layout, rows, len(rows), share_read=share_read)


def batches_in(
    path: str, most_rows: int, pairs_under: str | None = None
) -> Generator[tuple[Any, float]]:
    """At least one, each with the share of the file that has then been read."""
    with reading(path), open_input(path)[0] as stream:
        # Buffered, as otherwise a whole row group is read at once, however large.
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        names, total, done = file.schema_arrow.names, file.metadata.num_rows, 0
        if len(set(names)) < len(names):
            raise InputError(f"{shown(path)} has two columns of one name: {', '.join(names)}")
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        row_bytes = max((g.total_byte_size / max(g.num_rows, 1) for g in groups), default=1)
        size = max(1, min(most_rows, int(_CHUNK_BYTES / max(row_bytes, 1))))
        nothing = [arrow.no_rows(file.schema_arrow)]
        for batch in file.iter_batches(size, use_threads=False) if total else nothing:
            rows = arrow.with_index(batch, done)
            if pairs_under:
                rows = rows.cast(arrow.mapped_schema(rows.schema, arrow.workable))
                rows = arrow.unfolded(rows, pairs_under, done)
            done += len(batch)
            yield rows, done / max(total, 1)


def _output_keys(layout: Layout) -> Sequence[Key]:
    """Structs are kept, and whatever lies deeper or in a list gets a column of its own."""
    keys = column_keys(layout)
    if any(len(key) > 2 or (len(key) > 1 and key[1].isdecimal()) for key in keys):
        return [(name,) for name in column_names(layout)]
    return keys


def _schema(reader: Reader) -> Any:
    """The output's columns. A field that the first rows don't show a type for is text."""
    layout, head = reader.layout, reader.spec.sample_records
    if isinstance(layout, ParquetLayout):
        return layout.schema
    columns: dict[str, Any] = {}
    for key, output in zip(column_keys(layout), _output_keys(layout), strict=True):
        name, kind = ".".join(key), pa.string()
        if any("\ud800" <= char <= "\udfff" for char in name):
            raise InputError(
                f"{reader.spec.name}: the name {name!r} is not UTF-8, as Parquet's must be; "
                "if the file has another encoding, give --encoding"
            )
        if key not in (layout.src, layout.tgt) and head:
            with _converting(f"the field {name!r}"):
                found = pa.array([value_at(record, key) for record in head]).type
            kind = arrow.mapped(found, lambda k: pa.string() if pa.types.is_null(k) else k)
        if len(output) > 1:
            kind = pa.struct([*columns.get(output[0], ()), pa.field(output[1], kind)])
        columns[output[0]] = kind
    return pa.schema(columns)


@contextmanager
def _converting(what: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError) as error:
        raise InputError(f"{what} does not fit one Parquet type: {error}") from error


def _fitted(values: list[Any], column: Any) -> Any:
    # Through a safe cast, since building with the type would round 0.5 to an integer.
    found = pa.array(values)
    if pa.types.is_nested(found.type) and found.type != column.type:
        found = pa.array(values, _ordered_like(found.type, column.type, column.name))
    return found.cast(column.type)


def _ordered_like(found: Any, kind: Any, name: str) -> Any:
    """The type that was found, with its members in the order of the column's."""
    if pa.types.is_list(found) and pa.types.is_list(kind):
        return pa.list_(_ordered_like(found.value_type, kind.value_type, name))
    if not (pa.types.is_struct(found) and pa.types.is_struct(kind)):
        return found
    types = {member.name: member.type for member in kind}
    for member in found:
        inner = f"{name}.{member.name}"
        if member.name not in types:  # a cast would drop it
            raise TypeError(f"the first rows lack {inner}; write JSON Lines instead")
        types[member.name] = _ordered_like(member.type, types[member.name], inner)
    return pa.struct(types)


@dataclass(frozen=True)
class ParquetWriter(RowWriter):
    """Renders batches as Arrow messages, which the sink gathers into row groups."""

    schema: Any
    concatenates = False

    @classmethod
    def for_reader(cls, reader: Reader) -> Self:
        return cls(reader.layout, _schema(reader))

    @property
    def can_rename_documents(self) -> bool:
        key = self.layout.roles.get("document")
        rows = arrow.no_rows(self.schema)
        column = arrow.column_at(rows, key) if key and key[0] in self.schema.names else None
        return column is None or arrow.is_text(column.type)

    def side_columns(self) -> list[str]:
        return self.layout.side_names

    def render(self, kept: Batch) -> bytes:
        if isinstance(self.layout, ParquetLayout):
            return _serialized(self.layout.patched(kept))
        keys = column_keys(self.layout)
        if not self.layout.has_names and [(name,) for name in self.schema.names] == list(keys[:2]):
            check_turns_fit(kept)
            sides = [arrow.column_of(lines).cast(pa.string()) for lines in kept.sides]
            return _serialized(pa.RecordBatch.from_arrays(sides, schema=self.schema))
        records = self.layout.records(kept)
        check_known(records, keys, kept)
        if _output_keys(self.layout) == keys:
            keys = tuple((name,) for name in self.schema.names)
        first = kept.ledger.first_line
        with _converting(f"a field within lines {first} to {first + len(kept.ledger) - 1}"):
            columns = [
                _fitted([value_at(record, key) for record in records], column)
                for key, column in zip(keys, self.schema, strict=True)
            ]
            return _serialized(pa.RecordBatch.from_arrays(columns, schema=self.schema))

    def rows(self, rendered: Sequence[bytes]) -> "_Rows":
        return _Rows(pa.concat_tables(pa.ipc.open_stream(data).read_all() for data in rendered))

    @contextmanager
    def sink(self, stream: IO[bytes]) -> Iterator[Sink]:
        group: list[Any] = []

        def flush() -> None:
            if tables := [table for table in group if len(table)]:
                rows = pa.concat_tables(tables)
                file.write_table(rows if rows.schema == self.schema else rows.cast(self.schema))
            group.clear()

        def write(rendered: bytes) -> None:
            group.append(pa.ipc.open_stream(rendered).read_all())
            if sum(table.get_total_buffer_size() for table in group) >= _ROW_GROUP_BYTES:
                flush()

        # Sentences seldom repeat, and nobody looks them up by their range.
        sides = {self.layout.src[0], self.layout.tgt[0]}
        others = [name for name in self.schema.names if name not in sides]
        with _converting("a field"):
            file = pq.ParquetWriter(
                stream, self.schema, use_dictionary=others, write_statistics=others
            )
        with file:
            yield write
            flush()


@dataclass(frozen=True)
class _Rows:
    table: Any

    def take(self, rows: Ints) -> Self:
        return type(self)(self.table.take(arrow.indices(rows)))

    def tobytes(self) -> bytes:
        return _serialized(self.table)


def _serialized(rows: Any) -> bytes:
    buffer = pa.BufferOutputStream()
    with pa.ipc.new_stream(buffer, rows.schema) as stream:
        stream.write(rows)
    return bytes(buffer.getvalue())


open_reader, open_writer = ParquetReader, ParquetWriter.for_reader
