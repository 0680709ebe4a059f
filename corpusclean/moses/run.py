"""The script's files: which it reads, and what it writes."""

import codecs
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

from corpusclean.batch import Batch
from corpusclean.corpus.sinks import open_sink
from corpusclean.errors import SettingsError
from corpusclean.files.staging import Staging
from corpusclean.files.streams import split_compression
from corpusclean.formats.base import Sink, Writer
from corpusclean.formats.input import Input
from corpusclean.formats.text import TextReader, TextWriter
from corpusclean.moses.arguments import Arguments
from corpusclean.moses.stages import script_steps
from corpusclean.report.tally import Tally
from corpusclean.run.engine import Engine
from corpusclean.run.job import Job
from corpusclean.run.local import available_cores, outcomes

_PERL_ESCAPES = "corpusclean.perl"


class _ScriptReader(TextReader):
    diagnose = False  # to the script, a file with only CRs is one good line

    def _check_ends(self, rests: list[tuple[int, bool]], rows: int) -> None:
        super()._check_ends([(count, not count) for count, _ in rests], rows)


def _perl_escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return f"\\x{{{ord(error.object[error.start]):04x}}}", error.start + 1


@dataclass(frozen=True)
class _EncodingWriter(TextWriter):
    encoding: str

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
        return "\n".join([*map(str, (kept.rows + kept.ledger.first_line).tolist()), ""]).encode()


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

    tally = Tally()
    with Staging(outputs, [first, second]) as staging, ExitStack() as stack:
        chunks = _ScriptReader((first, second), options, (None, None)).chunks()
        head = list(islice(chunks, 1))
        factored = any(b"|" in raw.data.partition(b"\n")[0] for chunk in head for raw in chunk.rows)
        job = Job(Engine(script_steps(arguments, (first, second), factored)), tuple(writers))
        sinks = [
            stack.enter_context(open_sink(staging.place(path), path, writer))
            for path, writer in zip(outputs, writers, strict=True)
        ]
        results = outcomes(job, chain(head, chunks), available_cores())
        for outcome in stack.enter_context(closing(results)):
            tally.add(outcome.totals.tally)
            for write, rendered in zip(sinks, outcome.rendered, strict=True):
                write(rendered)
    return tally
