"""A hash of what settings cannot tell about a user's stages: their code, and what it holds."""

import pickle
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

import xxhash

from corpusclean.stage import Stage

# What Python itself keeps in a class, and which differs between processes or cannot be pickled.
_BOOKKEEPING = ("__dict__", "__weakref__", "__doc__", "__annotations__", "_abc_impl")


class UnhashableError(Exception):
    """Something that bears on the output cannot be hashed. The message names it."""


def own_code_digest(stages: Sequence[Stage]) -> str | None:
    """None if all the stages are built in, and hold no function."""
    digests = []
    for stage in stages:
        is_built_in = type(stage).__module__.startswith("corpusclean.")
        if held := list(filter(callable, vars(stage).values())) if is_built_in else [stage]:
            try:
                digests.append(_Hasher().digest(held))
            except Exception as error:  # a lock, say, or a model in native code
                raise UnhashableError(f"the stage {stage.name} ({error})") from error
    return _Hasher().digest(digests) if digests else None


class _Hasher:
    """Hashes a value's pickle, made the same in every process."""

    def __init__(self) -> None:
        self._opened: set[object] = set()

    def digest(self, value: object) -> str:
        digest = xxhash.xxh3_64()
        _Pickler(digest.update, self).dump(value)
        return digest.hexdigest()

    def stand_in(self, value: Any) -> str | None:
        """Sorts sets, and looks inside the user's functions, classes and modules."""
        if isinstance(value, set | frozenset):
            return self.digest(sorted(x if type(x) is str else self.digest(x) for x in value))
        if isinstance(value, CodeType):
            return self.digest((value.co_code, value.co_consts, value.co_names))
        if isinstance(value, MappingProxyType):
            return self.digest(dict(value))
        if isinstance(value, staticmethod | classmethod):
            return self.digest(value.__func__)
        if isinstance(value, property | cached_property):
            return self.digest(value.fget if isinstance(value, property) else value.func)
        if isinstance(value, ModuleType):
            return value.__name__ + self._once(value, [_version_or_source(value.__name__)])
        if not isinstance(value, FunctionType | type):
            return None
        name = f"{value.__module__}:{value.__qualname__}"
        # A library's inner function, such as a decorator's, may well hold the user's own.
        if _is_installed(value.__module__) and "<" not in value.__qualname__:
            return name + self._once(value, [_version_or_source(value.__module__)])
        return name + self._once(value, [_version_or_source(value.__module__), *_held_by(value)])

    def _once(self, owner: object, held: list[object]) -> str:
        if owner in self._opened:
            return ""
        self._opened.add(owner)
        return "".join(map(self.digest, held))


class _Pickler(pickle.Pickler):
    def __init__(self, write: Any, hasher: _Hasher) -> None:
        super().__init__(SimpleNamespace(write=write), protocol=5)
        self._hasher = hasher

    def persistent_id(self, value: Any) -> str | None:
        return self._hasher.stand_in(value)

    def reducer_override(self, value: Any) -> Any:
        wrapped = getattr(value, "__wrapped__", None)  # as by functools.cache
        return (str, (self._hasher.digest(wrapped),)) if callable(wrapped) else NotImplemented


@cache
def _is_installed(module: str | None) -> bool:
    """Whether a module is Python's, ours or a library's, and so is not being worked on."""
    package = (module or "").partition(".")[0]
    if package == "corpusclean" or package in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return file.startswith((sysconfig.get_path("purelib"), sysconfig.get_path("platlib")))


def _version_or_source(name: str | None) -> object:
    module = sys.modules.get(name or "")
    package = (name or "").partition(".")[0]
    if package == "corpusclean" or package in sys.stdlib_module_names:
        return None
    source = None
    with suppress(OSError, TypeError):  # typed at a prompt, it has no file
        source = Path(getattr(module, "__file__", None)).read_bytes()  # type: ignore[arg-type]
    return source, str(vars(sys.modules.get(package, sys)).get("__version__"))


def _held_by(owner: FunctionType | type) -> list[object]:
    if isinstance(owner, type):
        own = [
            (name, value)
            for name, value in vars(owner).items()
            if name not in _BOOKKEEPING and not name.startswith("__dataclass_")
            if not _is_generated(value)
        ]
        return [*owner.__bases__, *own]
    code, known = owner.__code__, owner.__globals__
    held = [code, owner.__defaults__, owner.__kwdefaults__]
    held += [cell.cell_contents for cell in owner.__closure__ or ()]
    names = [] if _is_installed(owner.__module__) else list(_names_in(code))
    named = [known[name] for name in names if name in known]
    # What it takes from the user's other modules, as in `helpers.LIMIT`.
    modules = (m for m in named if isinstance(m, ModuleType) and not _is_installed(m.__name__))
    return [*held, *named, *(vars(m)[name] for m in modules for name in names if name in vars(m))]


def _is_generated(value: object) -> bool:
    """Whether this is a method that `dataclass` wrote."""
    code = getattr(getattr(value, "__wrapped__", value), "__code__", None)
    return code is not None and "__create_fn__" in code.co_qualname


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
