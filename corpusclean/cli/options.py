"""The command's options. Most derive from the parameters that stages and settings declare."""

import inspect
import types
import typing
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import click
from click.core import ParameterSource

from corpusclean.cli.help import Option, show_all_options
from corpusclean.files.addresses import without_secrets
from corpusclean.formats.input import Input
from corpusclean.outputs.output import Output
from corpusclean.parameters import REQUIRED, Parameter, Parameters, alternatives
from corpusclean.report.invocation import Invocation
from corpusclean.settings.config import Config, config_of
from corpusclean.settings.merging import Options
from corpusclean.stage import Stage
from corpusclean.stages.registry import PRESETS, STAGES
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary

Values = dict[str, Any]

HEADINGS: dict[Any, str] = {
    Model: "Model",
    Vocabulary: "Model",
    **STAGES,
    Input: "Input",
    Output: "Output",
}

# These change nothing that is written, so they must not change the page either.
_LEFT_OUT = ("jobs", "cluster", "quiet", "files")


def all_options() -> Iterator[Option]:
    yield from _options_of_the_command()
    for owner, heading in HEADINGS.items():
        if issubclass(owner, Stage) and owner.switch:
            summary = inspect.cleandoc(owner.__doc__ or "").partition("\n\n")[0]
            yield Option(heading, f"{owner.switch} {_key(owner, 'on')}", summary, is_flag=True)
        yield from (_option(owner, p) for p in owner.parameters() if p.flag)


def _options_of_the_command() -> Iterator[Option]:
    """Those that are no parameter of a stage or a setting."""
    noise, reading, running = (partial(Option, heading) for heading in ("Noise", "Input", "Run"))
    web = ", ".join(stage.name for stage in PRESETS["web"]())
    yield noise("--preset", f"Add a list of stages. For crawls: {web}.", type=click.Choice(PRESETS))
    yield noise(
        "--without", "Leave out stages or checks, as in nfc,out_of_step.", "STAGES", multiple=True
    )
    yield reading("--src-lang", "The source's language, if no name says.", "CODE")
    yield reading("--tgt-lang", "The target's language, likewise.", "CODE")
    yield running("-j --jobs", "Workers. By default, one a core.", "N", type=click.INT)
    yield running(
        "--cluster", "Run on Dask: a scheduler's address, its .json file, or 'local'.", "ADDRESS"
    )
    yield running("--config", "A TOML pipeline or recipe, which options override.", "FILE")
    yield running(
        "--survey", "Judge the corpora in some folders, and write STEM.toml.", is_flag=True
    )
    yield running("--print-config", "Print the pipeline as TOML, and stop.", is_flag=True)
    yield running(
        "--explain", "Show what each stage makes of one pair, and write nothing.", "[CORPUS:]LINE"
    )
    yield running("--allow-empty", "Keeping no pair is a success.", is_flag=True)
    yield running("-q --quiet", "Print only warnings and errors.", is_flag=True)
    eager: Values = {"is_flag": True, "is_eager": True, "expose_value": False}
    yield running("--help-all", "Show every option.", callback=show_all_options, **eager)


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
        self._words = [
            w for h in hints if typing.get_origin(h) is Literal for w in typing.get_args(h)
        ]
        self.per_side = any(typing.get_origin(hint) is tuple for hint in hints)
        self.name = {int: "N", float: "X", str: "TEXT"}[self._kinds[-1]]

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if value in self._words:
            return value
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
    hints = tuple(
        hint
        for hint in alternatives(parameter.type)
        if hint is not types.NoneType and typing.get_origin(hint) is not dict
    )
    settings: Values = {"help": parameter.help, "metavar": parameter.metavar, "default": None}
    if parameter.is_repeatable:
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
    # To click, a slash parts an option from its opposite.
    flags = parameter.flag if hints == (bool,) else parameter.flag.replace("/", " ")
    return Option(HEADINGS[owner], f"{flags} {_key(owner, parameter.name)}", **settings)


def _given(owner: type[Parameters], values: Values) -> Values:
    """The parameters that the command line sets."""
    found = {p.name: values.get(_key(owner, p.name)) for p in owner.parameters()}
    return {name: value for name, value in found.items() if value is not None and value != ()}


def build_config(values: Values) -> Config:
    """The defaults or the --config file, as the options change it."""
    settings = {owner: _given(owner, values) for owner in HEADINGS}
    languages = {key: values[key] for key in ("src_lang", "tgt_lang") if values[key]}
    options = Options(
        {owner: set_ for owner, set_ in settings.items() if set_ or values.get(_key(owner, "on"))},
        languages,
        values["preset"],
        [name.strip() for names in values["without"] for name in names.split(",")],
    )
    config = config_of(values["config"], options)
    if values["print_config"] and not config.corpora:  # it is to fit other files too
        general = {*config.output.selecting(), "scores", "score_model"}
        specific = [name for name in settings[Output] if name not in general]
        defaults = {name: Output.parameter(name).default for name in specific}
        config.output = replace(config.output, **defaults)
    return config


def invocation_of(context: click.Context) -> Invocation:
    """The command line as the page gives it back."""
    declared = {option.name: option for option in context.command.params}
    options = [
        words
        for name, value in context.params.items()
        if name not in _LEFT_OUT
        and context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        for words in _spelt(declared[name], value)
    ]
    return Invocation(options, without_secrets(context.params["files"]))


def _spelt(option: click.Parameter, value: Any) -> Iterator[tuple[str, ...]]:
    if "FILE" in (option.metavar or ""):  # a pattern may look like an address, and must stay whole
        value = without_secrets(value)
    for item in value if option.multiple and isinstance(value, tuple) else [value]:
        if isinstance(item, bool):
            yield ((option.opts if item else option.secondary_opts)[0],)
        else:
            parts = item if isinstance(item, tuple) else [item]
            yield option.opts[0], ":".join(map(str, parts))
