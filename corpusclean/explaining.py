"""Follows one pair through a run, and does no more of the run than its fate depends on."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.formats.base import Reader
from corpusclean.ledger import SIDES, Finding
from corpusclean.outputs.naming import as_written
from corpusclean.outputs.output import Output
from corpusclean.outputs.splits import TRAIN
from corpusclean.report.explanation import Check, Explanation, Rewrite
from corpusclean.report.rejections import Place
from corpusclean.run import sampling
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.driver import Driver, Learner
from corpusclean.run.engine import Engine, Traced
from corpusclean.run.execution import Execution
from corpusclean.run.job import Job
from corpusclean.run.parts import Part
from corpusclean.run.plan import compile_plan
from corpusclean.run.prepared import Prepared
from corpusclean.stage import Filter, Stage, Verdict
from corpusclean.stages.registry import STAGES
from corpusclean.stages.selectors.out_of_step import OutOfStep
from corpusclean.text.lines import Array
from corpusclean.tokens.model import Model

_NOT_A_PAIR_AS_READ = ("line_too_big", "unknown_language", "unpaired")


class _Found(NamedTuple):
    as_read: Batch
    finding: Finding | None
    rejected_by: str | None
    marks: dict[str, Array]
    is_pair: bool


def _place_named(text: str, corpora: Sequence[NamedCorpus]) -> Place:
    """From `LINE`, `CORPUS:LINE`, `FILE:LINE` or `CORPUS:FILE:LINE`."""
    name, _, line = text.rpartition(":")
    if not re.fullmatch("[1-9][0-9]{0,17}", line):
        raise SettingsError(f"--explain takes a line's number, counted from 1; not {text!r}")
    choices: dict[str, Place] = {}
    for corpus in corpora:
        for reader in corpus.readers:
            file = as_written(reader.files[0]) if corpus.has_parts else None
            names = list(map(as_written, reader.files))
            if corpus.name:
                names = [f"{corpus.name}:{path}" for path in names] + names
            if not file:
                names += [corpus.name or "", ""] if len(corpora) == 1 else [corpus.name or ""]
            choices |= dict.fromkeys(names, Place(int(line), file, corpus.name))
    if name not in choices:
        example = next(iter(choices.values()))
        raise SettingsError(
            f"--explain {text}: name the corpus or its file, as in "
            f"--explain {example.file or example.corpus or ''}:{line}"
        )
    return choices[name]


def explain_place(job: Job, place: str, execution: Execution) -> Explanation:
    found = _place_named(place, job.corpora)
    with job.rehearsed(execution) as (driver, learners):
        return _explain(driver, found, learners)


def _explain(driver: Driver, place: Place, learners: Mapping[str, Learner]) -> Explanation:
    """Only the parts up to the pair's are asked for."""
    prepared = next(one for one in driver.prepared if one.corpus.name == place.corpus)
    # Lines count up with the rows, so a part that ends before the line's number cannot hold it.
    fewest_rows = place.line - max(reader.header_lines for reader in prepared.corpus.readers)

    def may_hold_it(part: Part) -> bool:
        return part.corpus == place.corpus and part.start + part.size >= fewest_rows

    passes = [one for passes in driver.plan.separate.values() for one in passes[1:]]
    later = [
        step for one in (*passes, *driver.plan.shared) for s in one.steps.values() for step in s
    ]
    if not learners and all(isinstance(step.stage, OutOfStep) for step in later):
        driver.is_wanted = may_hold_it  # slips are found in the text as it was read
    calls = ((part, place, may_hold_it(part)) for part in driver.clean(learners))
    found = next(filter(None, driver.executor.map(_find, calls)), None)
    if found is None:
        raise InputError(f"--explain: there is no pair at {place}")
    (src,), (tgt,) = (lines.texts for lines in found.as_read.sides)
    reason = found.finding and found.finding.reason
    if not found.is_pair:
        return Explanation(str(place), src, tgt, outcome="not a pair: it separates two documents")
    steps = [] if reason in _NOT_A_PAIR_AS_READ else list(_steps(prepared, found))
    failed = (step.finding.reason for step in steps if isinstance(step, Check) and step.failed)
    if found.finding and next(failed, None) != reason:
        steps = [Check("reading", found.finding, True)]
    return Explanation(str(place), src, tgt, steps, reason, _outcome(driver.plan.output, found))


def explain_pair(stages: Sequence[Stage], model: Model, reader: Reader) -> Explanation:
    plan = compile_plan([NamedCorpus(None, [reader], stages)], model, Output())
    with Execution().driver(plan) as driver:
        explanation = _explain(driver, Place(1), {})
    return replace(explanation, place="the pair")


def _find(part: Part, place: Place, may_hold_it: bool) -> _Found | None:
    if not may_hold_it:
        part.drop()
        return None
    for batch in part.batches():
        ledger = batch.ledger
        rows = np.flatnonzero(ledger.line_numbers(np.arange(len(ledger))) == place.line)[:1]
        if len(rows) and (ledger.corpus, ledger.file) == (place.corpus, place.file):
            row = int(rows[0])
            as_read = sampling.gathered(
                [Batch(ledger.src.take(rows), ledger.tgt.take(rows), rows, ledger)]
            )
            finding = ledger.findings_by_row().get(row)
            marks = {name: column[row] for name, column in ledger.marks.items()}
            is_pair = not ledger.passed_over()[row]
            return _Found(as_read, finding, ledger.rejected_by(row), marks, is_pair)
    return None


def _steps(prepared: Prepared, found: _Found) -> Iterator[Rewrite | Check]:
    batch, real = found.as_read, found.finding
    if prepared.corpus.options.mono:
        batch = batch.with_text(batch.src, batch.src)
    is_in = True  # whether a real run gets this far
    for stop in (*prepared.route(), prepared.last_engine()):
        if isinstance(stop, Engine):
            traced: list[Traced] = []
            batch = stop.trace(batch, traced)
            for step in (step for one in traced for step in _told(one)):
                is_in &= not (isinstance(step, Check) and step.failed)
                yield step
        elif stop.stage.is_preliminary:
            continue
        elif real and found.rejected_by == stop.scope:
            yield Check(stop.stage.name, real, True, _without(stop.stage))
            is_in = False
        elif not isinstance(stop.stage, OutOfStep):  # like a guard, it is told only if it fails
            yield Check(stop.stage.name, Finding(""), False if is_in else None)


def _told(traced: Traced) -> Iterator[Rewrite | Check]:
    stage, scope, before, after, verdicts = traced
    if not isinstance(stage, Filter):
        for side, old, new in zip(SIDES, before.sides, after.sides, strict=True):
            if old.texts != new.texts:
                yield Rewrite(stage.name, side, new.texts[0].replace("\r", "\n"))
        return
    checks = [_check(stage, before, verdict) for verdict in verdicts]
    told = [check for check in checks if check.failed or check.finding.value is not None]
    if scope and not told:  # a guard has no scope, and is told only if it fails
        told = [Check(stage.name, Finding(""), False)]
    yield from told


def _check(stage: Filter, batch: Batch, verdict: Verdict) -> Check:
    failed, limit = bool(verdict.failed[0]), stage.limit_of(verdict)
    verdict = verdict if failed else replace(verdict, detail=None)
    ((_, finding),) = verdict.findings(batch, np.zeros(1, np.int64)).each()
    setting = limit and (limit.parameter.flag or limit.parameter.name)
    if not failed:
        return Check(stage.name, finding, False, setting=setting)
    if not limit:
        return Check(stage.name, finding, True, _without(stage))
    if math.isinf(needed := limit.needed.item(0)):
        return Check(stage.name, finding, True, f"no {setting} would let it through", setting)
    needed = (math.ceil if limit.is_maximum else math.floor)(round(needed * 1000, 4)) / 1000
    cure = f"{setting} {needed:.12g} would let it through"
    return Check(stage.name, finding, True, cure, setting)


def _without(stage: Stage) -> str | None:
    is_optional = stage.switch or (stage.parameters() and type(stage) in STAGES)
    return f"--without {stage.name} leaves it out" if is_optional else None


def _outcome(output: Output, found: _Found) -> str:
    if found.finding:
        return f"rejected: {found.finding.reason}"
    names = [TRAIN, *(split.name for split in output.held_out)]
    outcome = f"kept, in {names[found.marks['split']]}" if "split" in found.marks else "kept"
    copies = found.marks.get("copies", 1)
    return outcome if copies == 1 else f"{outcome}, {copies} times"
