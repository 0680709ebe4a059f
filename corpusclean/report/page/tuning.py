"""What the page is told about the limits that can be moved, and about running again."""

from dataclasses import dataclass, field
from typing import NamedTuple

from corpusclean.parameters import Parameter
from corpusclean.report.sample import Drawn
from corpusclean.text.lines import Array, Mask


@dataclass
class Limit:
    """A parameter that pairs are held to. The columns have an item for each pair of the sample."""

    stage: str  # as a configuration names it
    parameter: Parameter
    flag: str | None  # a user's own stage has no option
    side: str | None  # only if the run gave each side its own
    is_maximum: bool
    values: Array
    """In the parameter's own unit, for the worse side. NaN if the pair was not measured."""
    failed: Mask
    """At the run's own setting."""
    reasons: list[str] = field(default_factory=list)
    settings: dict[str | None, float] = field(default_factory=dict)
    """For each corpus that has the stage."""
    found: set[float] = field(default_factory=set)
    """The settings that were "auto", as the stage found them."""
    added: dict[tuple[str, str], float] = field(default_factory=dict)
    """By reason and side: what the parameter counts and a finding does not, as special tokens."""
    teaches: bool = False
    """Whether a later stage learns from the pairs that pass it."""

    @property
    def name(self) -> str:
        return self.flag or f"{self.stage}.{self.parameter.name}"


class Ranking(NamedTuple):
    """The pairs of the sample that compete for one quota."""

    size: float
    is_share: bool
    reasons: list[str]
    entries: list[tuple[int, int, int]]  # each pair's rank, row and cost


class Tuning(NamedTuple):
    pairs: list[Drawn]
    limits: list[Limit]
    barred: list[str | None]
    """For each pair, a reason that rejects it whatever the limits are."""
    selector_reasons: list[str]
    """Those that depend on the other pairs, and so cannot be tried on a sample."""
    rankings: list[Ranking]
    late_reasons: list[str]
    """Those that are given after a quota is filled."""


class Command(NamedTuple):
    """Quoted for the shell."""

    options: list[tuple[str, str]]  # each under its flag
    files: list[str]


class Rerun(NamedTuple):
    typed: Command | None  # none for a caller of the library
    with_toml: Command
    toml: list[tuple[str, str | None]]
    """Each line, and the name of the limit that it sets."""
    fewest: int  # kept pairs that the held-out sets and the shards need
