"""A model's settings call for checks, whichever stages were listed."""

from collections.abc import Sequence

from corpusclean.errors import SettingsError
from corpusclean.stage import Fixer, Stage
from corpusclean.stages.filters.exclude import Exclude
from corpusclean.stages.filters.length import Length
from corpusclean.stages.filters.long_word import LongWord
from corpusclean.stages.filters.ratio import Ratio
from corpusclean.stages.filters.token_ids import TokenIds
from corpusclean.stages.filters.trainer_quirks import TrainerQuirks
from corpusclean.stages.fixers.write import Write
from corpusclean.tokens.model import Model, has_ids, trainer_of

# In the order of their reasons.
_CHECKS = (Length, Ratio, LongWord, TrainerQuirks, TokenIds)
_MODEL_CHECKS = (Length, TrainerQuirks, TokenIds)


def complete(stages: Sequence[Stage], model: Model) -> list[Stage]:
    """The stages, with those that the model needs and they lack. Repeating this changes nothing.

    Leaks, lengths and ids must be those of the text that is written, so `Exclude` and the model's
    checks are moved behind the last fixer, and `Write` to the end.
    """
    writers = [stage for stage in stages if isinstance(stage, Write)]
    if len(writers) > 1:
        raise SettingsError("a pipeline can have only one write stage")
    stages = [stage for stage in stages if not isinstance(stage, Write)]
    moved = (Exclude,) if model == Model() else (Exclude, *_MODEL_CHECKS)
    fixed = max((i + 1 for i, stage in enumerate(stages) if isinstance(stage, Fixer)), default=0)
    head = [stage for stage in stages[:fixed] if not isinstance(stage, moved)]
    tail = [stage for stage in stages[:fixed] if isinstance(stage, moved)] + stages[fixed:]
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
    return head + tail + writers
