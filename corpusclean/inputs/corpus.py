"""The input of a run: one file, two, or many that are read as one corpus."""

import os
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
from corpusclean.formats.catalog import FORMATS, extension, format_of, open_reader
from corpusclean.formats.chunk import Chunk
from corpusclean.formats.input import Format, Input
from corpusclean.formats.spec import InputSpec, Languages
from corpusclean.inputs.look import look
from corpusclean.inputs.paths import (
    Group,
    Paths,
    cleaned_copies,
    expanded,
    grouped,
    language_in_name,
    listed,
    name_for_outputs,
    side_files_of,
)


class Corpus:
    def __init__(self, src: Paths, tgt: Paths | None, options: Input, languages: Languages) -> None:
        if options.mono and tgt is not None:
            raise SettingsError("--mono takes one file, or one quoted pattern, not two sides")
        self.options = options
        self.notes: list[str] = []
        sides = [self._files_of(side) for side in (src, tgt) if side is not None]
        groups = grouped(sides, languages, options.mono)
        parts = list(zip(groups, side_files_of(groups, options.side_files), strict=True))
        files = [path for paths in (*groups, *(paths for _, paths in parts)) for path in paths]
        self.paths = list(dict.fromkeys(split_member(path)[0] for path in files))
        """The files on disk and the pipes that are read."""
        self._pipes = open_pipes(files)
        self.has_parts = len(parts) > 1
        # A job that writes many parts leaves some empty, and those show no columns.
        if self.has_parts and not self._pipes:
            parts = [(g, s) for g, s in parts if any(first_bytes(p, 1) for p in (*g, *s))] or parts
        self.groups = [group for group, _ in parts]
        """Each file, or each pair of files. A member is named as if its archive were a folder."""

        self.specs = _as_one_corpus(_looked_at(parts, options, languages))
        first = self.specs[0]
        self.readers = list(map(open_reader, self.specs))
        for spec in self.specs if options.realign else ():
            _check_realignable(spec)
        self.format: Format = "text" if len(first.files) == 2 else first.format
        self.layout, self.languages = first.layout, first.languages
        self.names = tuple(_name_for_outputs(path, first) for path in groups[0])
        """What the outputs are named after."""
        self.encoding_advice = next(filter(None, (s.encoding_advice for s in self.specs)), "")

        # Of parts that are alike, the first speaks for all.
        unlike: dict[object, InputSpec] = {}
        for spec in self.specs:
            unlike.setdefault((spec.format, spec.languages), spec)
        self.notes += [note for spec in unlike.values() for note in spec.notes]
        self.warnings = [warning for spec in unlike.values() for warning in spec.warnings]
        self._remark_on_files(sides)

    def chunks(self) -> Iterator[Chunk]:
        return (chunk for reader in self.readers for chunk in reader.chunks())

    def _files_of(self, side: Paths) -> list[str]:
        """Without what an earlier run made of them, or those pairs would be written twice."""
        files = expanded(side)
        if copies := cleaned_copies(files):
            copy, original = map(shown, next(iter(copies.items())))
            if not isinstance(side, str | os.PathLike):  # the user's choice, or only the shell's
                raise InputError(
                    f"{copy} is named as the cleaned copy of {original}, so their pairs would be "
                    "written twice. Leave one out, or put the pattern in quotes"
                )
            what = f"the cleaned copy of {original}" if len(copies) == 1 else "cleaned copies"
            self.notes.append(f"passed over {listed(list(copies))}, as {what}")
        return [path for path in files if path not in copies]

    def _remark_on_files(self, sides: list[list[str]]) -> None:
        if len(self.groups) == 1 and self.groups[0][0] != sides[0][0]:
            self.notes.append(f"read {' and '.join(self.specs[0].names)}")
        firsts = [spec.name for spec in self.specs]
        if len(firsts) > 1:
            self.notes.append(f"read {len(firsts):,} parts as one corpus: {listed(firsts)}")


def _looked_at(
    parts: list[tuple[Group, tuple[str, ...]]], options: Input, given: Languages
) -> list[InputSpec]:
    """A spec for each part. The first one settles the direction for all."""
    specs: list[InputSpec] = []
    for group, side_files in parts:
        languages, chosen = given, replace(options, side_files=side_files)
        if specs and not _is_like(group, first := specs[0]):
            languages = first.languages
        elif specs and (table := getattr(specs[0].layout, "table", None)) and not table.header:
            # A small part may not show what the first one did.
            chosen = replace(chosen, src_col=table.sides[0] + 1, tgt_col=table.sides[1] + 1)
        specs.append(look(group, chosen, languages))
    return specs


def _is_like(group: Group, first: InputSpec) -> bool:
    """Tables of one format choose their columns alike, and are compared afterwards."""
    is_same = first.options.format or format_of(group[0]) == format_of(first.files[0])
    return bool(is_same) and FORMATS[first.format].is_table


def _as_one_corpus(specs: list[InputSpec]) -> list[InputSpec]:
    """Tables of one format must have the same columns, but for the keys under `translation`."""
    firsts: dict[Format, InputSpec] = {}
    others = []
    for spec in specs:
        like = firsts.setdefault(spec.format, spec)
        if FORMATS[spec.format].is_table and spec.layout != like.layout:
            others.append((spec, like))
        elif specs[0].languages != spec.languages == specs[0].languages[::-1]:
            raise _opposed(spec, specs[0])
    if not others:
        return specs
    from corpusclean.inputs.look.keys import has_languages_as_keys, with_languages_by_row

    for spec, like in others:
        if spec.languages == like.languages or not all(map(has_languages_as_keys, (spec, like))):
            raise InputError(
                f"{spec.name} has other columns than {like.name}, or has them in another order"
            )
        if spec.languages == specs[0].languages[::-1]:
            raise _opposed(spec, specs[0])
    return list(map(with_languages_by_row, specs))


def _opposed(spec: InputSpec, first: InputSpec) -> InputError:
    return InputError(
        f"{spec.name} has its languages the other way round than {first.name}: "
        "settle the direction with --src-lang and --tgt-lang"
    )


def _check_realignable(spec: InputSpec) -> None:
    if spec.options.mono or not (spec.format == "text" or FORMATS[spec.format].is_table):
        raise SettingsError(
            f"--realign takes two text files or a table, and {spec.name} is neither"
        )


def _name_for_outputs(path: str, spec: InputSpec) -> str:
    path = name_for_outputs(path)
    base, compression = split_compression(path)
    stem = os.path.splitext(base)[0]
    # What comes of `test.de.sgm` is plain text, and `test.de` tells its side.
    if extension(path).lower() in (".sgm", ".sgml", ".xml") and language_in_name(path):
        return stem + compression
    # An output's extension says what it holds, though the input's did not.
    kind, named = "jsonl" if spec.format == "chat" else spec.format, format_of(path)
    is_misnamed = named != kind and not spec.options.format
    form = getattr(spec.layout, "form", None)
    is_converted = form and form.conversion(spec)
    if named and kind in ("jsonl", "parquet", "tsv") and (is_misnamed or is_converted):
        return f"{stem}.{kind}{compression}"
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
