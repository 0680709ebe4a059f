"""Says where two files with unequal line counts first part."""

from contextlib import ExitStack

import numpy as np

from corpusclean.alignment.aligner import WINDOW, Alignment, align
from corpusclean.alignment.reader import next_windows, open_sides
from corpusclean.alignment.screen import Screen, levels_of
from corpusclean.files.line_reader import RawLines
from corpusclean.files.streams import is_stream, shown
from corpusclean.formats.base import Reader
from corpusclean.text.lines import Lines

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
        src, tgt = open_sides(stack, reader)
        done = 0
        while True:
            windows = next_windows(src, tgt)
            is_full = min(map(len, windows)) == WINDOW
            step = WINDOW - _OVERLAP
            if not (is_full and _look_in_step(windows)):
                if not (found := align(windows, done)):
                    return _no_match(done)
                if not found.in_step:
                    return _parting(reader, windows, found, done)
                if not (step := found.src_lines):
                    return "the source and the target are in step to their ends"
            src.skip(step)
            tgt.skip(step)
            done += step


def _lines(window: RawLines) -> Lines:
    return Lines.of_block(window.with_lf_ends()[0])


def _look_in_step(windows: tuple[RawLines, RawLines]) -> bool:
    src, tgt = (levels_of(_lines(window).sizes) for window in windows)
    suspects = Screen(src, tgt).suspects
    return b"\1" * _SUSPECTS_IN_A_ROW not in suspects.tobytes()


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


def _parting(
    reader: Reader, windows: tuple[RawLines, RawLines], found: Alignment, done: int
) -> str:
    src, tgt = found.pairs
    agreeing = int(np.count_nonzero((src == np.arange(len(src))) & (src == tgt)))
    names, shorter = [shown(path) for path in reader.files], min(map(len, windows))
    if agreeing == len(src) and shorter - _DOUBTED_AT_END <= agreeing and shorter < WINDOW:
        longer, agreeing = names[len(windows[1]) > len(windows[0])], max(shorter - 1, 0)
        where = (
            f"they are in step up to about line {done + shorter}, and the surplus is at the end "
            f"of {longer}, as if the other file was cut short"
        )
    else:
        where = f"they first part at about line {done + agreeing + 1}"
    quoted = [
        f'{name}:{done + row + 1} "{_shortened(lines.take(np.array([row])).texts[0])}"'
        for row in range(agreeing, agreeing + _SHOWN_LINES)
        for name, lines in zip(names, map(_lines, windows), strict=True)
        if row < len(lines)
    ]
    return f"{where}: {', '.join(quoted)}. {_ADVICE}"


def _shortened(text: str) -> str:
    """Without anything that a terminal would act on."""
    head = "".join(c if c.isprintable() else " " for c in text[:_SHOWN_CHARACTERS])
    return head + "..." * (len(text) > _SHOWN_CHARACTERS)
