"""Named lists of stages."""

from collections.abc import Callable

from corpusclean.errors import unknown_name
from corpusclean.filters.duplicates import Dedup
from corpusclean.filters.length import Length
from corpusclean.filters.long_word import LongWord
from corpusclean.filters.ratio import Ratio
from corpusclean.filters.score import Score
from corpusclean.filters.untranslated import Untranslated
from corpusclean.filters.wrong_language import WrongLanguage
from corpusclean.fixers.entities import Entities
from corpusclean.fixers.mojibake import Mojibake
from corpusclean.fixers.nfc import Nfc
from corpusclean.stage import Stage

PRESETS: dict[str, Callable[[], list[Stage]]] = {
    "web": lambda: [
        Mojibake(),
        Entities(),
        Nfc(),
        Length(),
        Ratio(),
        LongWord(),
        Untranslated(),
        WrongLanguage(min_odds=0.01),  # the score judges the closer calls better
        Score(),
        Dedup(),
    ],
}


def preset(name: str) -> list[Stage]:
    """A preset's stages, in a new list that is yours to change."""
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    return PRESETS[name]()
