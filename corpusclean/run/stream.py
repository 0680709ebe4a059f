"""Runs a pipeline lazily over pairs that come from Python."""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple, TypeVar

from corpusclean.batch import Batch
from corpusclean.report.rejections import Rejection, rejections_of
from corpusclean.report.report import Report
from corpusclean.run.driver import Driver
from corpusclean.run.execution import Execution
from corpusclean.run.parts import Part
from corpusclean.run.plan import Plan
from corpusclean.run.reporting import report_of
from corpusclean.run.totals import Observed, Totals, Watch
from corpusclean.run.wording import for_library
from corpusclean.text.lines import with_line_breaks

T = TypeVar("T")


class Batches(Iterator[T]):
    """What is wanted of each batch's kept pairs, in order. Stages learn when it is made.

    `extract` runs in the workers, so that they send back no more than that.
    """

    def __init__(self, plan: Plan, execution: Execution, extract: Callable[[Batch], T]) -> None:
        self._totals = Totals(plan.corpora)
        self._results = _cleaned(plan, execution, extract, self._totals.watch)
        self.driver: Driver = next(self._results)

    def __next__(self) -> T:
        extracted: T
        extracted, observed = next(self._results)
        self._totals.add(observed)
        return extracted

    @property
    def report(self) -> Report:
        return for_library(report_of(self.driver, self._totals))


def _cleaned(
    plan: Plan, execution: Execution, extract: Callable[[Batch], Any], watch: Watch
) -> Generator[Any]:
    """First the driver, and then each batch's result with what was observed of it."""
    with execution.driver(plan) as driver:
        parts = driver.clean()
        yield driver  # from here on, dropping the generator cleans up
        for results in driver.executor.map(_extracted, ((part, extract, watch) for part in parts)):
            yield from results


def _extracted(part: Part, extract: Callable[[Batch], T], watch: Watch) -> list[tuple[T, Observed]]:
    results = []
    for kept in part.batches():
        observed = Observed()
        observed.note(kept, watch)
        results.append((extract(kept), observed))
    return results


class Texts(NamedTuple):
    src: list[str]
    tgt: list[str]
    rejections: list[Rejection]


def kept_texts(kept: Batch) -> Texts:
    return Texts(with_line_breaks(kept.src), with_line_breaks(kept.tgt), rejections_of(kept.ledger))


class Stream(Iterator[tuple[str, str]]):
    """The kept pairs, in order. The input is read a few thousand pairs ahead."""

    def __init__(
        self, batches: Batches[Texts], on_reject: Callable[[Rejection], object] | None = None
    ) -> None:
        self.rejections: list[Rejection] = []
        """The rejections so far, unless `on_reject` takes them."""
        self._batches = batches
        self._pairs = _pairs(batches, on_reject or self.rejections.append)

    def __next__(self) -> tuple[str, str]:
        return next(self._pairs)

    @property
    def report(self) -> Report:
        """The report on the pairs read so far: final once the stream is exhausted."""
        return self._batches.report


def _pairs(
    batches: Batches[Texts], on_reject: Callable[[Rejection], object]
) -> Iterator[tuple[str, str]]:
    for src, tgt, rejections in batches:
        for rejection in rejections:
            on_reject(rejection)
        yield from zip(src, tgt, strict=True)
