"""Reads a configuration, and names the place of each mistake in it."""

import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import Any

from corpusclean.errors import CorpusCleanError, SettingsError, unknown_name
from corpusclean.formats.input import Input
from corpusclean.inputs.paths import StrPath
from corpusclean.outputs.output import Output
from corpusclean.parameters import Parameters
from corpusclean.pipeline import Pipeline, as_stage
from corpusclean.run.key import reference
from corpusclean.settings.recipe import CorpusEntry
from corpusclean.stage import Stage
from corpusclean.stages.filters.score import Score
from corpusclean.stages.presets import preset
from corpusclean.stages.registry import STAGES, kind_of, stage_named
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary

_LANGUAGES: dict[str, type] = {"src_lang": str, "tgt_lang": str}
_KEYS_OF_FORMAT = {1: {"format": int, **_LANGUAGES, "input": dict, "model": dict, "stage": list}}
_KEYS_OF_FORMAT[2] = _KEYS_OF_FORMAT[1] | {"corpus": list, "vocabulary": dict, "output": dict}
_NEWEST = max(_KEYS_OF_FORMAT)
_CORPUS_KEYS: dict[str, Any] = {
    "name": str,
    "files": list | str,
    **_LANGUAGES,
    "input": dict,
    "preset": str,
    "stage": list,
    "without": list | str,
}


def read(path: StrPath) -> tuple[Pipeline, Input, Output, list[CorpusEntry]]:
    import tomllib

    try:
        settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from error
    with _within(str(path)):
        _check_format(settings)
        folder = Path(path).parent
        stages = None
        if "stage" in settings:
            stages = [_stage(n, entry, folder) for n, entry in enumerate(settings["stage"], 1)]
        pipeline = Pipeline(
            stages,
            model=_table(Model, "model", settings),
            vocabulary=_table(Vocabulary, "vocabulary", settings)
            if "vocabulary" in settings
            else None,
            **{key: settings.get(key) for key in _LANGUAGES},
        )
        input, output = _table(Input, "input", settings), _table(Output, "output", settings)
        entries = enumerate(settings.get("corpus", []), 1)
        common = settings.get("input", {})
        corpora = [_corpus(*entry, pipeline.stages, common, folder) for entry in entries]
    return pipeline, input, output, corpora


def _check_format(settings: dict[str, Any]) -> None:
    version = settings.get("format", _NEWEST)
    if isinstance(version, int) and version not in _KEYS_OF_FORMAT:
        raise SettingsError(f"it has format {version}; this version reads up to {_NEWEST}")
    _check_keys(settings, _KEYS_OF_FORMAT[_NEWEST])
    for key in sorted(settings.keys() - _KEYS_OF_FORMAT[version].keys()):
        raise SettingsError(f"{key} needs format = {_NEWEST}")


def _check_keys(settings: dict[str, Any], kinds: dict[str, Any]) -> None:
    for key, value in settings.items():
        if key not in kinds:
            raise _misplaced(key) or unknown_name("key", key, kinds)
        if not isinstance(value, kinds[key]):
            shapes: dict[Any, str] = {
                dict: f"a table, [{key}]",
                list: f"a list of tables, [[{key}]]",
            }
            shapes |= {str: "text", int: "a whole number"}
            raise SettingsError(f"{key} must be {shapes.get(kinds[key], 'a list')}")


def _misplaced(key: str) -> SettingsError | None:
    homes: dict[type[Parameters], str] = {Model: "[model]", Output: "[output]"}
    homes[Input] = f"[input], or for one corpus in its input = {{ {key} = ... }}"
    homes |= {stage: f'a [[stage]] with name = "{stage.name}"' for stage in STAGES}
    for owner, home in homes.items():
        if key.replace("-", "_") in (parameter.name for parameter in owner.parameters()):
            return SettingsError(f"unknown key {key!r}; {key.replace('-', '_')} belongs in {home}")
    if key == "preset":
        return SettingsError("unknown key 'preset'; it belongs in a [[corpus]], or give --preset")
    return None


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{place}: {error}") from error


def _table(kind: Any, key: str, settings: dict[str, Any]) -> Any:
    with _within(f"[{key}]"):
        return kind.from_settings(settings.get(key, {}))


def _corpus(
    number: int, entry: Any, common: list[Stage], input: dict[str, Any], folder: Path
) -> CorpusEntry:
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise SettingsError(f'corpus {number} needs a name, such as name = "news"')
    with _within(f"corpus {entry['name']}"):
        _check_keys(entry, _CORPUS_KEYS)
        corpus = CorpusEntry(
            entry["name"],
            entry.get("files", []),
            _table(Input, "input", {"input": input | entry.get("input", {})}),
            without=entry.get("without", []),
            src_lang=entry.get("src_lang"),
            tgt_lang=entry.get("tgt_lang"),
        )
        # As with --preset, the stages that the recipe lists keep their settings.
        added = preset(entry["preset"]) if "preset" in entry else []
        added = [stage for stage in added if kind_of(stage) not in map(kind_of, common)]
        listed = enumerate(entry.get("stage", []), 1)
        own = [as_stage(_stage(n, table, folder, [*added, *common])) for n, table in listed]
        for stage in own:
            if stage.name in corpus.without and stage.name not in (s.name for s in common):
                raise SettingsError(f"it both sets the stage {stage.name} and leaves it out")
        replaced = [*corpus.without, *(stage.name for stage in own)]
        corpus.stages = [*(stage for stage in added if stage.name not in replaced), *own]
    return corpus


def _stage(number: int, entry: Any, folder: Path, overridden: Sequence[Stage] = ()) -> Any:
    """A stage or a function. What the entry leaves open is as in the stage that it overrides."""
    with _within(f"stage {number}"):
        if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
            raise SettingsError('it needs a name, such as name = "length"')
        arguments = dict(entry)
        name = arguments.pop("name")
        base = next((stage.settings() for stage in overridden if reference(stage) == name), {})
        arguments = base | arguments
        found = _imported(name, folder) if ":" in name or "." in name else stage_named(name)
        if isinstance(found, type) and issubclass(found, Stage):
            if issubclass(found, Score) and isinstance(arguments.get("function"), str):
                arguments["function"] = _imported(arguments["function"], folder)
            return found.from_settings(arguments)
        return _with_arguments(name, found, arguments)


def _with_arguments(name: str, function: Any, arguments: dict[str, Any]) -> Any:
    import inspect

    try:
        signature = inspect.signature(function)
        signature.bind_partial("", "")
    except (TypeError, ValueError):
        raise SettingsError(
            f"{name} is neither a stage's class nor a function of two strings"
        ) from None
    parameters = list(signature.parameters.values())[2:]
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
