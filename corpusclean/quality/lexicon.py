"""A translation lexicon, learned from the corpus without labels.

A pair would vouch for itself if it were judged by counts that it had added to, so for each pair of
the sample the lexicon also holds how well the other pairs explain it.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from corpusclean.batch import scramble
from corpusclean.quality import compiled
from corpusclean.quality.sparse import GROUP, SparseTable
from corpusclean.quality.word_links import LEVELS, align, candidates, half_keys
from corpusclean.quality.words import Words, find, opens_run
from corpusclean.text.lines import Array, Ints, Mask

_LINKS_PER_PAIR = 40  # and of a sample of 1,000 at least; the weakest go, to bound the size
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
    links: SparseTable
    """A hash table. An entry has a link's strength in its top byte, and a check below."""
    pairs: Array
    """The sorted fingerprints of the pairs learned from."""
    offsets: Array
    """By side and pair: where its words begin in `held_out`."""
    held_out: Array

    @classmethod
    def learn(cls, src: Words, tgt: Words, needs_two_pairs: bool = False) -> Self:
        """Learn from pairs in strictly ascending order of fingerprint.

        With `needs_two_pairs`, no pair vouches for itself in `strongest_links`.
        """
        stems = np.sort(np.concatenate([src.stem, tgt.stem, ~np.zeros(1, np.uint64)]))
        stems = stems[opens_run(stems)]
        ids = [find(stems, words.stem) for words in (src, tgt)]
        lines = [np.bincount(side, minlength=len(stems)) for side in ids]
        keys, levels, held_out = align(
            src, tgt, lines[0][ids[0]], lines[1][ids[1]], needs_two_pairs
        )
        counts = np.zeros((2, 3, len(stems)), np.int32)
        for side, copied in enumerate(src.shared_with(tgt)):
            for column, values in enumerate((None, copied, held_out[side] * ~copied)):
                counts[side, column] = np.bincount(ids[side], values, len(stems))
        offsets = np.stack([src.first, tgt.first + len(src.stem)]).astype(np.int32)
        strongest = np.argsort(~levels, stable=True)[: _LINKS_PER_PAIR * max(len(src.counts), 1000)]
        links = _table(keys[strongest], levels[strongest])
        return cls(stems, counts, links, fingerprints(src, tgt), offsets, np.concatenate(held_out))

    def recognize(self, src: Words, tgt: Words) -> Ints:
        """Each pair's index in the sample, or -1."""
        return find(self.pairs, fingerprints(src, tgt))

    def strongest_links(self, src: Words, tgt: Words) -> list[Array]:
        """For each side: the level of each word's strongest link to a word of the other."""
        levels = [np.zeros(len(words.stem), np.uint8) for words in (src, tgt)]
        src_keys, tgt_keys = half_keys(src, tgt)
        if compiled.loops:
            sides = src_keys, src.counts, tgt_keys, tgt.counts
            compiled.loops.strongest_links(self.links.directory, self.links.values, *sides, *levels)
            return levels
        left, right = candidates(src, tgt, np.arange(len(src.stem)))
        keys = src_keys.take(left) ^ tgt_keys.take(right)
        filled, entries = self.links.find(_slots(keys, self.links.size))
        is_link = (entries ^ keys[filled].astype(np.uint32)) & _CHECK == 0
        for best, word in zip(levels, (left, right), strict=True):
            np.maximum.at(best, word[filled[is_link]], (entries[is_link] >> 24).astype(np.uint8))
        return levels

    def explain(self, src: Words, tgt: Words, in_sample: Ints) -> list[Explained]:
        """Each side's words, by what the other pairs of the sample say of them."""
        explained, shared = [], src.shared_with(tgt)
        for side, level in enumerate(self.strongest_links(src, tgt)):
            words, copied = (src, tgt)[side], shared[side]
            ids = find(self.stems, words.stem)
            lines, copies, levels = self.counts[side].take(ids, axis=1).astype(np.float32)
            there = self.counts[1 - side, 0].take(ids).astype(np.float32)
            sampled = np.flatnonzero(np.repeat(in_sample >= 0, words.counts))
            stored = self.offsets[side][in_sample[words.line[sampled]]] + words.position[sampled]
            level[sampled] = self.held_out.take(stored, mode="clip")
            level *= ~copied
            added = 1, copied[sampled], level[sampled], copied[sampled]
            for counts, less in zip((lines, copies, levels, there), added, strict=True):
                counts[sampled] = np.maximum(counts[sampled] - less, 0)
            explained.append(
                Explained(
                    strength=level / np.float32(LEVELS),
                    copied=copied,
                    usual_strength=levels / LEVELS / np.maximum(lines - copies + 1, 1),
                    usually_copied=copies / (lines + 1),
                    here=lines,
                    there=there,
                )
            )
        return explained


def fingerprints(src: Words, tgt: Words) -> Array:
    """A hash of each pair's stems. Pairs that differ in case, numbers or endings share it."""
    hashes = np.zeros(len(src.counts), np.uint64)
    for words in src, tgt:
        np.add.at(hashes, words.line, scramble(words.stem + words.position.view(np.uint64)))
        hashes = scramble(hashes)
    return hashes


def _table(keys: Array, levels: Array) -> SparseTable:
    """A hash table of links. Where two want the same slot, the stronger stays."""
    size = max(2 << (4 * len(keys)).bit_length(), GROUP)
    entries = levels.astype(np.uint32) << 24 | keys.astype(np.uint32) & _CHECK
    packed = np.sort(_slots(keys, size) << 32 | entries)
    packed = packed[opens_run(packed[::-1] >> 32)[::-1]]
    return SparseTable.of_slots(size, packed >> 32, packed.astype(np.uint32))


def _slots(keys: Array, size: int) -> Ints:
    slots: Ints = (keys >> 65 - size.bit_length()).view(np.int64)
    return slots
