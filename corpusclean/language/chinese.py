"""Tells Simplified from Traditional Chinese, by the character set that was made for each."""

from functools import cache

import numpy as np

from corpusclean.text.lines import Array, Lines, Mask

OTHER_FORM = {"Hans": "Hant", "Hant": "Hans"}

_IDEOGRAPHS = range(0x4E00, 0xA000)
_ALSO_IN_HONG_KONG = "着温户悦税脱兑卧葱"
_RARE_IN_BIG5 = b"\xc6\xa1"  # from here on; names in Simplified text use some of these


def in_other_form(lines: Lines, script: str | None) -> Mask:
    """Which lines have more characters peculiar to the other form than to `script`.

    None do, unless that is `Hans` or `Hant`.
    """
    if script not in OTHER_FORM or not len(lines):
        return np.zeros(len(lines), np.bool_)
    codes = np.frombuffer(lines.tobytes().decode().encode("utf-32-le"), "<u4")
    starts = np.cumsum(lines.chars + 1) - lines.chars - 1
    leaning = np.add.reduceat(_leanings().take(codes, mode="clip"), starts, dtype=np.int64)
    return leaning > 0 if script == "Hans" else leaning < 0


@cache
def _leanings() -> Array:
    """By code point: 1 if only Traditional Chinese has it, and -1 if only Simplified does."""
    leanings = np.zeros(_IDEOGRAPHS.stop + 1, np.int8)
    for code in _IDEOGRAPHS:
        simplified, traditional = (chr(code).encode(name, "ignore") for name in ("gb2312", "big5"))
        if simplified and not traditional and chr(code) not in _ALSO_IN_HONG_KONG:
            leanings[code] = -1
        elif not simplified and b"" < traditional < _RARE_IN_BIG5:
            leanings[code] = 1
    return leanings
