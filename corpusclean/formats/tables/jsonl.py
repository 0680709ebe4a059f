"""JSON Lines: an object on each line, with flat keys or Hugging Face's `translation`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from corpusclean.batch import Batch, Finding
from corpusclean.errors import InputError
from corpusclean.files.line_reader import RawLines
from corpusclean.files.streams import shown
from corpusclean.formats.base import Languages, LinesReader, RowWriter
from corpusclean.formats.chunk import (
    Key,
    Layout,
    Record,
    batch_of,
    changed_rows,
    mark_line_ends,
    reject_big,
    split_lines,
)
from corpusclean.formats.input import Input
from corpusclean.formats.tables.columns import keys_for, languages_of
from corpusclean.formats.tables.records import choose_keys, value_at
from corpusclean.text.json_lines import json_lines
from corpusclean.text.lines import Block, Lines, Mask

_BOM = "\ufeff".encode()
_decode_json = json.JSONDecoder().decode


def _record(line: bytes) -> Record | Finding:
    try:
        text = line.decode()
    except UnicodeDecodeError:
        return Finding("invalid_utf8")
    try:
        record = _decode_json(text)
    except (ValueError, RecursionError) as error:
        if not text.strip():
            return Finding("empty")
        return Finding("malformed_row", detail={"problem": f"not JSON: {error}"})
    if not isinstance(record, dict):
        return Finding("malformed_row", detail={"problem": "not a JSON object"})
    return record


def _lines(raw: RawLines) -> tuple[Lines, Mask]:
    block, odd_ends = raw.with_lf_ends()
    if _BOM[0] in block.data and _BOM in block.data:
        block = Block(block.data.removeprefix(_BOM).replace(b"\n" + _BOM, b"\n"))
    return Lines.of_block(block), odd_ends


class JsonlLayout(Layout):
    def parse(self, rows: Sequence[RawLines]) -> Batch:
        lines, odd_ends = _lines(rows[0])
        sources, targets, findings = [], [], {}
        for row, line in enumerate(split_lines(lines)):
            pair = self._pair(_record(line))
            if isinstance(pair, Finding):
                findings[row] = pair
                pair = line.decode(errors="backslashreplace"), ""
            sources.append(pair[0])
            targets.append(pair[1])
        batch = batch_of(Lines.of_texts(sources), Lines.of_texts(targets), raw_rows=lines)
        batch.ledger.reject_each(findings)
        reject_big(batch, lines, "both", rows[0].true_sizes)
        mark_line_ends(batch, odd_ends)
        return batch

    def _pair(self, record: Record | Finding) -> tuple[str, str] | Finding:
        if isinstance(record, Finding):
            return record
        src, tgt = value_at(record, self.src), value_at(record, self.tgt)
        if isinstance(src, str) and isinstance(tgt, str):
            return src, tgt
        for key, value in ((self.src, src), (self.tgt, tgt)):
            holder = value_at(record, key[:-1])
            if not (
                isinstance(holder, dict) and key[-1] in holder and isinstance(value, str | None)
            ):
                return Finding("malformed_row", detail={"problem": f"no text at {'.'.join(key)}"})
        return src or "", tgt or ""

    def _records_as_read(self, kept: Batch) -> list[Record]:
        return list(map(_decode_json, kept.ledger.raw_rows.take(kept.rows).texts))


class JsonlReader(LinesReader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        path = shown(files[0])
        parsed = [_record(line) for line in split_lines(_lines(self.head())[0])]
        self.sample_records = [record for record in parsed if isinstance(record, dict)]
        if not self.sample_records:
            if any(finding != Finding("empty") for finding in parsed):
                raise InputError(
                    f"{path} has no JSON object on any of its first lines. If it is one JSON "
                    "array, convert it with: jq -c '.[]'"
                )
            self.layout = JsonlLayout(*keys_for(languages))
            return
        fields = [pair for record in self.sample_records for pair in _fields(record)]
        text_keys = list(dict.fromkeys(key for key, value in fields if isinstance(value, str)))
        src, tgt, others = choose_keys(
            path, (key for key, _ in fields), text_keys, options, languages
        )
        self.layout = JsonlLayout(src, tgt, others, has_names=True)
        self.languages = languages_of(src, tgt, languages)


def _fields(record: Record) -> Iterator[tuple[Key, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and value:
            yield from (((name, inner), item) for inner, item in value.items())
        else:
            yield (name,), value


class JsonlWriter(RowWriter):
    def render(self, kept: Batch) -> bytes:
        if not isinstance(self.layout, JsonlLayout):
            return json_lines(self.layout.records(kept))
        # A row that needs no fix is copied, so that its numbers keep their spelling.
        changed = changed_rows(kept)
        patched = Block(json_lines(self.layout.records(kept.take(changed))))
        rows: Lines = kept.ledger.raw_rows.take(kept.rows)
        return rows.replace(changed, patched).tobytes()


open_reader, open_writer = JsonlReader, JsonlWriter.for_reader
