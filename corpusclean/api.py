"""The public names. Programs written against them keep working in later releases."""

from corpusclean.batch import Batch
from corpusclean.errors import (
    CorpusCleanError,
    InputError,
    OutputError,
    SettingsError,
    StageError,
    WorkerError,
)
from corpusclean.formats.input import Input
from corpusclean.outputs.output import Output
from corpusclean.pipeline import Cleaned, Pipeline
from corpusclean.report.explanation import Explanation
from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report
from corpusclean.run.stream import Stream
from corpusclean.settings.config import Config
from corpusclean.settings.recipe import CorpusEntry
from corpusclean.stage import Filter, Fixer, Stage, Verdict
from corpusclean.stages.filters.exclude import Exclude
from corpusclean.stages.filters.language import Untranslated, WrongLanguage, WrongScript
from corpusclean.stages.filters.length import Length
from corpusclean.stages.filters.long_word import LongWord
from corpusclean.stages.filters.mismatch import Numbers, Placeholders, Urls
from corpusclean.stages.filters.noise import FewLetters, Markup, Pattern, Repetition
from corpusclean.stages.filters.ratio import CorpusRatio, Ratio
from corpusclean.stages.filters.score import Score
from corpusclean.stages.filters.token_ids import TokenIds
from corpusclean.stages.fixers.decoding import Entities, Mojibake, Nfc
from corpusclean.stages.fixers.moses import Detokenize, Punctuation
from corpusclean.stages.fixers.simple import Lowercase, Substitute
from corpusclean.stages.fixers.subwords import SubwordMarks, Write
from corpusclean.stages.fixers.swap import Swap
from corpusclean.stages.forms.newlines import KeepNewlines
from corpusclean.stages.forms.prompt import Prompt
from corpusclean.stages.registry import preset
from corpusclean.stages.selectors.dedup import Dedup
from corpusclean.stages.selectors.documents import Documents
from corpusclean.stages.selectors.keep_best import KeepBest
from corpusclean.survey.job import survey_corpora
from corpusclean.survey.results import Survey
from corpusclean.text.lines import Lines
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary
from corpusclean.version import __version__

__all__ = [
    "Batch",
    "Cleaned",
    "Config",
    "CorpusCleanError",
    "CorpusEntry",
    "CorpusRatio",
    "Dedup",
    "Detokenize",
    "Documents",
    "Entities",
    "Exclude",
    "Explanation",
    "FewLetters",
    "Filter",
    "Fixer",
    "Input",
    "InputError",
    "KeepBest",
    "KeepNewlines",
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
    "Placeholders",
    "Prompt",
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
    "SubwordMarks",
    "Survey",
    "Swap",
    "TokenIds",
    "Untranslated",
    "Urls",
    "Verdict",
    "Vocabulary",
    "WorkerError",
    "Write",
    "WrongLanguage",
    "WrongScript",
    "__version__",
    "preset",
    "survey_corpora",
]
