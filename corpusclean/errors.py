"""The errors that the library raises. Each message is complete enough to show to a user."""

import importlib
from collections.abc import Iterable
from typing import Any


class CorpusCleanError(Exception):
    """The base of every error that corpusclean raises on purpose."""


class SettingsError(CorpusCleanError):
    """An option, parameter or configuration is wrong, or needs an extra that is missing."""


class InputError(CorpusCleanError):
    """A corpus, vocabulary or model cannot be read."""


class OutputError(CorpusCleanError):
    """An output cannot be written."""


class StageError(CorpusCleanError):
    """A stage raised an exception of its own, which is this error's cause."""


class WorkerError(CorpusCleanError):
    """A worker died, or a cluster cannot be used."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> SettingsError:
    """The error for a misspelt name, which suggests the right one."""
    import difflib

    known = list(known)
    if close := difflib.get_close_matches(name.lower(), known, n=1):
        return SettingsError(f"unknown {kind} {name!r}; did you mean {close[0]!r}?")
    return SettingsError(f"unknown {kind} {name!r}; the choices are: {', '.join(known) or 'none'}")


def import_extra(module: str, extra: str) -> Any:
    """Import a module that comes with one of the package's extras."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SettingsError(
            f"this needs the extra {extra!r} ({error}): "
            f"in the corpusclean folder, run pip install '.[{extra}]'"
        ) from error
