"""The results of a costly scorer, kept by the text of each pair so that none is scored twice.

On disk they are files of records, each named by its checksum. So workers on several machines
need no lock, and what is damaged is only scored again.
"""

import os
import uuid
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from corpusclean.batch import Batch
from corpusclean.text.fingerprints import exact_fingerprints
from corpusclean.text.lines import Array, Mask, join_columns

_RECORD = np.dtype([("key", "S16"), ("score", "<f8")])
_SUFFIX = ".scores1"  # with the version of the format


class KeptScores:
    def __init__(self, folder: str | None) -> None:
        self._folder, self._files = folder, set[str]()
        self._keys, self._scores = np.zeros(0, "S16"), np.zeros(0)

    def find(self, keys: Array) -> tuple[Mask, Array]:
        """Which keys are known, and the scores of those."""
        if self._folder:
            self._read_new_files(Path(self._folder))
        at = self._keys.searchsorted(keys)
        is_known = at < self._keys.searchsorted(keys, "right")
        return is_known, self._scores[at[is_known]]

    def add(self, keys: Array, scores: Array) -> None:
        records = np.rec.fromarrays([keys, scores], _RECORD)
        self._insert(records)
        if self._folder and len(records):
            self._files.add(name := _name(records.tobytes()))
            write_whole(self._folder, name, records.tobytes())

    def _read_new_files(self, folder: Path) -> None:
        found = bytearray()
        with suppress(OSError):
            for path in folder.glob(f"*{_SUFFIX}"):
                if path.name not in self._files and path.name == _name(data := path.read_bytes()):
                    found += data
                self._files.add(path.name)
        self._insert(np.frombuffer(found, _RECORD))

    def _insert(self, records: Array) -> None:
        if len(records):
            records = records[records["key"].argsort()]
            at = self._keys.searchsorted(records["key"])
            self._keys = np.insert(self._keys, at, records["key"])
            self._scores = np.insert(self._scores, at, records["score"])


@lru_cache(maxsize=4)
def kept_scores(folder: str | None, run: str) -> KeptScores:
    """One for each process, however often the stage is sent to it."""
    return KeptScores(folder)


def keys_of(batch: Batch) -> Array:
    return exact_fingerprints(join_columns(batch.src, b"\t", batch.tgt)).view("S16").ravel()


def write_whole(folder: str, name: str, data: bytes) -> None:
    """The file appears whole or not at all. A full disk costs only the work of making it again."""
    partial = Path(folder, f"{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, Path(folder, name))
    except OSError:
        partial.unlink(missing_ok=True)


def _name(data: bytes) -> str:
    return xxh3_128_hexdigest(data) + _SUFFIX
