"""What a tokenizer is, and the simple ones. Tokenizers are pickled, so none holds a library."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np

from corpusclean.lines import Ints, Lines
from corpusclean.tokens.vocabulary import Vocabulary

TOKENIZER_NAMES = ("whitespace", "chars", "moses", "wordpiece", "wordpiece-cased")
SPACE_MARK = "▁"
UNBOUNDED = 1 << 40


def counts(rows: Sequence[Sized]) -> Ints:
    return np.fromiter(map(len, rows), np.int64, len(rows))


class Tokenizer:
    """Splits lines that have passed the engine's guards: not empty, and tidy in white space."""

    unit: ClassVar[str] = "tokens"
    bounds_are_exact: ClassVar[bool] = False

    @property
    def special_tokens(self) -> int | None:
        """How many tokens transformers adds to each line, if the tokenizer says."""
        return None

    def split(self, texts: list[str]) -> list[list[str]]:
        raise NotImplementedError

    def tokens(self, lines: Lines) -> list[list[str]]:
        return lines.computed(self.split)

    def spellings(self, lines: Lines) -> list[list[str]]:
        """The tokens, with each unknown one as the text that it stands for."""
        return self.tokens(lines)

    def lengths(self, lines: Lines) -> Ints:
        return self.bounds(lines)[0] if self.bounds_are_exact else counts(self.tokens(lines))

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        """The fewest and the most tokens that each line can have, found without tokenising."""
        return np.zeros(len(lines), np.int64), np.full(len(lines), UNBOUNDED)


class Subwords(Tokenizer):
    """A tokenizer with ids of its own. They cost less than strings, so tokens derive from them."""

    unit = "pieces"

    @property
    def vocabulary(self) -> Vocabulary:
        raise NotImplementedError

    def encode(self, texts: list[str]) -> list[list[int]]:
        raise NotImplementedError

    def ids(self, lines: Lines) -> list[list[int]]:
        return lines.computed(self.encode)

    def lengths(self, lines: Lines) -> Ints:
        return counts(self.ids(lines))

    def tokens(self, lines: Lines) -> list[list[str]]:
        piece, unknown = self._pieces.__getitem__, self.vocabulary.unknown
        ids = self.ids(lines)
        tokens = [list(map(piece, line)) for line in ids]
        # The unknown id does not tell which text it stands for.
        rows = np.flatnonzero([unknown in line for line in ids])
        for row, line in zip(rows.tolist(), lines.take(rows).computed(self.split), strict=True):
            tokens[row] = line
        return tokens

    @cached_property
    def _pieces(self) -> dict[int, str]:
        return {id_: piece for piece, id_ in self.vocabulary.ids.items()}


class Words(Tokenizer):
    unit = "words"
    bounds_are_exact = True

    def tokens(self, lines: Lines) -> list[list[str]]:
        return [text.split(" ") for text in lines.texts]

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        return lines.words, lines.words


class Chars(Tokenizer):
    unit = "chars"
    bounds_are_exact = True

    def tokens(self, lines: Lines) -> list[list[str]]:
        return [list(text.replace(" ", SPACE_MARK)) for text in lines.texts]

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        return lines.chars, lines.chars


@dataclass(frozen=True)
class Moses(Tokenizer):
    language: str
    escapes: bool = False

    def split(self, texts: list[str]) -> list[list[str]]:
        tokenize = _sacremoses(self.language).tokenize
        return [tokenize(text, escape=self.escapes) for text in texts]

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        # Moses only inserts spaces.
        return lines.words, lines.chars - (lines.words - 1)


@cache
def _sacremoses(language: str) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language)
