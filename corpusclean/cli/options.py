"""The command's options, derived from the parameters that stages and settings declare."""

import inspect
import types
import typing
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, TypeVar

import click

from corpusclean.config import Config, stage_named
from corpusclean.corpus.output import Output
from corpusclean.errors import SettingsError
from corpusclean.formats.input import Input
from corpusclean.parameters import REQUIRED, Parameter, Parameters, alternatives
from corpusclean.pipeline import Pipeline
from corpusclean.stage import Stage
from corpusclean.stages.completion import complete
from corpusclean.stages.filters.score import Score
from corpusclean.stages.presets import preset
from corpusclean.stages.registry import STAGES, insert_in_order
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


def _is_list(hint: Any) -> bool:
    return typing.get_args(hint)[-1:] == (Ellipsis,)


def _only_one(ctx: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    """With files and patterns, someone who gives two means both, so don't let the last one win."""
    if len(set(values)) > 1:
        raise click.BadParameter("it can be given only once")
    return values[0] if values else None


def _is_switch(owner: type[Parameters], parameter: Parameter) -> bool:
    """Whether this is the limit of a stage that runs only if it is given."""
    is_optional = HEADINGS[owner] == "Noise" and not getattr(owner, "switch", None)
    return is_optional and parameter == owner.parameters()[0]


def _option(owner: type[Parameters], parameter: Parameter) -> Option:
    assert parameter.flag
    hints = tuple(hint for hint in alternatives(parameter.type) if hint is not types.NoneType)
    settings: Values = {"help": parameter.help, "metavar": parameter.metavar, "default": None}
    if _is_list(hints[0]):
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
        if kind.name == "TEXT" and "multiple" not in settings:
            settings |= {"multiple": True, "default": (), "callback": _only_one}
    if parameter.default not in (REQUIRED, None, "", (), False):
        label = "off unless given; usual" if _is_switch(owner, parameter) else "default"
        settings["help"] += f"  [{label}: {parameter.default}]"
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
    """An option replaces a setting, but a repeatable one adds to its list."""
    changes = given(type(settings), values) if type(settings) in HEADINGS else {}
    for parameter in settings.parameters():
        if parameter.name in changes and _is_list(parameter.type):
            items = getattr(settings, parameter.name) + changes[parameter.name]
            changes[parameter.name] = tuple(dict.fromkeys(items))
    return replace(settings, **changes) if changes else settings  # type: ignore[type-var]


def _asked_for(values: Values, present: list[type[Stage]]) -> Iterator[Stage]:
    """The stages that options add to those present."""
    for kind in STAGES:
        settings = given(kind, values)
        if kind in present:
            continue
        if kind is Score and "min_score" not in settings:
            # To see or save the scores is not to act on them.
            if given(Output, values).keys() & {"scores", "score_model"}:
                settings["min_score"] = 0
            elif settings:
                raise SettingsError("the score's options need --min-score, --preset or --scores")
        if settings or values.get(_key(kind, "on")):
            yield kind.from_settings(settings)


def build_config(values: Values) -> Config:
    """The defaults or the --config file, then the preset, then the other options."""
    base = Config.load(values["config"]) if values["config"] else Config()
    stages = list(base.pipeline.stages)
    for stage in preset(values["preset"]) if values["preset"] else ():
        if type(stage) not in map(type, stages):
            insert_in_order(stages, stage)
    stages = [_overridden(stage, values) for stage in stages]
    for stage in _asked_for(values, list(map(type, stages))):
        insert_in_order(stages, stage)
    model = _overridden(base.pipeline.model, values)
    pipeline = Pipeline(
        _without(stages, model, values),
        model=model,
        src_lang=values["src_lang"] or base.pipeline.src_lang,
        tgt_lang=values["tgt_lang"] or base.pipeline.tgt_lang,
    )
    return Config(pipeline, _overridden(base.input, values))


def _without(stages: list[Stage], model: Model, values: Values) -> list[Stage]:
    removed = [stage_named(n.strip()) for names in values["without"] for n in names.split(",")]
    stages = [stage for stage in stages if type(stage) not in removed]
    for kind in removed:
        if given(kind, values):
            raise SettingsError(f"--without {kind.name} leaves out a stage that an option sets")
        if kind in map(type, complete(stages, model)):
            raise SettingsError(f"--without {kind.name}: the trainer or vocabulary needs the stage")
    return stages
