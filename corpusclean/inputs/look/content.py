"""What a column holds, judged by its first cells."""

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
