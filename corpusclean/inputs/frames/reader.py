"""A table in memory, as chunks. Its sides are found as they are in JSON Lines and Parquet."""

from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.files import line_reader
from corpusclean.formats.base import Reader
from corpusclean.formats.chunk import Chunk, Key, Record
from corpusclean.formats.input import Input
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec, Languages
from corpusclean.formats.tables.nested import NestedLayout, RowTexts
from corpusclean.inputs.frames.base import Frame
from corpusclean.inputs.look.columns import find_column, find_roles
from corpusclean.inputs.look.keys import lists_of_pairs, with_records
from corpusclean.language.tags import language_of
from corpusclean.text.lines import Ints, repeated

_ONLY_FOR_FILES = ("format", "encoding", "header", "delimiter", "sheets", "side_files")
_COLUMN_OPTIONS = ("score_col", "src_lang_col", "tgt_lang_col", "documents")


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
        super().__init__(_look_at(frame, sides, options, languages))
        self.frame = frame
        self.names = list(map(str, frame.labels))
        self._columns = {name: frame.column(at) for at, name in enumerate(self.names)}
        for name in self.layout.columns_read:
            if self.names.count(name) > 1:
                raise InputError(f"the table has two columns that are named {name!r}")

    def records(self, names: Iterable[str], rows: Ints) -> list[Record]:
        columns = {name: self._columns[name].values(rows) for name in names}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _chunks(self) -> Generator[Chunk]:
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


def _look_at(
    frame: Frame, sides: tuple[Any, Any], options: Input, languages: Languages
) -> InputSpec:
    """`sides` are the labels of the source's column and the target's, where they are given."""
    src, tgt = (None if side is None else str(side) for side in sides)
    options = _with_sides(options, src, tgt, frame)
    spec = InputSpec(
        "parquet", ("the table",), options, languages, has_given_languages=any(languages)
    )
    columns = {str(label): frame.column(at) for at, label in enumerate(frame.labels)}
    declared = {
        (name, *key): is_text
        for name, column in columns.items()
        for key, is_text in column.keys().items()
    }
    if options.mono:
        return _with_one_side(spec, src, declared)
    keys = list(declared)
    # Whatever its type: a column of nothing but missing values may be one of numbers.
    for side in spec.options.src_col, spec.options.tgt_col:
        if side is not None and (at := find_column(side, keys)) is not None:
            declared[keys[at]] = True
    records: list[Record] = [{} for _ in range(min(frame.size, SAMPLE_ROWS))]
    for name, column in columns.items():
        with suppress(InputError):  # such as bytes that are not UTF-8, which tell nothing
            for record, value in zip(records, column.values(np.arange(len(records))), strict=True):
                record[name] = value
    if lists := lists_of_pairs(spec, records):
        raise InputError(
            f"the table has a list of pairs in each cell of {lists[0]!r}; give it a row for each "
            f"pair first, as with explode({lists[0]!r})"
        )
    return with_records(spec, FrameLayout(), records, declared)


def _with_one_side(spec: InputSpec, name: str | None, declared: dict[Key, bool]) -> InputSpec:
    keys = list(declared)
    roles = {role: keys[at] for role, at in find_roles(spec, keys).items()}
    found = [key for key in keys if declared[key] and key not in roles.values()]
    if name is not None:
        found = [] if (at := find_column(name, keys)) is None else [keys[at]]
    if len(found) != 1:
        listed = ", ".join(repr(".".join(key)) for key in keys[:20])
        raise InputError(f"src must name the column of text. The table has: {listed or 'none'}")
    language = spec.languages[0] or language_of(found[0][-1])
    layout = FrameLayout(src=found[0], tgt=found[0], roles=roles)
    return replace(spec, languages=(language, language), layout=layout)


def _with_sides(options: Input, src: str | None, tgt: str | None, frame: Frame) -> Input:
    for name in _ONLY_FOR_FILES:
        if getattr(options, name) != getattr(Input(), name):
            raise SettingsError(f"Input.{name} is for files, and cannot go with a table")
    # pandas may label its columns with numbers, which then are no positions.
    given = {name: getattr(options, name) for name in _COLUMN_OPTIONS}
    changes: dict[str, Any] = {name: str(c) for name, c in given.items() if c in frame.labels}
    if options.mono and tgt is not None:
        raise SettingsError("Input.mono takes one column, so give src without tgt")
    if not options.mono and (src, tgt) != (None, None):
        if src is None or tgt is None:
            raise SettingsError(
                "give both src and tgt, or neither; one-sided text needs Input.mono"
            )
        changes |= {"src_col": src, "tgt_col": tgt}
    return replace(options, **changes)
