"""Every built-in stage. Registering one gives it its options, configuration keys and reference."""

from corpusclean.filters.corpus_ratio import CorpusRatio
from corpusclean.filters.dedup import Dedup
from corpusclean.filters.exclude import Exclude
from corpusclean.filters.length import Length
from corpusclean.filters.letters import FewLetters, WrongScript
from corpusclean.filters.long_word import LongWord
from corpusclean.filters.markup import Markup
from corpusclean.filters.mismatch import Numbers, Urls
from corpusclean.filters.pattern import Pattern
from corpusclean.filters.ratio import Ratio
from corpusclean.filters.repetition import Repetition
from corpusclean.filters.score import Score
from corpusclean.filters.token_ids import TokenIds
from corpusclean.filters.trainer_quirks import TrainerQuirks
from corpusclean.filters.untranslated import Untranslated
from corpusclean.filters.wrong_language import WrongLanguage
from corpusclean.fixers.entities import Entities
from corpusclean.fixers.lowercase import Lowercase
from corpusclean.fixers.mojibake import Mojibake
from corpusclean.fixers.nfc import Nfc
from corpusclean.fixers.punctuation import Punctuation
from corpusclean.fixers.substitute import Substitute
from corpusclean.fixers.write import Write
from corpusclean.stage import Stage

# In the order that the command runs them, each with its heading in --help: fixers first, so that
# lengths and ids are those of the fixed text, and then the filters from cheap to costly.
STAGES: dict[type[Stage], str] = {
    Mojibake: "Text",
    Entities: "Text",
    Nfc: "Text",
    Punctuation: "Text",
    Substitute: "Text",
    Lowercase: "Text",
    Length: "Length",
    Ratio: "Length",
    LongWord: "Length",
    TrainerQuirks: "Model",
    TokenIds: "Model",
    Exclude: "Noise",
    Pattern: "Noise",
    Markup: "Noise",
    Urls: "Noise",
    CorpusRatio: "Noise",
    FewLetters: "Noise",
    WrongScript: "Noise",
    Untranslated: "Noise",
    Numbers: "Noise",
    Repetition: "Noise",
    WrongLanguage: "Noise",
    Score: "Noise",
    Dedup: "Noise",
    Write: "Model",  # stays last: the stages before it judge text, not tokens
}

DEFAULT_STAGES: tuple[type[Stage], ...] = (Length, Ratio, LongWord)


def insert_in_order(stages: list[Stage], new: Stage) -> None:
    """Put a stage at its usual place. A user's own goes after the built-in filters."""
    order = list(STAGES)
    later = order[order.index(type(new)) + 1 :] if type(new) in STAGES else [Dedup, Write]
    stages.insert(next((at for at, s in enumerate(stages) if type(s) in later), len(stages)), new)
