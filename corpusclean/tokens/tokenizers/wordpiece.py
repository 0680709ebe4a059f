"""WordPiece as PaddlePALM and ERNIE apply it, from a vocabulary alone."""

import string
import unicodedata
from collections.abc import Collection
from functools import cache
from itertools import chain

import numpy as np

from corpusclean.text.lines import Block, Ints, Lines, Mask
from corpusclean.text.unicode_forms import normalized
from corpusclean.tokens.tokenizers.base import Tokenizer

_SPECIALS = frozenset(("[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"))
_LONGEST_WORD = 100
_REMEMBERED_WORDS = 1 << 17
_HAN = (
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)


def is_uncased(pieces: Collection[str]) -> bool:
    return all(piece == piece.lower() for piece in pieces if not piece.startswith(("[", "<")))


class WordPiece(Tokenizer):
    unit = "pieces"
    special_tokens = 2

    def __init__(self, pieces: Collection[str], lowercases: bool) -> None:
        self._pieces = frozenset(pieces)
        self._lowercases = lowercases
        self._remembered: dict[str, list[str]] = {}

    def split(self, texts: list[str]) -> list[list[str]]:
        return [list(chain.from_iterable(map(self._of_word, text.split()))) for text in texts]

    def spellings(self, lines: Lines) -> list[list[str]]:
        return lines.computed(self.split)

    def tokens(self, lines: Lines) -> list[list[str]]:
        known = self._pieces
        return [[p if p in known else "[UNK]" for p in line] for line in self.spellings(lines)]

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        # No character, decomposed and without accents, has more characters than it had bytes.
        return lines.measure(_has_lasting_char).astype(np.int64), lines.sizes

    def _of_word(self, word: str) -> list[str]:
        if (pieces := self._remembered.get(word)) is None:
            pieces = [piece for part in self._parts(word) for piece in self._longest_first(part)]
            if len(self._remembered) >= _REMEMBERED_WORDS:
                self._remembered.clear()
            if len(word) <= _LONGEST_WORD:
                self._remembered[word] = pieces
        return pieces

    def _parts(self, word: str) -> list[str]:
        parts = []
        for part in "".join(map(_cleaned, word)).split():
            if part not in _SPECIALS:
                if self._lowercases:
                    decomposed = normalized("NFD", part.lower())
                    part = "".join(c for c in decomposed if unicodedata.category(c) != "Mn")
                part = "".join(map(_spaced_if_punctuation, part))
            parts += part.split()
        return parts

    def _longest_first(self, part: str) -> list[str]:
        """The pieces of a part of a word. If there are none that fit, the part: it is unknown."""
        if len(part) > _LONGEST_WORD:
            return [part]
        pieces, start = [], 0
        while start < len(part):
            prefix = "##" if start else ""
            for stop in range(len(part), start, -1):
                if (piece := prefix + part[start:stop]) in self._pieces:
                    break
            else:
                return [part]
            pieces.append(piece)
            start = stop
        return pieces


@cache
def _cleaned(char: str) -> str:
    if char == "\ufffd" or unicodedata.category(char).startswith("C"):
        return ""
    return f" {char} " if any(low <= ord(char) <= high for low, high in _HAN) else char


@cache
def _spaced_if_punctuation(char: str) -> str:
    is_punctuation = char in string.punctuation or unicodedata.category(char).startswith("P")
    return f" {char} " if is_punctuation else char


def _has_lasting_char(block: Block) -> Mask:
    """Which lines have printable ASCII, or a Cyrillic or Han letter: none of those is deleted."""
    array = block.bytes
    lasting = (array.view(np.int8) > 32) | (array - np.uint8(0xD0) < 2)
    return block.count(lasting | (array - np.uint8(0xE5) < 5)) > 0
