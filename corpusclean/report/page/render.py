"""The page of a run."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from corpusclean.report.examples import EXAMPLES_PER_REASON
from corpusclean.report.page.charts import charts_of
from corpusclean.report.page.pairs import CorpusLanguages, Shown, Text, shown_pair, texts_of_fix
from corpusclean.report.page.script_data import script_data
from corpusclean.report.page.templates import filled
from corpusclean.report.page.tuning import Rerun, Tuning
from corpusclean.report.report import Report, duplicates_in
from corpusclean.report.sample import Drawn, Fix, Place

# The template gives each of its lists a share of this. The script's data gets what is left.
_MOST_BYTES = 2_950_000
_DATA = "<!-- data -->"


class Run(NamedTuple):
    """What the page needs to know that is not in the report."""

    command: str | None  # none for a caller of the library
    is_check: bool
    is_one_sided: bool
    has_pipe: bool
    languages: CorpusLanguages
    rejections: str | None  # the file
    costs: Mapping[int, int]  # the kept pairs that each of some lower limits on length would lose
    fixes: Sequence[Fix]
    originals: Mapping[Place, tuple[bytes, bytes]]  # the pairs that stayed in place of duplicates
    tuning: Tuning
    rerun: Rerun


def render_page(report: Report, run: Run) -> str:
    context = run.originals, run.languages, run.is_one_sided
    sample = [shown_pair(pair, *context) for pair in run.tuning.pairs]
    examples: dict[str | None, list[Shown]] = {}
    for shown in sample:
        if len(alike := examples.setdefault(shown.pair.reason, [])) < EXAMPLES_PER_REASON:
            alike.append(shown)
    for alike in examples.values():
        alike.sort(key=lambda shown: _order(shown.pair))
    fixes: dict[str, list[tuple[Fix, list[Text]]]] = {}
    for fix in sorted(run.fixes, key=_order):
        fixes.setdefault(fix.fixer, []).append((fix, texts_of_fix(fix, run.languages)))
    page = filled(
        "page.html",
        ("estimate.js", "page.js"),
        report=report,
        run=run,
        examples=examples,
        fixes=fixes,
        limits={reason: limit for limit in run.tuning.limits for reason in limit.reasons},
        duplicates={
            name: duplicates_in(corpus["statistics"]) for name, corpus in report.corpora.items()
        },
        slips=_slips(report),
        charts_of=charts_of,
        data=Markup(_DATA),
    )
    room = _MOST_BYTES - len(page.encode(errors="backslashreplace"))
    return page.replace(_DATA, script_data(report, run.tuning, run.rerun, sample, room))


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
