"""Follows one pair through a run, and does no more of the run than its fate depends on."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.formats.base import Reader
from corpusclean.ledger import SIDES, Finding
from corpusclean.outputs.output import Output
from corpusclean.report.explanation import Check, Explanation, Rewrite
from corpusclean.run import sampling
from corpusclean.run.driver import Driver
from corpusclean.run.engine import Engine, Traced
from corpusclean.run.parts import Part
from corpusclean.run.plan import Plan
from corpusclean.run.planning import Member, make_plans
from corpusclean.run.probing import as_setting, probed
from corpusclean.run.sources import Source
from corpusclean.run.workplace import Workplace
from corpusclean.stage import Filter, Selector, Stage, Verdict
from corpusclean.stages.registry import STAGES
from corpusclean.stages.selectors.split import Split
from corpusclean.text.lines import Array
from corpusclean.tokens.model import Model

_NOT_A_PAIR_AS_READ = ("line_too_big", "unknown_language", "unpaired")


class Place(NamedTuple):
    corpus: str | None
    file: str | None
    line: int

    @classmethod
    def parse(cls, text: str, plans: Sequence[Plan]) -> "Place":
        """From `LINE`, `CORPUS:LINE`, `FILE:LINE` or `CORPUS:FILE:LINE`."""
        name, _, line = text.rpartition(":")
        if not re.fullmatch("[1-9][0-9]{0,17}", line):
            raise SettingsError(f"--explain takes a line's number, counted from 1; not {text!r}")
        choices: dict[str, Place] = {}
        for source in (plan.source for plan in plans):
            for reader in source.readers:
                file = reader.files[0] if source.has_parts else None
                names = list(reader.files)
                if source.name:
                    names = [f"{source.name}:{own}" for own in names] + names
                if not file:
                    names += [source.name or "", ""] if len(plans) == 1 else [source.name or ""]
                choices |= dict.fromkeys(names, cls(source.name, file, int(line)))
        if name not in choices:
            example = next(iter(choices.values()))
            raise SettingsError(
                f"--explain {text}: name the corpus or its file, as in "
                f"--explain {example.file or example.corpus or ''}:{line}"
            )
        return choices[name]

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.corpus, self.file, f"line {self.line}")))


class _Found(NamedTuple):
    as_read: Batch
    finding: Finding | None
    rejected_by: str | None
    marks: dict[str, Array]
    is_pair: bool


def explain(
    driver: Driver, plans: Sequence[Plan], place: Place, parts: Iterable[Part]
) -> Explanation:
    """`parts` are the run's, with all their steps. Only those up to the pair's are asked for."""
    plan = next(plan for plan in plans if plan.source.name == place.corpus)
    # Lines count up with the rows, so a part that ends before the line's number cannot hold it.
    fewest_rows = place.line - max(reader.header_lines for reader in plan.source.readers)
    calls = ((part, place, part.start + part.size >= fewest_rows) for part in parts)
    found = next(filter(None, driver.executor.map(_find, calls)), None)
    if found is None:
        raise InputError(f"--explain: there is no pair at {place}")
    (src,), (tgt,) = (lines.texts for lines in found.as_read.sides)
    explanation = Explanation(str(place), src, tgt, reason=found.finding and found.finding.reason)
    if not found.is_pair:
        return replace(explanation, outcome="not a pair: it separates two documents")
    if not (found.finding and found.finding.reason in _NOT_A_PAIR_AS_READ):
        explanation.steps = list(_steps(plan, found))
    failures = (step for step in explanation.steps if isinstance(step, Check) and step.failed)
    if (
        found.finding
        and next((own.finding.reason for own in failures), None) != found.finding.reason
    ):
        explanation.steps = [Check("reading", found.finding, True)]
    explanation.outcome = _outcome(plan, found)
    return explanation


def explain_pair(stages: Sequence[Stage], model: Model, reader: Reader) -> Explanation:
    plans = make_plans([Member(Source([reader]), stages)], model, Output())
    with Workplace().driver([plans[0].source]) as driver:
        explanation = explain(driver, plans, Place(None, None, 1), driver.clean(plans))
    return replace(explanation, place="the pair")


def _find(part: Part, place: Place, may_hold_it: bool) -> _Found | None:
    if not may_hold_it:
        part.drop()
        return None
    for batch in part.batches():
        ledger = batch.ledger
        rows = np.flatnonzero(ledger.line_numbers(np.arange(len(ledger))) == place.line)[:1]
        if len(rows) and (ledger.corpus, ledger.file) == place[:2]:
            row = int(rows[0])
            as_read = sampling.gathered(
                [Batch(ledger.src.take(rows), ledger.tgt.take(rows), rows, ledger)]
            )
            finding = ledger.findings_by_row().get(row)
            marks = {name: own[row] for name, own in ledger.marks.items()}
            is_pair = not ledger.passed_over()[row]
            return _Found(as_read, finding, ledger.rejected_by(row), marks, is_pair)
    return None


def _steps(plan: Plan, found: _Found) -> Iterator[Rewrite | Check]:
    batch, real = found.as_read, found.finding
    if plan.source.options.mono:
        batch = batch.with_text(batch.src, batch.src)
    is_in = True  # whether a real run gets this far
    for section in plan.sections:
        stage = plan.steps[section.start].stage if section else None
        if isinstance(stage, Selector):
            if is_in and real and found.rejected_by == plan.steps[section.start].scope:
                yield Check(
                    stage.name, real, True, _cure(stage, real.reason, real.value, real.limit)
                )
                is_in = False
            else:
                yield Check(stage.name, Finding(""), False if is_in else None)
            continue
        traced: list[Traced] = []
        batch = (engine := plan.engine(section)).trace(batch, traced)
        for step in (step for own in traced for step in _told(plan, engine, own)):
            is_in &= not (isinstance(step, Check) and step.failed)
            yield step
    traced = []
    (engine := plan.last_step()).trace(batch, traced)
    yield from (step for own in traced for step in _told(plan, engine, own))


def _told(plan: Plan, engine: Engine, traced: Traced) -> Iterator[Rewrite | Check]:
    stage, scope, before, after, verdicts = traced
    if not isinstance(stage, Filter):
        for side, old, new in zip(SIDES, before.sides, after.sides, strict=True):
            if old.texts != new.texts:
                yield Rewrite(stage.name, side, new.texts[0].replace("\r", "\n"))
        return
    true = {(own.reason, own.side): own.value for own in probed(plan, engine, traced)}
    verdicts = [replace(own, value=true.get((own.reason, own.side), own.value)) for own in verdicts]
    checks = [_check(plan.prepared_model, stage, before, verdict) for verdict in verdicts]
    told = [check for check in checks if check.failed or check.finding.value is not None]
    if scope and not told:  # a guard has no scope, and is told only if it fails
        told = [Check(stage.name, Finding(""), False)]
    yield from told


def _check(model: Model, stage: Stage, batch: Batch, verdict: Verdict) -> Check:
    failed = bool(verdict.failed[0])
    verdict = verdict if failed else replace(verdict, detail=None)
    ((_, finding),) = verdict.findings(batch, np.zeros(1, np.int64)).each()
    if not failed:
        return Check(stage.name, finding, False)
    is_measured = finding.value is not None and finding.reason in stage.limits
    needed = as_setting(model, stage, verdict).item(0) if is_measured else None
    return Check(stage.name, finding, True, _cure(stage, finding.reason, needed, finding.limit))


def _cure(stage: Stage, reason: str, needed: float | None, limit: float | None) -> str | None:
    name = stage.limits.get(reason)
    flag = next((own.flag for own in stage.parameters() if own.name == name), None)
    if not flag or needed is None or limit is None:
        is_optional = stage.switch or (stage.parameters() and type(stage) in STAGES)
        return f"--without {stage.name} leaves it out" if is_optional else None
    if math.isinf(needed):
        return f"no {flag} would let it through"
    needed = (math.ceil if needed > limit else math.floor)(round(needed * 1000, 4)) / 1000
    return f"{flag} {needed:.12g} would let it through"


def _outcome(plan: Plan, found: _Found) -> str:
    if found.finding:
        return f"rejected: {found.finding.reason}"
    names = [name for stage in plan.stages if type(stage) is Split for name in stage.names]
    return f"kept, in {names[found.marks['split']]}" if "split" in found.marks else "kept"
