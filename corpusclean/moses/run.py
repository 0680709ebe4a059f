"""The script's files: which it reads, and what it writes."""

import codecs
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import IO

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.files.compression import split_compression
from corpusclean.files.line_reader import MAX_LINE_BYTES
from corpusclean.files.pipes import open_pipe
from corpusclean.files.streams import first_bytes, is_stream
from corpusclean.formats.base import LinesReader, Sink, Writer
from corpusclean.formats.input import Input
from corpusclean.formats.spec import InputSpec
from corpusclean.formats.text import TextLayout, TextWriter
from corpusclean.moses.arguments import Arguments
from corpusclean.moses.stages import script_steps
from corpusclean.outputs.commit import Commit, check_outputs
from corpusclean.outputs.targets import Target
from corpusclean.report.tally import Tally
from corpusclean.run.corpus import NamedCorpus, UnreadParts
from corpusclean.run.engine import Engine, Step
from corpusclean.run.execution import Execution
from corpusclean.run.storage.key import Versions
from corpusclean.run.storage.spill import Scratch
from corpusclean.run.totals import Totals
from corpusclean.run.writing.rendering import Routing, write
from corpusclean.text.lines import decimals

_PERL_ESCAPES = "corpusclean.perl"


class _ScriptReader(LinesReader):
    diagnose = False  # to the script, a file with only CRs is one good line

    def _check_ends(self, rests: list[tuple[int, bool]], rows: int) -> None:
        super()._check_ends([(count, not count) for count, _ in rests], rows)


def _perl_escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return f"\\x{{{ord(error.object[error.start]):04x}}}", error.start + 1


@dataclass(frozen=True)
class _EncodingWriter(TextWriter):
    encoding: str
    concatenates = False

    @contextmanager
    def sink(self, stream: IO[bytes]) -> Iterator[Sink]:
        codecs.register_error(_PERL_ESCAPES, _perl_escape)
        # Perl writes these big-endian, after a mark.
        marked = self.encoding in ("utf-16", "utf-32")
        encoder = codecs.getincrementalencoder(self.encoding + "-be" * marked)(_PERL_ESCAPES)
        mark = "\ufeff" * marked

        def write(rendered: bytes) -> None:
            nonlocal mark
            if rendered:
                stream.write(encoder.encode(mark + rendered.decode()))
                mark = ""

        yield write


class _LineNumberWriter(Writer):
    def render(self, kept: Batch) -> bytes:
        return decimals(kept.line_numbers).tobytes()


def _input(name: str) -> str:
    return f"{name}.gz" if not os.path.exists(name) and os.path.exists(f"{name}.gz") else name


def run(arguments: Arguments) -> Tally:
    if arguments.languages[0] == arguments.languages[1]:
        raise SettingsError("the two languages are the same")
    outputs = [f"{arguments.output}.{language}" for language in arguments.languages]
    if any(split_compression(output)[1] for output in outputs):
        raise SettingsError("give the languages without .gz; compressed input is found without it")
    first, second = (_input(f"{arguments.corpus}.{language}") for language in arguments.languages)
    options = Input(encoding=arguments.encoding)
    encoding = options.encodings[0]
    writers: list[Writer] = [
        TextWriter(side) if encoding == "utf-8" else _EncodingWriter(side, encoding)
        for side in (0, 1)
    ]
    if arguments.retained:
        outputs.append(arguments.retained)
        writers.append(_LineNumberWriter())

    check_outputs(outputs, [first, second])
    commit, versions = Commit(arguments.output, outputs, sync=True), Versions([first, second])
    with commit.opened(), closing(Scratch()) as scratch, ExitStack() as stack:
        _held_open = [open_pipe(path) for path in (first, second) if is_stream(path)]
        reader = _ScriptReader(InputSpec("text", (first, second), options, layout=TextLayout()))
        factored = any(b"|" in _first_line(path, encoding) for path in (first, second))
        engine = Engine(tuple(map(Step, script_steps(arguments, (first, second), factored))))
        targets = [Target([path], writer) for path, writer in zip(outputs, writers, strict=True)]
        corpus = NamedCorpus(None, [reader])
        executor = Execution(jobs=None).executor(stack, [[first, second]])
        executor.share(judge := engine.judge)
        parts = (part.then(judge) for part in UnreadParts(corpus, executor, scratch).find_ranges())
        write(parts, Routing([targets]), commit, totals := Totals(), executor, scratch)
        versions.check()
        commit.finish()
    return totals.overall()


def _first_line(path: str, encoding: str) -> bytes:
    return first_bytes(path, MAX_LINE_BYTES, encoding).partition(b"\n")[0]
