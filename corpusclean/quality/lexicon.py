"""A translation lexicon, learned from the corpus without labels.

The method is IBM Model 1 on stems, with both directions trained to agree. A pair would vouch for
itself if it were judged by counts that it had added to, so for each pair of the sample the lexicon
also holds how well the other pairs explain it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from corpusclean.batch import scramble
from corpusclean.quality.text import Words, find, hash_order, opens_run
from corpusclean.text.lines import Array, Ints, Mask

WINDOW = 64
"""A word's translation is sought among this many words, which keeps the work linear.

Fewer would lose long sentences in Burmese, whose words are syllables and come in another order.
"""

_ROUNDS = 2
_DIAGONAL = 1.5  # how much a link loses for joining distant parts of the two sides
_LEVELS = 255  # a link's strength is stored in a byte
_WEAKEST = 30  # links below this level are chance
_CHECK = 2**24 - 1  # the bits of a table entry that identify its link


class Explained(NamedTuple):
    """What the lexicon knows of each word of one side."""

    strength: Array
    """From 0 to 1: its strongest link to a word of the other side; 0 for a copied word."""
    copied: Mask
    usual_strength: Array
    usually_copied: Array
    here: Array
    """How many other lines of the sample have it on this side."""
    there: Array
    """How many have it on the opposite side."""


@dataclass(frozen=True)
class Lexicon:
    stems: Array
    """Sorted. The last is above every real stem, and stands for the unknown ones."""
    counts: Array
    """By side, then lines, copies and summed strength, then stem."""
    links: Array
    """A hash table. An entry has a link's strength in its top byte, and a check below."""
    pairs: Array
    """The sorted fingerprints of the pairs learned from."""
    offsets: Array
    """By side and pair: where its words begin in `held_out`."""
    held_out: Array

    @classmethod
    def learn(cls, src: Words, tgt: Words) -> Self:
        """Learn from pairs in strictly ascending order of fingerprint."""
        sides = src, tgt
        stems = np.sort(np.concatenate([src.stem, tgt.stem, ~np.zeros(1, np.uint64)]))
        stems = stems[opens_run(stems)]
        ids = [words.look_up(stems) for words in sides]
        lines = [np.bincount(side, minlength=len(stems)) for side in ids]
        links, held_out = _align(src, tgt, lines[0][ids[0]], lines[1][ids[1]])
        counts = np.zeros((2, 3, len(stems)), np.int32)
        for side, copied in enumerate(src.shared_with(tgt)):
            for column, values in enumerate((None, copied, held_out[side] * ~copied)):
                counts[side, column] = np.bincount(ids[side], values, len(stems))
        offsets = np.stack([src.first, tgt.first + len(src.line)])
        return cls(stems, counts, links, fingerprints(src, tgt), offsets, np.concatenate(held_out))

    def recognize(self, src: Words, tgt: Words) -> Ints:
        """Each pair's index in the sample, or -1."""
        index, found = find(self.pairs, fingerprints(src, tgt))
        return np.where(found, index, -1)

    def explain(self, src: Words, tgt: Words, in_sample: Ints) -> list[Explained]:
        """Each side's words, by what the other pairs of the sample say of them."""
        explained, shared = [], src.shared_with(tgt)
        for side, level in enumerate(self._levels(src, tgt)):
            words, copied = (src, tgt)[side], shared[side]
            own = (in_sample >= 0)[words.line]
            stored = self.offsets[side][in_sample[words.line[own]]] + words.position[own]
            level[own] = self.held_out[stored]
            level[copied] = 0
            ids = words.look_up(self.stems)
            lines, copies, levels = self.counts[side].take(ids, axis=1)
            lines, copies, levels = lines - own, copies - (own & copied), levels - own * level
            explained.append(
                Explained(
                    strength=level / _LEVELS,
                    copied=copied,
                    usual_strength=levels / _LEVELS / (lines - copies + 1),
                    usually_copied=copies / (lines + 1),
                    here=lines,
                    there=self.counts[1 - side, 0].take(ids) - (own & copied),
                )
            )
        return explained

    def _levels(self, src: Words, tgt: Words) -> list[Array]:
        width, right = _candidates(src, tgt)
        src_keys, tgt_keys = _half_keys(src, tgt)
        # Most slots are empty, and a link's slot is the XOR of its halves', so those go first.
        slots = _slots(tgt_keys, self.links).take(right)
        slots ^= np.repeat(_slots(src_keys, self.links), width)
        possible = np.flatnonzero(self._occupied.take(slots))
        left = np.repeat(np.arange(len(width), dtype=np.int32), width)[possible]
        right = right[possible]
        keys = src_keys.take(left) ^ tgt_keys.take(right)
        entries = self.links.take(_slots(keys, self.links))
        found = np.flatnonzero((entries ^ keys.astype(np.uint32)) & _CHECK == 0)
        return _strongest(src, tgt, left[found], right[found], entries[found] >> 24)

    @cached_property
    def _occupied(self) -> Mask:
        return self.links > 0


def candidate_counts(src: Words, tgt: Words) -> Ints:
    """How many links each pair might have, which is what learning from it costs."""
    return src.counts * np.minimum(tgt.counts, WINDOW)


def fingerprints(src: Words, tgt: Words) -> Array:
    """A hash of each pair's stems. Pairs that differ in case, numbers or endings share it."""
    hashes = np.zeros(len(src.counts), np.uint64)
    for words in src, tgt:
        np.add.at(hashes, words.line, scramble(words.stem + words.position.astype(np.uint64)))
        hashes = scramble(hashes)
    return hashes


def _align(src: Words, tgt: Words, src_lines: Ints, tgt_lines: Ints) -> tuple[Array, list[Array]]:
    """The table of links, and each word's strongest link without its own pair's counts."""
    left, right, link, example, keys = _candidates_by_link(src, tgt)
    frequency = np.sqrt((src_lines[left[example]] + 1) * (tgt_lines[right[example]] + 1))
    nearness = np.exp(-_DIAGONAL * np.abs(_place(src)[left] - _place(tgt)[right]))
    affinity = (np.bincount(link) / frequency) ** 2
    for _ in range(_ROUNDS):
        claim = affinity[link] * nearness
        rivals = [(np.bincount(word, claim) + 1e-3) ** -0.5 for word in (left, right)]
        claim *= rivals[0][left]
        claim *= rivals[1][right]
        count = np.bincount(link, claim)
        affinity = count / frequency

    shared = np.flatnonzero(count[link] > claim)
    left, right = left[shared], right[shared]
    others = (count[link[shared]] - claim[shared]) / np.sqrt(src_lines[left] * tgt_lines[right])
    held_out = _strongest(src, tgt, left, right, _level(others))
    return _table(keys, _level(affinity)), held_out


def _candidates_by_link(src: Words, tgt: Words) -> tuple[Ints, Ints, Ints, Mask, Array]:
    """Each candidate's two words, its link and whether it is that link's first; each link's key."""
    width, right = _candidates(src, tgt)
    left = np.repeat(np.arange(len(width)), width)
    src_keys, tgt_keys = _half_keys(src, tgt)
    keys = src_keys.take(left) ^ tgt_keys.take(right)
    order = hash_order(keys)
    left, right, keys = left[order], right[order], keys[order]
    first = opens_run(keys)
    return left, right, np.cumsum(first) - 1, first, keys[first]


def _table(keys: Array, level: Array) -> Array:
    """A hash table of the links above chance. Where two want the same slot, the stronger stays."""
    keys, level = keys[level > 0], level[level > 0]
    table = np.zeros(2 << (4 * len(keys)).bit_length(), np.uint32)
    entries = level.astype(np.uint32) << 24 | keys.astype(np.uint32) & _CHECK
    np.maximum.at(table, _slots(keys, table), entries)
    return table


def _slots(keys: Array, table: Array) -> Ints:
    slots: Ints = (keys >> 65 - len(table).bit_length()).view(np.int64)
    return slots


def _candidates(src: Words, tgt: Words) -> tuple[Ints, Ints]:
    """The target words in a window around each source word's place: how many, and which."""
    available = tgt.counts[src.line]
    width = np.minimum(available, WINDOW)
    centre = src.position * available // src.counts[src.line]
    start = tgt.first[src.line] + np.clip(centre - WINDOW // 2, 0, available - width)
    right = np.repeat(start - np.cumsum(width) + width, width)
    right += np.arange(len(right))
    return width, right


def _half_keys(src: Words, tgt: Words) -> tuple[Array, Array]:
    """A link's key is the XOR of these, for its two words."""
    return scramble(src.stem), scramble(~tgt.stem)


def _place(words: Words) -> Array:
    place: Array = (words.position + 0.5) / words.counts[words.line]
    return place.astype(np.float32)


def _level(affinity: Array) -> Array:
    level: Array = (np.sqrt(np.minimum(affinity, 1)) * _LEVELS).astype(np.uint8)
    level[level < _WEAKEST] = 0
    return level


def _strongest(src: Words, tgt: Words, left: Array, right: Array, level: Array) -> list[Array]:
    levels = [np.zeros(len(words.line), np.uint8) for words in (src, tgt)]
    for best, word in zip(levels, (left, right), strict=True):
        np.maximum.at(best, word, level.astype(np.uint8))
    return levels
