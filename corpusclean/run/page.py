"""Gathers what the page shows besides the report: the sample, and how to run again."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from corpusclean.files.addresses import without_secrets
from corpusclean.outputs.naming import as_written
from corpusclean.report.page.render import Run, render_page
from corpusclean.report.page.tuning import Command, Limit, Rerun
from corpusclean.report.report import Report
from corpusclean.report.visible import is_invisible
from corpusclean.run.driver import Driver
from corpusclean.run.invocation import Invocation
from corpusclean.run.key import describe, reference, stage_settings
from corpusclean.run.plan import Plan
from corpusclean.run.totals import Totals
from corpusclean.run.tuning import tuning_of
from corpusclean.stages.registry import insert_in_order
from corpusclean.text.toml import to_toml

_ROUND_LIMITS = (2, 3, 5, 10, 15, 20, 25, 32, 40, 50, 64, 80, 100, 128, 175, 256, 512, 1024, 2048)


def page_of(
    driver: Driver,
    totals: Totals,
    report: Report,
    settings: Mapping[str, Any],
    invocation: Invocation | None,
) -> bytes:
    plan, tuning = driver.plan, tuning_of(driver.prepared, totals.sample.pairs())
    run = Run(
        is_check=plan.output.check,
        is_one_sided=plan.corpora[0].options.mono,
        has_pipe=not all(corpus.is_in_files for corpus in plan.corpora),
        languages={corpus.name: corpus.languages for corpus in plan.corpora},
        rejections=plan.output.rejected
        or next((path for path in report.outputs if path.endswith(".rejected.jsonl")), None),
        costs=_costs(totals),
        fixes=totals.sample.fixes,
        tuning=tuning,
        rerun=_rerun(plan, settings, invocation, tuning.limits),
    )
    return render_page(report, run).encode(errors="backslashreplace")


def _costs(totals: Totals) -> dict[int, int]:
    """The highest few round limits that would lose anything, however low the run's own is."""
    needed = totals.overall().of_stage("length").histogram("needed_limit").kept
    costs = {limit: int(needed[limit + 1 :].sum()) for limit in _ROUND_LIMITS}
    return dict([own for own in costs.items() if own[1]][-6:])


def _rerun(
    plan: Plan, settings: Mapping[str, Any], invocation: Invocation | None, limits: Sequence[Limit]
) -> Rerun:
    files, first = invocation.files if invocation else [], plan.corpora[0]
    if not invocation and first.name is None and first.files:
        files = [as_written(path) for group in first.files.groups for path in group]
    with_toml = Invocation([("--config", "tuned.toml")], files)
    return Rerun(
        invocation and Command(*invocation.quoted()),
        Command(*with_toml.quoted()),
        list(_lines(to_toml(without_secrets(_settings(plan, settings, limits))), limits)),
    )


def _settings(plan: Plan, given: Mapping[str, Any], limits: Sequence[Limit]) -> dict[str, Any]:
    """The job as a configuration. A stage that the run added is listed, if it has a limit."""
    tuned, added = {limit.stage for limit in limits}, []
    for corpus in plan.corpora:
        unlisted = tuned - set(map(reference, corpus.stages))
        added.append([stage for stage in plan.stages_of(corpus) if reference(stage) in unlisted])
    if "corpus" in given:
        settings = copy.deepcopy(dict(given))
        for table, more in zip(settings["corpus"], added, strict=True):
            table["stage"] += map(stage_settings, more)
        return settings
    (corpus,) = plan.corpora
    stages = list(corpus.stages)
    for stage in added[0]:
        insert_in_order(stages, stage)
    return {
        "format": 2,
        "input": corpus.options.settings(),
        **describe(stages, plan.model, corpus.languages),
        "vocabulary": plan.vocabulary and plan.vocabulary.settings(),
        "output": plan.output.settings(),
    }


def _lines(toml: str, limits: Sequence[Limit]) -> Iterator[tuple[str, str | None]]:
    names = {(f'"{limit.stage}"', limit.parameter.name): limit.name for limit in limits}
    heading = stage = ""
    for line in toml.split("\n"):
        key, _, value = line.partition(" = ")
        if line.startswith("["):
            heading, stage = line, ""
        elif key == "name" and heading.endswith("stage]]"):
            stage = value
        yield re.sub(r"[^ -~]", _escaped, line), names.get((stage, key))


def _escaped(found: re.Match[str]) -> str:
    """So that it survives a clipboard. TOML cannot hold a byte that is not UTF-8."""
    char = found[0].encode(errors="replace").decode()
    return f"\\U{ord(char):08X}" if is_invisible(char) else char
