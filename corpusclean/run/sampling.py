"""A sample of a run's pairs: those whose scrambled positions are lowest.

That spreads it over the whole corpus, and gives the same sample however the corpus is cut up.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch, scramble
from corpusclean.run.executors.base import Executor
from corpusclean.run.parts import Part
from corpusclean.text.lines import Array, Block, Lines

_MOST_BYTES_IN_PAIR = 8192  # bounds the sample's memory
# Language pairs share this many times the size that was asked for, but each gets the least.
_TIMES_FOR_ALL, _LEAST_FOR_EACH = 20, 500


class _Wanted(NamedTuple):
    size: int
    highest_ranks: dict[int, int]  # for the language pairs that have enough already
    seed: int


def gathered(batches: Sequence[Batch]) -> Batch:
    """The pairs of some batches, copied into one with their fields and marks."""

    def joined(lines: Iterable[Lines]) -> Lines:
        return Lines.of_block(Block(b"".join(own.tobytes() for own in lines)))

    whole = Batch.of_lines(joined(b.src for b in batches), joined(b.tgt for b in batches))
    ledgers = [batch.ledger for batch in batches]
    for role in set.intersection(*(set(ledger.fields) for ledger in ledgers)):
        whole.ledger.fields[role] = joined(b.ledger.fields[role].take(b.rows) for b in batches)
    for name in set.intersection(*(set(ledger.marks) for ledger in ledgers)):
        whole.ledger.marks[name] = np.concatenate([b.ledger.marks[name][b.rows] for b in batches])
    return whole


def draw(
    parts: Iterable[Part], size: int, executor: Executor, seed: int = 0, for_all: int = 0
) -> Batch:
    """Up to `size` pairs of each language pair, and about `for_all` in all, in their order."""
    for_all = for_all or size * _TIMES_FOR_ALL
    wanted, found = _Wanted(size, {}, seed), list[Batch]()
    held = 0
    for candidates in executor.map(_candidates, ((part, wanted) for part in parts)):
        found.append(candidates)
        if sum(map(len, found)) >= 2 * max(size, held):
            lowest, highest_ranks = _lowest(gathered(found), size, for_all)
            found, held = [gathered([lowest])], len(lowest)
            wanted = wanted._replace(highest_ranks=highest_ranks)
    return gathered([_lowest(gathered(found), size, for_all)[0]]) if found else Batch.of_pairs([])


def _candidates(part: Part, wanted: _Wanted) -> Batch:
    chosen = []
    for batch in part.batches():
        positions = np.arange(len(batch.ledger)) + batch.ledger.start
        batch.ledger.marks["rank"] = ranks = scramble(positions, wanted.seed)
        is_wanted = batch.src.sizes + batch.tgt.sizes <= _MOST_BYTES_IN_PAIR
        for mark, rows in _groups(batch):
            if mark in wanted.highest_ranks:
                is_wanted[rows] &= ranks[batch.rows[rows]] <= wanted.highest_ranks[mark]
            else:
                is_wanted[rows[0]] |= bool(mark) and not is_wanted[rows].any()  # to make it known
        chosen.append(batch.take(is_wanted))
    return gathered(chosen)


def _groups(batch: Batch) -> Iterator[tuple[int, Array]]:
    """Each language pair's mark, and where its pairs are."""
    if (marks := batch.mark("language_pair")) is None:
        yield from [(0, np.arange(len(batch)))] if len(batch) else []
    else:
        yield from ((mark, np.flatnonzero(marks == mark)) for mark in np.unique(marks).tolist())


def _lowest(sample: Batch, size: int, for_all: int) -> tuple[Batch, dict[int, int]]:
    groups, ranks = dict(_groups(sample)), sample.ledger.marks["rank"]
    size = min(size, max(for_all // max(len(groups), 1), _LEAST_FOR_EACH))
    is_kept, highest_ranks = np.zeros(len(sample), np.bool_), {}
    for mark, rows in groups.items():
        rows = rows[ranks[rows].argsort()[:size]]
        is_kept[rows] = True
        if len(rows) == size:
            highest_ranks[mark] = int(ranks[rows[-1]])
    return sample.take(is_kept), highest_ranks


def thinned(sample: Batch, size: int) -> Batch:
    """At most `size` pairs of a sample, under a new ledger."""
    return gathered([sample.take(np.sort(scramble(np.arange(len(sample))).argsort()[:size]))])
