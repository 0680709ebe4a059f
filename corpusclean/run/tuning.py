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
from corpusclean.run.prepared import Prepared
from corpusclean.stage import Filter, Selector, Stage, Verdict
from corpusclean.stages.registry import STAGES, kind_of
from corpusclean.text.lines import Block, Ints, Lines

_MOST_PAIRS = 5000


def tuning_of(corpora: Sequence[Prepared], pairs: Sequence[Drawn]) -> Tuning:
    pairs = _thinned(pairs)
    measurements = _Measurements(corpora, pairs)
    for prepared in corpora:
        measurements.take(prepared)
    limits, barred = list(measurements.limits.values()), measurements.barred
    for row, pair in enumerate(pairs):
        # Such as a selector's reason, or a reader's.
        if not any(own.failed[row] and pair.reason in own.reasons for own in limits):
            barred[row] = pair.reason
    selectors = (
        stage for prepared in corpora for stage, *_ in prepared.steps if isinstance(stage, Selector)
    )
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
    def __init__(self, corpora: Sequence[Prepared], pairs: Sequence[Drawn]) -> None:
        self.limits: dict[tuple[str, str, str | None], Limit] = {}
        self.barred: list[str | None] = [None] * len(pairs)
        self._corpora, self._pairs = corpora, pairs
        self._was_kept = np.array([pair.reason is None for pair in pairs], np.bool_)
        self._has_failed = np.zeros(len(pairs), np.bool_)

    def take(self, prepared: Prepared) -> None:
        """Measure one corpus's pairs."""
        rows = np.array(
            [at for at, own in enumerate(self._pairs) if _fits(own, prepared)], np.int64
        )
        if not len(rows):
            return
        batch = _batch([self._pairs[row] for row in rows], prepared.corpus.options.mono)
        for engine in prepared.route():
            if isinstance(engine, Engine):
                for step in engine.steps:
                    batch = self._step(prepared, replace(engine, steps=(step,)), batch, rows)
        for at, finding in batch.ledger.findings_by_row().items():
            self.barred[rows[at]] = finding.reason

    def _step(self, prepared: Prepared, engine: Engine, batch: Batch, rows: Ints) -> Batch:
        # A user's stage may rely on the earlier ones to keep some pairs from it.
        was_kept, has_failed = self._was_kept[rows[batch.rows]], self._has_failed[rows[batch.rows]]
        for tried in batch, batch.take(~has_failed), batch.take(was_kept):
            traced: list[Traced] = []
            with suppress(StageError):
                batch = engine.trace(tried, traced)
                break
        for one in traced:
            if one.scope and isinstance(one.stage, Filter) and not one.stage.is_shortcut:
                self._note(prepared, one.stage, one.verdicts, rows[one.before.rows])
        return batch

    def _note(self, prepared: Prepared, stage: Filter, verdicts: list[Verdict], rows: Ints) -> None:
        for verdict in verdicts:
            # The run has the last word, should a user's stage answer otherwise the second time.
            failed = rows[np.asarray(verdict.failed, np.bool_) & ~self._was_kept[rows]]
            self._has_failed[failed] = True
            if declared := stage.limit_of(verdict):
                limit = self._limit(
                    prepared, stage, declared.parameter, declared.is_maximum, verdict
                )
                worse = np.fmax if limit.is_maximum else np.fmin
                limit.values[rows] = worse(limit.values[rows], declared.needed)
                limit.failed[failed] = True
            else:
                for row in failed.tolist():
                    self.barred[row] = self.barred[row] or verdict.reason

    def _limit(
        self,
        prepared: Prepared,
        stage: Stage,
        parameter: Parameter,
        is_maximum: bool,
        verdict: Verdict,
    ) -> Limit:
        kind, size = kind_of(stage), len(self._pairs)
        flag = parameter.flag if kind in STAGES and parameter in kind.parameters() else None
        is_split = verdict.side in SIDES and _differs_by_side(self._corpora, stage, parameter)
        side = verdict.side if is_split else None
        name, columns = reference(stage), (np.full(size, np.nan), np.zeros(size, np.bool_))
        new = Limit(name, parameter, flag, side, is_maximum, *columns)
        limit = self.limits.setdefault((name, parameter.name, side), new)
        limit.reasons += {verdict.reason} - set(limit.reasons)
        stricter = min if is_maximum else max  # a pipeline may have a stage twice
        setting = per_side(getattr(stage, parameter.name))[side == "tgt"]
        if isinstance(setting, str):  # the stage found it
            setting = np.asarray(verdict.limit).item(0)
        corpus = prepared.corpus.name
        limit.settings[corpus] = stricter(setting, limit.settings.get(corpus, setting))
        return limit


def _differs_by_side(corpora: Sequence[Prepared], stage: Stage, parameter: Parameter) -> bool:
    """In any corpus, as one limit on the page stands for them all."""
    alike = (
        own
        for prepared in corpora
        for own, *_ in prepared.steps
        if reference(own) == reference(stage)
    )
    return any(len(set(per_side(getattr(own, parameter.name)))) > 1 for own in alike)


def _fits(pair: Drawn, prepared: Prepared) -> bool:
    """Whether the pair is of this corpus, and of a language pair that it was prepared for."""
    return pair.origin.corpus == prepared.corpus.name and all(
        step.by_language is None or pair.marks.get("language_pair") in step.by_language
        for step in prepared.steps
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
