"""Input pipes, which can be looked into before they are read, and fed by a single writer.

A program such as `tee` or `awk` waits when one of its pipes is unopened or full, while we may be
waiting at another. So all are opened at once, and a wait at one takes in what the others have.
"""

import io
import os
import select
import stat
import sys
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

STANDARD_STREAM = "-"

_PIECE_BYTES = 1 << 16
_HELD_BYTES = 8 << 20
"""How far a pipe may run ahead. It is allowed as much again each time that another one stalls."""
_STALL_MILLISECONDS = 100

_open_pipes: "WeakValueDictionary[str, Pipe]" = WeakValueDictionary()


def open_pipe(path: str) -> "Pipe":
    """The one `Pipe` for this path, for as long as anything refers to it."""
    pipe = _open_pipes.get(path) or Pipe(path)
    _open_pipes[path] = pipe
    return pipe


class Pipe:
    def __init__(self, path: str) -> None:
        from tempfile import SpooledTemporaryFile

        self._path, self._ended = path, False
        self._backlog = SpooledTemporaryFile(2 * _HELD_BYTES)  # noqa: SIM115
        self._start = self._stop = 0  # of what is unread in the backlog
        if path == STANDARD_STREAM:
            self._file = io.FileIO(sys.stdin.fileno(), closefd=False)
        else:
            self._file = io.FileIO(path, opener=_open_without_waiting)

    def __del__(self) -> None:
        self._backlog.close()
        with suppress(AttributeError):  # it could not be opened
            self._file.close()

    def close(self) -> None:
        if _open_pipes.get(self._path) is self:
            del _open_pipes[self._path]
        self._backlog.close()
        self._file.close()

    def peek(self, offset: int, size: int) -> bytes:
        """Some of the unread bytes; none only at the end. Enough for a magic number."""
        while self._stop - self._start < offset + min(size, 16) and not self._ended:
            self._wait()
            self._take_in()
        self._backlog.seek(self._start + offset)
        return self._backlog.read(size)

    def read(self, size: int) -> bytes:
        data = self.peek(0, size)
        self._start += len(data)
        unread = self._stop - self._start
        if self._start >= unread and unread <= _HELD_BYTES:
            rest = self._backlog.read()
            self._backlog.seek(0)
            self._backlog.truncate()
            self._start, self._stop = 0, self._backlog.write(rest)
        return data

    def _take_in(self) -> None:
        if (data := self._file.read(_PIECE_BYTES)) is not None:
            self._ended = not data
            self._backlog.seek(self._stop)
            self._stop += self._backlog.write(data)

    def _wait(self) -> None:
        """Until this pipe has something to read."""
        if sys.platform != "linux":
            return  # Windows cannot poll a pipe, and on macOS poll misses the end of a named one
        allowed = _HELD_BYTES
        while True:
            others = [p for p in _open_pipes.values() if p is not self and not p._ended]
            watched = [self, *(p for p in others if p._stop - p._start < allowed)]
            poll = select.poll()
            for pipe in watched:
                poll.register(pipe._file, select.POLLIN)
            ready = dict(poll.poll(_STALL_MILLISECONDS if len(watched) <= len(others) else None))
            if self._file.fileno() in ready:
                return
            for pipe in watched:
                if pipe._file.fileno() in ready:
                    pipe._take_in()
            if not ready:
                allowed = _HELD_BYTES + max(p._stop - p._start for p in others)


def _open_without_waiting(path: str, flags: int) -> int:
    if sys.platform == "linux" and stat.S_ISFIFO(os.stat(path).st_mode):
        flags |= os.O_NONBLOCK
    return os.open(path, flags)


class PipeFile(io.RawIOBase):
    """A pipe as a file. With `peeking`, what is read stays there for the next reader."""

    def __init__(self, path: str, peeking: bool) -> None:
        self._peeking, self._offset = peeking, 0
        self._pipe: Pipe | None = None
        self._pipe = open_pipe(path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        assert self._pipe
        size = len(buffer)
        data = self._pipe.peek(self._offset, size) if self._peeking else self._pipe.read(size)
        self._offset += len(data)
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if self._pipe and not self._peeking:
            self._pipe.close()
        super().close()
