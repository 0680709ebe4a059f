"""What the output files are called."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from corpusclean.files.compression import split_compression
from corpusclean.files.streams import STANDARD_STREAM, is_stream, shown
from corpusclean.formats.catalog import extension
from corpusclean.formats.spec import Languages
from corpusclean.inputs.paths import without_extension

ORIGIN, LOCK = ".origin.tsv", ".lock"


class Name(NamedTuple):
    """A file's name, in the pieces between which its split and its shard's number go."""

    stem: str
    middle: str
    ending: str

    @classmethod
    def of(cls, path: str, stem: str | None = None) -> "Name":
        ending = extension(path) + path[len(split_compression(path)[0]) :]
        before = path[: len(path) - len(ending)]
        return cls(before, "", ending) if stem is None else cls(stem, before[len(stem) :], ending)

    def paths(self, split: str | None = None, shards: int | None = None) -> list[str]:
        before = self.stem + (f".{split}" if split else "") + self.middle
        if shards is None:
            return [before + self.ending]
        digits = max(3, len(str(shards - 1)))
        return [f"{before}.{number:0{digits}}{self.ending}" for number in range(shards)]


def as_written(path: str) -> str:
    """What the outputs call an input. A download goes by its address, without any secret."""
    return path if path == STANDARD_STREAM else shown(path)


def told_apart(src: str, tgt: str) -> bool:
    return bool(extension(src) and extension(tgt)) and extension(src) != extension(tgt)


def stem_of(src: str, tgt: str | None) -> str:
    """What the names of two sides have in common."""
    return without_extension(src) if told_apart(src, tgt or "") else split_compression(src)[0]


def extensions_for(languages: Languages) -> tuple[str, str]:
    src, tgt = languages
    # A tag from a file is not trusted to be a safe file name.
    if src != tgt and all(re.fullmatch(r"[\w-]+", tag or "") for tag in languages):
        return f".{src}", f".{tgt}"
    return ".src", ".tgt"


def side_file_suffixes(paths: Sequence[str], taken: Sequence[str]) -> list[str]:
    """For each its own extension if that is free, or else its whole name."""
    used = [*map(extension, (*paths, *taken))]
    return [
        extension(path) + split_compression(path)[1]
        if extension(path) and used.count(extension(path)) == 1
        else f".side{number}"
        if is_stream(path)
        else f".{os.path.basename(path)}"
        for number, path in enumerate(paths, 1)
    ]
