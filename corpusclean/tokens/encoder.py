"""One side's way from text to ids."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from corpusclean.lines import LF, Block, Ints, Lines, Mask
from corpusclean.tokens.model_config import ModelConfig
from corpusclean.tokens.tokenizer import Subwords, Tokenizer, Words, counts
from corpusclean.tokens.vocabulary import Vocabulary

NOT_AN_ID = -1
_MOST_DIGITS = 18


class Ids(NamedTuple):
    """The ids of some lines, end to end."""

    values: Ints
    lengths: Ints

    @property
    def starts(self) -> Ints:
        """Where each line starts in `values`, and lastly where they end."""
        return np.concatenate(([0], np.cumsum(self.lengths)))

    def per_line(self, marked: Mask) -> Ints:
        """How many of each line's ids are marked."""
        return np.diff(np.searchsorted(np.flatnonzero(marked), self.starts))


@dataclass(frozen=True)
class Encoder:
    tokenizer: Tokenizer = field(default_factory=Words)
    vocabulary: Vocabulary | None = None
    size: int = 0
    """The rows of the embedding table. 0 if the side has no ids."""
    cuts: bool = False
    """Whether the trainer takes an id from `size` up for the unknown token."""
    text_is_ids: bool = False
    is_split_by_trainer: bool = False
    """Whether the trainer runs the tokenizer itself, and so wants plain text."""
    config: ModelConfig = field(default_factory=ModelConfig)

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
            return _parsed(lines)
        assert self.vocabulary is not None
        tokenizer = self.tokenizer
        if isinstance(tokenizer, Subwords) and tokenizer.vocabulary is self.vocabulary:
            rows = tokenizer.ids(lines)
            values, lengths = chain.from_iterable(rows), counts(rows)
            return Ids(np.fromiter(values, np.int64, lengths.sum()), lengths)
        tokens = tokenizer.tokens(lines)
        found = map(self.vocabulary.ids.get, chain.from_iterable(tokens), repeat(self.unknown))
        return Ids(np.fromiter(found, np.int64), counts(tokens))


def written_id(word: str) -> int | None:
    """The integer that a word spells in ASCII, unless it is too long to be of any use."""
    return int(word) if re.fullmatch(f"-?[0-9]{{1,{_MOST_DIGITS}}}", word) else None


def _parsed(lines: Lines) -> Ids:
    block = lines.toblock()
    is_break = (block.bytes == ord(" ")) | (block.bytes == LF)
    breaks = np.flatnonzero(is_break)
    is_odd = np.diff(breaks, prepend=-1) > _MOST_DIGITS + 1
    is_other = ~is_break & (block.bytes - np.uint8(ord("0")) > 9)
    is_odd[np.searchsorted(breaks, np.flatnonzero(is_other))] = True
    digits = np.where(is_other, np.uint8(ord("0")), block.bytes).tobytes()
    values = np.fromstring(digits, np.int64, len(breaks), sep=" ")
    values[is_odd] = NOT_AN_ID
    return Ids(values, lines.words)


def spelled(ids: Ids) -> Block:
    """Ids in decimal, a line for each line. This is ten times faster than `str` and `join`."""
    values = ids.values.astype(np.uint32)
    width = len(str(values.max(initial=0)))
    # A row for each id: its digits aligned to the right among zero bytes, then a space.
    cells = np.full((len(values), width + 1), ord(" "), np.uint8)
    for column in range(width):
        leading = values // 10 ** (width - 1 - column)
        cells[:, column] = (leading % 10 + ord("0")) * ((leading > 0) | (column == width - 1))
    line_end = np.zeros(width + 1, np.uint8)
    line_end[0] = LF
    cells[ids.starts[1:][ids.lengths > 0] - 1, -1] = 0
    cells = np.insert(cells, ids.starts[1:], line_end, axis=0)
    return Block(cells.tobytes().replace(b"\0", b""))
