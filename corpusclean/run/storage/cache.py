"""Finished work that outlives a run: a recipe's cache, and what lets a cluster resume.

Each piece of work has a folder, named by a digest of all that decides it. Even a task that outlives
its run can therefore never add to the work of other settings.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from corpusclean.errors import OutputError
from corpusclean.files.streams import writing
from corpusclean.inputs.ranges import Map
from corpusclean.outputs.exclusive import exclusively
from corpusclean.outputs.record import located, relative
from corpusclean.run.parts import Part
from corpusclean.run.storage.key import Versions, digest_of
from corpusclean.run.storage.spill import PARTIAL, SpillFile

T = TypeVar("T")

FORMAT = 3
_MANIFEST, _LOCK, _INDEX = "manifest.json", ".lock", "index"
_FOLDER = re.compile("work-[0-9a-f]{32}")
_OLDER_FOLDER = re.compile("[0-9a-f]{32}|[0-9a-f]{16}")


class Cache:
    def __init__(self, root: str, versions: Versions, is_read_only: bool = False) -> None:
        """Nothing is stored once one of the `versions` has changed."""
        self.root, self._versions, self._is_read_only = root, versions, is_read_only
        self.reused: dict[str | None, tuple[int, int]] = {}
        """By corpus: how many of its parts were done already, and how many it has."""
        self._used: dict[str, str] = {}
        self._jobs: dict[str, list[str]] = {}  # the folders that each needs, by its report
        self.had_work = bool(self._folders())

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Keep other runs out. A cache with no work in it is not left behind."""
        with writing(self.root):
            if self.is_foreign():
                raise OutputError(f"cannot keep work in {self.root}: it holds other files")
            os.makedirs(self.root, exist_ok=True)
        try:
            with exclusively(os.path.join(self.root, _LOCK), f"the cache {self.root}"):
                self._jobs = self._stored_jobs()
                try:
                    yield
                finally:
                    for path in Path(self.root).glob(f"work-*/*{PARTIAL}"):  # of a failed write
                        SpillFile(str(path)).remove()
                    if not self.size():
                        self.clear()
        finally:
            with suppress(OSError):
                os.rmdir(self.root)

    def is_foreign(self) -> bool:
        names = os.listdir(self.root) if os.path.isdir(self.root) else []
        visible = {name for name in names if not name.startswith(".")}
        if not any(map(_FOLDER.fullmatch, visible)) and visible and not self._has_our_manifest():
            return True
        return bool(visible - {_MANIFEST, *self._folders()})

    def _has_our_manifest(self) -> bool:
        with suppress(OSError), open(os.path.join(self.root, _MANIFEST), "rb") as file:
            return b'{\n "format": '.startswith(file.read(13))  # a killed run may leave less
        return False

    def folder(self, purpose: str, *key: object) -> str | None:
        """The folder for some work. A cache that is only read makes none."""
        folder = os.path.abspath(os.path.join(self.root, name := f"work-{digest_of(*key)}"))
        if self._is_read_only:
            return folder if os.path.isdir(folder) else None
        self._versions.check()
        self._used[name] = purpose
        with writing(self.root):
            os.makedirs(folder, exist_ok=True)
        self._write_manifest()
        return folder

    def _write_manifest(self) -> None:
        manifest = {"format": FORMAT, "entries": self._used, "jobs": self._jobs}
        with writing(self.root), open(os.path.join(self.root, _MANIFEST), "w") as file:
            json.dump(manifest, file, indent=1)

    def _stored_jobs(self) -> dict[str, list[str]]:
        """Those whose reports are still there."""
        with (
            suppress(OSError, ValueError, LookupError, TypeError, AttributeError),
            open(os.path.join(self.root, _MANIFEST), "rb") as file,
        ):
            jobs = json.load(file)["jobs"].items()
            return {
                report: list(map(str, folders))
                for report, folders in jobs
                if os.path.isfile(os.path.join(self.root, report))
            }
        return {}

    def remembered(self, purpose: str, key: object, make: Callable[[], T]) -> T:
        """What `make` gave the last time that it had this key, or else gives now."""
        folder = self.folder(purpose, key)
        if folder and (file := SpillFile(os.path.join(folder, "value"))).is_sound():
            value: T = file.load()
            return value
        value = make()
        if folder and not self._is_read_only:
            self._versions.check()
            file.store(value)
        return value

    def parts(
        self, corpus: str | None, key: object, unread: Callable[[], Iterable[Part]], map_: Map
    ) -> list[Part] | None:
        """A corpus's parts, with their steps done: by an earlier run as far as possible."""
        if (folder := self.folder(corpus or "the corpus", key)) is None:
            return None
        index = SpillFile(os.path.join(folder, _INDEX))
        if index.is_sound():
            found = [
                Part(_file(folder, start, size), corpus, start, size, is_spilled=True)
                for start, size in index.load()
            ]
            if all(list(map_(_is_sound, ((part,) for part in found)))):
                self.reused[corpus] = len(found), len(found)
                return found
        if self._is_read_only:
            return None
        # A task that a cluster runs twice finds its own file, which is no earlier work.
        earlier = {os.path.join(folder, name) for name in os.listdir(folder)}
        files = ((part, _file(folder, part.start, part.size)) for part in unread())
        calls = ((part, file, file.path in earlier, self._versions) for part, file in files)
        results = list(map_(_reused_or_done, calls))
        self.reused[corpus] = sum(was_reused for _, was_reused in results), len(results)
        spans = [(part.start, part.size) for part, _ in results]
        for path in earlier - {_file(folder, *span).path for span in spans}:
            SpillFile(path).remove()
        index.store(spans)
        return [part for part, _ in results]

    def prune(self, report: str | None) -> None:
        """Remove the work that neither the job with this report nor any other needs."""
        self._jobs[relative(located(report or ""), located(self.root))] = list(self._used)
        self._write_manifest()
        self._discard(set(self._folders()).difference(*self._jobs.values()))

    def clear(self) -> None:
        self._discard(self._folders())
        SpillFile(os.path.join(self.root, _MANIFEST)).remove()

    def size(self) -> int:
        folders = (os.path.join(self.root, name) for name in self._folders())
        walked = (entry for folder in folders for entry in os.walk(folder))
        files = (os.path.join(place, name) for place, _, names in walked for name in names)
        size = 0
        for path in files:
            with suppress(OSError):  # a task that outlives its run may be renaming it
                size += os.path.getsize(path)
        return size

    def _discard(self, names: Iterable[str]) -> None:
        for name in names:
            shutil.rmtree(os.path.join(self.root, name), ignore_errors=True)

    def _folders(self) -> list[str]:
        names = os.listdir(self.root) if os.path.isdir(self.root) else []
        return [name for name in names if _FOLDER.fullmatch(name) or _OLDER_FOLDER.fullmatch(name)]


def _file(folder: str, start: int, size: int) -> SpillFile:
    return SpillFile(os.path.join(folder, f"{start}-{size}.part"))


def _is_sound(part: Part) -> bool:
    return isinstance(part.source, SpillFile) and part.source.is_sound()


def _reused_or_done(
    part: Part, file: SpillFile, is_there: bool, versions: Versions
) -> tuple[Part, bool]:
    if is_there and file.is_sound():
        return part.kept_in(file), True
    batches = list(part.batches())
    versions.check()  # the key is made from the bytes that were there before
    return part.kept_in(file.store(batches)), False
