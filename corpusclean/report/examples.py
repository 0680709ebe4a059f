"""The few pairs that people are shown."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from corpusclean.batch import Batch, scramble
from corpusclean.ledger import Ledger
from corpusclean.report.rejections import Rejection, rejections_of

EXAMPLES_PER_REASON = 12
FIRST_OFFENDERS = 10
_EXAMPLE_CHARS = 400


@dataclass
class Examples:
    """A few pairs to show, each under a rank. The lowest win, so they merge in any order."""

    by_reason: dict[str, list[tuple[int, Rejection]]] = field(default_factory=dict)
    first: list[tuple[int, Rejection]] = field(default_factory=list)
    """The first pairs that were rejected, or changed: then the reason names the fixers."""

    @classmethod
    def of(cls, kept: Batch) -> Examples:
        ledger = _with_contenders(kept.ledger)
        rejections = rejections_of(ledger)
        positions = np.flatnonzero(ledger.rejected()) + ledger.start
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


def _with_contenders(ledger: Ledger) -> Ledger:
    """A copy with only the rejections that may be shown, as a crawl has millions."""
    copy = replace(ledger)
    for findings in ledger.findings():
        lowest = scramble(findings.rows + ledger.start).argsort()[:EXAMPLES_PER_REASON]
        copy.reject(findings.take(np.union1d(lowest, findings.rows.argsort()[:FIRST_OFFENDERS])))
    return copy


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
    lines, origin = ledger.line_numbers(rows).tolist(), (ledger.file, ledger.corpus)
    changes = []
    for row, line, src, tgt in zip(rows.tolist(), lines, *texts, strict=True):
        fixers = ", ".join(name for name, fixed in sorted(ledger.fixed.items()) if fixed[row])
        change = Rejection(line, f"fixed: {fixers}", "both", None, None, src, tgt, None, *origin)
        changes.append((ledger.start + row, change))
    return changes
