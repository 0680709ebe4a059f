"""JSON Lines, with an object on each line; and one JSON array of such objects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import cast

import numpy as np

from corpusclean.batch import Batch
from corpusclean.files.line_reader import RawLines
from corpusclean.files.pieces import Conversion
from corpusclean.formats.base import LinesReader, RowWriter
from corpusclean.formats.chunk import (
    Layout,
    Record,
    changed_rows,
    check_turns_fit,
    mark_line_ends,
    raw_rows_of,
    reject_big,
    split_lines,
    without_boms,
)
from corpusclean.formats.tables.json_forms import Form
from corpusclean.formats.tables.json_text import pick_columns, record_of, unindented, with_value
from corpusclean.formats.tables.nested import NestedLayout
from corpusclean.formats.tables.records import for_json
from corpusclean.formats.tables.shapes import Chat
from corpusclean.text.json_lines import encode_json_lines, json_lines
from corpusclean.text.lines import Block, Ints, Lines, Mask, concatenate, repeated, with_line_breaks


@dataclass(frozen=True, kw_only=True)
class JsonlLayout(NestedLayout):
    form: Form = field(default=Form(), compare=False)

    def lines(self, raw: RawLines) -> tuple[Lines, Mask]:
        block, odd_ends = raw.with_lf_ends()
        if self.form.container == "array":
            block = Block(unindented(block.data))
        return Lines.of_block(without_boms(block).surveyed()), odd_ends

    def parse(self, rows: Sequence[RawLines]) -> Batch:
        lines, odd_ends = self.lines(rows[0])
        usual, columns = self._usual_rows(lines)
        unusual = np.delete(np.arange(len(lines)), usual)
        texts = self.by_row(
            (row, record_of(line), line.decode(errors="backslashreplace"))
            for row, line in zip(unusual.tolist(), split_lines(lines.take(unusual)), strict=True)
        )
        if len(unusual):
            order = np.argsort(np.concatenate((usual, unusual)))
            both = zip(columns, texts.columns, strict=True)
            columns = [concatenate(parts).take(order) for parts in both]
        batch = self.batch(texts._replace(columns=columns), lines)
        reject_big(batch, lines, "both", rows[0].true_sizes)
        mark_line_ends(batch, odd_ends)
        return batch

    def _usual_rows(self, lines: Lines) -> tuple[Ints, list[Lines]]:
        """The rows that need no look one by one, with their sides and fields."""
        if self.is_flattened:
            return np.arange(0), [Lines.of_texts([])] * (2 + len(self.field_names))
        keys = (self.src, self.tgt, *self.roles.values())
        usual, columns = pick_columns(lines, keys, is_closed=bool(self.shape))
        languages = {"src_lang": self.src[-1], "tgt_lang": self.tgt[-1]}
        tags = [repeated(languages[role].encode(), len(usual)) for role in self.shape_fields]
        return usual, columns + tags

    def _records_as_read(self, kept: Batch) -> list[Record]:
        rows = split_lines(kept.ledger.raw_rows.rows.take(raw_rows_of(kept)))
        return cast(list[Record], list(map(record_of, rows)))  # or they would not be kept

    def patched_rows(self, kept: Batch) -> Lines:
        """The rows as they were written, but for the sides that were changed."""
        rows: Lines = kept.ledger.raw_rows.rows.take(raw_rows_of(kept))
        is_changed = changed_rows(kept)
        changed = kept.take(is_changed)
        edits = zip(self.keys_as_read(changed), *map(with_line_breaks, changed.sides), strict=True)
        patched = [
            with_value(with_value(text, src_key, src), tgt_key, tgt)
            for text, ((src_key, tgt_key), src, tgt) in zip(
                rows.take(is_changed).texts, edits, strict=True
            )
        ]
        if renamed := self.renamed_documents(changed):
            key, names = renamed
            patched = [with_value(*edit) for edit in zip(patched, repeat(key), names.texts)]
        return rows.replace(is_changed, Block(encode_json_lines(patched)))


class JsonlReader(LinesReader):
    layout: JsonlLayout

    def _conversion(self) -> Conversion | None:
        return self.layout.form.conversion(self.spec)


def json_rows(layout: Layout, kept: Batch) -> Lines:
    """The kept rows of any layout as JSON. A chat keeps its turns."""
    if isinstance(layout, JsonlLayout):
        return layout.patched_rows(kept)
    records: Iterable[Record]
    if isinstance(layout, NestedLayout) and isinstance(layout.shape, Chat):
        records = map(for_json, layout.unflattened_records(kept))
    elif isinstance(layout, NestedLayout) and layout.others:  # which need not be text
        records = map(for_json, layout.records(kept))
    else:
        check_turns_fit(kept)
        records = layout.records(kept)
    return Lines.of_block(Block(json_lines(records)))


class JsonlWriter(RowWriter):
    def side_columns(self) -> list[str]:
        return self.layout.side_names

    def render(self, kept: Batch) -> bytes:
        return json_rows(self.layout, kept).tobytes()


open_reader, open_writer = JsonlReader, JsonlWriter.for_reader
