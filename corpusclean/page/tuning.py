"""Measures the page's sample with every stage, so that the page can try other limits on it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import StageError
from corpusclean.ledger import SIDES
from corpusclean.parameters import Parameter, per_side
from corpusclean.report.sample import Drawn
from corpusclean.run.driver import Driver
from corpusclean.run.engine import Engine, Traced
from corpusclean.run.prepared import Prepared
from corpusclean.run.storage.key import reference
from corpusclean.stage import Filter, Quota, Selector, Stage, Verdict
from corpusclean.stages.registry import STAGES, kind_of
from corpusclean.text.lines import Array, Block, Ints, Lines, Mask

_MOST_PAIRS = 5000


@dataclass
class Limit:
    """A parameter that pairs are held to. The columns have an item for each pair of the sample."""

    stage: str  # as a configuration names it
    parameter: Parameter
    flag: str | None  # a user's own stage has no option
    side: str | None  # only if the run gave each side its own
    is_maximum: bool
    values: Array
    """In the parameter's own unit, for the worse side. NaN if the pair was not measured."""
    failed: Mask
    """At the run's own setting."""
    reasons: list[str] = field(default_factory=list)
    settings: dict[str | None, float] = field(default_factory=dict)
    """For each corpus that has the stage."""
    found: set[float] = field(default_factory=set)
    """The settings that were "auto", as the stage found them."""
    added: dict[tuple[str, str], float] = field(default_factory=dict)
    """By reason and side: what the parameter counts and a finding does not, as special tokens."""
    teaches: bool = False
    """Whether a later stage learns from the pairs that pass it."""

    @property
    def name(self) -> str:
        return self.flag or f"{self.stage}.{self.parameter.name}"


class Ranking(NamedTuple):
    """The pairs of the sample that compete for one quota."""

    size: float
    is_share: bool
    reasons: list[str]
    entries: list[tuple[int, int, int]]  # each pair's rank, row and cost


class Tuning:
    """Takes the sample through the run's stages again, with no pair dropped on the way."""

    def __init__(self, driver: Driver, sample: Sequence[Drawn]) -> None:
        self.pairs = _thinned(sample)
        self.barred: list[str | None] = [None] * len(self.pairs)
        """For each pair, a reason that rejects it whatever the limits are."""
        selectors = [stage for stage in driver.plan.stages if isinstance(stage, Selector)]
        self.selector_reasons = sorted({r for s in selectors if not s.quota for r in s.advice})
        """Those that depend on the other pairs, and so cannot be tried on a sample."""
        self.late_reasons: set[str] = set()
        """Those that are given after a quota is filled."""
        self._limits: dict[tuple[str, str, str | None], Limit] = {}
        self._rankings: dict[tuple[int, int], Ranking] = {}
        self._plan = driver.plan
        self._was_kept = np.array([pair.reason is None for pair in self.pairs], np.bool_)
        self._has_failed = np.zeros(len(self.pairs), np.bool_)

        for prepared in driver.prepared:
            self._measure(prepared)
        self.limits, self.rankings = list(self._limits.values()), list(self._rankings.values())
        for row, pair in enumerate(self.pairs):
            # Such as a selector's reason, or a reader's.
            if not any(limit.failed[row] and pair.reason in limit.reasons for limit in self.limits):
                self.barred[row] = pair.reason

    def _measure(self, prepared: Prepared) -> None:
        """One corpus's pairs."""
        rows = np.flatnonzero([_belongs(pair, prepared) for pair in self.pairs])
        if not len(rows):
            return
        batch = _batch([self.pairs[row] for row in rows.tolist()], prepared.corpus.options.mono)
        listed = {scope: stage for stage, scope, _ in self._plan.steps_of(prepared.corpus)}
        for leg in prepared.route():
            if isinstance(leg, Engine):
                for step in leg.steps:
                    batch = self._judge(prepared, replace(leg, steps=(step,)), batch, rows)
            elif isinstance(selector := listed[leg.scope], Selector) and selector.quota:
                self._rank(selector, selector.quota, batch, rows)
                later = list(listed.values())[list(listed).index(leg.scope) + 1 :]
                self.late_reasons.update(*(stage.advice for stage in later))
        for at, finding in batch.ledger.findings_by_row().items():
            self.barred[rows[at]] = finding.reason

    def _rank(self, selector: Selector, quota: Quota, batch: Batch, rows: Ints) -> None:
        table = selector.collect(batch)[["group", "rank", "cost"]].tolist()
        for row, (group, rank, cost) in zip(rows[batch.rows].tolist(), table, strict=True):
            # A selector that corpora share moves to the end, as it comes after their own.
            key, new = (id(selector), group), Ranking(*quota, list(selector.advice), [])
            self._rankings[key] = self._rankings.pop(key, new)
            self._rankings[key].entries.append((rank, row, cost))

    def _judge(self, prepared: Prepared, engine: Engine, batch: Batch, rows: Ints) -> Batch:
        # A user's stage may rely on the earlier ones to keep some pairs from it.
        was_kept, has_failed = self._was_kept[rows[batch.rows]], self._has_failed[rows[batch.rows]]
        for tried in batch, batch.take(~has_failed), batch.take(was_kept):
            traced: list[Traced] = []
            with suppress(StageError):
                batch = engine.trace(tried, traced)
                break
        for stage, scope, before, _, verdicts in traced:
            for limit in self._limits.values() if stage.sample_size else ():
                limit.teaches |= limit.stage != reference(stage)
            if scope and isinstance(stage, Filter) and not stage.is_preliminary:
                for verdict in verdicts:
                    self._note(prepared.corpus.name, stage, verdict, rows[before.rows])
        return batch

    def _note(self, corpus: str | None, stage: Filter, verdict: Verdict, rows: Ints) -> None:
        # The run has the last word, should a user's stage answer otherwise the second time.
        failed = rows[np.asarray(verdict.failed, np.bool_) & ~self._was_kept[rows]]
        self._has_failed[failed] = True
        if not (declared := stage.limit_of(verdict)):
            for row in failed.tolist():
                self.barred[row] = self.barred[row] or verdict.reason
            return
        parameter, is_maximum, needed = declared
        limit = self._limit_for(stage, parameter, is_maximum, verdict.side)
        limit.reasons += {verdict.reason} - set(limit.reasons)
        limit.values[rows] = (np.fmax if is_maximum else np.fmin)(limit.values[rows], needed)
        limit.failed[failed] = True
        for at in np.flatnonzero(np.isfinite(needed))[:1]:
            added = needed[at] - np.asarray(verdict.value)[at]
            limit.added[verdict.reason, verdict.side] = round(added)
        setting = per_side(getattr(stage, parameter.name))[limit.side == "tgt"]
        if setting == "auto":
            limit.found.add(setting := np.asarray(verdict.limit).item(0))
        stricter = min if is_maximum else max  # a pipeline may have a stage twice
        limit.settings[corpus] = stricter(setting, limit.settings.get(corpus, setting))

    def _limit_for(self, stage: Stage, parameter: Parameter, is_maximum: bool, side: str) -> Limit:
        kind, name, size = kind_of(stage), reference(stage), len(self.pairs)
        flag = parameter.flag if kind in STAGES and parameter in kind.parameters() else None
        # In any corpus, as one limit on the page stands for them all.
        alike = (other for other in self._plan.stages if reference(other) == name)
        differs = any(len(set(per_side(getattr(other, parameter.name)))) > 1 for other in alike)
        only_side = side if differs and side in SIDES else None
        columns = np.full(size, np.nan), np.zeros(size, np.bool_)
        new = Limit(name, parameter, flag, only_side, is_maximum, *columns)
        return self._limits.setdefault((name, parameter.name, only_side), new)


def _thinned(pairs: Sequence[Drawn]) -> list[Drawn]:
    """A recipe of very many corpora has too many strata. The largest give way first."""
    seen: dict[object, int] = {}
    places = []
    for pair in pairs:
        seen[pair.stratum] = place = seen.get(pair.stratum, 0) + 1
        places.append(place)
    return [pairs[at] for at in np.sort(np.argsort(places, stable=True)[:_MOST_PAIRS])]


def _belongs(pair: Drawn, prepared: Prepared) -> bool:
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
