"""Unicode normalisation in linear time."""

import unicodedata
from typing import Literal

_SHORT = 1000
_MANY_MARKS = r"([\p{M}\uff9e\uff9f]{30})"  # the two half-width sound marks decompose into marks


def normalized(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so break runs as UAX #15 allows."""
    if len(text) <= _SHORT:
        return unicodedata.normalize(form, text)
    import regex

    return "".join(unicodedata.normalize(form, part) for part in regex.split(_MANY_MARKS, text))
