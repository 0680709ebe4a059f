"""Rows with named and nested fields, as JSON and Parquet have them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.formats.chunk import (
    OTHER_PAIR,
    Key,
    Layout,
    Record,
    malformed,
    raw_rows_of,
    value_at,
    with_sides,
)
from corpusclean.formats.tables.records import as_text, members
from corpusclean.formats.tables.shapes import (
    TRANSLATION,
    Found,
    Shape,
    Translations,
    other_languages,
)
from corpusclean.ledger import Finding
from corpusclean.text.lines import with_line_breaks


class NestedRows(NamedTuple):
    """What the ledger keeps of a batch's rows."""

    rows: Any  # in the format's own form
    keys: dict[int, tuple[Key, Key]]  # of the rows whose sides are not where the layout says


@dataclass(frozen=True, kw_only=True)
class NestedLayout(Layout):
    shape: Shape | None = field(default=None, compare=False)
    is_flattened: bool = False
    """Whether `src` and `tgt` are only names for another format, as the rows' own keys vary."""
    own_fields: tuple[str, ...] = ()
    """The ledger's fields that the shape fills, and that no column does."""
    is_one_pair: bool = field(default=False, compare=False)
    """Whether outputs are named after `src` and `tgt`, though a row may have other keys."""

    def find(self, record: Record) -> Found | Finding:
        """Where a record has its sides, and the text of its fields for the ledger."""
        if self._wanted and (languages := other_languages(record, self._wanted)):
            return Finding("wrong_language", detail={"languages": languages})
        found = self.shape.find(record) if self.shape else None
        if self.shape and self.is_flattened and not found:
            return malformed(self.shape.lack)
        found = found or Found(self.src, self.tgt, {})
        for key in found[:2]:
            held = members(value_at(record, key[:-1]))
            if key[-1] not in held or not isinstance(held[key[-1]], str | None):
                return malformed(f"no text at {'.'.join(key)}")
        for role, key in self.roles.items():
            if role not in self.own_fields:
                found.fields[role] = as_text(value_at(record, key))
        return found

    @property
    def _wanted(self) -> tuple[str, ...]:
        """The languages that a row must have under `translation`."""
        if self.shape:
            return self.shape.wanted if isinstance(self.shape, Translations) else ()
        is_fixed = self.src[:-1] == self.tgt[:-1] == (TRANSLATION,)
        return (self.src[1], self.tgt[1]) if is_fixed else ()

    @property
    def field_names(self) -> list[str]:
        return list(dict.fromkeys([*self.roles, *self.own_fields]))

    def mark_other_pairs(self, batch: Batch) -> None:
        keys = batch.ledger.raw_rows.keys
        others = [row for row, sides in keys.items() if sides != (self.src, self.tgt)]
        if self.is_one_pair and others:
            batch.ledger.marks[OTHER_PAIR] = np.isin(np.arange(len(batch.ledger)), others)

    def own_keys(self, kept: Batch) -> list[tuple[Key, Key]]:
        """Where each row has its sides in its own format."""
        keys, usual = kept.ledger.raw_rows.keys, (self.src, self.tgt)
        return [keys.get(row, usual) for row in raw_rows_of(kept).tolist()]

    def own_records(self, kept: Batch) -> list[Record]:
        return with_sides(self._records_as_read(kept), self.own_keys(kept), kept)

    def side_keys(self, kept: Batch) -> list[tuple[Key, Key]]:
        return super().side_keys(kept) if self.is_flattened else self.own_keys(kept)

    def records(self, kept: Batch) -> list[Record]:
        if not (self.shape and self.is_flattened):
            return self.own_records(kept)
        columns = {self.src[0]: kept.src, self.tgt[0]: kept.tgt}
        for role in self.own_fields:
            if role in self.roles:
                columns[role] = kept.ledger.fields[role].take(kept.rows)
        rows = zip(*map(with_line_breaks, columns.values()), strict=True)
        return [
            dict(zip(columns, row, strict=True))
            | {n: v for n, v in record.items() if n not in self.shape.holders and n not in columns}
            for row, record in zip(rows, self._records_as_read(kept), strict=True)
        ]
