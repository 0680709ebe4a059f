"""A run of rows as read from a file, and how it becomes a batch.

Reading is done in one process and parsing in many, so a chunk is as raw as its format allows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corpusclean.batch import SIDES, Batch, Finding, Side
from corpusclean.files.line_reader import KEPT_OF_BIG_LINE, MAX_LINE_BYTES, RawLines
from corpusclean.text.lines import Block, Lines, Mask

Key = tuple[str, ...]
"""Where a record holds a value: `("de",)`, or `("translation", "de")`."""
Record = dict[str, Any]

LINE_END = "line_end"
"""The report's name for the fix of a CRLF, or of a last line without an end."""


@dataclass(frozen=True)
class Layout:
    """What a file's rows hold. Each format's subclass knows how to parse them."""

    src: Key = ("src",)
    tgt: Key = ("tgt",)
    others: tuple[Key, ...] = ()
    has_names: bool = False  # whether the keys come from the file

    def parse(self, rows: Any) -> Batch:
        raise NotImplementedError

    def records(self, kept: Batch) -> list[Record]:
        """The kept rows whole, with their cleaned text, for writing in another format."""
        records = self._records_as_read(kept)
        for key, texts in ((self.src, kept.src.texts), (self.tgt, kept.tgt.texts)):
            for record, text in zip(records, texts, strict=True):
                for name in key[:-1]:
                    record = record.setdefault(name, {})
                record[key[-1]] = text
        return records

    def _records_as_read(self, kept: Batch) -> list[Record]:
        return [{} for _ in range(len(kept))]


@dataclass(frozen=True)
class Chunk:
    layout: Layout
    rows: Any  # in the layout's own form
    size: int
    first_line: int = 1
    start: int = 0  # how many pairs of the corpus come before it
    file: str | None = None
    side_files: Sequence[RawLines] = field(default=())
    share_read: float | None = None  # of the input, once this chunk is done

    def parse(self) -> Batch:
        batch = self.layout.parse(self.rows)
        ledger = batch.ledger
        ledger.start, ledger.first_line, ledger.file = self.start, self.first_line, self.file
        for raw in self.side_files:
            lines = Lines.of_block(raw.with_lf_ends()[0])
            ledger.side_files.append(reject_big(batch, lines, "both", raw.true_sizes))
        return batch


class PairsLayout(Layout):
    """Rows that are already strings: a list for each side."""

    def parse(self, rows: tuple[list[str], list[str]]) -> Batch:
        return batch_of(Lines.of_texts(rows[0]), Lines.of_texts(rows[1]))


def batch_of(
    src: Lines, tgt: Lines, true_sizes: Sequence[dict[int, int]] = ({}, {}), raw_rows: Any = None
) -> Batch:
    """A new batch, with the pairs that are too big already rejected."""
    batch = Batch.of_lines(src, tgt)
    ledger = batch.ledger
    ledger.raw_rows = raw_rows
    ledger.src, ledger.tgt = (
        reject_big(batch, lines, side, known)
        for side, lines, known in zip(SIDES, batch.sides, true_sizes, strict=True)
    )
    return batch.with_text(ledger.src, ledger.tgt)


def reject_big(batch: Batch, lines: Lines, side: Side, true_sizes: dict[int, int]) -> Lines:
    """Reject the pairs where one of these lines is over the limit. Returns them cut short."""
    big = np.flatnonzero(lines.sizes > MAX_LINE_BYTES)
    sizes = dict(zip(big.tolist(), lines.sizes[big].tolist(), strict=True)) | true_sizes
    if not sizes:
        return lines
    findings = {row: Finding("line_too_big", side, n, MAX_LINE_BYTES) for row, n in sizes.items()}
    for row, earlier in batch.ledger.findings_by_row().items():
        if row in findings and earlier.reason == "line_too_big":
            findings[row] = earlier._replace(side="both")
    batch.ledger.reject_each(findings)
    heads = (line[:KEPT_OF_BIG_LINE] + b"\n" for line in split_lines(lines.take(big)))
    return lines.replace(big, Block(b"".join(heads)))


def split_lines(lines: Lines) -> list[bytes]:
    return lines.tobytes().split(b"\n")[:-1]


def join_lines(lines: Sequence[bytes]) -> bytes:
    return b"\n".join([*lines, b""])


def mark_line_ends(batch: Batch, odd_ends: Mask) -> None:
    if odd_ends.any():
        batch.ledger.mark_fixed(LINE_END, odd_ends)


def changed_rows(kept: Batch) -> Mask:
    """Which kept pairs' text is not as it was read."""
    src, tgt = kept.ledger.src.index[kept.rows], kept.ledger.tgt.index[kept.rows]
    changed: Mask = (kept.src.index != src) | (kept.tgt.index != tgt)
    return changed


def in_groups(
    rows: Iterator[tuple[Any, int]], most_rows: int, most_size: int
) -> Iterator[list[Any]]:
    """Rows, each given with its size, in lists small enough for a chunk."""
    group, total = [], 0
    for row, size in rows:
        group.append(row)
        total += size
        if len(group) >= most_rows or total >= most_size:
            yield group
            group, total = [], 0
    if group:
        yield group
