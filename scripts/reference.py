"""Print docs/reference.md, from the parameters that the stages and settings declare."""

import inspect
import json
from collections.abc import Iterable, Iterator

import corpusclean
from corpusclean.parameters import REQUIRED, Parameter
from corpusclean.stage import Stage
from corpusclean.stages.registry import STAGES

INTRODUCTION = """\
# Reference of stages and settings

`scripts/reference.py` makes this page from the code. A parameter has the same name in Python and in
a [configuration](configuration.md). Defaults are in brackets.

## Stages

They are in the order that the command runs them, each with its class. Any option of a stage adds
it, but the score needs `--min-score` to reject anything.
`--without NAME` leaves a stage out. A filter rejects under its own name, unless others are given.
"""
SETTINGS = corpusclean.Model, corpusclean.Vocabulary, corpusclean.Input, corpusclean.Output


def codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def parameter_item(parameter: Parameter) -> str:
    is_unset = parameter.default is False or parameter.default in (None, (), "", REQUIRED)
    default = "" if is_unset else f" (`{json.dumps(parameter.default)}`)"
    return f"- {codes(filter(None, (parameter.name, parameter.flag)))}{default}: {parameter.help}"


def stage_item(stage: type[Stage]) -> Iterator[str]:
    switch = f", `{stage.switch}`" if stage.switch else ""
    summary = inspect.cleandoc(stage.__doc__ or "").partition("\n\n")[0]
    reasons = f" Rejects as {codes(stage.advice)}." * (list(stage.advice) not in ([], [stage.name]))
    yield f"- **`{stage.name}`**, `{stage.__name__}`{switch}: {summary}{reasons}"
    yield from (
        f"  {parameter_item(parameter)}" for parameter in stage.parameters() if parameter.help
    )


def page() -> Iterator[str]:
    yield INTRODUCTION
    for stage in STAGES:
        yield from stage_item(stage)
    for owner in SETTINGS:
        yield f"\n## {owner.__name__}\n"
        yield f"The class `{owner.__name__}`, or the table `[{owner.__name__.lower()}]`.\n"
        yield from map(parameter_item, owner.parameters())


if __name__ == "__main__":
    print("\n".join(page()))
