"""Says where two files with unequal line counts first part."""

from contextlib import ExitStack

import numpy as np

from corpusclean.alignment.aligner import WINDOW, Aligner, Alignment, Passage
from corpusclean.alignment.screen import Screen, levels_of
from corpusclean.alignment.sides import open_sides
from corpusclean.files.streams import is_stream
from corpusclean.formats.base import Reader

_SHOWN_LINES = 2
_SHOWN_CHARACTERS = 50
_OVERLAP = 256  # a break in a window's last lines shows only in the next window
_SUSPECTS_IN_A_ROW = 3
_DOUBTED_AT_END = 3  # the last pairs of a file that was cut short have nothing to back them
_ADVICE = "To pair the lines up again, pass --realign"


def where_they_part(reader: Reader) -> str:
    """Read a reader's two files again, for the rest of the error about their line counts."""
    if any(map(is_stream, reader.files)):
        return f"a pipe cannot be read again to find where they part. {_ADVICE}"
    with ExitStack() as stack:
        sides, names = open_sides(stack, reader), reader.spec.names
        while True:
            windows, done = [side.window() for side in sides], sides[0].last_line
            is_spaced = [window.is_double_spaced for window in windows]
            if is_spaced[0] != is_spaced[1]:
                return (
                    f"{names[is_spaced[1]]} is double-spaced, with a blank line after each line of "
                    "text. Remove those, or pass --realign"
                )
            step = WINDOW - _OVERLAP
            if not _look_in_step(windows):
                if not (found := Aligner(is_related=bool(done)).align(windows)):
                    return _no_match(done)
                if found.settled != (len(found.is_as_given),) * 2 or not found.is_as_given.all():
                    return _parting(names, windows, found, done)
                if not (step := found.settled[0]):
                    return "the source and the target are in step to their ends"
            for side in sides:
                side.skip(step)


def _look_in_step(windows: list[Passage]) -> bool:
    src, tgt = (levels_of(window.lines.sizes) for window in windows)
    is_full = min(len(src), len(tgt)) == WINDOW
    return is_full and b"\1" * _SUSPECTS_IN_A_ROW not in Screen(src, tgt).suspects.tobytes()


def _no_match(done: int) -> str:
    if done:
        return (
            f"they are in step up to about line {done}. What follows does not match, "
            "so --realign cannot pair it up"
        )
    return (
        "where they part cannot be told: they are too short, or their lines do not match at all. "
        "If they are translations in the same order, try --realign"
    )


def _parting(names: list[str], windows: list[Passage], found: Alignment, done: int) -> str:
    moved = np.append(found.is_as_given, False).argmin()
    agreeing = int(found.last[0, moved - 1]) + 1 if moved else 0
    sizes = [len(window.lines) for window in windows]
    if found.is_as_given.all() and agreeing + _DOUBTED_AT_END >= min(sizes) < WINDOW:
        longer, agreeing = names[sizes[1] > sizes[0]], max(min(sizes) - 1, 0)
        where = (
            f"they are in step up to about line {done + min(sizes)}, and the surplus is at the end "
            f"of {longer}, as if the other file was cut short"
        )
    else:
        where = f"they first part at about line {done + agreeing + 1}"
    quoted = [
        f'{name}:{done + row + 1} "{_shortened(window.lines.take(np.array([row])).texts[0])}"'
        for row in range(agreeing, agreeing + _SHOWN_LINES)
        for name, window in zip(names, windows, strict=True)
        if row < len(window.lines)
    ]
    return f"{where}: {', '.join(quoted)}. {_ADVICE}"


def _shortened(text: str) -> str:
    """Without anything that a terminal would act on."""
    head = "".join(c if c.isprintable() else " " for c in text[:_SHOWN_CHARACTERS])
    return head + "..." * (len(text) > _SHOWN_CHARACTERS)
