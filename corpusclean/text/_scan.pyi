"""Offsets and indices are contiguous arrays of int64. `kinds` has a byte for each code point."""

from typing import Any

from _typeshed import ReadableBuffer
from numpy.typing import NDArray

_Array = NDArray[Any]

def count_lines(data: ReadableBuffer, /) -> int: ...
def size_of_lines(data: ReadableBuffer, count: int, /) -> int: ...
def line_ends(data: ReadableBuffer, /) -> bytearray: ...
def survey(
    data: bytes,
    kinds: _Array,
    ends: _Array,
    words: _Array,
    unspaced: _Array,
    controls: _Array,
    invalid: _Array,
    untidy: _Array,
    blank: _Array,
    /,
) -> None: ...
def mend_spaces(data: bytes, kinds: _Array, /) -> bytes: ...
def drop_final_crs(data: bytes, ends: _Array, count: int, /) -> bytes: ...
def fold(data: bytes, folds: _Array, /) -> bytes: ...
def gather(blocks: list[tuple[bytes, _Array]], index: _Array, width: int, /) -> bytes: ...
def hash_spans(data: ReadableBuffer, starts: _Array, sizes: _Array, digests: _Array, /) -> None: ...
def admit(
    high: _Array,
    rest: _Array,
    entries: _Array,
    slots: _Array,
    highs: _Array,
    rests: _Array,
    next: int,
    /,
) -> int: ...
def sift_words(
    marked: bytes, sieve: _Array, letters: _Array, is_edge: _Array, ends: _Array, /
) -> bytes: ...
