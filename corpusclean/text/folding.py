"""Lines in NFKC and without case, with each character kept, dropped or replaced."""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from corpusclean.text import compiled, patterns
from corpusclean.text.lines import Array, Block, Lines, sizes
from corpusclean.text.unicode_forms import normalized

# What the Moses tokenizer makes of punctuation.
_ESCAPED_PUNCTUATION = re.compile(r"&(?:amp|apos|quot|lt|gt|#39|#91|#93|#124);")
_MAY_COMPOSE = r"\p{NFC_Quick_Check=Maybe}|\p{Unassigned}"

# What the compiled scan makes of a character, as `Fold` in comparing.h.
_FOLD = np.dtype([("text", "S12"), ("size", "u1"), ("classes", "u1", 2), ("flags", "u1")])
_UNSEEN, _HARD, _EASY, _JOINS, _JOINABLE = 0, 1, 2, 4, 8
_FOLDED_CODE_POINTS = 0x20000


def composed(lines: Lines) -> str:
    texts = [text if text.isascii() else normalized("NFKC", text) for text in lines.texts]
    return "\n".join([*texts, ""])


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


class Folding:
    """`becomes` gives up to `most` characters for one. It must drop NUL and `&`, keep ASCII
    letters, and leave at most one byte of any other ASCII character.

    The tables are filled in as characters are met, since a corpus uses few of them.
    """

    def __init__(self, becomes: Callable[[str], str], most: int = 1) -> None:
        self._replacement, self._most = becomes, most

    def _becomes(self, char: str) -> str:
        return char if char == "\n" else self._replacement(char)

    def folded(self, lines: Lines) -> Lines:
        if not compiled.scan:
            return Lines.of_block(self._in_numpy(lines))
        block = Block(compiled.scan.fold(lines.tobytes(), self._folds))
        if not (left_over := sizes(block) == 0).any():
            return Lines.of_block(block)
        hard = lines.take(left_over)
        codes = code_points("".join(hard.texts))
        unseen = codes[self._folds["flags"].take(codes, mode="clip") == _UNSEEN]
        for code in set(unseen[unseen < _FOLDED_CODE_POINTS].tolist()):
            self._folds[code] = self._fold(chr(code))
        return Lines.of_block(block).replace(left_over, self._in_numpy(hard))

    def _in_numpy(self, lines: Lines) -> Block:
        codes = code_points(_ESCAPED_PUNCTUATION.sub("", composed(lines)).casefold())
        is_seen, replacements = self._replacements
        for code in np.unique(codes[~is_seen.take(codes)]).tolist():
            is_seen[code], replacements[code] = True, self._becomes(chr(code))
        codes = replacements.take(codes).view("<u4")
        return Block(bytes(codes[codes != 0]).decode("utf-32-le").encode())

    @cached_property
    def _replacements(self) -> tuple[Array, Array]:
        count = sys.maxunicode + 1
        return np.zeros(count, np.bool_), np.zeros(count, f"<U{self._most}")

    @cached_property
    def _folds(self) -> Array:
        folds = np.zeros(_FOLDED_CODE_POINTS, _FOLD)
        folds[:128] = [self._fold(chr(code)) for code in range(128)]
        return folds

    def _fold(self, char: str) -> tuple[bytes, int, tuple[int, int], int]:
        """An easy character is folded alike wherever it stands, unless a neighbour joins it."""
        normal = unicodedata.normalize("NFKC", char)
        text = "".join(map(self._becomes, normal.casefold())).encode()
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
    return first >= "\u0300" and bool(patterns.compiled(_MAY_COMPOSE).match(first))


@cache
def _joinable(char: str) -> bool:
    """Whether it may compose with the next. To know better pays only in the scripts of India."""
    if unicodedata.combining(char) or not "\u0900" <= char < "\u1100":
        return True
    script = range(ord(char) & ~0xFF, (ord(char) | 0xFF) + 1)
    return any(unicodedata.normalize("NFC", char + chr(code))[0] != char for code in script)
