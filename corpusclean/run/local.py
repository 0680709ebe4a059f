"""Runs a job on this machine: in this process, or in several."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from typing import TypeVar

from corpusclean.batch import Batch
from corpusclean.corpus.corpus import Corpus
from corpusclean.corpus.sinks import open_sink
from corpusclean.corpus.targets import Target, Targets
from corpusclean.files.staging import Staging
from corpusclean.formats.base import Writer
from corpusclean.formats.chunk import Chunk
from corpusclean.run.job import Job, Outcome, Progress, Totals
from corpusclean.run.parts import Part, assemblies, write_frame
from corpusclean.run.plan import Plan, make_plan
from corpusclean.run.repeats import Repeats
from corpusclean.run.sampling import Replay, draw
from corpusclean.stage import Stage
from corpusclean.tokens.model import Model

T = TypeVar("T")

_FEWEST_CHUNKS_FOR_WORKERS = 4


def available_cores() -> int:
    """The cores that this process may use, which under Slurm are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def outcomes(job: Job, chunks: Iterable[Chunk], jobs: int) -> Generator[Outcome]:
    """Each chunk's outcome, in order."""
    if not job.ordered_stages:
        yield from _map(job.clean, chunks, job.workers(jobs))
        return
    with closing(judged_batches(job, chunks, jobs)) as batches:
        yield from map(job.finish, batches)


def judged_batches(job: Job, chunks: Iterable[Chunk], jobs: int) -> Generator[Batch]:
    """Each chunk's kept pairs, in order, with the repeats rejected."""
    repeats = Repeats(job.ordered_stages)
    with closing(_map(job.judge, chunks, job.workers(jobs))) as batches:
        for batch in batches:
            repeats.reject(batch.ledger)
            yield batch.survivors()


def _map(function: Callable[[Chunk], T], chunks: Iterable[Chunk], jobs: int) -> Generator[T]:
    chunks = iter(chunks)
    if jobs > 1:
        first = list(islice(chunks, _FEWEST_CHUNKS_FOR_WORKERS))
        is_small = len(first) < _FEWEST_CHUNKS_FOR_WORKERS
        chunks = chain(iter(first), chunks)
        del first
        if not is_small:
            from corpusclean.run.executors.pool import ordered_map

            yield from ordered_map(function, chunks, jobs)
    yield from map(function, chunks)


class LocalRunner:
    def __init__(self, corpus: Corpus, targets: Targets, jobs: int, progress: Progress) -> None:
        self._corpus, self._jobs, self._progress = corpus, jobs, progress
        self._targets = targets.streamed
        self._chunks = Replay(corpus.chunks())
        self._estimated_total: int | None = None

    def plan(self, stages: Sequence[Stage], model: Model) -> Plan:
        return make_plan(stages, model, self._corpus.languages, self._sample)

    def _sample(self, size: int) -> Batch:
        if self._corpus.can_be_read_again:
            return draw(self._corpus.chunks(), size).batch()
        return self._chunks.sample(size)

    def run(self, job: Job, staging: Staging) -> Totals:
        totals = Totals()
        with ExitStack() as stack:
            sinks = [
                stack.enter_context(_sink(target, staging, totals)) for target in self._targets
            ]
            for outcome in stack.enter_context(closing(outcomes(job, self._watched(), self._jobs))):
                totals.add(outcome.totals)
                for write, rendered in zip(sinks, outcome.rendered, strict=True):
                    write(outcome.totals.tally.kept, rendered)
                self._progress(totals.tally.read, self._estimated_total)
        return totals

    def _watched(self) -> Iterator[Chunk]:
        for chunk in self._chunks:
            if chunk.share_read:
                self._estimated_total = round((chunk.start + chunk.size) / chunk.share_read)
            yield chunk


@contextmanager
def _sink(
    target: Target, staging: Staging, totals: Totals
) -> Iterator[Callable[[int, bytes], object]]:
    """Where a target's batches go. For shards that is a part, until the total is known."""
    if target.shards is None:
        with open_sink(staging.place(target.path), target.path, target.writer) as write:
            yield lambda _, rendered: write(rendered)
        return
    spool = staging.scratch(target.path)
    with open_sink(spool, target.path, Writer()) as write:
        yield lambda kept, rendered: write_frame(write, kept, rendered)
    places = [staging.place(path) for path in target.paths]
    for assembly in assemblies(target, places, [Part(spool, totals.tally.kept)], totals.tally):
        assembly.run()
    os.unlink(spool)
