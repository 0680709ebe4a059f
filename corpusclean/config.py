"""Pipelines as TOML files."""

import importlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path
from typing import Any, Self

from corpusclean.corpus.corpus import StrPath
from corpusclean.errors import CorpusCleanError, SettingsError, unknown_name
from corpusclean.formats.input import Input
from corpusclean.parameters import Parameters
from corpusclean.pipeline import Pipeline
from corpusclean.run.plan import describe
from corpusclean.stage import Stage
from corpusclean.stages.registry import STAGES
from corpusclean.tokens.model import Model

FORMAT = 1
_KEYS: dict[str, type] = {
    "format": int,
    "src_lang": str,
    "tgt_lang": str,
    "input": dict,
    "model": dict,
    "stage": list,
}


@dataclass
class Config:
    """A pipeline, and how to read its input."""

    pipeline: Pipeline = field(default_factory=Pipeline)
    input: Input = field(default_factory=Input)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        import tomllib

        try:
            settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise SettingsError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from error
        with _within(str(path)):
            return cls._of(settings, Path(path).parent)

    @classmethod
    def _of(cls, settings: dict[str, Any], folder: Path) -> Self:
        for key, value in settings.items():
            if key not in _KEYS:
                raise _misplaced(key) or unknown_name("key", key, _KEYS)
            if not isinstance(value, _KEYS[key]):
                shape: dict[type, str] = {
                    dict: f"a table, [{key}]",
                    list: f"a list of tables, [[{key}]]",
                }
                raise SettingsError(f"{key} must be {shape.get(_KEYS[key], _KEYS[key].__name__)}")
        if settings.get("format", FORMAT) != FORMAT:
            raise SettingsError(f"it has format {settings['format']}; this version reads {FORMAT}")
        with _within("[model]"):
            model = Model.from_settings(settings.get("model", {}))
        with _within("[input]"):
            reading = Input.from_settings(settings.get("input", {}))
        stages = None
        if "stage" in settings:
            stages = [_stage(n, entry, folder) for n, entry in enumerate(settings["stage"], 1)]
        languages = {key: settings.get(key) for key in ("src_lang", "tgt_lang")}
        return cls(Pipeline(stages, model=model, **languages), reading)

    def to_toml(self) -> str:
        """Every setting, defaults too, so that the file still means the same if they change."""
        pipeline = self.pipeline
        settings = describe(pipeline.stages, pipeline.model, (pipeline.src_lang, pipeline.tgt_lang))
        stages, model = settings.pop("stage"), settings.pop("model")
        tables = [
            _table("", {"format": FORMAT, **settings} | ({} if stages else {"stage": []})),
            _table("[input]\n", self.input.settings()),
            _table("[model]\n", model),
            *(_table("[[stage]]\n", stage) for stage in stages),
        ]
        return "\n".join(tables)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{place}: {error}") from error


def _misplaced(key: str) -> SettingsError | None:
    homes: dict[type[Parameters], str] = {Input: "[input]", Model: "[model]"}
    homes |= {stage: f'a [[stage]] with name = "{stage.name}"' for stage in STAGES}
    for owner, home in homes.items():
        if key.replace("-", "_") in (parameter.name for parameter in owner.parameters()):
            return SettingsError(f"unknown key {key!r}; {key.replace('-', '_')} belongs in {home}")
    return None


def stage_named(name: str) -> type[Stage]:
    by_name = {stage.name: stage for stage in STAGES}
    by_reason = {reason: stage for stage in STAGES for reason in stage.advice}
    if name in by_name:
        return by_name[name]
    if name in by_reason:
        raise SettingsError(f"{name!r} is a reason; its stage is {by_reason[name].name!r}")
    raise unknown_name("stage", name, by_name)


def _stage(number: int, entry: Any, folder: Path) -> Any:
    with _within(f"stage {number}"):
        if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
            raise SettingsError('it needs a name, such as name = "length"')
        arguments = dict(entry)
        name = arguments.pop("name")
        found = _imported(name, folder) if ":" in name or "." in name else stage_named(name)
        if isinstance(found, type) and issubclass(found, Stage):
            return found.from_settings(arguments)
        if not callable(found):
            raise SettingsError(f"{name} is neither a stage's class nor a function")
        return _with_arguments(found, arguments)


def _with_arguments(function: Any, arguments: dict[str, Any]) -> Any:
    import inspect

    parameters = list(inspect.signature(function).parameters.values())[2:]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        for key in arguments.keys() - {parameter.name for parameter in parameters}:
            raise unknown_name("key", key, [parameter.name for parameter in parameters])
    return partial(function, **arguments) if arguments else function


def _imported(name: str, folder: Path) -> Any:
    """`package.module:name`, from Python's path, the file's folder or the working folder."""
    module, _, attribute = name.rpartition(":" if ":" in name else ".")
    # These stay on the path, as workers that are spawned must import the module too.
    sys.path += {str(place.resolve()): None for place in (folder, Path())}.keys() - set(sys.path)
    try:
        return reduce(getattr, attribute.split("."), importlib.import_module(module))
    except CorpusCleanError:
        raise
    except Exception as error:
        raise SettingsError(f"cannot import {name}: {type(error).__name__}: {error}") from error


def _table(heading: str, entries: dict[str, Any]) -> str:
    given = {key: value for key, value in entries.items() if value is not None}
    return heading + "".join(f"{key} = {_value(value)}\n" for key, value in given.items())


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_value(k)} = {_value(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float):
        return repr(value)
    # JSON's strings, whole numbers and booleans are TOML's too, but for a raw DEL.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
