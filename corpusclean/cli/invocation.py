"""The command line as the page gives it back."""

from collections.abc import Iterator
from typing import Any

import click
from click.core import ParameterSource

from corpusclean.files.addresses import without_secrets
from corpusclean.run.invocation import Invocation

# These change nothing that is written, so they must not change the page either.
_LEFT_OUT = ("jobs", "cluster", "quiet", "files")


def invocation_of(context: click.Context) -> Invocation:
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
