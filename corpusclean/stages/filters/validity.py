"""The checks that every pipeline makes, so that its output reads one way in every trainer."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES
from corpusclean.stage import Filter, Verdict
from corpusclean.text.scans import blank_lines, first_controls, invalid_lines


class InvalidUtf8(Filter):
    """Rejects a pair with a side that is not UTF-8."""

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            yield Verdict("invalid_utf8", lines.measure(invalid_lines), side)


_CONTROL_NAMES = np.array([f"U+{code:04X}" for code in range(128)], object)


class ControlChar(Filter):
    """Rejects a pair that holds an ASCII control character which is not white space."""

    advice: ClassVar = {"control_char": "each rejection's detail names the character"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            codes = lines.measure(first_controls)
            if (failed := codes >= 0).any():
                yield Verdict("control_char", failed, side, detail={"char": _CONTROL_NAMES[codes]})


class Empty(Filter):
    """Rejects a pair with a side that is empty, or holds only invisible characters."""

    advice: ClassVar = {"empty": "they have no text on at least one side"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            yield Verdict("empty", lines.measure(blank_lines), side)
