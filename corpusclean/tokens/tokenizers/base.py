"""What a tokenizer is, and the simple ones. Tokenizers are pickled, so none holds a library."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, compress, pairwise
from typing import Any, ClassVar, Literal

import numpy as np

from corpusclean.text.lines import LF, SPACE, Array, Block, Ints, Lines
from corpusclean.text.scans import untidy_lines
from corpusclean.tokens.ids import Ids, counts
from corpusclean.tokens.model_file import IdMap

TOKENIZER_NAMES = ("whitespace", "chars", "moses", "wordpiece", "wordpiece-cased")
SPACE_MARK = "▁"
UNBOUNDED = 1 << 40

IfUnknown = Literal["drops", "stops"] | None
"""What becomes of text that a tokenizer cannot spell, if it has no unknown token for that."""


class Tokenizer:
    """Splits lines as they will be written.

    The engine has tidied their white space, but a prompt may have added any, and CR for a line
    break. `split` and `encode` take the text as the model reads it, with LF there.
    """

    unit: ClassVar[str] = "tokens"
    bounds_are_exact: ClassVar[bool] = False
    special_tokens: int | None = None
    """How many tokens transformers adds to each line, if the tokenizer says."""
    if_unknown: IfUnknown = None

    def split(self, texts: list[str]) -> list[list[str]]:
        raise NotImplementedError

    def tokens(self, lines: Lines) -> list[list[str]]:
        return lines.computed(self.split)

    def written(self, lines: Lines) -> Block:
        """The tokens, as lines that split at white space into as many tokens as were counted."""
        return Block.of_texts(list(map(_joined, self.tokens(lines))))

    def spellings(self, lines: Lines) -> list[list[str]]:
        """The tokens, with each unknown one as the text that it stands for."""
        return self.tokens(lines)

    def unspelled(self, lines: Lines) -> list[list[str]]:
        """The bits of each line that it drops or stops at."""
        return [[]] * len(lines)

    def lengths(self, lines: Lines) -> Ints:
        return self.bounds(lines)[0] if self.bounds_are_exact else counts(self.tokens(lines))

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        """The fewest and the most tokens that each line can have, found without tokenising."""
        return np.zeros(len(lines), np.int64), np.full(len(lines), UNBOUNDED)


class Subwords(Tokenizer):
    """A tokenizer with ids of its own. They cost less than strings, so tokens derive from them."""

    unit = "pieces"
    vocabulary: IdMap

    def encode(self, texts: list[str]) -> list[list[int]]:
        raise NotImplementedError

    def ids(self, lines: Lines) -> Ids:
        return Ids.of_rows(lines.computed(self.encode))

    def lengths(self, lines: Lines) -> Ints:
        return counts(lines.computed(self.encode))

    def tokens(self, lines: Lines) -> list[list[str]]:
        ids = self.ids(lines)
        pieces = self.pieces[ids.values]
        positions, unknown_pieces = self.unknown_pieces(lines, ids)
        pieces[positions] = unknown_pieces
        listed = pieces.tolist()
        return [listed[start:stop] for start, stop in pairwise(ids.starts.tolist())]

    def written(self, lines: Lines) -> Block:
        if not (ids := self.ids(lines)).lengths.all():
            return super().written(lines)
        # One join for all lines takes a third of the time of a list and a join for each.
        words = self._words[ids.values]
        positions, unknown_pieces = self.unknown_pieces(lines, ids)
        words[positions] = list(map(_word, unknown_pieces))
        array = np.frombuffer(bytearray("".join(words.tolist()), "latin-1"), np.uint8)
        ends = np.flatnonzero(array == SPACE)[ids.starts[1:] - 1]
        array[ends] = LF
        return Block(array.tobytes(), ends)

    def unknown_pieces(self, lines: Lines, ids: Ids) -> tuple[Ints, list[str]]:
        """Where the unknown id occurs, and the pieces that it stands for there."""
        is_unknown = ids.values == self.vocabulary.unknown
        has_unknown = ids.per_line(is_unknown) > 0
        pieces = chain.from_iterable(lines.take(has_unknown).computed(self.split))
        wanted = is_unknown[has_unknown.repeat(ids.lengths)].tolist()
        return np.flatnonzero(is_unknown), list(compress(pieces, wanted))

    @cached_property
    def pieces(self) -> Array:
        """The piece of each id."""
        pieces = np.full(self.vocabulary.size, "", object)
        pieces[list(self.vocabulary.ids.values())] = list(self.vocabulary.ids)
        return pieces

    @cached_property
    def _words(self) -> Array:
        return np.array(list(map(_word, self.pieces)), object)


def _unspaced(token: str) -> str:
    return SPACE_MARK.join(token.replace("\ufeff", " ").split()) or SPACE_MARK


def _word(token: str) -> str:
    """A token and a space, with a character for each byte: such strings join by plain copying."""
    return f"{_unspaced(token)} ".encode().decode("latin-1")


def _joined(tokens: list[str]) -> str:
    text = " ".join(tokens)
    if text.split() == tokens and "\ufeff" not in text:
        return text
    return " ".join(map(_unspaced, tokens))


def _word_counts(lines: Lines) -> Ints:
    if not (untidy := lines.measure(untidy_lines)).any():  # the guards have made this scan
        return lines.words
    words = lines.words.copy()
    words[untidy] = counts([text.split() for text in lines.take(untidy).texts])
    return words


class Words(Tokenizer):
    unit = "words"
    bounds_are_exact = True

    def tokens(self, lines: Lines) -> list[list[str]]:
        return [text.split() for text in lines.texts]

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        words = _word_counts(lines)
        return words, words


class Chars(Tokenizer):
    unit = "chars"
    bounds_are_exact = True

    def tokens(self, lines: Lines) -> list[list[str]]:
        return [list(text.replace("\r", " ").replace(" ", SPACE_MARK)) for text in lines.texts]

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
        return _word_counts(lines), lines.chars - (lines.words - 1)


@cache
def _sacremoses(language: str) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language)
