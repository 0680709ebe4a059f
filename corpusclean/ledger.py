"""The record of what befell the pairs of one batch, in columns."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from corpusclean.text.lines import Array, Ints, Lines, Mask

Side = Literal["src", "tgt", "both"]
SIDES: tuple[Side, Side] = ("src", "tgt")
SIDE_CODES: tuple[Side, Side, Side] = ("src", "tgt", "both")

Details = Mapping[str, Array] | Sequence[Mapping[str, Any] | None]
"""More about each of some pairs: a column for each key, or where they differ, a mapping each."""

RANGE_MARKS = ("last_line", "tgt_line", "tgt_last_line")
"""With its line, these say which lines a realigned pair was made of."""

LANGUAGE_FIELDS = ("src_lang", "tgt_lang")  # as the rows have them, such as `German`
TAG_FIELDS = ("src_tag", "tgt_tag")  # a row's own languages, as the stages are told them
_KEPT, _NO_PAIR = -1, -2


class Finding(NamedTuple):
    """Why one pair is rejected."""

    reason: str
    side: Side = "both"
    value: float | None = None
    limit: float | None = None
    detail: Mapping[str, Any] | None = None


class Findings(NamedTuple):
    """Why some pairs are rejected, all for one reason. Each column has an item for each row."""

    reason: str
    rows: Ints
    sides: Array  # indices into SIDE_CODES
    values: Array | None = None
    limits: Array | None = None
    details: Details | None = None

    def take(self, at: Ints) -> Findings:
        details = self.details
        if isinstance(details, Mapping):
            details = {name: column[at] for name, column in details.items()}
        elif details is not None:
            details = [details[number] for number in at.tolist()]
        values, limits = (None if c is None else c[at] for c in (self.values, self.limits))
        return Findings(self.reason, self.rows[at], self.sides[at], values, limits, details)

    def each(self) -> Iterator[tuple[int, Finding]]:
        """Each row with its finding, in Python's own types. This is the slow path."""
        size, details = len(self.rows), self.details
        if isinstance(details, Mapping):
            names, columns = list(details), [column.tolist() for column in details.values()]
            details = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        values, limits = plain_numbers(self.values, size), plain_numbers(self.limits, size)
        rest = zip(self.sides.tolist(), values, limits, details or [None] * size, strict=True)
        for row, (side, value, limit, detail) in zip(self.rows.tolist(), rest, strict=True):
            yield row, Finding(self.reason, SIDE_CODES[side], value, limit, detail)


def plain_numbers(column: Array | None, size: int) -> list[Any]:
    """A column as numbers that JSON can hold, and None where there is no such number."""
    if column is None:
        return [None] * size
    if column.dtype.kind == "f":
        column = np.where(np.isfinite(column), column.astype(np.float64).round(6), np.array(None))
    numbers: list[Any] = column.tolist()
    return numbers


class Change(NamedTuple):
    """What a fixer did to one side of some rows."""

    fixer: str
    side: Side
    rows: Ints
    before: Lines
    after: Lines


@dataclass
class Ledger:
    """All that is noted about a batch. A row is a pair's position in the batch as it was read."""

    src: Lines
    tgt: Lines
    start: int = 0  # how many rows of its corpus come before this batch
    first_line: int = 1  # the first row's line number in its own file
    skewed_lines: Ints | None = None  # each row's line number, if they don't just count up
    file: str | None = None  # named only in a corpus of many files
    corpus: str | None = None  # named only in a recipe
    raw_rows: Any = None  # with all their fields, in their format's own form
    side_files: list[Lines] = field(default_factory=list)
    fields: dict[str, Lines] = field(default_factory=dict)
    """Text for each row, by its role: score, document, src_lang, tgt_lang or system."""

    marks: dict[str, Array] = field(default_factory=dict)
    """A number for each row, for later stages and the writers: its split, document and so on."""
    language_pairs: dict[int, str] = field(default_factory=dict)  # by their marks

    fixed: dict[str, Mask] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    scope: str = ""  # the stage that is running, under which the next two file their entries
    recorded: list[tuple[tuple[str, str], Ints, Ints, Ints | None]] = field(default_factory=list)
    counted: dict[tuple[str, str], Counter[Any]] = field(default_factory=dict)
    published: dict[str, tuple[Ints, Array]] = field(default_factory=dict)

    backward: Any = None
    """If pairs are written both ways: lastly, the batch of the kept ones from target to source."""

    _findings: list[Findings] = field(init=False, default_factory=list)
    _scopes: list[str] = field(init=False, default_factory=list)  # the stage that made each
    _outcomes: Array = field(init=False)  # an index into those, or what the row is instead

    def __post_init__(self) -> None:
        self._outcomes = np.full(len(self), _KEPT, np.int32)

    def __len__(self) -> int:
        return len(self.src)

    def line_numbers(self, rows: Ints) -> Ints:
        return rows + self.first_line if self.skewed_lines is None else self.skewed_lines[rows]

    def mark_fixed(self, fixer: str, rows: Mask | Ints) -> None:
        self.fixed.setdefault(fixer, np.zeros(len(self), np.bool_))[rows] = True

    def note_change(self, change: Change) -> None:
        self.changes.append(change)
        self.mark_fixed(change.fixer, change.rows)

    def reject(self, findings: Findings) -> None:
        """Reject some rows. This replaces any reason that they had."""
        self._outcomes[findings.rows] = len(self._findings)
        self._findings.append(findings)
        self._scopes.append(self.scope)

    def reject_each(self, findings: Mapping[int, Finding]) -> None:
        """Likewise, for rows that were looked at one by one."""
        by_reason: dict[str, list[tuple[int, Finding]]] = {}
        for row, finding in findings.items():
            by_reason.setdefault(finding.reason, []).append((row, finding))
        for reason, found in by_reason.items():
            rows = np.array([row for row, _ in found])
            _, sides, values, limits, details = zip(*(finding for _, finding in found), strict=True)
            codes = np.array(list(map(SIDE_CODES.index, sides)), np.int8)
            numbers = np.array(values, object), np.array(limits, object)
            self.reject(Findings(reason, rows, codes, *numbers, details))

    def restore(self, rows: Ints) -> None:
        """These rows count as kept after all."""
        self._outcomes[rows] = _KEPT

    def reversed(self) -> Ledger:
        """The same pairs from target to source. What rejects one here rejects it there."""
        ledger = copy.copy(self)
        ledger.src, ledger.tgt, ledger.fixed, ledger.changes = self.tgt, self.src, {}, []
        opposite = {"src": "tgt", "tgt": "src"}
        ledger.fields = {opposite.get(k[:3], k[:3]) + k[3:]: v for k, v in self.fields.items()}
        return ledger

    def pass_over(self, rows: Mask | Ints) -> None:
        """These rows are no pairs, such as the blank ones between documents."""
        self._outcomes[rows] = _NO_PAIR

    def kept(self) -> Mask:
        """Which rows nothing has rejected."""
        kept: Mask = self._outcomes == _KEPT
        return kept

    def passed_over(self) -> Mask:
        passed: Mask = self._outcomes == _NO_PAIR
        return passed

    def rejected(self) -> Mask:
        return self._outcomes >= 0

    def rejected_by(self, row: int) -> str | None:
        """The scope of the stage that rejected a row."""
        return self._scopes[self._outcomes[row]] if self._outcomes[row] >= 0 else None

    def findings(self) -> Iterator[Findings]:
        """Every rejected row, once. A reason may come in several groups."""
        for number, findings in enumerate(self._findings):
            current = np.flatnonzero(self._outcomes[findings.rows] == number)
            if len(current):
                yield findings if len(current) == len(findings.rows) else findings.take(current)

    def findings_by_row(self) -> dict[int, Finding]:
        """The same in order of row, with an object for each."""
        found = [item for findings in self.findings() for item in findings.each()]
        return dict(sorted(found, key=lambda item: item[0]))
