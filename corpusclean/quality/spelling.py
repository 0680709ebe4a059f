"""How each side of the corpus is spelt, which tells its language without naming it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from corpusclean.language.identification import guess
from corpusclean.quality import compiled
from corpusclean.quality.sparse import SparseTable
from corpusclean.quality.text import Text
from corpusclean.quality.words import Words, opens_run
from corpusclean.text.lines import Array, Ints, Lines, Mask

BITS = 17
_OVERLAP_BITS = 10
_SCALE = 1024  # whole numbers add up to the same total in any order
_STRAY_WEIGHT = 3  # stray lines are few, so each says more about what is foreign
_LINES_AT_ONCE = 2000


class Spelt(NamedTuple):
    """What the trigrams of one side say."""

    belonging: Array
    """For each line, from -0.5 to 0.5: how far they belong to this side."""
    commonness: Array
    word_belonging: Array


@dataclass(frozen=True)
class Spelling:
    trigrams: SparseTable
    """By side, then native and stray lines, then hashed trigram: how many lines have it."""
    stray: Mask
    """By side and pair of the sample: whether the line is not in that side's main language."""

    @classmethod
    def learn(cls, src: Lines, tgt: Lines) -> Self:
        stray = np.stack([_stray(src.texts), _stray(tgt.texts)])
        counts = np.zeros((2, 2 << BITS), np.int64)
        for side, lines in enumerate((src, tgt)):
            for rows in np.array_split(np.arange(len(lines)), len(lines) // _LINES_AT_ONCE + 1):
                text = Text(lines.take(rows).tobytes())
                keys = text.spread(rows << 1 | stray[side, rows]) << BITS
                keys = np.sort((keys | _written_trigrams(text))[text.letters])
                counts[side] += np.bincount(keys[opens_run(keys)] % (2 << BITS), None, 2 << BITS)
        narrow = counts.astype(np.min_scalar_type(len(src)))
        return cls(SparseTable.of(narrow.reshape(2, 2, -1)), stray)


class SpellingTables:
    """A `Spelling` laid out for quick reading. That takes much more room, so it is not kept."""

    def __init__(self, spelling: Spelling) -> None:
        self._stray, slots = spelling.stray, spelling.trigrams.slots()
        self._rows = replace(spelling.trigrams, values=np.arange(1, len(slots) + 1))
        # By side, three variants: as counted, less a native line, less a stray one. The two
        # measures are the halves of one number, so that one pass adds up both.
        self._values = np.zeros((2, 3, len(slots) + 1), np.int64)
        counts = spelling.trigrams.values.astype(np.float32)
        for side, (native, stray) in enumerate(counts):
            here = np.stack([native, np.maximum(native - 1, 0), native])
            strays = np.stack([stray, stray, np.maximum(stray - 1, 0)])
            elsewhere = _STRAY_WEIGHT * strays + counts[1 - side].sum(axis=0)
            measures = np.array([(here + 1) / (here + elsewhere + 2) - 0.5, np.log1p(here)])
            belonging, commonness = np.rint(measures * _SCALE).astype(np.int64)
            self._values[side, :, 1:] = ((belonging << 32) + commonness) * (slots > 0)

    def measure(self, text: Text, words: Words, side: int, in_sample: Ints) -> Spelt:
        """`in_sample` has each line's index in the sample, or -1."""
        learned = in_sample >= 0
        variant = learned.astype(np.int64)
        variant[learned] += self._stray[side][in_sample[learned]]
        running = self._running_totals(text, (3 * side + variant) * self._values.shape[-1])
        by_line = running.take(text.ends) - running.take(text.starts)
        by_word = running.take(words.start + words.size) - running.take(words.start)
        letters = (text.count(text.letters) + 3) * _SCALE
        word_letters = (words.size.astype(np.float32) + 2) * _SCALE
        word_belonging = (by_word >> 32).astype(np.float32) / word_letters
        return Spelt((by_line >> 32) / letters, (by_line & 0xFFFFFFFF) / letters, word_belonging)

    def _running_totals(self, text: Text, tables: Ints) -> Ints:
        """The sum of the values before each character. Each line has its own table of them."""
        totals = np.empty(len(text.codes) + 1, np.int64)
        if compiled.loops:
            lines = text.kinds, text.codes, text.sizes, tables
            compiled.loops.running_totals(*lines, self._rows.directory, self._values, totals)
        else:
            rows, (known, places) = text.spread(tables), self._rows.find(_written_trigrams(text))
            rows[known] += places
            totals[0], totals[1:] = 0, self._values.take(rows).cumsum()
        return totals


def _stray(lines: Sequence[str]) -> Mask:
    """Which lines CLD2 takes for another language than most. None, if it cannot settle on one."""
    guesses = list(map(guess, lines))
    majority = [code for code, count in Counter(guesses).items() if 2 * count > len(lines)]
    return np.array([bool(majority) and code not in majority for code in guesses], np.bool_)


def overlap(src: Text, tgt: Text) -> Array:
    """The share of trigrams that the two sides have in common: names, cognates and copies."""
    size, bitsets = 2**_OVERLAP_BITS, [_trigram_sets(text) for text in (src, tgt)]
    left, right, both = (
        np.bitwise_count(bits).sum(axis=1) for bits in (*bitsets, bitsets[0] & bitsets[1])
    )
    shared = np.maximum(both - left * right / size, 0)  # less those that meet by chance
    share: Array = shared / (left + right - shared + 1)
    return share


def _trigram_sets(text: Text) -> Array:
    """For each line, a bit for each hashed trigram that it has."""
    size = 2**_OVERLAP_BITS
    if compiled.loops:
        sets = np.zeros((len(text), size // 64), np.uint64)
        compiled.loops.trigram_sets(text.kinds, text.folded, text.sizes, sets)
        return sets
    present = np.zeros((len(text), size), np.bool_)
    slots = _trigrams(text.folded, text.letters, _OVERLAP_BITS)
    present.ravel()[text.spread(np.arange(len(text)) * size) + slots] = True
    present[:, 0] = False
    return np.packbits(present, axis=1, bitorder="little").view(np.uint64)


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
