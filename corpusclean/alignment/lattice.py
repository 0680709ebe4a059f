"""Weighs every way to cut two runs of lines into links, and says how likely each link is.

A node is a place between lines, on both sides at once. A link leads from one node to a later one.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from corpusclean.text.compiled import compiled_module
from corpusclean.text.lines import Array, Ints, Mask

compiled = compiled_module("corpusclean.alignment._links")

KINDS = np.array(
    [
        *[(1, 0), (0, 1), (1, 1), (2, 1), (1, 2), (3, 1), (1, 3), (2, 2)],
        *[(4, 1), (1, 4), (3, 2), (2, 3), (3, 3), (5, 1), (1, 5), (4, 2), (2, 4)],
    ]
)
"""How many source and target lines a link may have, the commoner kinds first."""
ONE_TO_ONE = 2
LONGEST_SPAN = int(KINDS.max())

# The log odds of a gap, which is any number of lines that the other side lacks.
_GAP_OPENING = -9.0
_FAINTEST = 0.02


class Links(NamedTuple):
    """In order of their first lines."""

    src: Ints
    tgt: Ints
    kind: Ints
    chance: Array

    @classmethod
    def joined(cls, parts: list[Links]) -> Links:
        none = [np.zeros(0, np.int64)] * len(cls._fields)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    @property
    def end(self) -> tuple[int, int]:
        """The node after the last link."""
        src, tgt = KINDS[self.kind[-1]]
        return int(self.src[-1] + src), int(self.tgt[-1] + tgt)

    @property
    def spans(self) -> Ints:
        """By side."""
        return KINDS[self.kind].T

    def take(self, rows: Mask | slice) -> Links:
        return Links(*(column[rows] for column in self))

    def pairs(self, certainty: float = 0.5) -> Links:
        """Those with two sides. Over a certainty of a half, no two can share a line."""
        return self.take((self.chance > certainty) & (self.kind >= ONE_TO_ONE))


class Band:
    """The nodes in play: for each row from `first` on, the columns from `low` to before `high`.

    Neither falls from one row to the next.
    """

    def __init__(self, first: int, low: Ints, high: Ints) -> None:
        widths = high - low
        self.size = int(widths.sum())
        self._first = first
        self._origins = np.pad(np.cumsum(widths) - high, (0, LONGEST_SPAN))
        self._low, self._high = (np.pad(edge, (0, LONGEST_SPAN)) for edge in (low, high))
        rows = np.repeat(np.arange(len(low)), widths)
        self.src, self.tgt = rows + first, np.arange(self.size) - self._origins[rows]

    def later(self, src_lines: int, tgt_lines: int) -> Ints:
        """For each node: the one so many lines on, or `size` if that is outside."""
        rows, columns = self.src + (src_lines - self._first), self.tgt + tgt_lines
        is_inside = (self._low.take(rows) <= columns) & (columns < self._high.take(rows))
        return np.where(is_inside, self._origins.take(rows) + columns, self.size)


class Weighed(NamedTuple):
    links: Links  # all that are not faint
    after: Array  # for each: the log odds of all that follows it
    total: float


def weigh(band: Band, odds: Array, is_end: Mask, gap_line: float) -> Weighed:
    """From the first node to any end, by the log odds of each kind of link at each node, and those
    of each line in a gap."""
    ends = np.array([band.later(*kind) for kind in KINDS[: len(odds)]], np.int32)
    starts = np.full((len(odds), band.size + 1), band.size, np.int32)
    incoming = np.zeros(starts.shape, np.float32)
    for kind, nodes in enumerate(ends.astype(np.intp)):
        starts[kind, nodes], incoming[kind, nodes] = np.arange(band.size), odds[kind]
    starts, incoming = starts[:, :-1].copy(), incoming[:, :-1].copy()
    before = _ways(band, starts, incoming, gap_line, np.arange(band.size) == 0, backward=False)
    after = _ways(band, ends, odds, gap_line, is_end, backward=True)
    total = float(after[0])
    nodes = np.flatnonzero(before[:-1] + after[:-1] > total + np.log(_FAINTEST))
    following = after[ends[:, nodes].T]
    chances = np.exp(before[nodes, None] + odds[:, nodes].T + following - total)
    at, kinds = np.nonzero(chances > _FAINTEST)
    # Rounding hides the last bits, in which the twins may differ.
    links = Links(band.src[nodes[at]], band.tgt[nodes[at]], kinds, chances[at, kinds].round(6))
    return Weighed(links, following[at, kinds], total)


def _ways(
    band: Band, others: Array, odds: Array, gap_line: float, is_given: Mask, backward: bool
) -> Array:
    """For each node: the log of the summed odds of all ways to it, or backward, from it.

    `others` has the node at the other end of each of its links.
    """
    # Its states: between links, in a gap of source lines, and in one of target lines.
    ways = np.full((band.size + 1, 3), -np.inf)
    ways[:-1, 0][is_given] = 0
    if compiled:
        compiled.sum_ways(others, odds, ways, _GAP_OPENING, gap_line, backward)
        return ways[:, 0]
    # No link joins two nodes with equally many lines before them, so those are done together.
    depth, gaps = band.src + band.tgt, np.array([[1], [2]])
    fronts = np.split(depth.argsort(stable=True), np.cumsum(np.bincount(depth - depth[0]))[:-1])
    for nodes in reversed(fronts) if backward else fronts:
        there = others[:, nodes]
        in_gap = ways[there[:2], gaps] + gap_line
        terms = ways[nodes, :1].T, ways[there, 0] + odds[:, nodes], in_gap + _GAP_OPENING
        ways[nodes, 0] = here = np.logaddexp.reduce(np.concatenate(terms))
        ways[nodes, gaps] = np.logaddexp(in_gap, here)
    return ways[:, 0]
