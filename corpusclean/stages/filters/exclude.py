"""Pairs that leak from a test set."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import SIDES, Batch
from corpusclean.corpus.sentences import sentences_in
from corpusclean.errors import InputError, SettingsError
from corpusclean.parameters import REQUIRED, param
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Remarks, Verdict
from corpusclean.text.fingerprints import loose_fingerprints
from corpusclean.text.lines import Array, Ints, Lines


@dataclass
class Exclude(Filter):
    """Rejects a pair if either side is in a test set, ignoring case, spacing and punctuation."""

    test_sets: tuple[str, ...] = param(
        REQUIRED,
        "Drop pairs with a side that is in this test set. Repeatable.",
        flag="--exclude",
        metavar="FILE",
        is_file=True,
    )

    advice: ClassVar = {"excluded": "an --exclude file may be the corpus itself, or a part of it"}

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.test_sets:
            raise SettingsError("test_sets (--exclude) needs at least one file")

    def prepare(self, context: Context) -> None:
        tables = []
        for number, path in enumerate(self.test_sets):
            rows = np.concatenate([np.zeros((0, 3), np.uint64), *_fingerprinted(path, context)])
            if not len(rows):
                raise InputError(f"the test set {path} is empty")
            tables.append(np.column_stack((rows, np.full(len(rows), number, np.uint64))))
        table = np.concatenate(tables)
        # Stable, so that a search finds a sentence's first file and line.
        table = table[table[:, 0].argsort(stable=True)]
        self._high, self._low, self._line, self._file = table.T.copy()

    def check(self, batch: Batch) -> Iterator[Verdict]:
        leaks: dict[int, int] = {}
        for side, lines in zip(SIDES, batch.sides, strict=True):
            high, low = loose_fingerprints(lines).T
            at = np.searchsorted(self._high, high).clip(max=len(self._high) - 1)
            leaked = (self._high[at] == high) & (self._low[at] == low)
            rows = np.flatnonzero(leaked)
            leaks = dict(zip(rows.tolist(), self._file[at[rows]].tolist(), strict=True)) | leaks
            yield Verdict("excluded", leaked, side, detail=partial(self._origin, at))
        batch.count("leaks", Counter(self.test_sets[number] for number in leaks.values()))

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        for path in self.test_sets:
            remarks.note(f"pairs found in {path}: {tally.counter('leaks')[path]:,}")
        return {}

    def _origin(self, at: Ints, row: int) -> dict[str, Any]:
        return {"file": self.test_sets[self._file[at[row]]], "line": int(self._line[at[row]])}


def _fingerprinted(path: str, context: Context) -> Iterator[Array]:
    """Rows of fingerprint and line number: for each sentence as it is, and as it would be fixed.

    A test set that was held out of a crawl has the crawl's faults, which the corpus has lost.
    """
    for sentences in sentences_in(path, context.languages):
        tidied = [(n, " ".join(text.replace("\ufeff", "").split())) for n, text in sentences]
        numbers = np.array([number for number, text in tidied if text], np.uint64)
        lines = Lines.of_texts([text for _, text in tidied if text])
        yield np.column_stack((loose_fingerprints(lines), numbers))
        fixed = context.fix(Batch.of_lines(lines, lines))
        for side in fixed.sides:
            changed = side.index != fixed.rows
            fingerprints = loose_fingerprints(side.take(changed))
            yield np.column_stack((fingerprints, numbers[fixed.rows[changed]]))
