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
from corpusclean.filters.duplicates import Dedup, Exclude
from corpusclean.filters.length import Length
from corpusclean.filters.long_word import LongWord
from corpusclean.filters.ratio import Ratio
from corpusclean.filters.token_ids import TokenIds
from corpusclean.fixers.lowercase import Lowercase
from corpusclean.fixers.write import Write
from corpusclean.formats.options import Input, Output
from corpusclean.lines import Lines
from corpusclean.pipeline import Pipeline
from corpusclean.presets import preset
from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report
from corpusclean.runners.stream import Stream
from corpusclean.stage import Filter, Fixer, Verdict
from corpusclean.tokens.model import Model
from corpusclean.version import __version__

__all__ = [
    "Batch",
    "Config",
    "CorpusCleanError",
    "Dedup",
    "Exclude",
    "Filter",
    "Fixer",
    "Input",
    "InputError",
    "Length",
    "Lines",
    "LongWord",
    "Lowercase",
    "Model",
    "Output",
    "OutputError",
    "Pipeline",
    "Ratio",
    "Rejection",
    "Report",
    "SettingsError",
    "StageError",
    "Stream",
    "TokenIds",
    "Verdict",
    "WorkerError",
    "Write",
    "__version__",
    "preset",
]
