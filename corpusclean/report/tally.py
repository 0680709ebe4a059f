"""Counts of what happened. The tallies of batches merge by addition, in any grouping."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corpusclean.ledger import Ledger
from corpusclean.text.lines import Ints


def _no_counts() -> Ints:
    return np.zeros(0, np.int64)


def _added(ours: Ints, theirs: Ints) -> Ints:
    shorter, longer = sorted((ours, theirs), key=len)
    total = longer.copy()
    total[: len(shorter)] += shorter
    return total


@dataclass(frozen=True)
class Histogram:
    """How many pairs had each value: of those that a stage measured, and of those kept."""

    measured: Ints = field(default_factory=_no_counts)
    kept: Ints = field(default_factory=_no_counts)
    sampled: bool = False  # whether the counts are estimates

    def __add__(self, other: Histogram) -> Histogram:
        measured, kept = _added(self.measured, other.measured), _added(self.kept, other.kept)
        return Histogram(measured, kept, self.sampled or other.sampled)

    def bins(self) -> Iterator[tuple[int, int, int]]:
        """`(value, measured, kept)` for each value that occurred."""
        for value in np.flatnonzero(self.measured).tolist():
            yield value, int(self.measured[value]), int(self.kept[value])


@dataclass
class Tally:
    read: int = 0
    kept: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    fixed: Counter[str] = field(default_factory=Counter)  # kept pairs that each fixer changed
    changed: int = 0  # kept pairs that any fixer changed
    histograms: dict[tuple[str, str], Histogram] = field(default_factory=dict)
    counters: dict[tuple[str, str], Counter[Any]] = field(default_factory=dict)
    language_pairs: dict[str, Counter[str | None]] = field(default_factory=dict)
    """For each, the pairs by reason, and under None those that were kept."""
    scope: str = ""  # the stage whose histograms and counters are asked for

    @classmethod
    def of(cls, ledger: Ledger) -> Tally:
        kept = ledger.kept()
        tally = cls(kept=int(np.count_nonzero(kept)), counters=ledger.counted)
        for findings in ledger.findings():
            tally.rejected[findings.reason] += len(findings.rows)
        tally.read = tally.kept + tally.rejected.total()
        changed = np.zeros(len(ledger), np.bool_)
        for fixer, fixed in ledger.fixed.items():
            if count := int(np.count_nonzero(fixed & kept)):
                tally.fixed[fixer] = count
                changed |= fixed & kept
        tally.changed = int(np.count_nonzero(changed))
        for name, rows, values, weights in ledger.recorded:
            measured = np.bincount(values, weights).astype(np.int64)
            lost = ~kept[rows]
            lost_weights = None if weights is None else weights[lost]
            dropped = np.bincount(values[lost], lost_weights, len(measured)).astype(np.int64)
            sampled = weights is not None and bool((weights != 1).any())
            tally._add_histogram(name, Histogram(measured, measured - dropped, sampled))
        if ledger.language_pairs:
            tally._count_by_language(ledger, None, np.flatnonzero(kept))
            for findings in ledger.findings():
                tally._count_by_language(ledger, findings.reason, findings.rows)
        return tally

    def add(self, other: Tally) -> None:
        self.read += other.read
        self.kept += other.kept
        self.changed += other.changed
        self.rejected.update(other.rejected)
        self.fixed.update(other.fixed)
        for name, histogram in other.histograms.items():
            self._add_histogram(name, histogram)
        for name, counter in other.counters.items():
            self.counters.setdefault(name, Counter()).update(counter)
        for pair, outcomes in other.language_pairs.items():
            self.language_pairs.setdefault(pair, Counter()).update(outcomes)

    def of_stage(self, scope: str) -> Tally:
        return replace(self, scope=scope)

    def histogram(self, name: str) -> Histogram:
        """What the stage gave to `Batch.record` under this name."""
        return self.histograms.get((self.scope, name)) or Histogram()

    def counter(self, name: str) -> Counter[Any]:
        """What the stage gave to `Batch.count` under this name. The order of ties is arbitrary."""
        return self.counters.get((self.scope, name)) or Counter()

    def _add_histogram(self, key: tuple[str, str], histogram: Histogram) -> None:
        earlier = self.histograms.get(key)
        self.histograms[key] = earlier + histogram if earlier else histogram

    def _count_by_language(self, ledger: Ledger, reason: str | None, rows: Ints) -> None:
        marks, counts = np.unique(ledger.marks["language_pair"][rows], return_counts=True)
        for mark, count in zip(marks.tolist(), counts.tolist(), strict=True):
            self.language_pairs.setdefault(ledger.language_pairs[mark], Counter())[reason] += count
