"""One side of some pairs as arrays of characters, with no Python object per line."""

from functools import cached_property

import numpy as np

from corpusclean.quality.characters import Kind, classify
from corpusclean.text.bitmap import Bitmap
from corpusclean.text.lines import LF, Array, Ints, Mask


class Text:
    """Lines end to end, each followed by a line feed."""

    def __init__(self, data: bytes) -> None:
        self.codes, self.kinds, self.folded = classify(data)
        self.ends = np.flatnonzero(self.codes == LF)
        self.starts = np.append(0, self.ends + 1)[:-1]
        self.sizes = self.ends - self.starts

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
        before = Bitmap.of(marked).counts_before(np.append(0, self.ends + 1))
        return before[1:] - before[:-1]

    def histogram(
        self, offsets: Ints, labels: Array, bins: int, weights: Array | None = None
    ) -> Array:
        """By label and line: how many of some ascending offsets there are."""
        cells = (labels % bins).astype(np.int64) * len(self) + self.line_of(offsets)
        counts = np.bincount(cells, weights, bins * len(self))
        return counts.astype(np.int32).reshape(bins, len(self))

    def line_of(self, offsets: Ints) -> Ints:
        """The line of each of some ascending offsets."""
        before = np.append(0, offsets.searchsorted(self.ends, "right"))
        return np.repeat(np.arange(len(self)), before[1:] - before[:-1])


def runs(marked: Mask) -> tuple[Ints, Ints]:
    """Where each run of marked characters starts and ends. No line feed may be marked."""
    edges = np.flatnonzero(np.diff(marked, prepend=False))
    return edges[::2], edges[1::2]
