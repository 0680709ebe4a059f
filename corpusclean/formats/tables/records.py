"""The flat form of any layout's rows, for writing them as a table."""

import base64
import json
import math
from collections.abc import Sequence
from typing import Any

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.formats.chunk import Key, Layout, Record, check_turns_fit, value_at

DOCUMENT = "document"
"""The field that numbers the records which held lists of pairs."""


def column_keys(layout: Layout) -> tuple[Key, ...]:
    return (layout.src, layout.tgt, *layout.others)


def column_names(layout: Layout) -> list[str]:
    """Headings for a table: `de` rather than `translation.de`, where that is unambiguous."""
    short = [key[-1] for key in column_keys(layout)]
    return short if len(set(short)) == len(short) else list(map(".".join, column_keys(layout)))


def flat_rows(layout: Layout, kept: Batch) -> list[list[str]]:
    """The kept rows as cells of text: the source, the target, and the other fields."""
    keys = column_keys(layout)
    records = layout.records(kept)
    check_known(records, keys, kept)
    return [[as_text(value_at(record, key)) for key in keys] for record in records]


def members(holder: Any) -> dict[str, Any]:
    """What an object or a list holds, by the names that a key has for it."""
    if isinstance(holder, list):
        return {str(at): item for at, item in enumerate(holder)}
    return holder if isinstance(holder, dict) else {}


def with_parent(parent: Record, child: Record) -> Record:
    """The fields of both. Where they share a name, the parent's gives way."""
    return {f"parent_{name}" if name in child else name: v for name, v in parent.items()} | child


def check_known(records: list[Record], keys: Sequence[Key], kept: Batch) -> None:
    """A table's columns are fixed by the first rows, and a later field must not vanish."""
    check_turns_fit(kept)
    known: dict[Key, set[str]] = {}
    for key in keys:
        for depth, name in enumerate(key):
            known.setdefault(key[:depth], set()).add(name)
    for holder, names in known.items():
        for record, line in zip(records, kept.line_numbers.tolist(), strict=True):
            if new := members(value_at(record, holder)).keys() - names:
                raise InputError(
                    f"line {line} has the field {'.'.join([*holder, min(new)])!r}, which the first "
                    "rows lack, so the output has no column for it; write JSON Lines instead"
                )


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, dict | list | bool):
        return json.dumps(for_json(value), ensure_ascii=False, default=str)
    return str(for_json(value) if isinstance(value, bytes) else value)


def for_json(value: Any) -> Any:
    """With null for the numbers that JSON lacks, and bytes in Base64."""
    if isinstance(value, dict):
        return {name: for_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(for_json, value))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return None if isinstance(value, float) and not math.isfinite(value) else value
