"""From the stages that were listed to those that run: a model or a selector may need others."""

import math
from collections.abc import Sequence
from dataclasses import fields, replace

from corpusclean.errors import SettingsError
from corpusclean.formats.input import Input
from corpusclean.stage import Fixer, Phase, Selector, Stage
from corpusclean.stages.filters.length import Length
from corpusclean.stages.filters.long_word import LongWord
from corpusclean.stages.filters.ratio import Ratio
from corpusclean.stages.filters.score import ColumnScore, Score
from corpusclean.stages.filters.token_ids import TokenIds
from corpusclean.stages.filters.trainer_quirks import TrainerQuirks
from corpusclean.stages.selectors.dedup import Dedup
from corpusclean.tokens.model import Model, has_ids, trainer_of

# In the order of their reasons.
_CHECKS = (Length, Ratio, LongWord, TrainerQuirks, TokenIds)


def complete(stages: Sequence[Stage], model: Model) -> list[Stage]:
    """The stages where their phases let them stand, with the checks that the model needs.

    Leaks, lengths and ids must be those of the text that is written. Without a model, though, a
    length may well be meant to come before a fixer. Repeating this changes nothing.
    """
    last = [stage for stage in stages if stage.phase == Phase.LAST]
    if len(last) > 1:
        raise SettingsError(f"a pipeline can have only one {last[0].name} stage")
    stages = [stage for stage in stages if stage.phase != Phase.LAST]
    late = (Phase.FIXED,) if model == Model() else (Phase.FIXED, Phase.AS_WRITTEN)
    fixed = max((i + 1 for i, stage in enumerate(stages) if isinstance(stage, Fixer)), default=0)
    head = [stage for stage in stages[:fixed] if stage.phase not in late]
    tail = [stage for stage in stages[:fixed] if stage.phase in late] + stages[fixed:]
    trainer = trainer_of(model)
    needed: dict[type[Stage], object] = {
        Length: trainer.name,
        TrainerQuirks: trainer.writes_yaml or any(trainer.reserved),
        TokenIds: has_ids(model),
    }
    for kind, is_needed in needed.items():
        if is_needed and not any(isinstance(stage, kind) for stage in tail):
            earlier = _CHECKS[: _CHECKS.index(kind)]
            after = [i + 1 for i, stage in enumerate(tail) if isinstance(stage, earlier)]
            tail.insert(max(after, default=0), kind())
    return head + tail + last


def with_score(stages: Sequence[Stage], input: Input) -> list[Stage]:
    """The stages, with the score that a selector ranks by, or that the corpus brings along."""
    stages, has_column = list(stages), input.score_col is not None
    selectors = [(at, stage) for at, stage in enumerate(stages) if isinstance(stage, Selector)]
    ranking = next((at for at, stage in selectors if stage.needs_score), None)
    scores = [at for at, stage in enumerate(stages) if isinstance(stage, Score)]
    if scores and ranking is not None and ranking < scores[0]:
        raise SettingsError(f"the stage {stages[ranking].name} needs the score listed before it")
    if not scores and (has_column or ranking is not None):
        scores = [selectors[0][0] if selectors else len(stages)]
        stages.insert(scores[0], Score(min_score=-math.inf))
    if has_column:
        given = stages[scores[0]]
        assert isinstance(given, Score)
        stages[scores[0]] = ColumnScore(**{f.name: getattr(given, f.name) for f in fields(Score)})
    for at in reversed(scores):
        score = stages[at]
        assert isinstance(score, Score)
        if score.is_given and score.min_score == "auto" and ranking is not None:
            stages[at] = score = replace(score, min_score=-math.inf)  # the selector says what stays
        # A user's scorer may be very costly, and copies of a pair would get the same score.
        if score.function and stages[at + 1 : at + 2] == [Dedup()]:
            stages[at : at + 2] = stages[at + 1], score
    return stages


def one_sided(stages: Sequence[Stage]) -> list[Stage]:
    """The stages for --mono. Those that compare sides may only have come with a preset."""
    for stage in stages:
        if stage.needs_two_sides and not stage.is_implied:
            raise SettingsError(f"the stage {stage.name} needs two sides, and --mono has one")
        if isinstance(stage, Selector) and stage.needs_score:
            scores = (other for other in stages if isinstance(other, Score))
            if all(score.needs_two_sides for score in scores):
                raise SettingsError(f"with --mono, the stage {stage.name} needs a --score-col")
    return [stage for stage in stages if not stage.needs_two_sides]


class _TooLongInWords(Length):
    """Text has no fewer pieces than words, so this drops nothing that the model could take."""

    name = "length_in_words"
    is_preliminary = True


def around_vocabulary(stages: Sequence[Stage], model: Model) -> tuple[list[Stage], list[Stage]]:
    """The stages before a vocabulary is learned, and those that need it."""
    before, after = list[Stage](), list[Stage]()
    for stage in stages:
        (after if stage.phase >= Phase.AS_WRITTEN else before).append(stage)
        if isinstance(stage, Length):
            before.append(_TooLongInWords(max_len=stage.max_len))
    return before, complete(after, model)
