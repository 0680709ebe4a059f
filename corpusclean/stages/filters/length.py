"""Limits on how many tokens a side has."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import SIDES, Batch
from corpusclean.errors import SettingsError
from corpusclean.parameters import PerSide, param, per_side
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Phase, Remarks, Verdict
from corpusclean.stages.statistics.lengths import length_statistics, record_lengths
from corpusclean.text.lines import Ints
from corpusclean.tokens.limits import Limits
from corpusclean.tokens.model import encoders_of, trainer_of
from corpusclean.tokens.sample import token_sample_weights
from corpusclean.tokens.tokenizers.base import Tokenizer, Words

# The most that any trainer adds to a line.
_MARGIN = 3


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
        "too_short": "--min-len may be too high; an unspaced script such as Chinese needs a "
        "--tokenizer to count more than one token a line",
        "too_long": "--max-len may be too low, or the lines may be paragraphs, not sentences",
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self._tokenizers: list[Tokenizer] = [Words(), Words()]
        self._set_limits(Limits(per_side(self.max_len), per_side(self.max_len)))

    def prepare(self, context: Context) -> None:
        trainer, encoders = trainer_of(context.model), encoders_of(context.model)
        self._tokenizers = [encoder.tokenizer for encoder in encoders]
        self._set_limits(Limits.of(per_side(self.max_len), trainer, encoders))
        if trainer.name:
            context.note(self._limits.describe(self._unit))
            return
        for encoder, most in zip(encoders, self._limits.most, strict=True):
            if (positions := encoder.config.positions) and positions < most:
                context.warn(
                    f"the model has only {positions} positions, fewer than --max-len allows; "
                    "--trainer hf keeps pairs within them"
                )

    def _set_limits(self, limits: Limits) -> None:
        for low, high in zip(per_side(self.min_len), limits.most, strict=True):
            if high < 1:
                raise SettingsError("max_len (--max-len) leaves room for only special tokens")
            if low > high:
                raise SettingsError(f"min_len (--min-len) is {low}, above the maximum of {high}")
        self._limits = limits

    @property
    def _unit(self) -> str:
        src, tgt = (tokenizer.unit for tokenizer in self._tokenizers)
        return src if src == tgt else "tokens"

    def check(self, batch: Batch) -> Iterator[Verdict]:
        limits = self._limits
        if all(tokenizer.bounds_are_exact for tokenizer in self._tokenizers):
            src, tgt = self._counted(batch)
            record_lengths(batch, src, tgt, limits.needed(src, tgt))
        else:
            src, tgt = self._counted_where_in_doubt(batch)
            yield Verdict("empty", src == 0, "src")
            yield Verdict("empty", tgt == 0, "tgt")
        if (near := limits.exceeded(src, tgt, _MARGIN)).any():
            batch.take(near).record("near_limit", np.zeros(np.count_nonzero(near), np.int64))
        for side, length, limit in zip(SIDES, (src, tgt), per_side(self.min_len), strict=True):
            yield Verdict("too_short", length < limit, side, length, limit)
        if limits.trainer.joins_sides:
            yield Verdict("too_long", limits.exceeded(src, tgt), "both", src + tgt, limits.most[0])
            return
        for side, length, limit in zip(SIDES, (src, tgt), limits.most, strict=True):
            yield Verdict("too_long", length > limit, side, length, limit)
        if self.max_total_len:
            total = np.add(*self._counted(batch))
            over = total > self.max_total_len
            yield Verdict("too_long_total", over, "both", total, self.max_total_len)

    def _counted(self, batch: Batch) -> tuple[Ints, Ints]:
        return self._tokenizers[0].lengths(batch.src), self._tokenizers[1].lengths(batch.tgt)

    def _counted_where_in_doubt(self, batch: Batch) -> tuple[Ints, Ints]:
        """The lengths, but for a pair that is sure to pass and is not sampled, a lower bound."""
        src, src_most = self._tokenizers[0].bounds(batch.src)
        tgt, tgt_most = self._tokenizers[1].bounds(batch.tgt)
        in_doubt = self._limits.exceeded(src_most, tgt_most, _MARGIN)
        for fewest, limit in zip((src, tgt), per_side(self.min_len), strict=True):
            in_doubt |= fewest < max(limit, 1)
        # A pair in doubt stands for itself alone, which makes the statistics exact near the limits.
        weights = np.where(in_doubt, 1, token_sample_weights(batch))
        rows = np.flatnonzero(weights)
        src, tgt = src.copy(), tgt.copy()
        src[rows], tgt[rows] = self._counted(batch.take(rows))
        record_lengths(batch, src, tgt, self._limits.needed(src, tgt), weights)
        return src, tgt

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        near = int(tally.histogram("near_limit").kept.sum())
        if near and not self._limits.trainer.name:
            remarks.note(
                f"{near:,} kept {'pair is' if near == 1 else 'pairs are'} within {_MARGIN} tokens "
                "of --max-len, and a trainer's special tokens can take that much; "
                "--trainer allows for them"
            )
        statistics = length_statistics(tally, self._unit, per_side(self.min_len), self._limits)
        return {"lengths": statistics | {"near_limit": near}}
