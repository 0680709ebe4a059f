"""What a run writes."""

from dataclasses import dataclass
from typing import Any

from corpusclean.formats.catalog import OutputFormat
from corpusclean.outputs.splits import HeldOut, parse_splits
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
    split: dict[str, int | str] | str | None = param(
        None,
        "Hold out sets that share no side with the rest, as in dev=2000,test=0.5%. Writes "
        "STEM.train.de, STEM.dev.de and so on.",
        flag="--split",
        metavar="NAME=N,...",
    )
    shuffle: bool = param(False, "Write the pairs in a random order.", flag="--shuffle")
    seed: int = param(
        0, "Chooses the split, the shuffle and the vocabulary's sample.", flag="--seed", low=0
    )
    origin: bool = param(
        False, "Write each pair's corpus, file and line to STEM.origin.tsv.", flag="--origin"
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
    changes: str | None = param(
        None, "Write each change to a kept pair.", flag="--changes", metavar="FILE"
    )
    cache: str | None = param(
        None,
        "Keep each corpus's finished work here, for the next build. A recipe has STEM.cache.",
        flag="--cache",
        metavar="FOLDER",
    )
    no_cache: bool = param(False, "Neither use nor write a cache.", flag="--no-cache")
    overwrite: bool = param(
        False,
        "Replace another job's files, and draw the held-out sets and the vocabulary anew.",
        flag="--overwrite",
    )
    sync: bool = param(
        True,
        "Put the outputs on the disk before they appear, against a power cut.",
        flag="--sync/--no-sync",
    )
    check: bool = param(
        False,
        "Clean nothing: show the first pairs that a run would reject or change.",
        flag="--check",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.split is not None:
            self.split = {split.name: split.size for split in self.held_out}

    @property
    def held_out(self) -> list[HeldOut]:
        return [] if self.split is None else parse_splits(self.split)

    def selecting(self) -> dict[str, Any]:
        """The settings that decide which pairs are where, as far as they are given."""
        settings = {"split": self.split, "shuffle": self.shuffle, "seed": self.seed}
        return {name: value for name, value in settings.items() if value}
