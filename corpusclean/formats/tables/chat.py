"""Chat examples in JSON Lines: `{"messages": [{"role": "user", "content": ...}, ...]}`."""

from functools import partial
from typing import Any

from corpusclean.batch import Batch
from corpusclean.formats.base import RowWriter
from corpusclean.formats.chunk import Key, Record, split_lines, value_at
from corpusclean.formats.tables.json_text import record_of, with_value
from corpusclean.formats.tables.jsonl import json_rows
from corpusclean.formats.tables.jsonl import open_reader as open_reader
from corpusclean.formats.tables.nested import NestedLayout
from corpusclean.formats.tables.records import for_json
from corpusclean.formats.tables.shapes import Chat
from corpusclean.text.json_lines import encode_json_lines, json_lines
from corpusclean.text.lines import with_line_breaks

_MESSAGES = Chat().holder


class ChatWriter(RowWriter):
    def render(self, kept: Batch) -> bytes:
        field = kept.field("system")
        systems = [""] * len(kept) if field is None else with_line_breaks(field)
        if isinstance(self.layout, NestedLayout) and isinstance(self.layout.shape, Chat):
            rows = split_lines(json_rows(self.layout, kept))
            return encode_json_lines(map(partial(_as_messages, self.layout.shape), rows, systems))
        examples = []
        records, keys = self.layout.records(kept), self.layout.side_keys(kept)
        for record, sides, system in zip(records, keys, systems, strict=True):
            src, tgt = (value_at(record, key) for key in sides)
            turns = [_turn("user", src), _turn("assistant", tgt)]
            others = for_json(_without(_without(record, sides[0]), sides[1]))
            examples.append(
                _example([_turn("system", system), *turns] if system else turns, others)
            )
        return json_lines(examples)


def _turn(role: str, content: Any) -> Record:
    return {"role": role, "content": content}


def _example(turns: list[Any], others: Record) -> Record:
    renamed = {f"other_{name}" if name == _MESSAGES else name: v for name, v in others.items()}
    return {_MESSAGES: turns, **renamed}


def _without(record: Any, key: Key) -> Any:
    """Without the value at a key, or any object that this leaves empty. A list stays whole."""
    is_there = isinstance(record, dict) and key[0] in record
    if is_there and (len(key) == 1 or not _without(record[key[0]], key[1:])):
        del record[key[0]]
    return record


def _as_messages(chat: Chat, row: bytes, system: str) -> str:
    """A row that is a chat already, in the usual form and with this system turn."""
    record = record_of(row)
    assert isinstance(record, dict)
    found, turns, speakers = chat.find(record), record[chat.holder], chat.speakers(record)
    is_new = bool(system and found and system != found.fields["system"].replace("\r", "\n"))
    if chat == Chat() and not is_new:
        return row.decode()
    if chat != Chat():
        turns = [
            _turn(role or value_at(turn, (chat.speaker,)), value_at(turn, (chat.text,)))
            for role, turn in zip(speakers, turns, strict=True)
        ]
    if is_new:
        turns = [_turn("system", system), *turns[speakers[0] == "system" :]]
    if chat == Chat():
        return with_value(row.decode(), (_MESSAGES,), turns)
    return json_lines([for_json(_example(turns, _without(record, (chat.holder,))))]).decode()[:-1]


open_writer = ChatWriter.for_reader
