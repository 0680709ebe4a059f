"""Makes a cluster's workers, which outlive a run, use the code that the client has.

A worker imports the user's modules anew for each run, and checks them against the client's files.
A library cannot safely be imported twice, so one that was replaced stops the run.
"""

import glob
import hashlib
import importlib
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from corpusclean.errors import WorkerError

_SCRIPTS = ("__main__", "__mp_main__")  # what they define is always sent whole
_NEVER_IMPORTED_AGAIN = ("corpusclean", *_SCRIPTS)


class UserCode(NamedTuple):
    """The client's modules that no package manager installed."""

    folders: list[str]
    digests: dict[str, bytes | None]

    @classmethod
    def of_this_process(cls) -> "UserCode":
        folders = [os.path.abspath(path) for path in sys.path if not _holds_libraries(path)]
        return cls(folders, {name: _digest(module) for name, module in _user_modules().items()})

    def forget_older(self) -> None:
        for name in _user_modules():
            del sys.modules[name]
        sys.path[:] = dict.fromkeys([*self.folders, *sys.path])
        importlib.invalidate_caches()

    def check_imported(self) -> None:
        for name in self.digests.keys() & sys.modules.keys():
            if _digest(sys.modules[name]) != self.digests[name]:
                raise WorkerError(f"its {_file(sys.modules[name])} differs from the client's")
            del self.digests[name]


def user_modules_if_edited(since: float) -> list[ModuleType]:
    """All of them or none, as one that is unchanged may well import one that is not."""
    modules = [module for name, module in _user_modules().items() if name == module.__name__]
    return modules if any(_edited_at(module) > since for module in modules) else []


class Libraries:
    """When the file of each library module in this process was written."""

    def __init__(self) -> None:
        self._times: dict[str, float | None] = {}

    def note_new(self) -> None:
        for name in sys.modules.keys() - self._times.keys() - set(_SCRIPTS):
            module = sys.modules.get(name)
            self._times[name] = None if _is_the_users(name, module) else _edited_at(module)

    def check_unchanged(self) -> None:
        for name, time in self._times.items():
            if time and (module := sys.modules.get(name)) and _edited_at(module) != time:
                raise WorkerError(f"{_file(module)} has changed since it was imported; restart it")


def _user_modules() -> dict[str, ModuleType]:
    return {name: m for name, m in list(sys.modules.items()) if _is_the_users(name, m)}


def _is_the_users(name: str, module: object) -> bool:
    file = _file(module)
    if not file.endswith(".py") or name.partition(".")[0] in _NEVER_IMPORTED_AGAIN:
        return False
    return not _holds_libraries(os.path.dirname(file))


@cache
def _holds_libraries(folder: str) -> bool:
    """Whether it is in Python's own library, or in any folder that pip or apt installs to."""
    parent, name = os.path.split(folder := os.path.abspath(folder))
    if folder == os.path.dirname(os.__file__) or name in ("site-packages", "dist-packages"):
        return True
    if folder in sys.path and folder != os.getcwd() and glob.glob("*.dist-info", root_dir=folder):
        return True
    return parent != folder and _holds_libraries(parent)


def _file(module: object) -> str:
    # Not by getattr, which wakes a module that is loaded lazily.
    is_module = issubclass(type(module), ModuleType)
    return (is_module and object.__getattribute__(module, "__dict__").get("__file__")) or ""


def _edited_at(module: object) -> float:
    with suppress(OSError):
        return os.path.getmtime(_file(module))
    return 0


def _digest(module: ModuleType) -> bytes | None:
    with suppress(OSError):
        return hashlib.sha256(Path(_file(module)).read_bytes()).digest()
    return None
