"""The public names. Programs written against them keep working in later releases."""

from corpusclean.batch import Batch
from corpusclean.config import Config
from corpusclean.errors import (
    CorpusCleanError,
    InputError,
    OutputError,
    SettingsError,
    StageError,
    WorkerError,
)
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
from corpusclean.filters.untranslated import Untranslated
from corpusclean.filters.wrong_language import WrongLanguage
from corpusclean.fixers.entities import Entities
from corpusclean.fixers.lowercase import Lowercase
from corpusclean.fixers.mojibake import Mojibake
from corpusclean.fixers.nfc import Nfc
from corpusclean.fixers.punctuation import Punctuation
from corpusclean.fixers.substitute import Substitute
from corpusclean.fixers.write import Write
from corpusclean.formats.options import Input, Output
from corpusclean.lines import Lines
from corpusclean.pipeline import Pipeline
from corpusclean.presets import preset
from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report
from corpusclean.runners.stream import Stream
from corpusclean.stage import Filter, Fixer, Stage, Verdict
from corpusclean.tokens.model import Model
from corpusclean.version import __version__

__all__ = [
    "Batch",
    "Config",
    "CorpusCleanError",
    "CorpusRatio",
    "Dedup",
    "Entities",
    "Exclude",
    "FewLetters",
    "Filter",
    "Fixer",
    "Input",
    "InputError",
    "Length",
    "Lines",
    "LongWord",
    "Lowercase",
    "Markup",
    "Model",
    "Mojibake",
    "Nfc",
    "Numbers",
    "Output",
    "OutputError",
    "Pattern",
    "Pipeline",
    "Punctuation",
    "Ratio",
    "Rejection",
    "Repetition",
    "Report",
    "Score",
    "SettingsError",
    "Stage",
    "StageError",
    "Stream",
    "Substitute",
    "TokenIds",
    "Untranslated",
    "Urls",
    "Verdict",
    "WorkerError",
    "Write",
    "WrongLanguage",
    "WrongScript",
    "__version__",
    "preset",
]
