"""What a job read and wrote, as its report lists it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from corpusclean.outputs.splits import TRAIN

REPORT = ".report.json"


class Record(NamedTuple):
    """The paths are absolute. A report has them relative to itself, so a folder can be moved."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    kept_files: tuple[str, ...] = ()
    """The outputs that have a row for each kept pair, and so belong together."""
    held_out: tuple[str, ...] = ()
    """Those of them that are not for training."""

    @classmethod
    def of(cls, *lists: Iterable[str], folder: str = "") -> Record:
        return cls(*(tuple(located(path, folder) for path in paths) for paths in lists))

    def relative_to(self, file: str) -> dict[str, list[str]]:
        folder = os.path.dirname(located(file))
        lists = self._asdict().items()
        return {name: [relative(path, folder) for path in paths] for name, paths in lists}


def located(path: str, folder: str = "") -> str:
    """One name for a file, however it was reached. An address stays as it is."""
    return path if "://" in path else os.path.realpath(os.path.join(folder, path))


def read_report(path: str) -> dict[str, Any]:
    """The entries of a report. Any other file, or none, has none."""
    if os.path.isfile(path):
        with suppress(OSError, ValueError, RecursionError), open(path, "rb") as file:
            return entries if isinstance(entries := json.load(file), dict) else {}
    return {}


def read_record(path: str) -> Record | None:
    entries = read_report(path)
    with suppress(LookupError, TypeError, AttributeError, ValueError):
        lists = entries.get("record") or _as_typed(entries)
        return Record.of(
            *(lists[name] for name in Record._fields), folder=os.path.dirname(located(path))
        )
    return None


def _as_typed(report: Mapping[str, Any]) -> dict[str, list[str]]:
    """Reports of 1.0.0 and 1.1.0 have the paths as they were typed, and their own is the last."""
    folder = os.path.dirname(report["outputs"][-1]) or os.curdir
    held_out = [f".{name}." for name in report["statistics"].get("splits", ()) if name != TRAIN]
    stem = os.path.basename(report["outputs"][-1]).removesuffix(REPORT)
    lists = {name: report[name] for name in ("inputs", "outputs", "kept_files")}
    lists["held_out"] = [
        path
        for path in report["kept_files"]
        if any(name in os.path.basename(path).removeprefix(stem) for name in held_out)
    ]
    return {name: [relative(path, folder) for path in paths] for name, paths in lists.items()}


def relative(path: str, folder: str) -> str:
    try:
        return path if "://" in path else os.path.relpath(path, folder)
    except ValueError:  # on another of Windows' drives
        return path
