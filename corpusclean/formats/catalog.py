"""Every format: the module that reads it, its extensions, and what it can hold.

A format's module has `open_reader(files, options, languages)` and, if the format can be written,
`open_writer(reader)`. It is imported on use, for lxml and pyarrow are slow to load.
"""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Literal, NamedTuple

from corpusclean.files.streams import split_compression
from corpusclean.formats.base import Languages, Reader, Writer
from corpusclean.formats.input import Format, Input

OutputFormat = Literal["text", "tsv", "csv", "jsonl", "chat", "fast_align", "parquet", "tmx"]


class Entry(NamedTuple):
    module: str
    extensions: tuple[str, ...] = ()
    holds_line_breaks: bool = False

    @property
    def is_table(self) -> bool:
        return self.module.startswith("tables.")


FORMATS: dict[Format, Entry] = {
    "text": Entry("text"),
    "tsv": Entry("tables.tsv", (".tsv",)),
    "csv": Entry("tables.csv", (".csv",), holds_line_breaks=True),
    "jsonl": Entry("tables.jsonl", (".jsonl", ".ndjson", ".json"), holds_line_breaks=True),
    "chat": Entry("tables.chat", holds_line_breaks=True),
    "fast_align": Entry("tables.fast_align"),
    "parquet": Entry("tables.parquet", (".parquet",), holds_line_breaks=True),
    "xlsx": Entry("tables.xlsx", (".xlsx",)),
    "tmx": Entry("markup.tmx", (".tmx",), holds_line_breaks=True),
    "xliff": Entry("markup.xliff", (".xlf", ".xliff")),
    "po": Entry("markup.po", (".po",)),
    "wmt": Entry("markup.wmt"),
}


def extension(path: str) -> str:
    """`.de` for `train.de.gz`."""
    return os.path.splitext(split_compression(path)[0])[1]


def format_of(path: str) -> Format | None:
    """The format that a file's name stands for."""
    own = extension(path).lower()
    return next((kind for kind, entry in FORMATS.items() if own in entry.extensions), None)


def open_reader(kind: Format, files: Sequence[str], options: Input, languages: Languages) -> Reader:
    module = import_module(f"corpusclean.formats.{FORMATS[kind].module}")
    reader: Reader = module.open_reader(files, options, languages)
    return reader


def open_writer(kind: OutputFormat, reader: Reader) -> Writer:
    """A writer of this format, for the rows that `reader` gives."""
    module = import_module(f"corpusclean.formats.{FORMATS[kind].module}")
    writer: Writer = module.open_writer(reader)
    return writer
