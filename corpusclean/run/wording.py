"""Remarks are worded for the command. A caller of the library is told of parameters instead."""

import re
from dataclasses import replace
from functools import cache

from corpusclean.corpus.output import Output
from corpusclean.formats.input import Input
from corpusclean.parameters import Parameters
from corpusclean.report.report import Report
from corpusclean.stages.registry import STAGES
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary


@cache
def _names() -> dict[str, str]:
    names = {"--src-lang": "src_lang", "--tgt-lang": "tgt_lang", "--cluster": "cluster"}
    names |= {stage.switch: f"{stage.__name__}()" for stage in STAGES if stage.switch}
    owners: list[type[Parameters]] = [*STAGES, Model, Vocabulary, Input, Output]
    for owner in owners:
        for parameter in owner.parameters():
            flags = (parameter.flag or "").split("/")
            names |= dict.fromkeys(flags, f"{owner.__name__}.{parameter.name}")
    return names


def for_library(report: Report) -> Report:
    def reworded(remarks: list[str]) -> list[str]:
        option = r"(?<![\w/.-])--[a-z][a-z-]*"
        return [re.sub(option, lambda m: _names().get(m[0], m[0]), text) for text in remarks]

    return replace(report, notes=reworded(report.notes), warnings=reworded(report.warnings))
