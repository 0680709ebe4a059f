"""What the output files are called."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpusclean.corpus.corpus import Corpus
from corpusclean.files.compression import split_compression
from corpusclean.files.streams import STANDARD_STREAM, is_stream
from corpusclean.formats.base import Languages
from corpusclean.formats.catalog import extension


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

    def relatives(self, names: Iterable[str]) -> list[str]:
        """Those of some files in its folder that are this one under any split or shard."""
        folder, stem = os.path.split(self.stem)
        stem, middle, ending = map(re.escape, (stem, self.middle, self.ending))
        pattern = re.compile(rf"{stem}(\.[^.]+)?{middle}(\.[0-9]{{3,}})?{ending}")
        return [os.path.join(folder, name) for name in names if pattern.fullmatch(name)]


def kept_files_in(report: str | None) -> list[str]:
    """The names of the files that an earlier run wrote, as its report lists them."""
    if report and not is_stream(report):
        with suppress(OSError, ValueError, LookupError, TypeError):
            return list(map(os.path.basename, json.loads(Path(report).read_bytes())["kept_files"]))
    return []


def told_apart(src: str, tgt: str) -> bool:
    return bool(extension(src) and extension(tgt)) and extension(src) != extension(tgt)


def without_extension(path: str) -> str:
    return os.path.splitext(split_compression(path)[0])[0]


def default_stem(corpus: Corpus) -> str:
    files = corpus.names
    if files == (STANDARD_STREAM,):
        return STANDARD_STREAM
    if corpus.has_parts or is_stream(files[0]):
        return "clean"
    if len(files) == 2 and not told_apart(*files):
        return os.path.join(os.path.dirname(files[0]), "clean")
    return without_extension(files[0]) + ".clean"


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
