"""Which files a run writes, and with which writers."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast, get_args

from corpusclean.corpus import naming
from corpusclean.corpus.corpus import Corpus
from corpusclean.corpus.naming import Name
from corpusclean.corpus.output import Output
from corpusclean.corpus.splits import TRAIN
from corpusclean.corpus.writers import (
    LANGUAGE_FIELDS,
    ChangesWriter,
    ManyLanguagesLayout,
    OriginWriter,
    RejectionsWriter,
    ScoresWriter,
)
from corpusclean.errors import SettingsError
from corpusclean.files.compression import split_compression
from corpusclean.files.streams import STANDARD_STREAM, is_stream
from corpusclean.formats.base import Languages, Reader, Writer, keys_for
from corpusclean.formats.catalog import OutputFormat, extension, format_of, open_writer
from corpusclean.formats.chunk import Layout
from corpusclean.formats.input import Input
from corpusclean.formats.text import SideFileWriter, TextWriter

_ORIGIN = ".origin.tsv"
_EXTENSIONS = {"chat": ".jsonl", "fast_align": ".txt"}  # where it is not the format's name


class Target(NamedTuple):
    """What one writer makes: a file, or its shards."""

    paths: list[str]
    writer: Writer


@dataclass
class Targets:
    stem: str = STANDARD_STREAM
    format: OutputFormat | None = None
    splits: list[list[Target]] = field(default_factory=list)
    """For each split, training first: the files that have a row for each kept pair."""
    records: list[Target] = field(default_factory=list)
    """The files on what befell the pairs, such as the rejections."""
    artifacts: dict[str, str] = field(default_factory=dict)
    """The files that are written whole at the end, by their names in `Output`."""
    obsolete: list[str] = field(default_factory=list)
    """An earlier run's files that would look current beside the new ones."""
    notes: list[str] = field(default_factory=list)
    names_documents: bool = False
    """Whether a column or side file that tells the documents apart is written."""

    @property
    def kept_files(self) -> list[str]:
        return [path for split in self.splits for target in split for path in target.paths]

    @property
    def paths(self) -> list[str]:
        """In the order to put them in place: the report marks a finished run, so it is last."""
        records = (path for target in self.records for path in target.paths)
        return [*self.kept_files, *records, *self.artifacts.values()]


class Inputs(NamedTuple):
    """What the outputs depend on."""

    corpora: Mapping[str | None, Corpus]  # named only in a recipe
    languages: Languages | None  # None if they differ from row to row, or corpus to corpus

    @property
    def first(self) -> Corpus:
        return next(iter(self.corpora.values()))

    @property
    def is_recipe(self) -> bool:
        return None not in self.corpora

    @property
    def readers(self) -> list[Reader]:
        return [reader for corpus in self.corpora.values() for reader in corpus.readers]


def plan_targets(inputs: Inputs, output: Output, has_vocabulary: bool = False) -> Targets:
    targets = Targets()
    files = [] if output.check else _kept_files(inputs, output, targets)
    stem = None if targets.stem == STANDARD_STREAM else targets.stem
    if files and stem is None and (output.origin or has_vocabulary):
        raise SettingsError("--origin and --train-vocab need -o STEM, to name their files")
    if stem and (output.origin or inputs.is_recipe):
        files.append((Name(stem, "", _ORIGIN), OriginWriter(_origin_names(inputs))))
    if (output.shards or output.split) and any(is_stream(*name.paths()) for name, _ in files):
        raise SettingsError("--shards and --split need files to write to, not a pipe: give -o STEM")

    splits = [TRAIN, *(split.name for split in output.held_out)] if output.split else [None]
    for number, split in enumerate(splits):
        shards = None if number else output.shards  # a held-out set is small, and read whole
        targets.splits.append([Target(name.paths(split, shards), own) for name, own in files])
    records = (
        (output.rejected or (stem and f"{stem}.rejected.jsonl"), RejectionsWriter()),
        (output.scores, ScoresWriter()),
        (output.changes, ChangesWriter()),
    )
    targets.records = [Target([path], writer) for path, writer in records if path]
    artifacts = {
        "vocabulary": stem and has_vocabulary and f"{stem}.spm",
        "score_model": output.score_model,
        "html": output.html,
        "report": output.report or (stem and f"{stem}.report.json"),
    }
    targets.artifacts = {name: path for name, path in artifacts.items() if path}
    if stem:
        targets.obsolete = _obsolete([name for name, _ in files], targets, bool(output.shards))
    return targets


def _kept_files(inputs: Inputs, output: Output, targets: Targets) -> list[tuple[Name, Writer]]:
    """The files that hold the kept pairs and their side files. This settles stem and format too."""
    corpus = inputs.first
    stem = output.stem or ("clean" if inputs.is_recipe else naming.default_stem(corpus))
    if stem.endswith(("/", os.sep)):
        is_unnamed = inputs.is_recipe or is_stream(corpus.names[0])
        stem += "clean" if is_unnamed else os.path.basename(naming.default_stem(corpus))
    kind = targets.format = _format(inputs, output, stem)

    ends = (corpus.names[0], corpus.names[-1])
    compressions = ["" if inputs.is_recipe else split_compression(path)[1] for path in ends]
    is_as_read = kind == corpus.format and not inputs.is_recipe
    suffix = (is_as_read and extension(ends[0])) or _EXTENSIONS.get(kind, f".{kind}")
    if (
        is_as_read
        and format_of(ends[0]) == "jsonl"
        and suffix == ".json"
        and corpus.readers[0].format
    ):
        suffix = ".jsonl"  # an array is written back as lines
    if format_of(stem) and kind != "text" and _format_named(stem, kind):
        # `-o out.tsv.gz` means that very file.
        suffix, compressions = extension(stem), [split_compression(stem)[1]]
        stem = naming.without_extension(stem)
    elif compression := split_compression(stem)[1]:  # `-o out.gz` asks for `out.de.gz`
        stem, compressions = split_compression(stem)[0], [compression] * 2

    files: list[tuple[Name, Writer]]
    has_columns = False
    if kind == "text":
        files = _text_files(inputs, output, stem, compressions)
        if not output.stem and output.src and not is_stream(output.src) and stem != STANDARD_STREAM:
            stem = split_compression(output.src)[0]
            stem = os.path.splitext(stem)[0] if naming.told_apart(stem, output.tgt or "") else stem
    else:
        ending = "" if stem == STANDARD_STREAM else suffix + compressions[0] * (kind != "parquet")
        reader = _reader_for_rows(inputs, targets)
        files = [(Name(stem, "", ending), open_writer(kind, reader))]
        has_columns = kind != "fast_align" and reader is inputs.readers[0]
    targets.stem = stem
    side_files = _side_files(inputs, targets, [name.paths()[0] for name, _ in files])
    targets.names_documents = all(
        reader.options.documents not in (None, "blank")
        and (has_columns if "document" in reader.role_columns else side_files)
        for reader in inputs.readers
    )
    return files + side_files


def _format(inputs: Inputs, output: Output, stem: str) -> OutputFormat:
    own = inputs.first.format
    asked = output.format or (format_of(stem) if output.stem else None)
    if (output.src or output.tgt or inputs.first.options.mono) and output.format not in (
        None,
        "text",
    ):
        raise SettingsError(f"--out-src, --out-tgt and --mono write text, not {output.format}")
    if output.src or output.tgt or inputs.first.options.mono:
        return "text"
    if asked and asked not in get_args(OutputFormat):
        choices = ", ".join(get_args(OutputFormat))
        raise SettingsError(f"{asked} can be read but not written; the choices are: {choices}")
    if asked and not (asked == "jsonl" and own == "chat" and not output.format):
        return cast(OutputFormat, asked)
    if own in get_args(OutputFormat) and own != "text" and not inputs.is_recipe:
        return cast(OutputFormat, own)
    return "tsv" if stem == STANDARD_STREAM else "text"


def _format_named(stem: str, kind: OutputFormat) -> bool:
    return format_of(stem) == ("jsonl" if kind == "chat" else kind)


def _text_files(
    inputs: Inputs, output: Output, stem: str, compressions: list[str]
) -> list[tuple[Name, Writer]]:
    corpus = inputs.first
    extensions = naming.extensions_for(inputs.languages or (None, None))
    given = [output.src, output.tgt]
    if corpus.options.mono:
        if output.tgt:
            raise SettingsError("--mono has no target to write; name its file with --out-src")
        extensions = (extension(corpus.names[0]) or ".txt",) * 2
        given = [output.src or (stem if stem == STANDARD_STREAM else None)]
    elif len(corpus.names) == 2 and not inputs.is_recipe:
        src, tgt = corpus.names
        is_clear = naming.told_apart(src, tgt) and corpus.format == "text"
        extensions = (extension(src), extension(tgt)) if is_clear else extensions
        extensions = extensions if is_clear or corpus.format != "text" else (".src", ".tgt")
    if stem == STANDARD_STREAM and not all(given):
        raise SettingsError("two text files need -o STEM, or both --out-src and --out-tgt")
    return [
        (
            Name.of(path) if path else Name(stem, "", extensions[side] + compressions[side]),
            TextWriter(side),
        )
        for side, path in enumerate(given)
    ]


def _reader_for_rows(inputs: Inputs, targets: Targets) -> Reader:
    """The first reader if all have its columns. Otherwise one for what all rows have."""
    first, *others = inputs.readers
    is_mixed = inputs.languages is None and not all(r.has_many_languages for r in inputs.readers)
    if not is_mixed and all(reader.layout == first.layout for reader in others):
        return first
    if any(reader.layout.others for reader in inputs.readers):
        targets.notes.append("the inputs differ in their columns, so only the text was written")
    common = Reader((), Input(), inputs.languages or (None, None))
    common.layout = Layout(*keys_for(common.languages))
    if inputs.languages is None:
        common.has_many_languages = True
        common.layout = ManyLanguagesLayout(others=tuple((name,) for name in LANGUAGE_FIELDS))
    return common


def _side_files(inputs: Inputs, targets: Targets, taken: list[str]) -> list[tuple[Name, Writer]]:
    paths, stem = inputs.readers[0].options.side_files, targets.stem
    if any(len(reader.options.side_files) != len(paths) for reader in inputs.readers):
        targets.notes.append("the corpora differ in their side files, so none was written")
        return []
    if paths and stem == STANDARD_STREAM:
        raise SettingsError("--side-file needs -o STEM, to name its output")
    suffixes = enumerate(naming.side_file_suffixes(paths, taken))
    return [(Name.of(stem + suffix, stem), SideFileWriter(number)) for number, suffix in suffixes]


def _origin_names(inputs: Inputs) -> dict[str | None, tuple[str, str]]:
    return {
        name: (
            name or os.path.basename(naming.without_extension(corpus.names[0])),
            corpus.groups[0][0],
        )
        for name, corpus in inputs.corpora.items()
    }


def _obsolete(names: list[Name], targets: Targets, is_sharded: bool) -> list[str]:
    """Other shards, splits and origins under the same stem. A user's own files must stay."""
    earlier = naming.kept_files_in(targets.artifacts.get("report"))
    found = {path for name in names for path in name.relatives(earlier)}
    # An origin, a shard or a held-out set under this stem is stale in any format.
    folder, stem = os.path.split(targets.stem)
    is_split = any(name.startswith(f"{stem}.{TRAIN}.") for name in earlier)
    stale = re.compile(
        re.escape(stem) + (r"\..*" if is_split else r"\.([0-9]{3,}\..*|origin\.tsv)")
    )
    found |= {os.path.join(folder, name) for name in earlier if stale.fullmatch(name)}
    for target in targets.splits[0] if is_sharded else ():
        folder, first = os.path.split(target.paths[0])
        before, after = map(re.escape, re.split(r"\.0{3,}(?!.*\.000)", first))
        shards = filter(re.compile(rf"{before}\.[0-9]{{3,}}{after}").fullmatch, _listing(folder))
        found |= {os.path.join(folder, name) for name in shards}
    return sorted(found - set(targets.paths))


def _listing(folder: str) -> list[str]:
    return os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
