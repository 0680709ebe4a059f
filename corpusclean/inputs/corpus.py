"""The input of a run: one file, two, or many that are read as one corpus."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.archives import split_member
from corpusclean.files.compression import split_compression
from corpusclean.files.pipes import Pipe, open_pipe
from corpusclean.files.streams import (
    STANDARD_STREAM,
    first_bytes,
    is_stream,
    open_input,
    reading,
    shown,
)
from corpusclean.formats.base import Languages, Reader
from corpusclean.formats.catalog import (
    FORMATS,
    extension,
    format_of,
    has_seg_lines,
    markup_in,
    open_reader,
)
from corpusclean.formats.chunk import Chunk
from corpusclean.formats.input import Format, Input
from corpusclean.inputs import doubts
from corpusclean.inputs.paths import (
    Group,
    Paths,
    expanded,
    grouped,
    language_in_name,
    listed,
    side_files_of,
)
from corpusclean.language.tags import is_well_known, same_language

_LANGUAGE_OPTIONS = ("--src-lang", "--tgt-lang")


class Corpus:
    def __init__(self, src: Paths, tgt: Paths | None, options: Input, languages: Languages) -> None:
        if options.mono and tgt is not None:
            raise SettingsError("--mono takes one file, or one quoted pattern, not two sides")
        self.options = options
        self.notes: list[str] = []
        self.warnings: list[str] = []
        sides = [expanded(side) for side in (src, tgt) if side is not None]
        self.groups = grouped(sides, languages, options.mono)
        """Each file, or each pair of files. A zip's member is named as if the zip were a folder."""
        side_files = side_files_of(self.groups, options.side_files)
        files = [path for paths in (*self.groups, *side_files) for path in paths]
        self.paths = list(dict.fromkeys(split_member(path)[0] for path in files))
        """The files on disk and the pipes that are read."""
        self._pipes = open_pipes(files)
        self.names = tuple(map(_name_for_outputs, self.groups[0]))
        """What the outputs are named after."""

        # A job that writes many parts leaves some empty, and those show no columns.
        parts = list(zip(self.groups, side_files, strict=True))
        self.has_parts = len(parts) > 1
        if self.has_parts and not self._pipes:
            parts = [(g, s) for g, s in parts if any(first_bytes(p, 1) for p in (*g, *s))] or parts
            self.groups, side_files = map(list, zip(*parts, strict=True))

        # These look at the start of a pipe, which a reader may use up.
        formats = [_format(group, options) for group in self.groups]
        for group in self.groups:
            self.warnings += doubts.of_encodings(group, options.encodings)

        self.readers = list(self._opened(formats, side_files, languages))
        self._compare_parts(formats)
        first = self.readers[0]
        self.format = first.format or formats[0]
        self.layout, self.languages = first.layout, first.languages
        self._remark_on_files(sides)
        if len(self.groups[0]) == 2:
            self.warnings += doubts.of_sides(self.groups[0], languages)
        if formats[0] == "text":
            self.warnings += doubts.of_plain_text(self.groups[0], self.languages)

    def chunks(self) -> Iterator[Chunk]:
        return (chunk for reader in self.readers for chunk in reader.chunks())

    def _opened(
        self, formats: list[Format], side_files: list[tuple[str, ...]], given: Languages
    ) -> Iterator[Reader]:
        """A reader for each part. The first one settles the direction for all."""
        first: Reader | None = None
        for group, kind, own in zip(self.groups, formats, side_files, strict=True):
            languages = given
            # Tables of one format choose their columns alike, and are compared afterwards.
            if first and (kind != (first.format or formats[0]) or not FORMATS[kind].is_table):
                languages = first.languages
            if kind == "text" or len(group) == 2:
                languages = self._languages_of_text(group, languages)
            reader = _reader(kind, group, replace(self.options, side_files=own), languages)
            first = first or reader
            yield reader

    def _compare_parts(self, formats: list[Format]) -> None:
        """Tables of one format must have the same columns, but for the keys under `translation`."""
        firsts: dict[Format, Reader] = {}
        has_many_pairs = False
        for reader, kind in zip(self.readers, formats, strict=True):
            like = firsts.setdefault(reader.format or kind, reader)
            if like is reader:
                self.notes += reader.notes
                self.warnings += reader.warnings
            elif FORMATS[kind].is_table and reader.layout != like.layout:
                _check_only_languages_differ(reader, like)
                self.notes += reader.notes
                has_many_pairs = True
            if _are_opposed(reader.languages, self.readers[0].languages):
                raise InputError(
                    f"{reader.files[0]} has its languages the other way round than "
                    f"{self.groups[0][0]}: settle the direction with --src-lang and --tgt-lang"
                )
        if has_many_pairs:
            from corpusclean.formats.tables.nested import (
                has_languages_as_keys,
                name_languages_by_row,
            )

            for reader in filter(has_languages_as_keys, self.readers):
                name_languages_by_row(reader)

    def _languages_of_text(self, group: Group, given: Languages) -> Languages:
        """As given, or else as the files' names say."""
        named = [language_in_name(path) for path in group]
        tags = [tag or name for tag, name in zip(given, named, strict=False)]
        for path, tag, name, option in zip(group, tags, named, _LANGUAGE_OPTIONS, strict=False):
            if not (tag and name) or tag == name or same_language(tag, name):
                continue
            problem = f"the name of {path} says {name}, but its language is taken to be {tag}"
            if any(other and same_language(tag, other) for other in named):
                raise SettingsError(f"{problem}; give the source's file first, or change {option}")
            if group is self.groups[0] and is_well_known(name):
                self.warnings.append(f"{problem}, as {option} says")
        return tags[0], tags[-1]

    def _remark_on_files(self, sides: list[list[str]]) -> None:
        if len(self.groups) == 1 and self.groups[0][0] != sides[0][0]:
            self.notes.append(f"read {' and '.join(self.groups[0])}")
        firsts = [group[0] for group in self.groups]
        if len(firsts) > 1:
            self.notes.append(f"read {len(firsts):,} parts as one corpus: {listed(firsts)}")
        originals = {path.replace(".clean.", "."): path for path in firsts if ".clean." in path}
        for path in sorted(originals.keys() & firsts):
            self.warnings.append(f"both {path} and its cleaned copy {originals[path]} were read")


def _check_only_languages_differ(reader: Reader, like: Reader) -> None:
    from corpusclean.formats.tables.nested import has_languages_as_keys

    if reader.languages == like.languages or not all(map(has_languages_as_keys, (reader, like))):
        raise InputError(
            f"{reader.files[0]} has other columns than {like.files[0]}, "
            "or has them in another order"
        )


def _are_opposed(one: Languages, other: Languages) -> bool:
    return one != other and one == other[::-1]


def _reader(kind: Format, files: Group, options: Input, languages: Languages) -> Reader:
    if not options.realign:
        return open_reader(kind, files, options, languages)
    if kind != "text" or len(files) != 2:
        raise SettingsError(f"--realign takes two text files, and {shown(files[0])} is not one")
    from corpusclean.alignment.reader import RealignedReader

    return RealignedReader(files, options, languages)


def _name_for_outputs(path: str) -> str:
    archive, member = split_member(path)
    if member:
        path = os.path.join(os.path.dirname(archive), re.split(r"[/\\]", member)[-1])
    # What comes of `test.de.sgm` is plain text, and `test.de` tells its side.
    base, compression = split_compression(path)
    if extension(path).lower() in (".sgm", ".sgml", ".xml") and language_in_name(path):
        return os.path.splitext(base)[0] + compression
    return path


def open_pipes(paths: list[str]) -> list[Pipe]:
    """Open all the pipes before any is read, and make sure that the other files can be read."""
    pipes = []
    if paths.count(STANDARD_STREAM) > 1:
        raise SettingsError("standard input can be read only once")
    for path in paths:
        with reading(path):
            if is_stream(path):
                pipes.append(open_pipe(path))
            else:
                open_input(path)[0].close()
    return pipes


def _format(files: Group, options: Input) -> Format:
    stated = options.format
    if options.mono:
        if (kind := stated or format_of(files[0]) or markup_in(files[0]) or "text") != "text":
            raise SettingsError(f"--mono takes plain text, but {shown(files[0])} is {kind}")
        return "text"
    if len(files) == 2:
        if stated not in (None, "text", "wmt"):
            raise SettingsError(f"--format {stated} takes one file with both sides, not two files")
        kinds = [] if stated else list(map(markup_in, files))
        for path, held in zip(files, kinds, strict=False):
            if held and not has_seg_lines(path):
                raise SettingsError(
                    f"{shown(path)} is {held}, with both sides in it: "
                    f"to read the two files as one corpus, pass --format {held}"
                )
        return stated or ("wmt" if any(kinds) else "text")
    if stated == "text":
        raise SettingsError("--format text takes two files, the source and the target, or --mono")
    if not stated and extension(files[0]).lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{files[0]} is a spreadsheet: save it as XLSX, or as CSV in UTF-8")
    return stated or format_of(files[0]) or markup_in(files[0]) or "tsv"
