"""What a run writes."""

from dataclasses import dataclass
from typing import Any

from corpusclean.errors import SettingsError
from corpusclean.formats.catalog import OutputFormat
from corpusclean.outputs.splits import HeldOut, Per, parse_splits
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
    split_per: Per | None = param(
        None, "A held-out set's size counts for each of these.", flag="--split-per"
    )
    temperature: float | None = param(
        None,
        "Repeat the smaller language pairs, or with one pair the smaller corpora, until their "
        "shares follow their sizes to the power 1/T.",
        flag="--temperature",
        metavar="T",
        low=1,
    )
    both_directions: bool = param(False, "Write each pair both ways.", flag="--both-directions")
    shuffle: bool = param(False, "Write the pairs in a random order.", flag="--shuffle")
    seed: int = param(
        0,
        "Chooses the split, the shuffle, a weight's share and the vocabulary's sample.",
        flag="--seed",
        low=0,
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
        elif self.split_per:
            raise SettingsError("split_per (--split-per) needs --split, to say what to hold out")

    @property
    def held_out(self) -> list[HeldOut]:
        return [] if self.split is None else parse_splits(self.split)

    def selecting(self) -> dict[str, Any]:
        """The settings that decide which pairs are where, as far as they are given."""
        names = "split", "split_per", "temperature", "both_directions", "shuffle", "seed"
        return {name: value for name in names if (value := getattr(self, name))}
