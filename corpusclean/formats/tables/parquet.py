"""Parquet, with flat columns or Hugging Face's `translation` struct. Needs the extra `parquet`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Self

from corpusclean.batch import Batch
from corpusclean.errors import InputError, import_extra
from corpusclean.files import line_reader
from corpusclean.files.streams import is_stream, reading, shown
from corpusclean.formats.base import Languages, Reader, RowWriter, Sink
from corpusclean.formats.chunk import Chunk, Key, Layout, Record, batch_of, join_lines
from corpusclean.formats.input import Input
from corpusclean.formats.tables.columns import languages_of
from corpusclean.formats.tables.records import check_known, choose_keys, column_keys, value_at
from corpusclean.text.lines import Block, Ints, Lines

pa = import_extra("pyarrow", "parquet")
pq = import_extra("pyarrow.parquet", "parquet")

_ROW_GROUP_BYTES = 16 << 20


def _column(rows: Any, key: Key) -> Any:
    column = rows.column(key[0])
    # Unlike `field`, `flatten` makes a null struct's members null.
    return column.flatten()[column.type.get_field_index(key[1])] if len(key) > 1 else column


def _lines(column: Any) -> Lines:
    """Bytes rather than strings, because nothing makes a Parquet writer check its UTF-8."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    values = column.cast(pa.large_binary()).fill_null(b"").to_pylist()
    data = join_lines(values)
    if data.count(b"\n") != len(values):
        data = join_lines([value.replace(b"\n", b"\r") for value in values])
    return Lines.of_block(Block(data))


@dataclass(frozen=True)
class ParquetLayout(Layout):
    schema: Any = None

    def parse(self, rows: Any) -> Batch:
        return batch_of(
            _lines(_column(rows, self.src)), _lines(_column(rows, self.tgt)), raw_rows=rows
        )

    def _records_as_read(self, kept: Batch) -> list[Record]:
        records: list[Record] = kept.ledger.raw_rows.take(kept.rows).to_pylist()
        return records

    def patched(self, kept: Batch) -> Any:
        """The kept rows with their cleaned text, and every other column as it was."""
        rows = kept.ledger.raw_rows.take(kept.rows)
        for key, lines in zip((self.src, self.tgt), kept.sides, strict=True):
            column = pa.array(lines.texts, pa.string()).cast(_column(rows, key).type)
            at = self.schema.get_field_index(key[0])
            if len(key) > 1:
                struct = rows.column(at)
                members = struct.flatten()
                members[struct.type.get_field_index(key[1])] = column
                column = pa.StructArray.from_arrays(members, fields=list(struct.type))
            rows = rows.set_column(at, self.schema.field(at), column)
        return rows


def _is_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


class ParquetReader(Reader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        path = files[0]
        if is_stream(path):
            raise InputError(f"cannot read {shown(path)}: Parquet needs a file, not a pipe")
        with reading(path), open(path, "rb") as file:
            schema = pq.read_schema(file)
        kinds: dict[Key, Any] = {}
        for field in schema:
            if pa.types.is_struct(field.type):
                kinds |= {(field.name, member.name): member.type for member in field.type}
            else:
                kinds[(field.name,)] = field.type
        text_keys = [key for key, kind in kinds.items() if _is_text(kind)]
        src, tgt, others = choose_keys(path, kinds, text_keys, options, languages)
        self.layout = ParquetLayout(src, tgt, others, has_names=True, schema=schema)
        self.languages = languages_of(src, tgt, languages)

    def _chunks(self) -> Iterator[Chunk]:
        with reading(self.files[0]), open(self.files[0], "rb") as stream:
            # Buffered, as otherwise a whole row group is read at once, however large.
            file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            done = 0
            for rows in file.iter_batches(max(line_reader.BLOCK_LINES // 4, 1), use_threads=False):
                done += len(rows)
                yield Chunk(self.layout, rows, len(rows), share_read=done / file.metadata.num_rows)


def _schema(reader: Reader) -> Any:
    """The output's columns. A field that the first rows don't show a type for is text."""
    layout, head = reader.layout, reader.sample_records
    if isinstance(layout, ParquetLayout):
        return layout.schema
    columns: dict[str, Any] = {}
    for key in column_keys(layout):
        name, kind = ".".join(key), pa.string()
        if any("\ud800" <= char <= "\udfff" for char in name):
            raise InputError(
                f"{shown(reader.files[0])}: the name {name!r} is not UTF-8, as Parquet's must be; "
                "if the file has another encoding, give --encoding"
            )
        if key not in (layout.src, layout.tgt):
            with _converting(f"the field {name!r}"):
                found = pa.array([value_at(record, key) for record in head]).type
            kind = kind if pa.types.is_null(found) else found
        if len(key) > 1:
            kind = pa.struct([*columns.get(key[0], ()), pa.field(key[1], kind)])
        columns[key[0]] = kind
    return pa.schema(columns)


@contextmanager
def _converting(what: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(f"{what} does not fit one Parquet type: {error}") from error


@dataclass(frozen=True)
class ParquetWriter(RowWriter):
    """Renders batches as Arrow messages, which the sink gathers into row groups."""

    schema: Any
    concatenates = False

    @classmethod
    def for_reader(cls, reader: Reader) -> Self:
        return cls(reader.layout, _schema(reader))

    def render(self, kept: Batch) -> bytes:
        if isinstance(self.layout, ParquetLayout):
            return _serialized(self.layout.patched(kept))
        records = self.layout.records(kept)
        check_known(records, column_keys(self.layout), kept)
        first = kept.ledger.first_line
        with _converting(f"a field within lines {first} to {first + len(kept.ledger) - 1}"):
            # Through a safe cast, since building with the type would round 0.5 to an integer.
            columns = [
                pa.array([record.get(field.name) for record in records]).cast(field.type)
                if self.layout.others
                else pa.array([record[field.name] for record in records], field.type)
                for field in self.schema
            ]
        return _serialized(pa.RecordBatch.from_arrays(columns, schema=self.schema))

    def rows(self, rendered: Sequence[bytes]) -> "_Rows":
        return _Rows(pa.concat_tables(pa.ipc.open_stream(data).read_all() for data in rendered))

    @contextmanager
    def sink(self, stream: IO[bytes]) -> Iterator[Sink]:
        group: list[Any] = []

        def flush() -> None:
            if rows := [table for table in group if len(table)]:
                file.write_table(pa.concat_tables(rows))
            group.clear()

        def write(rendered: bytes) -> None:
            group.append(pa.ipc.open_stream(rendered).read_all())
            if sum(table.nbytes for table in group) >= _ROW_GROUP_BYTES:
                flush()

        with _converting("a field"):
            file = pq.ParquetWriter(stream, self.schema)
        with file:
            yield write
            flush()


@dataclass(frozen=True)
class _Rows:
    table: Any

    def take(self, rows: Ints) -> Self:
        return type(self)(self.table.take(rows))

    def tobytes(self) -> bytes:
        return _serialized(self.table)


def _serialized(rows: Any) -> bytes:
    buffer = pa.BufferOutputStream()
    with pa.ipc.new_stream(buffer, rows.schema) as stream:
        stream.write(rows)
    serialized: bytes = buffer.getvalue().to_pybytes()
    return serialized


open_reader, open_writer = ParquetReader, ParquetWriter.for_reader
