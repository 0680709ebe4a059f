"""The checks that every pipeline makes, so that its output reads one way in every trainer."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

import numpy as np

from corpusclean.batch import SIDES, Batch
from corpusclean.lines import Array, Block, Mask
from corpusclean.scans import controls
from corpusclean.stage import Filter, Verdict

# Small enough that the decoded text stays in the cache, and that one wide character makes only
# its neighbours wide.
_DECODED_AT_ONCE = 1 << 15


def invalid_lines(block: Block) -> Mask:
    block = block.skeleton
    invalid = np.zeros(len(block), np.bool_)
    data, view, start = block.data, memoryview(block.data), 0
    while start < len(data):
        stop = data.find(b"\n", start + _DECODED_AT_ONCE) + 1 or len(data)
        try:
            str(view[start:stop], "utf-8")
        except UnicodeDecodeError:
            for row in range(*np.searchsorted(block.ends, (start, stop))):
                invalid[row] = not is_utf8(block.line(row))
        start = stop
    return invalid


def is_utf8(line: bytes) -> bool:
    try:
        line.decode()
    except UnicodeDecodeError:
        return False
    return True


class InvalidUtf8(Filter):
    """Rejects a pair with a side that is not UTF-8."""

    advice: ClassVar = {
        "invalid_utf8": "if a file is in another encoding, such as Windows-1252, name it with "
        "--encoding cp1252, or for one side --encoding cp1252:utf-8"
    }

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            yield Verdict("invalid_utf8", lines.measure(invalid_lines), side)


def _first_control(block: Block) -> Array:
    first = np.full(len(block), -1, np.int8)
    rows, codes = controls(block)
    first[rows[::-1]] = codes[::-1]  # backwards, so that a line's first is stored last
    return first


def _named(codes: Array, row: int) -> dict[str, str]:
    return {"char": f"U+{codes[row]:04X}"}


class ControlChar(Filter):
    """Rejects a pair that holds an ASCII control character which is not white space."""

    advice: ClassVar = {
        "control_char": "the file may not be text, or be UTF-16: try --encoding utf-16-le"
    }

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            codes = lines.measure(_first_control)
            yield Verdict("control_char", codes >= 0, side, detail=partial(_named, codes))


class Empty(Filter):
    """Rejects a pair with an empty side."""

    advice: ClassVar = {
        "empty": "a file may have a blank line after each sentence, or lack translations"
    }

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            yield Verdict("empty", lines.sizes == 0, side)
