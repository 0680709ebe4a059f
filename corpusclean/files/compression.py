"""gzip, bzip2, xz and zstd. Each library is imported on use, as most jobs need none."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import IO, Any

from corpusclean.files.pieces import as_stream

_MAGIC_NUMBERS = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    ".xz": rb"\xfd7zXZ\0",
    ".zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # pzstd starts with a skippable frame
}
_PIECE_BYTES, _UNPACKED_BYTES = 1 << 16, 1 << 20


def split_compression(path: str) -> tuple[str, str]:
    """`train.de.gz` as `train.de` and `.gz`."""
    base, suffix = os.path.splitext(path)
    return (base, suffix.lower()) if suffix.lower() in _MAGIC_NUMBERS else (path, "")


def compressed(data: bytes, path: str) -> bytes:
    """`data` compressed as the name says. Such pieces, end to end, are a valid file."""
    suffix = split_compression(path)[1]
    if not suffix:
        return data
    if suffix == ".zst":
        # `zstandard.decompress` reads one frame and ignores the rest, but it fails on a frame that
        # does not state its size.
        flags = zstd().CompressionParameter
        options = {flags.checksum_flag: True, flags.content_size_flag: False}
        return bytes(zstd().compress(data, options=options))
    piece = io.BytesIO()
    with _xopen(piece, "wb", suffix) as stream:
        stream.write(data)
    return piece.getvalue()


def decompressing(file: io.BufferedReader, path: str) -> IO[bytes]:
    """The data in a file, by its first bytes or else its name. For plain data, the file itself."""
    head = file.peek(10)
    found = (suffix for suffix, magic in _MAGIC_NUMBERS.items() if re.match(magic, head))
    suffix = next(found, split_compression(path)[1])
    if suffix == ".bz2":
        import bz2

        return as_stream(_every_stream(file, bz2.BZ2Decompressor))
    if suffix == ".xz":
        import lzma

        return as_stream(_every_stream(file, lzma.LZMADecompressor))
    return _xopen(file, "rb", suffix) if suffix else file


def zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def _xopen(file: Any, mode: Any, suffix: str) -> IO[bytes]:
    from xopen import xopen

    stream: IO[bytes] = xopen(file, mode, threads=0, format=suffix[1:])
    return stream


def _every_stream(file: IO[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """The data of a bzip2 or xz file, with only zeros allowed between and after its streams.

    Python's own readers take a damaged stream, or padding, for the end of the file.
    """
    decompressor = new_decompressor()
    while piece := file.read(_PIECE_BYTES):
        while piece or not (decompressor.eof or decompressor.needs_input):
            if decompressor.eof:
                if not (piece := piece.lstrip(b"\0")):
                    break
                decompressor = new_decompressor()
            yield decompressor.decompress(piece, _UNPACKED_BYTES)
            piece = decompressor.unused_data if decompressor.eof else b""
    if not decompressor.eof:
        raise EOFError
