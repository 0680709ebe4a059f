"""A shortcut past language identification, for lines made of words that it has often approved."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corpusclean.batch import scramble
from corpusclean.quality import compiled
from corpusclean.quality.words import find
from corpusclean.text.lines import Array, Block, Ints, Lines, Mask

_FEWEST_SIGHTINGS = 2
_PURITY = 20  # sightings in approved lines for each in another
_FEWEST_WORDS = 3
_SHARE = 0.5
_LOW_BYTES = np.array([256**size - 1 for size in range(9)], np.uint64)


@dataclass(frozen=True)
class FamiliarWords:
    hashes: Array
    """Sorted: the words that are, in a sample, all but confined to lines in the right language."""

    @classmethod
    def learn(cls, approved: Lines, doubted: Lines) -> Self:
        hashes, right = np.unique(_words(approved.toblock())[0], return_counts=True)
        rows = find(hashes, _words(doubted.toblock())[0])
        wrong = np.bincount(rows[rows >= 0], minlength=len(hashes))
        return cls(hashes[(right >= _FEWEST_SIGHTINGS) & (right >= _PURITY * wrong)])

    def vouch_for(self, lines: Lines) -> Mask:
        """Which lines consist mostly of familiar words."""
        hashes, first = _words(lines.toblock())
        familiar = np.add.reduceat(find(self.hashes, hashes) >= 0, first, dtype=np.int32)
        vouched: Mask = familiar >= np.maximum(_SHARE * lines.words, _FEWEST_WORDS)
        return vouched


def _words(block: Block) -> tuple[Array, Ints]:
    """A hash of each word's size and first and last eight bytes; and each line's first word."""
    if compiled.loops:
        room, first = np.empty(len(block.data), np.uint64), np.empty(len(block), np.int64)
        return room[: compiled.loops.word_hashes(block.data, room, first)], first
    ends = np.flatnonzero(block.bytes <= ord(" "))
    starts = np.append(0, ends + 1)[:-1]
    sizes = ends - starts
    eights: Array = np.ndarray(len(block.data), "<u8", block.data + bytes(8), strides=(1,))
    hashes = eights[starts] & _LOW_BYTES.take(sizes, mode="clip")
    long = np.flatnonzero(sizes > 8)
    hashes[long] += scramble(eights[ends[long] - 8] + sizes[long].astype(np.uint64))
    return scramble(hashes), np.searchsorted(starts, block.starts[:-1])
