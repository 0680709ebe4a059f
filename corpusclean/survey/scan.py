"""One pass over a corpus, as a run makes it, of which only a sample and a sketch stay."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch, pair_hashes, scramble
from corpusclean.formats.chunk import OTHER_PAIR
from corpusclean.formats.spec import InputSpec
from corpusclean.inputs.corpus import Corpus
from corpusclean.outputs.output import Output
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.execution import Execution
from corpusclean.run.plan import compile_plan
from corpusclean.run.sampling import MOST_BYTES_IN_PAIR
from corpusclean.run.stream import Batches
from corpusclean.stage import Stage
from corpusclean.survey.results import MOST_EXAMPLES, Evidence, Example
from corpusclean.text.fingerprints import exact_fingerprints
from corpusclean.text.lines import Array, Ints, Mask
from corpusclean.tokens.model import Model

_SKETCH_SIZE = 1 << 16
_FEWEST_HITS = 3

SAMPLE_SIZE = 2000
_SENTENCE_BYTES = 24  # any corpus may share a shorter line with a test set


class Sketch:
    """The lowest hashes of a corpus's pairs: all that it has up to `limit`, in order.

    They tell how many pairs it repeats, of its own or of another corpus.
    """

    def __init__(self) -> None:
        self.hashes, self.limit = np.zeros(0, np.uint64), 2**64 - 1
        self._new: list[Array] = []
        self._waiting = 0

    def add(self, hashes: Array) -> None:
        self._new.append(hashes[hashes <= self.limit])
        self._waiting += len(self._new[-1])
        if self._waiting > _SKETCH_SIZE:
            self.settle()

    def settle(self) -> None:
        hashes = np.sort(np.concatenate([self.hashes, *self._new]))
        is_new = np.ones(len(hashes), np.bool_)
        is_new[1:] = hashes[1:] != hashes[:-1]
        self.hashes, self._new, self._waiting = hashes[is_new][:_SKETCH_SIZE].copy(), [], 0
        if len(self.hashes) == _SKETCH_SIZE:
            self.limit = int(self.hashes[-1])

    @property
    def distinct(self) -> float:
        return len(self.hashes) * 2**64 / (self.limit + 1)

    def has(self, hashes: Array) -> Mask:
        found: Mask = self.hashes.take(self.hashes.searchsorted(hashes), mode="clip") == hashes
        return found

    def shares_in(self, others: list["Sketch"]) -> tuple[list[float], float]:
        """The share of the distinct pairs that each of the others has, and that any of them has."""
        shares, in_any = [], np.zeros(len(self.hashes), np.bool_)
        for other in others:
            hits = other.has(self.hashes[self.hashes <= other.limit])
            shares.append(float(hits.mean()) if hits.sum() >= _FEWEST_HITS else 0.0)
            in_any[: len(hits)] |= hits
        return shares, max([float(in_any.mean()), *shares])


class Drawn(NamedTuple):
    rank: int
    position: int
    hash: int
    example: Example


@dataclass
class Scan:
    spec: InputSpec
    read: int = 0
    passed: int = 0
    """The pairs that are valid, in step and in no test set. The sample and sketch are of these."""
    rejected: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[Example]] = field(default_factory=lambda: defaultdict(list))
    sample: list[Drawn] = field(default_factory=list)
    sketch: Sketch = field(default_factory=Sketch)

    def share(self, reason: str) -> float:
        return self.rejected[reason] / (self.read or 1)

    def evidence(self, reason: str, note: str) -> Evidence:
        return Evidence(note, self.share(reason), self.examples[reason])

    def add(self, kept: Batch) -> None:
        ledger = kept.ledger
        self.read += len(kept)
        self.passed += len(kept)
        for reason, rows, *_ in ledger.findings():
            self.read += len(rows)
            self.rejected[reason] += len(rows)
            if reason == "excluded":
                rows = rows[np.minimum(ledger.src.sizes, ledger.tgt.sizes)[rows] >= _SENTENCE_BYTES]
            rows = rows[: MOST_EXAMPLES - len(self.examples[reason])]
            self.examples[reason] += map(Example.shortened, _as_read(kept, rows))
        hashes = pair_hashes(*(exact_fingerprints(lines)[:, 0] for lines in kept.sides))
        self.sketch.add(hashes)

        # As in a run's sample, the pairs with the lowest scrambled positions are drawn.
        ranks = scramble(positions := kept.positions)
        is_wanted = kept.src.sizes + kept.tgt.sizes <= MOST_BYTES_IN_PAIR
        if (is_other := kept.mark(OTHER_PAIR)) is not None:
            is_wanted &= ~is_other
        if len(self.sample) == SAMPLE_SIZE:
            is_wanted &= ranks < self.sample[-1].rank
        at = np.flatnonzero(is_wanted)
        at = at[ranks[at].argsort()[:SAMPLE_SIZE]]
        numbers = (column[at].tolist() for column in (ranks, positions, hashes))
        self.sample += map(Drawn, *numbers, _as_read(kept, kept.rows[at]))
        self.sample = sorted(self.sample)[:SAMPLE_SIZE]


def scanned(corpus: Corpus, stages: Sequence[Stage]) -> Scan:
    """Its sample has each pair once, in the corpus's order."""
    plan = compile_plan(
        [NamedCorpus(None, corpus.readers, stages, files=corpus)], Model(), Output()
    )
    scan = Scan(corpus.specs[0])
    for kept in Batches(plan, Execution(), lambda kept: kept):
        scan.add(kept)
    distinct = {drawn.hash: drawn for drawn in scan.sample}.values()
    scan.sample = sorted(distinct, key=lambda drawn: drawn.position)
    scan.sketch.settle()
    return scan


def _as_read(batch: Batch, rows: Ints) -> list[Example]:
    ledger = batch.ledger
    src, tgt = (lines.take(rows).texts for lines in (ledger.src, ledger.tgt))
    lines = ledger.line_numbers(rows).tolist()
    return list(map(Example, lines, [ledger.file] * len(rows), src, tgt))
