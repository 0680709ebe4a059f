"""Every built-in stage. Registering one gives it its options, configuration keys and reference."""

from corpusclean.stage import Stage
from corpusclean.stages.filters.corpus_ratio import CorpusRatio
from corpusclean.stages.filters.exclude import Exclude
from corpusclean.stages.filters.length import Length
from corpusclean.stages.filters.letters import FewLetters, WrongScript
from corpusclean.stages.filters.long_word import LongWord
from corpusclean.stages.filters.markup import Markup
from corpusclean.stages.filters.mismatch import Numbers, Urls
from corpusclean.stages.filters.pattern import Pattern
from corpusclean.stages.filters.ratio import Ratio
from corpusclean.stages.filters.repetition import Repetition
from corpusclean.stages.filters.score import Score
from corpusclean.stages.filters.token_ids import TokenIds
from corpusclean.stages.filters.trainer_quirks import TrainerQuirks
from corpusclean.stages.filters.untranslated import Untranslated
from corpusclean.stages.filters.wrong_language import WrongLanguage
from corpusclean.stages.fixers.entities import Entities
from corpusclean.stages.fixers.lowercase import Lowercase
from corpusclean.stages.fixers.mojibake import Mojibake
from corpusclean.stages.fixers.nfc import Nfc
from corpusclean.stages.fixers.punctuation import Punctuation
from corpusclean.stages.fixers.substitute import Substitute
from corpusclean.stages.fixers.write import Write
from corpusclean.stages.selectors.dedup import Dedup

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
