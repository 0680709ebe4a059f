"""A histogram of scores whose range is not known until the run ends.

Workers count fine bins, of three significant digits. The report joins them into about fifty.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import count

import numpy as np

from corpusclean.text.lines import Array, Ints

_MOST_BINS = 50
_STEPS = 1000  # fine bins on each side of 0, for each power of ten
_LARGEST = 1e12
_POWERS = 10 ** np.arange(16)


def fine_bins(scores: Array) -> Ints:
    """A small natural number for each finite score."""
    # Rounded first, or 0.29 would be 28.999... hundredths.
    hundredths = np.floor((scores.clip(-_LARGEST, _LARGEST) * 100).round(6)).astype(np.int64)
    power = np.searchsorted(_POWERS, np.abs(hundredths) // _STEPS, "right")
    bins: Ints = (2 * power + 1) * _STEPS + hundredths // _POWERS[power]
    return bins


def coarse_bins(bins: Iterable[tuple[int, int, int]]) -> tuple[float, list[list[float]]]:
    """From `(fine bin, measured, kept)`: a bin's width, and `[start, measured, kept]` for each."""
    bins = list(bins)
    units = [10 ** (fine // (2 * _STEPS)) for fine, _, _ in bins]
    starts = [(bin_[0] % (2 * _STEPS) - _STEPS) * u for bin_, u in zip(bins, units, strict=True)]
    if all(0 <= start <= 100 for start in starts):
        width, starts = 100 // _MOST_BINS, [min(start, 99) for start in starts]
    else:
        narrowest = max((max(starts) - min(starts)) / _MOST_BINS, *units)
        widths = (digit * 10**power for power in count() for digit in (1, 2, 5))
        width = next(width for width in widths if width >= narrowest)
    measured, kept = Counter[int](), Counter[int]()
    for start, (_, fine_measured, fine_kept) in zip(starts, bins, strict=True):
        measured[start // width] += fine_measured
        kept[start // width] += fine_kept
    return width / 100, [[at * width / 100, measured[at], kept[at]] for at in sorted(measured)]
