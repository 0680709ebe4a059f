"""The folder on the shared disk that holds a run's unfinished work, and lets it resume."""

import json
import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import xxhash

from corpusclean.corpus.sinks import open_sink
from corpusclean.errors import OutputError, WorkerError
from corpusclean.files.streams import reading, writing
from corpusclean.formats.base import Sink, Writer

FORMAT = 1
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class State:
    """Files appear here whole or not at all, so that one exists marks its work as complete.

    They sit in a subfolder named by the hash of the manifest, which lists all that they depend on.
    Even a task that outlives its client can therefore never add to a run with other settings.
    """

    folder: str

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def has(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    @contextmanager
    def create(self, name: str) -> Iterator[Sink]:
        path = self.path(name)
        temporary = f"{path}.{os.urandom(4).hex()}.partial"
        with open_sink(temporary, path, Writer()) as write:
            yield write
        with writing(path):
            os.replace(temporary, path)

    def save(self, name: str, value: object) -> None:
        import cloudpickle  # unlike pickle, it can take a lambda

        with self.create(name) as write:
            write(cloudpickle.dumps(value))

    def load(self, name: str) -> Any:
        if not os.path.isdir(self.folder):
            raise WorkerError(f"a worker cannot see {self.folder}; it must be on a shared disk")
        with reading(self.path(name)), open(self.path(name), "rb") as file:
            return pickle.load(file)

    def share(self, value: object) -> "Shared":
        shared = Shared(self, f"shared.{os.urandom(4).hex()}")
        self.save(shared.name, value)
        return shared


@dataclass(frozen=True)
class Shared:
    """A value for all tasks. It reaches them through the disk, and each worker loads it once."""

    state: State
    name: str

    def get(self) -> Any:
        return _loaded(self)


@lru_cache(maxsize=4)
def _loaded(shared: Shared) -> Any:
    return shared.state.load(shared.name)


@contextmanager
def open_state(root: str, depends_on: dict[str, Any], notes: list[str]) -> Iterator[State]:
    """The state in the folder `root`. It is removed after a success, or if it holds no work."""
    manifest = json.dumps({"format": FORMAT, **depends_on}, indent=1, default=repr)
    manifest_path = Path(root, _MANIFEST)
    state = State(os.path.join(os.path.abspath(root), xxhash.xxh3_64_hexdigest(manifest.encode())))
    with writing(root):
        if manifest_path.exists():
            if not os.path.isdir(state.folder):
                notes.append(
                    f"{root} was made from other inputs or settings, so it was not resumed"
                )
                shutil.rmtree(root, ignore_errors=True)
        elif os.path.isdir(root) and os.listdir(root):
            raise OutputError(f"cannot use {root} for unfinished work: it holds other files")
        Path(root).mkdir(exist_ok=True)
        manifest_path.write_text(manifest, encoding="ascii")
        Path(state.folder).mkdir(exist_ok=True)
    with ExitStack() as stack:
        stack.callback(_remove_if_unused, root, state)
        yield state
    shutil.rmtree(root, ignore_errors=True)


def _remove_if_unused(root: str, state: State) -> None:
    with suppress(OSError):
        if not any(name.endswith((".done", ".judged")) for name in os.listdir(state.folder)):
            shutil.rmtree(root)
