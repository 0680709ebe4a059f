"""The input of a run: one file, two, or many that are read as one corpus."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.streams import STANDARD_STREAM, is_stream, reading, split_compression
from corpusclean.formats.base import Languages, Reader
from corpusclean.formats.catalog import extension, format_of, open_reader
from corpusclean.formats.chunk import Chunk
from corpusclean.formats.input import Format, Input
from corpusclean.language.tags import language_of

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]


def language_in_name(path: str) -> str | None:
    """`de` for `train.de` or `train.de.txt`."""
    return language_of(extension(split_compression(path)[0].removesuffix(".txt"))[1:])


def natural_order(path: str) -> list[int | str]:
    """A sort key that puts 2 before 10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", path))]


def expanded(paths: Paths) -> list[str]:
    """The files of one side: a list as it is, and a pattern's matches in natural order."""
    if not isinstance(paths, str | os.PathLike):
        return [os.fspath(path) for path in paths]
    path = os.fspath(paths)
    if os.path.lexists(path) or not re.search(r"[*?[]", path):
        return [path]
    if matches := glob.glob(path):
        return sorted(matches, key=natural_order)
    raise InputError(f"cannot read {path}: no file matches")


class Corpus:
    def __init__(self, src: Paths, tgt: Paths | None, options: Input, languages: Languages) -> None:
        sides = [expanded(side) for side in (src, tgt) if side is not None]
        self.groups = _paired(sides)
        """Each file, or each pair of files."""
        self.paths = [*(path for group in self.groups for path in group), *options.side_files]
        _check_readable(self.paths)
        if options.side_files and len(self.groups) > 1:
            raise SettingsError("--side-file cannot be used with a corpus of many files")
        self.format = _format(self.groups[0], options.format)
        if self.format == "text":
            named = map(language_in_name, self.groups[0])
            src_lang, tgt_lang = (tag or name for tag, name in zip(languages, named, strict=True))
            languages = src_lang, tgt_lang
        first = open_reader(self.format, self.groups[0], options, languages)
        self.layout, self.languages = first.layout, first.languages
        self.notes, self.warnings = first.notes, first.warnings
        if self.format in ("jsonl", "parquet", "tmx") and not (any(languages) or options.src_col):
            names = (".".join(key) for key in (self.layout.src, self.layout.tgt))
            self.notes.append("the source is {!r} and the target {!r}".format(*names))
        if self.format == "tmx":  # later files must not choose for themselves
            languages = self.languages
        self.readers = [
            first,
            *(open_reader(self.format, g, options, languages) for g in self.groups[1:]),
        ]
        for reader in self.readers:
            if reader.layout != self.layout:
                raise InputError(
                    f"{reader.files[0]} has other columns than {first.files[0]}, "
                    "or has them in another order"
                )
        firsts = [group[0] for group in self.groups]
        if len(firsts) > 1:
            self.notes.append(f"read {len(firsts):,} parts as one corpus: {_listed(firsts)}")
        originals = {path.replace(".clean.", "."): path for path in firsts if ".clean." in path}
        for path in sorted(originals.keys() & firsts):
            self.warnings.append(f"both {path} and its cleaned copy {originals[path]} were read")

    def label(self, reader: Reader) -> str | None:
        """What a rejection calls the reader's file."""
        return reader.files[0] if len(self.readers) > 1 else None

    @property
    def can_be_read_again(self) -> bool:
        return not any(map(is_stream, self.paths))

    def chunks(self) -> Iterator[Chunk]:
        start = 0
        for done, reader in enumerate(self.readers):
            for chunk in reader.chunks():
                share = chunk.share_read and (done + chunk.share_read) / len(self.readers)
                yield replace(chunk, start=start, file=self.label(reader), share_read=share)
                start += chunk.size


def _paired(sides: list[list[str]]) -> list[tuple[str, ...]]:
    if not all(sides):
        raise SettingsError("there are no files to clean")
    if len(sides[0]) != len(sides[-1]):
        raise InputError(
            f"there are {len(sides[0])} source files ({_listed(sides[0])}) "
            f"but {len(sides[1])} target files ({_listed(sides[1])})"
        )
    groups = list(zip(*sides, strict=True))
    if len(groups) > 1 and len(sides) > 1:
        # What is left of a name, without what all of its side's names share, tells the parts apart.
        for group, src, tgt in zip(groups, *map(_distinguishing, sides), strict=True):
            if src != tgt:
                raise InputError(f"{group[0]} and {group[1]} don't look like a pair by their names")
    return groups


def _listed(paths: list[str]) -> str:
    return ", ".join(paths if len(paths) <= 3 else [*paths[:2], "...", paths[-1]])


def _distinguishing(paths: list[str]) -> list[set[str]]:
    words = [set(re.findall(r"[0-9]+|[^\W\d_]+", split_compression(path)[0])) for path in paths]
    shared = set.intersection(*words)
    return [{word.lstrip("0") for word in own - shared} for own in words]


def _check_readable(paths: list[str]) -> None:
    if paths.count(STANDARD_STREAM) > 1:
        raise SettingsError("standard input can be read only once")
    for path in paths:
        if not is_stream(path):
            with reading(path):
                open(path, "rb").close()


def _format(files: tuple[str, ...], stated: Format | None) -> Format:
    if len(files) == 2:
        if stated not in (None, "text"):
            raise SettingsError(f"--format {stated} takes one file with both sides, not two files")
        return "text"
    if stated == "text":
        raise SettingsError("--format text takes two files, the source and the target")
    if not stated and extension(files[0]).lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{files[0]} is a spreadsheet: save it as CSV in UTF-8")
    return stated or format_of(files[0]) or "tsv"
