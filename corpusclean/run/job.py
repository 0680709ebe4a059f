"""The work that is done for each chunk, wherever it is done."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from corpusclean.batch import Batch
from corpusclean.files.staging import Staging
from corpusclean.formats.base import Writer
from corpusclean.formats.chunk import Chunk
from corpusclean.report.examples import Examples
from corpusclean.report.rejections import rejections_of
from corpusclean.report.tally import Tally
from corpusclean.run.engine import Engine
from corpusclean.run.plan import Plan
from corpusclean.stage import FirstOnly, Stage
from corpusclean.tokens.model import Model

Progress = Callable[[int, int | None], object]
"""Called with the number of pairs done, and an estimate of their total if there is one."""


@dataclass
class Totals:
    tally: Tally = field(default_factory=Tally)
    examples: Examples = field(default_factory=Examples)

    def add(self, other: Totals) -> None:
        self.tally.add(other.tally)
        self.examples.add(other.examples)


@dataclass(frozen=True)
class Outcome:
    totals: Totals
    rendered: list[bytes]  # for each writer


@dataclass(frozen=True)
class Job:
    engine: Engine
    writers: tuple[Writer, ...]
    keeps_examples: bool = False

    @property
    def ordered_stages(self) -> int:
        """How many stages need a runner's word between `judge` and `finish`."""
        return sum(isinstance(step, FirstOnly) for step in self.engine.steps)

    def workers(self, jobs: int) -> int:
        return 1 if any(step.uses_all_cores for step in self.engine.steps) else jobs

    def judge(self, chunk: Chunk) -> Batch:
        return self.engine.judge(chunk.parse())

    def finish(self, judged: Batch) -> Outcome:
        kept = judged.survivors()
        totals = Totals(Tally.of(kept.ledger))
        if self.keeps_examples:
            totals.examples = Examples.of(kept, rejections_of(kept.ledger))
        return Outcome(totals, [writer.render(kept) for writer in self.writers])

    def clean(self, chunk: Chunk) -> Outcome:
        return self.finish(self.judge(chunk))


class Runner(Protocol):
    """Takes a corpus through a job, on this machine or on a cluster."""

    def plan(self, stages: Sequence[Stage], model: Model) -> Plan: ...

    def run(self, job: Job, staging: Staging) -> Totals: ...
