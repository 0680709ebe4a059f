"""A few thousand pairs on their way through the stages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corpusclean.ledger import Ledger
from corpusclean.text.lines import Array, Ints, Lines, Mask

# Costly statistics measure every pair up to twice this number, and then this many more pairs each
# time that the corpus doubles.
_SAMPLED_PER_DOUBLING = 4096


@dataclass(frozen=True)
class Batch:
    """The pairs that no stage has rejected yet. Iterate over it for `(src, tgt)` strings."""

    src: Lines
    tgt: Lines
    rows: Ints
    ledger: Ledger

    @classmethod
    def of_lines(cls, src: Lines, tgt: Lines) -> Batch:
        return cls(src, tgt, np.arange(len(src)), Ledger(src, tgt))

    @classmethod
    def of_pairs(cls, pairs: Iterable[tuple[str, str]]) -> Batch:
        """A batch of these pairs as they are, such as for a test of your own stage."""
        pairs = list(pairs)
        return cls.of_lines(*(Lines.of_texts([pair[side] for pair in pairs]) for side in (0, 1)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(self.src.texts, self.tgt.texts, strict=True)

    @property
    def sides(self) -> tuple[Lines, Lines]:
        return self.src, self.tgt

    @property
    def positions(self) -> Ints:
        """How many pairs of the corpus come before each pair."""
        return self.rows + self.ledger.start

    @property
    def line_numbers(self) -> Ints:
        """Each pair's line in its own file."""
        return self.ledger.line_numbers(self.rows)

    def field(self, role: str) -> Lines | None:
        """Each pair's line of one of the ledger's fields, if the corpus has it."""
        lines = self.ledger.fields.get(role)
        return None if lines is None else lines.take(self.rows)

    def mark(self, name: str) -> Array | None:
        """Each pair's number under this name, if the ledger has such marks."""
        marks = self.ledger.marks.get(name)
        return None if marks is None else marks[self.rows]

    def take(self, rows: Mask | Ints) -> Batch:
        return Batch(self.src.take(rows), self.tgt.take(rows), self.rows[rows], self.ledger)

    def with_text(self, src: Lines, tgt: Lines) -> Batch:
        return replace(self, src=src, tgt=tgt)

    def reversed(self) -> Batch:
        return Batch(self.tgt, self.src, self.rows, self.ledger.reversed())

    def survivors(self) -> Batch:
        """This batch without the pairs that its ledger holds a finding for."""
        kept = self.ledger.kept()[self.rows]
        return self if kept.all() else self.take(kept)

    def sample_weights(self) -> Ints:
        """How many pairs each pair stands for in a sampled statistic; 0 if it is not sampled.

        The choice depends only on a pair's position, so workers and block sizes don't change it.
        """
        _, doublings = np.frexp(self.positions // (2 * _SAMPLED_PER_DOUBLING))
        weights = 1 << doublings.astype(np.int64)
        drawn = (scramble(self.positions) >> np.uint64(1)).view(np.int64) & (weights - 1) == 0
        return np.where(drawn, weights, 0)

    def record(self, name: str, values: Ints, weights: Ints | None = None) -> None:
        """Put a small natural number for each pair into the report's histograms."""
        self.ledger.recorded.append(((self.ledger.scope, name), self.rows, values, weights))

    def count(self, name: str, counts: Mapping[Any, int]) -> None:
        """Add to a counter that is summed over the corpus. Its keys must be bounded in number."""
        self.ledger.counted.setdefault((self.ledger.scope, name), Counter()).update(counts)

    def publish(self, **columns: Array) -> None:
        """Give each pair these values in the scores file."""
        published = self.ledger.published
        for name, column in columns.items():
            rows, values = published.get(name, (self.rows[:0], column[:0]))
            others = ~np.isin(rows, self.rows)  # such as those of other language pairs
            published[name] = np.append(rows[others], self.rows), np.append(values[others], column)

    def published(self, name: str) -> Array:
        """The value that a stage published for each pair."""
        column = np.full(len(self.ledger), np.nan)
        if name in self.ledger.published:
            rows, values = self.ledger.published[name]
            column[rows] = values
        return column[self.rows]


def scramble(numbers: Array, seed: int = 0) -> Array:
    """A fixed, random-looking permutation of the 64-bit numbers (SplitMix64's finaliser)."""
    mixed: Array = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    if seed:
        mixed ^= scramble(np.array([seed % 2**64], np.uint64))
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ mixed >> np.uint64(31))


def grouped(marks: Array) -> dict[int, Ints]:
    """Each distinct mark, and where it is."""
    order = marks.argsort(stable=True)
    distinct, starts = np.unique(marks[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def pair_hashes(src: Array, tgt: Array) -> Array:
    """From those of the sides. Scrambling one keeps a pair apart from its reverse.

    Locks store these, so they must not change.
    """
    hashes: Array = scramble(src) ^ tgt
    return hashes
