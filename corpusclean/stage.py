"""What a stage is. Stages know nothing of files, processes or the command line."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDE_CODES, Details, Findings, Side
from corpusclean.parameters import Parameter, Parameters
from corpusclean.report.tally import Tally
from corpusclean.text.lines import Array, Ints, Lines, Mask
from corpusclean.tokens.model import Model

Need = Literal["line breaks", "system turn", "new names"]


class Phase(IntEnum):
    """What text a stage must see, which decides where in a pipeline it may stand."""

    RAW = 0
    """If it comes first, the text before its white space is normalised."""
    ANY = 1
    FIXED = 2
    """The text after the last fixer."""
    AS_WRITTEN = 3
    """The text as the model will read it: after the last fixer, and in its prompt."""
    LAST = 4
    """Nothing may follow, as it leaves no text to judge."""


@dataclass(frozen=True)
class Verdict:
    """Which pairs of a batch fail one test.

    `failed` and `value` have an item for each pair; `limit` has too, or is one number. `detail`
    is called with a failed pair's position in the batch, for anything more worth saying; or it
    holds a column for each thing to say.
    """

    reason: str
    failed: Mask | list[bool]
    side: Side = "both"
    value: Array | list[float] | None = None
    limit: Array | float | None = None
    detail: Callable[[int], Mapping[str, Any]] | Mapping[str, Array] | None = None

    def findings(self, batch: Batch, at: Ints) -> Findings:
        """The ledger's entry for the pairs at these positions."""
        values, limits = (
            None if column is None else np.broadcast_to(column, len(batch))[at]
            for column in (self.value, self.limit)
        )
        details: Details | None = None
        if isinstance(self.detail, Mapping):
            details = {name: column[at] for name, column in self.detail.items()}
        elif self.detail:
            details = list(map(self.detail, at.tolist()))
        sides = np.full(len(at), SIDE_CODES.index(self.side), np.int8)
        return Findings(self.reason, batch.rows[at], sides, values, limits, details)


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

    def add(self, other: Remarks, about: str | None = None) -> None:
        """Take over the remarks on one corpus or language pair."""
        for say, messages in (self.note, other.notes), (self.warn, other.warnings):
            for message in messages:
                say(f"{about}: {message}" if about else message)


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
    without: Collection[str] = ()
    """The checks that the user has switched off for this corpus."""
    neighbours: Batch = field(default_factory=lambda: Batch.of_pairs([]))
    """For a corpus of fewer pairs than the stage's `borrows_below`: a sample of the job's other
    corpora of its language pair, likewise through the earlier stages."""
    shared: dict[object, Any] = field(default_factory=dict)
    """The same for all the job's corpora whose earlier fixers are alike: for what is costly."""
    folder: Callable[[str], str | None] = lambda key: None
    """A folder for what the stage has worked out, which every worker can see. With a cache, the
    next build gets the same folder for the same key. It may hold data only, never pickles."""


class Stage(Parameters):
    """The base of all stages. Only a selector's verdict on a pair depends on other pairs."""

    name: str
    """Names the stage in configurations and reports. By default, the class's name in snake case."""

    switch: ClassVar[str | None] = None
    """An option without a value that adds the stage to the command's pipeline."""

    advice: ClassVar[Mapping[str, str]] = {}
    """For each reason that the stage gives, what to say if it takes a large share: no guess."""

    phase: ClassVar[Phase] = Phase.ANY

    by_language: ClassVar[bool] = False
    """Whether `prepare` depends on the languages, so that each language pair needs its own copy."""

    needs_two_sides: ClassVar[bool] = False
    """Whether it compares the sides, and so cannot run on one-sided text."""

    limits: ClassVar[Mapping[str, str]] = {}
    """For each reason that compares a value with a limit, the parameter that sets the limit."""

    is_preliminary: ClassVar[bool] = False
    """Whether a plan adds it only to serve a later stage, whose settings it follows."""

    cache_key: str | None = None
    """A stage of your own is cached only if it has one. Change it whenever the stage's verdicts
    would change for the same parameters, such as with its code or its model."""

    is_implied = False
    """Whether it came with a preset or by default, and so may be left out where it cannot run."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    @property
    def sample_size(self) -> int:
        """How many pairs of the corpus `prepare` wants to learn from."""
        return 0

    @property
    def borrows_below(self) -> int:
        """A corpus with fewer pairs than this is also shown its `Context.neighbours`."""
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

    def needs(self) -> Mapping[Need, str]:
        """What the output must be able to hold, each with the setting that asks for it."""
        return {}

    def artifacts(self) -> dict[str, Callable[[], bytes]]:
        """The files that the prepared stage can save, by the field of `Output` that names each."""
        return {}


class Fixer(Stage):
    """A stage that rewrites text. The engine normalises white space again after it."""

    def fix(self, lines: Lines, side: Side) -> Lines:
        """One side's lines after the fix: usually `lines.rewrite(fix, where=suspects)`."""
        raise NotImplementedError

    def fix_pairs(self, batch: Batch) -> tuple[Lines, Lines]:
        """Both sides after the fix. A fixer that must see them together overrides this."""
        return self.fix(batch.src, "src"), self.fix(batch.tgt, "tgt")


class Limit(NamedTuple):
    """The setting that decides one of a filter's verdicts."""

    parameter: Parameter
    is_maximum: bool
    needed: Array
    """For each pair, the setting that just lets it through; infinite if none would."""


class Filter(Stage):
    """A stage that measures pairs and compares them with a limit."""

    fatal: ClassVar[Collection[str]] = ()
    """The reasons that stand for a crash of the trainer, and not just for a poor pair."""

    def check(self, batch: Batch) -> Iterable[Verdict]:
        """A verdict for each test. A pair is rejected for the first that it fails."""
        raise NotImplementedError

    def measure(self, batch: Batch) -> Iterable[Verdict]:
        """The same verdicts with every value exact, where `check` passes over sure cases."""
        return self.check(batch)

    def limit_of(self, verdict: Verdict) -> Limit | None:
        """None unless the verdict is a plain comparison of its values with one parameter."""
        parameter, values = self._parameter_of(verdict), np.asarray(verdict.value)
        if parameter is None or verdict.limit is None or values.dtype.kind not in "iuf":
            return None
        failed = np.asarray(verdict.failed, np.bool_)
        is_maximum = np.array_equal(values > verdict.limit, failed)
        is_minimum = np.array_equal(values < verdict.limit, failed)
        if is_maximum and is_minimum:  # every value is at the limit
            is_maximum = parameter.name.startswith(("max", "most"))
        return (
            Limit(parameter, is_maximum, values.astype(float)) if is_maximum or is_minimum else None
        )

    def crashes(self, verdict: Verdict) -> Mask:
        """Which pairs would stop the trainer, even in a held-out set."""
        return np.asarray(verdict.failed, np.bool_) & (verdict.reason in self.fatal)

    def _parameter_of(self, verdict: Verdict) -> Parameter | None:
        """As `limits` declares. Without those, the one plain field that equals the limit."""
        if name := self.limits.get(verdict.reason):
            return self.parameter(name)
        plain = [parameter for parameter in self.parameters() if not parameter.help]
        equal = [field for field in plain if repr(getattr(self, field.name)) == repr(verdict.limit)]
        return equal[0] if len(equal) == 1 else None


class Form(Stage):
    """A stage that gives text the form that is written, such as a prompt around it.

    Wherever it is listed, only the writers and the stages of the phase `AS_WRITTEN` see its work.
    That is not normalised, and in it CR stands for a line break.
    """

    is_prompt: ClassVar[bool] = False
    """Whether it tells the model its task, and so which languages a pair is in."""

    @property
    def names_target(self) -> bool:
        """Whether the text that it adds follows the target's language."""
        return False

    def tags(self) -> list[str]:
        """What the prepared stage puts in the text that a vocabulary must keep whole."""
        return []

    def shape(self, batch: Batch) -> Batch:
        raise NotImplementedError


Locate = Callable[[Ints], dict[str, Array]]
"""Gives columns of `line`, and perhaps of `file` and `corpus`, for positions in the run."""


class Quota(NamedTuple):
    """Of each `group` in a selector's table, the rows of lowest `rank` stay, up to this `cost`."""

    size: float
    is_share: bool  # of the group's whole cost


class Selector(Stage):
    """A stage that decides with the whole corpus in view, from a few numbers for each pair.

    Those travel as tables, made by `table`: arrays of records with a `position` each. If they have
    a `key`, only rows of equal key bear on each other, and `decide` may be shown just some keys.
    A selector is shown no sample.
    """

    @property
    def looks_ahead(self) -> bool:
        """Whether a decision depends on later pairs. The corpus then waits on disk."""
        return True

    @property
    def needs_score(self) -> bool:
        return False

    @property
    def quota(self) -> Quota | None:
        """With one, the page can tell how the selector would answer to other limits."""
        return None

    def collect(self, batch: Batch) -> Array:
        """The table for one batch. This runs in a worker."""
        raise NotImplementedError

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        """A table of decisions for each one given. To look ahead, go through them again."""
        raise NotImplementedError

    def cited(self, decision: Array) -> Ints:
        """The positions that `apply` will want to locate."""
        return np.zeros(0, np.int64)

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterable[Verdict]:
        """Turn a batch's share of the decisions into verdicts and marks. This runs in a worker."""
        raise NotImplementedError


def table(position: Ints, **columns: Array) -> Array:
    columns = {"position": position, **columns}
    rows = np.empty(len(position), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        rows[name] = column
    return rows


PairFunction = Callable[[str, str], object]


class FunctionFilter(Filter):
    """A user's function of two strings, true for a pair to keep. Its name is the reason."""

    def __init__(self, function: PairFunction) -> None:
        self.function = function
        named = getattr(function, "func", function)  # sees through functools.partial
        self.name = getattr(named, "__name__", type(named).__name__).strip("<>")
        self.cache_key = getattr(function, "cache_key", getattr(named, "cache_key", None))

    def settings(self) -> dict[str, Any]:
        return dict(getattr(self.function, "keywords", {}))

    def check(self, batch: Batch) -> Iterable[Verdict]:
        answers = [self.function(src, tgt) for src, tgt in batch]
        if isinstance(answers[0], tuple):
            raise TypeError("a function says whether to keep a pair; to rewrite it, use a Fixer")
        for kind in set(map(type, answers)):
            if issubclass(kind, float | np.floating):
                raise TypeError(
                    "a function must return True to keep a pair and False to drop it, not a "
                    "number; compare it with a limit, or give it to Score(function=...)"
                )
        yield Verdict(self.name, [not keep for keep in answers])
