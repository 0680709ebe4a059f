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
from itertools import chain
from typing import Any

from corpusclean.batch import Batch
from corpusclean.inputs.ranges import Map, Range
from corpusclean.run import sampling, selection
from corpusclean.run.cache import Cache, Entry, reused_or_cleaned
from corpusclean.run.disk import Parked, Scratch
from corpusclean.run.engine import Engine
from corpusclean.run.executors.base import Call, Executor
from corpusclean.run.key import RunKey, content_digest
from corpusclean.run.parts import Action, Part, park
from corpusclean.run.plan import Learned, Plan
from corpusclean.run.row_languages import RowLanguages, common_languages
from corpusclean.stage import Remarks, Selector

Progress = Callable[[int, int | None], object]
"""Called with the number of pairs done, and an estimate of their total if there is one."""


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
        flows = list(map(self._own_stages, plans))
        parts = self._shared_stages(flows[0] if len(plans) == 1 else chain.from_iterable(flows))
        if learn_model:
            learn_model(parts := self._on_disk(parts))
            parts = self._shared_stages(parts)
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

    def _own_stages(self, plan: Plan) -> Iterable[Part]:
        """One corpus, up to the first selector that it shares with the others."""
        parts = self._first_section(plan, plan.take_section())
        if len(self._plans) > 1:
            parts = self._placed(plan, self._on_disk(parts))
        while plan.next_turn() == "own selector":
            parts = self._judged(self._selected(parts, [plan]), [plan])
        return parts

    def _shared_stages(self, parts: Iterable[Part]) -> Iterable[Part]:
        parts = self._judged(parts, self._plans)
        while self._plans[0].next_turn() == "shared selector":
            parts = self._judged(self._selected(parts, self._plans), self._plans)
        return parts

    def _first_section(self, plan: Plan, section: range) -> Iterable[Part]:
        """A corpus through the stages before its first selector, which is what a cache holds."""
        name = plan.source.name
        if not (entry := self._entry(plan, section)):
            return self.then(self._learn(plan, section)[1], {name: plan.engine(section)})
        if (learned := entry.learned()) is not None:
            plan.recall(learned)
        else:
            entry.store(self._learn(plan, section)[0])
        if (parts := entry.parts(self.executor)) is not None:
            self.reused[name] = len(parts), len(parts)
            plan.source.estimated_rows = sum(part.size for part in parts)
            self._advance(plan.source.estimated_rows)
            return parts
        judged = self.then(_read(plan), {name: plan.engine(section)})
        calls = ((part, entry.place(part.start, part.size)) for part in judged)
        results = list(self.with_progress(self.executor.map)(reused_or_cleaned, calls))
        self.reused[name] = sum(was_reused for _, was_reused in results), len(results)
        entry.complete(parts := [part for part, _ in results])
        return parts

    def _learn(self, plan: Plan, section: range) -> tuple[Learned, Iterable[Part]]:
        """Show the first section its sample. Also gives the parts, as a pipe is read only once."""
        if not (size := plan.sample_size(section)):
            return plan.learn(section, Batch.of_pairs([])), _read(plan)
        if plan.source.is_in_files:
            sampled, parts = _read(plan), _read(plan)
        else:
            sampled = parts = self._on_disk(_read(plan))
        return plan.learn(section, sampling.draw(sampled, size, self.executor)), parts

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
        steps: list[Action] = [_Shift(offset)]
        readers = [reader for own in self._plans for reader in own.source.readers]
        is_by_row = any(own.has_many_languages for own in self._plans)
        if not plan.has_many_languages and (is_by_row or common_languages(readers) is None):
            steps.append(RowLanguages(plan.languages))
        return [part._replace(start=part.start + offset, steps=tuple(steps)) for part in parts]

    def _judged(self, parts: Iterable[Part], plans: Sequence[Plan]) -> Iterable[Part]:
        """The parts, to go through the next section of each plan, unless that must wait."""
        sections = {plan: plan.take_section() for plan in plans if plan.next_turn() == "stages"}
        for plan, section in sections.items():
            if size := plan.sample_size(section):
                parts = self._on_disk(parts)
                own = (
                    part for part in parts if plan is self._plans[bisect(self._stops, part.start)]
                )
                plan.learn(section, sampling.draw(own, size, self.executor))
        return self.then(parts, {plan.source.name: plan.engine(s) for plan, s in sections.items()})

    def _selected(self, parts: Iterable[Part], plans: Sequence[Plan]) -> Iterable[Part]:
        """The parts, through the selector that is next in all these plans."""
        is_shared = plans[0].next_turn() == "shared selector"
        steps = {plan.source: plan.steps[plan.take_section().start] for plan in plans}
        selector = steps[plans[0].source].stage
        assert isinstance(selector, Selector)
        scopes = {
            source.name: step.scope
            for source, step in steps.items()
            if not (is_shared and selector.name in source.without)
        }
        chosen = selection.Selection(selector, scopes)
        map_ = self.with_progress(self.executor.map)
        if selector.looks_ahead or self.executor.is_remote:
            return selection.through_disk(chosen, parts, map_, self.executor, self.scratch)
        return selection.in_passing(chosen, parts, map_)

    def _on_disk(self, parts: Iterable[Part]) -> list[Part]:
        """The parts, such that they can be gone through again."""
        if isinstance(parts, list) and not any(part.steps for part in parts):
            return parts
        calls = ((part, Parked(self.scratch.new_path())) for part in parts)
        return list(self.with_progress(self.executor.map)(park, calls))


def _read(plan: Plan) -> Iterable[Part]:
    parts = plan.source.parts()
    return _with_step(parts, RowLanguages(plan.languages)) if plan.has_many_languages else parts


def _with_step(parts: Iterable[Part], step: Action) -> Iterator[Part]:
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
