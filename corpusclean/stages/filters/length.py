"""Limits on how many tokens a side, or a whole example, has.

Tokenising is slow, so a tokenizer first gives bounds on each line's length. Only the pairs that
those leave in doubt are tokenised, and a sample of the others for the report.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.ledger import SIDES
from corpusclean.parameters import PerSide, param, per_side
from corpusclean.report.tally import Histogram, Tally
from corpusclean.stage import Context, Filter, Limit, Phase, Remarks, Verdict
from corpusclean.text.lines import Array, Ints, Mask
from corpusclean.tokens.counting import Count, token_sample_weights
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.limits import Limits
from corpusclean.tokens.model import encoders_of, trainer_of
from corpusclean.tokens.total import TotalLimit
from corpusclean.tokens.trainers import NO_TRAINER, Trainer

# The most that any trainer adds to a line.
_MARGIN = 3
_NO_LIMIT = 1 << 40

# The statistics in the report help with choosing limits.
_PERCENTILES = (50, 90, 95, 99, 99.9)
_LOWER_LIMITS = (32, 50, 64, 80, 100, 128, 175, 250, 256, 512, 1024, 2048)

# The shortest length in each bin of the histograms. The last bin has no end.
_BIN_STARTS = [*range(8), *range(8, 16, 2), *(round(2 ** (step / 4)) for step in range(16, 49))]


class _Lengths(NamedTuple):
    """Of each pair. For one that is sure to pass and is not sampled, they are lower bounds."""

    src: Ints
    tgt: Ints
    total: Ints | None = None


@dataclass(kw_only=True)
class Length(Filter):
    """Rejects a pair with a side of too few or too many tokens, in the model's unit."""

    min_len: PerSide[int] = param(1, "Fewest tokens on a side.", flag="--min-len", low=0)
    max_len: PerSide[int] = param(
        1024,
        "Most tokens on a side; with --trainer, the limit in the trainer's own settings.",
        flag="--max-len",
        low=1,
    )
    max_total_len: int | None = param(
        None,
        "Most tokens in the whole example as a decoder-only model reads it: both sides, the "
        "prompt, and the tokenizer's chat template or special tokens.",
        flag="--max-total-len",
        low=1,
    )

    phase: ClassVar = Phase.AS_WRITTEN
    limits: ClassVar = {
        "too_short": "min_len",
        "too_long": "max_len",
        "too_long_total": "max_total_len",
    }
    advice: ClassVar = {
        "too_short": "they have a side of fewer tokens than --min-len; without a --tokenizer, "
        "only spaces part tokens",
        "too_long": "they have a side of more tokens than --max-len allows",
        "too_long_total": "both sides, the prompt and the chat template together pass the limit",
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self._count_as(NO_TRAINER, (Encoder(), Encoder()))  # refuses absurd limits at once

    def prepare(self, context: Context) -> None:
        trainer, encoders = trainer_of(context.model), encoders_of(context.model)
        self._count_as(trainer, encoders)
        if self._total:
            context.note(self._total.describe(self._unit))
        if trainer.name and not (self._total and self._total.is_max_len):
            context.note(self._limits.describe(self._unit))
        for encoder, most in zip(encoders, self._limits.most, strict=True):
            most = min(most, self.max_total_len or most)
            if not trainer.name and (positions := encoder.config.positions) and positions < most:
                context.warn(
                    f"the model has only {positions} positions, fewer than --max-len allows; "
                    "--trainer hf keeps pairs within them"
                )

    def _count_as(self, trainer: Trainer, encoders: tuple[Encoder, Encoder]) -> None:
        self._encoders = encoders
        self._tokenizers = [encoder.tokenizer for encoder in encoders]
        self._limits = Limits.of(per_side(self.max_len), trainer, encoders)
        for low, high in zip(per_side(self.min_len), self._limits.most, strict=True):
            if high < 1:
                raise SettingsError("max_len (--max-len) leaves room for only special tokens")
            if low > high:
                raise SettingsError(f"min_len (--min-len) is {low}, above the maximum of {high}")
        self._total = TotalLimit.of(self.max_total_len, self._limits, encoders)

    @property
    def _unit(self) -> str:
        src, tgt = (tokenizer.unit for tokenizer in self._tokenizers)
        return src if src == tgt else "tokens"

    def check(self, batch: Batch) -> Iterator[Verdict]:
        return self._verdicts(self._lengths(batch, is_exact=False))

    def measure(self, batch: Batch) -> Iterator[Verdict]:
        return self._verdicts(self._lengths(batch, is_exact=True))

    def limit_of(self, verdict: Verdict) -> Limit | None:
        if not (limit := super().limit_of(verdict)) or verdict.reason == "too_short":
            return limit
        trainer = self._limits.trainer
        if verdict.reason == "too_long_total":
            added, most = 0, trainer.takes_decoder_only and self._encoders[0].config.positions
            if self.max_total_len is None:  # to a decoder-only model, max_len is that limit
                if len(set(per_side(self.max_len))) > 1:
                    return None
                limit = limit._replace(parameter=self.parameter("max_len"))
        else:
            # A trainer's setting includes its special tokens, and cannot outgrow its tables.
            widest = Limits.of((_NO_LIMIT, _NO_LIMIT), trainer, self._encoders)
            side = verdict.side == "tgt"
            added = sum(widest.added) if trainer.joins_sides else widest.added[side]
            most = widest.most[side]
        needed = np.where(limit.needed > (most or _NO_LIMIT), np.inf, limit.needed + added)
        return limit._replace(is_maximum=True, needed=needed)

    def crashes(self, verdict: Verdict) -> Mask:
        """Beyond a table of positions every trainer does, and fairseq also beyond its setting."""
        limit, failed = self.limit_of(verdict), np.asarray(verdict.failed, np.bool_)
        if not limit or not limit.is_maximum:
            return np.zeros_like(failed)
        return failed & (np.isinf(limit.needed) | self._limits.trainer.refuses_long_validation)

    def _verdicts(self, lengths: _Lengths) -> Iterator[Verdict]:
        src, tgt, total = lengths
        sides, limits = list(zip(SIDES, (src, tgt), strict=True)), self._limits
        for side, length in sides:
            if not length.all():  # a tokenizer may delete all of a line
                yield Verdict("empty", length == 0, side)
        for (side, length), limit in zip(sides, per_side(self.min_len), strict=True):
            yield Verdict("too_short", length < limit, side, length, limit)
        if limits.trainer.joins_sides:
            yield Verdict("too_long", limits.exceeded(src, tgt), "both", src + tgt, limits.most[0])
        else:
            for (side, length), limit in zip(sides, limits.most, strict=True):
                yield Verdict("too_long", length > limit, side, length, limit)
        if self._total and total is not None:
            limit = self._total.most
            yield Verdict("too_long_total", total > limit, "both", total, limit)

    def _lengths(self, batch: Batch, is_exact: bool) -> _Lengths:
        """Count the tokens, and record them for the report."""
        counts = [Count([side]) for side in zip(self._tokenizers, batch.sides, strict=True)]
        if self._total:
            counts.append(self._total.count(batch))
        if all(count.is_exact for count in counts):
            weights, lengths = None, _Lengths(*(count.fewest for count in counts))
        else:
            # A pair in doubt stands for itself alone, so the statistics are exact near the limits.
            weights = np.where(self._in_doubt(*counts), 1, token_sample_weights(batch))
            rows = np.flatnonzero(weights | is_exact)
            lengths = _Lengths(*(count.exact_at(rows) for count in counts))
        src, tgt, total = lengths
        needed = self._limits.needed(src, tgt)
        if self._total and self._total.is_max_len and total is not None:
            needed = total
        _record_lengths(batch, src, tgt, needed, weights)
        if (near := self._limits.exceeded(src, tgt, _MARGIN)).any():
            batch.take(near).record("near_limit", np.zeros(np.count_nonzero(near), np.int64))
        return lengths

    def _in_doubt(self, src: Count, tgt: Count, total: Count | None = None) -> Mask:
        """Which pairs may fail or be near the limit, for all that their bounds tell."""
        in_doubt = self._limits.exceeded(src.most, tgt.most, _MARGIN)
        for count, limit in zip((src, tgt), per_side(self.min_len), strict=True):
            in_doubt |= count.fewest < max(limit, 1)
        if self._total and total:
            in_doubt |= total.most > self._total.most
        return in_doubt

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        near = int(tally.histogram("near_limit").kept.sum())
        if near and not self._limits.trainer.name:
            remarks.note(
                f"{near:,} kept {'pair is' if near == 1 else 'pairs are'} within {_MARGIN} tokens "
                "of --max-len, and a trainer's special tokens can take that much; "
                "--trainer allows for them"
            )
        statistics = _length_statistics(tally, self._unit, per_side(self.min_len), self._limits)
        if self._total:
            statistics["max_total_len"] = self._total.most
        return {"lengths": statistics | {"near_limit": near}}


@cache
def _bin_of_length() -> Array:
    return np.searchsorted(_BIN_STARTS, np.arange(_BIN_STARTS[-1] + 1), "right") - 1


def _record_lengths(
    batch: Batch, src: Ints, tgt: Ints, needed: Ints, weights: Ints | None = None
) -> None:
    """`needed` is the lowest `max_len` that would keep each pair."""
    batch.record("src_length", src, weights)
    batch.record("tgt_length", tgt, weights)
    batch.record("needed_limit", needed, weights)
    src_bin, tgt_bin = (_bin_of_length().take(lengths, mode="clip") for lengths in (src, tgt))
    batch.record("length_cell", src_bin * len(_BIN_STARTS) + tgt_bin, weights)


def _length_statistics(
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
