"""A user's own regular expressions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import REQUIRED, param
from corpusclean.stage import Filter, Verdict
from corpusclean.text.patterns import compiled


@dataclass
class Pattern(Filter):
    """Rejects a pair with a side in which a regular expression is found."""

    patterns: tuple[str, ...] = param(
        REQUIRED,
        "Drop pairs in which this regular expression is found. Repeatable.",
        flag="--reject-pattern",
        metavar="REGEX",
    )
    side: Side = param("both", "Where --reject-pattern looks.", flag="--reject-pattern-side")

    advice: ClassVar = {"pattern": "they match a --reject-pattern"}

    def __post_init__(self) -> None:
        super().__post_init__()
        for pattern in self.patterns:
            compiled(pattern)

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            if self.side in (side, "both"):
                yield from (_search(pattern, lines.texts, side) for pattern in self.patterns)


def _search(pattern: str, texts: list[str], side: Side) -> Verdict:
    found = list(map(bool, map(compiled(pattern).search, texts)))
    return Verdict("pattern", found, side, detail=lambda _: {"pattern": pattern})
