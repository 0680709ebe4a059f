"""Files inside a zip or a tar, which are named as if it were a folder: `a.zip/b.de`.

A member's name is only ever looked up. No file is made or opened under it.
"""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import IO, Any

from corpusclean.errors import OutputError
from corpusclean.files.compression import decompressing, zstd

MAX_MEMBERS = 100_000
MAX_RATIO, ALWAYS_UNPACKED_BYTES = 200, 1 << 30
"""Text packs to between a third and a thirtieth of its size."""

ARCHIVE_ENDING = r"\.(zip|tar(\.(gz|bz2|xz|zst))?|t(gz|bz2?|xz|zst))"
_ADDED_BY_DESKTOPS = r"(?i)(^|/)(\.|__MACOSX/|(desktop\.ini|thumbs\.db)$)"
_DEVICE_ON_WINDOWS = r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)"  # with any extension
_PIECE_BYTES = 1 << 20
_MAX_HEADER_BYTES = 1 << 15  # of a tar member's long name and attributes

_Opener = Callable[[], tuple[IO[bytes], int]]


class NotReadError(NotImplementedError):
    """Why a sound archive is not read. zipfile raises the base class for an unknown method."""


def archive_ending(path: str) -> str:
    """Such as `.zip` or `.tar.gz`, and nothing for any other file."""
    found = re.search(f"(?i){ARCHIVE_ENDING}$", path)
    return found[0].lower() if found else ""


def split_member(path: str) -> tuple[str, str]:
    """The file on disk, and the name inside it if that is an archive."""
    for found in re.finditer(rf"(?i){ARCHIVE_ENDING}[/\\]", path):
        if os.path.isfile(archive := path[: found.end() - 1]):
            return archive, path[found.end() :]
    return path, ""


def members(archive: str) -> list[str]:
    """The paths of an archive's files, less the hidden ones."""
    names = _index(archive)
    return [f"{archive}/{name}" for name in names if not re.search(_ADDED_BY_DESKTOPS, name)]


def open_member(archive: str, name: str) -> tuple[IO[bytes], int]:
    """An archive's member, and its size."""
    if not (opener := _index(archive).get(tidy_name(name))):
        raise FileNotFoundError(0, "the archive has no such member")
    return opener()


def tidy_name(name: str) -> str:
    """With forward slashes, and nothing that would lead out of the archive if taken for a path."""
    parts = (part for part in re.split(r"[/\\]", name) if part not in ("", "."))
    return "/".join("__" if part == ".." else part.replace("\0", "_") for part in parts)


def file_name(name: str) -> str:
    """The last part of a name from elsewhere, such that any system can give it to a file."""
    name = re.sub(r'[\0-\x1f<>:"|?*]', "_", tidy_name(name).rpartition("/")[2])
    return f"_{name}" if sys.platform == "win32" and re.match(_DEVICE_ON_WINDOWS, name) else name


def _index(archive: str) -> dict[str, _Opener]:
    status = os.stat(archive)
    return _read_index(archive, status.st_size, status.st_ino, status.st_mtime_ns)


@lru_cache(maxsize=64)  # or the time would grow with the square of the number of members
def _read_index(archive: str, size: int, *version: int) -> dict[str, _Opener]:
    def check_limits(count: int, unpacked: int) -> None:
        if count > MAX_MEMBERS:
            raise NotReadError(f"it has over {MAX_MEMBERS:,} members")
        if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_RATIO * size):
            raise NotReadError(f"it unpacks to over {MAX_RATIO} times its size")

    whole = _Slice(_SharedFile(io.FileIO(archive)), 0, size)
    read = _zip_members if archive_ending(archive) == ".zip" else _tar_members
    return dict(read(whole, check_limits))


def _zip_members(whole: Any, check_limits: Callable[..., None]) -> Iterator[tuple[str, _Opener]]:
    from zipfile import ZipFile, ZipInfo

    def opened(member: ZipInfo) -> tuple[IO[bytes], int]:
        if member.flag_bits & 1:
            raise PermissionError(0, "it needs a password, so unpack it first")
        return archive.open(member), member.file_size

    archive = ZipFile(whole)
    check_limits(len(archive.filelist), sum(member.file_size for member in archive.filelist))
    for member in archive.filelist:
        if not member.filename.endswith(("/", "\\")):
            yield tidy_name(member.filename), partial(opened, member)


def _tar_members(whole: Any, check_limits: Callable[..., None]) -> Iterator[tuple[str, _Opener]]:
    """A compressed tar can be read only from its start, so its members are packed again, each on
    its own, in one temporary file."""
    import posixpath
    import tarfile
    import tempfile

    class Header(tarfile.TarInfo):
        @classmethod
        def fromtarfile(cls, tar: Any) -> Any:
            try:
                return super().fromtarfile(tar)
            except tarfile.HeaderError as error:
                if type(error).__name__ == "EOFHeaderError":
                    raise
                raise tarfile.ReadError(error) from error  # tarfile would take it for the end

        def _proc_member(self, tar: Any) -> Any:
            check_limits(len(tar.members), self.offset + self.size)
            if self.type in b"xXgLK" and self.size > _MAX_HEADER_BYTES:
                raise tarfile.ReadError("a header is too long")
            return super()._proc_member(tar)  # type: ignore[misc]

    file = io.BufferedReader(whole)
    stream = decompressing(file, "")
    copies = None if stream is file else _SharedFile(tempfile.TemporaryFile())  # noqa: SIM115
    found: dict[str, _Opener] = {}
    links: dict[str, str] = {}
    with tarfile.open(None, "r|" if copies else "r:", stream, tarinfo=Header) as tar:
        for member in tar:
            check_limits(len(tar.members), member.offset_data + member.size)  # type: ignore[attr-defined]
            name, size = tidy_name(member.name), member.size
            if member.issym() or member.islnk():
                folder = posixpath.dirname(name) if member.issym() else ""
                links[name] = posixpath.normpath(posixpath.join(folder, member.linkname))
            elif member.issparse():
                raise NotReadError(f"its member {name} is a sparse file")
            elif member.isfile() and copies:
                found[name] = partial(_opened, *copies.append_packed(tar.extractfile(member)), size)
            elif member.isfile():
                found[name] = partial(_opened, whole.file, member.offset_data, None, size)
        # A checksum comes last. And what follows the end would be passed over in silence.
        unpacked = tar.offset
        while rest := tar.fileobj.read(_PIECE_BYTES):
            check_limits(0, unpacked := unpacked + len(rest))
            if rest.strip(b"\0"):
                raise tarfile.ReadError("there is more after its end")
    yield from found.items()
    yield from ((name, found[linked]) for name, linked in links.items() if linked in found)


def _opened(file: "_SharedFile", start: int, packed_size: int | None, size: int) -> tuple[Any, int]:
    if packed_size is None:
        return _Slice(file, start, size), size
    return zstd().ZstdFile(_Slice(file, start, packed_size)), size


class _SharedFile:
    """A file that many readers use in turn, and which is closed when the last has gone."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __del__(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._file.close()

    def read(self, offset: int, size: int) -> bytes:
        if sys.platform != "win32":  # forked workers share the file's position
            return os.pread(self._file.fileno(), size, offset)
        self._file.seek(offset)
        return self._file.read(size)

    def append_packed(self, source: Any) -> tuple["_SharedFile", int, int]:
        start, packer = self._file.tell(), zstd().ZstdCompressor(level=1)
        while True:
            piece = source.read(_PIECE_BYTES)
            try:
                self._file.write(packer.compress(piece) if piece else packer.flush())
                self._file.flush()
            except OSError as error:
                cause = f"{error.strerror}; set TMPDIR to a folder with room for the archive"
                raise OutputError(f"cannot write a temporary file: {cause}") from error
            if not piece:
                return self, start, self._file.tell() - start


class _Slice(io.RawIOBase):
    def __init__(self, file: _SharedFile, start: int, size: int) -> None:
        self.file, self._start, self._size, self._position = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = max(0, min(len(buffer), self._size - self._position))
        data = self.file.read(self._start + self._position, size)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
