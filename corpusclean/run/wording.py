"""Remarks are worded for the command. A caller of the library is told of parameters instead."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import get_args

from corpusclean.errors import InputError, SettingsError
from corpusclean.formats.input import Check, Input
from corpusclean.outputs.output import Output
from corpusclean.parameters import Parameter, Parameters, alternatives
from corpusclean.report.report import Report
from corpusclean.stages.registry import STAGES
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary

_OPTION = re.compile(
    r"""
      (?P<parameter>\w+)[ ]\((?P<beside>--[a-z][a-z-]*)\)
    | (?<![\w/.'"-])(?P<option>--[a-z][a-z-]*)(?P<rest>[ ](?P<word>'[^']*'|[\w:-]*\w))?
    """,
    re.VERBOSE,
)
_ARGUMENTS = {"--src-lang": "src_lang", "--tgt-lang": "tgt_lang", "--cluster": "cluster"}
_OF_CLEAN = _ARGUMENTS | {"--src-col": "src", "--tgt-col": "tgt"}


@cache
def _parameters() -> dict[str, tuple[str, Parameter]]:
    """By option: the class that has it, and its parameter there."""
    owners: list[type[Parameters]] = [*STAGES, Model, Vocabulary, Input, Output]
    return {
        flag: (owner.__name__, parameter)
        for owner in owners
        for parameter in owner.parameters()
        for flag in (parameter.flag or "").split("/")
    }


def _reworded(text: str, arguments: Mapping[str, str]) -> str:
    def in_python(found: re.Match[str]) -> str:
        option = found["option"] or found["beside"]
        value = _value(option, found["word"] or "")
        rest = "" if value else found["rest"] or ""
        if option in arguments:
            name = arguments[option] + (f"={value}" if value else "")
        elif option == "--without" and found["word"] in get_args(Check):
            name, rest = f"Input(without=[{found['word']!r}])", ""
        elif option in _parameters():
            owner, (key, *_) = _parameters()[option]
            name = f"{owner}({key}={value})" if value else f"{owner}.{key}"
        else:
            name = next((f"{kind.__name__}()" for kind in STAGES if kind.switch == option), option)
            rest = found["rest"] or ""
        if found["beside"] and not name.endswith(f".{found['parameter']}"):
            return f"{found['parameter']} ({name})"
        return name + rest

    return _OPTION.sub(in_python, text)


def _value(option: str, word: str) -> str | None:
    """The word after an option in Python, if it is its value and not the sentence going on."""
    hints = alternatives(_parameters()[option][1].type) if option in _parameters() else ()
    if word.startswith("'") or word.isdecimal():
        return word
    if any(word in get_args(hint) for hint in hints) or re.search(r"[\d_]", word):
        return repr(tuple(word.split(":")) if ":" in word else word)
    return None


def for_library(report: Report) -> Report:
    notes = [_reworded(text, _ARGUMENTS) for text in report.notes]
    warnings = [_reworded(text, _ARGUMENTS) for text in report.warnings]
    return replace(report, notes=notes, warnings=warnings)


@contextmanager
def errors_for_tables() -> Iterator[None]:
    """The command reads no tables, so an error about one has no use for its options."""
    try:
        yield
    except (InputError, SettingsError) as error:
        error.args = (_reworded(str(error), _OF_CLEAN),)
        raise


def for_recipe(remark: str) -> str:
    """An option would apply to every corpus, so name the key that does it for one."""
    remark = re.sub(r"--(src|tgt)-lang(?!-)", r"\1_lang", remark)
    return remark.replace("pass --realign", "give the corpus input = { realign = true }")
