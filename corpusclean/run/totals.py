"""What a run notes of each batch once its fate is settled. Workers note, and the driver adds up."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.inputs.look.checks import Probe, SideWatch, probes_of
from corpusclean.report.examples import Examples
from corpusclean.report.sample import Sample
from corpusclean.report.tally import Tally
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.plan import about


class Watch(NamedTuple):
    """What is wanted besides the counts."""

    examples: bool = False
    sample: bool = False  # for the page
    probes: bool = False  # of the sides' languages


@dataclass
class Observed:
    """Of one part, which is all of one corpus."""

    corpus: str | None = None
    tally: Tally = field(default_factory=Tally)
    examples: Examples = field(default_factory=Examples)
    sample: Sample = field(default_factory=Sample)
    training_rows: int = 0  # with their repeats
    probes: list[Probe] = field(default_factory=list)

    def note(self, kept: Batch, watch: Watch) -> None:
        ledger = kept.ledger
        self.corpus = ledger.corpus
        self.tally.add(Tally.of(ledger))
        splits, copies = kept.mark("split"), kept.mark("copies")
        rows = np.ones(len(kept), np.int64) if copies is None else copies
        training = int((rows if splits is None else rows[splits == 0]).sum())
        self.training_rows += training * (1 if ledger.backward is None else 2)
        if watch.examples:
            self.examples.add(Examples.of(kept))
        if watch.sample:
            self.sample.add(Sample.of(ledger))
        if watch.probes:
            self.probes += probes_of(kept)


class Totals:
    def __init__(
        self, corpora: Sequence[NamedCorpus] = (), examples: bool = False, sample: bool = False
    ) -> None:
        watches = {corpus.name: SideWatch(corpus.readers) for corpus in corpora}
        self._sides = {name: watch for name, watch in watches.items() if watch.is_needed}
        self.watch = Watch(examples, sample, bool(self._sides))
        self.tallies: dict[str | None, Tally] = defaultdict(Tally)
        self.written: Counter[str | None] = Counter()
        self.examples = Examples()
        self.sample = Sample()

    def add(self, observed: Observed) -> None:
        """Parts must come in order."""
        self.tallies[observed.corpus].add(observed.tally)
        self.written[observed.corpus] += observed.training_rows
        self.examples.add(observed.examples)
        self.sample.add(observed.sample)
        if sides := self._sides.get(observed.corpus):
            with about(observed.corpus):
                sides.add(observed.probes)

    def overall(self) -> Tally:
        whole = Tally()
        for tally in self.tallies.values():
            whole.add(tally)
        return whole
