"""Measures the page's sample with every stage, so that the page can try other limits on it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import StageError
from corpusclean.ledger import SIDES
from corpusclean.parameters import Parameter, per_side
from corpusclean.report.page.tuning import Limit, Tuning
from corpusclean.report.sample import Drawn
from corpusclean.run.engine import Engine, Traced
from corpusclean.run.key import reference
from corpusclean.run.plan import Plan
from corpusclean.run.probing import as_setting, probed
from corpusclean.stage import Selector, Stage, Verdict
from corpusclean.stages.filters.length import Length
from corpusclean.stages.registry import STAGES, kind_of
from corpusclean.text.lines import Block, Ints, Lines

# Length counts subwords exactly in a corpus's first 8,192 pairs, which the sample passes for.
_MOST_PAIRS = 5000


def tuning_of(plans: Sequence[Plan], pairs: Sequence[Drawn]) -> Tuning:
    pairs = _thinned(pairs)
    measurements = _Measurements(plans, pairs)
    for plan in plans:
        measurements.take(plan)
    limits, barred = list(measurements.limits.values()), measurements.barred
    for row, pair in enumerate(pairs):
        # Such as a selector's reason, or a reader's.
        if not any(own.failed[row] and pair.reason in own.reasons for own in limits):
            barred[row] = pair.reason
    selectors = (stage for plan in plans for stage in plan.stages if isinstance(stage, Selector))
    return Tuning(pairs, limits, barred, sorted({r for own in selectors for r in own.advice}))


def _thinned(pairs: Sequence[Drawn]) -> list[Drawn]:
    """A recipe of very many corpora has too many strata. The largest give way first."""
    seen: dict[object, int] = {}
    places = []
    for pair in pairs:
        seen[pair.stratum] = place = seen.get(pair.stratum, 0) + 1
        places.append(place)
    return [pairs[at] for at in np.sort(np.argsort(places, stable=True)[:_MOST_PAIRS])]


class _Measurements:
    def __init__(self, plans: Sequence[Plan], pairs: Sequence[Drawn]) -> None:
        self.limits: dict[tuple[str, str, str | None], Limit] = {}
        self.barred: list[str | None] = [None] * len(pairs)
        self._plans, self._pairs = plans, pairs
        self._was_kept = np.array([pair.reason is None for pair in pairs], np.bool_)
        self._has_failed = np.zeros(len(pairs), np.bool_)

    def take(self, plan: Plan) -> None:
        """Measure one corpus's pairs."""
        rows = np.array([at for at, own in enumerate(self._pairs) if _fits(own, plan)], np.int64)
        if not len(rows):
            return
        batch = _batch([self._pairs[row] for row in rows], plan.source.options.mono)
        for section in plan.sections:
            if section and isinstance(plan.stages[section.start], Selector):
                continue
            engine = plan.engine(section)
            for step in engine.steps:
                if step.stage.name != "length_in_words":  # which only spares a later Length work
                    batch = self._step(plan, replace(engine, steps=(step,)), batch, rows)
        for at, finding in batch.ledger.findings_by_row().items():
            self.barred[rows[at]] = finding.reason

    def _step(self, plan: Plan, engine: Engine, batch: Batch, rows: Ints) -> Batch:
        # A user's stage may rely on the earlier ones to keep some pairs from it.
        was_kept, has_failed = self._was_kept[rows[batch.rows]], self._has_failed[rows[batch.rows]]
        for tried in batch, batch.take(~has_failed), batch.take(was_kept):
            traced: list[Traced] = []
            with suppress(StageError):
                batch = engine.trace(tried, traced)
                break
        for own in traced:
            if own.scope:
                self._note(plan, own, probed(plan, engine, own), rows[own.before.rows])
        return batch

    def _note(self, plan: Plan, traced: Traced, true: list[Verdict], rows: Ints) -> None:
        stage, tuned = traced.stage, {}
        for verdict in true:
            parameter = _parameter(stage, verdict)
            if parameter and (limit := self._limit(plan, stage, parameter, verdict)):
                tuned[verdict.reason, verdict.side] = limit
                worse = np.fmax if limit.is_maximum else np.fmin
                values = as_setting(plan.prepared_model, stage, verdict)
                limit.values[rows] = worse(limit.values[rows], values)
        for verdict in traced.verdicts:
            # The run has the last word, should a user's stage answer otherwise the second time.
            failed = rows[np.asarray(verdict.failed, np.bool_) & ~self._was_kept[rows]]
            self._has_failed[failed] = True
            if limit := tuned.get((verdict.reason, verdict.side)):
                limit.failed[failed] = True
            else:
                for row in failed.tolist():
                    self.barred[row] = self.barred[row] or verdict.reason

    def _limit(self, plan: Plan, stage: Stage, parameter: Parameter, own: Verdict) -> Limit | None:
        if (is_maximum := _is_maximum(parameter, own)) is None:
            return None
        kind, size = kind_of(stage), len(self._pairs)
        flag = parameter.flag if kind in STAGES and parameter in kind.parameters() else None
        settings = per_side(getattr(stage, parameter.name))
        is_split = own.side in SIDES and _differs_by_side(self._plans, stage, parameter)
        side = own.side if is_split else None
        name, columns = reference(stage), (np.full(size, np.nan), np.zeros(size, np.bool_))
        new = Limit(name, parameter, flag, side, is_maximum, *columns)
        limit = self.limits.setdefault((name, parameter.name, side), new)
        limit.reasons += {own.reason} - set(limit.reasons)
        stricter = min if is_maximum else max  # a pipeline may have a stage twice
        setting = settings[side == "tgt"]
        corpus = plan.source.name
        limit.settings[corpus] = stricter(setting, limit.settings.get(corpus, setting))
        return limit


def _differs_by_side(plans: Sequence[Plan], stage: Stage, parameter: Parameter) -> bool:
    """In any corpus, as one limit on the page stands for them all."""
    alike = (own for plan in plans for own in plan.stages if reference(own) == reference(stage))
    return any(len(set(per_side(getattr(own, parameter.name)))) > 1 for own in alike)


def _fits(pair: Drawn, plan: Plan) -> bool:
    """Whether the pair is the plan's, and of a language pair that its stages were prepared for."""
    return pair.origin.corpus == plan.source.name and all(
        step.by_language is None or pair.marks.get("language_pair") in step.by_language
        for step in plan.steps
    )


def _batch(pairs: Sequence[Drawn], is_one_sided: bool) -> Batch:
    def lines(texts: Iterator[bytes]) -> Lines:
        return Lines.of_block(Block(b"".join(text + b"\n" for text in texts)))

    batch = Batch.of_lines(lines(pair.src for pair in pairs), lines(pair.tgt for pair in pairs))
    ledger = batch.ledger
    ledger.corpus = pairs[0].origin.corpus
    ledger.skewed_lines = np.array([pair.origin.line for pair in pairs])
    for role in {role for pair in pairs for role in pair.fields}:
        ledger.fields[role] = lines(pair.fields.get(role, b"") for pair in pairs)
    for name in set.intersection(*(set(pair.marks) for pair in pairs)):
        ledger.marks[name] = np.array([pair.marks[name] for pair in pairs])
    return batch.with_text(batch.src, batch.src) if is_one_sided else batch


def _parameter(stage: Stage, verdict: Verdict) -> Parameter | None:
    """What sets a verdict's limit. If the stage does not say, the one parameter that equals it."""
    name = stage.limits.get(verdict.reason)
    if isinstance(stage, Length) and name == "max_total_len" and stage.max_total_len is None:
        # To a decoder-only model, one max_len is the limit on the whole example.
        name = "max_len" if len(set(per_side(stage.max_len))) == 1 else None
    if name:
        return next(own for own in stage.parameters() if own.name == name)
    if kind_of(stage) in STAGES or not isinstance(verdict.limit, int | float):
        return None
    settings = stage.settings()
    equal = [own for own in stage.parameters() if repr(settings[own.name]) == repr(verdict.limit)]
    return equal[0] if len(equal) == 1 else None


def _is_maximum(parameter: Parameter, verdict: Verdict) -> bool | None:
    """None if the verdict is no plain comparison, which the page could repeat."""
    values, failed = np.asarray(verdict.value), np.asarray(verdict.failed, np.bool_)
    if verdict.limit is None or values.dtype.kind not in "iuf":
        return None
    fitting = [
        is_maximum
        for is_maximum, beyond in ((True, values > verdict.limit), (False, values < verdict.limit))
        if np.array_equal(beyond, failed)
    ]
    if len(fitting) == 2:  # every value is at the limit
        return parameter.name.startswith(("max", "most"))
    return fitting[0] if fitting else None
