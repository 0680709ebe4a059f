"""Finds the rough route through a window, by lengths and marks, and the band around it."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from corpusclean.alignment.evidence import LONGEST_GAP, gains, run_ending_at
from corpusclean.alignment.lattice import KINDS, ONE_TO_ONE, Band, Links, Weighed, weigh
from corpusclean.alignment.window import Window

FIRM = 12.0
"""A run of links that scores this is no chance."""

Node = tuple[int, int]

_STEP = 128  # source lines
_PLAIN = 0.3 * _STEP  # a step that scores this needs no other ratio tried
_STRIP = 80  # source lines, in the search after a gap
_FIRST_STEPS = 12
_FEWEST_LINES = 8
_RATIO_FACTORS = np.exp([[-0.18, 0.18], [-0.36, 0.36], [-0.54, 0.54]])
_TILTS = np.exp(np.outer(np.linspace(-3, 3, 61), KINDS[:, 1] - KINDS[:, 0]))
_CORRIDOR = 16


class Tracker:
    """Goes through a window in steps, and follows the ratio of lengths, as each book has its own.

    A free translation scores below 0, though far above lines that do not belong together. So where
    it `is_free`, each linked line earns a bonus, which is most of what those lose.
    """

    def __init__(self, window: Window, is_free: bool = False) -> None:
        self._window, self._ratio, self._bonus = window, window.habits.ratio, 0.0
        # Rare kinds are left to the second pass, as their neighbours show where they are.
        self._kinds = int(np.flatnonzero(window.habits.shares[:10] > 0.005).max(initial=4)) + 1
        if is_free:
            total, lines, (rows, columns) = 0.0, 0, window.sizes
            for src, tgt in (0, 3), (1, 4), (3, 0), (4, 1):
                band = self._ahead((rows * src // 6, columns * tgt // 6), self._ratio)
                total += self._weighed(band, self._ratio, gap_line=-FIRM).total
                lines += band.src[-1] - band.src[0] + band.tgt[-1] - band.tgt[0]
            self._bonus = max(-0.7 * total / lines, 0)

    def steps(self) -> Iterator[Links]:
        """Likely links, for as far from the start as there are any."""
        start = 0, 0
        while found := self._step(start, FIRM) or self._after_gap(start):
            yield found
            pairs, start = found.pairs(0.3), found.end
            sides = zip(self._window.offsets, pairs[:2], pairs.spans, strict=True)
            src, tgt = ((at[first + spans] - at[first]).sum() for at, first, spans in sides)
            self._ratio = (tgt + 1000 * self._ratio) / (src + 1000)

    def _step(self, start: Node, needed: float) -> Links | None:
        if np.subtract(self._window.sizes, start).min() < _FEWEST_LINES:
            return None
        best = self._weighed(self._ahead(start, self._ratio), self._ratio)
        enough = _PLAIN if self._bonus or not self._window.habits.links else needed
        for factors in _RATIO_FACTORS:
            if best.total < enough:
                others = (self._weighed(self._ahead(start, r), r) for r in self._ratio * factors)
                best = max(best, *others, key=lambda weighed: weighed.total)
        links, after, total = best
        is_backed = (links.chance > 0.3) & (after > FIRM * 2 / 3) & (links.kind >= ONE_TO_ONE)
        backed = np.flatnonzero(is_backed)
        return links.take(slice(backed[-1] + 1)) if total > needed and len(backed) > 2 else None

    def _after_gap(self, start: Node) -> Links | None:
        """Tries the best run of single lines, in each few source lines and ever more targets."""
        (row, column), (rows, columns) = start, self._window.sizes
        farthest = min(LONGEST_GAP + _STEP, rows - row - _FEWEST_LINES) * (column < columns)
        strips = [(skipped, LONGEST_GAP + skipped) for skipped in range(0, farthest, _STRIP - 16)]
        for skipped, reach in [(0, 0), *strips] if strips else ():
            height, width = min(rows - row - skipped, _STRIP), min(reach + _STEP, columns - column)
            band = Band(row + skipped, np.full(height, column), np.full(height, column + width))
            odds = self._window.odds(band, ONE_TO_ONE + 1, self._ratio)[-1].reshape(height, width)
            # Rows one longer than they are stored turn the diagonals into columns.
            padded = np.pad(odds.clip(-3), ((0, 1), (height, 0)), constant_values=-FIRM).ravel()
            runs = gains(padded[: height * (width + height + 1)].reshape(height, -1))
            end, diagonal = np.unravel_index(runs.argmax(), runs.shape)
            first = run_ending_at(runs[:, diagonal], int(end))[0]
            node = row + skipped + first, column + int(diagonal) - height + first
            needed = FIRM + np.log(height * (skipped + width))
            if runs.max() > needed / 2 and (found := self._step(node, needed)):
                return found
        return None

    def _ahead(self, start: Node, ratio: float) -> Band:
        """Around the way on which both sides use up their bytes together."""
        (row, column), (src, tgt), sizes = start, self._window.offsets, self._window.sizes
        rows = np.arange(row, min(sizes[0], row + _STEP) + 1)
        centre = tgt.searchsorted(tgt[column] + (src[rows] - src[row]) * ratio)
        leeway = 6 + (centre - column) // 14
        low, high = ((centre + side).clip(column, sizes[1]) for side in (-leeway, leeway))
        high[:-1] = np.maximum(high[:-1], low[1:])  # a very long line must not tear the band
        return Band(row, np.maximum.accumulate(low), high + 1)

    def _weighed(self, band: Band, ratio: float, gap_line: float = -0.02) -> Weighed:
        # The shares lean so as to use up the two sides' lines as the band does.
        is_last = (band.src == band.src[-1]) | (band.tgt == self._window.sizes[1])
        ends = np.array([band.src[is_last] - band.src[0], band.tgt[is_last] - band.tgt[0]])
        tilted, slope = self._window.habits.shares * _TILTS, ends[1].sum() / (ends[0].sum() + 1)
        lines = tilted @ KINDS
        shares = tilted[np.abs(lines[:, 1] / lines[:, 0] - slope).argmin()]
        shares = shares / shares.sum() * np.exp(self._bonus * KINDS.sum(1))
        odds = self._window.with_shares(band, self._window.odds(band, self._kinds, ratio), shares)
        return weigh(band, odds, is_last, gap_line)


def route(window: Window) -> Links:
    """The window learns from it. One that knows nothing yet first learns from a few steps."""

    def tracked(is_free: bool, steps: int | None = None) -> Links:
        window.learn(links := Links.joined(list(islice(Tracker(window, is_free).steps(), steps))))
        return links

    def seems_free() -> bool:
        return not window.habits.links or window.habits.shares[ONE_TO_ONE] < 0.9

    if not window.habits.links:
        links = tracked(False, _FIRST_STEPS)
        if 2 * len(links.src) < min(*window.sizes, _FIRST_STEPS * _STEP):
            tracked(seems_free(), _FIRST_STEPS)
    links = tracked(is_free := seems_free())
    return links if len(links.src) or is_free else tracked(True)  # another kind of text began


def band_around(window: Window, links: Links, stop: Node) -> Band:
    """From the window's start to a node: all that lies between two sure links, and a margin."""
    sure = links.pairs(0.8)
    src, tgt = (np.r_[0, first, end] for first, end in zip(sure[:2], stop, strict=True))
    rows = np.arange(stop[0] + 1)
    low = tgt[(src.searchsorted(rows - 1, "left") - 1).clip(0)] - 1
    high = tgt[src.searchsorted(rows + 1, "right").clip(0, len(src) - 1)] + 1
    # Where both sides have many lines with no such link, only a corridor is in play.
    ours, theirs = window.offsets
    centre = np.r_[
        0, theirs.searchsorted(np.interp(ours[rows], ours[src], theirs[tgt]))[1:], stop[1]
    ]
    low = np.maximum(low, centre.take(rows - _CORRIDOR, mode="clip") - _CORRIDOR)
    high = np.minimum(high, centre.take(rows + _CORRIDOR, mode="clip") + _CORRIDOR)
    return Band(0, low.clip(0, stop[1]), high.clip(0, stop[1]) + 1)
