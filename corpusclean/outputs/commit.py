"""Output is whole or absent: files are written under temporary names and renamed at the end."""

import json
import os
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from zlib import crc32

from corpusclean.errors import OutputError, SettingsError
from corpusclean.files.streams import STANDARD_STREAM, check_path, is_stream, writing
from corpusclean.outputs.exclusive import exclusively
from corpusclean.outputs.naming import LOCK
from corpusclean.outputs.record import Record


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


class Commit:
    """The outputs of one stem, which appear together. Its temporary files share a prefix."""

    def __init__(self, stem: str | None, outputs: Sequence[str], sync: bool) -> None:
        """With `sync`, the outputs are on the disk before they appear, in case of a power cut."""
        self.sync = sync
        self._finals = {path: os.path.realpath(path) for path in outputs if not is_stream(path)}
        self._stem = stem or next(iter(self._finals), None)
        self._folder, name = os.path.split(os.path.realpath(self._stem or os.curdir))
        self._marker = os.path.join(self._folder, f".partial-{crc32(os.fsencode(name)):08x}")
        # Stems of one name in several folders may write to one more folder, such as for logs.
        self._prefix = f".partial-{crc32(os.fsencode(os.path.join(self._folder, name))):08x}"
        # A cluster's task may outlive its run, and must not write into the next one's files.
        self._token = os.urandom(4).hex()
        self._temporaries: dict[str, str] = {}

    @property
    def journal(self) -> str:
        """Stands in for the report while files are renamed, should the run be killed just then."""
        return f"{self._marker}.json"

    @property
    def scratch(self) -> str | None:
        """A name for a working folder. An output's disk has room for it, which TMPDIR may not."""
        name = f"{self._prefix}-{self._token}.work"
        return os.path.join(self._folder, name) if self._finals else None

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Keep other runs out, and clear away what a killed one left."""
        with ExitStack() as stack:
            if self._stem and self._finals:
                stack.enter_context(exclusively(f"{self._marker}.lock", self._stem))
                self._remove_temporaries()
                stack.callback(self._remove_temporaries)
            yield

    def place(self, path: str) -> str:
        """Where to write an output for now. A pipe or a device is written directly."""
        if path in self._finals and path not in self._temporaries:
            folder, name = os.path.split(self._finals[path])
            # The end of the name is kept, as it chooses the compression.
            temporary = os.path.join(folder, f"{self._prefix}-{self._token}-{name}")
            self._temporaries[path] = temporary
            # What replaces a private file is private from its first byte.
            with suppress(OSError):
                mode = stat.S_IMODE(os.stat(path).st_mode) & 0o777 | 0o600
                os.close(os.open(temporary, os.O_CREAT | os.O_WRONLY, mode))
        return self._temporaries.get(path, path)

    def finish(self, obsolete: Sequence[str] = (), record: Record | None = None) -> None:
        """Put in place all that was written, in the order of the outputs. The others stay."""
        written = {path: final for path, final in self._finals.items() if path in self._temporaries}
        for path, final in written.items():
            with writing(path):
                self._sync_file(self._temporaries[path])
            _copy_permissions(final, self._temporaries[path])
        if sys.platform == "win32":  # which cannot delete a file that is open or read-only
            for path in filter(os.path.isfile, (*written.values(), *obsolete)):
                with writing(path):
                    os.rename(path, path)
                    open(path, "r+b").close()
        if record and written:
            self._write_journal(record._replace(kept_files=(*record.kept_files, *obsolete)))
        # Every old file goes before any new one comes, so that old and new are never seen together.
        # The lock of held-out sets that stay is their only record, so it must never be absent.
        stays = record and not set(record.held_out) <= set(written.values())
        going = dict.fromkeys(f for f in written.values() if not (stays and f.endswith(LOCK)))
        for path in (*reversed(going), *obsolete):
            with writing(path), suppress(FileNotFoundError):
                os.unlink(path)
        self._sync_folders()
        with ExitStack() as undo:
            for path, final in written.items():
                with writing(path):
                    os.replace(self._temporaries[path], final)
                if final in going:
                    undo.callback(os.unlink, final)
            undo.pop_all()
        self._sync_folders()
        with suppress(OSError):
            os.unlink(self.journal)

    def _write_journal(self, record: Record) -> None:
        # A new held-out set is whole only once its lock is in place, which then speaks for it.
        staying = set(record.held_out) - {self._finals[path] for path in self._temporaries}
        entries = {"record": record._replace(held_out=tuple(staying)).relative_to(self.journal)}
        with writing(self._stem or self.journal):
            with open(self.journal, "w", encoding="ascii") as file:
                json.dump(entries, file)
            self._sync_file(self.journal)

    def _sync_file(self, path: str) -> None:
        if self.sync:
            with open(path, "r+b") as file:  # Windows syncs only what is open for writing
                os.fsync(file.fileno())
                if sys.platform == "darwin":  # where the drive's own cache must be asked too
                    import fcntl

                    with suppress(OSError):
                        fcntl.fcntl(file, fcntl.F_FULLFSYNC)

    def _sync_folders(self) -> None:
        for folder in self._folders if self.sync else ():
            with suppress(OSError):  # not every system can
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    @property
    def _folders(self) -> set[str]:
        return {self._folder, *map(os.path.dirname, self._finals.values())}

    def _remove_temporaries(self) -> None:
        for folder in self._folders:
            with suppress(OSError):
                for name in os.listdir(folder):
                    if not name.startswith(f"{self._prefix}-"):
                        continue
                    if os.path.isdir(path := os.path.join(folder, name)):
                        shutil.rmtree(path, ignore_errors=True)
                    else:
                        os.unlink(path)


def _copy_permissions(old: str, new: str) -> None:
    """As far as there is an old file, and its file system and our own groups allow."""
    with suppress(OSError):
        status = os.stat(old)
        os.chmod(new, stat.S_IMODE(status.st_mode) & 0o777)
        if sys.platform != "win32" and status.st_gid != os.stat(new).st_gid:
            os.chown(new, -1, status.st_gid)
