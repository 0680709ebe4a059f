"""Word alignment without labels: IBM Model 1 on stems, with both directions trained to agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from corpusclean.batch import scramble
from corpusclean.quality.words import Words, hash_order, opens_run
from corpusclean.text.lines import Array, Ints, Mask

WINDOW = 64
"""A word's translation is sought among this many words, which keeps the work linear.

Fewer would lose long sentences in Burmese, whose words are syllables and come in another order.
"""

LEVELS = 255
"""A link's strength is stored in a byte."""

_ROUNDS = 4
_DIAGONAL = 1.5  # how much a link loses for joining distant parts of the two sides
_WEAKEST = 30  # links below this level are chance
_HOPELESS = 0.002  # a candidate with no more of a claim is left out of the later rounds
_CANDIDATES_AT_ONCE = 200_000


@dataclass
class _Candidates:
    """Pairs of words that may translate each other, grouped by link, which is a pair of stems.

    A sample has millions, so they are held in parts, in 13 bytes each.
    """

    left: Array
    right: Array
    opens_link: Mask
    claim: Array

    def keep(self, kept: Mask) -> None:
        rows = np.flatnonzero(kept)
        self.opens_link = opens_run(np.cumsum(self.opens_link).take(rows))
        self.left, self.right, self.claim = self.left[rows], self.right[rows], self.claim[rows]


def align(
    src: Words, tgt: Words, src_lines: Ints, tgt_lines: Ints, needs_two_pairs: bool = False
) -> tuple[Array, Array, list[Array]]:
    """The keys and levels of the links, and each word's strongest without its own pair's counts.

    `src_lines` and `tgt_lines` say for each word how many lines have its stem on its side.
    With `needs_two_pairs`, a link's level leaves out the one pair that claims it most.
    """
    src_place, tgt_place = src.place, tgt.place
    src_keys, tgt_keys = half_keys(src, tgt)

    def affinity(part: _Candidates) -> tuple[Ints, Array, Array]:
        """Each candidate's link; and each link's summed claims, and its strength."""
        link = np.cumsum(part.opens_link) - 1
        count = np.bincount(link, part.claim)
        example = np.flatnonzero(part.opens_link)
        left, right = part.left.take(example), part.right.take(example)
        by_chance = np.sqrt((src_lines.take(left) + 1) * (tgt_lines.take(right) + 1))
        return link, count, count / by_chance

    parts = list(_parts(src, tgt))
    for power in 2, *[1] * (_ROUNDS - 1):
        rivals = [np.full(len(words.line), 1e-3) for words in (src, tgt)]
        for part in parts:
            link, _, strength = affinity(part)
            left, right = part.left.astype(np.intp), part.right.astype(np.intp)  # once, not thrice
            distance = np.abs(src_place.take(left) - tgt_place.take(right))
            claim = (strength**power).take(link) * np.exp(-_DIAGONAL * distance)
            np.add.at(rivals[0], left, claim)
            np.add.at(rivals[1], right, claim)
            part.claim[:] = claim
        src_share, tgt_share = (total**-0.5 for total in rivals)
        for part in parts:
            part.claim *= src_share.take(part.left) * tgt_share.take(part.right)
            part.keep(part.claim > _HOPELESS)

    keys: list[Array] = [np.zeros(0, np.uint64)]
    levels: list[Array] = [np.zeros(0, np.uint8)]
    held_out = [np.zeros(len(words.line), np.uint8) for words in (src, tgt)]
    for part in parts:
        link, count, strength = affinity(part)
        if needs_two_pairs and len(count):
            strength *= 1 - np.maximum.reduceat(part.claim, np.flatnonzero(part.opens_link)) / count
        level = _level(strength)
        example = np.flatnonzero(part.opens_link)[level > 0]
        keys.append(src_keys[part.left[example]] ^ tgt_keys[part.right[example]])
        levels.append(level[level > 0])
        others = count.take(link) - part.claim
        shared = np.flatnonzero(others > 0)
        left, right = part.left[shared], part.right[shared]
        level = _level(others[shared] / np.sqrt(src_lines[left] * tgt_lines[right]))
        np.maximum.at(held_out[0], left, level)
        np.maximum.at(held_out[1], right, level)
    return np.concatenate(keys), np.concatenate(levels), held_out


def candidate_counts(src: Words, tgt: Words) -> Ints:
    """How many links each pair might have, which is what learning from it costs."""
    return src.counts * np.minimum(tgt.counts, WINDOW)


def candidates(src: Words, tgt: Words, words: Ints) -> tuple[Ints, Ints]:
    """Each of these source words with each target word in a window around its place."""
    line = src.line[words]
    available = tgt.counts[line]
    width = np.minimum(available, WINDOW)
    centre = src.position[words] * available // src.counts[line]
    start = tgt.first[line] + np.clip(centre - WINDOW // 2, 0, available - width)
    right = np.repeat(start - np.cumsum(width) + width, width)
    right += np.arange(len(right))
    return np.repeat(words, width), right


def half_keys(src: Words, tgt: Words) -> tuple[Array, Array]:
    """A link's key is the XOR of these, for its two words."""
    return scramble(src.stem), scramble(~tgt.stem)


def _parts(src: Words, tgt: Words) -> Iterator[_Candidates]:
    """All candidates, cut between source stems, so that each link lies in one part."""
    src_keys, tgt_keys = half_keys(src, tgt)
    by_stem = hash_order(src.stem)
    firsts = np.flatnonzero(opens_run(src.stem[by_stem]))
    so_far = np.cumsum(np.minimum(tgt.counts, WINDOW)[src.line[by_stem]])
    edges = firsts[opens_run(so_far[firsts] // _CANDIDATES_AT_ONCE)]
    for start, stop in pairwise([*edges.tolist(), len(by_stem)]):
        left, right = candidates(src, tgt, by_stem[start:stop])
        keys = src_keys.take(left) ^ tgt_keys.take(right)
        order = hash_order(keys)
        left, right = left[order].astype(np.int32), right[order].astype(np.int32)
        yield _Candidates(left, right, opens_run(keys[order]), np.ones(len(keys), np.float32))


def _level(affinity: Array) -> Array:
    level: Array = (np.sqrt(np.minimum(affinity, 1)) * LEVELS).astype(np.uint8)
    level[level < _WEAKEST] = 0
    return level
