"""Checks on the ids that reach the embedding table, and how well the vocabulary fits the corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import PerSide, param, per_side
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Phase, Remarks, Verdict
from corpusclean.text.lines import Array, Ints, Lines
from corpusclean.tokens.counting import token_sample_weights
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.ids import Ids, counts, written_id
from corpusclean.tokens.model import encoders_of
from corpusclean.tokens.tokenizers.base import Words

_COVERAGES = (99, 99.9)
_UNKNOWN_LISTED = 50
# With the sample's size, these bound the memory that the counts take.
_IDS_TOLD_APART = 1 << 21
_UNKNOWN_PER_LINE = 64
_UNKNOWN_CHARS = 48


@dataclass
class TokenIds(Filter):
    """Rejects a pair with an id outside the embedding table, or with too many unknown tokens."""

    max_unk_rate: PerSide[float] = param(
        1.0,
        "Largest share of unknown tokens on a side, from 0 to 1.",
        flag="--max-unk-rate",
        low=0,
        high=1,
    )

    phase: ClassVar = Phase.AS_WRITTEN
    fatal: ClassVar = ("id_out_of_range",)
    limits: ClassVar = {"unknown_tokens": "max_unk_rate"}
    advice: ClassVar = {
        "id_out_of_range": "the tokenizer gives ids beyond the embedding table (--vocab-size)",
        "unknown_tokens": "the report lists the commonest tokens that the vocabulary lacks",
    }

    def prepare(self, context: Context) -> None:
        sides = zip(SIDES, encoders_of(context.model), per_side(self.max_unk_rate), strict=True)
        self._sides = [_SideCheck(*side) for side in sides if side[1].size]
        if self.max_unk_rate != 1 and not any(side.encoder.vocabulary for side in self._sides):
            raise SettingsError(
                "max_unk_rate (--max-unk-rate) needs a --vocab, or a --tokenizer that has ids"
            )
        if len(self._sides) == 1:
            context.note(f"only the {self._sides[0].side} side has ids to check")
        if any(side.encoder.tokenizer.if_unknown == "stops" for side in self._sides):
            context.note(
                "the tokenizer has no unknown token and fails on text that it cannot spell, "
                "so a pair with any is rejected"
            )

    def check(self, batch: Batch) -> Iterator[Verdict]:
        return self._verdicts(batch, self._sides)

    def measure(self, batch: Batch) -> Iterator[Verdict]:
        return self._verdicts(batch, [replace(side, is_exact=True) for side in self._sides])

    def _verdicts(self, batch: Batch, sides: list["_SideCheck"]) -> Iterator[Verdict]:
        weights = token_sample_weights(batch)
        batch.count("token_sample", {"estimated": int(np.count_nonzero(weights != 1))})
        verdicts = [verdict for side in sides for verdict in side.check(batch, weights)]
        # Either side's id comes before either side's unknown tokens.
        yield from sorted(verdicts, key=lambda verdict: verdict.reason == "unknown_tokens")

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        figures = {check.side: check.coverage(tally) for check in self._sides}
        for check, found in zip(self._sides, figures.values(), strict=True):
            if found["unknown"] > found["tokens"] / 20:
                share = f"{found['unknown'] / found['tokens']:.1%} of {check.side} tokens"
                cure = "the report lists the commonest"
                if isinstance(check.encoder.tokenizer, Words):
                    cure += ". If it is one of subwords, name the --tokenizer"
                remarks.warn(f"{share} are unknown to the vocabulary; {cure}")
        return {"vocabulary": figures} if figures else {}


@dataclass(frozen=True)
class _SideCheck:
    side: Side
    encoder: Encoder
    max_unk_rate: float
    is_exact: bool = False

    @property
    def needs_all_lines(self) -> bool:
        if_unknown = self.encoder.tokenizer.if_unknown
        has_unknown = self.encoder.unknown is not None or if_unknown is not None
        limits_unknown = (self.max_unk_rate < 1 or self.is_exact) and has_unknown
        return self.encoder.can_overflow or limits_unknown or if_unknown == "stops"

    def check(self, batch: Batch, weights: Ints) -> Iterator[Verdict]:
        side, encoder, lines = self.side, self.encoder, batch.sides[SIDES.index(self.side)]
        if not self.needs_all_lines:
            lines, weights = lines.take(weights > 0), weights[weights > 0]
        ids, unspelled = encoder.ids(lines), encoder.tokenizer.unspelled(lines)
        self._record_ids(batch, ids, None if self.needs_all_lines else weights)
        self._record_unknown(batch, lines, ids, weights)
        if any(unspelled):  # text that has no id at all, as the tokenizer has no unknown token
            found = counts(unspelled) * (1 if self.needs_all_lines else weights)
            batch.count("unspelled", {side: int(found.sum())})
            self._count_spellings(batch, unspelled, weights)
        if self.needs_all_lines:
            yield self._in_range(lines, ids)
            yield self._known_enough(ids, counts(unspelled))

    def _known_enough(self, ids: Ids, unspelled: Ints) -> Verdict:
        unknown = ids.per_line(ids.values == self.encoder.unknown) + unspelled
        rate = unknown / (ids.lengths + unspelled).clip(1)
        would_stop = (unspelled > 0) & (self.encoder.tokenizer.if_unknown == "stops")
        limit = np.where(would_stop, 0, self.max_unk_rate)
        return Verdict("unknown_tokens", rate > limit, self.side, rate, limit)

    def _in_range(self, lines: Lines, ids: Ids) -> Verdict:
        encoder, starts = self.encoder, ids.starts
        is_outside = (ids.values < 0) | (ids.values >= encoder.size)
        failed = ids.per_line(is_outside) > 0
        rows, outside = np.flatnonzero(failed), np.flatnonzero(is_outside)
        firsts = outside[np.searchsorted(outside, starts[rows])]
        culprits: dict[int, dict[str, Any]] = {}
        values = np.full(len(lines), None)
        tokenised = encoder.tokenizer.tokens(lines.take(rows))
        for row, first, tokens in zip(rows.tolist(), firsts, tokenised, strict=True):
            token = tokens[first - starts[row]]
            values[row] = written_id(token) if encoder.text_is_ids else int(ids.values[first])
            culprits[row] = {"token": token, "id": values[row]}
        return Verdict(
            "id_out_of_range", failed, self.side, values, encoder.size, culprits.__getitem__
        )

    def _record_ids(self, batch: Batch, ids: Ids, weights: Ints | None) -> None:
        """Count the ids of some lines of the batch. Each stands for its weight in lines."""
        in_range = (ids.values >= 0) & (ids.values < self.encoder.size)
        values = ids.values[in_range].clip(max=_IDS_TOLD_APART)
        uses = np.bincount(
            values, None if weights is None else weights.repeat(ids.lengths)[in_range]
        )
        used = np.flatnonzero(uses)
        # A histogram merges much faster than a counter. Its entries belong to no one pair.
        batch.take(np.zeros_like(used)).record(
            f"{self.side}_ids", used, uses[used].astype(np.int64)
        )

    def _record_unknown(self, batch: Batch, lines: Lines, ids: Ids, weights: Ints) -> None:
        """Count the unknown tokens of those lines that have a weight."""
        is_unknown, starts = ids.values == self.encoder.unknown, ids.starts
        rows = np.flatnonzero(ids.per_line(is_unknown) * weights)
        spellings = self.encoder.tokenizer.spellings(lines.take(rows))
        found = (
            compress(tokens, is_unknown[starts[row] : starts[row + 1]].tolist())
            for row, tokens in zip(rows, spellings, strict=True)
        )
        self._count_spellings(batch, found, weights[rows])

    def _count_spellings(self, batch: Batch, lines: Iterable[Iterable[str]], weights: Ints) -> None:
        unknown: Counter[str] = Counter()
        for tokens, weight in zip(lines, weights.tolist(), strict=True):
            for token in islice(tokens, _UNKNOWN_PER_LINE if weight else 0):
                unknown[token[:_UNKNOWN_CHARS]] += weight
        batch.count(f"{self.side}_unknown", unknown)

    def coverage(self, tally: Tally) -> dict[str, Any]:
        """For the report, to help with choosing the vocabulary's size."""
        side, encoder = self.side, self.encoder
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
            "sampled": is_sample and not self.needs_all_lines,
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
