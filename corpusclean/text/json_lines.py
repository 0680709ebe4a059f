"""JSON Lines that every reader splits in the same places."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
# JSON allows these raw, but `str.splitlines` would end a line at them.
_LINE_BREAKS = [(char, f"\\u{ord(char):04x}") for char in "\x85\u2028\u2029"]


def json_lines(objects: Iterable[Mapping[str, Any]]) -> bytes:
    text = "\n".join([*map(_to_json, objects), ""])
    for char, escape in _LINE_BREAKS:
        text = text.replace(char, escape)
    return text.encode(errors="backslashreplace")
