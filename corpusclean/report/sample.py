"""The pairs that the page carries: those whose scrambled positions are lowest.

Most are drawn from the whole run alike. Each outcome in each corpus also gets a few of its own, so
that a rare reason has pairs to show. Within such a stratum the sample is still uniform, and it is
the same however the corpus is cut up.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import scramble
from corpusclean.ledger import LANGUAGE_FIELDS, Finding, Ledger, Side
from corpusclean.report.rejections import Place
from corpusclean.text.lines import Array, Ints, Lines

_PAIRS, _BYTES = 3000, 8 << 20
_PAIRS_OF_STRATUM, _BYTES_OF_STRATUM = 24, 1 << 20
_FIXES_OF_FIXER = 6
# Not the seed of the samples that stages learn from, as they know those pairs too well.
_SEED = 0x70616765


class Origin(NamedTuple):
    line: int
    file: str | None
    corpus: str | None
    language_pair: str | None  # only if the run has several
    languages: tuple[str, ...]  # likewise


class Drawn(NamedTuple):
    """A pair as it was read, with all that a stage may ask about it."""

    rank: int
    is_contender: bool  # for the draw from the whole run
    origin: Origin
    src: bytes
    tgt: bytes
    finding: Finding | None
    fields: dict[str, bytes]
    marks: dict[str, Any]

    @property
    def reason(self) -> str | None:
        return self.finding.reason if self.finding else None

    @property
    def stratum(self) -> tuple[str | None, str | None]:
        return self.origin.corpus, self.reason

    @property
    def original(self) -> Place | None:
        """Where the pair is that stayed in place of this one."""
        detail = (self.finding and self.finding.detail) or {}
        place = Place._make(detail.get(f"first_{name}") for name in Place._fields)
        return place if place.line else None


class Fix(NamedTuple):
    """What a fixer did to a side of a kept pair."""

    rank: int
    fixer: str
    origin: Origin
    side: Side
    before: str
    after: str


@dataclass
class Sample:
    fixes: list[Fix] = field(default_factory=list)
    _drawn: list[Drawn] = field(default_factory=list)
    _trim_at: int = 2 * _PAIRS
    _added_bytes: int = 0

    @classmethod
    def of(cls, ledger: Ledger) -> Sample:
        positions = np.arange(len(ledger)) + ledger.start
        ranks = scramble(positions, _SEED)
        # Far into a corpus only a very low rank stands a chance, so little text is copied.
        contends = ranks / 2.0**64 * positions < 2 * _PAIRS

        def wanted(rows: Ints) -> Ints:
            at = ranks[rows].argsort()[:_PAIRS_OF_STRATUM]
            return np.union1d(at, np.flatnonzero(contends[rows]))

        kept = np.flatnonzero(ledger.kept())
        outcomes: dict[int, Finding | None] = dict.fromkeys(kept[wanted(kept)].tolist())
        for findings in ledger.findings():
            outcomes.update(findings.take(wanted(findings.rows)).each())
        rows = np.array(list(outcomes), np.int64)
        fields = {role: _each(lines, rows) for role, lines in ledger.fields.items()}
        marks = {name: column[rows] for name, column in ledger.marks.items()}
        columns = zip(
            ranks[rows].tolist(),
            contends[rows].tolist(),
            _origins(ledger, rows),
            _each(ledger.src, rows),
            _each(ledger.tgt, rows),
            outcomes.values(),
            (_row(fields, at) for at in range(len(rows))),
            (_row(marks, at) for at in range(len(rows))),
            strict=True,
        )
        return cls(list(_fixes(ledger, ranks)), list(map(Drawn._make, columns)))

    def add(self, other: Sample) -> None:
        if other.fixes:
            seen, fixes, self.fixes = Counter[str](), self.fixes + other.fixes, []
            for fix in sorted(fixes, key=attrgetter("rank")):
                seen[fix.fixer] += 1
                if seen[fix.fixer] <= _FIXES_OF_FIXER:
                    self.fixes.append(fix)
        self._drawn += other._drawn
        self._added_bytes += sum(len(pair.src) + len(pair.tgt) for pair in other._drawn)
        if len(self._drawn) > self._trim_at or self._added_bytes > 2 * _BYTES:
            self._drawn, self._added_bytes = self.pairs(), 0
            self._trim_at = 2 * max(len(self._drawn), _PAIRS)

    def pairs(self) -> list[Drawn]:
        """In order of rank, so that any first few are a fair sample too."""
        counts, sizes, chosen = Counter[object](), Counter[object](), []
        for pair in sorted(self._drawn, key=attrgetter("rank")):
            draws: list[tuple[object, int, int]] = [(None, _PAIRS, _BYTES)] * pair.is_contender
            draws.append((pair.stratum, _PAIRS_OF_STRATUM, _BYTES_OF_STRATUM))
            if any(counts[draw] < most and sizes[draw] < room for draw, most, room in draws):
                chosen.append(pair)
                for draw, _, _ in draws:
                    counts[draw] += 1
                    sizes[draw] += len(pair.src) + len(pair.tgt)
        return chosen


def _each(lines: Lines, rows: Ints) -> list[bytes]:
    return lines.take(rows).tobytes().split(b"\n")[:-1]


def _row(columns: dict[str, Any], at: int) -> dict[str, Any]:
    return {name: column[at] for name, column in columns.items()}


def _origins(ledger: Ledger, rows: Ints) -> list[Origin]:
    lines = ledger.line_numbers(rows).tolist()
    if not ledger.language_pairs:
        return [Origin(line, ledger.file, ledger.corpus, None, ()) for line in lines]
    names = [ledger.language_pairs[mark] for mark in ledger.marks["language_pair"][rows].tolist()]
    tags = (ledger.fields[role].take(rows).texts for role in LANGUAGE_FIELDS)
    return [
        Origin(line, ledger.file, ledger.corpus, name, (src[:40], tgt[:40]))
        for line, name, src, tgt in zip(lines, names, *tags, strict=True)
    ]


def _fixes(ledger: Ledger, ranks: Array) -> Iterator[Fix]:
    is_kept = ledger.kept()
    for fixer, side, rows, before, after in ledger.changes:
        at = np.flatnonzero(is_kept[rows])
        at = at[ranks[rows[at]].argsort()[:_FIXES_OF_FIXER]]
        columns = _origins(ledger, rows[at]), before.take(at).texts, after.take(at).texts
        for rank, origin, old, new in zip(ranks[rows[at]].tolist(), *columns, strict=True):
            yield Fix(rank, fixer, origin, side, old, new)
