"""Opening files, whatever their compression, and turning their failures into our errors."""

import io
import lzma
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from xopen import xopen

from corpusclean.errors import CorpusCleanError, InputError, OutputError

STANDARD_STREAM = "-"
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def split_compression(path: str) -> tuple[str, str]:
    """`train.de.gz` as `train.de` and `.gz`."""
    base, suffix = os.path.splitext(path)
    return (base, suffix.lower()) if suffix.lower() in COMPRESSIONS else (path, "")


def is_stream(path: str) -> bool:
    """Whether a path is a pipe, a device or an inherited descriptor: it has no second chance."""
    if path in (STANDARD_STREAM, "/dev/stdin", "/dev/stdout", "/dev/stderr"):
        return True
    if path.startswith(("/dev/fd/", "/proc/self/fd/")):
        return True
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def shown(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Each decompressor has exceptions of its own, so catch them all, around nothing but a read."""
    try:
        yield
    except (CorpusCleanError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error)
        if isinstance(error, UnicodeError):
            cause = f"it is not in the encoding that --encoding names ({error})"
        elif isinstance(error, EOFError):
            cause = "the compressed data is cut short"
        elif (suffix := split_compression(path)[1]) and not getattr(error, "errno", None):
            cause = f"it is corrupt, or not a {suffix} file as its name says ({cause})"
        raise InputError(f"cannot read {shown(path)}: {cause}") from error


@contextmanager
def writing(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(f"cannot write {path}: {cause}") from error


class Source:
    """An input file, read as decompressed UTF-8."""

    def __init__(self, path: str, encoding: str = "utf-8", offset: int = 0) -> None:
        self.path = path
        with reading(path), ExitStack() as stack:
            name: Any = sys.stdin.fileno() if path == STANDARD_STREAM else path
            self._file = stack.enter_context(open(name, "rb", closefd=path != STANDARD_STREAM))
            self._size = None if is_stream(path) else os.fstat(self._file.fileno()).st_size
            stream: IO[Any] = stack.enter_context(xopen(self._file, "rb", threads=0))
            self.is_plain = stream is self._file and encoding == "utf-8" and not is_stream(path)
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

    @property
    def share_read(self) -> float | None:
        return self._file.tell() / self._size if self._size else None


def _as_utf8(data: str | bytes) -> bytes:
    return data.encode(errors="surrogatepass") if isinstance(data, str) else data


@contextmanager
def open_output(path: str) -> Iterator[IO[bytes]]:
    """A file to write, compressed as its name says."""
    name: Any = sys.stdout.fileno() if path == STANDARD_STREAM else path
    # Appending leaves alone what `>>` or an earlier command put behind /dev/stdout.
    mode = "ab" if is_stream(path) else "wb"
    with (
        open(name, mode, closefd=path != STANDARD_STREAM) as file,
        xopen(file, "wb", threads=0) as stream,
    ):
        yield stream
