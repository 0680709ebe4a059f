"""Named lists of stages."""

from collections.abc import Callable

from corpusclean.errors import unknown_name
from corpusclean.stage import Stage
from corpusclean.stages.filters.length import Length
from corpusclean.stages.filters.long_word import LongWord
from corpusclean.stages.filters.ratio import Ratio
from corpusclean.stages.filters.score import Score
from corpusclean.stages.filters.untranslated import Untranslated
from corpusclean.stages.filters.wrong_language import WrongLanguage
from corpusclean.stages.fixers.entities import Entities
from corpusclean.stages.fixers.mojibake import Mojibake
from corpusclean.stages.fixers.nfc import Nfc
from corpusclean.stages.fixers.swap import Swap
from corpusclean.stages.registry import implied, insert_in_order, kind_of
from corpusclean.stages.selectors.dedup import Dedup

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


def preset(name: str, *changes: Stage) -> list[Stage]:
    """A preset's stages, in a new list. Each change replaces the stage of its kind, or is added."""
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    stages = [own for own in implied(PRESETS[name]()) if kind_of(own) not in map(kind_of, changes)]
    for stage in changes:
        insert_in_order(stages, stage)
    return stages
