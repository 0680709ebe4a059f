"""Where a plan runs: on which executor, in which working folder, with which cache."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from corpusclean.errors import SettingsError
from corpusclean.files import line_reader
from corpusclean.files.streams import is_stream
from corpusclean.run.driver import Driver, Progress
from corpusclean.run.executors.base import Executor, available_cores
from corpusclean.run.plan import Plan
from corpusclean.run.prepared import Prepared
from corpusclean.run.storage.cache import Cache
from corpusclean.run.storage.key import RunKey, Versions, files_of
from corpusclean.run.storage.spill import Scratch

_MOST_JOBS = 1024


@dataclass(frozen=True)
class Execution:
    jobs: int | None = 1  # None is one for each core
    cluster: Any = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= _MOST_JOBS:
            raise SettingsError(f"jobs (-j) must be from 1 to {_MOST_JOBS}, not {self.jobs}")

    @contextmanager
    def driver(
        self,
        plan: Plan,
        scratch_folder: str | None = None,
        cache_folder: str | None = None,
        may_write: bool = True,
    ) -> Iterator[Driver]:
        """A driver with the plan's stages prepared. It is an error if a file changes meanwhile."""
        inputs = [path for corpus in plan.corpora for path in corpus.paths]
        owners = (plan.model, *plan.stages)
        named = [path for owner in owners for path in files_of(owner) if os.path.exists(path)]
        versions = Versions(inputs, named)
        if self.cluster is not None:
            refuse_pipes(inputs)
            scratch_folder = scratch_folder or os.path.abspath(f".partial-{os.urandom(4).hex()}")
        with ExitStack() as stack:
            scratch = stack.enter_context(closing(Scratch(scratch_folder)))
            cache = Cache(cache_folder, versions, not may_write) if cache_folder else None
            if cache and may_write:
                stack.enter_context(cache.opened())

            def folder(key: str) -> str | None:
                return cache.folder("a stage's own work", key) if cache else None

            try:
                codes = dict(plan.lock.codes)
                shared: dict[object, dict[object, Any]] = {}
                prepared = [
                    Prepared(plan, corpus, folder, codes, shared) for corpus in plan.corpora
                ]
                keys = [
                    RunKey.of(plan.signed_stages(c), plan.model, c.languages) for c in plan.corpora
                ]
                executor = self._executor(stack, plan, scratch, [*inputs, *named])
                yield Driver(plan, prepared, keys, executor, scratch, cache, self.progress)
            finally:
                versions.check()  # which also explains any other error

    def executor(self, stack: ExitStack, corpora: Sequence[Sequence[str]]) -> Executor:
        """Processes on this machine, if these corpora's files are worth starting them for."""
        jobs = self.jobs or available_cores()
        if jobs == 1 or _is_small(corpora):
            return Executor()
        from corpusclean.run.executors.pool import Pool

        return stack.enter_context(closing(Pool(jobs)))

    def _executor(
        self, stack: ExitStack, plan: Plan, scratch: Scratch, inputs: list[str]
    ) -> Executor:
        if self.cluster is not None:
            from corpusclean.run.executors.scheduler import connect

            client = stack.enter_context(connect(self.cluster, self.jobs or available_cores()))
            from corpusclean.run.executors.cluster import Cluster  # while the workers start

            return Cluster(client, scratch, inputs)
        if any(stage.uses_all_cores for stage in plan.stages):
            return Executor()
        return self.executor(stack, [corpus.paths for corpus in plan.corpora])


def refuse_pipes(paths: Sequence[str]) -> None:
    for path in filter(is_stream, paths):
        if path != os.devnull:
            raise SettingsError(f"a cluster needs files on a shared disk, and {path} is a pipe")


def _is_small(corpora: Sequence[Sequence[str]]) -> bool:
    paths = [path for files in corpora for path in files]
    has_size = all(corpora) and not any(map(is_stream, paths))
    return has_size and sum(map(os.path.getsize, paths)) <= line_reader.BLOCK_BYTES
