"""JSON Lines, with an object on each line; and one JSON array of such objects."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files.line_reader import RawLines
from corpusclean.files.streams import first_bytes, is_stream, shown
from corpusclean.formats.base import (
    HEAD_ROWS,
    Languages,
    LinesReader,
    PeekingReader,
    Reader,
    RowWriter,
    keys_for,
)
from corpusclean.formats.chunk import (
    Chunk,
    Layout,
    Record,
    batch_of,
    changed_rows,
    mark_line_ends,
    reject_big,
    split_lines,
    value_at,
    without_boms,
)
from corpusclean.formats.input import Input
from corpusclean.formats.tables import json_text
from corpusclean.formats.tables.converted import ConvertingReader
from corpusclean.formats.tables.json_columns import pick_columns
from corpusclean.formats.tables.json_text import record_of, with_value
from corpusclean.formats.tables.nested import NestedLayout, NestedRows, read_layout
from corpusclean.formats.tables.records import for_json, members
from corpusclean.formats.tables.shapes import TRANSLATION, Chat, Found, Translations, has_languages
from corpusclean.language.tags import best_matches
from corpusclean.ledger import Finding
from corpusclean.text.json_lines import encode_json_lines, json_lines
from corpusclean.text.lines import Block, Ints, Lines, Mask, concatenate, repeated, with_line_breaks

_SNIFFED_BYTES = 1 << 12
_ONE_ROW_A_LINE = (
    "save it with a row on each line: from pandas with to_json(orient='records', lines=True), or "
    "if its rows are a list of objects under a key, with: jq -c '.KEY[]'"
)
_SHORT_KEY = re.compile(rb'"([\w-]{2,20})"[ \t]{0,8}:')


@dataclass(frozen=True, kw_only=True)
class JsonlLayout(NestedLayout):
    is_indented: bool = field(default=False, compare=False)

    def lines(self, raw: RawLines) -> tuple[Lines, Mask]:
        block, odd_ends = raw.with_lf_ends()
        block = Block(json_text.unindented(block.data)) if self.is_indented else block
        return Lines.of_block(without_boms(block).surveyed()), odd_ends

    def parse(self, rows: Sequence[RawLines]) -> Batch:
        lines, odd_ends = self.lines(rows[0])
        usual, columns = self._usual_rows(lines)
        unusual = np.delete(np.arange(len(lines)), usual)
        keys, findings, texts, names = {}, {}, [], self.field_names
        for row, line in zip(unusual.tolist(), split_lines(lines.take(unusual)), strict=True):
            record = record_of(line)
            found = record if isinstance(record, Finding) else self.find(record)
            if isinstance(found, Found):
                keys[row] = found[:2]
                sides = (value_at(record, key) or "" for key in found[:2])
                texts.append([*sides, *(found.fields.get(name, "") for name in names)])
            else:
                findings[row] = found
                texts.append([line.decode(errors="backslashreplace"), "", *[""] * len(names)])
        if texts:
            order = np.argsort(np.concatenate((usual, unusual)))
            both = zip(columns, map(Lines.of_texts, zip(*texts, strict=True)), strict=True)
            columns = [concatenate(parts).take(order) for parts in both]
        batch = batch_of(columns[0], columns[1], raw_rows=NestedRows(lines, keys))
        batch.ledger.fields.update(zip(names, columns[2:], strict=True))
        batch.ledger.reject_each(findings)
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
        own = [repeated(languages[role].encode(), len(usual)) for role in self.own_fields]
        return usual, columns + own

    def _records_as_read(self, kept: Batch) -> list[Record]:
        records: list[Any] = [
            *map(record_of, split_lines(kept.ledger.raw_rows.rows.take(kept.rows)))
        ]
        return records

    def patched_rows(self, kept: Batch) -> Lines:
        """The rows as they were written, but for the sides that were changed."""
        rows: Lines = kept.ledger.raw_rows.rows.take(kept.rows)
        is_changed = changed_rows(kept)
        changed = kept.take(is_changed)
        edits = zip(self.own_keys(changed), *map(with_line_breaks, changed.sides), strict=True)
        patched = [
            with_value(with_value(text, src_key, src), tgt_key, tgt)
            for text, ((src_key, tgt_key), src, tgt) in zip(
                rows.take(is_changed).texts, edits, strict=True
            )
        ]
        if renamed := self.renamed_documents(changed):
            key, names = renamed
            patched = [with_value(*own) for own in zip(patched, repeat(key), names.texts)]
        return rows.replace(is_changed, Block(encode_json_lines(patched)))


def _read_head(reader: PeekingReader, blank: JsonlLayout) -> JsonlLayout:
    lines = split_lines(blank.lines(reader.head())[0])
    parsed = [(line.lstrip()[:1], record_of(line)) for line in lines]
    records = [own for first, own in parsed if isinstance(own, dict) and first == b"{"]
    records = records or [own for _, own in parsed if isinstance(own, dict)]
    if not records:
        if any(own != Finding("empty") for _, own in parsed):
            is_utf8 = all(own != Finding("invalid_utf8") for _, own in parsed)
            raise InputError(
                f"{shown(reader.files[0])} has no JSON object on any of its first lines. "
                + (
                    f"If the whole table is one object, {_ONE_ROW_A_LINE}"
                    if is_utf8
                    else "It is not UTF-8: name its encoding with --encoding"
                )
            )
        src, tgt = keys_for(reader.languages)
        return replace(blank, src=src, tgt=tgt)
    if len(records) == 1 and "." not in str(reader.options.src_col) and _is_table(records[0]):
        raise InputError(
            f"{shown(reader.files[0])} is a whole table in one object; {_ONE_ROW_A_LINE}"
        )
    records = _first_in_languages(reader, blank, records) or records
    layout = read_layout(reader, blank, records)
    reader.sample_records = records
    if layout.shape == Chat():
        reader.format = "chat"
    return layout


def _is_table(record: Record) -> bool:
    """Whether it has no pair of its own, but many items in lists or under row numbers."""
    items = (members(holder) for holder in (record, *record.values()))
    count = sum(len(own) for own in items if all(map(str.isdecimal, own)))
    texts = [own for own in record.values() if isinstance(own, str)]
    return count > 2 and len(texts) < 2 and TRANSLATION not in record and not Chat.of([record])


def _first_in_languages(
    reader: PeekingReader, blank: JsonlLayout, head: list[Record]
) -> list[Record]:
    """Rows from further down, where the file has other language pairs before the wanted one."""
    wanted = [tag for tag in reader.languages if tag]
    if (
        not wanted
        or is_stream(reader.files[0])
        or not Translations.of(head, (None, None))
        or any(has_languages(record, wanted) for record in head)
    ):
        return []
    with closing(reader.lines()) as lines:
        while raw := lines.take(lines.available()):
            keys = [key.decode() for key in set(_SHORT_KEY.findall(raw.data))]
            if all(best_matches(tag, keys) for tag in wanted):  # or the block need not be parsed
                records = map(record_of, split_lines(blank.lines(raw)[0]))
                if found := [r for r in records if type(r) is dict and has_languages(r, wanted)]:
                    return found[:HEAD_ROWS]
    return []


class JsonlReader(LinesReader):
    has_columns = True

    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        self.layout = _read_head(self, JsonlLayout())


class ArrayReader(ConvertingReader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        path = shown(files[0])
        super().__init__(files, options, languages, partial(json_text.array_as_lines, path))
        self.format = "jsonl"
        self.layout = _read_head(self, JsonlLayout(is_indented=True))
        self.notes.append(f"{path} is one JSON array, whose elements count as its lines")

    def _chunks(self) -> Iterator[Chunk]:
        with closing(self.lines()) as lines:
            while raw := lines.take(lines.available()):
                yield Chunk(self.layout, [raw], len(raw), share_read=lines.source.share_read)


def open_reader(files: Sequence[str], options: Input, languages: Languages) -> Reader:
    is_array = json_text.is_array(first_bytes(files[0], _SNIFFED_BYTES, options.encodings[0]))
    return (ArrayReader if is_array else JsonlReader)(files, options, languages)


def json_rows(layout: Layout, kept: Batch) -> Lines:
    """The kept rows of any layout as JSON. A chat keeps its turns."""
    if isinstance(layout, JsonlLayout):
        return layout.patched_rows(kept)
    records: Iterable[Record]
    if isinstance(layout, NestedLayout) and isinstance(layout.shape, Chat):
        records = map(for_json, layout.own_records(kept))
    elif isinstance(layout, NestedLayout) and layout.others:  # which need not be text
        records = map(for_json, layout.records(kept))
    else:
        records = layout.records(kept)
    return Lines.of_block(Block(json_lines(records)))


class JsonlWriter(RowWriter):
    def render(self, kept: Batch) -> bytes:
        return json_rows(self.layout, kept).tobytes()


open_writer = JsonlWriter.for_reader
