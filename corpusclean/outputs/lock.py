"""`STEM.lock`: what a rebuild needs to keep the held-out sets and the vocabulary as they are.

It is JSON Lines. The first line has the settings and a checksum of each file, and each other line
is one held-out pair, without its prompt.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from xxhash import xxh3_128

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.streams import InputFile, reading
from corpusclean.outputs.naming import LOCK
from corpusclean.text.json_lines import json_lines

FORMAT = 1


class HeldOutPair(NamedTuple):
    split: str
    line: int  # in the set's files
    corpus: str | None
    identity: int  # by which it is found in its corpus
    src: str
    tgt: str
    other_texts: Sequence[str] = ()
    """Its sides as they were read, if a fixer changed them, and a chat's other turns."""
    as_written: Sequence[str] = ()
    """The sides in their prompt, if there is one."""


class Lock(NamedTuple):
    split: Mapping[str, Any] | None = None
    """The settings that drew the held-out sets."""
    files: Mapping[str, str] = {}
    """The checksum of each held-out file, by its path from the lock. These files stay.

    Without any, the same pairs are to be written anew.
    """
    language_pairs: Sequence[str] = ()
    """Those of the build that drew the sets, if it knew them."""
    columns: Sequence[str] = ()
    """The files' format, and the keys or the columns of their sides."""
    groups: Sequence[str] = ()
    """The corpora or language pairs that there were, if each got its own held-out pairs."""
    forms: Sequence[str] = ()
    """The settings that gave the held-out text its prompt."""
    tokens: str | None = None
    """What turned it into tokens or ids. Empty if nothing did, and None if that is not known."""
    vocabulary: Mapping[str, Any] | None = None
    """Its settings, and its `checksum`."""
    codes: Mapping[str, str] = {}
    """How the prompts spell each language."""
    is_adopted: bool = False
    """Whether the pairs were read back from the files of a build that had no lock."""
    pairs: Sequence[HeldOutPair] = ()

    @classmethod
    def read(cls, path: str) -> Lock:
        with reading(path), open(path, "rb") as file:
            first, rest = file.readline(), file.read()
        try:
            header = json.loads(first)
            if (version := header.pop("format")) != FORMAT:
                raise SettingsError(f"{path} has format {version}; this version reads {FORMAT}")
            if header.pop("checksum") == xxh3_128(rest).hexdigest():
                pairs = [HeldOutPair(**json.loads(line)) for line in rest.splitlines()]
                return cls(**header, pairs=pairs)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise changed(f"{path} is damaged")

    def to_bytes(self) -> bytes:
        rows = (
            {k: v for k, v in pair._asdict().items() if v not in ((), [])} for pair in self.pairs
        )
        pairs, header = json_lines(rows), self._asdict()
        del header["pairs"]
        checksum = xxh3_128(pairs).hexdigest()
        return json_lines([{"format": FORMAT, **header, "checksum": checksum}]) + pairs


def checksum_of(path: str) -> str:
    """Of the text, as compressed bytes differ with the number of workers."""
    checksum = xxh3_128()
    with closing(InputFile(path)) as file:
        for data in file.pieces(1 << 20):
            checksum.update(data)
    return checksum.hexdigest()


def check_unchanged(path: str, checksum: str) -> None:
    if not os.path.isfile(path):
        raise changed(f"{path} is missing")
    try:
        is_same = checksum_of(path) == checksum
    except InputError:
        is_same = False
    if not is_same:
        raise changed(f"{path} was edited after it was built")


def changed(problem: str) -> SettingsError:
    return SettingsError(
        f"{problem}, so what the earlier build held out or learned cannot be kept; put it back, "
        "choose another stem with -o, or draw everything anew with --overwrite"
    )


def outdated(problem: str) -> SettingsError:
    """For files that no longer fit the training set, though their pairs still would."""
    return SettingsError(
        f"{problem}, so the earlier build's files no longer fit. To hold out the same pairs, copy "
        f"its {LOCK} file to a new stem and build that with -o; or draw anew with --overwrite"
    )
