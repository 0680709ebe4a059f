"""How well a vocabulary fits the corpus, to help with choosing its size."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress, islice
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import Side
from corpusclean.report.tally import Tally
from corpusclean.text.lines import Array, Ints, Lines
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.ids import Ids

_COVERAGES = (99, 99.9)
_UNKNOWN_LISTED = 50
# With the sample's size, these bound the memory that the counts take.
_IDS_TOLD_APART = 1 << 21
_UNKNOWN_PER_LINE = 64
_UNKNOWN_CHARS = 48


def record_ids(batch: Batch, side: Side, ids: Ids, weights: Ints | None, size: int) -> None:
    """Count the ids of some lines of the batch, of which each stands for its weight in lines."""
    in_range = (ids.values >= 0) & (ids.values < size)
    values = ids.values[in_range].clip(max=_IDS_TOLD_APART)
    counts = np.bincount(values, None if weights is None else weights.repeat(ids.lengths)[in_range])
    used = np.flatnonzero(counts)
    # A histogram merges much faster than a counter. Its entries belong to no pair in particular.
    batch.take(np.zeros_like(used)).record(f"{side}_ids", used, counts[used].astype(np.int64))


def record_unknown(
    batch: Batch, side: Side, encoder: Encoder, lines: Lines, ids: Ids, weights: Ints
) -> None:
    """Count the unknown tokens of those lines that have a weight."""
    is_unknown, starts = ids.values == encoder.unknown, ids.starts
    rows = np.flatnonzero(ids.per_line(is_unknown) * weights)
    spellings = encoder.tokenizer.spellings(lines.take(rows))
    found = (
        compress(tokens, is_unknown[starts[row] : starts[row + 1]].tolist())
        for row, tokens in zip(rows, spellings, strict=True)
    )
    _count_spellings(batch, side, found, weights[rows])


def record_unspelled(
    batch: Batch, side: Side, unspelled: list[list[str]], weights: Ints, has_all_lines: bool
) -> None:
    """Count the text that has no id at all, as the tokenizer has no unknown token."""
    if any(unspelled):
        found = np.multiply(list(map(len, unspelled)), 1 if has_all_lines else weights)
        batch.count("unspelled", {side: int(found.sum())})
        _count_spellings(batch, side, unspelled, weights)


def _count_spellings(
    batch: Batch, side: Side, unknown_by_line: Iterable[Iterable[str]], weights: Ints
) -> None:
    unknown: Counter[str] = Counter()
    for tokens, weight in zip(unknown_by_line, weights.tolist(), strict=True):
        for token in islice(tokens, _UNKNOWN_PER_LINE if weight else 0):
            unknown[token[:_UNKNOWN_CHARS]] += weight
    batch.count(f"{side}_unknown", unknown)


def record_sampling(batch: Batch, weights: Ints) -> None:
    batch.count("token_sample", {"estimated": int(np.count_nonzero(weights != 1))})


def coverage_statistics(
    tally: Tally, side: Side, encoder: Encoder, has_all_ids: bool
) -> dict[str, Any]:
    known = tally.histogram(f"{side}_ids").measured.copy()
    tokens = int(known.sum()) + tally.counter("unspelled")[side]
    if encoder.unknown is not None and encoder.unknown < len(known):
        known[encoder.unknown] = 0
    spelt = tally.counter(f"{side}_unknown")
    by_rank = np.sort(np.concatenate((known, np.fromiter(spelt.values(), np.int64))))[::-1]
    commonest = sorted(spelt.items(), key=lambda item: (-item[1], item[0]))[:_UNKNOWN_LISTED]
    is_sample = bool(tally.counter("token_sample")["estimated"])
    return {
        "format": encoder.vocabulary.format if encoder.vocabulary else None,
        "size": encoder.size,
        "sampled": is_sample and not has_all_ids,
        "tokens": tokens,
        "unknown": tokens - int(known.sum()),
        "coverage": round(int(known.sum()) / tokens, 6) if tokens else None,
        "ids_used": int(np.count_nonzero(known)),
        "cut_for_coverage": _shortest_prefixes(known, tokens),
        "unknown_sampled": is_sample,
        "size_for_coverage": _shortest_prefixes(by_rank, tokens),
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
