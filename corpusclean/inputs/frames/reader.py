"""A table in memory, as chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files import line_reader
from corpusclean.formats.base import Reader
from corpusclean.formats.chunk import Chunk, Record
from corpusclean.formats.input import Input
from corpusclean.formats.spec import SAMPLE_ROWS, Languages
from corpusclean.formats.tables.nested import NestedLayout, RowTexts
from corpusclean.inputs.frames.base import Frame
from corpusclean.inputs.look.frames import look_at_frame
from corpusclean.text.lines import Ints, repeated


@dataclass(frozen=True, kw_only=True)
class FrameLayout(NestedLayout):
    """Its rows are plain text, so that no worker needs the table or its library."""

    def parse(self, rows: RowTexts) -> Batch:
        if self.src != self.tgt:
            return self.batch(rows)
        text, _, *fields = rows.columns  # as read, one-sided text has no target
        batch = self.batch(rows._replace(columns=[text, repeated(b"", len(text)), *fields]))
        return batch.with_text(batch.src, batch.src)


class FrameReader(Reader):
    layout: FrameLayout

    def __init__(
        self, frame: Frame, sides: tuple[Any, Any], options: Input, languages: Languages
    ) -> None:
        super().__init__(look_at_frame(frame, sides, options, languages, FrameLayout()))
        self.frame = frame
        self.names = list(map(str, frame.labels))
        self._columns = {name: frame.column(at) for at, name in enumerate(self.names)}
        for name in self.layout.columns_read:
            if self.names.count(name) > 1:
                raise InputError(f"the table has two columns that are named {name!r}")

    def records(self, names: Iterable[str], rows: Ints) -> list[Record]:
        columns = {name: self._columns[name].values(rows) for name in names}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _chunks(self) -> Iterator[Chunk]:
        start, size = 0, min(SAMPLE_ROWS, line_reader.BLOCK_LINES)
        while (stop := min(start + size, self.frame.size)) > start:
            rows = self._texts(start, stop)
            yield Chunk(self.layout, rows, stop - start, share_read=stop / self.frame.size)
            row_bytes = max(side.sizes.mean() for side in rows.columns[:2]) + 1
            size = min(int(line_reader.BLOCK_BYTES / row_bytes) + 1, line_reader.BLOCK_LINES)
            start = stop

    def _texts(self, start: int, stop: int) -> RowTexts:
        texts = self.layout.by_column(
            lambda key, numbers: self._columns[key[0]].lines(key[1:], start, stop, numbers),
            lambda names: self.records(names, np.arange(start, stop)),
        )
        return texts._replace(keys={})  # which only a file's writer needs
