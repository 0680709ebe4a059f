"""JSON Lines that every reader splits in the same places."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from corpusclean.text.lines import Array, Block, Lines, decimals
from corpusclean.text.scans import first_controls, invalid_lines, untidy_lines

_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
# JSON allows these raw, but `str.splitlines` would end a line at them.
_LINE_BREAKS = [(char, f"\\u{ord(char):04x}") for char in "\x85\u2028\u2029"]


def json_lines(objects: Iterable[Any]) -> bytes:
    return encode_json_lines(map(_to_json, objects))


def encode_json_lines(lines: Iterable[str]) -> bytes:
    """Lines that are JSON already."""
    text = "\n".join([*lines, ""])
    for char, escape in _LINE_BREAKS:
        text = text.replace(char, escape)
    return text.encode(errors="backslashreplace")


def json_escaped(lines: Lines) -> Lines:
    """Each line as it stands between JSON's quotes. Invalid bytes are shown as `\\xNN`."""
    odd = lines.measure(invalid_lines) | lines.measure(untidy_lines)
    odd |= lines.measure(first_controls) >= 0
    plain = lines.tobytes().replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    escaped = Lines.of_block(Block(plain))
    if not odd.any():
        return escaped
    quoted = map(json.encoder.encode_basestring, lines.take(odd).texts)
    return escaped.replace(odd, Block(encode_json_lines(text[1:-1] for text in quoted)))


def json_values(column: Array) -> Lines:
    """Each item as JSON. Only distinct floats and strings are rendered one by one."""
    if column.ndim == 1 and column.dtype.kind in "iu":
        return decimals(column)
    if column.ndim == 1 and column.dtype.kind == "f":
        # By their bits, since -0.0 equals 0.0 but is written otherwise.
        bits, which = np.unique(column.astype(np.float64).view(np.int64), return_inverse=True)
        listed = _to_json(bits.view(np.float64).tolist())[1:-1]
        return Lines.of_texts(listed.split(", ")).take(which)
    items = column.tolist()
    if not set(map(type, items)) <= {str, type(None)}:
        return Lines.of_block(Block(json_lines(items)))
    numbers = {item: number for number, item in enumerate(dict.fromkeys(items))}
    which = np.fromiter(map(numbers.__getitem__, items), np.int64, len(items))
    return Lines.of_block(Block(json_lines(numbers))).take(which)
