"""Gathers what a page shows, and fills its template with it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from corpusclean.page.charts import charts_of
from corpusclean.page.pairs import (
    CorpusLanguages,
    Shown,
    Text,
    language_named,
    shown_pair,
    texts_of_fix,
)
from corpusclean.page.rerun import commands_of, toml_lines
from corpusclean.page.script_data import script_data
from corpusclean.page.templates import filled
from corpusclean.page.tuning import Tuning
from corpusclean.report.examples import EXAMPLES_PER_REASON
from corpusclean.report.invocation import Invocation
from corpusclean.report.rejections import Place
from corpusclean.report.report import Report, duplicates_in
from corpusclean.report.sample import Drawn, Fix
from corpusclean.run.corpus import UnreadParts
from corpusclean.run.driver import Driver
from corpusclean.run.parts import Part
from corpusclean.run.totals import Totals
from corpusclean.text.lines import Ints

# The template gives each of its lists a share of this. The script's data gets what is left.
_MOST_BYTES = 2_950_000
_DATA = "<!-- data -->"

_ROUND_LIMITS = (2, 3, 5, 10, 15, 20, 25, 32, 40, 50, 64, 80, 100, 128, 175, 256, 512, 1024, 2048)


def page_of(
    driver: Driver,
    totals: Totals,
    report: Report,
    settings: Mapping[str, Any],
    invocation: Invocation | None,
) -> bytes:
    """The page of a run. A caller of the library has no invocation."""
    plan, tuning = driver.plan, Tuning(driver, totals.sample.pairs())
    languages = {corpus.name: corpus.languages for corpus in plan.corpora}
    is_one_sided = plan.corpora[0].options.mono
    has_pipe = not all(corpus.is_in_files for corpus in plan.corpora)
    originals = _originals(driver, tuning.pairs)
    sample = [shown_pair(pair, originals, languages, is_one_sided) for pair in tuning.pairs]
    toml = list(toml_lines(plan, settings, tuning.limits))
    rejections = (path for path in report.outputs if path.endswith(".rejected.jsonl"))
    page = filled(
        "page.html",
        ("estimate.js", "page.js"),
        report=report,
        command=invocation and invocation.text(),
        toml="\n".join(line for line, _ in toml),
        is_check=plan.output.check,
        is_one_sided=is_one_sided,
        has_pipe=has_pipe,
        rejections_file=plan.output.rejected or next(rejections, None),
        examples=_examples(sample),
        fixes=_fixes(totals.sample.fixes, languages),
        costs=_costs(totals),
        tuning=tuning,
        limits={reason: limit for limit in tuning.limits for reason in limit.reasons},
        duplicates={name: duplicates_in(c["statistics"]) for name, c in report.corpora.items()},
        slips=_slips(report),
        charts_of=charts_of,
        data=Markup(_DATA),
    )
    room = _MOST_BYTES - len(page.encode(errors="backslashreplace"))
    rerun = commands_of(plan, invocation, has_pipe) | {"toml": toml}
    fewest = sum(split.pairs for split in plan.output.held_out) + (plan.output.shards or 1)
    data = script_data(report, tuning, sample, rerun, fewest, room)
    return page.replace(_DATA, data).encode(errors="backslashreplace")


def render_survey(report: Mapping[str, Any], command: str | None) -> str:
    """The page of a survey, from its report as plain data."""

    def text(text: str, language: str | None) -> Text:
        return Text(text, [], language_named(language or ""))

    return filled("survey.html", ["survey.js"], report=report, command=command, text=text)


def _examples(sample: Sequence[Shown]) -> dict[str | None, list[Shown]]:
    by_reason: dict[str | None, list[Shown]] = {}
    for shown in sample:
        by_reason.setdefault(shown.pair.reason, []).append(shown)
    return {
        reason: sorted(alike[:EXAMPLES_PER_REASON], key=lambda shown: _order(shown.pair))
        for reason, alike in by_reason.items()
    }


def _fixes(
    fixes: Sequence[Fix], languages: CorpusLanguages
) -> dict[str, list[tuple[Fix, list[Text]]]]:
    by_fixer: dict[str, list[tuple[Fix, list[Text]]]] = {}
    for fix in sorted(fixes, key=_order):
        by_fixer.setdefault(fix.fixer, []).append((fix, texts_of_fix(fix, languages)))
    return by_fixer


def _order(example: Drawn | Fix) -> tuple[str, str, int]:
    return example.origin.corpus or "", example.origin.file or "", example.origin.line


def _slips(report: Report) -> list[tuple[str, int, list[dict[str, Any]]]]:
    """For each file that is out of step: its name, its lines as far as known, and the stretches."""
    by_place: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for slip in report.statistics.get("out_of_step", ()):
        by_place.setdefault((slip.get("corpus", ""), slip.get("file", "")), []).append(slip)
    found = []
    for (corpus, file), slips in by_place.items():
        read = 0 if file else report.corpora.get(corpus, vars(report))["read"]
        found.append((", ".join(filter(None, (corpus, file))), max(read, slips[-1]["to"]), slips))
    return found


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
