"""Fills in a page's template. All pages have the same frame, styles and ways to show text."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from corpusclean.page import glossary
from corpusclean.report.examples import EXAMPLES_PER_REASON
from corpusclean.report.visible import is_invisible

# These shape their neighbours in Persian and the Indic scripts, so they stay beside their marks.
_JOINERS = "\u200c\u200d"


def filled(template: str, scripts: Sequence[str], **context: Any) -> str:
    environment = Environment(
        loader=PackageLoader(str(__package__), "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"marked": _marked, "share": _share, "number": _number}
    environment.globals |= {"as_many_as_fit": _fitting, "glossary": glossary}
    script = "".join(map(_file, ("shared.js", *scripts)))
    return environment.get_template(template).render(
        style=Markup(_file("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **context,
    )


def _file(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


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
