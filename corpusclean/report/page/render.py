"""Fills in the page's template."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from corpusclean.report.examples import EXAMPLES_PER_REASON
from corpusclean.report.page import glossary
from corpusclean.report.page.charts import charts_of
from corpusclean.report.page.pairs import CorpusLanguages, Text, texts_of_fix, texts_of_pair
from corpusclean.report.page.script_data import script_data
from corpusclean.report.page.tuning import Rerun, Tuning
from corpusclean.report.report import Report, duplicates_in
from corpusclean.report.sample import Drawn, Fix
from corpusclean.report.visible import is_invisible

# The template gives each of its lists a share of this. The script's data gets what is left.
_MOST_BYTES = 2_950_000
_DATA = "<!-- data -->"
_SCRIPTS = ("estimate.js", "page.js")
# These shape their neighbours in Persian and the Indic scripts, so they stay beside their marks.
_JOINERS = "\u200c\u200d"


class Run(NamedTuple):
    """What the page needs to know that is not in the report."""

    is_check: bool
    is_one_sided: bool
    has_pipe: bool
    languages: CorpusLanguages
    rejections: str | None  # the file
    costs: Mapping[int, int]  # the kept pairs that each of some lower limits on length would lose
    fixes: Sequence[Fix]
    tuning: Tuning
    rerun: Rerun


def render_page(report: Report, run: Run) -> str:
    texts = [texts_of_pair(pair, run.languages, run.is_one_sided) for pair in run.tuning.pairs]
    examples: dict[str | None, list[tuple[Drawn, list[Text]]]] = {}
    for pair, own in zip(run.tuning.pairs, texts, strict=True):
        if len(alike := examples.setdefault(pair.reason, [])) < EXAMPLES_PER_REASON:
            alike.append((pair, own))
    for alike in examples.values():
        alike.sort(key=lambda own: _place(own[0]))
    fixes: dict[str, list[tuple[Fix, list[Text]]]] = {}
    for fix in sorted(run.fixes, key=_place):
        fixes.setdefault(fix.fixer, []).append((fix, texts_of_fix(fix, run.languages)))
    script = "".join(map(_file, _SCRIPTS))
    page = (
        _environment()
        .get_template("page.html")
        .render(
            report=report,
            run=run,
            examples=examples,
            fixes=fixes,
            options={reason: own.name for own in run.tuning.limits for reason in own.reasons},
            duplicates={
                name: duplicates_in(own["statistics"]) for name, own in report.corpora.items()
            },
            slips=_slips(report),
            style=Markup(_file("page.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            data=Markup(_DATA),
        )
    )
    room = _MOST_BYTES - len(page.encode(errors="backslashreplace"))
    return page.replace(_DATA, script_data(report, run.tuning, run.rerun, texts, room))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(str(__package__), "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"marked": _marked, "share": _share, "number": _number}
    environment.globals |= {"as_many_as_fit": _fitting, "charts_of": charts_of}
    environment.globals["glossary"] = glossary
    return environment


def _file(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _place(own: Drawn | Fix) -> tuple[str, str, int]:
    return own.origin.corpus or "", own.origin.file or "", own.origin.line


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


def _fitting(
    items: Sequence[Any], room: int, note: str = "p", *, caller: Callable[[Any], str]
) -> Markup:
    """As many items as fit into so many bytes, and then a note of how many did not."""
    shown, misses = [], 0
    for item in items:
        markup = caller(item)
        if (size := len(markup.encode(errors="backslashreplace"))) <= room:
            shown.append(markup)
            room -= size
        elif (misses := misses + 1) > EXAMPLES_PER_REASON:
            break
    if more := len(items) - len(shown):
        text = Markup('<{0} class="soft">{1:,} more did not fit on this page.</{0}>')
        shown.append(text.format(note, more))
    return Markup().join(shown)


def _marked(text: object) -> Markup:
    """Text, escaped, with a small label for each invisible character."""
    escaped = str(escape(str(text)))
    labels = {
        ord(char): f"<kbd>{ord(char):04X}</kbd>" + char * (char in _JOINERS)
        for char in filter(is_invisible, set(escaped))
    }
    return Markup(escaped.translate(labels))


def _number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else "–" if value is None else str(value)[:40]


def _share(count: int, total: int) -> str:
    """A percentage that never rounds some pairs to none, or to all."""
    percent = 100 * count / (total or 1)
    if 0 < percent < 0.01 or 99.99 < percent < 100:
        return "<0.01%" if percent < 1 else ">99.99%"
    return f"{percent:.2f}%"
