"""Rejects the stretches in which each line's translation is on another line."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar
from zlib import crc32

import numpy as np

from corpusclean.alignment.screen import levels_of
from corpusclean.alignment.slips import FileCheck
from corpusclean.alignment.traits import MARKS, Counts
from corpusclean.batch import Batch
from corpusclean.ledger import SIDE_CODES, Findings
from corpusclean.report.tally import Tally
from corpusclean.stage import Locate, Remarks, Selector, Verdict
from corpusclean.text.lines import Array, Mask

MOST_STRETCHES = 1000
"""How many the report lists."""

_BLOCK = 128  # rows to a record. Blocks start at its multiples, and so are the same in every run
_RECORD = np.dtype(
    [
        ("position", np.int64),
        ("file", np.uint32),
        ("size", np.uint8),
        ("plane", np.uint8),  # 0 for the levels of length, and else a mark's number from 1
        ("values", np.uint8, (2, _BLOCK)),
    ]
)
_DECISION = np.dtype(
    [(name, np.int64) for name in ("position", "stop", "shift", "stretch", "from", "to")]
)
_SORTED_STEPS = 2 * _BLOCK  # summed changes of level. Unsorted captions have twice as much
_LEAST_SORTED_LEVEL = 38  # 16 bytes. Shorter lines are ids and words, whose marks mislead


@dataclass
class OutOfStep(Selector):
    """Rejects the pairs of a stretch in which one side has slipped against the other."""

    needs_two_sides = True
    advice: ClassVar = {"out_of_step": "--realign pairs the lines up again"}

    @property
    def looks_ahead(self) -> bool:
        return False

    def collect(self, batch: Batch) -> Array:
        """Every row counts, as a rejected one is evidence too."""
        ledger = batch.ledger
        sides, lead = (ledger.src, ledger.tgt), ledger.start % _BLOCK
        levels = _in_blocks(np.array([levels_of(lines.sizes) for lines in sides]), lead)
        records = np.zeros(len(levels), _RECORD)
        edges = np.arange(len(levels) + 1) * _BLOCK + ledger.start - lead
        edges[[0, -1]] = ledger.start, ledger.start + len(ledger)
        records["position"], records["size"], records["values"] = edges[:-1], np.diff(edges), levels
        records["file"] = crc32(os.fsencode(ledger.file or ""))
        # A part of a sorted block looks sorted too, so no block that needs marks lacks them.
        if not (is_sorted := _look_sorted(levels)).any():
            return records
        rows = np.flatnonzero(np.repeat(is_sorted, records["size"]))
        marks = np.zeros((MARKS, 2, len(ledger)), np.uint8)
        for side, lines in enumerate(sides):
            marks[:, side, rows] = Counts.of(lines.take(rows)).traits().marks
        marked = np.tile(records[is_sorted], MARKS)
        marked["plane"] = np.repeat(np.arange(MARKS) + 1, is_sorted.sum())
        marked["values"] = np.concatenate([_in_blocks(mark, lead)[is_sorted] for mark in marks])
        return np.concatenate((records, marked))

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        corpus, waiting = _CorpusCheck(), deque[Array]()
        for records in tables:
            waiting.append(records[records["plane"] == 0] if records["plane"].any() else records)
            corpus.add(records)
            while waiting and corpus.has_settled(waiting[0]):
                yield corpus.decision(waiting.popleft())
        corpus.end_file()
        yield from map(corpus.decision, waiting)

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterable[Verdict]:
        """Earlier reasons give way, as the slip is their cause."""
        if not len(decision):
            return ()
        ledger, sizes = batch.ledger, decision["stop"] - decision["position"]
        rows = np.repeat(decision["stop"] - np.cumsum(sizes) - ledger.start, sizes)
        rows += np.arange(len(rows))
        is_pair = ~ledger.passed_over()[rows]
        rows, shifts = rows[is_pair], np.repeat(decision["shift"], sizes)[is_pair]
        sides = np.full(len(rows), SIDE_CODES.index("both"), np.int8)
        ledger.reject(Findings(self.name, rows, sides, details={"shift": shifts}))
        for end in "from", "to":
            ends = decision[
                (decision[end] >= decision["position"]) & (decision[end] < decision["stop"])
            ]
            lines = ledger.line_numbers(ends[end] - ledger.start).tolist()
            for (number, shift), line in zip(
                ends[["stretch", "shift"]].tolist(), lines, strict=True
            ):
                if number < MOST_STRETCHES:
                    batch.count(
                        end, {(ledger.corpus or "", number, ledger.file or "", shift): line}
                    )
        return ()

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        stretches = []
        for key, first in sorted(tally.counter("from").items()):
            corpus, _, file, shift = key
            # In a stream that is still being read, the last one may have no end yet.
            stretch = {"from": first, "to": max(tally.counter("to")[key], first), "shift": shift}
            names = {"file": file, "corpus": corpus}
            stretches.append(stretch | {key: name for key, name in names.items() if name})
        return {"out_of_step": stretches}


class _CorpusCheck:
    """Takes the records apart into files and rows, and puts the stretches found into records."""

    def __init__(self) -> None:
        self._check, self._file, self._file_start = FileCheck(), None, 0
        self._unfinished = np.zeros(0, _RECORD)  # the records of a block that lacks rows as yet
        self._stretches = deque[tuple[int, int, int]]()  # of the files that have ended
        self._passed = 0  # how many stretches lie before those

    def add(self, records: Array) -> None:
        if records["plane"].any():
            records = records[records["position"].argsort(stable=True)]
        changes = np.flatnonzero(records["file"][1:] != records["file"][:-1]) + 1
        for start, stop in pairwise([0, *changes.tolist(), len(records)] if len(records) else []):
            if records["file"][start] != self._file:
                self.end_file()
                self._file, self._file_start = (
                    records["file"][start],
                    int(records["position"][start]),
                )
            pending = np.frombuffer(
                self._unfinished.tobytes() + records[start:stop].tobytes(), _RECORD
            )
            blocks = pending["position"] // _BLOCK
            whole = blocks.searchsorted(blocks[-1])
            self._unfinished = pending[whole:]
            if whole:
                self._check.add(_rows_of(pending[:whole]))

    def end_file(self) -> None:
        if len(self._unfinished):
            self._check.add(_rows_of(self._unfinished))
        self._check.finish()
        self._stretches += self._of_this_file()
        self._check, self._unfinished = FileCheck(), self._unfinished[:0]

    def has_settled(self, blocks: Array) -> bool:
        settled = self._file_start + self._check.settled
        return not len(blocks) or int(blocks[-1]["position"]) + int(blocks[-1]["size"]) <= settled

    def decision(self, blocks: Array) -> Array:
        """A record for each stretch in each block, as a batch gets those that start in it."""
        parts = [np.zeros(0, _DECISION)]
        if not (stretches := [*self._stretches, *self._of_this_file()]):
            return parts[0]
        starts, stops = blocks["position"], blocks["position"] + blocks["size"]
        for number, (start, stop, shift) in enumerate(stretches, self._passed):
            reached = slice(stops.searchsorted(start, "right"), starts.searchsorted(stop))
            parts.append(part := np.zeros(len(starts[reached]), _DECISION))
            part["position"], part["stop"] = (
                starts[reached].clip(start),
                stops[reached].clip(0, stop),
            )
            part[["shift", "stretch", "from", "to"]] = shift, number, start, stop - 1
        for _, stop, _ in stretches[:-1]:
            if len(stops) and stop <= stops[-1]:
                (self._stretches or self._check.stretches).popleft()
                self._passed += 1
        return np.concatenate(parts)

    def _of_this_file(self) -> list[tuple[int, int, int]]:
        return [slip.moved(self._file_start)[:3] for slip in self._check.stretches]


def _in_blocks(sides: Array, lead: int) -> Array:
    """By block, side and row, with zeros before the first row and after the last."""
    rows = sides.shape[1]
    padded = np.zeros((2, -(-(lead + rows) // _BLOCK) * _BLOCK), np.uint8)
    padded[:, lead : lead + rows] = sides
    return padded.reshape(2, -1, _BLOCK).swapaxes(0, 1)


def _look_sorted(levels: Array) -> Mask:
    """Which blocks have a side whose lengths hardly change, and so say nothing of a slip."""
    before, after = levels[..., :-1], levels[..., 1:]
    lower = np.minimum(before, after)
    is_even = ((np.maximum(before, after) - lower) * (lower > 0)).sum(2, np.uint16) <= _SORTED_STEPS
    if is_even.any():
        is_even &= (levels - np.uint8(1)).min(2) >= _LEAST_SORTED_LEVEL - 1  # 0 wraps around
    is_sorted: Mask = is_even.any(1)
    return is_sorted


def _rows_of(records: Array) -> Array:
    """By side, plane and row, from all the records of some consecutive blocks."""
    first, last = int(records["position"][0]), records[-1]
    blocks, planes = records["position"] // _BLOCK - first // _BLOCK, records["plane"]
    values = np.zeros((1 + planes.max(), blocks[-1] + 1, 2, _BLOCK), np.uint8)
    values[planes, blocks] = records["values"]
    for at in np.flatnonzero(records["size"] < _BLOCK).tolist():  # a batch ended in this block
        values[planes[at], blocks[at]] |= records["values"][at]
    if len(values) > 1:
        values[1:, ~_look_sorted(values[0])] = 0
    lead, size = first % _BLOCK, int(last["position"]) + int(last["size"]) - first
    return values.transpose(2, 0, 1, 3).reshape(2, len(values), -1)[..., lead : lead + size]
