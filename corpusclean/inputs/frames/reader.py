"""A table in memory, as chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files import line_reader
from corpusclean.formats.base import Reader
from corpusclean.formats.chunk import Chunk, Key, Record, batch_of, value_at
from corpusclean.formats.input import Input
from corpusclean.formats.spec import SAMPLE_ROWS, Languages
from corpusclean.formats.tables.nested import NestedLayout
from corpusclean.formats.tables.records import as_text
from corpusclean.formats.tables.shapes import Found
from corpusclean.inputs.frames.base import Frame
from corpusclean.inputs.look.frames import look_at_frame
from corpusclean.ledger import Finding
from corpusclean.text.lines import Ints, Lines, repeated


class _Rows(NamedTuple):
    """Plain text, so that no worker needs the table or its library."""

    sides: list[Lines]  # only one, of one-sided text
    fields: dict[str, Lines]
    findings: dict[int, Finding]


@dataclass(frozen=True, kw_only=True)
class FrameLayout(NestedLayout):
    def parse(self, rows: _Rows) -> Batch:
        src, *tgt = rows.sides
        batch = batch_of(src, tgt[0] if tgt else repeated(b"", len(src)))
        batch.ledger.fields |= rows.fields
        batch.ledger.reject_each(rows.findings)
        return batch if tgt else batch.with_text(batch.src, batch.src)


class FrameReader(Reader):
    layout: FrameLayout

    def __init__(
        self, frame: Frame, sides: tuple[Any, Any], options: Input, languages: Languages
    ) -> None:
        super().__init__(look_at_frame(frame, sides, options, languages, FrameLayout()))
        self.frame = frame
        self.names = list(map(str, frame.labels))
        self._columns = {name: frame.column(at) for at, name in enumerate(self.names)}
        for name in *self._holders, *(key[0] for key in self._role_keys.values()):
            if self.names.count(name) > 1:
                raise InputError(f"the table has two columns that are named {name!r}")

    @property
    def _holders(self) -> list[str]:
        """The columns that have the sides."""
        layout = self.layout
        return list(layout.shape.holders) if layout.shape else [layout.src[0], layout.tgt[0]]

    @property
    def _role_keys(self) -> dict[str, Key]:
        roles = self.layout.roles.items()
        return {role: key for role, key in roles if role not in self.layout.own_fields}

    def records(self, names: Iterable[str], rows: Ints) -> list[Record]:
        columns = {name: self._columns[name].values(rows) for name in dict.fromkeys(names)}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def found(self, rows: Ints) -> Iterator[tuple[Record, Found | Finding]]:
        """Where each of these rows has its sides. This is the slow path."""
        names = [*self._holders, *(key[0] for key in self._role_keys.values())]
        return ((record, self.layout.find(record)) for record in self.records(names, rows))

    def _chunks(self) -> Iterator[Chunk]:
        start, size = 0, min(SAMPLE_ROWS, line_reader.BLOCK_LINES)
        while (stop := min(start + size, self.frame.size)) > start:
            rows = self._by_column(start, stop) or self._by_row(start, stop)
            yield Chunk(self.layout, rows, stop - start, share_read=stop / self.frame.size)
            row_bytes = max(side.sizes.mean() for side in rows.sides) + 1
            size = min(int(line_reader.BLOCK_BYTES / row_bytes) + 1, line_reader.BLOCK_LINES)
            start = stop

    def _by_column(self, start: int, stop: int) -> _Rows | None:
        """None unless all the sides are in one place, and are text or missing."""
        if self.layout.shape:
            return None
        sides = []
        for key in (self.layout.src, self.layout.tgt)[: 2 - self.options.mono]:
            if (lines := self._columns[key[0]].lines(key[1:], start, stop)) is None:
                return None
            sides.append(lines)
        return _Rows(sides, self._fields(start, stop), {})

    def _fields(self, start: int, stop: int) -> dict[str, Lines]:
        fields = {}
        for role, key in self._role_keys.items():
            if not (lines := self._columns[key[0]].lines(key[1:], start, stop, numbers=True)):
                records = self.records(key[:1], np.arange(start, stop))
                lines = Lines.of_texts([as_text(value_at(record, key)) for record in records])
            fields[role] = lines
        return fields

    def _by_row(self, start: int, stop: int) -> _Rows:
        texts: list[tuple[str, str]] = []
        named: list[dict[str, str]] = []
        findings = {}
        for row, (record, found) in enumerate(self.found(np.arange(start, stop))):
            if isinstance(found, Found):
                texts.append((value_at(record, found.src) or "", value_at(record, found.tgt) or ""))
                named.append(found.fields)
            else:
                texts.append(("", ""))
                named.append({})
                findings[row] = found
        sides = list(map(Lines.of_texts, zip(*texts, strict=True)))
        fields = self._fields(start, stop)
        for role in self.layout.own_fields:
            fields[role] = Lines.of_texts([given.get(role, "") for given in named])
        return _Rows(sides[: 2 - self.options.mono], fields, findings)
