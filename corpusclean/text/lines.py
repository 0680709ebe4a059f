"""One side's text, held as UTF-8 bytes and offsets rather than as an object per line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from corpusclean.text import compiled
from corpusclean.text.bitmap import Bitmap
from corpusclean.text.bitmap import Ints as Ints
from corpusclean.text.bitmap import Mask as Mask
from corpusclean.text.characters import PYTHON_SPACES, kinds

Array = np.ndarray[Any, np.dtype[Any]]
T = TypeVar("T")

LF = 10
CR = 13
SPACE = 32
DEL = 127


class Survey(NamedTuple):
    """What the compiled scan finds in one pass, for each line. `scans` has the same in NumPy."""

    ends: Ints
    words: Ints
    unspaced_words: Array
    first_controls: Array
    invalid: Mask
    untidy: Mask
    blank: Mask


class Block:
    """A buffer of LF-terminated lines, which remembers what has been measured on it."""

    def __init__(self, data: bytes, ends: Ints | None = None, count: int | None = None) -> None:
        self.data = data
        self.bytes = np.frombuffer(data, np.uint8)
        self.memo: dict[object, Any] = {}
        self._ends, self._count = ends, count if ends is None else len(ends)

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> Block:
        """A line for each text, with CR for any line break in it.

        Lone surrogates become invalid UTF-8, for the engine to reject.
        """
        joined = "\n".join([*texts, ""])
        if joined.count("\n") != len(texts):
            joined = "\n".join(
                [*(text.replace("\r\n", "\r").replace("\n", "\r") for text in texts), ""]
            )
        return cls(joined.encode(errors="surrogatepass"))

    def __len__(self) -> int:
        return len(self.ends)

    def __reduce__(self) -> tuple[object, ...]:
        return Block, (self.data, self.ends)

    @cached_property
    def ends(self) -> Ints:
        """Where each line's LF is."""
        if self._ends is not None:
            return np.ascontiguousarray(self._ends, np.int64)
        if compiled.scan or self._unusual_bytes is None:
            return line_ends(self.bytes)
        unusual, positions = self._unusual_bytes
        return positions.take(unusual.ends)

    @cached_property
    def survey(self) -> Survey | None:
        if not compiled.scan:
            return None
        count = count_lines(self.data) if self._count is None else self._count
        types = np.int64, np.int64, np.float64, np.int8, np.bool_, np.bool_, np.bool_
        columns: list[Array] = [np.empty(count, dtype) for dtype in types]
        compiled.scan.survey(self.data, kinds(PYTHON_SPACES), *columns)
        return Survey(*columns)

    def surveyed(self) -> Block:
        """The block. For text that will be judged, this saves a pass to find the line ends."""
        if self.survey:
            self._ends = self.survey.ends
        return self

    @property
    def without_plain_ascii(self) -> Block:
        """A block with the same lines, less their printable ASCII if that is most of the text.

        In Latin scripts this leaves a few percent of the bytes, so other scans start here.
        """
        return self if self._unusual_bytes is None else self._unusual_bytes[0]

    @cached_property
    def _unusual_bytes(self) -> tuple[Block, Ints] | None:
        """The bytes that are not printable ASCII, and their positions, if they are few."""
        signed = self.bytes.view(np.int8)
        unusual = Bitmap.of(signed < SPACE)
        if unusual.count() > len(signed) // 8 or DEL in self.data:
            return None
        positions = unusual.positions()
        left = signed.take(positions)
        # Closing a gap before a continuation byte could make invalid UTF-8 valid.
        if ((left[1:] < -64) & (positions[1:] - positions[:-1] > 1)).any():
            return None
        return Block(left.tobytes(), np.flatnonzero(left == LF)), positions

    @cached_property
    def spaces(self) -> Bitmap:
        return Bitmap.of(self.bytes == SPACE)

    @cached_property
    def starts(self) -> Ints:
        """Where each line starts, and lastly where the buffer ends."""
        return np.concatenate(([0], self.ends + 1))

    def line(self, number: int) -> bytes:
        return self.data[self.starts[number] : self.ends[number]]

    def count(self, marked: Mask | Bitmap) -> Ints:
        """How many bytes of each line are marked. No LF may be."""
        bitmap = marked if isinstance(marked, Bitmap) else Bitmap.of(marked)
        counts = bitmap.counts_before(self.starts)
        return counts[1:] - counts[:-1]

    def holding(self, positions: Ints) -> Mask:
        """Which lines hold any of these byte positions."""
        held = np.zeros(len(self), np.bool_)
        held[np.searchsorted(self.ends, positions)] = True
        return held


def count_lines(data: bytes | bytearray | memoryview) -> int:
    """How many LFs there are."""
    if compiled.scan:
        return int(compiled.scan.count_lines(data))
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == LF))


def size_of_lines(data: bytes | bytearray | memoryview, count: int) -> int:
    """How many bytes the first `count` lines take. There must be that many."""
    if compiled.scan:
        return int(compiled.scan.size_of_lines(data, count))
    return int(line_ends(np.frombuffer(data, np.uint8))[count - 1]) + 1 if count else 0


def line_ends(array: Array) -> Ints:
    if compiled.scan:
        return np.frombuffer(compiled.scan.line_ends(np.ascontiguousarray(array)), np.int64)
    return Bitmap.of(array == LF).positions()


def sizes(block: Block) -> Ints:
    return block.ends - block.starts[:-1]


def first_byte(block: Block) -> Array:
    """Of each line. For an empty one, this and the last byte are LF."""
    return block.bytes.take(block.starts[:-1])


def last_byte(block: Block) -> Array:
    return block.bytes.take(block.ends - 1)


def _words(block: Block) -> Ints:
    if block.survey:
        return block.survey.words
    return block.count(block.spaces) + (sizes(block) > 0)


def _chars(block: Block) -> Ints:
    continuation_bytes = block.bytes.view(np.int8) < -64
    return sizes(block) - block.count(continuation_bytes)


class Lines:
    """One side of a batch: a selection of lines from some blocks.

    Selecting copies no text, and replaced lines go into a small block of their own, so a
    measurement is made once per block however many stages ask for it.
    """

    def __init__(self, blocks: tuple[Block, ...], index: Ints) -> None:
        self._blocks = blocks
        self.index = index  # into the blocks' lines, numbered end to end
        self._is_whole = False  # known to be all of one block, in order

    @classmethod
    def of_block(cls, block: Block) -> Lines:
        lines = cls((block,), np.arange(len(block)))
        lines._is_whole = True
        return lines

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> Lines:
        return cls.of_block(Block.of_texts(texts))

    def __len__(self) -> int:
        return len(self.index)

    def __reduce__(self) -> tuple[object, ...]:
        return Lines, (self._blocks, self.index)

    @cached_property
    def sizes(self) -> Ints:
        """Each line's length in bytes."""
        return self.measure(sizes)

    @cached_property
    def words(self) -> Ints:
        """Each line's number of space-separated words."""
        return self.measure(_words)

    @cached_property
    def chars(self) -> Ints:
        """Each line's number of code points."""
        return self.measure(_chars)

    @cached_property
    def texts(self) -> list[str]:
        """Each line as a string. This is the slow path: `take` the suspect lines first."""
        return self.tobytes().decode(errors="backslashreplace").split("\n")[:-1]

    def measure(self, scan: Callable[[Block], Array]) -> Array:
        """This selection's share of `scan(block)`, which gives a value for each line."""
        for block in self._blocks:
            if scan not in block.memo:
                block.memo[scan] = scan(block)
        values: list[Array] = [block.memo[scan] for block in self._blocks]
        if self._is_whole:
            return np.array(values[0])
        return (np.concatenate(values) if len(values) > 1 else values[0]).take(self.index, 0)

    def measure_once(self, scan: Callable[[Block], Array]) -> Array:
        """Likewise for a costly scan: its result is not kept, and a small selection is copied."""
        if 2 * len(self) < sum(map(len, self._blocks)):
            return scan(self.toblock())
        return np.concatenate([scan(block) for block in self._blocks]).take(self.index, 0)

    def computed(self, compute: Callable[[list[str]], Iterable[T]]) -> list[T]:
        """`compute` of the texts `with_line_breaks`, run only on those that it has not seen yet."""
        known: dict[int, T] = self._blocks[-1].memo.setdefault(compute, {})
        numbers = self.index.tolist()
        new = self.take(np.array([n not in known for n in numbers], np.bool_)) if known else self
        if len(new):
            known.update(zip(new.index.tolist(), compute(with_line_breaks(new)), strict=True))
        return [known[number] for number in numbers]

    def take(self, rows: Mask | Ints) -> Lines:
        """The lines that a mask or an array of positions selects."""
        return Lines(self._blocks, self.index[rows])

    def replace(self, rows: Mask | Ints, block: Block) -> Lines:
        """These lines, with those at `rows` replaced by the lines of `block`."""
        index = self.index.copy()
        index[rows] = np.arange(len(block)) + sum(map(len, self._blocks))
        return Lines((*self._blocks, block), index)

    def rewrite(self, fix: Callable[[str], str], where: Mask | None = None) -> Lines:
        """These lines after `fix`, which is given all of them or only those in `where`."""
        rows = np.arange(len(self)) if where is None else np.flatnonzero(where)
        before = self.take(rows).texts
        after = list(map(fix, before))
        changed = [i for i, text in enumerate(before) if after[i] != text]
        if not changed:
            return self
        return self.replace(rows[changed], Block.of_texts([after[i] for i in changed]))

    def tobytes(self) -> bytes:
        """The lines end to end, each with its LF."""
        if self._is_whole and len(self):
            block = self._blocks[0]
            return block.data[: block.ends[-1] + 1]  # no copy, if that is all of it
        return _gather(self._blocks, self.index, 1)

    def toblock(self) -> Block:
        """The lines copied into a block of their own."""
        return Block(self.tobytes(), np.cumsum(self.sizes + 1) - 1)


def with_line_breaks(lines: Lines) -> list[str]:
    """The texts, with LF for the CR that stands for it."""
    return [text.replace("\r", "\n") for text in lines.texts]


def concatenate(parts: Sequence[Lines]) -> Lines:
    """The lines of one or more parts in turn. No text is copied."""
    blocks: list[Block] = []
    indices, first = [], 0
    for part in parts:
        indices.append(part.index + first)
        blocks += part._blocks
        first += sum(map(len, part._blocks))
    return Lines(tuple(blocks), np.concatenate(indices))


def repeated(line: bytes, count: int) -> Lines:
    return Lines((Block(line + b"\n", np.array([len(line)])),), np.zeros(count, np.int64))


def join_columns(*columns: Lines | bytes) -> Lines:
    """A line for each row, of its columns end to end. Bytes are the same in every row."""
    (count,) = {len(column) for column in columns if isinstance(column, Lines)}
    merged: list[Lines | bytes] = []
    for column in columns:
        if merged and isinstance(column, bytes) and isinstance(merged[-1], bytes):
            merged[-1] += column
        else:
            merged.append(column)
    parts = [part if isinstance(part, Lines) else repeated(part, count) for part in merged]
    cells = concatenate(parts)
    data = _gather(cells._blocks, cells.index.reshape(len(parts), count).T.ravel(), len(parts))
    row_sizes = sum(
        column.sizes if isinstance(column, Lines) else len(column) for column in columns
    )
    return Lines.of_block(Block(data, np.cumsum(row_sizes + 1) - 1))


def decimals(numbers: Array) -> Lines:
    """A line for each integer."""
    negative = numbers < 0
    rest = np.abs(numbers.astype(np.int64) if negative.any() else numbers).astype(np.uint64)
    largest = int(rest.max(initial=0))
    if largest < 1 << 32:
        rest = rest.astype(np.uint32)
    # A column for each number: its sign, digits and LF, with NUL where it is shorter than others.
    width = len(str(largest))
    is_even = not negative.any() and len(str(rest.min(initial=largest))) == width
    cells = np.empty((width + 2, len(numbers)), np.uint8)
    cells[0], cells[-1] = negative * ord("-"), LF
    for place, digits in enumerate(cells[-2:0:-1]):
        higher = rest // 10
        digits[:] = rest - 10 * higher + ord("0")
        if place and not is_even:
            digits *= rest > 0
        rest = higher
    if is_even:  # as a batch's line numbers mostly are
        ends = np.arange(width, (width + 1) * len(numbers), width + 1)
        return Lines.of_block(Block(cells[1:].T.tobytes(), ends))
    return Lines.of_block(Block(cells.T.tobytes().translate(None, b"\0")))


def _gather(blocks: Sequence[Block], index: Ints, width: int) -> bytes:
    """The lines that `index` names, `width` of them to a row. Only a row's last keeps its LF."""
    if not len(index):
        return b""
    if compiled.scan:
        buffers = [(block.data, block.ends) for block in blocks]
        return bytes(compiled.scan.gather(buffers, np.ascontiguousarray(index, np.int64), width))
    firsts = np.cumsum([0, *map(len, blocks)])
    opens_run = np.ones(len(index) + 1, np.bool_)
    if width == 1:  # neighbours are copied as one slice
        opens_run[1:-1] = index[1:] != index[:-1] + 1
        for first in firsts[1:-1]:
            opens_run[:-1] |= index == first
    edges = np.flatnonzero(opens_run)
    run_first, run_last = index[edges[:-1]], index[edges[1:] - 1]
    owners = np.searchsorted(firsts, run_first, "right") - 1
    offsets = np.concatenate([b.starts for b in blocks]) if blocks[1:] else blocks[0].starts
    starts, stops = offsets[run_first + owners], offsets[run_last + owners + 1]
    stops.reshape(-1, width)[:, :-1] -= 1
    # Slicing bytes copies them, but for short runs that costs less than making a view.
    short = len(index) < 4 * len(starts)
    texts = [block.data if short else memoryview(block.data) for block in blocks]
    runs = zip(owners.tolist(), starts.tolist(), stops.tolist(), strict=True)
    return b"".join([texts[owner][start:stop] for owner, start, stop in runs])
