"""One side of some pairs as arrays of characters and words, with no Python object per word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from corpusclean.batch import scramble
from corpusclean.quality.characters import Kind, classify
from corpusclean.text.lines import Array, Block, Ints, Mask

# A word is known by its first few characters: a stemmer that needs no language.
_STEM = 4
_STEM_BY_KIND = np.full(len(Kind), _STEM)
_STEM_BY_KIND[[Kind.SYLLABLE, Kind.IDEOGRAPH]] = 2, 1
_RADIX = np.uint64(0x110003)
_INDEX = np.uint64(2**28 - 1)  # the low bits of a hash, which make way for an index


@dataclass(frozen=True)
class Words:
    """The distinct stems of each line, in order of first appearance, line after line."""

    counts: Ints  # an item for each line; the other arrays have one for each word
    line: Ints
    stem: Array
    size: Ints
    capitalized: Mask
    by_stem: Ints  # the words' indices, in order of stem and then line

    @cached_property
    def first(self) -> Ints:
        """The index of each line's first word."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def position(self) -> Ints:
        """Each word's place in its line, from 0."""
        return np.arange(len(self.line)) - self.first[self.line]

    def total(self, values: Array) -> Array:
        """Add up a value for each word, line by line."""
        return np.bincount(self.line, values, len(self.counts))

    def share(self, values: Array) -> Array:
        """Average a value for each word, line by line. A short line is drawn towards 0."""
        return self.total(values) / (self.counts + 1)

    def look_up(self, stems: Array) -> Ints:
        """Each word's index in some sorted stems, or -1."""
        # Searching in order is several times faster.
        rows, found = find(stems, self.stem[self.by_stem])
        return self._unsorted(np.where(found, rows, -1))

    def shared_with(self, other: "Words") -> tuple[Mask, Mask]:
        """For this side and the other: which words the same line has on both."""
        rows, here = find(other._stem_and_line, self._stem_and_line)
        there = np.zeros(len(other.line), np.bool_)
        there[other.by_stem[rows[here]]] = True
        return self._unsorted(here), there

    @property
    def _stem_and_line(self) -> Array:
        keys: Array = (self.stem | self.line.view(np.uint64))[self.by_stem]
        return keys

    def _unsorted(self, values: Array) -> Array:
        unsorted = np.empty_like(values)
        unsorted[self.by_stem] = values
        return unsorted


class Text:
    """Lines end to end, each followed by a line feed."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.sizes = np.fromiter(map(len, lines), np.int64, len(lines))
        self.ends = np.cumsum(self.sizes + 1) - 1
        self.starts = self.ends - self.sizes
        joined = "\n".join([*lines, ""])
        self.codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
        self.kinds, self.folded = classify(self.codes)

    @classmethod
    def of_block(cls, block: Block) -> Self:
        """A block's lines, including any that are rejected already for not being UTF-8."""
        return cls(block.data.decode(errors="replace").split("\n")[:-1])

    def __len__(self) -> int:
        return len(self.sizes)

    def where(self, kind: Kind) -> Mask:
        # A plain int keeps the comparison in 8 bits, where an enum would widen it to 64.
        mask: Mask = self.kinds == kind.value
        return mask

    @cached_property
    def letters(self) -> Mask:
        """Which characters are letters or marks."""
        return self.kinds >= Kind.MARK.value

    def spread(self, values: Array) -> Array:
        """A value for each line, repeated for each of its characters."""
        return np.repeat(values, self.sizes + 1)

    def count(self, marked: Mask) -> Ints:
        """How many characters of each line are marked."""
        return self._count_by_line(np.flatnonzero(marked))

    def total(self, values: Array) -> Array:
        """Add up a whole number for each character, line by line."""
        return np.add.reduceat(values, self.starts, dtype=np.int64)

    def histogram(
        self, offsets: Ints, labels: Array, bins: int, weights: Ints | None = None
    ) -> Array:
        """A row for each line, that counts its share of some ascending offsets by their labels."""
        cells = self._line_of(offsets) * bins + labels % bins
        return np.bincount(cells, weights, len(self) * bins).reshape(len(self), bins)

    def letter_runs(self) -> tuple[Ints, Ints]:
        """Where each run of letters starts and ends."""
        edges = np.flatnonzero(np.diff(self.letters, prepend=False))
        return edges[::2], edges[1::2]

    @cached_property
    def words(self) -> Words:
        """Runs of letters; in scripts without spaces, pieces of about a syllable."""
        start, size = self._spans()
        kind = self.kinds[start]
        reach = np.minimum(size, _STEM_BY_KIND.take(kind))
        stem = np.zeros(len(start), np.uint64)
        for offset in range(_STEM):
            stem = stem * _RADIX + self.folded.take(start + offset, mode="clip") * (offset < reach)
        stem, line = scramble(stem) & ~_INDEX, self._line_of(start)
        order = hash_order(stem)
        order = order[opens_run((stem | line.view(np.uint64))[order])]
        is_new = np.zeros(len(stem), np.bool_)
        is_new[order] = True
        new = np.flatnonzero(is_new)
        counts = np.bincount(line[new], minlength=len(self))
        capitalized, by_stem = kind[new] == Kind.UPPER.value, np.cumsum(is_new)[order] - 1
        return Words(counts, line[new], stem[new], size[new], capitalized, by_stem)

    def _spans(self) -> tuple[Ints, Ints]:
        """Where each word starts, and how many letters follow from there."""
        start, end = self.letter_runs()
        eastern = self.kinds > Kind.UPPER.value
        if eastern.any():
            # Cut at each ideograph, at each change of script, and after a vowel or tone mark.
            before = np.roll(self.kinds, 1)
            cut = eastern & (self.kinds != before) | self.where(Kind.IDEOGRAPH)
            cut |= (self.kinds > Kind.MARK.value) & ~eastern & np.roll(eastern, 1)
            cut[start] = True
            start = np.flatnonzero(cut)
            end = end[np.searchsorted(end, start)]
        return start, end - start

    def _count_by_line(self, offsets: Ints) -> Ints:
        counts = offsets.searchsorted(self.ends, "right")
        counts[1:] -= counts[:-1].copy()
        return counts

    def _line_of(self, offsets: Ints) -> Ints:
        return np.repeat(np.arange(len(self)), self._count_by_line(offsets))


def find(ascending: Array, wanted: Array) -> tuple[Ints, Mask]:
    """Where each wanted item is in a sorted array, and whether it is there at all."""
    if not len(ascending):
        return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), np.bool_)
    rows = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    return rows, ascending[rows] == wanted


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
