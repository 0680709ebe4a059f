"""128-bit hashes of lines: of their exact text, or of their letters and digits alone."""

import re
import sys
import unicodedata
from functools import cache

import numpy as np
from xxhash import xxh3_128_digest

from corpusclean.text.lines import LF, Array, Lines
from corpusclean.text.unicode_forms import normalized

# What the Moses tokenizer makes of punctuation.
_ESCAPED_PUNCTUATION = re.compile(r"&(?:amp|apos|quot|lt|gt|#39|#91|#93|#124);")
_UNSEEN, _IGNORED, _COUNTED = range(3)


def _hashed(lines: list[bytes]) -> Array:
    return np.frombuffer(b"".join(map(xxh3_128_digest, lines)), "<u8").reshape(-1, 2)


def exact_fingerprints(lines: Lines) -> Array:
    return _hashed(lines.tobytes().split(b"\n")[:-1])


@cache
def _kinds() -> Array:
    """What each code point is. Filled in as they are met, since a corpus uses few of them."""
    kinds = np.full(sys.maxunicode + 1, _UNSEEN, np.uint8)
    kinds[LF] = _COUNTED
    return kinds


def loose_fingerprints(lines: Lines) -> Array:
    """Equal for lines that differ only in case, spacing, punctuation or Unicode form.

    A line with no letter or digit is compared exactly, as otherwise all such lines would be equal.
    """
    texts = [text if text.isascii() else normalized("NFKC", text) for text in lines.texts]
    text = _ESCAPED_PUNCTUATION.sub("", "\n".join([*texts, ""])).casefold()
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
    kinds = _kinds().take(codes)
    if not kinds.all():
        for code in np.unique(codes[kinds == _UNSEEN]).tolist():
            _kinds()[code] = _COUNTED if unicodedata.category(chr(code))[0] in "LMN" else _IGNORED
        kinds = _kinds().take(codes)
    letters = codes[kinds == _COUNTED].tobytes().decode("utf-32-le").encode().split(b"\n")[:-1]
    if not all(letters):
        letters = [own or text.encode() for own, text in zip(letters, texts, strict=True)]
    return _hashed(letters)
