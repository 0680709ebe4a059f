"""Rejected pairs as objects, and the files of JSON Lines: rejections, scores and changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import RANGE_MARKS, SIDE_CODES, Finding, Findings, Ledger, Side
from corpusclean.text.json_lines import json_escaped, json_lines, json_values
from corpusclean.text.lines import (
    Array,
    Block,
    Lines,
    Mask,
    concatenate,
    decimals,
    join_columns,
    repeated,
)

_FEW = 100  # so few rejections cost less one by one than in columns


class Place(NamedTuple):
    line: int
    file: str | None = None  # named only in a corpus of many files
    corpus: str | None = None  # named only in a recipe

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.corpus, self.file, f"line {self.line}")))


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
        entries = self._asdict()
        for key in self._field_defaults:
            if entries[key] is None:
                del entries[key]
        return entries


def rejections_of(ledger: Ledger) -> list[Rejection]:
    found = (item for findings in _findings(ledger) for item in _each(findings))
    findings = dict(sorted(found, key=itemgetter(0)))
    rows = np.array(list(findings), np.int64)
    texts = (side.take(rows).texts for side in (ledger.src, ledger.tgt))
    return [
        Rejection(line, reason, side, value, limit, src, tgt, detail, ledger.file, ledger.corpus)
        for line, (reason, side, value, limit, detail), src, tgt in zip(
            ledger.line_numbers(rows).tolist(), findings.values(), *texts, strict=True
        )
    ]


def _findings(ledger: Ledger) -> Iterator[Findings]:
    """The details of a realigned pair say which lines it was made of."""
    for findings in ledger.findings():
        if RANGE_MARKS[0] not in ledger.marks or findings.reason == "unpaired":
            yield findings
            continue
        ranges = {name: ledger.marks[name][findings.rows] for name in RANGE_MARKS}
        details = findings.details
        if details is None or isinstance(details, Mapping):
            yield findings._replace(details={**(details or {}), **ranges})
        else:
            added = (finding.detail for _, finding in findings._replace(details=ranges).each())
            both = zip(details, added, strict=True)
            yield findings._replace(details=[{**(old or {}), **(new or {})} for old, new in both])


def _each(findings: Findings) -> Iterator[tuple[int, Finding]]:
    """In a column of details, None leaves the key out."""
    for row, finding in findings.each():
        if isinstance(findings.details, Mapping) and finding.detail:
            detail = {key: value for key, value in finding.detail.items() if value is not None}
            finding = finding._replace(detail=detail)
        yield row, finding


def rejection_lines(ledger: Ledger) -> bytes:
    """`json_lines` of the ledger's rejections, made in columns: a crawl has millions."""
    if not (groups := list(_findings(ledger))):
        return b""
    if sum(len(findings.rows) for findings in groups) <= _FEW:
        return json_lines(rejection.to_dict() for rejection in rejections_of(ledger))
    rows = np.concatenate([findings.rows for findings in groups])
    order = rows.argsort(stable=True)
    rows = rows[order]
    return join_columns(
        b'{"line": ',
        decimals(ledger.line_numbers(rows)),
        concatenate([_verdicts(findings) for findings in groups]).take(order),
        json_escaped(ledger.src.take(rows)),
        b'", "tgt": "',
        json_escaped(ledger.tgt.take(rows)),
        concatenate([_details(findings) for findings in groups]).take(order),
        _members(_origin(ledger)) + b"}",
    ).tobytes()


def _verdicts(findings: Findings) -> Lines:
    """All that stands between the line number and the source's text."""
    reason = findings.reason
    openings = [_members({"reason": reason, "side": side}) + b', "value": ' for side in SIDE_CODES]
    if findings.values is None and findings.limits is None:
        rest = b'null, "limit": null, "src": "'
        return _choice([opening + rest for opening in openings], findings.sides)
    value, limit = (
        b"null" if c is None else _numbers(c) for c in (findings.values, findings.limits)
    )
    return join_columns(
        _choice(openings, findings.sides), value, b', "limit": ', limit, b', "src": "'
    )


def _choice(texts: list[bytes], which: Array) -> Lines:
    return Lines.of_block(Block(b"\n".join([*texts, b""]))).take(which)


def _numbers(column: Array) -> Lines:
    if column.dtype.kind != "f":
        return json_values(column)
    finite = np.isfinite(column)
    numbers = json_values(np.where(finite, column, 0).astype(np.float64).round(6))
    return _with(numbers, ~finite, b"null")


def _details(findings: Findings) -> Lines:
    """All that stands between the target's text and the origin."""
    details = findings.details
    if details is None:
        return repeated(b'"', len(findings.rows))
    if isinstance(details, Mapping):
        absent = {name: _is_none(column) for name, column in details.items()}
        names = [name for name in details if not absent[name].all()]
        # The first key has no comma before it, so it has to be in every row.
        if names and not absent[names[0]].any():
            members: list[Lines | bytes] = []
            for name in names:
                member = (
                    (b", " if members else b"") + _json(name) + b": ",
                    json_values(details[name]),
                )
                lacking = absent[name]
                members += [_with(join_columns(*member), lacking, b"")] if lacking.any() else member
            return join_columns(b'", "detail": {', *members, b"}")
    each = [finding.detail for _, finding in _each(findings)]
    rendered = join_columns(b'", "detail": ', Lines.of_block(Block(json_lines(each))))
    return _with(rendered, np.array([detail is None for detail in each]), b'"')


def _is_none(column: Array) -> Mask:
    items = column.tolist() if column.dtype == object else []
    nones = items.count(None)
    if nones in (0, len(column)):
        return np.full(len(column), bool(nones))
    return np.array([item is None for item in items])


def _with(lines: Lines, where: Mask, text: bytes) -> Lines:
    count = int(np.count_nonzero(where))
    return lines.replace(where, Block((text + b"\n") * count)) if count else lines


def _json(value: object) -> bytes:
    return json_lines([value])[:-1]


def _members(members: Mapping[str, Any]) -> bytes:
    """More members for an object that is already open."""
    return b", " + _json(members)[1:-1] if members else b""


def _origin(ledger: Ledger) -> dict[str, str]:
    named = {"file": ledger.file, "corpus": ledger.corpus}
    return {key: name for key, name in named.items() if name is not None}


def score_lines(ledger: Ledger) -> bytes:
    """A line for each pair that a stage published values for."""
    is_scored = np.zeros(len(ledger), np.bool_)
    for rows, _ in ledger.published.values():
        is_scored[rows] = True
    scored = np.flatnonzero(is_scored)
    members = []
    for name, (rows, values) in ledger.published.items():
        member = join_columns(b", " + _json(name) + b": ", _numbers(values.astype(np.float64)))
        members.append(repeated(b"", len(ledger)).replace(rows, member.toblock()).take(scored))
    lines = decimals(ledger.line_numbers(scored))
    return join_columns(b'{"line": ', lines, *members, _members(_origin(ledger)) + b"}").tobytes()


def change_lines(kept: Batch) -> bytes:
    """A line for each change that a fixer made to a kept pair."""
    ledger, found = kept.ledger, []
    is_kept, origin = ledger.kept(), _origin(ledger)
    for fixer, side, rows, before, after in ledger.changes:
        at = is_kept[rows]
        columns = rows[at].tolist(), ledger.line_numbers(rows[at]).tolist()
        for row, line, old, new in zip(
            *columns, before.take(at).texts, after.take(at).texts, strict=True
        ):
            entry = {"line": line, "side": side, "fixer": fixer, "before": old, "after": new}
            found.append((row, entry | origin))
    return json_lines([entry for _, entry in sorted(found, key=itemgetter(0))])
