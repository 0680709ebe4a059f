"""Gathers what the page shows besides the report: the sample, and how to run again."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corpusclean.outputs.naming import as_written
from corpusclean.report.page.render import Run, render_page
from corpusclean.report.page.tuning import Command, Limit, Rerun
from corpusclean.report.report import Report
from corpusclean.report.sample import Drawn, Place
from corpusclean.report.visible import is_invisible
from corpusclean.run.corpus import UnreadParts
from corpusclean.run.driver import Driver
from corpusclean.run.invocation import Invocation
from corpusclean.run.key import describe, public_settings, reference, stage_settings
from corpusclean.run.parts import Part
from corpusclean.run.plan import Plan
from corpusclean.run.totals import Totals
from corpusclean.run.tuning import tuning_of
from corpusclean.stages.registry import insert_in_order
from corpusclean.text.lines import Ints
from corpusclean.text.toml import to_toml

_ROUND_LIMITS = (2, 3, 5, 10, 15, 20, 25, 32, 40, 50, 64, 80, 100, 128, 175, 256, 512, 1024, 2048)
_OVERWRITE = ("--overwrite",)


def page_of(
    driver: Driver,
    totals: Totals,
    report: Report,
    settings: Mapping[str, Any],
    invocation: Invocation | None,
) -> bytes:
    plan, tuning = driver.plan, tuning_of(driver, totals.sample.pairs())
    has_pipe = not all(corpus.is_in_files for corpus in plan.corpora)
    run = Run(
        command=invocation.text() if invocation else None,
        is_check=plan.output.check,
        is_one_sided=plan.corpora[0].options.mono,
        has_pipe=has_pipe,
        languages={corpus.name: corpus.languages for corpus in plan.corpora},
        rejections=plan.output.rejected
        or next((path for path in report.outputs if path.endswith(".rejected.jsonl")), None),
        costs=_costs(totals),
        fixes=totals.sample.fixes,
        originals=_originals(driver, tuning.pairs),
        tuning=tuning,
        rerun=_rerun(plan, settings, invocation, tuning.limits, has_pipe),
    )
    return render_page(report, run).encode(errors="backslashreplace")


def _costs(totals: Totals) -> dict[int, int]:
    """The highest few round limits that would lose anything, however low the run's own is."""
    needed = totals.overall().of_stage("length").histogram("needed_limit").kept
    costs = {limit: int(needed[limit + 1 :].sum()) for limit in _ROUND_LIMITS}
    return dict([(limit, cost) for limit, cost in costs.items() if cost][-6:])


def _originals(driver: Driver, pairs: Sequence[Drawn]) -> dict[Place, tuple[bytes, bytes]]:
    """The pairs that stayed in place of duplicates. Those outside the sample are read again."""
    found = {Place(*pair.origin[:3]): (pair.src, pair.tgt) for pair in pairs}
    for corpus in driver.plan.corpora:
        cited = {pair.original for pair in pairs} - found.keys()
        missing = {place for place in cited if place and place.corpus == corpus.name}
        if missing and corpus.is_in_files:
            lines = np.array([place.line for place in missing])
            parts = UnreadParts(corpus, driver.executor, driver.scratch).find_ranges()
            for read in driver.executor.map(_pairs_at, ((part, lines) for part in parts)):
                found |= {place: read[place] for place in missing & read.keys()}
                if not (missing := missing - read.keys()):
                    break
    return found


def _pairs_at(part: Part, lines: Ints) -> dict[Place, tuple[bytes, bytes]]:
    found = {}
    for batch in part.batches():
        cited, ledger = batch.take(np.isin(batch.line_numbers, lines)), batch.ledger
        sides = (side.tobytes().split(b"\n")[:-1] for side in cited.sides)
        for line, src, tgt in zip(cited.line_numbers.tolist(), *sides, strict=True):
            found[Place(line, ledger.file, ledger.corpus)] = src, tgt
    return found


def _rerun(
    plan: Plan,
    settings: Mapping[str, Any],
    invocation: Invocation | None,
    limits: Sequence[Limit],
    has_pipe: bool,
) -> Rerun:
    files, first = invocation.files if invocation else [], plan.corpora[0]
    if not invocation and first.name is None and first.files:
        files = [as_written(path) for group in first.files.groups for path in group]

    def command(options: Sequence[tuple[str, ...]]) -> Command:
        # That would draw the held-out sets anew. But a pipe's outputs are replaced only with it.
        others = [option for option in options if option != _OVERWRITE]
        return Command(*Invocation(others + [_OVERWRITE] * has_pipe, files).quoted())

    return Rerun(
        invocation and command(invocation.options),
        command([("--config", "tuned.toml")]),
        list(_lines(to_toml(_settings(plan, settings, limits)), limits)),
        sum(split.pairs for split in plan.output.held_out) + (plan.output.shards or 1),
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
        "input": public_settings(corpus.options),
        **describe(stages, plan.model, corpus.languages),
        "vocabulary": plan.vocabulary and plan.vocabulary.settings(),
        "output": replace(plan.output, overwrite=False).settings(),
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
