"""Gathers what the page shows besides the report: the sample, and how to run again."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from corpusclean.report.page.render import Run, render_page
from corpusclean.report.page.tuning import Command, Limit, Rerun
from corpusclean.report.report import Report
from corpusclean.report.visible import is_invisible
from corpusclean.run.invocation import Invocation
from corpusclean.run.key import describe, reference, stage_settings
from corpusclean.run.plan import Plan
from corpusclean.run.totals import Totals
from corpusclean.run.tuning import tuning_of
from corpusclean.stages.registry import insert_in_order
from corpusclean.text.toml import to_toml

if TYPE_CHECKING:
    from corpusclean.run.job import Job

_ROUND_LIMITS = (2, 3, 5, 10, 15, 20, 25, 32, 40, 50, 64, 80, 100, 128, 175, 256, 512, 1024, 2048)


def page_of(job: Job, plans: Sequence[Plan], totals: Totals, report: Report) -> bytes:
    tuning = tuning_of(plans, totals.sample.pairs())
    run = Run(
        is_check=job.output.check,
        is_one_sided=plans[0].source.options.mono,
        has_pipe=not all(plan.source.is_in_files for plan in plans),
        languages={plan.source.name: plan.languages for plan in plans},
        rejections=job.output.rejected
        or next((path for path in report.outputs if path.endswith(".rejected.jsonl")), None),
        costs=_costs(totals),
        fixes=totals.sample.fixes,
        tuning=tuning,
        rerun=_rerun(job, plans, tuning.limits),
    )
    return render_page(report, run).encode(errors="backslashreplace")


def _costs(totals: Totals) -> dict[int, int]:
    """The highest few round limits that would lose anything, however low the run's own is."""
    needed = totals.overall().of_stage("length").histogram("needed_limit").kept
    costs = {limit: int(needed[limit + 1 :].sum()) for limit in _ROUND_LIMITS}
    return dict([own for own in costs.items() if own[1]][-6:])


def _rerun(job: Job, plans: Sequence[Plan], limits: Sequence[Limit]) -> Rerun:
    files = job.invocation.files if job.invocation else []
    if not job.invocation and None in job.corpora:
        files = [path for group in job.corpora[None].corpus.groups for path in group]
    with_toml = Invocation([("--config", "tuned.toml")], files)
    return Rerun(
        job.invocation and Command(*job.invocation.quoted()),
        Command(*with_toml.quoted()),
        list(_lines(to_toml(_settings(job, plans, limits)), limits)),
    )


def _settings(job: Job, plans: Sequence[Plan], limits: Sequence[Limit]) -> dict[str, Any]:
    """The job as a configuration. A stage that the run added is listed, if it has a limit."""
    tuned, added = {limit.stage for limit in limits}, []
    for plan, listed in zip(plans, job.corpora.values(), strict=True):
        unlisted = tuned - set(map(reference, listed.stages))
        added.append([stage for stage in plan.stages if reference(stage) in unlisted])
    if None not in job.corpora:
        settings = copy.deepcopy(dict(job.settings))
        for corpus, own in zip(settings["corpus"], added, strict=True):
            corpus["stage"] += map(stage_settings, own)
        return settings
    stages = list(job.corpora[None].stages)
    for stage in added[0]:
        insert_in_order(stages, stage)
    return {
        "format": 2,
        "input": job.corpora[None].corpus.options.settings(),
        **describe(stages, job.model, plans[0].languages),
        "vocabulary": job.vocabulary and job.vocabulary.settings(),
        "output": job.output.settings(),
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
