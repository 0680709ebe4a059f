"""The files that come with a model, and the map from tokens to ids that is read from them."""

import codecs
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpusclean.errors import InputError

ID_PATTERN = "0|[1-9][0-9]{0,8}"
UNKNOWN_TOKENS = ("<unk>", "[UNK]", "UNK")


@dataclass(frozen=True)
class IdMap:
    ids: Mapping[str, int]
    unknown: int | None
    """The id of every other token. None only for a tokenizer that can spell any text."""
    size: int
    """The rows of an embedding table that is made for this vocabulary."""
    format: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelFile:
    """A file's content. Workers are sent this and not the path, which they may not share."""

    path: Path
    data: bytes

    @classmethod
    def read(cls, path: str | Path) -> "ModelFile":
        try:
            return cls(Path(path), Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}")

    def text(self, errors: str = "strict") -> str:
        if self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise self.error("the file is UTF-16; save it as UTF-8", 1)
        if self.data.startswith(b"\x1f\x8b"):
            raise self.error("the file is compressed; unpack it")
        if self.data.startswith(b"version https://git-lfs"):
            raise self.error("the file is only a Git LFS pointer; run git lfs pull")
        if not self.data:
            raise self.error("the file is empty")
        try:
            return self.data.decode(errors=errors)
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            raise self.error("the text is not UTF-8", line) from error

    def unmarked_text(self, errors: str = "strict") -> str:
        """The text, for a trainer that would stumble over a byte order mark."""
        if self.data.startswith(codecs.BOM_UTF8):
            raise self.error(
                "the file starts with a byte order mark, which the trainer would read as text; "
                "save it as UTF-8 without one",
                1,
            )
        return self.text(errors)

    def require(self, ids: Mapping[str, int], *tokens: str) -> None:
        if missing := [token for token in tokens if token not in ids]:
            raise self.error(f"the vocabulary lacks {', '.join(missing)}")

    def unknown_id(self, ids: Mapping[str, int]) -> int:
        for token in UNKNOWN_TOKENS:
            if token in ids:
                return ids[token]
        raise self.error(f"the vocabulary has none of {', '.join(UNKNOWN_TOKENS)}")


def shown(text: str) -> str:
    """Text from a file, fit for a one-line message."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def json_object(file: ModelFile) -> dict[str, Any]:
    try:
        content = json.loads(file.unmarked_text())
    except json.JSONDecodeError as error:
        raise file.error(f"this is not JSON: {error.msg}", error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise file.error("the JSON has too long a number, or is nested too deeply") from error
    if not isinstance(content, dict):
        raise file.error("expected a JSON object", 1)
    return content


def optional_json_object(path: Path) -> dict[str, Any]:
    return json_object(ModelFile.read(path)) if path.is_file() else {}


def line_of_key(file: ModelFile, key: str) -> int | None:
    for escaped in (False, True):
        written = json.dumps(key, ensure_ascii=escaped).encode(errors="surrogatepass")
        if (position := file.data.find(written)) >= 0:
            return file.data.count(b"\n", 0, position) + 1
    return None
