"""Pairs that the corpus has already had, and pairs that leak from a test set."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np

from corpusclean.batch import SIDES, Batch, Finding, scramble
from corpusclean.errors import InputError
from corpusclean.filters.validity import invalid_lines
from corpusclean.fingerprints import exact_fingerprints, loose_fingerprints
from corpusclean.formats.line_reader import LineReader
from corpusclean.lines import Array, Ints, Lines
from corpusclean.parameters import param
from corpusclean.stage import Context, Filter, FirstOnly, Verdict

_SGML_SEGMENT = re.compile(r"^\s*<seg\b[^<>]*>|</seg>\s*$")


@dataclass
class Dedup(FirstOnly):
    """Keeps only the first of equal pairs, at up to 34 bytes of memory for each distinct one."""

    by: Literal["pair", "src", "tgt"] = param(
        "pair", "What must be equal for a duplicate.", flag="--dedup-by"
    )
    loose: bool = param(
        False, "Ignore case, spacing and punctuation in duplicates.", flag="--dedup-loose"
    )

    switch = "--dedup"
    advice: ClassVar = {
        "duplicate": "crawls and subtitles repeat a lot; or a file may have been joined twice"
    }

    @property
    def finding(self) -> Finding:
        return Finding("duplicate", "both" if self.by == "pair" else self.by)

    def keys(self, batch: Batch) -> Array:
        fingerprints = loose_fingerprints if self.loose else exact_fingerprints
        if self.by != "pair":
            return fingerprints(batch.src if self.by == "src" else batch.tgt)
        # Scrambling one side keeps a pair apart from its reverse, and copies from each other.
        keys: Array = scramble(fingerprints(batch.src)) ^ fingerprints(batch.tgt)
        return keys


@dataclass
class Exclude(Filter):
    """Rejects a pair if either side is in a test set, ignoring case, spacing and punctuation."""

    test_sets: tuple[str, ...] = param(
        (),
        "Drop pairs with a side that is a line of this file. Repeatable.",
        flag="--exclude",
        metavar="FILE",
        is_file=True,
    )

    advice: ClassVar = {"excluded": "an --exclude file may be the corpus itself, or a part of it"}

    def prepare(self, context: Context) -> None:
        rows = [np.zeros((0, 4), np.uint64)]
        for number, path in enumerate(self.test_sets):
            for fingerprints, lines in _test_set(path):
                origins = np.column_stack((np.full(len(lines), number), lines)).astype(np.uint64)
                rows.append(np.hstack((fingerprints, origins)))
        table = np.concatenate(rows)
        # Stable, so that a search finds a sentence's first file and line.
        self._high, self._low, self._file, self._line = table[
            table[:, 0].argsort(stable=True)
        ].T.copy()

    def check(self, batch: Batch) -> Iterator[Verdict]:
        if not len(self._high):
            return
        for side, lines in zip(SIDES, batch.sides, strict=True):
            high, low = loose_fingerprints(lines).T
            at = np.searchsorted(self._high, high).clip(max=len(self._high) - 1)
            leaked = (self._high[at] == high) & (self._low[at] == low)
            yield Verdict("excluded", leaked, side, detail=partial(self._origin, at))

    def _origin(self, at: Ints, row: int) -> dict[str, Any]:
        return {"file": self.test_sets[self._file[at[row]]], "line": int(self._line[at[row]])}


def _test_set(path: str) -> Iterator[tuple[Array, Ints]]:
    """The fingerprints of a file's sentences, with their line numbers.

    Each field of a tab-separated line is a sentence too, and WMT's `<seg>` tags are passed over.
    """
    with closing(LineReader(path)) as reader:
        first = 1
        while raw := reader.take(reader.available()):
            lines = Lines.of_block(raw.with_lf_ends()[0])
            for row in np.flatnonzero(lines.measure(invalid_lines)):
                raise InputError(f"{path}, line {first + row}: not UTF-8; convert the file first")
            numbered = [
                (" ".join(words), number)
                for number, text in enumerate(lines.texts, first)
                for sentence in dict.fromkeys([_SGML_SEGMENT.sub("", text), *text.split("\t")])
                if (words := sentence.replace("\ufeff", "").split())
            ]
            sentences = Lines.of_texts([sentence for sentence, _ in numbered])
            yield loose_fingerprints(sentences), np.array([n for _, n in numbered], np.int64)
            first += len(raw)
