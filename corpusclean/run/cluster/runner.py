"""The client's side of a run: it hands out ranges by number and adds up the counts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.corpus.corpus import Corpus
from corpusclean.corpus.targets import Targets
from corpusclean.errors import InputError, SettingsError, WorkerError
from corpusclean.files.staging import Staging
from corpusclean.files.streams import is_stream, reading
from corpusclean.run.cluster import tasks
from corpusclean.run.cluster.connection import connect, gathered, run_tasks
from corpusclean.run.cluster.ranges import Range, split
from corpusclean.run.cluster.state import Shared, open_state
from corpusclean.run.job import Job, Progress, Runner, Totals
from corpusclean.run.own_code import own_code_digest
from corpusclean.run.parts import Assembly, Part, assemblies
from corpusclean.run.plan import Plan, make_plan, signature_of
from corpusclean.run.sampling import HIGHEST_RANK
from corpusclean.stage import Stage
from corpusclean.tokens.model import Model


@contextmanager
def cluster_runner(
    corpus: Corpus, targets: Targets, jobs: int, progress: Progress, cluster: Any
) -> Iterator[Runner]:
    for path in (*corpus.paths, *(target.path for target in targets.streamed)):
        if is_stream(path) and path != os.devnull:
            raise SettingsError(f"a cluster needs files on a shared disk, and {path} is a pipe")
    with ExitStack() as stack:
        yield _ClusterRunner(corpus, targets, progress, stack, cluster, jobs)


class _ClusterRunner:
    def __init__(
        self,
        corpus: Corpus,
        targets: Targets,
        progress: Progress,
        stack: ExitStack,
        cluster: Any,
        jobs: int,
    ) -> None:
        self._corpus, self._targets, self._progress, self._stack = corpus, targets, progress, stack
        self._inputs = _versions(corpus.paths)
        self._client = stack.enter_context(connect(cluster, jobs))

    def plan(self, stages: Sequence[Stage], model: Model) -> Plan:
        corpus, notes = self._corpus, list[str]()
        named = [name for part in (model, *stages) for name in part.files()]
        self._check_workers_see([os.path.abspath(path) for path in (*corpus.paths, *named)])
        depends_on = {
            "signature": signature_of(stages, model, corpus.languages),
            "own_stages": own_code_digest(stages),
            "inputs": self._inputs,
            "reading": corpus.readers[0].options.settings(),
            "writers": [type(target.writer).__name__ for target in self._targets.streamed],
            "examples": self._targets.wants_examples,
        }
        files = [target.path for target in self._targets.streamed if not is_stream(target.path)]
        root = f"{files[0] if files else 'corpusclean'}.parts"
        self._state = state = self._stack.enter_context(open_state(root, depends_on, notes))

        shared_corpus = state.share(corpus)
        if not state.has("ranges"):
            state.save("ranges", split(self._client, corpus, shared_corpus))
        self._ranges: list[Range] = state.load("ranges")
        self._total = sum(own.size for own in self._ranges)
        numbers = range(len(self._ranges))
        if done := sum(state.has(f"{n}.done") or state.has(f"{n}.judged") for n in numbers):
            notes.append(f"resumed from {root}, where {done} of {len(numbers)} ranges were done")
        if any(own.span is None for own in self._ranges) and len(numbers) == 1:
            notes.append("this input cannot be split, so one worker cleaned all of it")

        if size := max((stage.sample_size for stage in stages), default=0):
            call = (
                state.share((stages, model, corpus.languages)),
                self._samples(shared_corpus, size),
            )
            plan: Plan = gathered(self._client, tasks.learn, [call])[0].get()
        else:
            plan = make_plan(stages, model, corpus.languages, lambda _: Batch.of_pairs([]))
        return replace(plan, notes=(*notes, *plan.notes))

    def run(self, job: Job, staging: Staging) -> Totals:
        state = self._state
        work = state.share(tasks.Work(self._corpus, self._ranges, job))
        totals, kept = Totals(), {}
        todo = []
        for number in range(len(self._ranges)):
            if state.has(f"{number}.done"):
                done: Totals = state.load(f"{number}.done")
                totals.add(done)
                kept[number] = done.tally.kept
            else:
                todo.append(number)

        if job.ordered_stages and todo:
            repeats = self._repeats(work, job.ordered_stages)
            stages = [[at for at, ranges in enumerate(repeats) if n in ranges] for n in todo]
            calls = [(work, number, own) for number, own in zip(todo, stages, strict=True)]
            results = run_tasks(self._client, tasks.finish, calls)
        else:
            results = run_tasks(self._client, tasks.clean, [(work, number) for number in todo])
        for at, done in results:
            totals.add(done)
            kept[todo[at]] = done.tally.kept
            if not job.ordered_stages:
                self._progress(totals.tally.read, self._total)

        if _versions(self._corpus.paths) != self._inputs:
            raise InputError("the input changed while it was being cleaned")
        outputs: list[Assembly] = []
        for writer, target in enumerate(self._targets.streamed):
            parts = [Part(state.path(tasks.part_name(n, writer)), kept[n]) for n in sorted(kept)]
            outputs += assemblies(
                target, list(map(staging.place, target.paths)), parts, totals.tally
            )
        gathered(self._client, Assembly.run, [(output,) for output in outputs])
        return totals

    def _check_workers_see(self, paths: list[str]) -> None:
        """Ask the workers that are there. Any that come later find out in their first task."""
        for worker, missing in self._client.run(_missing, paths).items():
            if missing:
                raise WorkerError(
                    f"the worker {worker} cannot see {missing[0]}; it must be on a shared disk"
                )

    def _samples(self, corpus: Shared, size: int) -> list[str]:
        """Files that between them hold the sample. Each range gives only about its share."""
        share = 1.2 * (size + 100) / (self._total or 1)
        names = [f"{number}.sample" for number in range(len(self._ranges))]
        while True:
            highest_rank = min(int(share * 2**64), HIGHEST_RANK)
            calls = [
                (corpus, own, size, highest_rank, name)
                for own, name in zip(self._ranges, names, strict=True)
            ]
            if sum(gathered(self._client, tasks.draw_sample, calls)) >= size or share >= 1:
                return names
            share *= 4

    def _repeats(self, work: Shared, stages: int) -> list[set[int]]:
        """Judge every range, and then shuffle. For each ordered stage, the ranges with repeats."""
        state, ranges = self._state, self._ranges
        todo = [number for number in range(len(ranges)) if not state.has(f"{number}.judged")]
        left = sum(ranges[number].size for number in todo)
        results = run_tasks(self._client, tasks.judge, [(work, number) for number in todo])
        for at, _ in results:
            left -= ranges[todo[at]].size
            self._progress(self._total - left, self._total)

        from corpusclean.run.cluster.shuffle import find_repeats

        starts = np.array([own.start for own in ranges])
        found: list[set[int]] = []
        for stage in range(stages):
            if not state.has(name := f"shuffled{stage}"):
                state.save(
                    name, find_repeats(self._client, state, stage, starts, self._total, found)
                )
            found = [*found, state.load(name)]
        return found


def _missing(paths: list[str]) -> list[str]:
    return [path for path in paths if not os.access(path, os.R_OK)]


def _versions(paths: list[str]) -> list[tuple[str, int, int, int]]:
    versions = []
    for path in paths:
        with reading(path):
            status = os.stat(path)
        versions.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return versions
