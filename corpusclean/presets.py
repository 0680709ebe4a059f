"""Named lists of stages."""

from collections.abc import Callable

from corpusclean.errors import unknown_name
from corpusclean.filters.duplicates import Dedup
from corpusclean.filters.length import Length
from corpusclean.filters.long_word import LongWord
from corpusclean.filters.ratio import Ratio
from corpusclean.stage import Stage

PRESETS: dict[str, Callable[[], list[Stage]]] = {
    "web": lambda: [Length(), Ratio(), LongWord(), Dedup()],
}


def preset(name: str) -> list[Stage]:
    """A preset's stages, in a new list that is yours to change."""
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    return PRESETS[name]()
