"""A sample of a run's pairs: those whose scrambled positions are lowest.

That spreads it over the whole corpus, and gives the same sample however the corpus is cut up.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch, scramble
from corpusclean.run.executors.base import Executor
from corpusclean.run.parts import Part
from corpusclean.run.row_languages import by_language_pair
from corpusclean.text.lines import Block, Lines, concatenate

MOST_BYTES_IN_PAIR = 8192  # bounds the sample's memory
# The rank of a bigger pair, which is drawn only so that its language pair is not overlooked.
_LAST_RESORT = np.uint64(2**64 - 1)
# Language pairs share this many times the size that was asked for, but each gets the least.
_TIMES_FOR_ALL, _LEAST_FOR_EACH = 20, 500


class _Wanted(NamedTuple):
    size: int
    highest_ranks: dict[int, int]  # for the language pairs that have enough already
    seed: int


def gathered(batches: Sequence[Batch]) -> Batch:
    """The pairs of some batches, copied into one with their fields and marks."""
    return _joined(batches, lambda parts: Lines.of_block(Block(concatenate(parts).tobytes())))


def _joined(batches: Sequence[Batch], join: Callable[[list[Lines]], Lines]) -> Batch:
    whole = Batch.of_lines(join([b.src for b in batches]), join([b.tgt for b in batches]))
    ledgers = [batch.ledger for batch in batches]
    for role in set.intersection(*(set(ledger.fields) for ledger in ledgers)):
        whole.ledger.fields[role] = join([b.ledger.fields[role].take(b.rows) for b in batches])
    for name in set.intersection(*(set(ledger.marks) for ledger in ledgers)):
        whole.ledger.marks[name] = np.concatenate([b.ledger.marks[name][b.rows] for b in batches])
    return whole


def draw(
    parts: Iterable[Part], size: int, executor: Executor, seed: int = 0, for_all: int = 0
) -> Batch:
    """Up to `size` pairs of each language pair, and about `for_all` in all, in their order."""
    for_all = for_all or size * _TIMES_FOR_ALL
    wanted, found = _Wanted(size, {}, seed), list[Batch]()
    held = total = 0
    for candidates in executor.map(_candidates, ((part, wanted) for part in parts)):
        found.append(candidates)
        if (total := total + len(candidates)) >= held + max(size, held // 4):
            lowest, highest_ranks = _lowest(found, size, for_all)
            found, held, total = [lowest], len(lowest), len(lowest)
            wanted = wanted._replace(highest_ranks=highest_ranks)
    return _lowest(found, size, for_all)[0] if found else Batch.of_pairs([])


def _candidates(part: Part, wanted: _Wanted) -> Batch:
    chosen = []
    for batch in part.batches():
        positions = np.arange(len(batch.ledger)) + batch.ledger.start
        batch.ledger.marks["rank"] = ranks = scramble(positions, wanted.seed)
        if (copies := batch.ledger.marks.get("copies")) is not None:  # the sample follows the mix
            ranks //= np.maximum(copies, 1).astype(np.uint64)
        is_wanted = batch.src.sizes + batch.tgt.sizes <= MOST_BYTES_IN_PAIR
        ranks[batch.rows[~is_wanted]] = _LAST_RESORT
        for mark, rows in by_language_pair(batch).items():
            if mark in wanted.highest_ranks:
                is_wanted[rows] &= ranks[batch.rows[rows]] <= wanted.highest_ranks[mark]
            elif mark and not is_wanted[rows].any():
                is_wanted[rows[0]] = True
        chosen.append(batch.take(is_wanted))
    return gathered(chosen)


def _lowest(found: list[Batch], size: int, for_all: int) -> tuple[Batch, dict[int, int]]:
    sample = _joined(found, concatenate)  # only the text that stays is copied
    groups, ranks = by_language_pair(sample), sample.ledger.marks["rank"]
    size = min(size, max(for_all // max(len(groups), 1), _LEAST_FOR_EACH))
    is_kept, highest_ranks = np.zeros(len(sample), np.bool_), {}
    for mark, rows in groups.items():
        usual = rows[ranks[rows] != _LAST_RESORT]
        usual = usual[ranks[usual].argsort()[:size]]
        is_kept[usual if len(usual) else rows[0]] = True
        if len(usual) == size:
            highest_ranks[mark] = int(ranks[usual[-1]])
    return gathered([sample.take(is_kept)]), highest_ranks


def thinned(sample: Batch, size: int) -> Batch:
    """At most `size` pairs of a sample, under a new ledger."""
    return gathered([sample.take(np.sort(scramble(np.arange(len(sample))).argsort()[:size]))])
