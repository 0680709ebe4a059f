"""Every built-in stage. Registering one gives it its options, configuration keys and reference."""

from corpusclean.filters.length import Length
from corpusclean.filters.long_word import LongWord
from corpusclean.filters.ratio import Ratio
from corpusclean.fixers.lowercase import Lowercase
from corpusclean.stage import Stage

# In the order that the command runs them, each with its heading in --help: fixers first, so that
# lengths and ids are those of the fixed text, and then the filters from cheap to costly.
STAGES: dict[type[Stage], str] = {
    Lowercase: "Text",
    Length: "Length",
    Ratio: "Length",
    LongWord: "Length",
}

DEFAULT_STAGES: tuple[type[Stage], ...] = (Length, Ratio, LongWord)
