"""The command and the configuration that run a job again, for the page to set limits in."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from corpusclean.outputs.naming import as_written
from corpusclean.page.tuning import Limit
from corpusclean.report.invocation import Invocation
from corpusclean.report.visible import is_invisible
from corpusclean.run.plan import Plan
from corpusclean.run.storage.key import describe, public_settings, reference, stage_settings
from corpusclean.stages.registry import insert_in_order
from corpusclean.text.toml import to_toml

_OVERWRITE = ("--overwrite",)


def commands_of(plan: Plan, invocation: Invocation | None, has_pipe: bool) -> dict[str, Any]:
    """The command as it was typed, if it was, and the one that reads the configuration."""
    files, first = invocation.files if invocation else [], plan.corpora[0]
    if not invocation and first.name is None and first.files:
        files = [as_written(path) for group in first.files.groups for path in group]

    def command(options: Sequence[tuple[str, ...]]) -> dict[str, Any]:
        # That would draw the held-out sets anew. But a pipe's outputs are replaced only with it.
        others = [option for option in options if option != _OVERWRITE]
        quoted = Invocation(others + [_OVERWRITE] * has_pipe, files).quoted()
        return dict(zip(("options", "files"), quoted, strict=True))

    return {
        "typed": invocation and command(invocation.options),
        "withToml": command([("--config", "tuned.toml")]),
    }


def toml_lines(
    plan: Plan, given: Mapping[str, Any], limits: Sequence[Limit]
) -> Iterator[tuple[str, str | None]]:
    """Each line of the configuration, and the name of the limit that it sets."""
    names = {(f'"{limit.stage}"', limit.parameter.name): limit.name for limit in limits}
    heading = stage = ""
    for line in to_toml(_settings(plan, given, limits)).split("\n"):
        key, _, value = line.partition(" = ")
        if line.startswith("["):
            heading, stage = line, ""
        elif key == "name" and heading.endswith("stage]]"):
            stage = value
        yield re.sub(r"[^ -~]", _escaped, line), names.get((stage, key))


def _settings(plan: Plan, given: Mapping[str, Any], limits: Sequence[Limit]) -> dict[str, Any]:
    """The job as a configuration. A stage that the run added is listed, if it has a limit."""
    tuned, added = {limit.stage for limit in limits}, []
    for corpus in plan.corpora:
        unlisted = tuned - set(map(reference, corpus.stages))
        added.append([stage for stage in plan.stages_of(corpus) if reference(stage) in unlisted])
    if "corpus" in given:
        settings = copy.deepcopy(dict(given))
        for table, more in zip(settings["corpus"], added, strict=True):
            table["stage"] += map(stage_settings, more)
        return settings
    (corpus,) = plan.corpora
    stages = list(corpus.stages)
    for stage in added[0]:
        insert_in_order(stages, stage)
    return {
        "format": 2,
        "input": public_settings(corpus.options),
        **describe(stages, plan.model, corpus.languages),
        "vocabulary": plan.vocabulary and plan.vocabulary.settings(),
        "output": replace(plan.output, overwrite=False).settings(),
    }


def _escaped(found: re.Match[str]) -> str:
    """So that it survives a clipboard. TOML cannot hold a byte that is not UTF-8."""
    char = found[0].encode(errors="replace").decode()
    return f"\\U{ord(char):08X}" if is_invisible(char) else char
