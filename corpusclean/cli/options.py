"""The command's options, derived from the parameters that stages and settings declare."""

import inspect
import types
import typing
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, TypeVar

import click

from corpusclean.config import Config, stage_named
from corpusclean.filters.score import Score
from corpusclean.formats.options import Input, Output
from corpusclean.parameters import Parameter, Parameters, alternatives
from corpusclean.pipeline import Pipeline
from corpusclean.presets import preset
from corpusclean.registry import STAGES
from corpusclean.stage import Stage
from corpusclean.tokens.model import Model

Values = dict[str, Any]
P = TypeVar("P", bound=Parameters)

HEADINGS: dict[Any, str] = {Model: "Model", **STAGES, Input: "Input", Output: "Output"}


class Option(click.Option):
    """An option under a heading in --help."""

    def __init__(self, heading: str, *declarations: str, **settings: Any) -> None:
        super().__init__(declarations, **settings)
        self.heading = heading


def _scalar(kinds: list[Any], text: str) -> Any:
    for kind in kinds[:-1]:
        try:
            return kind(text)
        except ValueError:
            continue
    return kinds[-1](text)


class _Value(click.ParamType):  # type: ignore[type-arg, unused-ignore]  # generic in newer clicks
    """A value of a parameter's type, or `SRC:TGT` where the parameter can differ by side."""

    def __init__(self, hints: tuple[Any, ...]) -> None:
        self._kinds = [hint for hint in hints if hint in (int, float, str)]
        self.per_side = any(typing.get_origin(hint) is tuple for hint in hints)
        self.name = {int: "N", float: "X", str: "TEXT"}[self._kinds[-1]]

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        try:
            if self.per_side and ":" in value:
                src, tgt = value.split(":")
                return _scalar(self._kinds, src), _scalar(self._kinds, tgt)
            return _scalar(self._kinds, value)
        except ValueError:
            wanted = "a whole number" if self.name == "N" else "a number"
            self.fail(f"{value!r} is not {wanted}" + (" or SRC:TGT" if self.per_side else ""))


def _key(owner: type[Parameters], name: str) -> str:
    return f"{owner.__name__}_{name}".lower()


def _option(owner: type[Parameters], parameter: Parameter) -> Option:
    assert parameter.flag
    hints = tuple(hint for hint in alternatives(parameter.type) if hint is not types.NoneType)
    settings: Values = {"help": parameter.help, "metavar": parameter.metavar, "default": None}
    if typing.get_args(hints[0])[-1:] == (Ellipsis,):
        hints, settings["multiple"], settings["default"] = typing.get_args(hints[0])[:1], True, ()
    if hints == (bool,):
        settings["is_flag"] = True
    elif typing.get_origin(hints[0]) is Literal:
        settings["type"] = click.Choice(typing.get_args(hints[0]))
        if len("|".join(typing.get_args(hints[0]))) > 16:
            settings["metavar"] = parameter.metavar or "NAME"
            settings["help"] += f" One of: {', '.join(typing.get_args(hints[0]))}."
    else:
        settings["type"] = kind = _Value(hints)
        settings["metavar"] = parameter.metavar or kind.name
    if parameter.default and not isinstance(parameter.default, bool):
        settings["help"] += f"  [default: {parameter.default}]"
    return Option(
        HEADINGS[owner], *parameter.flag.split("/"), _key(owner, parameter.name), **settings
    )


def declared_options() -> Iterator[Option]:
    for owner, heading in HEADINGS.items():
        if issubclass(owner, Stage) and owner.switch:
            summary = inspect.cleandoc(owner.__doc__ or "").partition("\n\n")[0]
            yield Option(heading, owner.switch, _key(owner, "on"), is_flag=True, help=summary)
        yield from (_option(owner, p) for p in owner.parameters() if p.flag)


def given(owner: type[Parameters], values: Values) -> Values:
    """The parameters that the command line sets."""
    found = {p.name: values.get(_key(owner, p.name)) for p in owner.parameters()}
    return {name: value for name, value in found.items() if value is not None and value != ()}


def _overridden(settings: P, values: Values) -> P:
    changes = given(type(settings), values) if type(settings) in HEADINGS else {}
    return replace(settings, **changes) if changes else settings  # type: ignore[type-var]


def _insert(stages: list[Stage], new: Stage) -> None:
    """Put a stage before the first one that the registry has after it, unless it is there."""
    order = list(STAGES)
    if type(new) not in map(type, stages):
        later = order[order.index(type(new)) + 1 :]
        stages.insert(
            next((at for at, s in enumerate(stages) if type(s) in later), len(stages)), new
        )


def _stages_named(lists: tuple[str, ...]) -> list[type[Stage]]:
    return [stage_named(name.strip()) for names in lists for name in names.split(",")]


def build_config(values: Values) -> Config:
    """The defaults or the --config file, then the preset, then the other options."""
    base = Config.load(values["config"]) if values["config"] else Config()
    stages = list(base.pipeline.stages)
    for stage in preset(values["preset"]) if values["preset"] else ():
        _insert(stages, stage)
    stages = [_overridden(stage, values) for stage in stages]
    added, removed = _stages_named(values["added"]), _stages_named(values["removed"])
    for kind in STAGES:
        asked = kind in added or values.get(_key(kind, "on")) or given(kind, values)
        if asked and kind not in map(type, stages):
            _insert(stages, kind.from_settings(given(kind, values)))
    if "scores" in given(Output, values):  # alone, it asks to see the scores, not to act on them
        _insert(stages, Score(min_score=0))
    pipeline = Pipeline(
        [stage for stage in stages if type(stage) not in removed],
        model=_overridden(base.pipeline.model, values),
        src_lang=values["src_lang"] or base.pipeline.src_lang,
        tgt_lang=values["tgt_lang"] or base.pipeline.tgt_lang,
    )
    return Config(pipeline, _overridden(base.input, values))
