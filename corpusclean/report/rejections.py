"""Rejected pairs: as objects and as JSON Lines."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Ledger, Side
from corpusclean.text.json_lines import json_lines


class Rejection(NamedTuple):
    """One rejected pair, with its text as it was read. Invalid bytes are shown as `\\xNN`."""

    line: int
    reason: str
    side: Side
    value: float | None
    limit: float | None
    src: str
    tgt: str
    detail: Mapping[str, Any] | None = None
    file: str | None = None
    corpus: str | None = None

    def to_dict(self) -> dict[str, Any]:
        absent = [key for key in self._field_defaults if getattr(self, key) is None]
        return {key: value for key, value in self._asdict().items() if key not in absent}


def rejections_of(ledger: Ledger) -> list[Rejection]:
    findings = ledger.findings_by_row()
    rows = np.array(list(findings), np.int64)
    texts = (side.take(rows).texts for side in (ledger.src, ledger.tgt))
    return [
        Rejection(line, reason, side, value, limit, src, tgt, detail, ledger.file, ledger.corpus)
        for line, (reason, side, value, limit, detail), src, tgt in zip(
            ledger.line_numbers(rows).tolist(), findings.values(), *texts, strict=True
        )
    ]


def rejection_lines(ledger: Ledger) -> bytes:
    return json_lines(rejection.to_dict() for rejection in rejections_of(ledger))


def score_lines(ledger: Ledger) -> bytes:
    """A line for each pair that a stage published values for."""
    scored: dict[int, dict[str, Any]] = {}
    for name, (rows, values) in ledger.published.items():
        rounded = np.where(np.isfinite(values), values.astype(float).round(6), np.array(None))
        for row, value in zip(rows.tolist(), rounded.tolist(), strict=True):
            scored.setdefault(row, {"line": ledger.first_line + row})[name] = value
    origin = {"file": ledger.file} if ledger.file else {}
    return json_lines([scored[row] | origin for row in sorted(scored)])
