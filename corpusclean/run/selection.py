"""Takes parts through a selector: workers collect, the selector decides, and workers apply it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.inputs.ranges import Map
from corpusclean.run.engine import apply_decision
from corpusclean.run.executors.base import Call, Executor, InWorker
from corpusclean.run.origins import Origins, Stretches
from corpusclean.run.parts import Part
from corpusclean.run.storage.spill import Frames, Scratch, SpillFile, partition
from corpusclean.stage import Selector
from corpusclean.text.lines import Array

_BUCKETS = 256
_ROWS_PER_PARTITION = 1 << 18


class Selection(NamedTuple):
    """A prepared selector at its place in a run."""

    selector: Selector
    scopes: Mapping[str | None, str]  # for each corpus that it sees


class _Collected(NamedTuple):
    part: Part | None  # None if it is on disk as it was
    stretches: list[Stretches]
    rows: Array  # on disk, only their type


def in_passing(selection: Selection, parts: Iterable[Part], map_: Map) -> Iterator[Part]:
    """For a selector that needs only the earlier pairs. Workers hold a part until it is decided."""
    origins, waiting = Origins(), deque[Part]()

    def collected() -> Iterator[Array]:
        for part, stretches, rows in map_(_collect, ((part, selection) for part in parts)):
            origins.add(stretches)
            waiting.append(part)
            yield rows

    for decision in selection.selector.decide(collected()):
        cited = origins.only(selection.selector.cited(decision))
        yield waiting.popleft().then(_ApplyDecision(selection, cited, decision))


def through_disk(
    selection: Selection, parts: Iterable[Part], map_: Map, executor: Executor, scratch: Scratch
) -> list[Part]:
    """For any selector. If it has keys, each share of them is decided by a task of its own."""
    origins, waiting, spilled = Origins(), deque[Part](), list[Part]()
    tables: list[SpillFile] = []
    dtype = None

    def calls() -> Iterator[Call]:
        for part in parts:
            waiting.append(part)
            tables.append(scratch.new_file())
            yield part, selection, scratch.new_file(), tables[-1]

    for part, stretches, rows in map_(_collect_to_disk, calls()):
        origins.add(stretches)
        given = waiting.popleft()
        spilled.append(part or given)
        dtype = rows.dtype

    if dtype is None:
        return []
    tasks = 1
    if "key" in dtype.names:
        tasks = min(sum(part.size for part in spilled) // _ROWS_PER_PARTITION + 1, _BUCKETS)
    borders = [_BUCKETS * number // tasks for number in range(tasks + 1)]
    decisions = tuple(scratch.new_file() for _ in range(tasks))
    shares = (_Share(tables, dtype, *buckets) for buckets in pairwise(borders))
    deciding = ((selection, *task) for task in zip(shares, decisions, strict=True))
    decided, *_ = list(executor.map(_decide, deciding))
    for file in tables:
        file.remove()
    executor.share(stored := _Stored(selection, origins, decisions, decided))
    return [
        part.then(_ApplyStoredDecision(stored, at), is_cheap=True)
        for at, part in enumerate(spilled)
    ]


def _collect(part: Part, selection: Selection) -> _Collected:
    batches = list(part.batches())
    return _Collected(part.kept_in(InWorker(batches)), *_tables(batches, selection))


def _collect_to_disk(
    part: Part, selection: Selection, text: SpillFile, table: SpillFile
) -> _Collected:
    batches = list(part.batches())
    stretches, rows = _tables(batches, selection)
    # The low bits of a key are those that a hash table uses least.
    buckets = rows["key"] if "key" in (rows.dtype.names or ()) else np.zeros(len(rows))
    partition(table, buckets.astype(np.uint8), _BUCKETS, [rows])
    spilled = None if part.is_spilled else part.kept_in(text.store(batches))
    return _Collected(spilled, stretches, rows[:0])


def _tables(batches: Sequence[Batch], selection: Selection) -> tuple[list[Stretches], Array]:
    selector, scopes = selection
    seen = (b if b.ledger.corpus in scopes else b.take(b.rows[:0]) for b in batches)
    rows = np.concatenate(list(map(selector.collect, seen)))
    return [Stretches.of(batch.ledger) for batch in batches], rows


def _in_order(runs: Sequence[Frames], dtype: Any) -> Array:
    rows = np.frombuffer(b"".join(run.data for run in runs), dtype)
    positions = rows["position"]
    is_in_order = (positions[1:] >= positions[:-1]).all()
    return rows if is_in_order else rows.take(positions.argsort(stable=True))


@dataclass(frozen=True)
class _Share:
    """Some buckets of what was collected, part by part, as often as the selector likes."""

    files: Sequence[SpillFile]
    dtype: Any
    start: int
    stop: int

    def __iter__(self) -> Iterator[Array]:
        return (_in_order(file.get((self.start, self.stop)), self.dtype) for file in self.files)


def _decide(selection: Selection, share: _Share, file: SpillFile) -> Any:
    dtypes: list[Any] = [None]

    def runs() -> Iterator[Frames]:
        for decision in selection.selector.decide(share):
            dtypes[0] = decision.dtype
            yield Frames(decision.tobytes(), np.array([decision.nbytes]))

    file.put(len(share.files), runs())
    return dtypes[0]


@dataclass(frozen=True)
class _ApplyDecision:
    selection: Selection
    origins: Origins
    rows: Array

    def __call__(self, batch: Batch) -> Batch:
        selector, scopes = self.selection
        ledger = batch.ledger
        if (scope := scopes.get(ledger.corpus)) is None:
            return batch
        start, stop = self.rows["position"].searchsorted([ledger.start, ledger.start + len(ledger)])
        return apply_decision(selector, scope, batch, self.rows[start:stop], self.origins.locate)


@dataclass(frozen=True, eq=False)
class _Stored:
    """A selector's decisions on disk. Each file has a frame for each part."""

    selection: Selection
    origins: Origins
    files: Sequence[SpillFile]
    dtype: Any


@dataclass(frozen=True)
class _ApplyStoredDecision:
    stored: _Stored
    number: int

    def __call__(self, batch: Batch) -> Batch:
        return _loaded(self)(batch)


@lru_cache(maxsize=8)  # not kept with the part, as all the parts live until the run ends
def _loaded(decision: _ApplyStoredDecision) -> _ApplyDecision:
    stored, span = decision.stored, (decision.number, decision.number + 1)
    rows = _in_order([file.get(span)[0] for file in stored.files], stored.dtype)
    return _ApplyDecision(stored.selection, stored.origins, rows)
