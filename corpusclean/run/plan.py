"""Compiles a job's corpora and their stages to passes, and refuses what makes no sense."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, NamedTuple

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.addresses import is_address, without_secrets
from corpusclean.outputs.lock import Lock
from corpusclean.outputs.output import Output
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.engine import Step
from corpusclean.run.row_languages import common_languages, pair_name
from corpusclean.run.wording import for_recipe
from corpusclean.stage import Phase, Selector, Stage
from corpusclean.stages.completion import around_vocabulary, complete, one_sided, with_score
from corpusclean.stages.filters.score import Score
from corpusclean.stages.selectors.documents import Documents
from corpusclean.stages.selectors.out_of_step import OutOfStep
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary, with_vocabulary

Work = Literal["judge", "select", "learn the vocabulary", "gather the held-out sets"]
_Route = list[Stage | Work]


class Pass(NamedTuple):
    """One piece of work on all the pairs: stages that judge each alone, a selector, or learning."""

    work: Work
    steps: Mapping[str | None, tuple[Step, ...]]
    """For each corpus that takes part."""


class Plan(NamedTuple):
    corpora: tuple[NamedCorpus, ...]
    separate: Mapping[str | None, tuple[Pass, ...]]
    """What each corpus goes through alone. The first pass judges, and is what a cache holds."""
    shared: tuple[Pass, ...]
    """What they then go through together."""
    model: Model
    output: Output
    vocabulary: Vocabulary | None
    lock: Lock
    """What is kept of an earlier build."""

    def passes_of(self, corpus: NamedCorpus) -> list[tuple[Work, tuple[Step, ...]]]:
        passes = (*self.separate[corpus.name], *self.shared)
        return [(work, steps.get(corpus.name, ())) for work, steps in passes]

    def steps_of(self, corpus: NamedCorpus) -> list[Step]:
        return [step for _, steps in self.passes_of(corpus) for step in steps]

    def stages_of(self, corpus: NamedCorpus) -> list[Stage]:
        return [step.stage for step in self.steps_of(corpus)]

    def goes_both_ways(self, corpus: NamedCorpus) -> bool:
        return self.output.both_directions and not corpus.is_one_way

    def signed_stages(self, corpus: NamedCorpus) -> list[Stage]:
        """Those whose settings say what the job is, in a first build and a rebuild alike."""
        return [stage for stage in self.stages_of(corpus) if not stage.is_preliminary]

    @property
    def stages(self) -> list[Stage]:
        return [stage for corpus in self.corpora for stage in self.stages_of(corpus)]


@contextmanager
def about(corpus: str | None) -> Iterator[None]:
    """Name the corpus in an error."""
    try:
        yield
    except (SettingsError, InputError) as error:
        if corpus is not None:
            error.args = (f"corpus {corpus}: {for_recipe(str(error))}",)
        raise


def compile_plan(
    corpora: Sequence[NamedCorpus],
    model: Model,
    output: Output,
    vocabulary: Vocabulary | None = None,
    lock: Lock | None = None,
) -> Plan:
    lock = lock or Lock()
    for owner in model, *(stage for corpus in corpora for stage in corpus.stages):
        for name in filter(is_address, owner.file_names()):
            raise SettingsError(
                f"a model or vocabulary is a local file: download {without_secrets(name)}"
            )
    if len({corpus.options.mono for corpus in corpora}) > 1:
        raise SettingsError("either all the corpora are one-sided (--mono), or none is")
    if output.both_directions and corpora[0].options.mono:
        raise SettingsError("--both-directions needs two sides, and --mono has one")
    corpora = [_aided(corpus, corpora) if corpus.options.realign else corpus for corpus in corpora]
    before_vocabulary, ending = _endings(corpora, output, bool(vocabulary), lock)
    listed = [set(map(id, corpus.stages)) for corpus in corpora]
    shared = set.intersection(*listed) | set(map(id, (*before_vocabulary, *ending)))
    _check_scales(corpora, shared)
    separate, together = {}, []
    for corpus in corpora:
        with about(corpus.name):
            stages = _completed(corpus, model, output)
            route: _Route = [*stages]
            if vocabulary:
                # The file is not read yet, so any name will do.
                early, stages = around_vocabulary(stages, with_vocabulary(model, "STEM.spm"))
                route = [*early, *before_vocabulary, *stages]
        route = sorted([*route, *ending], key=_must_be_last)
        separate[corpus.name], *rest = _cut(corpus, route, shared)
        together.append(rest)
    merged = [
        Pass(alike[0].work, {name: steps for part in alike for name, steps in part.steps.items()})
        for rounds in zip(*together, strict=True)
        for alike in zip(*rounds, strict=True)
    ]
    return Plan(tuple(corpora), separate, tuple(merged), model, output, vocabulary, lock)


def _aided(corpus: NamedCorpus, corpora: Sequence[NamedCorpus]) -> NamedCorpus:
    """With readers that realign by the score's models, and by the words of the other corpora."""
    from corpusclean.alignment.reader import realigned

    if corpus.options.mono:
        raise SettingsError("--realign needs two sides, and cannot go with --mono")
    score = next((stage for stage in corpus.stages if isinstance(stage, Score)), Score())
    lenders = [
        other
        for other in (corpora if all(corpus.languages) else ())
        if other is not corpus and other.is_in_files and not other.has_many_languages
        if pair_name(other.languages) == pair_name(corpus.languages)
    ]
    neighbours = [reader for other in lenders for reader in other.readers]
    return replace(
        corpus,
        readers=realigned(corpus.readers, score.load, score.embed, neighbours),
        aid_paths=[*filter(None, [score.load]), *(p for other in lenders for p in other.paths)],
        aid_settings=[score.embed, *(other.options.settings() for other in lenders)],
    )


def _check_scales(corpora: Sequence[NamedCorpus], shared: set[int]) -> None:
    for stage in corpora[0].stages:
        if id(stage) in shared and isinstance(stage, Selector) and stage.needs_score:
            seen = (corpus for corpus in corpora if stage.name not in corpus.without)
            if len({corpus.options.score_col is None for corpus in seen}) > 1:
                raise SettingsError(
                    f"{stage.name} would rank a --score-col against learned scores, which have "
                    "a scale of their own; list it in each corpus instead"
                )


def _completed(corpus: NamedCorpus, model: Model, output: Output) -> list[Stage]:
    stages = [stage for stage in corpus.stages if not isinstance(stage, Documents)]
    stages = with_score(stages, corpus.options)
    if corpus.options.mono:
        stages = one_sided(stages)
    if _may_slip(corpus):
        selectors = [at for at, stage in enumerate(stages) if isinstance(stage, Selector)]
        stages.insert(min(selectors, default=len(stages)), OutOfStep())
    has_score = any(isinstance(stage, Score) for stage in stages)
    if (output.scores or output.score_model) and not has_score and corpus.name is None:
        raise SettingsError("scores and their model need the stage Score, as in Score(min_score=0)")
    return complete(stages, model)


def _may_slip(corpus: NamedCorpus) -> bool:
    options = corpus.options
    if options.mono or options.realign or "out_of_step" in options.without:
        return False
    # Rows of many languages have no one ratio of lengths to go by.
    return common_languages(corpus.readers) is not None


def _endings(
    corpora: Sequence[NamedCorpus], output: Output, has_vocabulary: bool, lock: Lock
) -> tuple[_Route, _Route]:
    """What all the corpora go through up to the learning of a vocabulary, and at the very end."""
    documents = _documents(corpora)
    early: _Route = [*documents]
    late: _Route = []
    # What is rejected later on is a hole in its document, too.
    holes = [stage.broken for stage in documents if stage.broken != "keep"]
    if has_vocabulary:
        late += map(Documents, holes)
    is_learned = has_vocabulary and not lock.vocabulary
    if output.split:
        from corpusclean.stages.filters.held_out_overlap import HeldOutOverlap

        split, for_vocabulary = _splits(corpora, output, lock)
        early += [for_vocabulary] * is_learned
        late += [split, *map(Documents, holes), "gather the held-out sets", HeldOutOverlap()]
        late += map(Documents, holes)
    weights = {corpus.name: corpus.weight for corpus in corpora}
    if output.temperature or output.both_directions or set(weights.values()) != {1}:
        from corpusclean.stages.selectors.mix import Mix, MixForVocabulary

        mix = weights, output.temperature or 1, 1 + output.both_directions, output.seed
        early += [MixForVocabulary(*mix)] * is_learned
        late.append(Mix(*mix))
    return ([*early, "learn the vocabulary"], late) if has_vocabulary else ([], early + late)


def _splits(corpora: Sequence[NamedCorpus], output: Output, lock: Lock) -> tuple[Stage, Stage]:
    """The split, and what tells a vocabulary of it beforehand."""
    from corpusclean.stages.selectors.split import (
        KeptSplit,
        KeptSplitForVocabulary,
        Split,
        SplitForVocabulary,
    )

    train_only = tuple(corpus.name for corpus in corpora if corpus.train_only)
    settings = output.held_out, output.seed, output.split_per, train_only
    if lock.split:
        return KeptSplit(*settings, lock), KeptSplitForVocabulary(*settings, lock)
    if len(train_only) == len(corpora):
        raise SettingsError("--split has nothing to hold out, as every corpus is train_only")
    return Split(*settings), SplitForVocabulary(*settings)


def _documents(corpora: Sequence[NamedCorpus]) -> list[Documents]:
    listed = [
        stage for corpus in corpora for stage in corpus.stages if isinstance(stage, Documents)
    ]
    if len({stage.broken for stage in listed}) > 1:
        raise SettingsError("broken (--broken-documents) must be the same for all the corpora")
    if any(corpus.options.documents is not None for corpus in corpora):
        return [Documents(listed[0].broken) if listed else Documents()]
    if listed:
        raise SettingsError("broken (--broken-documents) needs --documents, to say where they end")
    return []


def _must_be_last(item: Stage | Work) -> bool:
    return isinstance(item, Stage) and item.phase == Phase.LAST


def _leaves_out(selector: Stage, corpus: NamedCorpus) -> bool:
    """A corpus of weight 0 is never trained on, so it may not push out the pairs of another."""
    is_listed = any(selector is stage for stage in corpus.stages)
    return selector.name in corpus.without or (is_listed and not corpus.weight)


def _cut(corpus: NamedCorpus, route: _Route, shared: set[int]) -> list[tuple[Pass, ...]]:
    """The corpus's own passes; then each shared one, with the stages that follow it.

    A judging pass follows every other, if only an empty one, so that all corpora have as many.
    """
    seen: Counter[str] = Counter()
    rounds, judged = [list[Pass]()], list[Step]()
    for item in route:
        steps: tuple[Step, ...] = ()
        if isinstance(item, Stage):
            seen[item.name] += 1
            steps = (Step(item, item.name + f"_{seen[item.name]}" * (seen[item.name] > 1)),)
            if not isinstance(item, Selector):
                judged += steps
                continue
        rounds[-1].append(Pass("judge", {corpus.name: tuple(judged)}))
        judged = []
        if id(item) in shared:
            rounds.append([])
        is_left_out = isinstance(item, Stage) and id(item) in shared and _leaves_out(item, corpus)
        work = "select" if isinstance(item, Stage) else item
        rounds[-1].append(Pass(work, {} if is_left_out else {corpus.name: steps}))
    rounds[-1].append(Pass("judge", {corpus.name: tuple(judged)}))
    return list(map(tuple, rounds))
