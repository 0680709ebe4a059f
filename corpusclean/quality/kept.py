"""The results of a costly scorer, kept by the text of each pair so that none is scored twice.

On disk they are files of records, each named by its checksum. So workers on several machines
need no lock, and what is damaged is only scored again.
"""

import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from corpusclean.batch import Batch
from corpusclean.text.fingerprints import exact_fingerprints
from corpusclean.text.lines import Array, join_columns

_RECORD = np.dtype([("key", "S16"), ("score", "<f8")])
_SUFFIX = ".scores1"  # with the version of the format


class KeptScores:
    def __init__(self, folder: str | None) -> None:
        self._folder, self._files = folder, set[str]()
        self._keys, self._scores = np.zeros(0, "S16"), np.zeros(0)

    def scores(self, batch: Batch, scorer: Callable[[Batch], Array], at_once: int) -> Array:
        """A score for each pair. `scorer` sees only the new ones."""
        keys = exact_fingerprints(join_columns(batch.src, b"\t", batch.tgt)).view("S16").ravel()
        if self._folder:
            self._read_new_files(Path(self._folder))
        is_new = self._keys.searchsorted(keys) == self._keys.searchsorted(keys, "right")
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        new, scores = firsts[is_new[firsts]], list[float]()
        try:
            for start in range(0, len(new), at_once):
                scores += scorer(batch.take(new[start : start + at_once])).tolist()
        finally:  # what was scored before a failure need not be scored again
            self._add(np.rec.fromarrays([keys[new[: len(scores)]], scores], _RECORD))
        return self._scores.take(self._keys.searchsorted(keys))

    def _add(self, records: Array) -> None:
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
