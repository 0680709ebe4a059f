"""Takes the parts of one or more corpora through their stages.

Nothing runs until its result is needed. Steps pile up on each part, and a worker runs them all in
one go: for a selector, for a sample, or lastly to write. Only a selector that looks ahead, and the
cache, put the corpus on disk in between.
"""

from __future__ import annotations

from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from corpusclean.batch import Batch
from corpusclean.corpus.ranges import Map, Range
from corpusclean.run import sampling, selection
from corpusclean.run.cache import Cache, Entry, reused_or_cleaned
from corpusclean.run.disk import Parked, Scratch
from corpusclean.run.engine import Engine
from corpusclean.run.executors.base import Call, Executor
from corpusclean.run.key import RunKey, content_digest
from corpusclean.run.parts import Part, Step, park
from corpusclean.run.plan import Plan
from corpusclean.run.row_languages import RowLanguages, common_languages
from corpusclean.run.sources import Source
from corpusclean.stage import Remarks, Selector

Progress = Callable[[int, int | None], object]
"""Called with the number of pairs done, and an estimate of their total if there is one."""

Parts = Callable[[], Iterable[Part]]
"""Gives the parts as they stand. Some can be asked for only once."""


@dataclass
class Driver:
    executor: Executor
    scratch: Scratch
    cache: Cache | None = None
    progress: Progress | None = None
    remarks: Remarks = field(default_factory=Remarks)
    cache_notes: list[str] = field(default_factory=list)
    reused: dict[str | None, tuple[int, int]] = field(default_factory=dict)
    """By corpus: how many of its parts came from the cache, and how many it has."""
    _plans: Sequence[Plan] = ()
    _stops: list[int] = field(default_factory=list)  # where each corpus of a recipe ends
    _rows_done: int = 0

    def clean(
        self, plans: Sequence[Plan], learn_model: Callable[[Sequence[Part]], None] | None = None
    ) -> Iterable[Part]:
        """The parts of all the corpora, with every step that they have yet to go through.

        `learn_model` is shown the corpus when only the stages that wait for it are left.
        """
        self._plans = plans
        for plan in plans:
            plan.source.plan(self.executor, self.scratch)
        todo = {plan: deque(plan.sections) for plan in plans}
        flows = [self._own_stages(plan, todo[plan]) for plan in plans]
        parts = flows[0] if len(plans) == 1 else chain.from_iterable(flows)
        parts = self._shared_stages(parts, todo)
        if learn_model:
            learn_model(parts := self._on_disk(parts))
            parts = self._shared_stages(parts, todo)
        return self.then(parts, {plan.source.name: plan.last_step() for plan in plans})

    def then(self, parts: Iterable[Part], engines: Mapping[str | None, Engine]) -> Iterable[Part]:
        """The parts, each to go through its corpus's engine."""
        if not any(engine.steps for engine in engines.values()):
            return parts
        self.executor.share(step := _Judge(engines))
        return _with_step(parts, step)

    def with_progress(self, map_: Map) -> Map:
        """A map over calls that begin with a part, which counts those that are read just now."""

        def counting(function: Callable[..., Any], calls: Iterable[Call]) -> Iterator[Any]:
            sizes: deque[int] = deque()

            def noted(call: Call) -> Call:
                sizes.append(call[0].size if isinstance(call[0].source, Range) else 0)
                return call

            for result in map_(function, map(noted, calls)):
                self._advance(sizes.popleft())
                yield result

        return counting

    def _advance(self, rows: int) -> None:
        if rows and self.progress:
            self._rows_done += rows
            estimates = [plan.source.estimated_rows or 0 for plan in self._plans]
            self.progress(self._rows_done, sum(estimates) if all(estimates) else None)

    def _own_stages(self, plan: Plan, todo: deque[range]) -> Iterable[Part]:
        """One corpus, up to the first selector that it shares with the others."""
        parts = self._first_section(plan, todo.popleft())
        if len(self._plans) > 1:
            parts = self._placed(plan, self._on_disk(parts))
        while plan.next_turn(todo) == "own selector":
            parts = self._judged(self._selected(parts, plan, todo.popleft()), {plan: todo})
        return parts

    def _shared_stages(
        self, parts: Iterable[Part], todo: Mapping[Plan, deque[range]]
    ) -> Iterable[Part]:
        first = self._plans[0]
        parts = self._judged(parts, todo)
        while first.next_turn(todo[first]) == "shared selector":
            section, *_ = (own.popleft() for own in todo.values())
            parts = self._judged(self._selected(parts, first, section), todo)
        return parts

    def _first_section(self, plan: Plan, section: range) -> Iterable[Part]:
        source, entry = plan.source, self._entry(plan, section)
        read: Parts = source.parts
        if plan.has_many_languages:
            read = partial(_read_with, source, RowLanguages(plan.languages))
        if entry and (learned := entry.learned()) is not None:
            plan.recall(learned)
        else:
            sample = Batch.of_pairs([])
            if size := plan.sample_size(section):
                if not source.is_in_files:
                    read = self._on_disk(read()).copy
                sample = sampling.draw(read(), size, self.executor)
            learned = plan.learn(section, sample)
            if entry:
                entry.store(learned)
        if entry and (parts := entry.parts(self.executor)) is not None:
            self.reused[source.name] = len(parts), len(parts)
            source.estimated_rows = sum(part.size for part in parts)
            self._advance(source.estimated_rows)
            return parts
        judged = self.then(read(), {source.name: plan.engine(section)})
        if not entry:
            return judged
        calls = ((part, entry.place(part.start, part.size)) for part in judged)
        results = list(self.with_progress(self.executor.map)(reused_or_cleaned, calls))
        self.reused[source.name] = sum(was_reused for _, was_reused in results), len(results)
        entry.complete(parts := [part for part, _ in results])
        return parts

    def _entry(self, plan: Plan, section: range) -> Entry | None:
        source = plan.source
        if not self.cache or not source.is_in_files:
            return None
        stages = plan.bearing_on(section)
        key = RunKey.of(list(stages.values()), plan.first_model, plan.languages)
        if key.unhashable:
            self.cache_notes.append(
                f"{key.unhashable} cannot be hashed, so its work is never reused"
            )
            return None
        files = [reader.paths for reader in source.readers]
        content = content_digest(source.paths, self.executor)
        settings = source.options.settings(), plan.has_many_languages, list(stages)
        return self.cache.entry(
            key.digest(source.name, files, content, settings), source.name, self.executor
        )

    def _placed(self, plan: Plan, parts: list[Part]) -> list[Part]:
        """A corpus's parts, behind those of the corpora before it."""
        offset = self._stops[-1] if self._stops else 0
        self._stops.append(offset + sum(part.size for part in parts))
        steps: list[Step] = [_Shift(offset)]
        readers = [reader for own in self._plans for reader in own.source.readers]
        is_by_row = any(own.has_many_languages for own in self._plans)
        if not plan.has_many_languages and (is_by_row or common_languages(readers) is None):
            steps.append(RowLanguages(plan.languages))
        return [part._replace(start=part.start + offset, steps=tuple(steps)) for part in parts]

    def _judged(self, parts: Iterable[Part], todo: Mapping[Plan, deque[range]]) -> Iterable[Part]:
        """The parts, to go through the next section of each plan, unless that must wait."""
        ready = (plan for plan, own in todo.items() if plan.next_turn(own) == "stages")
        sections = {plan: todo[plan].popleft() for plan in ready}
        for plan, section in sections.items():
            if size := plan.sample_size(section):
                parts = self._on_disk(parts)
                own = (
                    part for part in parts if plan is self._plans[bisect(self._stops, part.start)]
                )
                plan.learn(section, sampling.draw(own, size, self.executor))
        return self.then(parts, {plan.source.name: plan.engine(s) for plan, s in sections.items()})

    def _selected(self, parts: Iterable[Part], plan: Plan, section: range) -> Iterable[Part]:
        selector = plan.steps[section.start].stage
        assert isinstance(selector, Selector)
        chosen = selection.Selection(selector, self._scopes(plan, section))
        map_ = self.with_progress(self.executor.map)
        if selector.looks_ahead or self.executor.is_remote:
            return selection.through_disk(chosen, parts, map_, self.executor, self.scratch)
        return selection.in_passing(chosen, parts, map_)

    def _scopes(self, plan: Plan, section: range) -> dict[str | None, str]:
        """The corpora that a selector is for, and what each one's plan calls it."""
        selector = plan.stages[section.start]
        return {
            own.source.name: step.scope
            for own in self._plans
            for stage, step in zip(own.stages, own.steps, strict=True)
            if stage is selector and stage.name not in own.source.without
        }

    def _on_disk(self, parts: Iterable[Part]) -> list[Part]:
        """The parts, such that they can be gone through again."""
        if isinstance(parts, list) and not any(part.steps for part in parts):
            return parts
        calls = ((part, Parked(self.scratch.new_path())) for part in parts)
        return list(self.with_progress(self.executor.map)(park, calls))


def _read_with(source: Source, step: Step) -> Iterator[Part]:
    return _with_step(source.parts(), step)


def _with_step(parts: Iterable[Part], step: Step) -> Iterator[Part]:
    return (part.then(step) for part in parts)


@dataclass(frozen=True)
class _Judge:
    engines: Mapping[str | None, Engine]

    def __call__(self, batch: Batch) -> Batch:
        engine = self.engines.get(batch.ledger.corpus)
        return engine.judge(batch) if engine else batch


@dataclass(frozen=True)
class _Shift:
    rows: int

    def __call__(self, batch: Batch) -> Batch:
        batch.ledger.start += self.rows
        return batch
