"""A hash of what a signature cannot know about a user's stages: their code and what it holds."""

import inspect
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import xxhash

from corpusclean.stage import FunctionFilter, Stage


def own_code_digest(stages: Sequence[Stage]) -> str:
    origins = [stage.function if isinstance(stage, FunctionFilter) else stage for stage in stages]
    own = [origin for origin in origins if not _module_of(origin).startswith("corpusclean.")]
    modules = sorted(set(map(_module_of, own)))
    sources = []
    for name in modules:
        with suppress(KeyError, OSError, TypeError):  # typed at a prompt, it has no source
            sources.append(inspect.getsource(sys.modules[name]))
    # An object that cannot be pickled whole still has attributes that can.
    attributes = [value for origin in own for value in getattr(origin, "__dict__", {}).values()]
    digest = partial(_digest, modules=modules, opened=set())
    return digest(list(map(digest, [sources, *own, *attributes])))


def _module_of(origin: Any) -> str:
    while isinstance(origin, partial):
        origin = origin.func
    return getattr(origin, "__module__", None) or ""


def _digest(value: object, modules: list[str], opened: set[object]) -> str:
    """The hash of a value's pickle, made the same in every process."""
    digest = xxhash.xxh3_64()
    with suppress(Exception):  # a lock, say, or a model in native code: it cannot be watched
        _Pickler(digest.update, modules, opened).dump(value)
    return digest.hexdigest()


class _Pickler(pickle.Pickler):
    """Sorts sets, and looks inside the functions and classes of the user's own modules."""

    def __init__(self, write: Any, modules: list[str], opened: set[object]) -> None:
        super().__init__(SimpleNamespace(write=write), protocol=5)
        self._modules, self._opened = modules, opened
        self._digest = partial(_digest, modules=modules, opened=opened)

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, set | frozenset):
            return self._digest(sorted(x if type(x) is str else self._digest(x) for x in value))
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, CodeType):
            return self._digest((value.co_code, value.co_consts, value.co_names))
        if not isinstance(value, FunctionType | type):
            return None
        name = f"{value.__module__}:{value.__qualname__}"
        if value.__module__ not in self._modules or value in self._opened:
            return name
        self._opened.add(value)
        return name + "".join(map(self._digest, _held_by(value)))


def _held_by(owner: FunctionType | type) -> list[object]:
    if isinstance(owner, type):
        return [*owner.__bases__, *vars(owner).values()]
    code, known = owner.__code__, owner.__globals__
    held = [code, owner.__defaults__, owner.__kwdefaults__]
    held += [cell.cell_contents for cell in owner.__closure__ or ()]
    return [*held, *(known[name] for name in _names_in(code) if name in known)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
