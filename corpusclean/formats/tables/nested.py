"""Rows with named and nested fields, as JSON and Parquet have them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.formats.chunk import (
    OTHER_PAIR,
    Key,
    Layout,
    Record,
    batch_of,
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
from corpusclean.text.lines import Lines, with_line_breaks


class NestedRows(NamedTuple):
    """What the ledger keeps of a batch's rows."""

    rows: Any  # in the format's own form
    keys: dict[int, tuple[Key, Key]]  # of the rows whose sides are not where the layout says


class RowTexts(NamedTuple):
    """What the stages need of some rows, whichever format or library they came from."""

    columns: list[Lines]  # the source, the target, and each of the layout's `field_names`
    keys: dict[int, tuple[Key, Key]]  # as in `NestedRows`
    findings: dict[int, Finding]


@dataclass(frozen=True, kw_only=True)
class NestedLayout(Layout):
    shape: Shape | None = field(default=None, compare=False)
    is_flattened: bool = False
    """Whether `src` and `tgt` are only names for another format, as the rows' own keys vary."""
    shape_fields: tuple[str, ...] = ()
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
            fields = members(value_at(record, key[:-1]))
            if key[-1] not in fields or not isinstance(fields[key[-1]], str | None):
                return malformed(f"no text at {'.'.join(key)}")
        for role, key in self.roles.items():
            if role not in self.shape_fields:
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
        return list(dict.fromkeys([*self.roles, *self.shape_fields]))

    @property
    def holders(self) -> list[str]:
        """The outermost columns that have the sides."""
        return list(self.shape.holders if self.shape else {self.src[0]: 0, self.tgt[0]: 0})

    @property
    def role_keys(self) -> dict[str, Key]:
        return {role: key for role, key in self.roles.items() if role not in self.shape_fields}

    @property
    def columns_read(self) -> list[str]:
        """The outermost columns that `find` looks into."""
        return list(dict.fromkeys([*self.holders, *(key[0] for key in self.role_keys.values())]))

    def by_row(self, records: Iterable[tuple[int, Record | Finding, str]]) -> RowTexts:
        """The slow way. Each record comes with its row, and the text to show if it is no pair."""
        texts, keys, findings, names = [], {}, {}, self.field_names
        for row, record, shown in records:
            found = record if isinstance(record, Finding) else self.find(record)
            if isinstance(found, Found):
                keys[row] = found[:2]
                sides = (value_at(record, key) or "" for key in found[:2])
                texts.append([*sides, *(found.fields.get(name, "") for name in names)])
            else:
                findings[row] = found
                texts.append([shown, "", *[""] * len(names)])
        return RowTexts(list(map(Lines.of_texts, zip(*texts, strict=True))), keys, findings)

    def by_column(
        self,
        lines_at: Callable[[Key, bool], Lines | None],
        records_with: Callable[[list[str]], list[Record]],
    ) -> RowTexts:
        """For Parquet and frames. `lines_at` gives a column if it is text, or if asked, numbers."""
        sides = {} if self.shape else {key: lines_at(key, False) for key in {self.src, self.tgt}}
        if (src := sides.get(self.src)) and (tgt := sides.get(self.tgt)):
            texts = RowTexts([src, tgt], {}, {})
        else:
            records = records_with(self.columns_read)
            texts = self.by_row((row, record, "") for row, record in enumerate(records))
        fields = dict(zip(self.field_names, texts.columns[2:], strict=False))
        for role, key in self.role_keys.items():
            fields[role] = lines_at(key, True) or Lines.of_texts(
                [as_text(value_at(record, key)) for record in records_with([key[0]])]
            )
        return texts._replace(columns=[*texts.columns[:2], *map(fields.pop, self.field_names)])

    def batch(self, texts: RowTexts, rows: Any = None) -> Batch:
        """`rows` are in the format's own form, for its writer."""
        src, tgt, *fields = texts.columns
        batch = batch_of(src, tgt, raw_rows=NestedRows(rows, texts.keys))
        batch.ledger.fields.update(zip(self.field_names, fields, strict=True))
        batch.ledger.reject_each(texts.findings)
        others = [row for row, sides in texts.keys.items() if sides != (self.src, self.tgt)]
        if self.is_one_pair and others:
            batch.ledger.marks[OTHER_PAIR] = np.isin(np.arange(len(src)), others)
        return batch

    def keys_as_read(self, kept: Batch) -> list[tuple[Key, Key]]:
        """Where each row has its sides in its own format."""
        keys, usual = kept.ledger.raw_rows.keys, (self.src, self.tgt)
        return [keys.get(row, usual) for row in raw_rows_of(kept).tolist()]

    def unflattened_records(self, kept: Batch) -> list[Record]:
        return with_sides(self._records_as_read(kept), self.keys_as_read(kept), kept)

    def side_keys(self, kept: Batch) -> list[tuple[Key, Key]]:
        return super().side_keys(kept) if self.is_flattened else self.keys_as_read(kept)

    def records(self, kept: Batch) -> list[Record]:
        if not (self.shape and self.is_flattened):
            return self.unflattened_records(kept)
        columns = {self.src[0]: kept.src, self.tgt[0]: kept.tgt}
        for role in self.shape_fields:
            if role in self.roles:
                columns[role] = kept.ledger.fields[role].take(kept.rows)
        rows = zip(*map(with_line_breaks, columns.values()), strict=True)
        return [
            dict(zip(columns, row, strict=True))
            | {n: v for n, v in record.items() if n not in self.shape.holders and n not in columns}
            for row, record in zip(rows, self._records_as_read(kept), strict=True)
        ]
