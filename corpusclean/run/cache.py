"""Finished work that outlives a run: a recipe's cache, and what lets a cluster resume.

It holds each corpus after the stages that judge pairs alone, in a folder named by its run key.
Even a task that outlives its run can therefore never add to one with other settings.
"""

import json
import os
import pickle
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from corpusclean.errors import OutputError
from corpusclean.files.streams import writing
from corpusclean.run.disk import Parked, remove
from corpusclean.run.executors.base import Executor
from corpusclean.run.parts import Part, park
from corpusclean.run.plan import Learned

FORMAT = 2
_MANIFEST, _INDEX, _LEARNED = "manifest.json", "index", "learned"
_ENTRY = re.compile("[0-9a-f]{32}|[0-9a-f]{16}")  # the shorter are of format 1


class Entry:
    """One corpus's work."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def parts(self, executor: Executor) -> list[Part] | None:
        """All the parts, if they are there and sound."""
        index = self._parked(_INDEX)
        if not index.is_sound():
            return None
        parts = [Part(self.place(start, size), start, size) for start, size in index.get()]
        is_sound = list(executor.map(Parked.is_sound, ((part.source,) for part in parts)))
        return parts if all(is_sound) else None

    def place(self, start: int, size: int) -> Parked:
        return self._parked(f"{start}-{size}.part")

    def complete(self, parts: Iterable[Part]) -> None:
        spans = [(part.start, part.size) for part in parts]
        self._parked(_INDEX).put(spans)
        wanted = {_INDEX, _LEARNED, *(os.path.basename(self.place(*own).path) for own in spans)}
        for name in set(os.listdir(self._folder)) - wanted:
            remove(os.path.join(self._folder, name))

    def learned(self) -> Learned | None:
        stored = self._parked(_LEARNED)
        return stored.get() if stored.is_sound() else None

    def store(self, learned: Learned) -> None:
        with suppress(pickle.PicklingError, AttributeError, TypeError):  # it is learned again
            self._parked(_LEARNED).put(learned)

    def _parked(self, name: str) -> Parked:
        return Parked(os.path.join(self._folder, name))


def reused_or_cleaned(part: Part, place: Parked) -> tuple[Part, bool]:
    return (part.kept_in(place), True) if place.is_sound() else (park(part, place), False)


class Cache:
    def __init__(self, root: str, is_read_only: bool = False) -> None:
        self.root, self._is_read_only = root, is_read_only
        self._used: dict[str, str | None] = {}
        with writing(root):
            if os.path.isdir(root) and not all(map(self._is_ours, Path(root).iterdir())):
                raise OutputError(f"cannot keep work in {root}: it holds other files")
        self._earlier = set(self._entries())

    def _is_ours(self, path: Path) -> bool:
        if path.name != _MANIFEST:
            # The manifest is written first, and other programs name folders by a hash too.
            is_entry = bool(_ENTRY.fullmatch(path.name)) and self._manifest.exists()
            return is_entry or path.name.startswith(".")
        text = path.read_bytes()  # empty if a run was killed as it wrote it
        return not text or text.startswith(b'{\n "format": ')

    @property
    def _manifest(self) -> Path:
        return Path(self.root, _MANIFEST)

    def entry(self, digest: str, corpus: str | None, executor: Executor) -> Entry | None:
        """A cache that is only read gives an entry only if that has all the work."""
        folder = Path(self.root, digest)
        if self._is_read_only:
            entry = Entry(os.path.abspath(folder))
            return entry if entry.learned() and entry.parts(executor) is not None else None
        self._use(digest, corpus)
        return Entry(os.path.abspath(folder))

    def remembered(self, digest: str, name: str, make: Callable[[], bytes]) -> bytes:
        """What `make` gave the last time that it had this digest, or else gives now."""
        stored = Parked(os.path.join(self.root, digest, _LEARNED))
        if self._is_read_only:
            return stored.get() if stored.is_sound() else make()
        self._use(digest, name)
        if not stored.is_sound():
            stored.put(make())
        return bytes(stored.get())

    def _use(self, digest: str, name: str | None) -> None:
        self._used[digest] = name
        with writing(self.root):
            os.makedirs(self.root, exist_ok=True)
            self._manifest.write_text(
                json.dumps({"format": FORMAT, "entries": self._used}, indent=1)
            )
            Path(self.root, digest).mkdir(exist_ok=True)

    def prune(self) -> bool:
        """Remove the entries of other inputs or settings. Returns whether there were any."""
        unused = self._earlier - self._used.keys()
        self._discard(unused)
        return bool(unused)

    def discard_used(self) -> None:
        self._discard(self._used)

    def size(self) -> int:
        return sum(path.stat().st_size for path in Path(self.root).glob("*/*"))

    def remove(self, only_if_empty: bool = False) -> None:
        if not (only_if_empty and any(Path(self.root).glob("*/*.part"))):
            self._discard(self._entries())
            remove(str(self._manifest))
            with suppress(OSError):
                os.rmdir(self.root)

    def _discard(self, entries: Iterable[str]) -> None:
        for name in entries:
            shutil.rmtree(os.path.join(self.root, name), ignore_errors=True)

    def _entries(self) -> list[str]:
        return [path.name for path in Path(self.root).glob("*") if _ENTRY.fullmatch(path.name)]
