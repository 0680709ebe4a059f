"""JSON as text: parsing rows, one by one or in bulk, changing a value, and cutting up an array."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from corpusclean.errors import InputError
from corpusclean.formats.chunk import Key, Record, join_lines, malformed, split_lines
from corpusclean.formats.tables.records import members
from corpusclean.ledger import Finding
from corpusclean.text.lines import CR, LF, Array, Block, Ints, Lines, Mask, first_byte, last_byte
from corpusclean.text.scans import invalid_lines

MAX_DEPTH = 100
"""A row with more objects and lists inside each other is `malformed_row`."""

_TAB, _QUOTE, _COMMA = b'\t",'
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_STEPS = np.zeros(256, np.int64)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_IS_MARK = np.isin(np.arange(256), list(b'"[]{},\t\n\r'))
_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_LONGEST_INTEGER = 4000  # Python refuses to convert much longer ones


_REFUSALS = (ValueError, RecursionError)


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


def pick_columns(rows: Lines, keys: Sequence[Key], is_closed: bool) -> tuple[Ints, list[Lines]]:
    """The usual rows, and their text at each key. The first two keys must hold strings.

    This is the fast way, as msgspec cuts the values out as bytes. Any row that is in the least
    unusual is left to `record_of`. If `is_closed`, a nested object on the way to a key may have no
    other members.
    """
    nothing = np.arange(0), [rows.take(np.arange(0))] * len(keys)
    if any(a != b and a == b[: len(a)] for a in keys for b in keys):
        return nothing
    try:
        decoder, getters = _picking_decoder(tuple(keys), is_closed)
    except ValueError:  # a name that msgspec cannot match, such as one with a quote in it
        return nothing
    usual, picked = _decoded(rows, decoder)
    raw = [Block(join_lines(list(map(getter, picked)))) for getter in getters]
    is_fine = np.ones(len(usual), np.bool_)
    columns = [_texts(block, is_fine, may_be_number=at > 1) for at, block in enumerate(raw)]
    rest = rows.sizes[usual] - sum(np.diff(block.starts) for block in raw[:2])
    if (rest > MAX_DEPTH).any():
        is_fine &= rows.measure(_openers)[usual] <= MAX_DEPTH
    if is_fine.all():
        return usual, columns
    return usual[is_fine], [column.take(is_fine) for column in columns]


@cache
def _picking_decoder(keys: tuple[Key, ...], is_closed: bool) -> tuple[Any, list[Any]]:
    import msgspec

    fields = {name: f"f{at}" for at, name in enumerate({name: 0 for key in keys for name in key})}

    def kind_at(holder: Key) -> Any:
        if holder in keys:
            return msgspec.Raw
        names = {key[len(holder)]: 0 for key in keys if key[: len(holder)] == holder}
        return msgspec.defstruct(
            "Row",
            [(fields[name], kind_at((*holder, name))) for name in names],
            rename={fields[name]: name for name in names},
            forbid_unknown_fields=is_closed and bool(holder),
            gc=False,
        )

    getters = [attrgetter(".".join(map(fields.__getitem__, key))) for key in keys]
    return msgspec.json.Decoder(kind_at(())), getters


def _decoded(rows: Lines, decoder: Any) -> tuple[Ints, list[Any]]:
    # No object can run on from one such line to the next, so if the counts agree each has one.
    whole = np.flatnonzero(rows.measure(_is_in_braces) & ~rows.measure(invalid_lines))
    with suppress(*_REFUSALS):
        if len(picked := decoder.decode_lines(rows.take(whole).tobytes())) == len(whole):
            return whole, picked
    found = {}
    for row, line in zip(whole.tolist(), split_lines(rows.take(whole)), strict=True):
        try:
            found[row] = decoder.decode(line)
        except _REFUSALS:
            continue
    return np.array(list(found), np.int64), list(found.values())


def _texts(raw: Block, is_fine: Mask, may_be_number: bool) -> Lines:
    """What these JSON values say. Where one is no text, `is_fine` is cleared."""
    import msgspec

    first = first_byte(raw)
    is_string = first == ord('"')
    is_fine &= is_string | np.isin(first, list(b"-0123456789")) if may_be_number else is_string
    texts = Lines.of_block(Block(raw.data.replace(b'"', b"")).surveyed())
    if b"\\" not in raw.data:
        return texts
    escaped = raw.holding(np.flatnonzero(raw.bytes == ord("\\"))) & is_string
    try:
        strings = msgspec.json.Decoder(str).decode_lines(
            Lines.of_block(raw).take(escaped).tobytes()
        )
    except ValueError:  # half of a surrogate pair
        is_fine &= ~escaped
        return texts
    # Encoded one by one, since a joined string would be as wide as its widest character.
    lines = [string.encode().replace(b"\r\n", b"\r").replace(b"\n", b"\r") for string in strings]
    return texts.replace(escaped, Block(join_lines(lines)))


def _is_in_braces(block: Block) -> Array:
    opens = first_byte(block) == ord("{")
    in_braces: Array = opens & (last_byte(block) == ord("}"))
    return in_braces


def _openers(block: Block) -> Array:
    openers = np.flatnonzero(block.bytes | 0x20 == ord("{"))  # or `[`
    return np.diff(np.searchsorted(openers, block.starts))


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
