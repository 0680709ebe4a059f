"""What an earlier run left under the same stem, as its report tells it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpusclean.files.streams import is_stream


class EarlierRun(NamedTuple):
    """Its files' names, without their folders: it may have run in another one."""

    kept_files: list[str]
    inputs: list[str]


def earlier_run(report: str | None) -> EarlierRun:
    if report and not is_stream(report):
        with suppress(OSError, ValueError, LookupError, TypeError):
            entries = json.loads(Path(report).read_bytes())
            return EarlierRun(
                *(list(map(os.path.basename, entries[k])) for k in EarlierRun._fields)
            )
    return EarlierRun([], [])


def overwriting_warnings(report: str | None, replaced: list[str], inputs: list[str]) -> list[str]:
    """What is lost by replacing its files.

    Cleaning `a.en a.de` and then `a.en a.fr` leaves `a.clean.de` beside the wrong English.
    """
    names, earlier_inputs = earlier_run(report)
    paths = [os.path.join(os.path.dirname(report or ""), name) for name in names]
    going = set(map(os.path.realpath, replaced))
    lost = [path for path in paths if os.path.exists(path) and os.path.realpath(path) in going]
    left = [path for path in paths if os.path.exists(path) and os.path.realpath(path) not in going]
    if lost and left:
        return [
            f"{left[0]} is from an earlier run, and is no longer aligned with {lost[0]}, which "
            "this run has replaced; give each run its own stem with -o"
        ]
    if lost and set(earlier_inputs).isdisjoint(map(os.path.basename, inputs)):
        return [f"{lost[0]} was made from {earlier_inputs[0]}, and has been replaced"]
    return []
