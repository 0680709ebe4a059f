"""The report as one page, with no script and nothing to fetch."""

from importlib.resources import files
from itertools import zip_longest

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from corpusclean.report import charts
from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report
from corpusclean.report.visible import is_invisible

# Together with the template's own cuts, this keeps any page under 2 MB.
_MOST_BYTES_OF_EXAMPLES = 1_000_000
_MARKUP_OF_EXAMPLE = 400
# These shape their neighbours in Persian and the Indic scripts, so they stay beside their marks.
_JOINERS = "\u200c\u200d"


def _marked(text: object) -> Markup:
    """Text, escaped, with a small label for each invisible character."""
    label = Markup('<i class="unseen" dir="ltr">{:04X}</i>{}')
    return Markup().join(
        label.format(ord(char), char * (char in _JOINERS)) if is_invisible(char) else escape(char)
        for char in str(text)
    )


def _affordable(examples: dict[str, list[Rejection]]) -> dict[str, list[Rejection]]:
    """As many examples as fit, taken from each reason in turn."""
    shown: dict[str, list[Rejection]] = {}
    size = 0
    for rank in zip_longest(*examples.values()):
        for pair in filter(None, rank):
            texts = (pair.src, pair.tgt, pair.reason, pair.file, str(pair.detail)[:400])
            size += _MARKUP_OF_EXAMPLE + sum(len(_marked(text).encode()) for text in texts)
            if size > _MOST_BYTES_OF_EXAMPLES:
                return shown
            shown.setdefault(pair.reason, []).append(pair)
    return shown


def _share(count: int, total: int) -> str:
    """A percentage that never rounds some pairs to none, or to all."""
    percent = 100 * count / (total or 1)
    if 0 < percent < 0.01 or 99.99 < percent < 100:
        return "<0.01%" if percent < 1 else ">99.99%"
    return f"{percent:.2f}%"


def render_page(report: Report) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "marked": _marked,
        "share": _share,
        "number": lambda value: "–" if value is None else f"{value:,.12g}",
    }
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        report=report,
        examples=_affordable(report.examples),
        charts=charts.charts_of(report.statistics),
        frame=charts,
    )
