"""The page of a survey."""

from collections.abc import Mapping
from typing import Any

from corpusclean.report.page.pairs import Text, language_named
from corpusclean.report.page.templates import filled


def render_survey(report: Mapping[str, Any], command: str | None) -> str:
    """From the survey's report as plain data. A caller of the library has no command."""
    return filled("survey.html", ["survey.js"], report=report, command=command, text=_text)


def _text(text: str, language: str | None) -> Text:
    return Text(text, [], language_named(language or ""))
