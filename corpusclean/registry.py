"""Every built-in stage. Registering one gives it its options, configuration keys and reference."""

from corpusclean.filters.duplicates import Dedup, Exclude
from corpusclean.filters.length import Length
from corpusclean.filters.long_word import LongWord
from corpusclean.filters.ratio import Ratio
from corpusclean.filters.token_ids import TokenIds
from corpusclean.filters.trainer_quirks import TrainerQuirks
from corpusclean.fixers.lowercase import Lowercase
from corpusclean.fixers.write import Write
from corpusclean.stage import Stage

# In the order that the command runs them, each with its heading in --help: fixers first, so that
# lengths and ids are those of the fixed text, and then the filters from cheap to costly.
STAGES: dict[type[Stage], str] = {
    Lowercase: "Text",
    Length: "Length",
    Ratio: "Length",
    LongWord: "Length",
    TrainerQuirks: "Model",
    TokenIds: "Model",
    Exclude: "Noise",
    Dedup: "Noise",
    Write: "Model",  # stays last: the stages before it judge text, not tokens
}

DEFAULT_STAGES: tuple[type[Stage], ...] = (Length, Ratio, LongWord)
