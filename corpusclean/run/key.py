"""The run key: all that decides a run's text. The signature, resuming and the cache share it."""

import json
import os
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from corpusclean.files.streams import is_stream, reading
from corpusclean.formats.base import Languages
from corpusclean.parameters import Parameters
from corpusclean.run.executors.base import Executor
from corpusclean.run.own_code import UnhashableError, own_code_digest
from corpusclean.stage import FunctionFilter, Stage
from corpusclean.tokens.model import Model
from corpusclean.tokens.tokenizers.base import TOKENIZER_NAMES
from corpusclean.version import __version__

_HASHED_PER_TASK = 64 << 20
# Those that can change a verdict, or the pickles of a cache.
_LIBRARIES = """
ftfy langcodes lxml numpy py3langid pyarrow pycld2 regex sacremoses sentence-transformers
sentencepiece tokenizers xxhash
"""


class RunKey(NamedTuple):
    signature: str
    unhashable: str | None = None
    """What could not be hashed. The signature is then like no other, and nothing is reused."""

    @classmethod
    def of(cls, stages: Sequence[Stage], model: Model, languages: Languages) -> "RunKey":
        parts = [f"corpusclean:{__version__}", f"{languages[0] or '?'}-{languages[1] or '?'}"]
        parts.append(signed("model", model.settings()))
        parts += [signed(reference(stage), stage.settings()) for stage in stages]
        try:
            if files := [path for owner in (model, *stages) for path in _files(owner)]:
                parts.append(f"files:{content_digest(files, Executor())}")
            if code := own_code_digest(stages):
                parts.append(f"code:{code}")
        except UnhashableError as error:
            return cls("|".join([*parts, f"unhashable:{os.urandom(8).hex()}"]), str(error))
        return cls("|".join(parts))

    def digest(self, *more: object) -> str:
        """A name for stored work. It covers our own code and libraries, as an upgrade may not
        change the version."""
        return xxhash.xxh3_128_hexdigest(ascii((self.signature, _installation(), more)).encode())


def describe(stages: Sequence[Stage], model: Model, languages: Languages) -> dict[str, Any]:
    """A pipeline's settings, in the shape of a configuration file."""
    return {
        "src_lang": languages[0],
        "tgt_lang": languages[1],
        "model": model.settings(),
        "stage": list(map(stage_settings, stages)),
    }


def stage_settings(stage: Stage) -> dict[str, Any]:
    return {"name": reference(stage), **stage.settings()}


def reference(stage: Stage) -> str:
    """A built-in stage's name, or the import path of a user's own."""
    origin: Any = stage.function if isinstance(stage, FunctionFilter) else type(stage)
    origin = getattr(origin, "func", origin)
    module, name = (getattr(origin, key, None) for key in ("__module__", "__qualname__"))
    is_own = module and name and not module.startswith("corpusclean.")
    return f"{module}:{name}" if is_own else stage.name


def signed(name: str, settings: dict[str, Any]) -> str:
    """One part of a signature. What JSON cannot hold is for the hash of the code to tell apart."""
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


def _files(owner: Parameters) -> Iterator[str]:
    """The files that some settings name, those in a folder or of a model on the hub included."""
    names = owner.files()
    for name in owner.file_names():
        name = os.path.expanduser(name.removeprefix("hf:"))
        if name not in TOKENIZER_NAMES and not os.path.exists(name):
            names.append(_downloaded(name))
    for name in names:
        if is_stream(name):
            raise UnhashableError(f"the pipe {name}")
        inside = sorted(Path(name).rglob("*")) if os.path.isdir(name) else [Path(name)]
        yield from (str(path) for path in inside if path.is_file())


def _downloaded(name: str) -> str:
    """The folder of a model from the hub."""
    with suppress(Exception):  # the hub's errors share no base
        from huggingface_hub import constants

        folder = Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
        snapshot = folder / "snapshots" / (folder / "refs" / "main").read_text().strip()
        if snapshot.is_dir():
            return str(snapshot)
    raise UnhashableError(f"the model {name}")


@cache
def _installation() -> list[object]:
    from importlib import metadata

    package = Path(__file__).parents[1]
    own = sorted(str(path) for kind in ("py", "c", "json") for path in package.rglob(f"*.{kind}"))
    libraries = []
    for name in _LIBRARIES.split():
        with suppress(metadata.PackageNotFoundError):
            libraries.append(metadata.version(name))
    python = sys.version_info[:2], unicodedata.unidata_version
    return [content_digest(own, Executor()), libraries, python]
