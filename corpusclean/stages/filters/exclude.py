"""Pairs that leak from a test set."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.formats.chunk import in_groups
from corpusclean.ledger import SIDES
from corpusclean.parameters import REQUIRED, param
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Phase, Remarks, Verdict
from corpusclean.text.fingerprints import loose_fingerprints
from corpusclean.text.lines import Array, Lines

_ORIGIN = np.uint64((1 << 40) - 1)
"""These bits of a fingerprint give way to its line, counted through all the test sets."""
_PARTS_AT_ONCE, _CHARACTERS_AT_ONCE = 1 << 12, 1 << 20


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

    phase: ClassVar = Phase.FIXED
    advice: ClassVar = {"excluded": "an --exclude file may be the corpus itself, or a part of it"}

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.test_sets:
            raise SettingsError("test_sets (--exclude) needs at least one file")

    def prepare(self, context: Context) -> None:
        # The table grows in place and is sorted in place, so it is never held twice.
        table, self._starts = bytearray(), [0]
        for path in self.test_sets:
            size, last_line = len(table), 0
            for fingerprints, lines in _fingerprinted(path, context):
                last_line = max(last_line, int(lines.max(initial=0)))
                fingerprints[:, 1] &= ~_ORIGIN
                fingerprints[:, 1] |= lines + np.uint64(self._starts[-1])
                table += fingerprints.astype(">u8").tobytes()
            if len(table) == size:
                raise InputError(f"the test set {path} is empty")
            self._starts.append(self._starts[-1] + last_line)
        # Equal fingerprints are sorted by origin, so a search finds the first file and line.
        np.frombuffer(table, "S16").sort()
        self._table = np.frombuffer(table, np.uint64).reshape(-1, 2)
        if sys.byteorder == "little":
            self._table.byteswap(inplace=True)

    def check(self, batch: Batch) -> Iterator[Verdict]:
        files = np.full(len(batch), -1)
        for side, lines in zip(SIDES, batch.sides, strict=True):
            high, low = loose_fingerprints(lines).T
            found = self._table[
                np.searchsorted(self._table[:, 0], high).clip(max=len(self._table) - 1)
            ]
            leaked = (found[:, 0] == high) & (found[:, 1] ^ low <= _ORIGIN)
            origins = np.where(leaked, found[:, 1] & _ORIGIN, 1).astype(np.int64)
            file = np.searchsorted(self._starts, origins) - 1
            files = np.where(leaked & (files < 0), file, files)
            detail = {
                "file": np.array(self.test_sets, object)[file],
                "line": origins - np.array(self._starts)[file],
            }
            yield Verdict("excluded", leaked, side, detail=detail)
        batch.count("leaks", Counter(self.test_sets[number] for number in files[files >= 0]))

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        for path in self.test_sets:
            remarks.note(f"pairs found in {path}: {tally.counter('leaks')[path]:,}")
        return {}


def _fingerprinted(path: str, context: Context) -> Iterator[tuple[Array, Array]]:
    """Fingerprints with their lines' numbers: of the text as it is, and as it would be fixed.

    A test set that was held out of a crawl has the crawl's faults, which the corpus has lost.
    """
    # Their patterns are slow to compile.
    from corpusclean.leaks.paragraphs import sentences_of
    from corpusclean.leaks.sentences import sentences_in

    for numbered in sentences_in(path):
        # A line break ends a sentence, so it stays for now.
        kept = [(n, text.replace("\ufeff", "").strip().replace("\n", "\r")) for n, text in numbered]
        kept = [(number, text) for number, text in kept if text]
        if not kept:
            continue
        numbers = np.array([number for number, _ in kept], np.uint64)
        lines = _tidied([text for _, text in kept])
        as_read = loose_fingerprints(lines)
        yield as_read.copy(), numbers
        fixed = context.fix(Batch.of_lines(lines, lines))
        for side in fixed.sides:
            changed = np.flatnonzero(side.index != fixed.rows)
            rows = fixed.rows[changed]
            new = (loose_fingerprints(side.take(changed)) != as_read[rows]).any(1)
            changed, rows = changed[new], rows[new]
            yield loose_fingerprints(side.take(changed)), numbers[rows]
            kept += zip(numbers[rows].tolist(), side.take(changed).texts, strict=True)
        parts = (
            ((number, part), len(part)) for number, text in kept for part in sentences_of(text)
        )
        for group in in_groups(parts, _PARTS_AT_ONCE, _CHARACTERS_AT_ONCE):
            numbers = np.array([number for number, _ in group], np.uint64)
            yield loose_fingerprints(_tidied([part for _, part in group])), numbers


def _tidied(texts: list[str]) -> Lines:
    return Lines.of_texts([" ".join(text.split()) for text in texts])
