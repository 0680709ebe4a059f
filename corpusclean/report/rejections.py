"""Rejected pairs: as objects, as JSON Lines, and as the few examples that people are shown."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch, Ledger, Side, scramble

_quoted = json.encoder.encode_basestring
_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
# JSON allows these raw, but `str.splitlines` would end a line at them.
_LINE_BREAKS = [(char, f"\\u{ord(char):04x}") for char in "\x85\u2028\u2029"]

EXAMPLES_PER_REASON = 12
FIRST_OFFENDERS = 10
_EXAMPLE_CHARS = 400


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

    def to_dict(self) -> dict[str, Any]:
        entries = self._asdict()
        if self.detail is None:
            del entries["detail"]
        if self.file is None:
            del entries["file"]
        return entries


def rejections_of(ledger: Ledger) -> list[Rejection]:
    rows = sorted(ledger.findings)
    texts = (side.take(np.array(rows, np.int64)).texts for side in (ledger.src, ledger.tgt))
    rejections = []
    for row, src, tgt in zip(rows, *texts, strict=True):
        reason, side, value, limit, detail = ledger.findings[row]
        line = ledger.first_line + row
        rejections.append(
            Rejection(line, reason, side, value, limit, src, tgt, detail, ledger.file)
        )
    return rejections


def _encoded(lines: Iterable[str]) -> bytes:
    text = "\n".join([*lines, ""])
    for char, escape in _LINE_BREAKS:
        text = text.replace(char, escape)
    return text.encode(errors="backslashreplace")


def json_lines(objects: Iterable[Mapping[str, Any]]) -> bytes:
    return _encoded(map(_to_json, objects))


def rejection_lines(ledger: Ledger) -> bytes:
    """`json_lines` of the ledger's rejections, several times faster: a crawl has millions."""
    rows = sorted(ledger.findings)
    sides = (side.take(np.array(rows, np.int64)).texts for side in (ledger.src, ledger.tgt))
    first, end = ledger.first_line, f', "file": {_quoted(ledger.file)}}}' if ledger.file else "}"
    lines = []
    for row, src, tgt in zip(rows, *sides, strict=True):
        reason, side, value, limit, detail = ledger.findings[row]
        lines.append(
            f'{{"line": {first + row}, "reason": {_quoted(reason)}, "side": "{side}", '
            f'"value": {"null" if value is None else _scalar(value)}, '
            f'"limit": {"null" if limit is None else _scalar(limit)}, '
            f'"src": {_quoted(src)}, "tgt": {_quoted(tgt)}'
            f"{'' if detail is None else _detail(detail)}{end}"
        )
    return _encoded(lines)


def _scalar(value: object) -> object:
    return value if type(value) is int else _to_json(value)


def _detail(detail: Mapping[str, Any]) -> str:
    members = ", ".join([f"{_quoted(name)}: {_scalar(value)}" for name, value in detail.items()])
    return f', "detail": {{{members}}}'


def score_lines(ledger: Ledger) -> bytes:
    """A line for each pair that a stage published values for."""
    scored: dict[int, dict[str, Any]] = {}
    for name, (rows, values) in ledger.published.items():
        rounded = np.where(np.isfinite(values), values.astype(float).round(6), np.array(None))
        for row, value in zip(rows.tolist(), rounded.tolist(), strict=True):
            scored.setdefault(row, {"line": ledger.first_line + row})[name] = value
    origin = {"file": ledger.file} if ledger.file else {}
    return json_lines([scored[row] | origin for row in sorted(scored)])


@dataclass
class Examples:
    """A few pairs to show, each under a rank. The lowest win, so they merge in any order."""

    by_reason: dict[str, list[tuple[int, Rejection]]] = field(default_factory=dict)
    first: list[tuple[int, Rejection]] = field(default_factory=list)
    """The first pairs that were rejected, or changed: then the reason names the fixers."""

    @classmethod
    def of(cls, kept: Batch, rejections: list[Rejection]) -> Examples:
        ledger = kept.ledger
        positions = np.array(sorted(ledger.findings), np.int64) + ledger.start
        examples = cls()
        for rank, rejection in zip(scramble(positions).tolist(), rejections, strict=True):
            examples.by_reason.setdefault(rejection.reason, []).append((rank, rejection))
        examples.first = [*zip(positions.tolist(), rejections, strict=True), *_changes(kept)]
        examples._trim()
        return examples

    def add(self, other: Examples) -> None:
        for reason, ranked in other.by_reason.items():
            self.by_reason.setdefault(reason, []).extend(ranked)
        self.first += other.first
        self._trim()

    def _trim(self) -> None:
        self.first = _lowest(self.first, FIRST_OFFENDERS)
        for reason, ranked in self.by_reason.items():
            self.by_reason[reason] = _lowest(ranked, EXAMPLES_PER_REASON)


def _lowest(ranked: list[tuple[int, Rejection]], count: int) -> list[tuple[int, Rejection]]:
    return [
        (rank, pair._replace(src=_shortened(pair.src), tgt=_shortened(pair.tgt)))
        for rank, pair in sorted(ranked, key=lambda item: item[0])[:count]
    ]


def _shortened(text: str) -> str:
    return text if len(text) <= _EXAMPLE_CHARS else text[: _EXAMPLE_CHARS - 1] + "…"


def _changes(kept: Batch) -> list[tuple[int, Rejection]]:
    ledger = kept.ledger
    changed = np.zeros(len(ledger), np.bool_)
    for fixed in ledger.fixed.values():
        changed |= fixed
    rows = kept.rows[changed[kept.rows]][:FIRST_OFFENDERS]
    texts = ledger.src.take(rows).texts, ledger.tgt.take(rows).texts
    changes = []
    for row, src, tgt in zip(rows.tolist(), *texts, strict=True):
        fixers = ", ".join(name for name, fixed in ledger.fixed.items() if fixed[row])
        change = Rejection(
            ledger.first_line + row, f"fixed: {fixers}", "both", None, None, src, tgt
        )
        changes.append((ledger.start + row, change._replace(file=ledger.file)))
    return changes
