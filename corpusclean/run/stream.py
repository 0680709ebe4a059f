"""Runs a pipeline lazily over pairs that come from Python."""

from collections.abc import Callable, Generator, Iterator

from corpusclean.batch import Batch
from corpusclean.report.rejections import Rejection, rejections_of
from corpusclean.report.report import Report
from corpusclean.report.tally import Tally
from corpusclean.run.key import RunKey
from corpusclean.run.parts import Part
from corpusclean.run.plan import Plan
from corpusclean.run.reporting import report_of
from corpusclean.run.totals import Totals
from corpusclean.run.wording import for_library
from corpusclean.run.workplace import Workplace


class Batches(Iterator[Batch]):
    """Each batch's kept pairs, in order and in this process. Stages learn when it is made."""

    def __init__(self, plan: Plan, workplace: Workplace) -> None:
        self._plan, self._totals = plan, Totals()
        self._key = RunKey.of(plan.stages, plan.model, plan.languages)
        self._batches = _cleaned(plan, workplace)
        next(self._batches)

    def __next__(self) -> Batch:
        kept = next(self._batches)
        self._totals.tallies[None].add(Tally.of(kept.ledger))
        return kept

    @property
    def report(self) -> Report:
        return for_library(report_of([self._plan], [self._key], self._totals))


def _cleaned(plan: Plan, workplace: Workplace) -> Generator[Batch]:
    with workplace.driver([plan.source], plan.stages) as driver:
        parts = driver.clean([plan])
        yield Batch.of_pairs([])  # ready; and from here on, dropping the generator cleans up
        for batches in driver.executor.map(_loaded, ((part,) for part in parts)):
            yield from batches


def _loaded(part: Part) -> list[Batch]:
    return list(part.batches())


class Stream(Iterator[tuple[str, str]]):
    """The kept pairs, in order. The input is read a few thousand pairs ahead."""

    def __init__(self, batches: Batches, on_reject: Callable[[Rejection], object] | None) -> None:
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


def _pairs(batches: Batches, on_reject: Callable[[Rejection], object]) -> Iterator[tuple[str, str]]:
    for kept in batches:
        for rejection in rejections_of(kept.ledger):
            on_reject(rejection)
        # A CR in kept text is a line break that was asked for.
        yield from ((src.replace("\r", "\n"), tgt.replace("\r", "\n")) for src, tgt in kept)
