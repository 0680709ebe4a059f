"""Decides which stages each corpus goes through, and refuses combinations that make no sense."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from corpusclean.errors import CorpusCleanError, InputError, SettingsError
from corpusclean.outputs.output import Output
from corpusclean.run.plan import Plan
from corpusclean.run.sources import Source
from corpusclean.stage import Phase, Stage
from corpusclean.stages.completion import around_vocabulary, complete, one_sided, with_score
from corpusclean.stages.filters.score import Score
from corpusclean.stages.selectors.documents import Documents
from corpusclean.stages.selectors.split import Split, SplitForVocabulary
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary, with_vocabulary


@dataclass(frozen=True)
class Member:
    """One corpus of a run, and its stages. A selector that several have is one object."""

    source: Source
    stages: Sequence[Stage]


@contextmanager
def about(corpus: str | None) -> Iterator[None]:
    """Name the corpus in an error."""
    try:
        yield
    except (SettingsError, InputError) as error:
        if corpus is None:
            raise
        kind: type[CorpusCleanError] = (
            InputError if isinstance(error, InputError) else SettingsError
        )
        raise kind(f"corpus {corpus}: {error}") from error


def make_plans(
    members: Sequence[Member],
    model: Model,
    output: Output,
    vocabulary: Vocabulary | None = None,
) -> list[Plan]:
    first = members[0]
    shared = [s for s in first.stages if all(id(s) in map(id, own.stages) for own in members)]
    if len({member.source.options.mono for member in members}) > 1:
        raise SettingsError("either all the corpora are one-sided (--mono), or none is")
    documents = _documents(members)
    split: list[Stage] = [Split(output.held_out, output.seed)] if output.split else []
    early_split = [SplitForVocabulary(output.held_out, output.seed)] if output.split else []
    # What is rejected later on is a hole in its document, too.
    documents_again = [Documents(own.broken) for own in documents if own.broken != "keep"]
    shared += [*documents, *split, *early_split, *documents_again]
    plans = []
    for member in members:
        with about(member.source.name):
            stages = [stage for stage in member.stages if not isinstance(stage, Documents)]
            stages, later = _completed(stages, member.source, model, output), None
            if vocabulary:
                # The file is not read yet, so any name will do.
                stages, later = around_vocabulary(stages, with_vocabulary(model, "STEM.spm"))
                stages += [*documents, *early_split]
                later = _ending(later, [*split, *documents_again])
            else:
                stages = _ending(stages, [*documents, *split, *(documents_again if split else ())])
            plans.append(Plan(member.source, stages, model, shared, later))
    return plans


def _ending(stages: list[Stage], selectors: list[Stage]) -> list[Stage]:
    """The stages and then the selectors, but for a stage that must be last."""
    return sorted([*stages, *selectors], key=lambda stage: stage.phase == Phase.LAST)


def _completed(stages: list[Stage], source: Source, model: Model, output: Output) -> list[Stage]:
    stages = with_score(stages, source.options)
    if source.options.mono:
        stages = one_sided(stages)
    has_score = any(isinstance(stage, Score) for stage in stages)
    if (output.scores or output.score_model) and not has_score and source.name is None:
        raise SettingsError("scores and their model need the stage Score, as in Score(min_score=0)")
    return complete(stages, model)


def _documents(members: Sequence[Member]) -> list[Documents]:
    listed = [stage for own in members for stage in own.stages if isinstance(stage, Documents)]
    if len({stage.broken for stage in listed}) > 1:
        raise SettingsError("broken (--broken-documents) must be the same for all the corpora")
    if any(member.source.options.documents is not None for member in members):
        return listed[:1] or [Documents()]
    if listed:
        raise SettingsError("broken (--broken-documents) needs --documents, to say where they end")
    return []
