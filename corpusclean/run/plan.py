"""A pipeline made ready for one corpus."""

from __future__ import annotations

import copy
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from corpusclean.batch import Batch
from corpusclean.errors import CorpusCleanError, StageError
from corpusclean.formats.base import Languages
from corpusclean.run.engine import Engine, Step, guarded
from corpusclean.run.row_languages import language_pairs
from corpusclean.run.sampling import thinned
from corpusclean.run.sources import Source
from corpusclean.stage import Context, Fixer, Form, Phase, Remarks, Selector, Stage
from corpusclean.tokens.model import Model

Turn = Literal["stages", "own selector", "shared selector", "nothing"]


class Learned(NamedTuple):
    """What preparing some stages on a sample gave."""

    steps: dict[int, Step]
    remarks: Remarks


class Plan:
    """The selectors cut the stages into sections, each of which is one pass over the corpus.

    Stages are prepared at once, so that a mistake shows before any work. Only those that learn
    from the corpus wait until their section is next.
    """

    def __init__(
        self,
        source: Source,
        stages: Sequence[Stage],
        model: Model,
        shared: Collection[Stage] = (),
        after_vocabulary: Sequence[Stage] | None = None,
    ) -> None:
        """`shared` are the selectors that see every corpus. If a vocabulary is to be learned, the
        stages that need it are apart, and wait for `prepare_with`."""
        self.source, self.stages = source, [*stages, *(after_vocabulary or ())]
        self.model = model
        self.first_model = model if after_vocabulary is None else Model()
        self.languages: Languages = source.readers[0].languages
        self.has_many_languages = any(reader.has_many_languages for reader in source.readers)
        self.remarks = copy.deepcopy(source.remarks)
        self.steps = [Step(*own) for own in zip(self.stages, _scopes(self.stages), strict=True)]
        self._shared = set(map(id, shared))
        self._waiting_for_model = self._later = range(len(stages), len(self.stages))
        cuts = {at for at, stage in enumerate(self.stages) if isinstance(stage, Selector)}
        borders = sorted({0, *cuts, *(at + 1 for at in cuts), len(stages), len(self.stages)})
        self.sections = [range(*own) for own in pairwise(borders)]
        """Runs of stages that judge each pair alone, and between them each selector by itself."""
        if 0 in cuts or not stages:  # the guards need a first pass all the same
            self.sections.insert(0, range(0))
        self._todo = deque(self.sections)
        self._unlearned = {at for at, own in enumerate(self.stages) if self._needs_sample(own)}
        self._prepare(range(len(stages)), self.first_model)

    def prepare_with(self, model: Model) -> None:
        """Prepare the stages that waited for a vocabulary."""
        self._prepare(self._later, model)
        self._waiting_for_model = range(0)

    def take_section(self) -> range:
        return self._todo.popleft()

    def next_turn(self) -> Turn:
        """What the first of the sections that are left is."""
        if not self._todo or self._todo[0].start in self._waiting_for_model:
            return "nothing"
        stage = self.stages[self._todo[0].start]
        if isinstance(stage, Selector):
            return "shared selector" if id(stage) in self._shared else "own selector"
        return "stages"

    def bearing_on(self, section: range) -> dict[int, Stage]:
        """The stages that decide what becomes of a pair in a section, by their places."""
        stages = enumerate(self.stages)
        return {at: stage for at, stage in stages if at in section or isinstance(stage, Form)}

    def sample_size(self, section: range) -> int:
        """How many pairs must be drawn for `learn` before the section can run."""
        waiting = (self.stages[at] for at in self._waiting(section))
        return max((stage.sample_size or 1 for stage in waiting), default=0)

    def learn(self, section: range, sample: Batch) -> Learned:
        learned = Learned({}, Remarks())
        for at in self._waiting(section):
            stage, scope, _ = self.steps[at]
            earlier = self._engine(range(section.start, min(at, section.stop)), not section.start)
            is_by_language = self.has_many_languages and stage.by_language
            shares = language_pairs(sample) if is_by_language else {0: (self.languages, sample)}
            copies = {}
            for mark, (languages, own) in shares.items():
                context = Context(languages, self.prepared_model, fix=self._fixers_before(at).judge)
                context.without = self.source.options.without
                if stage.sample_size:
                    context.sample = earlier.judge(thinned(own, stage.sample_size))
                copies[mark] = _prepared(stage, context)
                is_one_of_many = is_by_language and len(shares) > 1
                learned.remarks.add(context, "{}-{}".format(*languages) if is_one_of_many else None)
            first = next(iter(copies.values()), stage)
            step = Step(first, scope, copies if is_by_language else None)
            learned.steps[at] = self.steps[at] = step
            self._unlearned.remove(at)
        self.remarks.add(learned.remarks)
        return learned

    def recall(self, learned: Learned) -> None:
        """Take over what an earlier run learned."""
        for at, step in learned.steps.items():
            self.steps[at] = step
            self._unlearned.remove(at)
        self.remarks.add(learned.remarks)

    def engine(self, section: range) -> Engine:
        return self._engine(section, is_raw=section is self.sections[0])

    def forms(self) -> Engine:
        return Engine(self._forms(), (), self.source.options.mono)

    def last_step(self) -> Engine:
        """What gives the kept pairs the form that is written."""
        last = [step for step in self.steps if step.stage.phase == Phase.LAST]
        return Engine(guarded([*self._forms(), *last], False), (), self.source.options.mono)

    def _engine(self, section: range, is_raw: bool) -> Engine:
        steps = [
            step
            for step in (self.steps[at] for at in section)
            if not isinstance(step.stage, Form) and step.stage.phase != Phase.LAST
        ]
        return Engine(guarded(steps, is_raw), self._forms(), self.source.options.mono)

    def _forms(self) -> tuple[Step, ...]:
        ready = (step for at, step in enumerate(self.steps) if at not in self._unlearned)
        return tuple(step for step in ready if isinstance(step.stage, Form))

    def _needs_sample(self, stage: Stage) -> bool:
        return bool(stage.sample_size) or (self.has_many_languages and stage.by_language)

    def _waiting(self, section: range) -> list[int]:
        """Forms come first, wherever they are listed, as any section may look through them."""
        forms = [at for at in sorted(self._unlearned) if isinstance(self.stages[at], Form)]
        return forms + [at for at in section if at in self._unlearned and at not in forms]

    def _prepare(self, places: range, model: Model) -> None:
        self.prepared_model = copy.copy(model)
        self.prepared_model.prepare(self.languages, self.remarks.note)
        for at in places:
            if at not in self._unlearned:
                context = Context(
                    self.languages, self.prepared_model, fix=self._fixers_before(at).judge
                )
                self.steps[at] = self.steps[at]._replace(stage=_prepared(self.stages[at], context))
                self.remarks.add(context)

    def _fixers_before(self, stop: int) -> Engine:
        ready = (self.steps[at] for at in range(stop) if at not in self._unlearned)
        return Engine(guarded([step for step in ready if isinstance(step.stage, Fixer)]))


def _scopes(stages: Sequence[Stage]) -> Iterator[str]:
    """`length`, and for a second of its kind `length_2`."""
    seen: Counter[str] = Counter()
    for stage in stages:
        seen[stage.name] += 1
        yield stage.name + (f"_{seen[stage.name]}" if seen[stage.name] > 1 else "")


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
