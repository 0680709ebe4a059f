"""Length statistics, to help with choosing limits."""

from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES
from corpusclean.report.tally import Histogram, Tally
from corpusclean.text.lines import Array, Ints
from corpusclean.tokens.limits import Limits

_PERCENTILES = (50, 90, 95, 99, 99.9)
_LOWER_LIMITS = (32, 50, 64, 80, 100, 128, 175, 250, 256, 512, 1024, 2048)

# The shortest length in each bin of the histograms. The last bin has no end.
_BIN_STARTS = [*range(8), *range(8, 16, 2), *(round(2 ** (step / 4)) for step in range(16, 49))]


@cache
def _bin_of_length() -> Array:
    return np.searchsorted(_BIN_STARTS, np.arange(_BIN_STARTS[-1] + 1), "right") - 1


def record_lengths(
    batch: Batch, src: Ints, tgt: Ints, needed: Ints, weights: Ints | None = None
) -> None:
    """`needed` is the lowest `max_len` that would keep each pair."""
    batch.record("src_length", src, weights)
    batch.record("tgt_length", tgt, weights)
    batch.record("needed_limit", needed, weights)
    src_bin, tgt_bin = (_bin_of_length().take(lengths, mode="clip") for lengths in (src, tgt))
    batch.record("length_cell", src_bin * len(_BIN_STARTS) + tgt_bin, weights)


def length_statistics(
    tally: Tally, unit: str, min_len: tuple[int, int], limits: Limits
) -> dict[str, Any]:
    needed = tally.histogram("needed_limit")
    statistics: dict[str, Any] = {"unit": unit, "sampled": needed.sampled}
    for side, low, high in zip(SIDES, min_len, limits.most, strict=True):
        histogram = tally.histogram(f"{side}_length")
        statistics[side] = {"min_len": low, "max_len": high} | _side_statistics(histogram)
    if any(limits.added):  # which --max-len counts, and these lengths do not
        statistics |= {"special_tokens": list(limits.added), "setting": list(limits.setting)}
    statistics["cost_of_lower_limit"] = {
        str(limit): int(needed.kept[limit + 1 :].sum())
        for limit in _LOWER_LIMITS
        if limit < max(limits.setting)
    }
    statistics["bin_starts"] = _BIN_STARTS
    statistics["joint_histogram"] = [
        [*(_BIN_STARTS[bin_] for bin_ in divmod(cell, len(_BIN_STARTS))), measured, kept]
        for cell, measured, kept in tally.histogram("length_cell").bins()
    ]
    return statistics


def _side_statistics(histogram: Histogram) -> dict[str, Any]:
    """Figures for the kept pairs, and a histogram of `[bin start, measured, kept]`."""
    measured: Counter[int] = Counter()
    kept: Counter[int] = Counter()
    for length, pairs, pairs_kept in histogram.bins():
        start = _BIN_STARTS[_bin_of_length().take(length, mode="clip")]
        measured[start] += pairs
        kept[start] += pairs_kept
    statistics: dict[str, Any] = {}
    if total := int(histogram.kept.sum()):
        tokens = int(histogram.kept @ np.arange(len(histogram.kept)))
        up_to = np.cumsum(histogram.kept)
        statistics = {
            "tokens": tokens,
            "mean": round(tokens / total, 2),
            "longest": int(np.flatnonzero(histogram.kept)[-1]),
            "percentiles": {
                str(rank): int(np.searchsorted(up_to, total * rank / 100)) for rank in _PERCENTILES
            },
        }
    return statistics | {"histogram": [[start, measured[start], kept[start]] for start in measured]}
