"""Checks on the ids that reach the embedding table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import PerSide, param, per_side
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Phase, Remarks, Verdict
from corpusclean.stages.statistics.coverage import (
    coverage_statistics,
    record_ids,
    record_sampling,
    record_unknown,
    record_unspelled,
)
from corpusclean.text.lines import Ints, Lines
from corpusclean.tokens.counting import token_sample_weights
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.ids import Ids, counts, written_id
from corpusclean.tokens.model import encoders_of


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
        record_sampling(batch, weights)
        verdicts = [verdict for side in sides for verdict in side.check(batch, weights)]
        # Either side's id comes before either side's unknown tokens.
        yield from sorted(verdicts, key=lambda verdict: verdict.reason == "unknown_tokens")

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        figures = {
            check.side: coverage_statistics(tally, check.side, check.encoder, check.needs_all_lines)
            for check in self._sides
        }
        for side, found in figures.items():
            if found["unknown"] > found["tokens"] / 20:
                share = f"{found['unknown'] / found['tokens']:.1%} of {side} tokens are unknown"
                remarks.warn(f"{share} to the vocabulary; the report lists the commonest")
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
        record_ids(batch, side, ids, None if self.needs_all_lines else weights, encoder.size)
        record_unknown(batch, side, encoder, lines, ids, weights)
        record_unspelled(batch, side, unspelled, weights, self.needs_all_lines)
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
