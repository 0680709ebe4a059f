"""What the output files are called."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from corpusclean.files.compression import split_compression
from corpusclean.files.streams import is_stream
from corpusclean.formats.base import Languages
from corpusclean.formats.catalog import extension
from corpusclean.outputs.earlier_run import earlier_run
from corpusclean.outputs.splits import TRAIN

ORIGIN = ".origin.tsv"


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

    def shards_on_disk(self, split: str | None) -> set[str]:
        folder, before = os.path.split(self.paths(split)[0].removesuffix(self.ending))
        pattern = re.compile(rf"{re.escape(before)}\.[0-9]{{3,}}{re.escape(self.ending)}")
        names = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
        return {os.path.join(folder, name) for name in names if pattern.fullmatch(name)}


def earlier_files(stem: str, names: Iterable[Name], report: str | None) -> set[str]:
    """The files of an earlier run that would look current beside these, by that run's report.

    They are the same files under another split or shard, and any split, shard or origin at all.
    """
    earlier = earlier_run(report).kept_files
    folder, own = os.path.split(stem)
    was_split = any(name.startswith(f"{own}.{TRAIN}.") for name in earlier)
    after_stem = r"\..*" if was_split else rf"\.[0-9]{{3,}}\..*|{re.escape(ORIGIN)}"
    patterns = [(folder, f"{re.escape(own)}({after_stem})")]
    for name in names:
        place, first = os.path.split(name.stem)
        first, middle, ending = map(re.escape, (first, name.middle, name.ending))
        patterns.append((place, rf"{first}(\.[^.]+)?{middle}(\.[0-9]{{3,}})?{ending}"))
    return {
        os.path.join(place, name)
        for place, pattern in patterns
        for name in filter(re.compile(pattern).fullmatch, earlier)
    }


def told_apart(src: str, tgt: str) -> bool:
    return bool(extension(src) and extension(tgt)) and extension(src) != extension(tgt)


def without_extension(path: str) -> str:
    return os.path.splitext(split_compression(path)[0])[0]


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
