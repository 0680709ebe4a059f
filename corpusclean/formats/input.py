"""How a corpus is read, and what a run writes."""

import codecs
from dataclasses import dataclass
from typing import Literal

from corpusclean.errors import SettingsError
from corpusclean.parameters import Parameters, PerSide, param, per_side

Format = Literal["text", "tsv", "csv", "jsonl", "parquet", "tmx"]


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
    side_files: tuple[str, ...] = param(
        (),
        "A file with a line for each pair, to filter in step. Repeatable.",
        flag="--side-file",
        metavar="FILE",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for encoding in per_side(self.encoding):
            try:
                "a".encode(encoding)
            except (LookupError, ValueError):
                raise SettingsError(
                    f"unknown encoding {encoding!r}; try cp1252 or utf-16"
                ) from None
        if (self.src_col is None) != (self.tgt_col is None):
            raise SettingsError("give both --src-col and --tgt-col, or neither")

    @property
    def encodings(self) -> tuple[str, str]:
        src, tgt = (codecs.lookup(encoding).name for encoding in per_side(self.encoding))
        return src, tgt


@dataclass(kw_only=True)
class Output(Parameters):
    """What to write, and where."""

    stem: str | None = param(
        None,
        "Write STEM.de, STEM.en, STEM.report.json and STEM.rejected.jsonl. - is standard output.",
        flag="-o/--output",
        metavar="STEM",
    )
    src: str | None = param(None, "Write the source here.", flag="--out-src", metavar="FILE")
    tgt: str | None = param(None, "Write the target here.", flag="--out-tgt", metavar="FILE")
    format: Format | None = param(None, "Convert to this format.", flag="--out-format")
    shards: int | None = param(
        None,
        "Split the kept pairs evenly into STEM.000.de and so on.",
        flag="--shards",
        low=1,
        high=100_000,
    )
    report: str | None = param(None, "Write the report here.", flag="--report", metavar="FILE")
    rejected: str | None = param(
        None, "Write the rejections here.", flag="--rejected", metavar="FILE"
    )
    html: str | None = param(
        None, "Write a page that shows what was dropped.", flag="--html", metavar="FILE"
    )
    scores: str | None = param(
        None, "Write each pair's quality score and its parts.", flag="--scores", metavar="FILE"
    )
    score_model: str | None = param(
        None, "Save what the quality score learns.", flag="--save-score-model", metavar="FILE"
    )
    check: bool = param(
        False,
        "Clean nothing: show the first pairs that a run would reject or change.",
        flag="--check",
    )
