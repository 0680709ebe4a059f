"""JSON as text: parsing one row, changing one value of it, and cutting an array into rows."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

import numpy as np

from corpusclean.errors import InputError
from corpusclean.formats.chunk import Key, Record, malformed
from corpusclean.formats.tables.records import members
from corpusclean.ledger import Finding
from corpusclean.text.lines import CR, LF

MAX_DEPTH = 100
"""A row with more objects and lists inside each other is `malformed_row`."""

_TAB, _QUOTE, _COMMA = b'\t",'
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_STEPS = np.zeros(256, np.int64)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_IS_MARK = np.isin(np.arange(256), list(b'"[]{},\t\n\r'))
_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_LONGEST_INTEGER = 4000  # Python refuses to convert much longer ones


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) < _LONGEST_INTEGER else digits


decoder = json.JSONDecoder(parse_int=_integer)


def record_of(line: bytes) -> Record | Finding:
    """A row as Python reads it, NaN included. A list's keys are 0, 1 and so on."""
    try:
        text = line.decode()
    except UnicodeDecodeError:
        return Finding("invalid_utf8")
    if line.count(b"[") + line.count(b"{") > MAX_DEPTH and _depth(line) > MAX_DEPTH:
        return malformed(f"nested more than {MAX_DEPTH} deep")
    try:
        record = decoder.decode(text)
    except ValueError as error:
        return malformed(f"not JSON: {error}") if text.strip() else Finding("empty")
    return members(record) if isinstance(record, dict | list) else malformed("not a JSON object")


def _depth(line: bytes) -> int:
    return int(_STEPS[np.frombuffer(_STRING.sub(b"", line), np.uint8)].cumsum().max(initial=0))


def with_value(text: str, key: Key, value: Any) -> str:
    """A valid row with another value at this key, and all else as it was written."""
    start = stop = len(text) - len(text.lstrip())
    for name in key:
        start, stop = _spans(text, start)[name]
    return text[:start] + json.dumps(value, ensure_ascii=False) + text[stop:]


def _spans(text: str, at: int) -> dict[str, tuple[int, int]]:
    """Where the members are of the object or list that starts here."""
    is_object, spans = text[at] == "{", dict[str, tuple[int, int]]()
    at = next_token(text, at + 1)
    while text[at] not in "]}":
        name = str(len(spans))
        if is_object:
            name, at = decoder.raw_decode(text, at)
            at = next_token(text, at)
        stop = decoder.raw_decode(text, at)[1]
        spans[name], at = (at, stop), next_token(text, stop)
    return spans


def next_token(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    assert between
    return between.end()


def is_array(start: bytes) -> bool:
    """Whether a file is one array of rows, rather than a row on each line."""
    return bool(re.match(rb"\s*\[\s*[\[\]{]", start.removeprefix(BOM_UTF8)))


def array_as_lines(path: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """A line for each element, unparsed, so that a bad one costs only itself.

    A line break within an element becomes a tab, for `unindented`.
    """
    depth, quotes, backslash, last = 0, 0, b"", LF
    for number, piece in enumerate(pieces):
        data = backslash + (piece if number else piece.removeprefix(BOM_UTF8))
        backslash = b"\\" * ((len(data) - len(data.rstrip(b"\\"))) % 2)  # it escapes what follows
        data = data.removesuffix(backslash)
        bare = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
        at = np.flatnonzero(_IS_MARK[bare])
        marks = bare[at]
        is_quote = marks == _QUOTE
        outside = (quotes + np.cumsum(is_quote)) % 2 == 0
        steps = _STEPS[marks] * outside
        depths = depth + np.cumsum(steps)
        if len(at):
            depth, quotes = int(depths[-1]), quotes + int(is_quote.sum())
        array, is_break = np.frombuffer(data, np.uint8).copy(), marks < ord(" ")
        array[at[is_break]] = np.where(outside[is_break], _TAB, CR)
        array[at[(steps == 1) & (depths == 1) & (marks == ord("["))]] = _TAB
        closes = (steps == -1) & (depths == 0)
        array[at[closes | (outside & (marks == _COMMA) & (depths == 1))]] = LF
        # No row is blank: not that of `[]`, nor what follows the array.
        lines = re.sub(rb"\n[ \t\n]+", b"\n", bytes([last]) + array.tobytes())[1:]
        last = LF if lines.endswith(b"\n") or (not lines and last == LF) else 0
        yield lines
    if depth or quotes % 2:
        raise InputError(
            f"{path}: its JSON array never closes. The file is cut short, or has a stray "
            "quotation mark or bracket"
        )


def unindented(data: bytes) -> bytes:
    return re.sub(rb"\t[ \t]*", b"", data.replace(b",\t", b", \t")) if _TAB in data else data
