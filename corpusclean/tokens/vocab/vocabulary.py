"""A map from tokens to ids, and the file that it is read from."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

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
