"""From links to the rows of a batch. All but the target's text follows the source."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.files.line_reader import RawLines
from corpusclean.formats.chunk import Chunk, Layout, batch_of, mark_line_ends, split_lines
from corpusclean.ledger import Findings
from corpusclean.text.lines import Array, Block, Ints, Lines, Mask
from corpusclean.text.scans import unspaced_words

UNPAIRED = "unpaired"
JOINED = "joined_lines"
"""The report's name for the fix."""


def joined(lines: Lines, first: Ints, last: Ints) -> Lines:
    """Each range, empty or not, as a line. Its seams are spaces, unless its script has none."""
    result, rows = lines.take(np.minimum(first, len(lines) - 1)), np.flatnonzero(first != last)
    if not len(rows):
        return result
    texts = split_lines(lines)
    is_unspaced = (lines.measure(unspaced_words) > lines.words / 2).tolist()
    wholes = []
    for start, stop in zip(first[rows].tolist(), (last[rows] + 1).tolist(), strict=True):
        seam = b"" if 2 * sum(is_unspaced[start:stop]) >= stop - start else b" "
        wholes.append(seam.join(filter(None, map(bytes.strip, texts[start:stop]))) + b"\n")
    return result.replace(rows, Block(b"".join(wholes)))


def with_lone_lines(first: Ints, last: Ints, is_blank: list[Mask]) -> tuple[Ints, Ints]:
    """Links, and a row for every other line, whose other side ends before it starts.

    Between two links, blank lines pair up in order, and of the rest the source's come first.
    """
    blanks, keys = [], []
    for side, mask in enumerate(is_blank):
        rows = np.flatnonzero(mask)
        gaps = last[side].searchsorted(rows)
        is_free = rows < np.append(first[side], len(mask))[gaps]
        blanks.append(rows[is_free])
        gaps = gaps[is_free]
        keys.append((gaps << 32) + np.arange(len(gaps)) - gaps.searchsorted(gaps))
    _, src, tgt = np.intersect1d(keys[0], keys[1], return_indices=True)
    paired = np.array([blanks[0][src], blanks[1][tgt]])
    first, last = (np.sort(np.hstack((edge, paired))) for edge in (first, last))
    ends = np.array([[len(mask)] for mask in is_blank])
    lone = np.hstack((first, ends)) - np.hstack((ends * 0, last + 1))
    counts = np.vstack((lone, np.ones_like(lone[0]))).T.ravel()[:-1]
    kinds = np.repeat(np.arange(len(counts)) % 3, counts)
    spans = np.array([kinds == 0, kinds == 1], np.int64)
    spans[:, kinds == 2] = last - first + 1
    stops = np.cumsum(spans, 1)
    return stops - spans, stops - 1


class SideRows(NamedTuple):
    """One side of some rows. A row that lacks it has the number of the line before."""

    lines: Lines
    first_line: Ints
    last_line: Ints
    is_present: Mask
    true_sizes: Ints  # of the lines that were too big to hold, and else 0
    odd_ends: Mask


class Rows(NamedTuple):
    as_read: Any  # the rows of the chunk that has their first source lines
    side_files: Sequence[RawLines]
    raw_row: Ints
    src: SideRows
    tgt: SideRows


@dataclass(frozen=True)
class RealignedLayout(Layout):
    chunk: Chunk = field(kw_only=True, hash=False)  # without its rows

    def parse(self, rows: Rows) -> Batch:
        as_read, side_files, raw_row, src, tgt = rows
        old = replace(self.chunk, rows=as_read, side_files=side_files).parse().ledger
        sizes = [_nonzero(side.true_sizes) for side in (src, tgt)]
        batch = batch_of(src.lines, tgt.lines, sizes, old.raw_rows)
        ledger, too_big = batch.ledger, list(batch.ledger.findings())
        ledger.skewed_lines = src.first_line
        ledger.side_files = [lines.take(raw_row) for lines in old.side_files]
        ledger.fields = {role: lines.take(raw_row) for role, lines in old.fields.items()}
        ledger.fields |= {role: ledger.side_files[at] for role, at in self.chunk.role_files.items()}
        is_joined = (src.last_line > src.first_line) | (tgt.last_line > tgt.first_line)
        is_lone = ~(src.is_present & tgt.is_present)
        ledger.marks = {name: marks[raw_row] for name, marks in old.marks.items()} | {
            "raw_row": raw_row,
            "is_moved": is_joined | is_lone | (src.first_line != tgt.first_line),
            "last_line": src.last_line,
            "tgt_line": tgt.first_line,
            "tgt_last_line": tgt.last_line,
        }
        mark_line_ends(batch, src.odd_ends | tgt.odd_ends)
        if is_joined.any():
            ledger.mark_fixed(JOINED, is_joined)
        lone = np.flatnonzero(is_lone)
        details = {"tgt_line": tgt.first_line[lone]}
        ledger.reject(
            Findings(UNPAIRED, lone, tgt.is_present[lone].astype(np.int8), None, None, details)
        )
        new_rows = np.full(len(old), -1)
        new_rows[raw_row[src.is_present]] = np.flatnonzero(src.is_present)
        for findings in old.findings():  # but for those on the target that the row had
            kept = findings.take(
                np.flatnonzero((new_rows[findings.rows] >= 0) & (findings.sides != 1))
            )
            ledger.reject(kept._replace(rows=new_rows[kept.rows]))
        for findings in too_big:
            ledger.reject(findings)
        return batch


def _nonzero(values: Array) -> dict[int, int]:
    rows = np.flatnonzero(values)
    return dict(zip(rows.tolist(), values[rows].tolist(), strict=True))
