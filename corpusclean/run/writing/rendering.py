"""Takes the parts that have been through every stage to their files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch, scramble
from corpusclean.errors import InputError
from corpusclean.formats.base import Writer
from corpusclean.inputs.ranges import Map
from corpusclean.outputs.commit import Commit
from corpusclean.outputs.output import Output
from corpusclean.outputs.targets import Target, Targets
from corpusclean.run.executors.base import Call, Executor
from corpusclean.run.parts import Part
from corpusclean.run.spill import Scratch, SpillFile
from corpusclean.run.totals import Observed, Totals, Watch
from corpusclean.run.writing import arranging
from corpusclean.run.writing.arranging import Spool, Spools
from corpusclean.run.writing.delivery import Delivery, Pieces, packed
from corpusclean.text.lines import Array


@dataclass(frozen=True)
class Routing:
    """Where pairs go, and in what order."""

    splits: Sequence[Sequence[Target]]
    records: Sequence[Target] = ()
    shuffle_seed: int | None = None
    has_documents: bool = False
    separates_documents: bool = False  # with blank lines
    rehearsed: Sequence[Writer] = ()  # which write nothing, but note what they would change

    @classmethod
    def of(cls, targets: Targets, output: Output) -> "Routing":
        seed = output.seed if output.shuffle else None
        documents = targets.has_documents, targets.separates_documents
        return cls(targets.splits, targets.records, seed, *documents, targets.rehearsed)

    @property
    def is_sorted(self) -> bool:
        return self.shuffle_seed is not None or self.has_documents

    def waits(self, split: Sequence[Target]) -> bool:
        """Whether a split's rows cannot be placed until all are there."""
        return bool(split) and (self.is_sorted or len(split[0].paths) > 1)

    def keys(self, kept: Batch) -> Array:
        keys = kept.mark("document")
        keys = kept.positions.astype(np.uint64) if keys is None else keys
        # Samples are drawn by the same scrambling, so this must have a seed of its own.
        return keys if self.shuffle_seed is None else scramble(scramble(keys), self.shuffle_seed)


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
            for number, spool in spooled.items():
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


def _rendered(
    part: Part, routing: Routing, watch: Watch, spool_paths: dict[int, str]
) -> tuple[tuple[Observed, dict[int, Spool]], Pieces]:
    observed, spools = Observed(), {}
    records: list[list[bytes]] = [[] for _ in routing.records]
    rendered = [[list[bytes]() for _ in split] for split in routing.splits]
    keys: dict[int, list[Array]] = {number: [] for number in spool_paths}
    for kept in part.batches():
        for target, own in zip(routing.records, records, strict=True):
            own.append(target.writer.render(kept))
        for writer in routing.rehearsed if len(kept) else ():
            writer.render(kept)
        marks = kept.mark("split")
        for number, split in enumerate(routing.splits):
            rows = kept if marks is None else kept.take(marks == number)
            if len(rows):
                for target, own in zip(split, rendered[number], strict=True):
                    own.append(target.writer.render(rows))
                if number in keys:
                    keys[number].append(routing.keys(rows))
        observed.note(kept, watch)  # last, as a writer may note a fix
    ready = list(zip(routing.records, records, strict=True))
    for number, split in enumerate(routing.splits):
        if number not in keys:
            ready += zip(split, rendered[number], strict=True)
        elif keys[number]:
            file, writers = SpillFile(spool_paths[number]), [target.writer for target in split]
            own_keys = np.concatenate(keys[number])
            spools[number] = arranging.spool(file, own_keys, rendered[number], writers)
    pieces = {paths[0]: packed(own, paths[0], writer) for (paths, writer), own in ready}
    return (observed, spools), pieces


def _arrangements(
    routing: Routing, split: Sequence[Target], spools: Spools, executor: Executor, scratch: Scratch
) -> Iterator[Call]:
    slices = arranging.as_spooled(spools)
    if routing.is_sorted:
        writers = [target.writer for target in split]
        slices = arranging.by_key(spools, writers, executor, scratch)
    before, total = 0, sum(spools.counts)
    for own in slices:
        yield own, split, before, total, routing.separates_documents
        before += own.rows


def _check_shards(split: Sequence[Target], kept: int, totals: Totals) -> None:
    if 1 < len(split[0].paths) > kept:
        tally = totals.overall()
        commonest = "".join(f"; {reason} took {n}" for reason, n in tally.rejected.most_common(1))
        raise InputError(
            f"{kept} of {tally.read} pairs were kept, too few for {len(split[0].paths)} shards"
            + commonest
        )
