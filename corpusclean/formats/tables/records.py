"""Rows with named fields, as JSON Lines and Parquet have them, and their flat form for tables."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.formats.base import Languages
from corpusclean.formats.chunk import Key, Layout, Record
from corpusclean.formats.input import Input
from corpusclean.formats.tables.columns import choose

_HUGGING_FACE_KEY = "translation"


def choose_keys(
    path: str,
    all_keys: Iterable[Key],
    text_keys: Sequence[Key],
    options: Input,
    languages: Languages,
) -> tuple[Key, Key, tuple[Key, ...]]:
    """The source's key, the target's, and the others. Only what holds a side is looked into."""
    translations = [key for key in text_keys if key[0] == _HUGGING_FACE_KEY and len(key) > 1]
    candidates = translations if translations and options.src_col is None else text_keys
    src, tgt = (candidates[at] for at in choose(path, candidates, options, languages))
    opened = {key[0] for key in (src, tgt) if len(key) > 1}
    others = dict.fromkeys(key if key[0] in opened else key[:1] for key in all_keys)
    return (
        src,
        tgt,
        tuple(key for key in others if key not in (src, tgt) and key not in {(n,) for n in opened}),
    )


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
    return [[_cell(value_at(record, key)) for key in keys] for record in records]


def check_known(records: list[Record], keys: Sequence[Key], kept: Batch) -> None:
    """A table's columns are fixed by the first rows, and a later field must not vanish."""
    known = {key[0] for key in keys}
    nested = {key[0]: {k[1] for k in keys if k[0] == key[0]} for key in keys if len(key) > 1}
    for record, row in zip(records, kept.rows.tolist(), strict=True):
        new = record.keys() - known
        for name, inner in nested.items():
            new |= (record.get(name) or {}).keys() - inner
        if new:
            raise InputError(
                f"line {kept.ledger.first_line + row} has the field {min(new)!r}, which the first "
                "rows lack, so the output has no column for it; write JSON Lines or text instead"
            )


def value_at(record: Any, key: Key) -> Any:
    for name in key:
        record = record.get(name) if isinstance(record, dict) else None
    return record


def _cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
