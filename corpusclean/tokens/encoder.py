"""One side's way from text to ids."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from corpusclean.text.lines import Ints, Lines
from corpusclean.tokens.ids import Ids, counts
from corpusclean.tokens.model_config import ModelConfig
from corpusclean.tokens.model_file import IdMap
from corpusclean.tokens.tokenizers.base import Subwords, Tokenizer, Words


@dataclass(frozen=True)
class Encoder:
    tokenizer: Tokenizer = field(default_factory=Words)
    vocabulary: IdMap | None = None
    size: int = 0
    """The rows of the embedding table. 0 if the side has no ids."""
    cuts: bool = False
    """Whether the trainer takes an id from `size` up for the unknown token."""
    text_is_ids: bool = False
    is_split_by_trainer: bool = False
    """Whether the trainer runs the tokenizer itself, and so wants plain text."""
    config: ModelConfig = field(default_factory=ModelConfig)
    special_tokens: int | None = None
    """How many tokens transformers adds to each line, if the tokenizer's files say."""
    folder: Path | None = None
    """Where a stored tokenizer is. Only the process that loaded it may look there."""

    @property
    def unknown(self) -> int | None:
        return self.vocabulary.unknown if self.vocabulary else None

    @cached_property
    def can_overflow(self) -> bool:
        """Whether any text at all has an id that is out of range."""
        if self.vocabulary is None or self.text_is_ids:
            return self.text_is_ids
        return not self.cuts and max(self.vocabulary.ids.values()) >= self.size

    def ids(self, lines: Lines) -> Ids:
        """The ids that reach the embedding table."""
        ids = self._uncut_ids(lines)
        if self.cuts and self.unknown is not None:
            ids.values[ids.values >= self.size] = self.unknown
        return ids

    def _uncut_ids(self, lines: Lines) -> Ids:
        if self.text_is_ids:
            return Ids.of_text(lines)
        if not isinstance(self.tokenizer, Subwords):
            tokens = self.tokenizer.tokens(lines)
            return Ids(self._looked_up(chain.from_iterable(tokens)), counts(tokens))
        piece_ids = self.tokenizer.ids(lines)
        if self.tokenizer.vocabulary is self.vocabulary:
            return piece_ids
        values = self._id_of_piece[piece_ids.values]
        positions, unknown_pieces = self.tokenizer.unknown_pieces(lines, piece_ids)
        values[positions] = self._looked_up(unknown_pieces)
        return Ids(values, piece_ids.lengths)

    def _looked_up(self, tokens: Iterable[str]) -> Ints:
        assert self.vocabulary is not None
        return np.fromiter(map(self.vocabulary.ids.get, tokens, repeat(self.unknown)), np.int64)

    @cached_property
    def _id_of_piece(self) -> Ints:
        assert isinstance(self.tokenizer, Subwords)
        return self._looked_up(self.tokenizer.pieces)
