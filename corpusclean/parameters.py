"""Parameters are declared once, as dataclass fields. The library's arguments, the configuration's
keys, the command's options and the reference page all derive from that declaration."""

import dataclasses
import functools
import os
import re
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypeVar

from corpusclean.errors import SettingsError, unknown_name

T = TypeVar("T")
PerSide: TypeAlias = T | tuple[T, T]
"""One value for both sides, or `(src, tgt)`. On the command line: `N` or `SRC:TGT`."""

REQUIRED: Any = dataclasses.MISSING
_PATHS = ("FILE", "NAME|FILE", "FOLDER", "MODEL", "STEM")


class Parameter(NamedTuple):
    name: str
    type: Any
    default: Any
    help: str = ""
    flag: str | None = None
    metavar: str | None = None
    low: float | None = None
    high: float | None = None
    is_file: bool = False

    @property
    def is_repeatable(self) -> bool:
        return typing.get_args(self.type)[-1:] == (Ellipsis,)


def param(
    default: T,
    help: str,
    *,
    flag: str | None = None,
    metavar: str | None = None,
    low: float | None = None,
    high: float | None = None,
    is_file: bool = False,
) -> T:
    """Declare a parameter.

    Its type may be bool, int, float, str, a Literal, `PerSide[...]`, `tuple[..., ...]` (a
    repeatable option), or one of those `| None`. `low` and `high` are inclusive. A parameter that
    `is_file` may name a file that the run reads: outputs may not overwrite it, and its content
    counts towards the signature.
    """
    declared = {"help": help, "flag": flag, "metavar": metavar, "is_file": is_file}
    return dataclasses.field(
        default=default, metadata={"corpusclean": declared | {"low": low, "high": high}}
    )


def per_side(value: PerSide[T]) -> tuple[T, T]:
    return value if isinstance(value, tuple) else (value, value)


class Parameters:
    """A base for dataclasses whose fields are checked against their declarations."""

    def __post_init__(self) -> None:
        for parameter in self.parameters():
            setattr(self, parameter.name, _checked(parameter, getattr(self, parameter.name)))

    @classmethod
    @functools.cache
    def parameters(cls) -> list[Parameter]:
        if not dataclasses.is_dataclass(cls):
            return []
        hints = {f.name: f.type for f in dataclasses.fields(cls)}
        if any(isinstance(hint, str) for hint in hints.values()):  # which is slow
            hints = typing.get_type_hints(cls)
        return [
            Parameter(f.name, hints[f.name], f.default, **f.metadata.get("corpusclean", {}))
            for f in dataclasses.fields(cls)
            if f.init
        ]

    @classmethod
    def parameter(cls, name: str) -> Parameter:
        return next(parameter for parameter in cls.parameters() if parameter.name == name)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        if dataclasses.is_dataclass(cls):
            known = [parameter.name for parameter in cls.parameters()]
            for key in settings:
                if key not in known:
                    raise unknown_name("key", key, known)
        try:
            return cls(**settings)
        except TypeError as error:
            problem = re.sub(r".* missing \d+ required .*?: ", "it needs the key ", str(error))
            raise SettingsError(problem.replace(".__init__()", "")) from error

    def settings(self) -> dict[str, Any]:
        return {parameter.name: getattr(self, parameter.name) for parameter in self.parameters()}

    def file_names(self) -> list[str]:
        """The values of the parameters that may name a file."""
        values = [getattr(self, p.name) for p in self.parameters() if p.is_file]
        return [name for value in values for name in _items(value) if name]

    def files(self) -> list[str]:
        """The existing files and folders that the parameters name."""
        return [name for name in self.file_names() if os.path.exists(name)]


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union, or the one type that isn't a union."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def _items(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _checked(parameter: Parameter, given: Any) -> Any:
    if not parameter.help:  # a plain field of a user's own stage
        return given
    label = parameter.name + (f" ({parameter.flag})" if parameter.flag else "")
    hints = alternatives(parameter.type)
    for hint in hints:
        try:
            value = _as_type(hint, given)
            break
        except (TypeError, ValueError):
            continue
    else:
        if typing.get_origin(hints[0]) is Literal:
            raise unknown_name(label, str(given), typing.get_args(hints[0]))
        raise SettingsError(f"{label} must be {describe(parameter.type)}, not {given!r}")
    if parameter.metavar in _PATHS and any("\0" in str(item) for item in _items(value)):
        raise SettingsError(f"{label} holds a NUL, which no file's name can")
    for number in _items(value) if value is not None else ():
        # Written with `not`, so that NaN fails too.
        if parameter.low is not None and not number >= parameter.low:
            raise SettingsError(f"{label} must be at least {parameter.low}, not {number}")
        if parameter.high is not None and not number <= parameter.high:
            raise SettingsError(f"{label} must be at most {parameter.high}, not {number}")
    return value


def _as_type(hint: Any, value: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is tuple:
        if arguments[-1] is Ellipsis:
            items = value if isinstance(value, list | tuple) else [value]
            return tuple(_as_type(arguments[0], item) for item in items)
        if isinstance(value, list | tuple):
            return tuple(_as_type(*pair) for pair in zip(arguments, value, strict=True))
    elif origin is Literal:
        if value in arguments:
            return value
    elif hint is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    elif hint in (int, float):
        wanted = "__index__" if hint is int else "__float__"
        if hasattr(value, wanted) and not isinstance(value, bool):
            return hint(value)
    elif isinstance(value, origin or hint):
        return value
    raise TypeError


def describe(hint: Any) -> str:
    """A type in words."""
    words: list[str] = []
    for member in alternatives(hint):
        arguments = typing.get_args(member)
        if typing.get_origin(member) is Literal:
            words += map(repr, arguments)
        elif typing.get_origin(member) is tuple:
            words.append("a list" if arguments[-1] is Ellipsis else "one for each side")
        elif member is not types.NoneType:
            plain = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
            words.append(plain.get(member, str(member)))
    return " or ".join(words)
