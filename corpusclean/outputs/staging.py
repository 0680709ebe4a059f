"""Output is whole or absent: files are written under temporary names and renamed at the end."""

import os
import re
import stat
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from typing import Self

from corpusclean.errors import OutputError, SettingsError
from corpusclean.files.streams import STANDARD_STREAM, check_path, is_stream, writing

_TOKEN = re.compile(r"^\.partial-[0-9a-f]{8}-")


def _identity(path: str, descriptor: int) -> object:
    """What is the same for two names of one file, links included. None for a device or a pipe."""
    check_path(path)
    try:
        status = os.stat(descriptor if path == STANDARD_STREAM else path)
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def check_outputs(outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Refuse outputs that would destroy an input, or each other, or that have nowhere to go."""
    sources = {_identity(path, 0): path for path in inputs}
    written: dict[object, str] = {}
    for path in outputs:
        if identity := _identity(path, 1):
            if identity in sources:
                raise SettingsError(f"the output {path} is the input {sources[identity]}")
            if identity in written:
                raise SettingsError(f"the outputs {written[identity]} and {path} are the same file")
            written[identity] = path
        if os.path.isdir(path):
            raise OutputError(f"cannot write {path}: it is a folder")
        if not is_stream(path) and not os.path.isdir(os.path.dirname(os.path.realpath(path))):
            raise OutputError(f"cannot write {path}: its folder does not exist")


def _remove_leftovers(temporaries: Collection[str]) -> None:
    """Remove what a killed run with the same outputs left in their place."""
    names = {_TOKEN.sub("", os.path.basename(path)) for path in temporaries}
    for folder in set(map(os.path.dirname, temporaries)):
        with suppress(OSError):
            for entry in os.listdir(folder):
                if _TOKEN.match(entry) and _TOKEN.sub("", entry) in names:
                    os.unlink(os.path.join(folder, entry))


def _copy_permissions(old: str, new: str) -> None:
    """As far as there is an old file, and its file system and our own groups allow."""
    with suppress(OSError):
        status = os.stat(old)
        os.chmod(new, stat.S_IMODE(status.st_mode) & 0o777)
        if status.st_gid != os.stat(new).st_gid:
            os.chown(new, -1, status.st_gid)


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Staging:
    """Outputs that appear together, in the order given, when the `with` block ends well."""

    def __init__(self, outputs: Sequence[str], inputs: Sequence[str], sync: bool = False) -> None:
        """With `sync`, the outputs are on the disk before they appear, in case of a power cut."""
        check_outputs(outputs, inputs)
        self._sync = sync
        self._token = os.urandom(4).hex()
        self._finals = {path: os.path.realpath(path) for path in outputs if not is_stream(path)}
        self._temporaries = {path: self._temporary(path) for path in self._finals}
        self.obsolete: list[str] = []
        """Files to remove along with the old outputs."""

    def __enter__(self) -> Self:
        _remove_leftovers(self._temporaries.values())
        for path, final in self._finals.items():
            # What replaces a private file is private from its first byte.
            with suppress(OSError):
                mode = stat.S_IMODE(os.stat(final).st_mode) & 0o777 | 0o600
                os.close(os.open(self._temporaries[path], os.O_CREAT | os.O_WRONLY, mode))
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self._commit()
        finally:
            for temporary in self._temporaries.values():
                with suppress(OSError):
                    os.unlink(temporary)

    def place(self, path: str) -> str:
        """Where to write an output for now. A pipe or a device is written directly."""
        return self._temporaries.get(path, path)

    def _temporary(self, path: str) -> str:
        # The end of the name is kept, as it chooses the compression.
        folder = os.path.dirname(os.path.realpath(path))
        return os.path.join(folder, f".partial-{self._token}-{os.path.basename(path)}")

    def _commit(self) -> None:
        for path, temporary in self._temporaries.items():
            if not os.path.exists(temporary):
                raise OutputError(f"cannot write {path}: another run is writing to it")
            if self._sync:
                with writing(path):
                    _sync(temporary)
            _copy_permissions(self._finals[path], temporary)
        # Every old file goes before any new one comes, so that old and new are never seen together.
        for path in (*reversed(self._finals.values()), *self.obsolete):
            with writing(path), suppress(FileNotFoundError):
                os.unlink(path)
        self._sync_folders()
        with ExitStack() as undo:
            for path, final in self._finals.items():
                with writing(path):
                    os.replace(self._temporaries[path], final)
                undo.callback(os.unlink, final)
            undo.pop_all()
        self._sync_folders()

    def _sync_folders(self) -> None:
        for folder in set(map(os.path.dirname, self._finals.values())) if self._sync else ():
            with suppress(OSError):  # not every system can
                _sync(folder)
