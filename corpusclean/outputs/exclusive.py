"""Keeps a second run out of a stem or a cache. The system lets go when a process dies."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from corpusclean.errors import OutputError
from corpusclean.files.streams import writing

_taken: set[str] = set()  # a POSIX lock does not keep out its own process's threads


@contextmanager
def exclusively(path: str, what: str) -> Iterator[None]:
    """Hold a lock on a file, which is made for that and then removed."""
    path = os.path.realpath(path)
    busy = OutputError(f"another run is using {what}; wait for it to end, or choose another name")
    if path in _taken:
        raise busy
    _taken.add(path)
    try:
        with writing(what):
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
        try:
            if not _lock(descriptor, path):
                raise busy
        except BaseException:
            os.close(descriptor)
            raise
        try:
            yield
        finally:
            _release(descriptor, path)
    finally:
        _taken.remove(path)


def _lock(descriptor: int, path: str) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            # Unlike flock, this is not inherited by workers, which may outlive a killed run.
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have removed the file since it was opened.
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except OSError as error:
        # Some network disks have no locks, and must still be usable.
        return error.errno in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def _release(descriptor: int, path: str) -> None:
    if sys.platform == "win32":  # which removes no open file
        os.close(descriptor)
    with suppress(OSError):
        os.unlink(path)
    if sys.platform != "win32":
        os.close(descriptor)
