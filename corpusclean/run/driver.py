"""Takes the parts of a job's corpora through the passes of its plan.

Nothing runs until its result is needed. Actions pile up on each part, and a worker runs them all in
one go: for a selector, for a sample, or lastly to write. The text goes to disk only for the cache
or for what must look ahead, and then once: later decisions pile up on it like any other action.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from corpusclean.batch import Batch
from corpusclean.formats.spec import Languages
from corpusclean.inputs.ranges import Map, Range
from corpusclean.run import sampling, selection
from corpusclean.run.corpus import NamedCorpus, UnreadParts
from corpusclean.run.engine import BothWays, Engine, Step
from corpusclean.run.executors.base import Call, Executor
from corpusclean.run.parts import Action, Part, spill
from corpusclean.run.plan import Pass, Plan
from corpusclean.run.prepared import Neighbours, Prepared
from corpusclean.run.row_languages import RowLanguages, common_languages, language_pairs, pair_name
from corpusclean.run.storage.cache import Cache
from corpusclean.run.storage.key import RunKey, content_digest
from corpusclean.run.storage.spill import Scratch, SpillFile
from corpusclean.stage import Form, Selector

Progress = Callable[[int, int | None], object]
"""Called with the number of pairs done, and an estimate of their total if there is one."""

Learner = Callable[[Iterable[Part]], Iterable[Part]]
"""Is given the parts, and gives them back: on disk, if it had to go through them."""


@dataclass
class Driver:
    plan: Plan
    prepared: Sequence[Prepared]
    keys: Sequence[RunKey]
    executor: Executor
    scratch: Scratch
    cache: Cache | None = None
    progress: Progress | None = None
    is_wanted: Callable[[Part], bool] | None = field(init=False, default=None)
    """If only some parts are of interest, and no other's verdicts bear on them."""
    uncached: list[str] = field(init=False, default_factory=list)
    """Why some work is never reused."""

    def __post_init__(self) -> None:
        self._by_name = {prepared.corpus.name: prepared for prepared in self.prepared}
        self._unread = {c.name: UnreadParts(c, self.executor, self.scratch) for c in self._corpora}
        self._contents: dict[str | None, object] = {}
        self._samples: dict[tuple[str | None, int], SpillFile] = {}
        self._rows_done = 0

    @property
    def _corpora(self) -> Sequence[NamedCorpus]:
        return self.plan.corpora

    def clean(self, learners: Mapping[str, Learner] | None = None) -> Iterable[Part]:
        """The parts of all the corpora, with every step that they have yet to go through.

        `learners` do the passes that neither judge nor select, by the name of their work.
        """
        flows = []
        for corpus in self._corpora:
            first, *later = self.plan.separate[corpus.name]
            parts = self._first_pass(self._by_name[corpus.name], first.steps[corpus.name])
            flows.append(self._through(later, parts, {}))
        parts = self._through(self.plan.shared, self._joined(flows), learners or {})
        engines = {name: prepared.last_engine() for name, prepared in self._by_name.items()}
        return self.then(parts, engines)

    def then(self, parts: Iterable[Part], engines: Mapping[str | None, Engine]) -> Iterable[Part]:
        """The parts, each to go through its corpus's engine."""
        if not any(engine.steps or isinstance(engine, BothWays) for engine in engines.values()):
            return parts
        self.executor.share(step := _Judge(engines))
        is_wanted = self.is_wanted or bool
        return (part.then(step) if is_wanted(part) else part for part in parts)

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
            estimates = [unread.estimated_rows or 0 for unread in self._unread.values()]
            self.progress(self._rows_done, sum(estimates) if all(estimates) else None)

    def _first_pass(self, prepared: Prepared, steps: Sequence[Step]) -> Iterable[Part]:
        """A corpus through the stages before its first selector, which is nearly all the work."""
        corpus, unread = prepared.corpus, self._unread[prepared.corpus.name]
        parts: Iterable[Part] = unread
        lenders: list[NamedCorpus] = []
        if size := prepared.sample_size(steps):
            if corpus.is_in_files:
                sample = self._sample(corpus, size)
            else:  # a pipe is read only once
                sample = sampling.draw(parts := self.spilled(unread), size, self.executor)
            prepared.learn(steps, sample, self._neighbours(corpus, lenders))

        def judged() -> Iterable[Part]:
            unread.find_ranges()
            return self.then(parts, {corpus.name: prepared.engine(steps, is_raw=True)})

        if not (self.cache and corpus.is_in_files):
            return judged()
        # Any pass may look through the forms.
        forms = [stage for stage in self.plan.stages_of(corpus) if isinstance(stage, Form)]
        stages = [*(step.stage for step in steps), *forms]
        key = RunKey.of(stages, prepared.first_model, corpus.languages)
        if key.unknown:
            self.uncached.append(key.unknown)
            return judged()
        decisive = (
            key.signature,
            prepared.spelt,
            self.plan.goes_both_ways(corpus),
            list(map(self._content, (corpus, *lenders))),
        )
        map_ = self.with_progress(self.executor.map)
        if (done := self.cache.parts(corpus.name, decisive, judged, map_)) is None:
            return judged()
        if unread.estimated_rows is None:  # none had to be read
            unread.estimated_rows = sum(part.size for part in done)
            self._advance(unread.estimated_rows)
        return done

    def _content(self, corpus: NamedCorpus) -> object:
        """All that decides a corpus's pairs as they are read."""
        if corpus.name not in self._contents:
            files = [reader.paths for reader in corpus.readers]
            settings = corpus.options.settings(), corpus.languages, corpus.has_many_languages
            digest = content_digest([*corpus.paths, *corpus.aid_paths], self.executor)
            self._contents[corpus.name] = corpus.name, files, settings, corpus.aid_settings, digest
        return self._contents[corpus.name]

    def _sample(self, corpus: NamedCorpus, size: int) -> Batch:
        """Of a corpus in files, as it is read."""

        def draw() -> Batch:
            return sampling.draw(self._unread[corpus.name].find_ranges(), size, self.executor)

        if self.cache:
            return self.cache.remembered("a sample", (size, self._content(corpus)), draw)
        if len(self._corpora) == 1:
            return draw()
        if (key := (corpus.name, size)) not in self._samples:  # others may borrow from it
            self._samples[key] = self.scratch.new_file().store(draw())
        sample: Batch = self._samples[key].load()
        return sample

    def _neighbours(self, corpus: NamedCorpus, lenders: list[NamedCorpus]) -> Neighbours:
        """The most trusted corpora are listed first, so they lend first. `lenders` gets them."""

        def neighbours(languages: Languages, size: int) -> Batch:
            wanted, shares = pair_name(languages), list[Batch]()
            for other in self._corpora if all(languages) else ():
                is_alike = other.has_many_languages or pair_name(other.languages) == wanted
                if other is corpus or not (other.is_in_files and is_alike):
                    continue
                lenders.append(other)
                found = [(other.languages, self._sample(other, size))]
                if other.has_many_languages:
                    found = list(language_pairs(found[0][1]).values())
                shares += [share for tags, share in found if pair_name(tags) == wanted]
                if sum(map(len, shares)) >= size:
                    break
            return sampling.thinned(sampling.gathered(shares or [Batch.of_pairs([])]), size)

        return neighbours

    def _through(
        self, passes: Sequence[Pass], parts: Iterable[Part], learners: Mapping[str, Learner]
    ) -> Iterable[Part]:
        for work, steps in passes:
            if work == "judge":
                parts = self._judged(parts, steps)
            elif work == "select":
                parts = self._selected(parts, steps)
            else:
                parts = learners[work](parts)
        return parts

    def _judged(
        self, parts: Iterable[Part], steps: Mapping[str | None, Sequence[Step]]
    ) -> Iterable[Part]:
        engines = {}
        for name, prepared in ((name, self._by_name[name]) for name in steps):
            if size := prepared.sample_size(steps[name]):
                parts = self.spilled(parts)
                sample = sampling.draw((p for p in parts if p.corpus == name), size, self.executor)
                prepared.learn(steps[name], sample, self._neighbours(prepared.corpus, []))
            engines[name] = prepared.engine(steps[name])
        return self.then(parts, engines)

    def _selected(
        self, parts: Iterable[Part], steps: Mapping[str | None, Sequence[Step]]
    ) -> Iterable[Part]:
        if not steps:  # every corpus is left out of it
            return parts
        name, (step,) = next(iter(steps.items()))
        selector = self._by_name[name].ready(step).stage
        assert isinstance(selector, Selector)
        scopes = {name: only.scope for name, (only,) in steps.items()}
        chosen = selection.Selection(selector, scopes)
        map_ = self.with_progress(self.executor.map)
        if selector.looks_ahead or self.executor.is_remote or isinstance(parts, list):
            return selection.through_disk(chosen, parts, map_, self.executor, self.scratch)
        return selection.in_passing(chosen, parts, map_)

    def _joined(self, flows: Sequence[Iterable[Part]]) -> Iterable[Part]:
        """The corpora end to end. Where their languages differ, each row is marked with its own."""
        is_by_row = self.plan.output.both_directions
        if len(flows) == 1 and not is_by_row:
            return flows[0]
        readers = [reader for corpus in self._corpora for reader in corpus.readers]
        is_by_row |= any(corpus.has_many_languages for corpus in self._corpora)
        is_by_row |= common_languages(readers) is None

        def parts() -> Iterator[Part]:
            before = 0
            for corpus, flow in zip(self._corpora, flows, strict=True):
                actions: list[Action] = [_Shift(offset := before)]
                if is_by_row and not corpus.has_many_languages:
                    actions.append(RowLanguages(corpus.languages))
                for part in flow:
                    before += part.size
                    yield part._replace(
                        start=part.start + offset, actions=(*part.actions, *actions)
                    )

        return list(parts()) if all(isinstance(flow, list) for flow in flows) else parts()

    def spilled(self, parts: Iterable[Part]) -> list[Part]:
        """The parts, such that they can be gone through again. A list of parts always is."""
        if isinstance(parts, list):
            return parts
        calls = ((part, self.scratch.new_file()) for part in parts)
        return list(self.with_progress(self.executor.map)(spill, calls))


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
