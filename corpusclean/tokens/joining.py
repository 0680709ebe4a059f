"""Tokens as lines that split at white space into as many tokens as were counted."""

from functools import cached_property

import numpy as np

from corpusclean.text.lines import LF, Array, Block, Lines
from corpusclean.tokens.tokenizers.base import SPACE_MARK, Subwords, Tokenizer


class Joiner:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def joined(self, lines: Lines) -> Block:
        tokenizer = self._tokenizer
        if not isinstance(tokenizer, Subwords) or not (ids := tokenizer.ids(lines)).lengths.all():
            return Block.of_texts(list(map(_line, tokenizer.tokens(lines))))
        # One join for all lines takes a third of the time of a list and a join for each.
        words = self._words[ids.values]
        positions, unknown_pieces = tokenizer.unknown_pieces(lines, ids)
        words[positions] = list(map(_word, unknown_pieces))
        array = np.frombuffer(bytearray("".join(words.tolist()), "latin-1"), np.uint8)
        ends = np.flatnonzero(array == ord(" "))[ids.starts[1:] - 1]
        array[ends] = LF
        return Block(array.tobytes(), ends)

    @cached_property
    def _words(self) -> Array:
        assert isinstance(self._tokenizer, Subwords)
        return np.array(list(map(_word, self._tokenizer.pieces)), object)


def _unspaced(token: str) -> str:
    return SPACE_MARK.join(token.replace("\ufeff", " ").split()) or SPACE_MARK


def _word(token: str) -> str:
    """A token and a space, with a character for each byte: such strings join by plain copying."""
    return f"{_unspaced(token)} ".encode().decode("latin-1")


def _line(tokens: list[str]) -> str:
    text = " ".join(tokens)
    if text.split() == tokens and "\ufeff" not in text:
        return text
    return " ".join(map(_unspaced, tokens))
