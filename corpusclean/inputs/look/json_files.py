"""JSON: what holds its records, and how a record holds pairs."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

from corpusclean.errors import InputError
from corpusclean.files.line_reader import LineReader
from corpusclean.files.streams import InputFile, is_stream
from corpusclean.formats.chunk import Record, split_lines
from corpusclean.formats.spec import SAMPLE_BYTES, SAMPLE_ROWS, InputSpec, keys_for
from corpusclean.formats.tables.json_forms import Form, Orient
from corpusclean.formats.tables.json_text import is_array, record_of
from corpusclean.formats.tables.jsonl import JsonlLayout
from corpusclean.formats.tables.records import members
from corpusclean.formats.tables.shapes import TRANSLATION, Chat, languages_in
from corpusclean.inputs.look.headings import looks_like_heading, sides_by_name
from corpusclean.inputs.look.keys import (
    chat_in,
    inside_list,
    lists_of_pairs,
    translations_in,
    with_records,
)
from corpusclean.inputs.look.sample import head, opening
from corpusclean.language.tags import best_matches
from corpusclean.ledger import Finding

_SHORT_KEY = re.compile(rb'"([\w-]{2,20})"[ \t]{0,8}:')
_MOST_FIELDS = 30  # an object with more strings is no row, but maps sources to their targets


def resolve(spec: InputSpec) -> InputSpec:
    form, records = outer_records(spec)
    if form.container == "array":
        spec = spec.note(f"{spec.name} is one JSON array, whose elements count as its lines")
    if orient := _orient(spec, records, form):
        form = form._replace(orient=orient)
        spec = spec.note(f"the rows of the table in {spec.name} count as its lines")
    elif lists := lists_of_pairs(spec, records):
        form, spec = form._replace(orient="list", lists=lists), inside_list(spec, lists)
    if form.orient and len(records) == 1 and form.container == "lines":
        form = form._replace(container="objects")
    blank = JsonlLayout(form=form)
    if form.orient:
        records = _records_in(_parsed_head(spec, blank))
    if not records:
        src, tgt = keys_for(spec.languages)
        return replace(spec, layout=replace(blank, src=src, tgt=tgt))
    records = _first_in_languages(spec, blank, records) or records
    spec = with_records(replace(spec, sample_records=records), blank, records)
    assert isinstance(spec.layout, JsonlLayout)
    return replace(spec, format="chat" if spec.layout.shape == Chat() else "jsonl")


def outer_records(spec: InputSpec) -> tuple[Form, list[Record]]:
    """What holds the records, and the first ones."""
    start = opening(spec)
    form = Form("array" if is_array(start) else "lines")
    parsed = _parsed_head(spec, JsonlLayout(form=form))
    records = _records_in(parsed)
    filled = [(first, found) for first, found in parsed if found != Finding("empty")]
    objects = sum(first == b"{" and isinstance(found, dict) for first, found in filled)
    is_line_by_line = 2 * objects >= len(filled)
    if not filled or (records and (is_line_by_line or isinstance(filled[0][1], dict))):
        return form, records
    if not records and any(found == Finding("invalid_utf8") for _, found in filled):
        raise InputError(f"{spec.name} is not UTF-8: name its encoding with --encoding")
    if form.container == "lines" and start.lstrip().startswith(b"{"):
        form = Form("objects")
    elif records:
        return form, records
    # Its records span lines, or are too big for one.
    with closing(InputFile(spec.files[0], spec.encodings[0], peeking=True)) as file:
        found = form.records(spec.name, file.pieces(SAMPLE_BYTES))
        most = SAMPLE_ROWS if form.container == "objects" else 3
        try:
            whole = [record for record in islice(found, most) if isinstance(record, dict)]
        except InputError:
            if not records:
                raise
            return Form(), records
    if not whole:
        raise InputError(
            f"{spec.name} has no JSON object on any of its first lines; if it is in another "
            "format, name that with --format"
        )
    return form, whole


def _parsed_head(spec: InputSpec, layout: JsonlLayout) -> list[tuple[bytes, Record | Finding]]:
    """Each line's first character, and what it holds."""
    raw = head(spec.files[0], spec.encodings[0], layout.form.conversion(spec))
    lines = split_lines(layout.lines(raw)[0])
    return [(line.lstrip()[:1], record_of(line)) for line in lines]


def _records_in(parsed: Sequence[tuple[bytes, Record | Finding]]) -> list[Record]:
    """A list is a row only where no object is."""
    objects = [found for first, found in parsed if isinstance(found, dict) and first == b"{"]
    return objects or [found for _, found in parsed if isinstance(found, dict)]


def _orient(spec: InputSpec, records: Sequence[Record], form: Form) -> Orient | None:
    """How a record is a table, if it is one."""
    if not records or chat_in(records) or re.search(r"\.\d", str(spec.options.src_col)):
        return None
    first, is_alone = records[0], len(records) == 1 and form.container != "array"
    if is_alone and isinstance(first.get("columns"), list) and isinstance(first.get("data"), list):
        return "split"
    asked = str(spec.options.src_col), str(spec.options.tgt_col)
    lists = [name for name, value in first.items() if isinstance(value, list) and _has_text(value)]
    if len(lists) > 1 and (
        is_alone or sides_by_name(lists, spec.languages) or {*asked} <= {*lists}
    ):
        # Lists of single words are the tokens of one sentence each.
        items = [item for record in records for item in members(record.get(lists[0])).values()]
        if is_alone or any(" " in str(item) or "。" in str(item) for item in items):
            return "columns"
    if not is_alone or not first:
        return None
    if all(isinstance(value, dict) for value in first.values()) and TRANSLATION not in first:
        names, ids = list(first), list(next(iter(first.values())))
        if sides_by_name(ids, spec.languages) or {*asked} <= {*ids}:
            return "index"
        if all(map(str.isdecimal, ids)) or len(ids) > max(len(names), 1):
            return "columns"
        return "index" if len(ids) > 1 else None
    if all(isinstance(value, str) for value in first.values()):
        is_row = sides_by_name(list(first), spec.languages) or {*asked} <= first.keys()
        if not is_row and (len(first) > _MOST_FIELDS or not all(map(looks_like_heading, first))):
            return "mapping"
    return None


def _has_text(items: list[object]) -> bool:
    return any(isinstance(item, str) for item in items[:SAMPLE_ROWS])


def _first_in_languages(spec: InputSpec, blank: JsonlLayout, first: list[Record]) -> list[Record]:
    """Rows from further down, where the file has other language pairs before the wanted one."""
    wanted = [tag for tag in spec.languages if tag]

    def is_wanted(record: Record) -> bool:
        return all(best_matches(tag, languages_in(record.get(TRANSLATION))) for tag in wanted)

    if any(map(is_wanted, first)) or is_stream(spec.files[0]):
        return []
    if not translations_in(first, (None, None)):
        return []
    convert = blank.form.conversion(spec)
    with closing(LineReader(spec.files[0], spec.encodings[0], convert=convert)) as lines:
        for raw in lines.blocks():
            keys = [key.decode() for key in set(_SHORT_KEY.findall(raw.data))]
            if all(best_matches(tag, keys) for tag in wanted):  # or the block need not be parsed
                records = map(record_of, split_lines(blank.lines(raw)[0]))
                if found := [r for r in records if type(r) is dict and is_wanted(r)]:
                    return found[:SAMPLE_ROWS]
    return []
