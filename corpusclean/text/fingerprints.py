"""128-bit hashes of lines: of their exact text, or of what is left when some of it is ignored."""

import re
import sys
import unicodedata
from functools import cache, cached_property
from io import BytesIO

import numpy as np
from xxhash import xxh3_128_digest

from corpusclean.text import compiled
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.lines import LF, Array, Block, Lines, Mask
from corpusclean.text.unicode_forms import normalized

# What the Moses tokenizer makes of punctuation.
_ESCAPED_PUNCTUATION = re.compile(r"&(?:amp|apos|quot|lt|gt|#39|#91|#93|#124);")
_UNSEEN, _IGNORED, _COUNTED = range(3)

# What the compiled scan makes of a character, as `Fold` in _scan.c.
_FOLD = np.dtype([("text", "S12"), ("size", "u1"), ("classes", "u1", 2), ("flags", "u1")])
_HARD, _EASY, _JOINS, _JOINABLE = 1, 2, 4, 8
_FOLDED_CODE_POINTS = 0x20000


def exact_fingerprints(lines: Lines) -> Array:
    return _hashed(lines.tobytes())


def loose_fingerprints(lines: Lines) -> Array:
    """Equal for lines that differ only in case, spacing, punctuation or Unicode form.

    A line with no letter or digit is compared exactly, as otherwise all such lines would be equal.
    """
    fingerprints = _LOOSE.fingerprints(lines)
    if (bare := _of_nothing(fingerprints)).any():
        fingerprints[bare] = _hashed(_composed(lines.take(bare)).encode())
    return fingerprints


def near_fingerprints(lines: Lines) -> Array:
    """Likewise, also ignoring numbers and addresses. A line with no more is compared loosely."""
    rest = lines.rewrite(lambda text: _address().sub(" ", text), lines.measure(_may_hold_address))
    fingerprints = _NEAR.fingerprints(rest)
    if (bare := _of_nothing(fingerprints)).any():
        # Inverted, or "www.a.de" would equal "www a de 5".
        fingerprints[bare] = ~loose_fingerprints(lines.take(bare))
    return fingerprints


def _hashed(data: bytes) -> Array:
    digests = bytearray().join(map(xxh3_128_digest, BytesIO(data)))
    return np.frombuffer(digests, "<u8").reshape(-1, 2)


def _of_nothing(fingerprints: Array) -> Mask:
    high, low = _hashed(b"\n")[0]
    empty: Mask = (fingerprints[:, 0] == high) & (fingerprints[:, 1] == low)
    return empty


def _composed(lines: Lines) -> str:
    texts = [text if text.isascii() else normalized("NFKC", text) for text in lines.texts]
    return "\n".join([*texts, ""])


def _code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


@cache
def _address() -> re.Pattern[str]:
    """An address also ends where a script without spaces begins. No part is tried twice."""
    word = rf"[^\W{UNSPACED_CLASS}]"
    name = rf"(?:{word}|[.+%-])"
    web = rf"(?i:https?://|ftp://|(?<!{word})www\.)[^\s{UNSPACED_CLASS}\u3000-\u303f\uff00-\uffef]+"
    return re.compile(rf"{web}|(?<!{name}){name}++@(?:{word}|-)++(?:\.(?:{word}|-)++)++")


def _may_hold_address(block: Block) -> Mask:
    here, following = block.bytes[:-1], block.bytes[1:]
    marked = (here == ord("@")) | ((here == ord(":")) & (following == ord("/")))
    marked[:-1] |= (
        (here[:-1] | 32 == ord("w")) & (here[1:] | 32 == ord("w")) & (following[1:] == ord("."))
    )
    return block.count(marked) > 0


class _Folding:
    """Leaves of a line only the characters of some Unicode categories, in NFKC and without case.

    Its tables are filled in as characters are met, since a corpus uses few of them.
    """

    def __init__(self, categories: str) -> None:
        self._categories = categories

    def fingerprints(self, lines: Lines) -> Array:
        if not compiled.scan:
            return _hashed(self._folded(lines))
        fingerprints = _hashed(compiled.scan.fold(lines.tobytes(), self._folds))
        if (left_over := _of_nothing(fingerprints)).any():
            hard = lines.take(left_over)
            fingerprints[left_over] = _hashed(self._folded(hard))
            codes = _code_points("".join(hard.texts))
            unseen = codes[self._folds["flags"].take(codes, mode="clip") == _UNSEEN]
            for code in np.unique(unseen[unseen < _FOLDED_CODE_POINTS]).tolist():
                self._folds[code] = self._fold(chr(code))
        return fingerprints

    def _folded(self, lines: Lines) -> bytes:
        codes = _code_points(_ESCAPED_PUNCTUATION.sub("", _composed(lines)).casefold())
        kinds = self._kinds.take(codes)
        if not kinds.all():
            for code in np.unique(codes[kinds == _UNSEEN]).tolist():
                self._kinds[code] = _COUNTED if self._counts(chr(code)) else _IGNORED
            kinds = self._kinds.take(codes)
        return bytes(codes[kinds == _COUNTED]).decode("utf-32-le").encode()

    def _counts(self, char: str) -> bool:
        return ord(char) == LF or unicodedata.category(char)[0] in self._categories

    @cached_property
    def _kinds(self) -> Array:
        return np.full(sys.maxunicode + 1, _UNSEEN, np.uint8)

    @cached_property
    def _folds(self) -> Array:
        folds = np.zeros(_FOLDED_CODE_POINTS, _FOLD)
        folds[:128] = [self._fold(chr(code)) for code in range(128)]
        return folds

    def _fold(self, char: str) -> tuple[bytes, int, tuple[int, int], int]:
        """An easy character is folded alike wherever it stands, unless a neighbour joins it."""
        normal = unicodedata.normalize("NFKC", char)
        text = "".join(filter(self._counts, normal.casefold())).encode()
        classes = unicodedata.combining(normal[0]), unicodedata.combining(normal[-1])
        several_marks = classes[0] and len(normal) > 1
        if "&" in normal or len(text) > _FOLD["text"].itemsize or several_marks:
            return b"", 0, classes, _HARD
        return (
            text,
            len(text),
            classes,
            _EASY | _JOINS * _joins(normal) | _JOINABLE * _joinable(normal[-1]),
        )


def _joins(text: str) -> bool:
    """Whether normalising may compose its first character with the one before."""
    first = unicodedata.normalize("NFD", text)[0]
    if first < "\u0300":
        return False
    import regex

    return bool(regex.match(r"\p{NFC_Quick_Check=Maybe}|\p{Unassigned}", first))


def _joinable(char: str) -> bool:
    """Whether it may compose with the next. To know better pays only in the scripts of India."""
    if unicodedata.combining(char) or not "\u0900" <= char < "\u1100":
        return True
    script = range(ord(char) & ~0xFF, (ord(char) | 0xFF) + 1)
    return any(unicodedata.normalize("NFC", char + chr(code))[0] != char for code in script)


_LOOSE, _NEAR = _Folding("LMN"), _Folding("LM")
