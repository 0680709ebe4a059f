"""What a column holds, judged by its first cells."""

import math
import re
from collections.abc import Sequence

from corpusclean.language.tags import language_of

_DATA = re.compile(
    r"""
      [-+]?\d[\d.,:/-]*+(?:[eE][-+]?\d+|%)?                 # a number, a date or a time
    | \d[\d./-]{5,9}[ T]\d\d?:[\d:.]++(?:[ ]?[-+:\dA-Z]{1,6})?
    | (?:[a-zA-Z]{2,8}://|www\.)\S*+                        # an address
    | (?=[!-/:-~]*+\d|[a-zA-Z-]++[._/@][a-z])[!-~]*[\w=/}]  # an id, a hash, a host or a path
    | (?:\d++-\d++[ ]?)++                                   # word alignments
    | true|false|True|False|TRUE|FALSE
    """,
    re.VERBOSE | re.ASCII,
)
_MISSING = frozenset(["", "NA", "N/A", "n/a", "NaN", "nan", "None", "null", "NULL", "\\N", "-"])
_CELLS_JUDGED = 200
_SHARE_OF_DATA = 0.9

_SHORT = re.compile(r"(?=.{1,60}$)\S++(?: \S++){0,3}(?<![.!?…。！？؟।\"”»])")
_PLACE = re.compile(r".*\d:\d[-\d,.:]*[a-z]?")  # a verse, or a subtitle's times
_NUMBER = re.compile(r"\d+")
_ENOUGH_ROWS = 20


def unpadded(cell: str) -> str:
    return cell.strip(' \ufeff\xa0"')


def is_data(cell: str) -> bool:
    """Whether a cell is a number, an id or an address, rather than text."""
    cell = unpadded(cell)
    return bool(_DATA.fullmatch(cell)) or cell.isdigit()


def _present(cells: Sequence[str]) -> list[str]:
    present = [cell for cell in cells if cell.strip() not in _MISSING]
    return present[:: len(present) // _CELLS_JUDGED + 1]


def holds_data(cells: Sequence[str]) -> bool:
    present = _present(cells)
    return bool(present) and sum(map(is_data, present)) >= _SHARE_OF_DATA * len(present)


def holds_languages(cells: Sequence[str]) -> bool:
    labels = set(_present(cells))
    return bool(labels) and all(
        len(label) <= 12 and language_of(label) == label for label in labels
    )


def is_spare(cells: Sequence[str]) -> bool:
    """Whether a column is empty or labels rows with a language: a side only for want of another."""
    present = _present(cells)
    return not present or (len(present) > 1 and holds_languages(cells))


def is_sparse(cells: Sequence[str]) -> bool:
    return 2 * sum(not cell.strip() for cell in cells) > len(cells)


def holds_single_words(cells: Sequence[str]) -> bool:
    present = _present(cells)
    return 2 * sum(cell.strip().isalpha() for cell in present) >= len(present)


def label_columns(columns: Sequence[Sequence[str]]) -> set[int]:
    """Which are words, yet only say where a row is from: `news`, `train` or `GEN 1:1`.

    If all are alike, none is.
    """
    filled = {at: texts for at, cells in enumerate(columns) if (texts := _filled(cells))}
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
