"""Takes parts through a selector: workers collect, the selector decides, and workers apply it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.run.disk import Frames, Parked, Run, Scratch, remove
from corpusclean.run.engine import apply_decision
from corpusclean.run.executors.base import Call, Executor, Held
from corpusclean.run.origins import Origins, Stretches
from corpusclean.run.parts import Part
from corpusclean.stage import Selector
from corpusclean.text.lines import Array

_KEY_BITS = 8
_BUCKETS = 1 << _KEY_BITS
_ROWS_PER_PARTITION = 1 << 18


class Selection(NamedTuple):
    """A prepared selector at its place in a run."""

    selector: Selector
    scopes: Mapping[str | None, str]  # for each corpus that it sees


class _Collected(NamedTuple):
    part: Part
    stretches: list[Stretches]
    rows: Array  # on disk, only their type


def in_passing(
    selection: Selection, parts: Iterable[Part], map_: Callable[..., Iterator[Any]]
) -> Iterator[Part]:
    """For a selector that needs only the earlier pairs. Workers hold a part until it is decided."""
    origins, waiting = Origins(), deque[Part]()

    def collected() -> Iterator[Array]:
        for part, stretches, rows in map_(_collect, ((part, selection) for part in parts)):
            for own in stretches:
                origins.add(own)
            waiting.append(part)
            yield rows

    for decision in selection.selector.decide(collected()):
        cited = origins.only(selection.selector.cited(decision))
        yield waiting.popleft().then(_Decided(selection, cited, decision))


def through_disk(
    selection: Selection,
    parts: Iterable[Part],
    map_: Callable[..., Iterator[Any]],
    executor: Executor,
    scratch: Scratch,
) -> list[Part]:
    """For any selector. If it has keys, each partition of them is decided by a task of its own."""
    origins, parked = Origins(), list[Part]()
    files: list[Frames] = []
    dtype = None

    def calls() -> Iterator[Call]:
        for part in parts:
            files.append(Frames(scratch.new_path()))
            yield part, selection, Parked(scratch.new_path()), files[-1]

    for part, stretches, rows in map_(_collect_to_disk, calls()):
        for own in stretches:
            origins.add(own)
        parked.append(part)
        dtype = rows.dtype

    if dtype is None:
        return []
    partitions = 1
    if "key" in dtype.names:
        partitions = min(sum(part.size for part in parked) // _ROWS_PER_PARTITION + 1, _BUCKETS)
    borders = [_BUCKETS * number // partitions for number in range(partitions + 1)]
    decisions = [Frames(scratch.new_path()) for _ in range(partitions)]
    tasks = (
        (selection, _Partition(files, dtype, *buckets), decision)
        for buckets, decision in zip(pairwise(borders), decisions, strict=True)
    )
    decided, *_ = list(executor.map(_decide, tasks))
    for file in files:
        remove(file.path)
    executor.share(origins)
    return [
        part.then(_Decided(selection, origins, _Stored(decisions, number, decided)))
        for number, part in enumerate(parked)
    ]


def _collect(part: Part, selection: Selection) -> _Collected:
    batches = list(part.batches())
    rows = np.concatenate([selection.selector.collect(_seen(b, selection)) for b in batches])
    return _Collected(part.kept_in(Held(batches)), [Stretches.of(b.ledger) for b in batches], rows)


def _seen(batch: Batch, selection: Selection) -> Batch:
    return batch if batch.ledger.corpus in selection.scopes else batch.take(batch.rows[:0])


def _collect_to_disk(part: Part, selection: Selection, place: Parked, file: Frames) -> _Collected:
    part, stretches, rows = _collect(part, selection)
    counts = np.zeros(_BUCKETS, np.int64)
    counts[0] = len(rows)
    if "key" in (rows.dtype.names or ()):
        buckets = rows["key"].astype(np.uint8)  # the low bits, which a hash table uses least
        rows, counts = rows.take(buckets.argsort(stable=True)), np.bincount(buckets, None, _BUCKETS)
    file.put(_BUCKETS, [Run.of_rows(rows, counts)])
    return _Collected(part.kept_in(place.put(list(part.batches()))), stretches, rows[:0])


def _in_order(runs: Sequence[Run], dtype: Any) -> Array:
    rows = np.frombuffer(b"".join(run.data for run in runs), dtype)
    positions = rows["position"]
    return rows if (positions[1:] > positions[:-1]).all() else rows.take(positions.argsort())


@dataclass(frozen=True)
class _Partition:
    """Some buckets of what was collected, part by part, as often as the selector likes."""

    files: Sequence[Frames]
    dtype: Any
    start: int
    stop: int

    def __iter__(self) -> Iterator[Array]:
        return (_in_order(file.get((self.start, self.stop)), self.dtype) for file in self.files)


def _decide(selection: Selection, partition: _Partition, file: Frames) -> Any:
    dtypes: list[Any] = [None]

    def runs() -> Iterator[Run]:
        for decision in selection.selector.decide(partition):
            dtypes[0] = decision.dtype
            yield Run.of_rows(decision, [len(decision)])

    file.put(len(partition.files), runs())
    return dtypes[0]


@dataclass(frozen=True, eq=False)
class _Stored:
    files: Sequence[Frames]
    number: int
    dtype: Any


@lru_cache(maxsize=2)  # not kept with the part, as all the parts live until the run ends
def _loaded(stored: _Stored) -> Array:
    span = stored.number, stored.number + 1
    return _in_order([file.get(span)[0] for file in stored.files], stored.dtype)


@dataclass(frozen=True)
class _Decided:
    """The step that applies a part's decision."""

    selection: Selection
    origins: Origins
    decision: Array | _Stored

    def __call__(self, batch: Batch) -> Batch:
        selector, scopes = self.selection
        ledger = batch.ledger
        if (scope := scopes.get(ledger.corpus)) is None:
            return batch
        rows = _loaded(self.decision) if isinstance(self.decision, _Stored) else self.decision
        start, stop = rows["position"].searchsorted([ledger.start, ledger.start + len(ledger)])
        return apply_decision(selector, scope, batch, rows[start:stop], self.origins.locate)
