"""Pairs up the lines around a break, by weighing every way in which that could be done."""

import numpy as np

from corpusclean.alignment.evidence import Evidence, Pairs
from corpusclean.text.lines import Array

CERTAINTY = 0.9
"""A pair that is less likely than this is in doubt."""

# The odds, at any line, of each way to lose step.
_LOST_LINE = 2e-3
_ONE_MORE = 0.4  # after a lost line
_SPLIT_LINE = 2e-3
_LOST_BLOCK = 1e-6  # of any size
_OTHER_BLOCK = 0.01  # from the target too, after one from the source

_LOST_LINES = np.array([1, *(_LOST_LINE * _ONE_MORE ** np.arange(12))])
_MOST_CELLS = 1 << 21


def sure_pairs(evidence: Evidence, rows: slice, columns: slice) -> Pairs:
    """The pairs among some source and target lines, given that those around them are pairs."""
    if not 0 < (rows.stop - rows.start) * (columns.stop - columns.start) <= _MOST_CELLS:
        return np.arange(0), np.arange(0)
    odds, split_tgt, split_src = evidence.grids(rows, columns)
    split_tgt, split_src = split_tgt[:, :-1], split_src[:-1]
    before = _ways(odds, split_tgt, split_src)
    after = _ways(*(grid[::-1, ::-1] for grid in (odds, split_tgt, split_src)))[::-1, ::-1]
    chances = before[:-1, :-1] + np.log(odds) + after[1:, 1:] - before[-1, -1]
    src, tgt = np.nonzero(chances > np.log(CERTAINTY))
    return src + rows.start, tgt + columns.start


def _ways(odds: Array, split_tgt: Array, split_src: Array) -> Array:
    """The log of the summed odds of all ways to account for the first i and j lines."""
    height, width = len(odds) + 1, odds.shape[1] + 1
    ways, scales = np.empty((height, width)), np.empty(height)
    # The ways that end in a pair, in a few lost source lines, in many, and in half a split line.
    state = np.zeros((4, width))
    paired, lost, block, half = state
    paired[0] = 1
    for row in range(height):
        tgt_block = np.cumsum(paired) * _LOST_BLOCK
        ways[row] = here = np.convolve(paired, _LOST_LINES)[:width] + lost + block + tgt_block
        scales[row] = here.max()
        if row == height - 1:
            break
        block += paired * _LOST_BLOCK + tgt_block * _OTHER_BLOCK
        lost[:] = lost * _ONE_MORE + paired * _LOST_LINE
        paired[:] = half
        paired[1:] += here[:-1] * odds[row]
        paired[2:] += here[:-2] * split_tgt[row] * _SPLIT_LINE
        if row < len(split_src):
            half[1:] = here[:-1] * split_src[row] * _SPLIT_LINE
        state /= scales[row]  # or long runs would overflow
    logs = np.log(scales)
    totals: Array = np.log(np.maximum(ways, 1e-300)) + (np.cumsum(logs) - logs)[:, None]
    return totals
