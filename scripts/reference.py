"""Print docs/reference.md, from the parameters that the stages and settings declare."""

import inspect
import json
from collections.abc import Iterator

import corpusclean
from corpusclean.parameters import REQUIRED, Parameters
from corpusclean.stages.registry import DEFAULT_STAGES, STAGES

INTRODUCTION = """\
# Reference of stages and settings

`python scripts/reference.py > docs/reference.md` makes this page from the code. A parameter has the
same name in Python and in a [configuration](configuration.md). Giving an option of a stage adds
that stage to the command's pipeline, but the score needs `--min-score` to reject anything;
`--without NAME` leaves it out.
"""


def section(title: str, owner: type[Parameters], facts: list[str]) -> Iterator[str]:
    yield f"### {title}\n"
    yield inspect.cleandoc(owner.__doc__ or "") + "\n"
    yield " ".join([f"Class `{owner.__name__}`.", *facts]) + "\n"
    if owner.parameters():
        yield "| Parameter | Option | Default | Meaning |\n|---|---|---|---|"
        for own in owner.parameters():
            default = "" if own.default in (None, (), REQUIRED) else f"`{json.dumps(own.default)}`"
            flag = f"`{own.flag}`" if own.flag else ""
            meaning = own.help.replace("|", "\\|")
            yield f"| `{own.name}` | {flag} | {default} | {meaning} |"
        yield ""


def page() -> Iterator[str]:
    yield INTRODUCTION
    yield "## Stages, in the order that the command runs them\n"
    in_preset = list(map(type, corpusclean.preset("web")))
    for stage in STAGES:
        facts = [f"Option `{stage.switch}`."] if stage.switch else []
        if stage.advice:
            facts.append(f"Rejects as {', '.join(f'`{reason}`' for reason in stage.advice)}.")
        if stage in DEFAULT_STAGES:
            facts.append("On by default.")
        elif stage in in_preset:
            facts.append("In the preset `web`.")
        yield from section(stage.name, stage, facts)
    yield "## Settings\n"
    for owner in (corpusclean.Model, corpusclean.Vocabulary, corpusclean.Input, corpusclean.Output):
        table = owner.__name__.lower()
        yield from section(table, owner, [f"Table `[{table}]` of a configuration."])


if __name__ == "__main__":
    print("\n".join(page()).rstrip())
