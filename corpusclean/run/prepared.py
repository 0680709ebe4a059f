"""One corpus's stages, made ready to run."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import CorpusCleanError, StageError
from corpusclean.formats.spec import Languages
from corpusclean.language.tags import standard_tag
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.engine import BothWays, Engine, Step, guarded
from corpusclean.run.plan import Plan, about
from corpusclean.run.row_languages import language_pairs
from corpusclean.run.sampling import thinned
from corpusclean.stage import Context, Fixer, Form, Phase, Remarks, Stage
from corpusclean.stages.registry import STAGES
from corpusclean.tokens.model import Model

Neighbours = Callable[[Languages, int], Batch]
"""Gives up to so many pairs of the job's other corpora of these languages, as they were read."""


class Prepared:
    """Stages are prepared at once, so that a mistake shows before any work.

    Only those that learn from the corpus, or that need a vocabulary yet to be learned, wait.
    """

    def __init__(
        self,
        plan: Plan,
        corpus: NamedCorpus,
        folder: Callable[[str], str | None],
        codes: dict[str, str],
        shared: dict[object, dict[object, Any]],
    ) -> None:
        """`codes` has the one spelling of each language in the job's prompts. It grows."""
        self.corpus, self._folder, self.codes = corpus, folder, codes
        self._shared = shared
        self._backward: dict[str, Step] | None = {} if plan.goes_both_ways(corpus) else None
        opened = corpus.files or corpus.readers[0]
        self.remarks = Remarks(notes=list(opened.notes), warnings=list(opened.warnings))
        self._passes, self._listed = plan.passes_of(corpus), plan.steps_of(corpus)
        self.spelt: list[Languages] = []  # as its own prompts have them, which bears on lengths
        self._ready: dict[str, Step] = {}
        works = [*(work for work, _ in self._passes), "learn the vocabulary"]
        early = self._passes[: works.index("learn the vocabulary")]
        self.first_model = Model() if plan.vocabulary else plan.model
        self.use(self.first_model, [step for _, steps in early for step in steps])

    @property
    def steps(self) -> list[Step]:
        return [self._ready.get(step.scope, step) for step in self._listed]

    def use(self, model: Model, steps: Sequence[Step] | None = None) -> None:
        """Prepare the stages that need no sample with this model: by default all that are left."""
        with about(self.corpus.name):
            self.model = copy.copy(model)
            self.model.prepare(self.corpus.languages, self.remarks.note)
            for step in self._listed if steps is None else steps:
                if step.scope not in self._ready and not self._needs_sample(step.stage):
                    context = self._context(step, self.corpus.languages)
                    self._settle(step, {None: context})
                    self.remarks.add(context)

    def provide(self, stage: Stage) -> None:
        """Put in a stage that the run has prepared for all its corpora."""
        for step in self._listed:
            if type(step.stage) is type(stage):
                self._ready[step.scope] = step._replace(stage=stage)

    def sample_size(self, steps: Sequence[Step]) -> int:
        """How many pairs must be drawn for `learn` before these steps can run."""
        return max((step.stage.sample_size or 1 for step in self._waiting(steps)), default=0)

    def learn(self, steps: Sequence[Step], sample: Batch, neighbours: Neighbours) -> None:
        for step in self._waiting(steps):
            stage = step.stage
            before = steps[: [*(other.scope for other in steps), step.scope].index(step.scope)]
            earlier = self.engine([s for s in before if s.scope in self._ready], is_raw=True)
            is_by_language = self.corpus.has_many_languages and stage.by_language
            shares = {0: (self.corpus.languages, sample)}
            if is_by_language:
                shares = language_pairs(sample)
            contexts: dict[int | None, Context] = {}
            for mark, (languages, share) in shares.items():
                context = contexts[mark if is_by_language else None] = self._context(
                    step, languages
                )
                if stage.sample_size:
                    context.sample = earlier.judge(thinned(share, stage.sample_size))
                if len(share) < stage.borrows_below:
                    borrowed = neighbours(languages, stage.sample_size)
                    if is_by_language:
                        borrowed.ledger.marks["language_pair"] = np.full(len(borrowed), mark, "u8")
                    context.neighbours = earlier.judge(borrowed)
            with about(self.corpus.name):
                self._settle(step, contexts)
            for context in contexts.values():
                pair = "{}-{}".format(*context.languages)
                self.remarks.add(context, pair if len(shares) > 1 else None)

    def _settle(self, step: Step, contexts: Mapping[int | None, Context]) -> None:
        """Prepare a step for each language pair's mark, or under None for the whole corpus."""

        def settled(contexts: Mapping[int | None, Context]) -> Step:
            copies = {mark: _prepared(step.stage, context) for mark, context in contexts.items()}
            by_language: Any = None if None in copies else copies
            return Step(next(iter(copies.values()), step.stage), step.scope, by_language)

        self._ready[step.scope] = settled(contexts)
        if self._backward is not None and isinstance(step.stage, Form):
            turned = {m: replace(c, languages=c.languages[::-1]) for m, c in contexts.items()}
            self._backward[step.scope] = settled(turned)

    def tags(self) -> list[str]:
        steps = [
            s for s in (*self._forms(), *(self._backward or {}).values()) if s.by_language != {}
        ]
        stages = (
            stage for step in steps for stage in (step.by_language or {0: step.stage}).values()
        )
        return [tag for stage in stages if isinstance(stage, Form) for tag in stage.tags()]

    def ready(self, step: Step) -> Step:
        return self._ready[step.scope]

    def engine(self, steps: Sequence[Step], is_raw: bool = False) -> Engine:
        """What judges with some steps of one pass. Text as it was read is made safe first."""
        judging = (step for step in steps if not _shapes_output(step.stage))
        engine = self._engine(guarded(list(map(self.ready, judging)), is_raw), self._forms())
        backward = None if self._backward is None else tuple(self._backward.values())
        return replace(engine, backward_forms=backward)

    def forms(self) -> Engine:
        return self._engine(self._forms())

    def last_engine(self) -> Engine:
        """What gives the kept pairs the form that is written."""
        last = [step for step in self.steps if step.stage.phase == Phase.LAST]
        forward = guarded([*self._forms(), *last], is_raw=False)
        if self._backward is None:
            return self._engine(forward)
        backward = guarded([*self._backward.values(), *last], is_raw=False)
        return BothWays(forward, backward=Engine(backward))

    def route(self) -> Iterator[Engine | Step]:
        """What a pair goes through before its last form: engines, and between them selectors."""
        for number, (work, steps) in enumerate(self._passes):
            if work == "select":
                yield from map(self.ready, steps)
            elif steps or not number:
                yield self.engine(steps, is_raw=not number)

    def _engine(self, steps: tuple[Step, ...], forms: tuple[Step, ...] = ()) -> Engine:
        return Engine(steps, forms, self.corpus.options.mono)

    def _forms(self) -> tuple[Step, ...]:
        ready = (self._ready.get(step.scope) for step in self._listed)
        return tuple(step for step in ready if step and isinstance(step.stage, Form))

    def _needs_sample(self, stage: Stage) -> bool:
        return bool(stage.sample_size) or (self.corpus.has_many_languages and stage.by_language)

    def _waiting(self, steps: Sequence[Step]) -> list[Step]:
        """Forms come first, wherever they are listed, as any pass may look through them."""
        forms = [step for step in self._listed if isinstance(step.stage, Form)]
        waiting = {step.scope: step for step in (*forms, *steps) if step.scope not in self._ready}
        return [step for step in waiting.values() if self._needs_sample(step.stage)]

    def _context(self, step: Step, languages: Languages) -> Context:
        scopes = [other.scope for other in self._listed]
        earlier = filter(None, map(self._ready.get, scopes[: scopes.index(step.scope)]))
        fixers = [other for other in earlier if isinstance(other.stage, Fixer)]
        if isinstance(step.stage, Form) and step.stage.is_prompt:
            src, tgt = (tag and self.codes.setdefault(standard_tag(tag), tag) for tag in languages)
            self.spelt.append(languages := (src, tgt))
        # A fixer that has learned from its corpus, or is the user's, is like no other.
        alike = [
            id(stage)
            if stage.sample_size or type(stage) not in STAGES
            else (repr(stage), stage.by_language and languages)
            for stage, *_ in fixers
        ]
        return Context(
            languages,
            self.model,
            fix=Engine(guarded(fixers)).judge,
            without=self.corpus.options.without,
            shared=self._shared.setdefault(tuple(alike), {}),
            folder=self._folder,
        )


def _shapes_output(stage: Stage) -> bool:
    return isinstance(stage, Form) or stage.phase == Phase.LAST


def _prepared(stage: Stage, context: Context) -> Stage:
    stage = copy.copy(stage)
    try:
        stage.prepare(context)
    except (CorpusCleanError, MemoryError):
        raise
    except Exception as error:
        message = f"the stage {stage.name} failed to prepare: {type(error).__name__}: {error}"
        raise StageError(message) from error
    return stage
