"""Which files a run writes, and with which writers."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple, cast, get_args

from corpusclean.errors import SettingsError
from corpusclean.files.compression import split_compression
from corpusclean.files.streams import STANDARD_STREAM, is_stream
from corpusclean.formats.base import Writer
from corpusclean.formats.catalog import OutputFormat, format_of, open_writer
from corpusclean.formats.text import SideFileWriter, TextWriter
from corpusclean.outputs import naming
from corpusclean.outputs.inputs import Inputs
from corpusclean.outputs.naming import Name
from corpusclean.outputs.output import Output
from corpusclean.outputs.record import REPORT
from corpusclean.outputs.splits import TRAIN
from corpusclean.outputs.writers import (
    ChangesWriter,
    OriginWriter,
    RejectionsWriter,
    ScoresWriter,
)
from corpusclean.tokens.trainers import Trainer

_WRITABLE = get_args(OutputFormat)


class _File(NamedTuple):
    """A file of kept pairs, before it is split or sharded."""

    name: Name
    writer: Writer


class Target(NamedTuple):
    """What one writer makes: a file, or its shards."""

    paths: list[str]
    writer: Writer


@dataclass
class Targets:
    stem: str = STANDARD_STREAM
    format: OutputFormat | None = None
    columns: list[str] = field(default_factory=list)
    """The format, and where a trainer finds the sides in it."""
    splits: list[list[Target]] = field(default_factory=list)
    """For each split, training first: the files that have a row for each kept pair."""
    records: list[Target] = field(default_factory=list)
    """The files on what befell the pairs, such as the rejections."""
    artifacts: dict[str, str] = field(default_factory=dict)
    """The files that are written whole at the end, by their names in `Output`."""
    rehearsed: list[Writer] = field(default_factory=list)
    """For a check: the writers that would change some text as they write it."""
    named: list[str] = field(default_factory=list)
    """The outputs whose names the user chose."""
    notes: list[str] = field(default_factory=list)
    keeps_turns: bool = True
    """Whether a chat's other turns are written."""
    has_documents: bool = False
    separates_documents: bool = False
    """With blank lines, as no column or side file that is written tells them apart."""

    @property
    def kept_files(self) -> list[str]:
        return [path for split in self.splits for target in split for path in target.paths]

    @property
    def held_out_files(self) -> list[str]:
        return [path for split in self.splits[1:] for target in split for path in target.paths]

    @property
    def held_out_sides(self) -> list[tuple[str, str]]:
        """For each held-out set, the files of its sources and of its targets."""
        sides = [
            [t for t in split if isinstance(t.writer, TextWriter)] or split[:1]
            for split in self.splits[1:]
        ]
        return [(files[0].paths[0], files[-1].paths[0]) if files else ("", "") for files in sides]

    @property
    def streamed(self) -> list[str]:
        """The files that are written as the run goes."""
        return [*self.kept_files, *(path for target in self.records for path in target.paths)]

    @property
    def paths(self) -> list[str]:
        """In the order to put them in place: the report marks a finished run, so it is last."""
        return [*self.streamed, *self.artifacts.values()]


def plan_targets(inputs: Inputs, output: Output, has_vocabulary: bool, trainer: Trainer) -> Targets:
    targets, files = Targets(), list[_File]()
    if not output.check:
        files = _kept_files(inputs, output, targets, trainer)
        _check_named(files, targets.stem, output, has_vocabulary)
    elif inputs.format in ("csv", "tmx"):
        targets.rehearsed = [open_writer(inputs.format, inputs.common_reader())]
    stem = None if targets.stem == STANDARD_STREAM else targets.stem
    if stem and (output.origin or inputs.is_recipe):
        has_ranges = any(reader.options.realign for reader in inputs.readers)
        writer = OriginWriter(inputs.origin_names, has_ranges)
        files.append(_File(Name(stem, "", naming.ORIGIN), writer))

    splits = [TRAIN, *(split.name for split in output.held_out)] if output.split else [None]
    for number, split in enumerate(splits):
        shards = None if number else output.shards  # a held-out set is small, and read whole
        targets.splits.append([Target(name.paths(split, shards), writer) for name, writer in files])
    records = (
        (output.rejected or (stem and f"{stem}.rejected.jsonl"), RejectionsWriter()),
        (output.scores, ScoresWriter()),
        (output.changes, ChangesWriter()),
    )
    targets.records = [Target([path], writer) for path, writer in records if path]
    artifacts = {
        "vocabulary": stem and has_vocabulary and f"{stem}.spm",
        "lock": stem and (has_vocabulary or output.split) and stem + naming.LOCK,
        "score_model": output.score_model,
        "html": output.html,
        "report": output.report or (stem and stem + REPORT),
    }
    targets.artifacts = {name: str(path) for name, path in artifacts.items() if path}
    chosen = [output.tgt, output.rejected, output.scores, output.changes]
    chosen += [output.score_model, output.html, output.report]
    names_stem = output.src or (output.stem and not output.stem.endswith(("/", os.sep)))
    targets.named = targets.paths if names_stem else list(filter(None, chosen))
    return targets


def _check_named(files: list[_File], stem: str, output: Output, has_vocabulary: bool) -> None:
    if stem == STANDARD_STREAM and (output.origin or has_vocabulary):
        raise SettingsError("--origin and --train-vocab need -o STEM, to name their files")
    is_piped = any(is_stream(*name.paths()) for name, _ in files)
    if (output.shards and is_piped) or (output.split and (is_piped or stem == STANDARD_STREAM)):
        raise SettingsError("--shards and --split need files to write to, not a pipe: give -o STEM")


def _kept_files(inputs: Inputs, output: Output, targets: Targets, trainer: Trainer) -> list[_File]:
    """The files that hold the kept pairs and their side files. This settles stem and format too."""
    given = output.stem or inputs.default_stem
    if given.endswith(("/", os.sep)):  # a folder, for the usual names
        usual = inputs.default_stem
        given += "clean" if usual == STANDARD_STREAM else os.path.basename(usual)
    kind = targets.format = _format(inputs, output, given)
    # `-o out.gz` asks for `out.de.gz`, and `-o out.tsv.gz` for that very file.
    stem, compression = split_compression(given)
    compressions = (compression, compression)
    if not compression:
        src, tgt = (_readable(suffix, trainer) for suffix in inputs.compressions)
        compressions = src, tgt
    if kind == "text":
        files = _text_files(inputs, output, stem, compressions)
        needs_stem = stem != STANDARD_STREAM or output.split  # which must have its lock
        if output.src and not output.stem and needs_stem and not is_stream(output.src):
            stem = naming.stem_of(output.src, output.tgt)
    else:
        if kind == "parquet":
            if compression:
                targets.notes.append(f"Parquet compresses itself, so {compression} was left off")
            compression, compressions = "", ("", "")
        if stem == STANDARD_STREAM:
            ending = ""
        elif format_of(given) == _read_back_as(kind):
            stem, ending = os.path.splitext(stem)
            ending += compression
        else:
            ending = (kind == inputs.format and inputs.own_extension) or _extension(kind)
            ending += compressions[0]
        files = [_File(Name(stem, "", ending), open_writer(kind, inputs.common_reader()))]
        if not inputs.keeps_columns and any(reader.layout.others for reader in inputs.readers):
            targets.notes.append("the inputs differ in their columns, so only the text was written")
    for path in (name.paths()[0] for name, _ in files if trainer.compressions):
        if (suffix := split_compression(path)[1]) != _readable(suffix, trainer):
            raise SettingsError(
                f"{trainer.name} cannot read {path}; the compression that it reads is "
                + " or ".join(trainer.compressions)
            )
    targets.stem, targets.columns = stem, [kind, *files[0].writer.side_columns()]
    as_read = kind == "jsonl" or kind == inputs.format == "parquet"
    targets.keeps_turns = kind == "chat" or (as_read and inputs.have_same_columns)
    side_files = _side_files(inputs, targets, [name.paths()[0] for name, _ in files])
    has_columns = kind not in ("text", "fast_align") and inputs.keeps_columns
    targets.has_documents = any(reader.options.documents is not None for reader in inputs.readers)
    targets.separates_documents = targets.has_documents and not all(
        reader.options.documents not in (None, "blank")
        and (has_columns if "document" in reader.role_columns else side_files)
        for reader in inputs.readers
    )
    return files + side_files


def _readable(compression: str, trainer: Trainer) -> str:
    """This compression, or else one that the trainer can read."""
    is_readable = compression in ("", *trainer.compressions)
    return compression if is_readable else next(iter(trainer.compressions), "")


def _format(inputs: Inputs, output: Output, stem: str) -> OutputFormat:
    """As asked for, or as the stem's extension says, or as it was read, or else text."""
    if output.src or output.tgt or inputs.is_one_sided:
        if output.format not in (None, "text"):
            raise SettingsError(f"--out-src, --out-tgt and --mono write text, not {output.format}")
        return "text"
    named = format_of(stem) if output.stem else None
    if named == _read_back_as(inputs.format):  # a chat stays one in `out.jsonl`
        named = inputs.format
    if named and not output.format and named not in _WRITABLE:
        raise SettingsError(f"{named} cannot be written; the choices are: {', '.join(_WRITABLE)}")
    kind = output.format or named or inputs.format
    if kind in _WRITABLE and (kind != "text" or output.format):
        return cast(OutputFormat, kind)
    return "tsv" if stem == STANDARD_STREAM else "text"


def _extension(kind: str) -> str:
    return {"chat": ".jsonl", "fast_align": ".txt"}.get(kind, f".{kind}")


def _read_back_as(kind: str) -> str:
    """The format that a file's name stands for, if it holds this one."""
    return "jsonl" if kind == "chat" else kind


def _text_files(
    inputs: Inputs, output: Output, stem: str, compressions: tuple[str, str]
) -> list[_File]:
    given = [output.src, output.tgt]
    if inputs.is_one_sided:
        if output.tgt:
            raise SettingsError("--mono has no target to write; name its file with --out-src")
        given = [output.src or (stem if stem == STANDARD_STREAM else None)]
    if stem == STANDARD_STREAM and not all(given):
        raise SettingsError("two text files need -o STEM, or both --out-src and --out-tgt")
    endings = map(str.__add__, inputs.text_extensions, compressions)
    return [
        _File(Name.of(path) if path else Name(stem, "", ending), TextWriter(side))
        for side, (path, ending) in enumerate(zip(given, endings, strict=True))
    ]


def _side_files(inputs: Inputs, targets: Targets, taken: list[str]) -> list[_File]:
    paths, stem = inputs.readers[0].options.side_files, targets.stem
    if any(len(reader.options.side_files) != len(paths) for reader in inputs.readers):
        targets.notes.append("the corpora differ in their side files, so none was written")
        return []
    if paths and stem == STANDARD_STREAM:
        raise SettingsError("--side-file needs -o STEM, to name its output")
    suffixes = enumerate(naming.side_file_suffixes(paths, taken))
    return [
        _File(Name.of(stem + suffix, stem), SideFileWriter(number)) for number, suffix in suffixes
    ]
