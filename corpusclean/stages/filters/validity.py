"""The checks that every pipeline makes, so that its output reads one way in every trainer."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

import numpy as np

from corpusclean.batch import SIDES, Batch
from corpusclean.stage import Filter, Verdict
from corpusclean.text.lines import Array, Block
from corpusclean.text.scans import controls, invalid_lines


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
