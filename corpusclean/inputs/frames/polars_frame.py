"""A Polars frame. This needs no pyarrow."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from corpusclean.formats.chunk import Key
from corpusclean.inputs.frames.base import Added, Column, Edit, Edits, Frame, redirected, under
from corpusclean.text.lines import Array, Block, Ints, Lines

_TEXT = pl.String, pl.Categorical, pl.Enum


class PolarsColumn(Column):
    def __init__(self, cells: pl.Series) -> None:
        self._cells = cells

    def keys(self) -> dict[Key, bool]:
        kind = self._cells.dtype
        if isinstance(kind, pl.Struct):
            return {(member.name,): member.dtype in _TEXT for member in kind.fields}
        return {(): kind in (*_TEXT, pl.Object)}

    def lines(self, key: Key, start: int, stop: int, numbers: bool = False) -> Lines | None:
        cells = self._cells[start:stop]
        for name in key:
            if not isinstance(cells.dtype, pl.Struct):
                return None
            cells = cells.struct.field(name)
        if not (cells.dtype in _TEXT or (numbers and cells.dtype.is_numeric())):
            return None
        texts = cells.cast(pl.String).fill_null("")
        if len(block := _block(texts)) != len(texts):
            block = _block(texts.str.replace_all("\r?\n", "\r"))
        return Lines.of_block(block)

    def values(self, rows: Ints) -> list[Any]:
        return self._cells.gather(rows).to_list()

    def take(self, rows: Ints, edits: Sequence[Edit]) -> pl.Series:
        cells, kind = self._cells, self._cells.dtype
        if not edits:
            return cells.gather(rows)
        if isinstance(kind, pl.Struct):
            members = cells.struct.unnest()
            taken = pl.struct([PolarsColumn(m).take(rows, under(m.name, edits)) for m in members])
            is_there = cells.is_not_null().gather(rows)
            return pl.select(pl.when(is_there).then(taken)).to_series().alias(cells.name)
        edited, values = self.edited(edits)
        if isinstance(kind, pl.Enum):
            kind = pl.Enum(list(dict.fromkeys([*kind.categories, *values])))
            cells = cells.cast(pl.String).cast(kind)
        both = pl.concat([cells, pl.Series(cells.name, values, kind)])
        return both.gather(redirected(rows, edited, len(cells)))


def _block(texts: pl.Series) -> Block:
    return Block(texts.str.join("\n").cast(pl.Binary).item() + b"\n")


def _column_of(name: str, cells: Lines | Array) -> pl.Series:
    if isinstance(cells, Lines):
        return pl.Series(name, cells.texts, pl.String)
    return pl.Series(name, cells, nan_to_null=True)


class PolarsFrame(Frame):
    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame, self.labels, self.size = frame, frame.columns, frame.height

    def column(self, at: int) -> PolarsColumn:
        return PolarsColumn(self._frame.to_series(at))

    def take(self, rows: Ints, edits: Edits, added: Added) -> pl.DataFrame:
        columns = [self.column(at).take(rows, edits.get(at, ())) for at in range(self._frame.width)]
        columns += [_column_of(name, cells) for name, cells in added.items()]
        return pl.DataFrame({cells.name: cells for cells in columns})
