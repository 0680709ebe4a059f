"""How each side of the corpus is spelt, which tells its language without naming it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from corpusclean.language.identification import guess
from corpusclean.quality.text import Text, opens_run
from corpusclean.text.lines import Array, Ints, Mask

BITS = 17
_OVERLAP_BITS = 10
_SCALE = 1024  # whole numbers add up to the same total in any order
_STRAY_WEIGHT = 3  # stray lines are few, so each says more about what is foreign


@dataclass(frozen=True)
class Spelling:
    trigrams: Array
    """By side, then native and stray lines, then hashed trigram: how many lines have it."""
    stray: Mask
    """By side and pair of the sample: whether the line is not in that side's main language."""

    @classmethod
    def learn(cls, src: Text, tgt: Text) -> Self:
        stray = np.stack([_stray(src.lines), _stray(tgt.lines)])
        counts = np.zeros((2, 2 << BITS), np.int32)
        for side, text in enumerate((src, tgt)):
            keys = text.spread(np.arange(len(text)) << 1 | stray[side]) << BITS
            keys = np.sort((keys | _written_trigrams(text))[text.letters])
            counts[side] = np.bincount(keys[opens_run(keys)] % (2 << BITS), minlength=2 << BITS)
        return cls(counts.reshape(2, 2, -1), stray)

    def measure(self, text: Text, side: int, in_sample: Ints) -> tuple[Array, Array]:
        """For each line: how far its trigrams belong to this side, and how common they are.

        `in_sample` has each line's index in the sample, or -1.
        """
        slots = _written_trigrams(text)
        learned = in_sample >= 0
        variant = learned.astype(np.int64)
        variant[learned] += self.stray[side][in_sample[learned]]
        slots += text.spread(variant << BITS)
        letters = (text.count(text.letters) + 3) * _SCALE
        totals = text.total(self._tables[side].take(slots))
        return (totals >> 32) / letters, (totals & 0xFFFFFFFF) / letters

    @cached_property
    def _tables(self) -> Array:
        """By side, three variants: as counted, less a native line, less a stray one.

        The two measures are the halves of one number, so that one pass adds up both.
        """
        tables = []
        for (native, stray), opposite in zip(self.trigrams, self.trigrams[::-1], strict=True):
            here = np.stack([native, np.maximum(native - 1, 0), native])
            strays = np.stack([stray, stray, np.maximum(stray - 1, 0)])
            elsewhere = _STRAY_WEIGHT * strays + opposite.sum(axis=0)
            tables.append([(here + 1) / (here + elsewhere + 2) - 0.5, np.log1p(here)])
        scaled: Array = np.rint(np.array(tables) * _SCALE).astype(np.int64)
        scaled[..., 0] = 0
        packed: Array = (scaled[:, 0] << 32) + scaled[:, 1]
        return packed.reshape(2, -1)


def _stray(lines: Sequence[str]) -> Mask:
    """Which lines CLD2 takes for another language than most. None, if it cannot settle on one."""
    guesses = list(map(guess, lines))
    majority = [code for code, count in Counter(guesses).items() if 2 * count > len(lines)]
    return np.array([bool(majority) and code not in majority for code in guesses], np.bool_)


def overlap(src: Text, tgt: Text) -> Array:
    """The share of trigrams that the two sides have in common: names, cognates and copies."""
    size = 2**_OVERLAP_BITS
    bitsets = []
    for text in src, tgt:
        present = np.zeros((len(text), size), np.bool_)
        slots = _trigrams(text.folded, text.letters, _OVERLAP_BITS)
        present.ravel()[text.spread(np.arange(len(text)) * size) + slots] = True
        present[:, 0] = False
        bitsets.append(np.packbits(present, axis=1).view(np.uint64))
    left, right, both = (
        np.bitwise_count(bits).sum(axis=1) for bits in (*bitsets, bitsets[0] & bitsets[1])
    )
    shared = np.maximum(both - left * right / size, 0)  # less those that meet by chance
    share: Array = shared / (left + right - shared + 1)
    return share


def _written_trigrams(text: Text) -> Array:
    # Accents tell sister languages apart, so only the case of ASCII is dropped.
    return _trigrams(text.codes | (text.codes < 128) * np.uint32(32), text.letters, BITS)


def _trigrams(codes: Array, letters: Mask, bits: int) -> Array:
    """A hash of each letter with the two characters before it, and 0 for all else."""
    codes = codes * letters
    hashes = codes * np.uint32(0x9E3779B1)
    hashes[1:] += codes[:-1] * np.uint32(0x85EBCA77)
    hashes[2:] += codes[:-2] * letters[1:-1] * np.uint32(0xC2B2AE3D)  # not across a line's end
    hashes >>= 32 - bits
    hashes *= letters
    slots: Array = hashes.astype(np.int64)
    return slots
