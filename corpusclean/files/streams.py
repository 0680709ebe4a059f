"""Opening files, whatever their compression, and turning their failures into our errors."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import IO, Any

from corpusclean.errors import CorpusCleanError, InputError, OutputError, SettingsError
from corpusclean.files.addresses import without_secrets
from corpusclean.files.archives import archive_ending, open_member, split_member
from corpusclean.files.compression import decompressing, split_compression
from corpusclean.files.pipes import STANDARD_STREAM as STANDARD_STREAM
from corpusclean.files.pipes import PipeFile


def check_path(path: str) -> None:
    """Refuse what no file can be called, as a configuration or a program may give it."""
    if "\0" in path:
        raise SettingsError(f"the path {shown(path)!r} holds a NUL character")


def is_stream(path: str) -> bool:
    """Whether a path is a pipe, a device or an inherited descriptor: it has no second chance."""
    check_path(path)
    if path in (STANDARD_STREAM, "/dev/stdin", "/dev/stdout", "/dev/stderr"):
        return True
    # On Windows, to ask about a named pipe is to connect to it, and its writer may allow that once.
    if path.lower().replace("\\", "/").startswith(("/dev/fd/", "/proc/self/fd/", "//./pipe/")):
        return True
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def shown(path: str) -> str:
    """A file as the user knows it: a download by its address, and that without secrets."""
    return "standard input" if path == STANDARD_STREAM else str(without_secrets(path))


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Each decompressor has exceptions of its own, so catch them all, around nothing but a read."""
    check_path(path)
    try:
        yield
    except (CorpusCleanError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error)
        suffix = archive_ending(split_member(path)[0]) or split_compression(path)[1]
        if isinstance(error, UnicodeError):
            cause = f"it is not in the encoding that --encoding names ({error})"
        elif isinstance(error, EOFError):
            cause = "the compressed data is cut short"
        elif isinstance(error, NotImplementedError):
            cause = f"{cause[:1].lower()}{cause[1:]}, so unpack it first"
        elif suffix and getattr(error, "errno", None) is None:
            cause = f"it is corrupt, or not a {suffix} file as its name says ({cause})"
        raise InputError(f"cannot read {shown(path)}: {cause}") from error


@contextmanager
def writing(path: str) -> Iterator[None]:
    check_path(path)
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


def open_input(path: str, peeking: bool = False) -> tuple[io.BufferedReader, int | None]:
    """A file, a pipe or an archive's member as it is, and its size if it has one."""
    if is_stream(path):
        return io.BufferedReader(PipeFile(path, peeking)), None
    archive, member = split_member(path)
    file: Any
    file, size = open_member(archive, member) if member else (io.FileIO(path), None)
    return io.BufferedReader(file), size if member else os.fstat(file.fileno()).st_size


class InputFile:
    """An input file, read as decompressed UTF-8. `peeking` leaves an open pipe unread."""

    def __init__(
        self, path: str, encoding: str = "utf-8", offset: int = 0, peeking: bool = False
    ) -> None:
        self.path = path
        with reading(path), ExitStack() as stack:
            self._file, self._size = open_input(path, peeking)
            stack.enter_context(self._file)
            stream: IO[Any] = stack.enter_context(decompressing(self._file, path))
            on_disk = isinstance(self._file.raw, io.FileIO)
            self.is_plain = on_disk and stream is self._file and encoding == "utf-8"
            """Whether an offset in the text is an offset in the file."""
            if offset:
                stream.seek(offset)
            if encoding != "utf-8":
                # An undecodable byte becomes a lone surrogate, and so an `invalid_utf8` pair.
                stream = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="\n")
            self._stream = stream
            self.close = stack.pop_all().close

    def read(self, size: int) -> bytes:
        with reading(self.path):
            return _as_utf8(self._stream.read(size))

    def readline(self, size: int) -> bytes:
        with reading(self.path):
            return _as_utf8(self._stream.readline(size))

    def pieces(self, size: int) -> Iterator[bytes]:
        return iter(lambda: self.read(size), b"")

    @property
    def share_read(self) -> float | None:
        return self._file.tell() / self._size if self._size else None


def _as_utf8(data: str | bytes) -> bytes:
    return data.encode(errors="surrogatepass") if isinstance(data, str) else data


def first_bytes(path: str, size: int, encoding: str = "utf-8") -> bytes:
    """The start of a file's text. A pipe must be held open, as a `Corpus` holds its own."""
    with closing(InputFile(path, encoding, peeking=True)) as source:
        return source.read(size)


def open_raw_output(path: str) -> IO[bytes]:
    """A file to write bytes to as they are: `compressed` makes those that its name asks for."""
    name: Any = sys.stdout.fileno() if path == STANDARD_STREAM else path
    # Appending leaves alone what `>>` or an earlier command put behind /dev/stdout.
    return open(name, "ab" if is_stream(path) else "wb", closefd=path != STANDARD_STREAM)
