"""Every format: the module that reads it, its extensions, and what it can hold.

A format's module has `open_reader(spec)` and, if the format can be written,
`open_writer(reader)`. A module is imported on use, for lxml and pyarrow are slow to load.
"""

import os
import re
from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple

from corpusclean.files.compression import split_compression
from corpusclean.files.streams import first_bytes
from corpusclean.formats.base import Reader, Writer
from corpusclean.formats.input import Format
from corpusclean.formats.spec import InputSpec

OutputFormat = Literal["text", "tsv", "csv", "jsonl", "chat", "fast_align", "parquet", "tmx"]


class FormatInfo(NamedTuple):
    module: str
    extensions: tuple[str, ...] = ()
    holds_line_breaks: bool = False

    @property
    def is_table(self) -> bool:
        return self.module.startswith("tables.")


FORMATS: dict[Format, FormatInfo] = {
    "text": FormatInfo("text"),
    "tsv": FormatInfo("tables.tsv", (".tsv",)),
    "csv": FormatInfo("tables.csv", (".csv",), holds_line_breaks=True),
    "jsonl": FormatInfo("tables.jsonl", (".jsonl", ".ndjson", ".json"), holds_line_breaks=True),
    "chat": FormatInfo("tables.chat", holds_line_breaks=True),
    "fast_align": FormatInfo("tables.fast_align"),
    "parquet": FormatInfo("tables.parquet", (".parquet",), holds_line_breaks=True),
    "xlsx": FormatInfo("tables.xlsx", (".xlsx",)),
    "tmx": FormatInfo("markup.tmx", (".tmx",), holds_line_breaks=True),
    "xliff": FormatInfo("markup.xliff", (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff")),
    "po": FormatInfo("markup.po", (".po", ".pot")),
    "wmt": FormatInfo("markup.wmt"),
}


_FIRST_TAG = re.compile(rb"(?s)(?:\s|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<(?:\w+:)?(\w+)[\s>]")
_ROOTS: dict[bytes, Format] = {b"tmx": "tmx", b"xliff": "xliff", b"dataset": "wmt", b"seg": "wmt"}
_AROUND_SEGS = (b"mteval", b"srcset", b"refset", b"tstset", b"doc", b"p", b"seg")
_HEAD_BYTES = 1 << 14


def extension(path: str) -> str:
    """`.de` for `train.de.gz`."""
    return os.path.splitext(split_compression(path)[0])[1]


def format_of(path: str) -> Format | None:
    """The format that a file's name stands for."""
    ending = extension(path).lower()
    return next((kind for kind, entry in FORMATS.items() if ending in entry.extensions), None)


def _first_tag(path: str) -> bytes:
    """The element that a file starts with; `seg` for any that only wraps one side's segments."""
    # Without its zeros and marks, the markup in UTF-16 is ASCII too.
    head = first_bytes(path, _HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    found = _FIRST_TAG.match(head)
    name = found[1].lower() if found else b""
    if name not in _AROUND_SEGS:
        return name
    is_table = re.search(rb"</seg>\t+\S", head)
    return b"seg" if re.search(rb"(?i)<seg[\s>]", head) and not is_table else b""


def markup_in(path: str) -> Format | None:
    """The format of a file whose name doesn't say, such as `.xml`, if its content does."""
    return _ROOTS.get(_first_tag(path))


def has_seg_lines(path: str) -> bool:
    """Whether a file is one side of a test set of WMT or IWSLT."""
    return _first_tag(path) == b"seg"


def module_of(kind: Format) -> ModuleType:
    return import_module(f"corpusclean.formats.{FORMATS[kind].module}")


def open_reader(spec: InputSpec, peeking: bool = False) -> Reader:
    reader: Reader = module_of(spec.format).open_reader(spec, peeking)
    return reader


def open_writer(kind: OutputFormat, reader: Reader) -> Writer:
    """A writer of this format, for the rows that `reader` gives."""
    writer: Writer = module_of(kind).open_writer(reader)
    return writer
