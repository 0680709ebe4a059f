"""Parquet, whose schema says which columns hold text."""

import re
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from corpusclean.errors import InputError
from corpusclean.files.streams import is_stream
from corpusclean.formats.chunk import Record
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec
from corpusclean.formats.tables import arrow
from corpusclean.formats.tables.arrow import pa
from corpusclean.formats.tables.parquet import ParquetLayout, batches_in
from corpusclean.inputs.look.keys import inside_list, lists_of_pairs, with_records

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def resolve(spec: InputSpec) -> InputSpec:
    if is_stream(spec.files[0]):
        raise InputError(f"cannot read {spec.name}: Parquet needs a file, not a pipe")
    rows, pairs_under = _head(spec, None), None
    records = _records(rows)
    if lists := lists_of_pairs(spec, records, depth=1):
        if not pa.types.is_struct(rows[lists[0]].type.value_type):
            raise InputError(f"{spec.name}: the pairs under {lists[0]!r} must have named fields")
        spec, pairs_under = inside_list(spec, lists), lists[0]
        records = _records(rows := _head(spec, pairs_under))
    named = spec.options.src_col, spec.options.tgt_col, *spec.role_columns.values()
    hidden = tuple(n for n in rows.schema.names if _PANDAS_INDEX.fullmatch(n) and n not in named)
    declared = {
        (field.name, *key): is_text
        for field in rows.schema
        if field.name not in hidden
        for key, is_text in arrow.text_keys(field.type).items()
    }
    spec = with_records(
        spec, ParquetLayout(hidden=hidden, pairs_under=pairs_under), records, declared
    )
    layout = spec.layout
    assert isinstance(layout, ParquetLayout)
    schema = arrow.mapped_schema(rows.schema, arrow.with_wide_indices)
    edited = {layout.src[0], layout.tgt[0], *layout.roles.get("document", ())[:1]}
    fields = [_without_enums(field) if field.name in edited else field for field in schema]
    return replace(spec, layout=replace(layout, schema=pa.schema(fields, schema.metadata)))


def _head(spec: InputSpec, pairs_under: str | None) -> Any:
    with closing(batches_in(spec.files[0], SAMPLE_ROWS, pairs_under)) as batches:
        return next(batches)[0][:SAMPLE_ROWS]


def _records(rows: Any) -> list[Record]:
    """The fields that may hold a side, or mark a draft. Bytes that are not UTF-8 tell nothing."""
    records: list[Record] = [{} for _ in range(len(rows))]
    for field in rows.schema:
        if arrow.is_text(field.type) or pa.types.is_nested(field.type) or field.name == "fuzzy":
            with suppress(InputError):
                values = arrow.records_of(rows.select([field.name]))
                for record, value in zip(records, values, strict=True):
                    record |= value
    return records


def _without_enums(field: Any) -> Any:
    """Polars lists an Enum's values in the metadata, and reads any other text as null."""
    if pa.types.is_struct(field.type):
        field = field.with_type(pa.struct(list(map(_without_enums, field.type))))
    is_enum = any(key.startswith(b"_PL_ENUM") for key in field.metadata or ())
    return field.remove_metadata() if is_enum else field
