"""Where a run does its work: which executor, which scratch folder, which cache."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from corpusclean.errors import InputError, SettingsError
from corpusclean.files import line_reader
from corpusclean.files.streams import is_stream
from corpusclean.run.cache import Cache
from corpusclean.run.disk import Scratch
from corpusclean.run.driver import Driver, Progress
from corpusclean.run.executors.base import Executor, available_cores
from corpusclean.run.sources import Source
from corpusclean.stage import Stage

_MOST_JOBS = 1024


@dataclass(frozen=True)
class Workplace:
    jobs: int | None = 1  # None is one for each core
    cluster: Any = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= _MOST_JOBS:
            raise SettingsError(f"jobs (-j) must be from 1 to {_MOST_JOBS}, not {self.jobs}")

    @contextmanager
    def driver(
        self,
        sources: Sequence[Source],
        stages: Sequence[Stage] = (),
        outputs: Sequence[str] = (),
        cache: str | None = None,
        may_write: bool = True,
    ) -> Iterator[Driver]:
        """A driver for these corpora. It is an error if their files change meanwhile."""
        inputs = [path for source in sources for path in source.paths]
        versions = {path: _version(path) for path in inputs if not is_stream(path)}
        # An output's disk has room for the corpus, which TMPDIR often has not.
        beside = next((path for path in outputs if not is_stream(path)), None)
        is_for_resuming = self.cluster is not None and not cache
        if self.cluster is not None:
            for path in filter(is_stream, (*inputs, *outputs)):
                if path != os.devnull:
                    raise SettingsError(
                        f"a cluster needs files on a shared disk, and {path} is a pipe"
                    )
            beside = beside or "corpusclean"
            cache = cache or (f"{beside}.parts" if may_write else None)
        with ExitStack() as stack:
            scratch = stack.enter_context(closing(Scratch(beside)))
            scratch.remove_leftovers()
            named = [*inputs, *(path for stage in stages for path in stage.files())]
            executor = self._executor(stack, sources, stages, scratch, named)
            kept = Cache(cache, is_read_only=not may_write) if cache else None
            driver = Driver(executor, scratch, kept, self.progress)
            if driver.cache and may_write:
                stack.callback(driver.cache.remove, only_if_empty=True)
            try:
                yield driver
            finally:
                # This also explains any other error, and the cache must not keep what was read.
                if changed := [path for path in versions if _version(path) != versions[path]]:
                    if driver.cache:
                        driver.cache.discard_used()
                    raise InputError(f"{changed[0]} changed while it was being cleaned")
            if driver.cache and may_write:
                _close_cache(driver, driver.cache, is_for_resuming)

    def _executor(
        self,
        stack: ExitStack,
        sources: Sequence[Source],
        stages: Sequence[Stage],
        scratch: Scratch,
        inputs: list[str],
    ) -> Executor:
        jobs = self.jobs or available_cores()
        if self.cluster is not None:
            from corpusclean.run.executors.cluster import Cluster, connect

            return Cluster(stack.enter_context(connect(self.cluster, jobs)), scratch, inputs)
        if jobs == 1 or _is_small(sources) or any(stage.uses_all_cores for stage in stages):
            return Executor()
        from corpusclean.run.executors.pool import Pool

        return stack.enter_context(closing(Pool(jobs)))


def _is_small(sources: Sequence[Source]) -> bool:
    sizes = (os.path.getsize(path) for source in sources for path in source.paths)
    return all(source.is_in_files for source in sources) and sum(sizes) <= line_reader.BLOCK_BYTES


def _version(path: str) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _close_cache(driver: Driver, cache: Cache, is_for_resuming: bool) -> None:
    note, had_others = driver.remarks.note, cache.prune()
    if is_for_resuming:
        done, total = map(sum, zip((0, 0), *driver.reused.values(), strict=True))
        if done:
            note(f"resumed from {cache.root}, where {done} of {total} ranges were done")
        elif had_others:
            note(f"{cache.root} was made from other inputs or settings, so it was not resumed")
        cache.remove()
        return
    reused = [
        (name or "the corpus") + ("" if done == total else f" ({done} of {total} ranges)")
        for name, (done, total) in driver.reused.items()
        if done
    ]
    driver.cache_notes.append(
        f"reused {', '.join(reused) or 'nothing'} from the cache in {cache.root} "
        f"({cache.size() / 1e6:,.1f} MB); --no-cache turns it off, and it is safe to delete"
    )
