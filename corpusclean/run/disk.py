"""What a run keeps on disk between two passes over the corpus."""

import glob
import os
import pickle
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, pairwise
from typing import IO, Any, NamedTuple

import numpy as np
from xxhash import xxh3_64

from corpusclean.errors import InputError
from corpusclean.files.streams import reading, writing
from corpusclean.text.lines import Array, Ints

_WORD = 8


class Scratch:
    """A hidden folder beside an output, or else in TMPDIR. It is made on first use."""

    def __init__(self, beside: str | None = None) -> None:
        self._beside = beside
        self._folder: str | None = None
        self._numbers = count()

    def new_path(self) -> str:
        if self._folder is None:
            self._folder = self._made()
        return os.path.join(self._folder, str(next(self._numbers)))

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _made(self) -> str:
        if self._beside is None:
            with writing(f"a temporary folder in {tempfile.gettempdir()} (set TMPDIR)"):
                return tempfile.mkdtemp(prefix="corpusclean-")
        folder = self._named(os.urandom(4).hex())
        with writing(self._beside):
            os.mkdir(folder)
        return folder

    def remove_leftovers(self) -> None:
        """Remove the folders of killed runs with the same output."""
        if self._beside:
            pattern = glob.escape(self._named("\0")).replace("\0", "[0-9a-f]" * 8)
            for folder in glob.glob(pattern):
                shutil.rmtree(folder, ignore_errors=True)

    def _named(self, token: str) -> str:
        folder, name = os.path.split(os.path.abspath(self._beside or ""))
        return os.path.join(folder, f".partial-{token}-{name}.work")


@contextmanager
def _created(path: str) -> Iterator[IO[bytes]]:
    """A file that appears whole, even if two workers run the same task."""
    temporary = f"{path}.{os.urandom(4).hex()}.partial"
    with writing(path):
        with open(temporary, "wb") as file:
            yield file
        os.replace(temporary, path)


def remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)


class Parked(NamedTuple):
    """A value in a file, with a checksum that covers the file's name too."""

    path: str

    def put(self, value: object) -> "Parked":
        with _created(self.path) as file:
            summing = _Summing(file, self._digest())
            pickle.dump(value, summing, protocol=5)
            file.write(summing.digest.digest())
        return self

    def get(self) -> Any:
        with reading(self.path), open(self.path, "rb") as file:
            return pickle.load(file)

    def is_sound(self) -> bool:
        try:
            with open(self.path, "rb") as file:
                data = memoryview(file.read())
        except OSError:
            return False
        digest = self._digest()
        digest.update(data[:-_WORD])
        return digest.digest() == data[-_WORD:]

    def _digest(self) -> xxh3_64:
        return xxh3_64(os.fsencode("/".join(os.path.abspath(self.path).split(os.sep)[-2:])))


class _Summing(NamedTuple):
    file: IO[bytes]
    digest: xxh3_64

    def write(self, data: Any) -> None:
        self.digest.update(data)
        self.file.write(data)


class Run(NamedTuple):
    """Some frames, end to end."""

    data: Any  # bytes, or an array
    ends: Ints

    @classmethod
    def of(cls, frames: Sequence[bytes]) -> "Run":
        return cls(b"".join(frames), np.cumsum(list(map(len, frames)), dtype=np.int64))

    @classmethod
    def of_rows(cls, rows: Array, counts: Sequence[int] | Ints) -> "Run":
        return cls(rows.view(np.uint8), np.cumsum(counts) * rows.itemsize)

    def frames(self) -> list[bytes]:
        """Those that are not empty."""
        spans = pairwise([0, *self.ends.tolist()])
        return [self.data[start:stop] for start, stop in spans if start < stop]


class Frames(NamedTuple):
    """Numbered byte strings in a file, any run of which is found with two reads.

    This is how tasks exchange data: each writes one such file, and reads its share of all of them.
    """

    path: str

    def put(self, count: int, runs: Iterable[Run]) -> "Frames":
        with _created(self.path) as file:
            offsets = [np.array([file.seek((count + 1) * _WORD)])]
            for data, ends in runs:
                offsets.append(ends + file.tell())
                file.write(data)
            assert sum(map(len, offsets)) == count + 1
            file.seek(0)
            file.write(np.concatenate(offsets, dtype="<i8").data)
        return self

    def get(self, *spans: tuple[int, int]) -> list[Run]:
        """For each span of numbers, its frames."""
        runs = []
        with reading(self.path), open(self.path, "rb", buffering=0) as file:
            for start, stop in spans:
                file.seek(start * _WORD)
                offsets = np.frombuffer(file.read((stop - start + 1) * _WORD), "<i8")
                first, size = int(offsets[0]), int(offsets[-1] - offsets[0])
                file.seek(first)
                runs.append(Run(file.read(size), offsets[1:] - first))
                if len(runs[-1].data) < size:
                    raise InputError(f"the working file {self.path} was cut short")
        return runs
