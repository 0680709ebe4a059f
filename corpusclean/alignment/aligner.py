"""Pairs up a window of lines from each side.

Lines that are in step stay as they are. Others are aligned roughly by lengths and marks, and then
again, close to that route, with the words that the sure links have taught.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpusclean.alignment.evidence import SHORTEST_SLIP, Evidence, gains, run_ending_at
from corpusclean.alignment.lattice import KINDS, ONE_TO_ONE, Links, Weighed, weigh
from corpusclean.alignment.route import FIRM, Node, Tracker, band_around, route
from corpusclean.alignment.traits import Counts
from corpusclean.alignment.window import Habits, Window
from corpusclean.text.lines import Array, Ints, Lines, Mask

if TYPE_CHECKING:
    from corpusclean.quality.lexicon import Lexicon

WINDOW = 8192
"""How many lines of each side are looked at together."""
CERTAINTY = 0.9
"""A link that is less likely than this is in doubt."""
TANGLE = 2.0
"""Log odds for each further line that a link has on both sides. Where a clause has moved to the
next sentence, two links that are each half right would otherwise win."""

_TANGLE_IN_STEP = -12.0  # where lines were only lost or split, pairs are not tangled
_CERTAINTY_EMBEDDED = 0.7  # with an encoder, such links are right about as often
_FORM_WEIGHT = 0.7  # lengths and marks tell in part what the words do
_LEARNED_FROM = 0.7  # links that are at least this likely
_ROUNDS = 8
_GAP_LINE, _FORCED_GAP_LINE = -0.3, -1.0  # log odds
_LEAST_RUN = 2.0  # the score of the best run of links, beyond what so many lines give by chance
_TOO_FEW_TO_JUDGE = 50
_HELD_BACK = 128  # a slip in a window's last lines shows only in the next window
_DOCUMENT_ANCHOR, _PARAGRAPH_ANCHOR = 15.0, 2.0


class Passage(NamedTuple):
    """Some consecutive lines of one side."""

    lines: Lines
    is_blank: Mask
    opens: Mask  # which lines may not be joined to the one before

    @property
    def is_double_spaced(self) -> bool:
        steps = np.diff(np.flatnonzero(~self.is_blank))
        return bool(np.count_nonzero(steps > 1) > 0.9 * len(steps))

    def take(self, rows: slice) -> Passage:
        return Passage(
            self.lines.take(np.arange(len(self.lines))[rows]), *(m[rows] for m in self[1:])
        )


class Alignment(NamedTuple):
    """How many lines of each side are settled, and the links among them."""

    first: Ints  # by side and link
    last: Ints
    settled: Node

    @classmethod
    def in_step(cls, count: int) -> Alignment:
        lines = np.tile(np.arange(count), (2, 1))
        return cls(lines, lines, (count, count))

    @property
    def is_as_given(self) -> Mask:
        """Which links are of two lines with the same number."""
        same: Mask = (self.first == self.last[::-1]).all(0)
        return same


class Learned(NamedTuple):
    habits: Habits | None = None
    lexicon: Lexicon | None = None
    pairs: int = 0  # that the lexicon was learned from
    coverage: float = np.inf  # the share of the lines that were linked then


@dataclass
class Aligner:
    """Takes the windows of two sides in order. What it learns from one serves the next."""

    has_documents: bool = False  # whether blank lines end them
    given: Lexicon | None = None
    embed: str | None = None
    prime: Callable[[], Learned] = Learned
    """What other text of the same kind has taught. It is asked for only if a short one needs it."""
    is_free: bool = False  # whether lines are known to need joining throughout
    is_related: bool = False  # whether the sides are known to be translations
    learned: Learned = field(default_factory=Learned)

    def align(self, sides: list[Passage]) -> Alignment | None:
        """None if the sides have nothing in common. One of under `WINDOW` lines is a file's end."""
        sizes = len(sides[0].lines), len(sides[1].lines)
        is_last = max(sizes) < WINDOW or min(sizes) < WINDOW // 4
        ends = {len(np.trim_zeros(~side.is_blank, "b")) for side in sides}
        # Surplus lines at the end are no difference if all of them are blank.
        may_be_in_step = not is_last or max(ends) <= min(sizes)
        found, count = None, min(sizes)
        if may_be_in_step and not self.is_free and (len(ends) == 1 or not is_last):
            found = self._in_step([side.take(slice(count)) for side in sides], is_last)
        if not found and (found := self.linked(sides, is_last)):
            moved = np.count_nonzero(~found.is_as_given)
            by_chance = 0 if self.is_free else min(2 + count // 20, SHORTEST_SLIP // 2)
            if may_be_in_step and moved <= by_chance:  # it was only noise
                found = Alignment.in_step(count if is_last else min(found.settled))
        if not found and is_last:
            if may_be_in_step and count < _TOO_FEW_TO_JUDGE and not self.is_free:
                found = Alignment.in_step(count)
            elif self.is_related or self.is_free:
                found = Alignment.in_step(0)._replace(settled=sizes)
        self.is_related |= bool(found)
        return found

    def _in_step(self, sides: list[Passage], is_last: bool) -> Alignment | None:
        """Unless the pairs stop fitting somewhere, and there the lines fit in another way."""
        count = len(sides[0].lines)
        if count < SHORTEST_SLIP:
            return Alignment.in_step(count)
        src, tgt = (Counts.of(side.lines).traits() for side in sides)
        evidence = Evidence(src, tgt)
        if is_related := evidence.correlation() > max(0.25, 3 / count**0.5):
            evidence.set_spread(evidence.spread_at(slice(count)))
        scores = evidence.scores(0, count)[:, 0]
        bad_runs = _bad_runs(scores)
        for start, stop in bad_runs:
            rows = slice(max(start - SHORTEST_SLIP, 0), stop + SHORTEST_SLIP)
            if self._fits_otherwise([side.take(rows) for side in sides]):
                return None
        gained = gains(scores)
        firm = np.flatnonzero(gained > FIRM)
        if bad_runs and not (len(firm) or is_related or (is_last and self.is_related)):
            return None
        if is_last:
            return Alignment.in_step(count)
        if len(firm) and bad_runs and bad_runs[-1][1] == count:  # a long gap may have begun
            start, stop = run_ending_at(gained, int(firm[-1]))
            count = min(count, start + int(gained[start:stop].argmax()) + _HELD_BACK - 4)
        return Alignment.in_step(max(count - _HELD_BACK, 1))

    def _fits_otherwise(self, sides: list[Passage]) -> bool:
        window, texts = self._window(sides)
        moved = 0
        for links in Tracker(window).steps() if window else ():
            pairs = links.pairs()
            moved += int(np.count_nonzero(texts[0][pairs.src] != texts[1][pairs.tgt]))
            if moved >= SHORTEST_SLIP // 2:
                return True
        return False

    def linked(self, sides: list[Passage], is_last: bool) -> Alignment | None:
        """By weighing every likely way to link the lines."""
        if is_last and not self.learned.lexicon:
            self.learned = self.prime()
            self.is_related |= self.learned.pairs > _TOO_FEW_TO_JUDGE
        window, texts = self._window(sides)
        if not window:
            return None
        links = route(window)
        if not (is_last or len(links.src)):
            return None
        links, after, total = self._refined(window, links, window.sizes if is_last else links.end)
        pairs = links.pairs(_CERTAINTY_EMBEDDED if self.embed else CERTAINTY)
        if not window.habits.joins_lines:
            pairs = _without_detours(pairs)
        best_run = gains(-np.diff(np.r_[total, after[links.chance > 0.5]])).max(initial=0)
        if not len(pairs.src) or best_run < np.log(np.prod(window.sizes)) + _LEAST_RUN:
            return None
        if window.habits.links > _TOO_FEW_TO_JUDGE:
            self.is_free = window.habits.joins_lines
        first, last = (
            np.array([lines[at] for lines, at in zip(texts, places, strict=True)])
            for places in (pairs[:2], pairs[:2] + pairs.spans - 1)
        )
        src, tgt = (len(side.lines) for side in sides) if is_last else last[:, -1] + 1
        return Alignment(first, last, (int(src), int(tgt)))

    def _window(self, sides: list[Passage]) -> tuple[Window | None, list[Ints]]:
        """Of the lines that are not blank, if each side has some; and which those are."""
        texts, opens = [np.flatnonzero(~side.is_blank) for side in sides], []
        if not all(map(len, texts)):
            return None, texts
        for side, rows in zip(sides, texts, strict=True):
            follows_blank = np.diff(rows, prepend=-1) > 1
            is_double_spaced = side.is_double_spaced and not self.has_documents
            opens.append(side.opens[rows] | (follows_blank & (not is_double_spaced)))
        lines = [side.lines.take(rows) for side, rows in zip(sides, texts, strict=True)]
        anchor = _DOCUMENT_ANCHOR if self.has_documents else _PARAGRAPH_ANCHOR
        return Window(lines, opens, anchor, self.learned.habits), texts

    def _refined(self, window: Window, links: Links, stop: Node) -> Weighed:
        """With words in view. Each round learns them from the last, while that helps."""
        from corpusclean.alignment.meaning import Wording, embedded, embedding_odds

        wording, learned, coverage = Wording(window.sides), self.learned, 0.0
        vectors = embedded(self.embed, window.sides) if self.embed else None
        for done in range(_ROUNDS):
            sure = links.pairs(_LEARNED_FROM)
            if (done or not learned.lexicon) and len(sure.src) > self.learned.pairs // 2:
                learned = Learned(None, wording.lexicon(sure), len(sure.src))
            band = band_around(window, links, stop)
            lexicons = [each for each in (learned.lexicon, self.given) if each]
            odds = _FORM_WEIGHT * window.odds(band) + wording.odds(band, lexicons, links.pairs())
            tangle = TANGLE if window.habits.joins_lines else _TANGLE_IN_STEP
            odds += (tangle * (KINDS.min(1, keepdims=True) - 1).clip(0)).astype(np.float32)
            if vectors:
                odds += embedding_odds(vectors, band)
            odds = window.with_shares(band, odds, window.habits.shares)
            is_end = np.arange(band.size) == band.size - 1
            found = weigh(band, odds, is_end, _GAP_LINE)
            before, coverage = coverage, found.links.pairs(_LEARNED_FROM).spans.sum() / sum(stop)
            window.learn(found.links)
            if coverage > min(0.95 * self.learned.coverage, 0.995) or coverage < before + 0.002:
                break
            # A hard passage looks like a gap, until its words have been learned.
            links = weigh(band, odds, is_end, _FORCED_GAP_LINE).links
        if learned is not self.learned:
            learned = learned._replace(coverage=coverage)
        self.learned = learned._replace(habits=window.habits)
        return found


def _without_detours(pairs: Links) -> Links:
    """Where the route is back in step within a line or two, the pairs are more likely just bad."""
    shifts = pairs.tgt - pairs.src
    before, after = (shifts.take(np.arange(len(shifts)) + n, mode="clip") for n in (-2, 3))
    return pairs.take((before != after) | ((shifts == before) & (pairs.kind == ONE_TO_ONE)))


def _bad_runs(scores: Array) -> list[tuple[int, int]]:
    """The rows around which the pairs fit far worse than chance would have it."""
    worst = gains(-scores) + gains(-scores[::-1])[::-1] + scores
    edges = np.flatnonzero(np.diff(worst > FIRM, prepend=False, append=False)).reshape(-1, 2)
    return [(start, stop) for start, stop in edges.tolist() if stop - start >= SHORTEST_SLIP]
