"""Reads a configuration, and names the place of each mistake in it."""

import importlib
import os
import sys
from collections.abc import Sequence
from functools import reduce
from typing import Any

from corpusclean.errors import CorpusCleanError, SettingsError, unknown_name
from corpusclean.files.addresses import is_address
from corpusclean.files.streams import shown
from corpusclean.formats.input import Input
from corpusclean.inputs.paths import expanded
from corpusclean.outputs.output import Output
from corpusclean.parameters import Parameters
from corpusclean.pipeline import Pipeline
from corpusclean.settings.merging import with_preset
from corpusclean.settings.tables import SECTIONS, CorpusTable, Settings, StageTable, within
from corpusclean.stages.filters.score import Score
from corpusclean.stages.registry import STAGES, stage_named
from corpusclean.tokens.model import Model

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
    "weight": int | float,
    "train_only": bool,
    "both_directions": bool,
}
_SHAPES: dict[Any, str] = {
    dict: "a table, [{}]",
    list: "a list of tables, [[{}]]",
    list | str: "a list",
    str: "text",
    int: "a whole number",
    int | float: "a number",
    bool: "true or false",
}


def read(path: str | None) -> Settings:
    """The settings in a file, or else the defaults."""
    stages = list(map(StageTable.of, Pipeline().stages))
    if path is None:
        return Settings(stages)
    if is_address(path):
        path, *others = expanded(path)
        if others:
            raise SettingsError("a configuration is one file, and the pattern matches several")
    settings, folder = _parsed(path), os.path.dirname(path)
    with within(shown(path)):
        _check_format(settings)
        if "stage" in settings:
            stages = [_stage(n, table, folder) for n, table in enumerate(settings["stage"], 1)]
        tables = enumerate(settings.get("corpus", []), 1)
        return Settings(
            stages,
            {kind: settings[key] for kind, key in SECTIONS.items() if key in settings},
            {key: settings[key] for key in _LANGUAGES if key in settings},
            [_corpus(*table, stages, settings.get("input", {}), folder) for table in tables],
            shown(path),
        )


def _parsed(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except OSError as error:
        raise SettingsError(f"cannot read {shown(path)}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{shown(path)} is not TOML in UTF-8: {error}") from error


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
            raise SettingsError(f"{key} must be {_SHAPES[kinds[key]].format(key)}")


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


def _corpus(
    number: int, table: Any, common: list[StageTable], input: dict[str, Any], folder: str
) -> CorpusTable:
    if not isinstance(table, dict) or not isinstance(table.get("name"), str):
        raise SettingsError(f'corpus {number} needs a name, such as name = "news"')
    with within(f"corpus {table['name']}"):
        _check_keys(table, _CORPUS_KEYS)
        keys = {"files": [], **table}
        input, added = input | keys.pop("input", {}), with_preset(common, keys.pop("preset", None))
        listed = enumerate(keys.pop("stage", []), 1)
        stages = [_stage(n, stage, folder, [*added, *common]) for n, stage in listed]
        without = keys.get("without", [])
        without = keys["without"] = [without] if isinstance(without, str) else without
        for kind in [stage.kind for stage in stages if stage.kind in STAGES]:
            if kind.name in without and kind not in [stage.kind for stage in common]:
                raise SettingsError(f"it both sets the stage {kind.name} and leaves it out")
    replaced = [stage.kind for stage in stages]
    added = [one for one in added if one.kind not in replaced and one.kind.name not in without]
    return CorpusTable(keys, input, [*added, *stages])


def _stage(
    number: int, table: Any, folder: str, overridden: Sequence[StageTable] = ()
) -> StageTable:
    """What the table leaves open is as in the stage that it overrides."""
    with within(place := f"stage {number}"):
        if not isinstance(table, dict) or not isinstance(table.get("name"), str):
            raise SettingsError('it needs a name, such as name = "length"')
        arguments = dict(table)
        name = arguments.pop("name")
        maker = _imported(name, folder) if ":" in name or "." in name else stage_named(name)
        if isinstance(arguments.get("function"), str) and StageTable(maker, {}).kind is Score:
            arguments["function"] = _imported(arguments["function"], folder)
    base = next((stage.arguments for stage in overridden if stage.maker is maker), {})
    return StageTable(maker, {**base, **arguments}, place=place)


def _imported(name: str, folder: str) -> Any:
    """`package.module:name`, from Python's path, the file's folder or the working folder."""
    module, _, attribute = name.rpartition(":" if ":" in name else ".")
    # These stay on the path, as workers that are spawned must import the module too.
    sys.path += {os.path.realpath(place): None for place in (folder, "")}.keys() - set(sys.path)
    try:
        return reduce(getattr, attribute.split("."), importlib.import_module(module))
    except CorpusCleanError:
        raise
    except Exception as error:
        raise SettingsError(f"cannot import {name}: {type(error).__name__}: {error}") from error
