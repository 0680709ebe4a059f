"""Columns that are words, yet only say where a row is from: `news`, `train` or `GEN 1:1`."""

import math
import re
from collections.abc import Mapping, Sequence

from corpusclean.inputs.look.content import holds_single_words

_SHORT = re.compile(r"(?=.{1,60}$)\S++(?: \S++){0,3}(?<![.!?…。！？؟।\"”»])")
_PLACE = re.compile(r".*\d:\d[-\d,.:]*[a-z]?")  # a verse, or a subtitle's times
_NUMBER = re.compile(r"\d+")
_ENOUGH_ROWS = 20


def label_columns(columns: Mapping[int, Sequence[str]]) -> set[int]:
    """Which of these are labels beside text. If all are alike, none is."""
    filled = {at: texts for at, cells in columns.items() if (texts := _filled(cells))}
    labels = {at for at, cells in filled.items() if _holds_labels(cells)}
    if len(filled) - len(labels) < 2 < len(filled):  # the text itself may be a few rows repeated
        labels = {at for at in labels if _SHORT.fullmatch(filled[at][0])}
    text = [cells for at, cells in filled.items() if at not in labels]
    sentences = [cells for cells in text if not holds_single_words(cells)]
    if len(sentences) > 1:
        return labels
    # Beside words, or beside one column of text, a few rows could well share their source.
    if len(text) > 1 or (sentences and _is_prose(sentences[0])):
        return {at for at in labels if len(filled[at]) >= _ENOUGH_ROWS}
    return set()


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def _holds_labels(cells: Sequence[str]) -> bool:
    short = [cell for cell in cells if _SHORT.fullmatch(cell)]
    if len(short) < 0.9 * len(cells):  # such as one instruction for all the rows
        return len(cells) >= _ENOUGH_ROWS * len(set(cells))
    if all(map(_PLACE.fullmatch, short)):
        return True
    forms = {_NUMBER.sub("0", cell) for cell in short}
    return len(forms) <= min(len(short) / 2, 2 * math.sqrt(len(short)))


def _is_prose(cells: Sequence[str]) -> bool:
    """Whether these are sentences that differ in more than a number."""
    return 2 * len({_NUMBER.sub("0", c) for c in cells if not _SHORT.fullmatch(c)}) > len(cells)
