"""Takes the parts that have been through every stage to their files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch, scramble
from corpusclean.errors import InputError
from corpusclean.formats.base import Writer
from corpusclean.inputs.ranges import Map
from corpusclean.outputs.commit import Commit
from corpusclean.outputs.targets import Target, Targets
from corpusclean.run.executors.base import Call, Executor
from corpusclean.run.parts import Part
from corpusclean.run.plan import Plan
from corpusclean.run.storage.spill import Scratch, SpillFile
from corpusclean.run.totals import Observed, Totals, Watch
from corpusclean.run.writing import arranging
from corpusclean.run.writing.arranging import Spool, Spools
from corpusclean.run.writing.delivery import Delivery, Pieces, packed
from corpusclean.text.lines import Array, Ints


class Keys(NamedTuple):
    """What puts some rows, and the copies of them, in order."""

    first: Array
    step: Array  # from one copy's key to the next
    shuffle_seed: int | None

    def of(self, rows: Ints | slice, copies: Array) -> Array:
        if self.shuffle_seed is None:
            keys: Array = self.first[rows] + copies * self.step[rows]
            return keys
        # Samples are drawn by the same scrambling, so this must have a seed of its own.
        return scramble(scramble(self.first[rows]) + copies, self.shuffle_seed)


@dataclass(frozen=True)
class Routing:
    """Where pairs go, and in what order."""

    splits: Sequence[Sequence[Target]]
    records: Sequence[Target] = ()
    shuffle_seed: int | None = None
    has_documents: bool = False
    separates_documents: bool = False  # with blank lines
    rehearsed: Sequence[Writer] = ()  # which write nothing, but note what they would change
    directions: int = 1
    has_copies: bool = False

    @classmethod
    def of(cls, targets: Targets, plan: Plan) -> "Routing":
        output, splits = plan.output, targets.splits
        if plan.lock.files:  # the held-out files stay as they are
            splits = [splits[0], *([] for _ in splits[1:])]
        return cls(
            splits,
            targets.records,
            output.seed if output.shuffle else None,
            targets.has_documents,
            targets.separates_documents,
            targets.rehearsed,
            directions=1 + output.both_directions,
            has_copies=any(stage.name == "mix" for stage in plan.stages),
        )

    @property
    def is_sorted(self) -> bool:
        return self.shuffle_seed is not None or self.has_documents or self.has_copies

    def waits(self, split: Sequence[Target]) -> bool:
        """Whether a split's rows cannot be placed until all are there."""
        return bool(split) and (self.is_sorted or len(split[0].paths) > 1)

    def keys(self, kept: Batch, is_training: bool) -> Keys:
        first, step = kept.mark("document"), np.full(len(kept), 1 << 63, np.uint64)
        if self.shuffle_seed is None and is_training and self.has_copies:
            marks = kept.ledger.marks
            first, step = marks["order"][kept.rows], marks["order_step"][kept.rows]
        elif first is None:
            first = kept.positions.astype(np.uint64)
        elif self.shuffle_seed is None and self.directions == 2:
            first = first >> np.uint64(1)
        return Keys(first, step, self.shuffle_seed)

    def lines(self, keys: Array, split: Sequence[Target]) -> list[int]:
        """The line that the row of each key gets in its file, if these are all of a split."""
        order, lines = keys.argsort(stable=True), np.empty(len(keys), np.int64)
        header = split[0].writer.header() if split else b""
        # In markup a unit is counted, and not a line.
        lines[order] = np.arange(len(keys)) + 1 + header.count(b"\n") * (header[:1] != b"<")
        if self.separates_documents:
            lines += np.unique(keys, return_inverse=True)[1]
        numbers: list[int] = lines.tolist()
        return numbers


def write(
    parts: Iterable[Part],
    routing: Routing,
    commit: Commit,
    totals: Totals,
    executor: Executor,
    scratch: Scratch,
    with_progress: Callable[[Map], Map] = lambda map_: map_,
) -> None:
    watch, spools = totals.watch, [Spools() for _ in routing.splits]
    executor.share(routing)
    waiting = [number for number, split in enumerate(routing.splits) if routing.waits(split)]
    calls = ((part, routing, watch, {n: scratch.new_path() for n in waiting}) for part in parts)
    targets = [*(target for split in routing.splits for target in split), *routing.records]
    with Delivery(targets, commit, executor, scratch) as delivery:
        for observed, spooled in with_progress(delivery.map)(_rendered, calls):
            totals.add(observed)
            for number, spool in spooled:
                spools[number].add(spool)
        for number in waiting:
            _check_shards(routing.splits[number], sum(spools[number].counts), totals)
            slices = _arrangements(
                routing, routing.splits[number], spools[number], executor, scratch
            )
            files = iter(spools[number].files)
            for _ in delivery.map(arranging.arranged, slices):
                if not routing.is_sorted:  # each slice is then one spool
                    next(files).remove()
            for file in files:
                file.remove()


class _Rendered:
    """One part's rows of one split: those of each batch, and then perhaps the same backward."""

    def __init__(self, split: Sequence[Target], routing: Routing, is_training: bool) -> None:
        self._writers = [target.writer for target in split]
        self._routing, self._is_training = routing, is_training
        self.pieces: list[list[bytes]] = [[] for _ in split]
        self._keys: list[Keys] = []
        self._copies: list[Ints] = []
        self._directions: list[Array] = []

    def add(self, rows: Batch, direction: int, waits: bool) -> None:
        for writer, pieces in zip(self._writers, self.pieces, strict=True):
            pieces.append(writer.render(rows))
        if waits:
            copies = rows.mark("copies")
            self._keys.append(self._routing.keys(rows, self._is_training))
            self._copies.append(np.ones(len(rows), np.int64) if copies is None else copies)
            self._directions.append(np.full(len(rows), direction, np.uint64))

    def spools(self, path: str) -> Iterator[Spool]:
        """So many copies at a time as fit in memory."""
        if not self._keys:
            return
        first, step, seeds = zip(*self._keys, strict=True)
        keys = Keys(np.concatenate(first), np.concatenate(step), seeds[0])
        copies, directions = np.concatenate(self._copies), np.concatenate(self._directions)
        columns = [w.rows(pieces) for w, pieces in zip(self._writers, self.pieces, strict=True)]
        size = sum(len(piece) for pieces in self.pieces for piece in pieces) + 32 * len(copies)
        at_once = max(arranging.SORTED_AT_ONCE // size, 1)
        for done in range(0, int(copies.max()), at_once):
            counts = (copies - done).clip(0, at_once)
            rows = np.arange(len(copies)).repeat(counts)
            numbers = np.arange(len(rows)) - (counts.cumsum() - counts)[rows] + done
            numbers = numbers.astype(np.uint64) * np.uint64(self._routing.directions)
            chosen = (
                [column.take(rows) for column in columns] if self._routing.has_copies else columns
            )
            file = SpillFile(f"{path}-{done}")
            yield arranging.spool(file, keys.of(rows, numbers + directions[rows]), chosen)


def _rendered(
    part: Part, routing: Routing, watch: Watch, spool_paths: dict[int, str]
) -> tuple[tuple[Observed, list[tuple[int, Spool]]], Pieces]:
    observed = Observed()
    records: list[list[bytes]] = [[] for _ in routing.records]
    rendered = [_Rendered(split, routing, not at) for at, split in enumerate(routing.splits)]
    for kept in part.batches():
        for target, pieces in zip(routing.records, records, strict=True):
            pieces.append(target.writer.render(kept))
        for writer in routing.rehearsed if len(kept) else ():
            writer.render(kept)
        for direction, batch in enumerate(filter(None, (kept, kept.ledger.backward))):
            marks = batch.mark("split")
            for number, split in enumerate(rendered):
                if len(rows := batch if marks is None else batch.take(marks == number)):
                    split.add(rows, direction, waits=number in spool_paths)
        observed.note(kept, watch)  # last, as a writer may note a fix
    ready = list(zip(routing.records, records, strict=True))
    for number, split in enumerate(rendered):
        if number not in spool_paths:
            ready += zip(routing.splits[number], split.pieces, strict=True)
    spools = [
        (at, spool) for at, path in spool_paths.items() for spool in rendered[at].spools(path)
    ]
    files = {paths[0]: packed(pieces, paths[0], writer) for (paths, writer), pieces in ready}
    return (observed, spools), files


def _arrangements(
    routing: Routing, split: Sequence[Target], spools: Spools, executor: Executor, scratch: Scratch
) -> Iterator[Call]:
    slices = arranging.as_spooled(spools)
    if routing.is_sorted:
        writers = [target.writer for target in split]
        slices = arranging.by_key(spools, writers, executor, scratch)
    before, total = 0, sum(spools.counts)
    for rows in slices:
        yield rows, split, before, total, routing.separates_documents
        before += rows.rows


def _check_shards(split: Sequence[Target], kept: int, totals: Totals) -> None:
    if 1 < len(split[0].paths) > kept:
        tally = totals.overall()
        commonest = "".join(f"; {reason} took {n}" for reason, n in tally.rejected.most_common(1))
        raise InputError(
            f"{kept} of {tally.read} pairs were kept, too few for {len(split[0].paths)} shards"
            + commonest
        )
