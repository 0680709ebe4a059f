"""True values for a pair, which a run has no time for, and the settings that let it through."""

from dataclasses import replace

import numpy as np

from corpusclean.run.engine import Engine, Step, Traced
from corpusclean.run.plan import Plan
from corpusclean.stage import Context, Stage, Verdict
from corpusclean.stages.filters.length import Length
from corpusclean.stages.filters.long_word import LongWord
from corpusclean.stages.filters.token_ids import TokenIds
from corpusclean.stages.filters.untranslated import Untranslated
from corpusclean.text.lines import Array
from corpusclean.tokens.limits import Limits
from corpusclean.tokens.model import Model, encoders_of, trainer_of

# These skip the pairs that are sure to pass, so they measure all only at their lowest limit.
_SKIPPING = (LongWord, Untranslated, TokenIds)
_NO_LIMIT = 1 << 40


def probed(plan: Plan, engine: Engine, traced: Traced) -> list[Verdict]:
    """The stage's verdicts, with a true value for every pair."""
    stage = traced.stage
    if not isinstance(stage, _SKIPPING):
        return traced.verdicts
    if isinstance(stage, TokenIds) and not any(
        own.vocabulary for own in encoders_of(plan.prepared_model)
    ):
        return traced.verdicts
    lowest = {own.name: own.low for own in stage.parameters() if own.name in stage.limits.values()}
    probe, again = replace(stage, **lowest), list[Traced]()  # type: ignore[arg-type]
    probe.prepare(Context(plan.languages, plan.prepared_model))
    replace(engine, steps=(Step(probe, traced.scope),), forms=()).trace(traced.before, again)
    return again[0].verdicts


def as_setting(model: Model, stage: Stage, verdict: Verdict) -> Array:
    """Each pair's value as the setting that just lets it through; infinite if none would."""
    values = np.asarray(verdict.value, np.float64)
    if not isinstance(stage, Length) or verdict.reason == "too_short":
        return values
    encoders = encoders_of(model)
    if verdict.reason == "too_long_total":
        table = encoders[0].config.positions if trainer_of(model).takes_decoder_only else None
        return np.where(values > (table or _NO_LIMIT), np.inf, values)
    # A trainer's setting includes its special tokens, and cannot outgrow the position table.
    limits, side = Limits.of((_NO_LIMIT,) * 2, trainer_of(model), encoders), verdict.side == "tgt"
    added = sum(limits.added) if limits.trainer.joins_sides else limits.added[side]
    return np.where(values > limits.most[side], np.inf, values + added)
