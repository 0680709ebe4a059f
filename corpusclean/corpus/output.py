"""What a run writes."""

from dataclasses import dataclass

from corpusclean.formats.catalog import OutputFormat
from corpusclean.parameters import Parameters, param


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
    format: OutputFormat | None = param(None, "Convert to this format.", flag="--out-format")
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
