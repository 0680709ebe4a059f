"""How well a vocabulary fits the corpus, to help with choosing its size."""

from collections import Counter
from itertools import compress, islice
from typing import Any

import numpy as np

from corpusclean.batch import Batch, Side
from corpusclean.lines import Array, Ints, Lines
from corpusclean.report.tally import Tally
from corpusclean.tokens.encoder import Encoder, Ids

_COVERAGES = (99, 99.9)
_UNKNOWN_LISTED = 50
# With the sample's size, these bound the memory that the counts take.
_IDS_TOLD_APART = 1 << 21
_UNKNOWN_PER_LINE = 64
_UNKNOWN_CHARS = 48


def record_coverage(
    batch: Batch, side: Side, encoder: Encoder, sample: Lines, ids: Ids, weights: Ints
) -> None:
    """Count the ids and the unknown tokens of a sample, in which line i stands for weights[i]."""
    values = ids.values
    in_range = (values >= 0) & (values < encoder.size)
    # Each id is recorded as if it were a pair of its own: a histogram merges faster than a counter.
    batch.take(np.zeros(np.count_nonzero(in_range), np.int64)).record(
        f"{side}_ids",
        values[in_range].clip(max=_IDS_TOLD_APART),
        np.repeat(weights, ids.lengths)[in_range],
    )
    is_unknown, starts = values == encoder.unknown, ids.starts
    rows = np.flatnonzero(ids.per_line(is_unknown))
    unknown: Counter[str] = Counter()
    for row, tokens in zip(rows, encoder.tokenizer.spellings(sample.take(rows)), strict=True):
        found = compress(tokens, is_unknown[starts[row] : starts[row + 1]].tolist())
        for token in islice(found, _UNKNOWN_PER_LINE):
            unknown[token[:_UNKNOWN_CHARS]] += int(weights[row])
    batch.count(f"{side}_unknown", unknown)


def record_totals(batch: Batch, side: Side, tokens: Ints, unknown: Ints, weights: Ints) -> None:
    """Add to the totals of tokens and of unknown tokens, which are given by line."""
    totals = {"tokens": tokens @ weights, "unknown": unknown @ weights}
    batch.count(f"{side}_totals", {name: int(total) for name, total in totals.items()})


def coverage_statistics(
    tally: Tally, side: Side, encoder: Encoder, totals_are_exact: bool
) -> dict[str, Any]:
    totals, unknown = tally.counter(f"{side}_totals"), tally.counter(f"{side}_unknown")
    known = tally.histogram(f"{side}_ids").measured.copy()
    sampled_tokens = int(known.sum())
    if encoder.unknown is not None and encoder.unknown < len(known):
        known[encoder.unknown] = 0
    by_rank = np.sort(np.concatenate((known, np.fromiter(unknown.values(), np.int64))))[::-1]
    commonest = sorted(unknown.items(), key=lambda item: (-item[1], item[0]))[:_UNKNOWN_LISTED]
    tokens = totals["tokens"]
    sampled = bool(tally.counter("sample")["unsampled"])
    return {
        "format": encoder.vocabulary.format if encoder.vocabulary else None,
        "size": encoder.size,
        "tokens": tokens,
        "unknown": totals["unknown"],
        "coverage": round(1 - totals["unknown"] / tokens, 6) if tokens else None,
        "coverage_sampled": sampled and not totals_are_exact,
        "sampled": sampled,
        "ids_used": int(np.count_nonzero(known)),
        "size_for_coverage": _shortest_prefixes(by_rank, sampled_tokens),
        "cut_for_coverage": _shortest_prefixes(known, sampled_tokens),
        "commonest_unknown": [list(item) for item in commonest],
    }


def _shortest_prefixes(counts: Array, total: int) -> dict[str, int | None]:
    """How many of the counts, from the first on, make up each share of the total."""
    up_to = np.cumsum(counts)
    # In whole numbers, so that exactly 99% counts as 99%.
    wanted = {share: -(-total * round(share * 10) // 1000) for share in _COVERAGES}
    lasts = {share: int(np.searchsorted(up_to, needed)) for share, needed in wanted.items()}
    return {
        str(share): last + 1 if total and last < len(counts) else None
        for share, last in lasts.items()
    }
