"""The built-in stages and presets. Listing a stage gives it its options, keys and reference."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from corpusclean.errors import SettingsError, unknown_name
from corpusclean.stage import Stage
from corpusclean.stages.filters.exclude import Exclude
from corpusclean.stages.filters.language import Untranslated, WrongLanguage, WrongScript
from corpusclean.stages.filters.length import Length
from corpusclean.stages.filters.long_word import LongWord
from corpusclean.stages.filters.mismatch import Numbers, Placeholders, Urls
from corpusclean.stages.filters.noise import FewLetters, Markup, Pattern, Repetition
from corpusclean.stages.filters.ratio import CorpusRatio, Ratio
from corpusclean.stages.filters.score import Score
from corpusclean.stages.filters.token_ids import TokenIds
from corpusclean.stages.filters.trainer_quirks import TrainerQuirks
from corpusclean.stages.fixers.decoding import Entities, Mojibake, Nfc
from corpusclean.stages.fixers.moses import Detokenize, Punctuation
from corpusclean.stages.fixers.simple import Lowercase, Substitute
from corpusclean.stages.fixers.subwords import SubwordMarks, Write
from corpusclean.stages.fixers.swap import Swap
from corpusclean.stages.forms.newlines import KeepNewlines
from corpusclean.stages.forms.prompt import Prompt
from corpusclean.stages.selectors.dedup import Dedup
from corpusclean.stages.selectors.documents import Documents
from corpusclean.stages.selectors.keep_best import KeepBest

T = TypeVar("T")

# In the order that the command runs them, each with its heading in --help: fixers first, so that
# lengths and ids are those of the fixed text, and then the filters from cheap to costly.
STAGES: dict[type[Stage], str] = {
    Mojibake: "Text",
    SubwordMarks: "Text",
    Entities: "Text",
    Detokenize: "Text",
    Nfc: "Text",
    Swap: "Text",
    Punctuation: "Text",
    Substitute: "Text",
    Lowercase: "Text",
    KeepNewlines: "Text",
    Prompt: "Model",
    Length: "Length",
    Ratio: "Length",
    LongWord: "Length",
    TrainerQuirks: "Model",
    TokenIds: "Model",
    Exclude: "Selection",
    Pattern: "Noise",
    Markup: "Noise",
    Urls: "Noise",
    CorpusRatio: "Noise",
    FewLetters: "Noise",
    WrongScript: "Noise",
    Untranslated: "Noise",
    Numbers: "Noise",
    Placeholders: "Noise",
    Repetition: "Noise",
    WrongLanguage: "Noise",
    Score: "Noise",
    Dedup: "Selection",
    KeepBest: "Selection",
    Documents: "Selection",
    Write: "Model",  # stays last: the stages before it judge text, not tokens
}

DEFAULT_STAGES: tuple[type[Stage], ...] = (Length, Ratio, LongWord)

PRESETS: dict[str, Callable[[], list[Stage]]] = {
    "web": lambda: [
        Mojibake(),
        Entities(),
        Nfc(),
        Swap(),
        Length(),
        Ratio(),
        LongWord(),
        Untranslated(),
        WrongLanguage(min_odds=0.01),  # the score judges the closer calls better
        Score(),
        Dedup(),
    ],
}


def kind_of(stage: Stage | type[Stage]) -> type[Stage]:
    """The built-in class that a stage is or extends, or else its own."""
    cls = stage if isinstance(stage, type) else type(stage)
    return next((kind for kind in cls.__mro__ if kind in STAGES), cls)


def insert_in_order(stages: list[T], new: T, kind: Callable[[Any], Any] = kind_of) -> None:
    """Put a stage at its usual place. A user's own goes after the built-in filters."""
    order = list(STAGES)
    later = order[order.index(kind(new)) + 1 if kind(new) in STAGES else order.index(Dedup) :]
    stages.insert(next((at for at, s in enumerate(stages) if kind(s) in later), len(stages)), new)


def implied(stages: Iterable[Stage]) -> list[Stage]:
    stages = list(stages)
    for stage in stages:
        stage.is_implied = True
    return stages


def stage_named(name: str) -> type[Stage]:
    by_name = {stage.name: stage for stage in STAGES}
    by_reason = {reason: stage for stage in STAGES for reason in stage.advice}
    if name in by_name:
        return by_name[name]
    if name in by_reason:
        raise SettingsError(f"{name!r} is a reason; its stage is {by_reason[name].name!r}")
    raise unknown_name("stage", name, by_name)


def preset(name: str, *changes: Stage) -> list[Stage]:
    """A preset's stages, in a new list. Each change replaces the stage of its kind, or is added."""
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    changed = set(map(kind_of, changes))
    stages = [stage for stage in implied(PRESETS[name]()) if kind_of(stage) not in changed]
    for stage in changes:
        insert_in_order(stages, stage)
    return stages
