"""Chat examples in JSON Lines: `{"messages": [{"role": "user", "content": ...}, ...]}`."""

from typing import Any

from corpusclean.batch import Batch
from corpusclean.formats.base import RowWriter
from corpusclean.formats.chunk import Key, Record, split_lines, value_at
from corpusclean.formats.tables.json_text import record_of, with_value
from corpusclean.formats.tables.jsonl import JsonlReader, json_rows
from corpusclean.formats.tables.nested import NestedLayout
from corpusclean.formats.tables.records import for_json
from corpusclean.formats.tables.shapes import MESSAGES, Chat
from corpusclean.text.json_lines import encode_json_lines, json_lines
from corpusclean.text.lines import with_line_breaks
from corpusclean.text.turns import OTHER_TURNS, conversation, turn

# Beside `messages`, TRL would take a row with one of these for another kind of example.
_RESERVED = frozenset([MESSAGES, "prompt", "completion", "chosen", "rejected", "conversations"])


class ChatWriter(RowWriter):
    def render(self, kept: Batch) -> bytes:
        layout = self.layout
        systems, others = (
            [""] * len(kept) if lines is None else with_line_breaks(lines)
            for lines in map(kept.field, ("system", OTHER_TURNS))
        )
        if isinstance(layout, NestedLayout) and isinstance(layout.shape, Chat):
            rows, keys = split_lines(json_rows(layout, kept)), layout.keys_as_read(kept)
            return encode_json_lines(map(_as_messages, rows, keys, systems, others))
        records, keys = layout.records(kept), layout.side_keys(kept)
        return json_lines(map(_example, records, keys, keys, systems, others))


def _example(
    record: Record, sides: tuple[Key, Key], spent: tuple[Key, Key], system: str, others: str
) -> Record:
    """The conversation, and then the record's fields but those that are `spent` on it."""
    turns = conversation(system, value_at(record, sides[0]), value_at(record, sides[1]), others)
    rest = for_json(_without(_without(record, spent[0]), spent[1]))
    renamed = {f"other_{name}" if name in _RESERVED else name: v for name, v in rest.items()}
    return {MESSAGES: turns, **renamed}


def _without(record: Any, key: Key) -> Any:
    """Without the value at a key, or any object that this leaves empty. A list stays whole."""
    is_there = isinstance(record, dict) and key[0] in record
    if is_there and (len(key) == 1 or not _without(record[key[0]], key[1:])):
        del record[key[0]]
    return record


def _as_messages(row: bytes, sides: tuple[Key, Key], system: str, others: str) -> str:
    """A row that is a chat already, in the usual form and with this system turn."""
    record = record_of(row)
    assert isinstance(record, dict)
    if not (found := Chat().find(record)) or found[:2] != sides or len(_RESERVED & set(record)) > 1:
        holders = sides[0][:1], sides[1][:1]
        return json_lines([_example(record, sides, holders, system, others)]).decode()[:-1]
    if not system or system == found.fields["system"].replace("\r", "\n"):
        return row.decode()
    turns = record[MESSAGES]
    has_system = value_at(turns, ("0", "role")) in ("system", "developer")
    return with_value(row.decode(), (MESSAGES,), [turn("system", system), *turns[has_system:]])


open_reader, open_writer = JsonlReader, ChatWriter.for_reader
