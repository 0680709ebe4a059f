"""The fast way through JSON Lines: the values at a few keys, cut out as bytes by msgspec.

Any row that is in the least unusual is left to the standard library's parser.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from corpusclean.formats.chunk import Key, join_lines, split_lines
from corpusclean.formats.tables.json_text import MAX_DEPTH
from corpusclean.text.lines import Array, Block, Ints, Lines, Mask, first_byte, last_byte
from corpusclean.text.scans import invalid_lines

_REFUSALS = (ValueError, RecursionError)


def pick_columns(rows: Lines, keys: Sequence[Key], is_closed: bool) -> tuple[Ints, list[Lines]]:
    """The usual rows, and their text at each key. The first two keys must hold strings.

    If `is_closed`, a nested object on the way to a key may have no other members.
    """
    nothing = np.arange(0), [rows.take(np.arange(0))] * len(keys)
    if any(a != b and a == b[: len(a)] for a in keys for b in keys):
        return nothing
    try:
        decoder, getters = _decoder(tuple(keys), is_closed)
    except ValueError:  # a name that msgspec cannot match, such as one with a quote in it
        return nothing
    usual, picked = _decoded(rows, decoder)
    raw = [Block(join_lines(list(map(getter, picked)))) for getter in getters]
    is_fine = np.ones(len(usual), np.bool_)
    columns = [_texts(block, is_fine, may_be_number=at > 1) for at, block in enumerate(raw)]
    rest = rows.sizes[usual] - sum(np.diff(block.starts) for block in raw[:2])
    if (rest > MAX_DEPTH).any():
        is_fine &= rows.measure(_openers)[usual] <= MAX_DEPTH
    if is_fine.all():
        return usual, columns
    return usual[is_fine], [column.take(is_fine) for column in columns]


@cache
def _decoder(keys: tuple[Key, ...], is_closed: bool) -> tuple[Any, list[Any]]:
    import msgspec

    fields = {name: f"f{at}" for at, name in enumerate({name: 0 for key in keys for name in key})}

    def kind_at(holder: Key) -> Any:
        if holder in keys:
            return msgspec.Raw
        names = {key[len(holder)]: 0 for key in keys if key[: len(holder)] == holder}
        return msgspec.defstruct(
            "Row",
            [(fields[name], kind_at((*holder, name))) for name in names],
            rename={fields[name]: name for name in names},
            forbid_unknown_fields=is_closed and bool(holder),
            gc=False,
        )

    getters = [attrgetter(".".join(map(fields.__getitem__, key))) for key in keys]
    return msgspec.json.Decoder(kind_at(())), getters


def _decoded(rows: Lines, decoder: Any) -> tuple[Ints, list[Any]]:
    # No object can run on from one such line to the next, so if the counts agree each has one.
    whole = np.flatnonzero(rows.measure(_is_in_braces) & ~rows.measure(invalid_lines))
    with suppress(*_REFUSALS):
        if len(picked := decoder.decode_lines(rows.take(whole).tobytes())) == len(whole):
            return whole, picked
    found = {}
    for row, line in zip(whole.tolist(), split_lines(rows.take(whole)), strict=True):
        try:
            found[row] = decoder.decode(line)
        except _REFUSALS:
            continue
    return np.array(list(found), np.int64), list(found.values())


def _texts(raw: Block, is_fine: Mask, may_be_number: bool) -> Lines:
    """What these JSON values say. Where one is no text, `is_fine` is cleared."""
    import msgspec

    first = first_byte(raw)
    is_string = first == ord('"')
    is_fine &= is_string | np.isin(first, list(b"-0123456789")) if may_be_number else is_string
    texts = Lines.of_block(Block(raw.data.replace(b'"', b"")).surveyed())
    if b"\\" not in raw.data:
        return texts
    escaped = raw.holding(np.flatnonzero(raw.bytes == ord("\\"))) & is_string
    try:
        strings = msgspec.json.Decoder(str).decode_lines(
            Lines.of_block(raw).take(escaped).tobytes()
        )
    except ValueError:  # half of a surrogate pair
        is_fine &= ~escaped
        return texts
    # Encoded one by one, since a joined string would be as wide as its widest character.
    lines = [string.encode().replace(b"\r\n", b"\r").replace(b"\n", b"\r") for string in strings]
    return texts.replace(escaped, Block(join_lines(lines)))


def _is_in_braces(block: Block) -> Array:
    opens = first_byte(block) == ord("{")
    in_braces: Array = opens & (last_byte(block) == ord("}"))
    return in_braces


def _openers(block: Block) -> Array:
    openers = np.flatnonzero(block.bytes | 0x20 == ord("{"))  # or `[`
    return np.diff(np.searchsorted(openers, block.starts))
