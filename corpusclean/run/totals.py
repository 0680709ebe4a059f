"""What a run notes of each batch once its fate is settled. Workers note, and the driver adds up."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from corpusclean.alignment.check import Observation, StepCheck, observe
from corpusclean.batch import Batch
from corpusclean.formats.base import Reader
from corpusclean.report.examples import Examples
from corpusclean.report.sample import Sample
from corpusclean.report.tally import Tally
from corpusclean.run.row_languages import common_languages


def may_be_out_of_step(readers: Sequence[Reader]) -> bool:
    """Whether the check applies. Rows of many languages have no one ratio of lengths to go by."""
    options = readers[0].options
    return not (options.mono or options.realign) and common_languages(readers) is not None


class Watch(NamedTuple):
    """What is wanted besides the counts."""

    examples: bool = False
    alignment_of: Collection[str | None] = ()  # the corpora to check for being out of step
    sample: bool = False  # for the page


@dataclass
class Observed:
    """Of one part, which is all of one corpus."""

    corpus: str | None = None
    tally: Tally = field(default_factory=Tally)
    examples: Examples = field(default_factory=Examples)
    sample: Sample = field(default_factory=Sample)
    lengths: list[Observation] = field(default_factory=list)

    def note(self, kept: Batch, watch: Watch) -> None:
        ledger = kept.ledger
        self.corpus = ledger.corpus
        self.tally.add(Tally.of(ledger))
        if watch.examples:
            self.examples.add(Examples.of(kept))
        if watch.sample:
            self.sample.add(Sample.of(ledger))
        if ledger.corpus in watch.alignment_of:
            self.lengths.append(observe(ledger))


class Totals:
    def __init__(self) -> None:
        self.tallies: dict[str | None, Tally] = defaultdict(Tally)
        self.alignment_checks: dict[str | None, StepCheck] = defaultdict(StepCheck)
        self.examples = Examples()
        self.sample = Sample()

    def add(self, observed: Observed) -> None:
        """Parts must come in order."""
        self.tallies[observed.corpus].add(observed.tally)
        self.examples.add(observed.examples)
        self.sample.add(observed.sample)
        for lengths in observed.lengths:
            self.alignment_checks[observed.corpus].add(lengths)

    def overall(self) -> Tally:
        whole = Tally()
        for tally in self.tallies.values():
            whole.add(tally)
        return whole
