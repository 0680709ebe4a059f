"""Bounds on a line's number of SentencePiece pieces, which spare most lines the tokenizer.

A piece holds at least one unit of the normalised text: a character, or with byte fallback a byte.
So a line has no more pieces than units, plus the dummy prefix, plus what normalisation adds. Every
rule of the model is read for how much it adds, and for whether it can leave nothing. Both are filed
under the rule's first two bytes, which sets the rare U+FDFA apart from the fullwidth comma.
"""

from collections.abc import Collection, Iterator

import numpy as np

from corpusclean.text.lines import Array, Block, Ints, Lines, Mask
from corpusclean.text.scans import untidy_lines
from corpusclean.tokens.tokenizers.base import SPACE_MARK, UNBOUNDED

# Field numbers in sentencepiece_model.proto.
_TRAINER_SPEC, _NORMALIZER_SPEC = 2, 3
_MODEL_TYPE, _BYTE_FALLBACK = 3, 35
_CHARSMAP = 2
_WORD_MODEL = 3

_SPACE = ord(" ")
_NO_RULE = -(1 << 30)


class PieceBounds:
    def __init__(self, proto: bytes, pieces: Collection[str]) -> None:
        model = dict(_fields(proto))
        trainer, normalizer = (_message(model.get(n)) for n in (_TRAINER_SPEC, _NORMALIZER_SPEC))
        rules = _Rules(normalizer.get(_CHARSMAP))
        self._in_bytes = bool(trainer.get(_BYTE_FALLBACK))
        self._space = 3 if self._in_bytes and SPACE_MARK not in pieces else 1

        consumed = np.ones(256, np.int64)
        consumed[0x80:0xC0] = self._in_bytes
        self._growth = rules.best(list(map(self._units, rules.outputs)), consumed).clip(0)
        self._growth[_SPACE] = self._growth[_SPACE].clip(self._space - 1)

        is_blank = [not output.strip(" " + SPACE_MARK) for output in rules.outputs]
        self._may_vanish = rules.best(is_blank, np.zeros(256, np.int64)) > 0
        self._may_vanish[*SPACE_MARK.encode()[:2]] = True  # trimmed like a space

        self._keeps_words_apart = (
            SPACE_MARK in pieces
            and trainer.get(_MODEL_TYPE) != _WORD_MODEL  # which fuses unknown words
            and not rules.reads(_SPACE)
            and not any(SPACE_MARK in piece[1:-1] or " " in piece for piece in pieces)
        )
        notable = np.count_nonzero((self._growth > 0) | self._may_vanish, axis=1)
        notable[:_SPACE] = notable[0x7F] = 0  # the guards let no ASCII control through
        self._notable: list[int] = np.flatnonzero(notable).tolist()

    def of(self, lines: Lines) -> tuple[Ints, Ints]:
        growth, vanishing = lines.measure(self._growth_of), lines.measure(self._vanishing_in)
        most = (lines.sizes if self._in_bytes else lines.chars) + self._space + growth
        lasting_words = lines.words - vanishing if self._keeps_words_apart else 0
        fewest = np.maximum(lines.measure(self._opens_lasting), lasting_words)
        # A prompt's spaces may not all part words, and its CR reaches the model as LF.
        if (untidy := lines.measure(untidy_lines)).any():
            fewest[untidy], most[untidy] = 0, UNBOUNDED
        return fewest, most

    def _units(self, text: str) -> int:
        if not self._in_bytes:
            return len(text)
        return len(text.encode()) + text.count(" ") * (self._space - 1)

    def _opens_lasting(self, block: Block) -> Mask:
        opening = (block.bytes.take(block.starts[:-1] + i, mode="clip") for i in (0, 1))
        lasting: Mask = ~self._may_vanish[*opening]
        return lasting

    def _growth_of(self, block: Block) -> Ints:
        return self._summed(block, self._growth)

    def _vanishing_in(self, block: Block) -> Ints:
        return self._summed(block, self._may_vanish)

    def _summed(self, block: Block, table: Array) -> Ints:
        """For each line, the sum of a table's entries for its characters."""
        if self not in block.memo:
            at = self._notable_positions(block)
            block.memo[self] = np.searchsorted(block.ends, at), block.bytes[at], block.bytes[at + 1]
        rows, firsts, seconds = block.memo[self]
        return np.bincount(rows, table[firsts, seconds], len(block)).astype(np.int64)

    def _notable_positions(self, block: Block) -> Ints:
        # `in` is a memchr, far cheaper than a comparison that finds nothing.
        if not (present := [byte for byte in self._notable if byte in block.data]):
            return np.zeros(0, np.int64)
        marked = block.bytes == present[0]
        for byte in present[1:]:
            marked |= block.bytes == byte
        return np.flatnonzero(marked)


class _Rules:
    """A model's normalisation rules, as it stores them: a double-array trie, then the outputs.

    The library can list the 225,000 rules of NFKC, but takes most of a second to. Walking the
    trie's shared nodes takes milliseconds.
    """

    def __init__(self, charsmap: int | bytes | None) -> None:
        stored = charsmap if isinstance(charsmap, bytes) else b""
        end = 4 + int.from_bytes(stored[:4], "little")
        units = np.frombuffer(stored[4:end] or bytes(4), "<u4").astype(np.int64)
        places = np.arange(len(units))
        # A unit is an edge, unless its top bit makes it a value. Darts-clone's layout follows.
        bases = places ^ (units >> 10 << ((units & 512) >> 6))
        edges = (units >> 31 == 0) & (units & 255 != 0) & (bases < len(units))
        self._size, self._root = len(units), bases[0]
        self._labels, self._to = (units & 255)[edges], bases[edges]
        self._from = places[edges] ^ self._labels
        self._ends_rule = (units & 256 != 0)[edges]

        offsets = units[self._to[self._ends_rule]] & 0x7FFFFFFF
        offsets, self._output_of_rule = np.unique(offsets + end, return_inverse=True)
        self.outputs = [stored[at : stored.index(0, at)].decode() for at in offsets.tolist()]

    def reads(self, byte: int) -> bool:
        """Whether any rule's input has this byte."""
        reached = np.zeros(self._size, np.bool_)
        reached[self._root] = True
        while not reached[below := self._to[reached[self._from]]].all():
            reached[below] = True
        return bool((self._labels[reached[self._from]] == byte).any())

    def best(self, gain_of_output: list[int] | list[bool], cost_of_byte: Ints) -> Ints:
        """By first two bytes, the most that a rule's output gains over the cost of its input."""
        cost = cost_of_byte[self._labels]
        ending = np.full(len(cost), _NO_RULE)
        ending[self._ends_rule] = np.array(gain_of_output, np.int64)[self._output_of_rule]
        below = np.full(self._size, _NO_RULE)
        while True:
            through = np.maximum(ending, below[self._to]) - cost
            if (through <= below[self._from]).all():
                break
            np.maximum.at(below, self._from, through)
        table = np.full((256, 256), _NO_RULE)
        for first in np.flatnonzero(self._from == self._root):
            row, seconds = table[self._labels[first]], self._from == self._to[first]
            row[self._labels[seconds]] = through[seconds]
            row[:] = np.maximum(row, ending[first]) - cost[first]
        return table


def _message(field: int | bytes | None) -> dict[int, int | bytes]:
    return dict(_fields(field)) if isinstance(field, bytes) else {}


def _fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    """The numbered fields of a protocol buffer."""
    position = 0

    def varint() -> int:
        nonlocal position
        number = shift = 0
        while True:
            byte = message[position]
            number, shift, position = number | (byte & 127) << shift, shift + 7, position + 1
            if byte < 128:
                return number

    while position < len(message):
        field, wire_type = divmod(varint(), 8)
        if wire_type == 0:
            yield field, varint()
        else:
            size = varint() if wire_type == 2 else 8 if wire_type == 1 else 4
            yield field, message[position : position + size]
            position += size
