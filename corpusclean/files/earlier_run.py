"""What an earlier run left under the same stem, as its report tells it."""

import json
import os
from pathlib import Path

from corpusclean.files.streams import is_stream


def overwriting_warnings(report: str | None, replaced: list[str], inputs: list[str]) -> list[str]:
    """What is lost by replacing its files.

    Cleaning `a.en a.de` and then `a.en a.fr` leaves `a.clean.de` beside the wrong English.
    """
    if not report or is_stream(report):
        return []
    try:
        earlier = json.loads(Path(report).read_bytes())
        names = list(map(os.path.basename, earlier["kept_files"]))
        earlier_inputs = list(map(os.path.basename, earlier["inputs"]))
    except (OSError, ValueError, LookupError, TypeError):
        return []
    paths = [os.path.join(os.path.dirname(report), name) for name in names]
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
