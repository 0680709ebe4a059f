"""The one store on disk, for selectors, the shuffle, the cache and the cluster.

A file is a table of offsets and then numbered frames of bytes, so any run of frames is found with
two reads. Tasks exchange data through such files: each writes one, and reads its share of all.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count, pairwise
from typing import IO, Any, NamedTuple

import numpy as np
from xxhash import xxh3_64

from corpusclean.errors import InputError
from corpusclean.files.streams import reading, writing
from corpusclean.formats.base import Rows
from corpusclean.text.lines import Array, Ints, Lines

PARTIAL = ".partial"
_WORD = 8


class Scratch:
    """A working folder, by default in TMPDIR. It is made on first use."""

    def __init__(self, folder: str | None = None) -> None:
        self._folder, self._is_made, self._numbers = folder, False, count()

    def new_path(self) -> str:
        if not self._is_made:
            self._folder, self._is_made = self._made(), True
        return os.path.join(self._folder or "", str(next(self._numbers)))

    def new_file(self) -> SpillFile:
        return SpillFile(self.new_path())

    def close(self) -> None:
        if self._is_made and self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _made(self) -> str:
        if self._folder is None:
            import tempfile

            with writing(f"a temporary folder in {tempfile.gettempdir()} (set TMPDIR)"):
                return tempfile.mkdtemp(prefix="corpusclean-")
        with writing(self._folder):
            os.mkdir(self._folder)
        return self._folder


class Frames(NamedTuple):
    """Some frames, end to end."""

    data: Any  # bytes, or an array
    ends: Ints

    @classmethod
    def of(cls, frames: Sequence[bytes]) -> Frames:
        return cls(b"".join(frames), np.cumsum(list(map(len, frames)), dtype=np.int64))

    def each(self) -> list[bytes]:
        """Those that are not empty."""
        spans = pairwise([0, *self.ends.tolist()])
        return [self.data[start:stop] for start, stop in spans if start < stop]


class SpillFile(NamedTuple):
    path: str

    def put(self, count: int, runs: Iterable[Frames]) -> SpillFile:
        """Write this many frames. The file appears whole, even if two workers run one task."""
        temporary = f"{self.path}.{os.urandom(4).hex()}{PARTIAL}"
        with writing(self.path):
            with open(temporary, "wb") as file:
                offsets = [np.array([file.seek((count + 1) * _WORD)])]
                for data, ends in runs:
                    offsets.append(ends + file.tell())
                    file.write(data)
                assert sum(map(len, offsets)) == count + 1
                file.seek(0)
                file.write(np.concatenate(offsets, dtype="<i8").data)
            os.replace(temporary, self.path)
        return self

    def get(self, *spans: tuple[int, int]) -> list[Frames]:
        """For each span of numbers, its frames."""
        runs = []
        with reading(self.path), open(self.path, "rb") as file:
            for start, stop in spans:
                offsets = self._offsets(file, start, stop)
                data = self._read(file, int(offsets[-1] - offsets[0]))
                runs.append(Frames(data, offsets[1:] - offsets[0]))
        return runs

    def store(self, value: object) -> SpillFile:
        """Write one value, such as some batches, and lastly a checksum."""
        from corpusclean.run.storage.packing import packed

        frames = packed(value)
        frames.append(self._checksum(frames))
        return self.put(len(frames), (Frames(frame, np.array([len(frame)])) for frame in frames))

    def load(self) -> Any:
        from corpusclean.run.storage.packing import unpacked

        with reading(self.path):
            return unpacked(iter(self._frames()))

    def is_sound(self) -> bool:
        """Whether this holds the very value that was stored under this name."""
        with suppress(InputError, ValueError), reading(self.path):
            *frames, expected = self._frames()
            return self._checksum(frames) == expected
        return False

    def remove(self) -> None:
        with suppress(OSError):
            os.unlink(self.path)

    def _frames(self) -> list[bytes]:
        with open(self.path, "rb") as file:
            size, first = (
                os.fstat(file.fileno()).st_size,
                int.from_bytes(file.read(_WORD), "little"),
            )
            offsets = self._offsets(file, 0, min(first, size) // _WORD - 1)
            if offsets[-1] != size or not ((offsets >= 0) & (offsets <= size)).all():
                raise InputError(f"the working file {self.path} is damaged")
            return [self._read(file, length) for length in np.diff(offsets).tolist()]

    def _offsets(self, file: IO[bytes], start: int, stop: int) -> Ints:
        """Where these frames begin and the last one ends. The file is left at the first."""
        file.seek(start * _WORD)
        offsets = np.frombuffer(self._read(file, (stop - start + 1) * _WORD), "<i8")
        file.seek(int(offsets[0]))
        return offsets

    def _read(self, file: IO[bytes], size: int) -> bytes:
        if len(data := file.read(size)) != size:
            raise InputError(f"the working file {self.path} was cut short")
        return data

    def _checksum(self, frames: Sequence[bytes]) -> bytes:
        name = os.path.abspath(self.path).split(os.sep)[-2:]
        checksum = xxh3_64(ascii((name, list(map(len, frames)))).encode())
        for frame in frames:
            checksum.update(frame)
        return checksum.digest()


def partition(file: SpillFile, buckets: Array, count: int, columns: Sequence[Array | Rows]) -> Ints:
    """Write a frame for each bucket of each column. Gives each bucket's rows, and its bytes."""
    order, rows = buckets.argsort(stable=True), np.bincount(buckets, minlength=count)
    runs = [_in_buckets(column, order, rows.cumsum()) for column in columns]
    file.put(len(runs) * count, runs)
    return np.array([rows, np.diff(sum(run.ends for run in runs), prepend=0)])


def _in_buckets(column: Array | Rows, order: Ints, ends: Ints) -> Frames:
    if isinstance(column, np.ndarray):
        return Frames(column.take(order).view(np.uint8), ends * column.itemsize)
    if isinstance(column, Lines):  # copied in one go
        column = column.take(order)
        return Frames(column.tobytes(), np.append(0, np.cumsum(column.sizes + 1))[ends])
    buckets = np.split(order, ends[:-1])
    return Frames.of([column.take(rows).tobytes() if len(rows) else b"" for rows in buckets])
