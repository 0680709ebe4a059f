"""How a corpus is read."""

import codecs
from dataclasses import dataclass
from typing import Literal

from corpusclean.errors import SettingsError
from corpusclean.parameters import Parameters, PerSide, param, per_side

Format = Literal[
    "text",
    "tsv",
    "csv",
    "jsonl",
    "chat",
    "fast_align",
    "parquet",
    "xlsx",
    "tmx",
    "xliff",
    "po",
    "wmt",
]
Check = Literal["out_of_step", "side_check", "fuzzy"]
"""What every run looks for in its input, unless it is told not to."""


@dataclass(kw_only=True)
class Input(Parameters):
    """How to read the corpus."""

    format: Format | None = param(
        None, "The input's format, if its name doesn't say.", flag="--format"
    )
    encoding: PerSide[str] = param(
        "utf-8", "The input's encoding. Output is UTF-8.", flag="--encoding", metavar="NAME"
    )
    src_col: int | str | None = param(
        None, "The source's column or key, by name or number.", flag="--src-col", metavar="COLUMN"
    )
    tgt_col: int | str | None = param(
        None, "The target's column or key, likewise.", flag="--tgt-col", metavar="COLUMN"
    )
    header: Literal["auto", "yes", "no"] = param(
        "auto", "Whether a table's first row names its columns.", flag="--header"
    )
    delimiter: str | None = param(
        None, "What separates a table's columns, such as ||.", flag="--delimiter", metavar="TEXT"
    )
    sheets: tuple[str, ...] = param(
        (), "The workbook's sheet to read. Repeatable.", flag="--sheet", metavar="NAME"
    )
    side_files: tuple[str, ...] = param(
        (),
        "A file with a line for each pair, to filter in step. Repeatable.",
        flag="--side-file",
        metavar="FILE",
    )
    score_col: int | str | None = param(
        None,
        "Take the score from this column or side file, in place of the learned one.",
        flag="--score-col",
        metavar="COLUMN",
    )
    src_lang_col: int | str | None = param(
        None, "The column with each row's source language.", flag="--src-lang-col", metavar="COLUMN"
    )
    tgt_lang_col: int | str | None = param(
        None, "The column with its target language.", flag="--tgt-lang-col", metavar="COLUMN"
    )
    documents: int | str | None = param(
        None,
        "Keep documents, which end at a blank pair or where this column changes.",
        flag="--documents",
        metavar="blank|COLUMN",
    )
    realign: bool = param(
        False,
        "Pair up the lines of two files or columns again, joining some if need be.",
        flag="--realign",
    )
    mono: bool = param(False, "The corpus is one file of text in one language.", flag="--mono")
    without: tuple[Check, ...] = param((), "The checks to leave out, as --without does.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for encoding in per_side(self.encoding):
            try:
                "a".encode(encoding)
            except (LookupError, ValueError):
                raise SettingsError(
                    f"unknown encoding {encoding!r}; try cp1252 or utf-16"
                ) from None
        if self.delimiter is not None and (
            not self.delimiter or set(self.delimiter) & set('\r\n"')
        ):
            raise SettingsError("--delimiter cannot be empty, or hold a line end or quotation mark")
        if (self.src_col is None) != (self.tgt_col is None):
            raise SettingsError("give both --src-col and --tgt-col, or neither")

    @property
    def encodings(self) -> tuple[str, str]:
        src, tgt = (codecs.lookup(encoding).name for encoding in per_side(self.encoding))
        return src, tgt
