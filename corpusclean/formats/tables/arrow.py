"""Between Arrow's columns and ours. Needs the extra `parquet`.

Arrays are built from buffers where speed counts, since `pyarrow.array` imports pandas.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from corpusclean.errors import InputError, import_extra
from corpusclean.formats.chunk import Key, Record
from corpusclean.formats.tables.records import DOCUMENT, with_parent
from corpusclean.text.lines import CR, LF, Block, Ints, Lines

pa = import_extra("pyarrow", "parquet")

_UNCONVERTIBLE = (ValueError, OverflowError, LookupError, pa.ArrowException)


def mapped(kind: Any, change: Callable[[Any], Any]) -> Any:
    """A type, with a change to each simple type inside it."""

    def inner(field: Any) -> Any:
        return field.with_type(mapped(field.type, change))

    if pa.types.is_struct(kind):
        return pa.struct(list(map(inner, kind)))
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field), kind.keys_sorted)
    if pa.types.is_list(kind):
        return pa.list_(inner(kind.value_field))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(inner(kind.value_field), kind.list_size)
    if pa.types.is_large_list(kind):
        return pa.large_list(inner(kind.value_field))
    return change(kind)


def mapped_schema(schema: Any, change: Callable[[Any], Any]) -> Any:
    return pa.schema([f.with_type(mapped(f.type, change)) for f in schema], schema.metadata)


def with_wide_indices(kind: Any) -> Any:
    """Rows of several files, or row groups, may have more values than each had room for."""
    if pa.types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        return pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    return kind


def workable(kind: Any) -> Any:
    """Arrow cannot select rows of views."""
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else with_wide_indices(kind)


def is_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def text_keys(kind: Any) -> dict[Key, bool]:
    """Whether a column holds text; or if it is a struct, whether each of its members does."""
    if pa.types.is_struct(kind):
        return {(member.name,): is_text(member.type) for member in kind}
    return {(): is_text(kind)}


def with_index(rows: Any, start: int = 0) -> Any:
    """Pandas saves consecutive ids as a range in the metadata. Here they become a column.

    `start` rows of the table come before these.
    """
    try:
        about = rows.schema.pandas_metadata
        (index,) = about["index_columns"]
        name, first, step = index["name"], int(index["start"]), int(index["step"])
        if (name, first, step) == (None, 0, 1):  # mere positions
            return rows
        is_free = name is not None and str(name) not in rows.schema.names
        column = str(name) if is_free else "__index_level_0__"
        types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        about["columns"].append({"name": name, "field_name": column, **types})
    except (TypeError, ValueError, LookupError, AttributeError):  # it has no such range
        return rows
    rows = rows.append_column(column, indices(first + step * (start + np.arange(len(rows)))))
    pandas = json.dumps(about | {"index_columns": [column]})
    return rows.replace_schema_metadata(rows.schema.metadata | {b"pandas": pandas})


def unfolded(rows: Any, name: str, start: int) -> Any:
    """A row for each struct in a column of lists, with its parent's fields and number."""
    from pyarrow import compute

    parents, items = compute.list_parent_indices(rows[name]), rows[name].flatten()
    members = dict(zip((field.name for field in items.type), items.flatten(), strict=True))
    outer = {other: rows[other].take(parents) for other in rows.schema.names if other != name}
    outer = with_parent(outer, {DOCUMENT: indices(parents.to_numpy() + start + 1)})
    return pa.RecordBatch.from_pydict(with_parent(outer, members))


def column_at(rows: Any, key: Key) -> Any:
    """The column at a key, or None if the way to it leads through anything but structs."""
    column = rows.column(key[0])
    for name in key[1:]:
        if not pa.types.is_struct(column.type):
            return None
        # Unlike `field`, `flatten` makes a null struct's members null.
        column = column.flatten()[column.type.get_field_index(name)]
    return column


def with_member(column: Any, key: Key, new: Any) -> Any:
    """A column with another in place of the member at a key."""
    if not key:
        return new
    members, at = column.flatten(), column.type.get_field_index(key[0])
    members[at] = with_member(members[at], key[1:], new)
    return pa.StructArray.from_arrays(members, fields=list(column.type))


def indices(numbers: Ints) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, buffer])


def _strings(offsets: Ints, data: bytes) -> Any:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(offsets, np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def lines_at(rows: Any, key: Key, numbers: bool) -> Lines | None:
    """A line for each string at a key, or with `numbers` each number. None for any other type.

    The text is unchecked, since nothing makes a Parquet writer check its UTF-8.
    """
    from pyarrow import compute

    if (column := column_at(rows, key)) is None:
        return None
    is_number = pa.types.is_integer(column.type) or column.type in (pa.float32(), pa.float64())
    if not (is_text(column.type) or (numbers and is_number)):
        return None
    empty, line_feed = _strings(np.array([0, 0, 1]), b"\n")
    texts = column.cast(pa.large_string())
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()
    ended = compute.binary_join_element_wise(texts, empty, line_feed, null_handling="replace")
    _, offsets, data = ended.buffers()
    ends = np.frombuffer(offsets, np.int64)[1 : len(ended) + 1] - 1
    block = Block(data[: ends[-1] + 1].to_pybytes())
    if len(block) != len(ends):
        is_inside = block.bytes == LF
        is_inside[ends] = False
        array = np.where(is_inside, np.uint8(CR), block.bytes)
        block = Block(array[~(is_inside & np.roll(block.bytes == CR, 1))].tobytes())  # CRLF is one
    return Lines.of_block(block)


def column_of(lines: Lines) -> Any:
    data = lines.tobytes().replace(b"\n", b"").replace(b"\r", b"\n")
    return _strings(np.concatenate(([0], np.cumsum(lines.sizes))), data)


def records_of(rows: Any) -> list[Record]:
    columns = [_values(column, name) for column, name in zip(rows, rows.column_names, strict=True)]
    return [dict(zip(rows.column_names, row, strict=True)) for row in zip(*columns, strict=True)]


def _values(column: Any, name: str) -> list[Any]:
    """Python's values. A time that Python cannot hold, too fine or too late, is text."""
    try:
        return list(column.to_pylist())
    except _UNCONVERTIBLE as error:
        if len(column) > 1:
            half = len(column) // 2
            return _values(column[:half], name) + _values(column[half:], name)
        try:
            as_text = mapped(column.type, lambda k: pa.string() if pa.types.is_temporal(k) else k)
            return list(column.cast(as_text).to_pylist())
        except _UNCONVERTIBLE:
            raise InputError(f"a value in the column {name!r} cannot be read: {error}") from error


def no_rows(schema: Any) -> Any:
    """Not by `from_pylist`, which before pyarrow 26 cannot make every kind of dictionary."""
    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)
