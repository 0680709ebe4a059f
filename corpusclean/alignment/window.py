"""Some lines of each side, and what their lengths and marks say of any link among them."""

from typing import NamedTuple

import numpy as np

from corpusclean.alignment.evidence import LinkModel, Side, bell, sums_around, usual_sizes
from corpusclean.alignment.lattice import KINDS, LONGEST_SPAN, ONE_TO_ONE, Band, Links
from corpusclean.alignment.traits import CLASSES, Counts
from corpusclean.text.lines import Array, Lines, Mask

_AROUND = 60  # lines on each side, over which lengths and their ratio are taken to be steady
_LOWEST_SCORE = -8.0  # of two lines, as some pairs are just noise
_SEAMS = CLASSES**2  # by the last character of one line and the first of the next

_USUAL_SHARES = np.where(KINDS.min(1), 0.08 ** (KINDS.sum(1) - 2) * 2.0 ** (KINDS.min(1) - 1), 0.01)
_USUAL_SHARES /= _USUAL_SHARES.sum()
# How many links, bytes and seams the usual counts for, against those that were seen.
_PRIOR_LINKS, _PRIOR_BYTES, _PRIOR_SEAMS = 20, 300, 10


class Habits(NamedTuple):
    """How a text was translated."""

    model: LinkModel
    ratio: float  # of the target's bytes to the source's
    shares: Array = _USUAL_SHARES  # of each kind of link
    joins: Array = np.zeros((2, _SEAMS))  # by side and seam: log odds, against those at any seam
    links: int = 0  # how many all that was learned from

    @property
    def joins_lines(self) -> bool:
        """Whether it does so throughout, and not just where a line was damaged."""
        return bool(self.shares[(KINDS.min(1) == 1) & (KINDS.max(1) > 1)].sum() > 0.025)


class Window:
    """No link runs on into a line that `opens` a document or a paragraph.

    `anchor` is the log odds for a route on which both sides open one together.
    """

    def __init__(
        self, sides: list[Lines], opens: list[Mask], anchor: float, habits: Habits | None
    ) -> None:
        self.sides, self.sizes = sides, (len(sides[0]), len(sides[1]))
        self.offsets = [np.append(0, np.cumsum(lines.sizes + 1)) for lines in sides]
        self._opens, self._anchor = [np.append(side, False) for side in opens], anchor
        counts = list(map(Counts.of, sides))
        self._seams = [side.last * CLASSES + np.roll(side.first, -1) for side in counts]
        self._traits = [side.traits(LONGEST_SPAN) for side in counts]
        src_usual, self._usual = (float(usual_sizes(lines.sizes).mean()) for lines in sides)
        self._measure(habits.ratio if habits else self._usual / src_usual)
        lines = (side.take(slice(size)) for side, size in zip(self._spans, self.sizes, strict=True))
        self._adopt(habits or Habits(LinkModel.assumed(*lines), self._usual / src_usual))

    def odds(self, band: Band, kinds: int = len(KINDS), ratio: float | None = None) -> Array:
        """Log odds, by kind of link and node, perhaps as if the ratio of lengths were another."""
        sides = []
        for side, lines in enumerate((band.src, band.tgt)):
            size = self.sizes[side]
            at = np.minimum(lines, size - 1) + size * np.arange(KINDS[:kinds].max())[:, None]
            lengths, marks, *rest = (
                column.take(at, -1) for column in (*self._spans[side], *self._by_span[side])
            )
            if ratio and not side:
                lengths = Side.lengths_of(self._traits[0].sizes.take(at), self._usual / ratio)
            sides.append(list(zip(lengths, marks.swapaxes(0, 1), *rest, strict=True)))
        odds, model = np.zeros((kinds, band.size), np.float32), self.habits.model
        for kind, (src_lines, tgt_lines) in enumerate(KINDS[ONE_TO_ONE:kinds], ONE_TO_ONE):
            both = sides[0][src_lines - 1], sides[1][tgt_lines - 1]
            (src, tgt), marks, common, joining = zip(*both, strict=True)
            fit = model.with_marks(model.length_fit(src, tgt, common[0] * common[1]), *marks)
            odds[kind] = np.log(fit) + joining[0] + joining[1]
        return odds

    def with_shares(self, band: Band, odds: Array, shares: Array) -> Array:
        odds[ONE_TO_ONE] = np.maximum(odds[ONE_TO_ONE], _LOWEST_SCORE)
        odds += np.log(shares[: len(odds), None]).astype(np.float32)
        odds[:, self._opens[0][band.src] & self._opens[1][band.tgt]] += self._anchor
        return odds

    def learn(self, links: Links) -> None:
        if not len((pairs := links.pairs()).src):
            return
        at = np.array(pairs[:2]) + (pairs.spans - 1) * np.array(self.sizes)[:, None]
        sizes = [traits.sizes[rows] for traits, rows in zip(self._traits, at, strict=True)]
        ratio = (sizes[1].sum() + _PRIOR_BYTES * self.habits.ratio) / (
            sizes[0].sum() + _PRIOR_BYTES
        )
        src, tgt = (sums_around(np.bincount(pairs.src, n, self.sizes[0]), _AROUND) for n in sizes)
        self._measure(np.tile((tgt + _PRIOR_BYTES * ratio) / (src + _PRIOR_BYTES), LONGEST_SPAN))
        if len(pairs.src) < max(_PRIOR_LINKS, self.habits.links // 4):
            self._adopt(self.habits._replace(ratio=ratio))
            return
        model = LinkModel.learned(self._spans[0].take(at[0]), self._spans[1].take(at[1]))
        seen = np.bincount(links.kind, links.chance, len(KINDS)) + _PRIOR_LINKS * _USUAL_SHARES
        joins = np.array([self._joins(side, links) for side in (0, 1)])
        self._adopt(Habits(model, ratio, seen / seen.sum(), joins, len(pairs.src)))

    def _measure(self, ratio: Array | float) -> None:
        self._spans = list(map(Side.of, self._traits, (self._usual / ratio, self._usual)))

    def _adopt(self, habits: Habits) -> None:
        self.habits = habits
        self._by_span = [(self._commonness(side), self._joining(side)) for side in (0, 1)]

    def _commonness(self, side: int) -> Array:
        """Each span's length against those of as many lines nearby. Each side gives a root."""
        count, spread = sums_around(np.ones(self.sizes[side]), _AROUND), self.habits.model.spread
        heights = []
        for lengths in self._spans[side].lengths.reshape(LONGEST_SPAN, -1):
            excess = lengths - sums_around(lengths, _AROUND) / count
            variance = sums_around(excess * excess, _AROUND) / count
            width = np.sqrt(np.maximum(0.7 * variance, spread**2))
            heights.append((bell(excess / width, 1) + 0.01) * spread / width)
        return np.sqrt(np.concatenate(heights), dtype=np.float32)

    def _joining(self, side: int) -> Array:
        seams = np.where(self._opens[side][1:], -np.inf, self.habits.joins[side][self._seams[side]])
        inside = [np.zeros_like(seams), *(np.roll(seams, -n) for n in range(LONGEST_SPAN - 1))]
        return np.cumsum(inside, 0, np.float32).ravel()

    def _joins(self, side: int, links: Links) -> Array:
        """A line that ends in a semicolon, say, is the likelier to be joined to the next."""
        first, spans, joined = links[side], links.spans[side], np.zeros(self.sizes[side])
        for seam in range(LONGEST_SPAN - 1):
            inside = spans > seam + 1
            joined += np.bincount(first[inside] + seam, links.chance[inside], len(joined))
        usual = (joined.sum() + 1) / (len(joined) + 2)
        times, seen = (np.bincount(self._seams[side], each, _SEAMS) for each in (joined, None))
        share = (times + _PRIOR_SEAMS * usual) / (seen + _PRIOR_SEAMS)
        odds: Array = np.log(share / (1 - share) * (1 - usual) / usual)
        return odds
