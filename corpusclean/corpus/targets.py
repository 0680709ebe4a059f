"""Which files a run writes, under what names, and with which writers."""

import os
import re
from dataclasses import dataclass, field

from corpusclean.batch import Batch
from corpusclean.corpus.corpus import Corpus
from corpusclean.corpus.output import Output
from corpusclean.errors import SettingsError
from corpusclean.files.streams import STANDARD_STREAM, is_stream, split_compression
from corpusclean.formats.base import Writer
from corpusclean.formats.catalog import extension, format_of, open_writer
from corpusclean.formats.input import Format
from corpusclean.formats.text import SideFileWriter, TextWriter
from corpusclean.report.rejections import rejection_lines, score_lines


class RejectionsWriter(Writer):
    def render(self, kept: Batch) -> bytes:
        return rejection_lines(kept.ledger)


class ScoresWriter(Writer):
    def render(self, kept: Batch) -> bytes:
        return score_lines(kept.ledger)


@dataclass(frozen=True)
class Target:
    """A file that is written batch by batch."""

    path: str
    writer: Writer
    shards: int | None = None

    @property
    def paths(self) -> list[str]:
        if self.shards is None:
            return [self.path]
        before, after = self._around_number()
        digits = max(3, len(str(self.shards - 1)))
        return [f"{before}.{number:0{digits}}{after}" for number in range(self.shards)]

    def stale_shards(self) -> list[str]:
        """The files that an earlier run with more shards left."""
        if self.shards is None:
            return []
        before, after = self._around_number()
        folder, name = os.path.split(before)
        pattern = re.compile(rf"{re.escape(name)}\.[0-9]{{3,}}{re.escape(after)}")
        found = filter(pattern.fullmatch, os.listdir(folder or "."))
        return sorted({os.path.join(folder, name) for name in found} - set(self.paths))

    def _around_number(self) -> tuple[str, str]:
        base, compression = split_compression(self.path)
        before, kind = os.path.splitext(base)
        return before, kind + compression


@dataclass
class Targets:
    streamed: list[Target] = field(default_factory=list)
    kept_files: list[str] = field(default_factory=list)
    score_model: str | None = None
    html: str | None = None
    report: str | None = None
    wants_examples: bool = False

    @property
    def paths(self) -> list[str]:
        """In the order to put them in place: the report marks a finished run, so it is last."""
        last = [path for path in (self.score_model, self.html, self.report) if path]
        return [*(path for target in self.streamed for path in target.paths), *last]


def plan_targets(corpus: Corpus, output: Output) -> Targets:
    targets = Targets(score_model=output.score_model, html=output.html, report=output.report)
    targets.wants_examples = output.check or bool(output.html)
    rejected = output.rejected
    if not output.check:
        stem = _add_kept(targets, corpus, output)
        targets.kept_files = [path for target in targets.streamed for path in target.paths]
        if stem != STANDARD_STREAM:
            targets.report = output.report or f"{stem}.report.json"
            rejected = rejected or f"{stem}.rejected.jsonl"
    if rejected:
        targets.streamed.append(Target(rejected, RejectionsWriter()))
    if output.scores:
        targets.streamed.append(Target(output.scores, ScoresWriter()))
    return targets


def _add_kept(targets: Targets, corpus: Corpus, output: Output) -> str:
    """Add the files that hold the kept pairs. Returns the stem for the report."""
    files = corpus.groups[0]
    stem = output.stem or _default_stem(corpus)
    if stem.endswith(("/", os.sep)):
        stem += "clean" if is_stream(files[0]) else os.path.basename(_default_stem(corpus))
    compressions = [split_compression(path)[1] for path in (files[0], files[-1])]
    kind, suffix = _format(corpus, output, stem), None
    if format_of(stem) == kind:  # `-o out.tsv.gz` means that very file
        suffix, compressions[0] = extension(stem), split_compression(stem)[1]
        stem = os.path.splitext(split_compression(stem)[0])[0]
    elif compression := split_compression(stem)[1]:  # `-o out.gz` asks for `out.de.gz`
        stem, compressions = split_compression(stem)[0], [compression] * 2

    kept: list[tuple[str, Writer]] = []
    if kind == "text":
        extensions = _side_extensions(corpus)
        for side, given in enumerate((output.src, output.tgt)):
            if not given and stem == STANDARD_STREAM:
                raise SettingsError("two text files need -o STEM, or both --out-src and --out-tgt")
            kept.append((given or stem + extensions[side] + compressions[side], TextWriter(side)))
        if not output.stem and output.src and not is_stream(output.src):
            stem = stem if stem == STANDARD_STREAM else _stem_of(output.src, output.tgt or "")
    elif stem == STANDARD_STREAM:
        kept.append((stem, _writer(kind, corpus)))
    else:
        suffix = suffix or (extension(files[0]) if kind == corpus.format else "") or f".{kind}"
        compression = "" if kind == "parquet" else compressions[0]
        kept.append((stem + suffix + compression, _writer(kind, corpus)))

    side_files = corpus.readers[0].options.side_files
    if side_files and stem == STANDARD_STREAM:
        raise SettingsError("--side-file needs -o STEM, to name its output")
    for number in range(len(side_files)):
        kept.append((stem + _side_file_suffix(number, side_files, kept), SideFileWriter(number)))
    if output.shards and any(is_stream(path) for path, _ in kept):
        raise SettingsError("--shards needs files to write to, not a pipe: give -o STEM")
    targets.streamed += [Target(path, writer, output.shards) for path, writer in kept]
    return stem


def _format(corpus: Corpus, output: Output, stem: str) -> Format:
    if output.src or output.tgt:
        if output.format not in (None, "text"):
            raise SettingsError(f"--out-src and --out-tgt are text files, not {output.format}")
        return "text"
    if stem == STANDARD_STREAM and corpus.format == "text":
        return output.format or "tsv"
    return output.format or (format_of(stem) if output.stem else None) or corpus.format


def _told_apart(src: str, tgt: str) -> bool:
    return bool(extension(src) and extension(tgt)) and extension(src) != extension(tgt)


def _stem_of(src: str, tgt: str) -> str:
    base = split_compression(src)[0]
    return os.path.splitext(base)[0] if _told_apart(src, tgt) else base


def _default_stem(corpus: Corpus) -> str:
    files = corpus.groups[0]
    if files == (STANDARD_STREAM,):
        return STANDARD_STREAM
    if len(corpus.groups) > 1 or is_stream(files[0]):
        return "clean"
    if len(files) == 2 and not _told_apart(*files):
        return os.path.join(os.path.dirname(files[0]), "clean")
    return os.path.splitext(split_compression(files[0])[0])[0] + ".clean"


def _side_extensions(corpus: Corpus) -> tuple[str, str]:
    if corpus.format == "text":
        src, tgt = corpus.groups[0]
        return (extension(src), extension(tgt)) if _told_apart(src, tgt) else (".src", ".tgt")
    src_lang, tgt_lang = corpus.languages
    # A tag from a file is not trusted to be a safe file name.
    if src_lang != tgt_lang and all(re.fullmatch(r"[\w-]+", tag or "") for tag in corpus.languages):
        return f".{src_lang}", f".{tgt_lang}"
    return ".src", ".tgt"


def _side_file_suffix(number: int, paths: tuple[str, ...], kept: list[tuple[str, Writer]]) -> str:
    """Its own extension if that is free, or else its whole name."""
    path = paths[number]
    taken = [extension(other) for other in (*paths[:number], *paths[number + 1 :])]
    taken += [extension(other) for other, _ in kept]
    if extension(path) and extension(path) not in taken:
        return extension(path) + split_compression(path)[1]
    return f".side{number + 1}" if is_stream(path) else "." + os.path.basename(path)


def _writer(kind: Format, corpus: Corpus) -> Writer:
    return open_writer(kind, corpus.readers[0])  # type: ignore[arg-type]
