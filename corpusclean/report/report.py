"""The result of a run."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from corpusclean.report.rejections import Rejection

FORMAT = 1


@dataclass(frozen=True)
class Report:
    """What a run did. `read` is `kept` plus the sum of `rejected`."""

    read: int
    kept: int
    rejected: dict[str, int]
    """The number of pairs for each reason that occurred, the commonest first."""
    changed: int
    """The number of kept pairs that were rewritten."""
    fixed: dict[str, int]
    """The number of kept pairs that each fixer rewrote."""
    warnings: list[str]
    notes: list[str]
    version: str
    signature: str
    """One line that differs whenever the settings would give other text."""
    settings: dict[str, Any]
    statistics: dict[str, Any]
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    kept_files: list[str] = field(default_factory=list)
    """Those outputs that hold the kept pairs and their side files."""
    examples: dict[str, list[Rejection]] = field(default_factory=dict)
    """A seeded sample of each reason's rejections, if a page or a check was asked for."""
    first_offenders: list[Rejection] = field(default_factory=list)
    """Likewise the first pairs that were rejected or changed. Long text is cut short in both."""
    corpora: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each corpus of a recipe: its own `read`, `kept`, `rejected` and `statistics`."""
    language_pairs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Likewise `read`, `kept` and `rejected` for each language pair, if there are several."""
    written: int = 0
    """The rows in the outputs: the kept pairs with their repeats and both directions."""
    also_read: list[str] = field(default_factory=list)
    """The configuration, test sets, vocabularies and models."""
    record: dict[str, list[str]] = field(default_factory=dict)
    """The job's files, relative to the report. This says what a later run may replace."""

    def to_json(self) -> str:
        """The text of the report file: a line for each key, so that `head` shows the counts."""
        entries = {"format": FORMAT, **vars(self)}
        lines = (
            f' "{key}": {json.dumps(_plain(value), ensure_ascii=False, default=repr)}'
            for key, value in entries.items()
        )
        return "{\n" + ",\n".join(lines) + "\n}\n"


def _plain(value: Any) -> Any:
    """A value without the infinities that JSON has no numbers for."""
    if isinstance(value, Rejection):
        value = value.to_dict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def duplicates_in(statistics: Mapping[str, Any]) -> Counter[str]:
    """By the corpus whose pair was kept. A corpus may go through several dedup stages."""
    counts = (Counter(entry) for key, entry in statistics.items() if "duplicates_of" in key)
    return sum(counts, Counter())
