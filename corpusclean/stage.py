"""What a stage is. Stages know nothing of files, processes or the command line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from corpusclean.batch import Batch, Finding, Side
from corpusclean.parameters import Parameters
from corpusclean.text.lines import Array, Lines, Mask

if TYPE_CHECKING:
    from corpusclean.report.tally import Tally
    from corpusclean.tokens.model import Model


@dataclass(frozen=True)
class Verdict:
    """Which pairs of a batch fail one test.

    `failed` and `value` have an item for each pair; `limit` has too, or is one number. `detail`
    is called with a failed pair's position in the batch, for anything more worth saying.
    """

    reason: str
    failed: Mask | list[bool]
    side: Side = "both"
    value: Array | list[float] | None = None
    limit: Array | float | None = None
    detail: Callable[[int], Mapping[str, Any]] | None = None


@dataclass(kw_only=True)
class Remarks:
    """What the user is told, in the report and the closing summary."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def warn(self, message: str) -> None:
        """For what may well make the result wrong. --quiet does not hide it."""
        if message not in self.warnings:
            self.warnings.append(message)


@dataclass
class Context(Remarks):
    """What a stage may know about the corpus before the run."""

    languages: tuple[str | None, str | None]
    model: Model
    sample: Batch = field(default_factory=lambda: Batch.of_pairs([]))
    """For a stage with a `sample_size`: seeded, spread over the corpus, in the corpus's order, and
    already through the earlier stages."""
    fix: Callable[[Batch], Batch] = Batch.survivors
    """Takes other text through the earlier fixers."""


class Stage(Parameters):
    """The base of fixers and filters. A stage's verdict on a pair depends on that pair alone."""

    name: str
    """Names the stage in configurations and reports. By default, the class's name in snake case."""

    switch: ClassVar[str | None] = None
    """An option without a value that adds the stage to the command's pipeline."""

    advice: ClassVar[Mapping[str, str]] = {}
    """For each reason that the stage gives, the likely cause if it takes a large share."""

    reads_raw_text: ClassVar[bool] = False
    """Whether the stage, if it comes first, runs before white space is normalised."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    @property
    def sample_size(self) -> int:
        """How many pairs of the corpus `prepare` wants to learn from."""
        return 0

    @property
    def uses_all_cores(self) -> bool:
        """Whether the stage runs threads of its own, and so must stay out of forked workers."""
        return False

    def prepare(self, context: Context) -> None:
        """Get ready for one run. This is called on a copy, which is then pickled to the workers."""

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        """This stage's entries in the report's statistics, from what it recorded and counted."""
        return {}


class Fixer(Stage):
    """A stage that rewrites text. The engine normalises white space again after it."""

    def fix(self, lines: Lines, side: Side) -> Lines:
        """One side's lines after the fix: usually `lines.rewrite(fix, where=suspects)`."""
        raise NotImplementedError


class Filter(Stage):
    """A stage that measures pairs and compares them with a limit."""

    def check(self, batch: Batch) -> Iterable[Verdict]:
        """A verdict for each test. A pair is rejected for the first that it fails."""
        raise NotImplementedError


class FirstOnly(Stage):
    """A stage that keeps the first of the pairs that share a key.

    It only computes keys. Which pair came first is for the runner to say, as it owns the order.
    """

    def keys(self, batch: Batch) -> Array:
        """Two 64-bit numbers for each pair, in an array of shape (pairs, 2)."""
        raise NotImplementedError

    @property
    def finding(self) -> Finding:
        raise NotImplementedError


PairFunction = Callable[[str, str], object]


class FunctionFilter(Filter):
    """A user's function of two strings, true for a pair to keep. Its name is the reason."""

    def __init__(self, function: PairFunction) -> None:
        self.function = function
        named = getattr(function, "func", function)  # sees through functools.partial
        self.name = getattr(named, "__name__", type(named).__name__).strip("<>")

    def settings(self) -> dict[str, Any]:
        return dict(getattr(self.function, "keywords", {}))

    def check(self, batch: Batch) -> Iterable[Verdict]:
        answers = [self.function(src, tgt) for src, tgt in batch]
        if isinstance(answers[0], tuple):
            raise TypeError("a function says whether to keep a pair; to rewrite it, use a Fixer")
        yield Verdict(self.name, [not keep for keep in answers])
