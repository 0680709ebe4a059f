"""The run key: all that decides a run's text. The signature, resuming and the cache share it."""

import json
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import xxhash

from corpusclean.errors import InputError
from corpusclean.files.addresses import without_secrets
from corpusclean.files.streams import is_stream, reading, shown
from corpusclean.formats.spec import Languages
from corpusclean.parameters import Parameters
from corpusclean.run.executors.base import Executor
from corpusclean.stage import FunctionFilter, Stage
from corpusclean.tokens.model import Model
from corpusclean.tokens.tokenizers.base import TOKENIZER_NAMES
from corpusclean.version import __version__

_HASHED_PER_TASK = 64 << 20
# Those that can change a verdict.
_LIBRARIES = """
ftfy langcodes jinja2 lxml msgspec numpy openpyxl py3langid pyarrow pycld2 regex sacremoses
sentence-transformers sentencepiece tokenizers xxhash
"""


class RunKey(NamedTuple):
    signature: str
    unknown: str | None = None
    """What may change while the signature stays the same. No work is reused then."""

    @classmethod
    def of(cls, stages: Sequence[Stage], model: Model, languages: Languages) -> "RunKey":
        parts = [
            f"corpusclean:{__version__}",
            f"{languages[0] or '?'}-{languages[1] or '?'}",
        ]
        parts.append(signed("model", public_settings(model)))
        parts += [signed(reference(stage), _keyed_settings(stage)) for stage in stages]
        unknown = [
            f"the stage {stage.name} gives no cache_key"
            for stage in stages
            if _runs_users_code(stage) and stage.cache_key is None
        ]
        named = [path for owner in (model, *stages) for path in files_of(owner)]
        unknown += [f"{path} cannot be hashed" for path in named if not os.path.isfile(path)]
        if files := [path for path in named if os.path.isfile(path) and not is_stream(path)]:
            parts.append(f"files:{content_digest(files, Executor())}")
        return cls("|".join(parts), next(iter(unknown), None))


def digest_of(*values: object) -> str:
    """A name for stored work. It covers our own code and libraries, as an upgrade may not change
    the version."""
    return xxhash.xxh3_128_hexdigest(ascii((_installation(), values)).encode())


class Versions:
    """Tells whether files are still as they were. Make it before any of them is read."""

    def __init__(self, corpora: Iterable[str], others: Iterable[str] = ()) -> None:
        # The time of the last change of any kind cannot be set back. A corpus is spared that test,
        # as a backup that links to it would end a long run.
        is_strict = dict.fromkeys(corpora, False) | dict.fromkeys(others, True)
        files = [file for file in is_strict.items() if not is_stream(file[0])]
        self._seen = {file: _version(*file) for file in files}

    def check(self) -> None:
        for (path, is_strict), seen in self._seen.items():
            if _version(path, is_strict) != seen:
                raise InputError(f"{shown(path)} changed while the run was using it")


def _version(path: str, is_strict: bool) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns * is_strict
    return None


def public_settings(owner: Parameters) -> dict[str, Any]:
    """With no secret in a file's address. A pattern may look like one, and stays as it is."""
    files = {field.name for field in owner.parameters() if field.is_file or field.metavar == "FILE"}
    return {k: without_secrets(v) if k in files else v for k, v in owner.settings().items()}


def describe(stages: Sequence[Stage], model: Model, languages: Languages) -> dict[str, Any]:
    """A pipeline's settings, in the shape of a configuration file."""
    return {
        "src_lang": languages[0],
        "tgt_lang": languages[1],
        "model": public_settings(model),
        "stage": list(map(stage_settings, stages)),
    }


def stage_settings(stage: Stage) -> dict[str, Any]:
    return {"name": reference(stage), **_keyed_settings(stage)}


def _keyed_settings(stage: Stage) -> dict[str, Any]:
    return public_settings(stage) | (
        {} if stage.cache_key is None else {"cache_key": stage.cache_key}
    )


def reference(stage: Stage) -> str:
    """A built-in stage's name, or the import path of a user's own."""
    origin: Any = stage.function if isinstance(stage, FunctionFilter) else type(stage)
    origin = getattr(origin, "func", origin)
    module, name = (getattr(origin, key, None) for key in ("__module__", "__qualname__"))
    is_users = module and name and not module.startswith("corpusclean.")
    return f"{module}:{name}" if is_users else stage.name


def _runs_users_code(stage: Stage) -> bool:
    is_built_in = type(stage).__module__.startswith("corpusclean.")
    return not is_built_in or getattr(stage, "function", None) is not None


def signed(name: str, settings: dict[str, Any]) -> str:
    """One part of a signature. What JSON cannot hold is for a `cache_key` to tell apart."""
    arguments = (
        f"{key}={json.dumps(value, separators=(',', ':'), default=lambda v: type(v).__name__)}"
        for key, value in settings.items()
        if value is not None and not (isinstance(value, tuple) and not value)
    )
    return f"{name}({','.join(arguments)})"


def content_digest(paths: Sequence[str], executor: Executor) -> str:
    pieces = []
    for path in paths:
        with reading(path):
            pieces += [(path, at) for at in range(0, os.path.getsize(path) or 1, _HASHED_PER_TASK)]
    return xxhash.xxh3_128_hexdigest(b"".join(executor.map(_piece_digest, pieces)))


def _piece_digest(path: str, offset: int) -> bytes:
    digest = xxhash.xxh3_128(seed=offset)
    with reading(path), open(path, "rb") as file:
        file.seek(offset)
        while file.tell() < offset + _HASHED_PER_TASK and (data := file.read(1 << 20)):
            digest.update(data)
    return digest.digest()


def files_of(owner: Parameters) -> Iterator[str]:
    """The files that some settings name, those in a folder or of a model on the hub included."""
    names = owner.files()
    for name in owner.file_names():
        name = os.path.expanduser(name.removeprefix("hf:"))
        if name not in TOKENIZER_NAMES and not os.path.exists(name):
            names.append(_downloaded(name) or name)
    for name in names:
        yield from _files_in(name) if os.path.isdir(name) else [name]


def _files_in(folder: str) -> list[str]:
    found = (os.path.join(at, name) for at, _, names in os.walk(folder) for name in names)
    return sorted(filter(os.path.isfile, found))


def _downloaded(name: str) -> str | None:
    """The folder of a model from the hub."""
    with suppress(ImportError, OSError, ValueError):
        from huggingface_hub import constants

        folder = os.path.join(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
        with open(os.path.join(folder, "refs", "main"), encoding="utf-8") as file:
            return os.path.join(folder, "snapshots", file.read().strip())
    return None


@cache
def _installation() -> list[object]:
    from importlib import metadata

    package = _files_in(sys.modules["corpusclean"].__path__[0])
    source = [path for path in package if path.endswith((".py", ".c", ".h", ".json"))]
    libraries = []
    for name in _LIBRARIES.split():
        with suppress(metadata.PackageNotFoundError):
            libraries.append(metadata.version(name))
    python = sys.version_info[:2], unicodedata.unidata_version
    return [content_digest(source, Executor()), libraries, python]
