"""Files inside a zip, which are read in place and named as if it were a folder: `a.zip/b.de`."""

import os
import re
from typing import IO


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def split_member(path: str) -> tuple[str, str]:
    """The file on disk, and the name inside it if that is a zip."""
    for found in re.finditer(r"(?i)\.zip/", path):
        if os.path.isfile(archive := path[: found.end() - 1]):
            return archive, path[found.end() :]
    return path, ""


def members(archive: str) -> list[str]:
    """The paths of a zip's files, less the hidden ones that desktops add."""
    from zipfile import ZipFile

    with ZipFile(archive) as opened:
        names = dict.fromkeys(opened.namelist())
    hidden = re.compile(r"(^|/)(\.[^/.]|__MACOSX/)|/$")
    return [f"{archive}/{name}" for name in names if not hidden.search(name)]


def open_member(archive: str, name: str) -> tuple[IO[bytes], int]:
    """A zip's member, and its size."""
    from zipfile import ZipFile

    with ZipFile(archive) as opened:  # the file stays open until the member is closed
        if name not in opened.namelist():
            raise FileNotFoundError(0, "the zip has no such member")
        member = opened.getinfo(name)
        if member.flag_bits & 1:
            raise PermissionError(0, "it needs a password, so unpack it first")
        return opened.open(member), member.file_size
