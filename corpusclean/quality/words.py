"""The words of some lines as arrays, with no Python object per word."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from corpusclean.batch import scramble
from corpusclean.quality import compiled
from corpusclean.quality.text import Kind, Text, runs
from corpusclean.text.lines import Array, Ints, Mask

# A word is known by its first few characters: a stemmer that needs no language.
_STEM = 4
_STEM_BY_KIND = np.full(len(Kind), _STEM)
_STEM_BY_KIND[[Kind.SYLLABLE, Kind.IDEOGRAPH]] = 2, 1
_WORD_BINS = 32
_RADIX = np.uint64(0x110003)
_INDEX = np.uint64(2**28 - 1)  # the low bits of a hash, which make way for an index


@dataclass(frozen=True)
class Words:
    """The distinct stems of each line, in order of first appearance, line after line.

    A word is a run of letters; in scripts without spaces, a piece of about a syllable.
    """

    counts: Ints  # an item for each line; the other arrays have one for each word
    start: Ints
    size: Ints
    stem: Array
    kind: Array  # of the first letter

    @classmethod
    def of(cls, text: Text) -> Self:
        counts, start, size, stem = _distinct_stems(text)
        return cls(counts, start, size, stem, text.kinds.take(start))

    @cached_property
    def capitalized(self) -> Mask:
        capitalized: Mask = self.kind == Kind.UPPER.value
        return capitalized

    @cached_property
    def line(self) -> Ints:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def first(self) -> Ints:
        """The index of each line's first word."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def position(self) -> Ints:
        """Each word's place in its line, from 0."""
        return np.arange(len(self.stem)) - np.repeat(self.first, self.counts)

    @property
    def place(self) -> Array:
        """Each word's place in its line, from 0 to 1."""
        counts = np.repeat(self.counts.astype(np.float32), self.counts)
        place: Array = (self.position.astype(np.float32) + 0.5) / counts
        return place

    def total(self, values: Array) -> Array:
        """Add up a value for each word, line by line."""
        values = values.astype(np.float32, copy=False)
        if not compiled.loops:
            return np.bincount(self.line, values, len(self.counts)).astype(np.float32)
        totals = np.empty(len(self.counts), np.float32)
        compiled.loops.line_totals(values, self.counts, totals)
        return totals

    def share(self, values: Array) -> Array:
        """Average a value for each word, line by line. A short line is drawn towards 0."""
        return self.total(values) / (self.counts + 1)

    def shared_with(self, other: "Words") -> tuple[Mask, Mask]:
        """For this side and the other: which words the same line has on both."""
        shared = np.zeros(len(self.stem) + len(other.stem), np.bool_)
        sides = shared[: len(self.stem)], shared[len(self.stem) :]
        if compiled.loops:
            compiled.loops.shared_stems(self.stem, self.counts, other.stem, other.counts, *sides)
            return sides
        ours, theirs = (words.stem | words.line.view(np.uint64) for words in (self, other))
        both = np.concatenate([ours, theirs])
        order = both.argsort()
        twice = np.flatnonzero(~opens_run(both[order]))
        shared[order[twice]] = shared[order[twice - 1]] = True
        return sides


def letters_by_word(text: Text) -> Array:
    """A row for each line: its letters, counted by the size and the initial of their word."""
    if compiled.loops:
        counts = np.zeros((len(text), _WORD_BINS), np.int32)
        compiled.loops.letters_by_word(text.kinds, text.folded, text.ends, counts)
        return counts
    start, end = runs(text.letters)
    return text.histogram(start, text.folded[start] + 7 * (end - start), _WORD_BINS, end - start).T


def _distinct_stems(text: Text) -> tuple[Ints, Ints, Ints, Array]:
    if compiled.loops:
        counts = np.empty(len(text), np.int64)
        room: list[Array] = [
            np.empty(len(text.kinds), dtype) for dtype in (np.int64, np.int64, np.uint64)
        ]
        words = compiled.loops.distinct_stems(text.kinds, text.folded, text.sizes, counts, *room)
        return counts, room[0][:words], room[1][:words], room[2][:words]
    start, size = _spans(text)
    reach = np.minimum(size, _STEM_BY_KIND.take(text.kinds[start]))
    stem = np.zeros(len(start), np.uint64)
    for offset in range(_STEM):
        stem = stem * _RADIX + text.folded.take(start + offset, mode="clip") * (offset < reach)
    stem = scramble(stem) & ~_INDEX
    order = hash_order(stem)
    is_new = np.zeros(len(stem), np.bool_)
    is_new[order[opens_run((stem | text.line_of(start).view(np.uint64))[order])]] = True
    counts = np.diff(start[is_new].searchsorted(text.ends), prepend=0)
    return counts, start[is_new], size[is_new], stem[is_new]


def _spans(text: Text) -> tuple[Ints, Ints]:
    """Where each word starts, and how many letters follow from there."""
    start, end = runs(text.letters)
    eastern = text.kinds > Kind.UPPER.value
    if eastern.any():
        # Cut at each ideograph, at each change of script, and after a vowel or tone mark.
        before = np.roll(text.kinds, 1)
        cut = eastern & (text.kinds != before) | text.where(Kind.IDEOGRAPH)
        cut |= (text.kinds > Kind.MARK.value) & ~eastern & np.roll(eastern, 1)
        cut[start] = True
        start = np.flatnonzero(cut)
        end = end[np.searchsorted(end, start)]
    return start, end - start


def find(ascending: Array, wanted: Array) -> Ints:
    """Where each wanted hash is in a sorted array, or -1."""
    rows = np.empty(len(wanted), np.int64)
    if compiled.loops:
        compiled.loops.find(ascending, wanted, rows)
        return rows
    if not len(ascending):
        return np.full(len(wanted), -1)
    order = hash_order(wanted)  # searching in order is several times faster
    rows[order] = np.searchsorted(ascending, wanted[order])
    return np.where(ascending.take(rows, mode="clip") == wanted, rows, -1)


def hash_order(hashes: Array) -> Ints:
    """A stable `argsort` of hashes by their high bits, at the far lower cost of a `sort`."""
    packed = hashes & ~_INDEX
    if len(hashes) > _INDEX:
        return packed.argsort(stable=True)
    packed |= np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    packed &= _INDEX
    order: Ints = packed.view(np.int64)
    return order


def opens_run(values: Array) -> Mask:
    """Which items differ from the one before."""
    opens = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=opens[1:])
    return opens
