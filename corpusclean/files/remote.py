"""Fetches what an address names into the user's cache, through fsspec. Needs the extra `remote`.

A download is kept as `downloads/OBJECT/VERSION/NAME`, and is an ordinary file from then on.
"""

import hashlib
import os
import re
import shutil
import ssl
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from http.client import responses
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from corpusclean.errors import CorpusCleanError, InputError, SettingsError, import_extra
from corpusclean.files.addresses import (
    ADDRESS_FILE,
    LOGIN,
    downloads_of_run,
    shows_progress,
    without_secrets,
)
from corpusclean.files.archives import ARCHIVE_ENDING, file_name
from corpusclean.files.streams import writing

T = TypeVar("T")

_PACKAGES = {"s3": "s3fs", "gs": "gcsfs", "hf": "huggingface_hub"}
_VERSION_KEYS = ("ETag", "etag", "generation", "blob_id", "Last-Modified")
# What differs between two signed addresses of one object, at Amazon, Google and Azure.
_SIGNING = re.compile(
    r"(?i)(?<=[?&])(x-amz-[\w-]+|x-goog-[\w-]+|signature|expires|policy|key-pair-id"
    r"|awsaccesskeyid|googleaccessid|sig|se|st|sk[a-z]+)=[^&]*&?"
)
_PAUSES = (0.5, 1, 2, 4)
_LONGEST_PAUSE = _TIMEOUT_SECONDS = 60


def fetched(address: str) -> list[tuple[str, str]]:
    """The local file for an address, or for each match of a pattern.

    With each comes what the address names inside it, as in `a.zip/*.de`, or else nothing.
    """
    store = _Store(address)
    name, member = store.name, ""
    if inside := re.search(rf"://.*?/.*?{ARCHIVE_ENDING}/", name, re.IGNORECASE):
        name, member = name[: inside.end() - 1], name[inside.end() :]
    known, matches = downloads_of_run.get({}), store.matches(name)
    for match in matches:
        if match + store.query not in known:
            known[match + store.query] = _download(store, match)
    return [(known[match + store.query], member) for match in matches]


class _Store:
    """Holds an address's secrets, so that all else deals in names that have none."""

    def __init__(self, address: str) -> None:
        scheme, rest = without_secrets(address).split("://", 1)
        self._scheme = scheme = scheme.lower()
        self.name = f"{scheme}://{rest}"
        self._is_web, login = scheme in ("http", "https"), LOGIN.search(address)
        self._login = f"{quote(login[1], '%:')}@" if login else ""
        self.query = "".join(LOGIN.sub("", address, count=1).partition("#")[0].partition("?")[1:])
        if not self._is_web and scheme not in _PACKAGES:
            raise SettingsError(f"{self.name}: an address starts with https, s3, gs or hf")
        if not self._is_web and without_secrets(address) != address:
            raise SettingsError(f"{self.name}: give the keys as {_PACKAGES[scheme]} reads them")
        fsspec = import_extra("fsspec", "remote")
        options = _web_options() if self._is_web else {}
        try:
            self._files = fsspec.filesystem(scheme, skip_instance_cache=True, **options)
        except ImportError:
            package = _PACKAGES[scheme]
            raise SettingsError(f"{scheme}:// needs {package}: pip install {package}") from None

    def matches(self, pattern: str) -> list[str]:
        if not re.search(r"[*?[]", pattern.split("/", 3)[-1]):
            return [pattern]
        location = self._location(pattern).partition("?")[0] if self._is_web else pattern
        found = self._retried(pattern, lambda: self._files.glob(location, detail=True))
        files = [name for name, entry in found.items() if entry["type"] == "file"]
        if not files:
            raise InputError(f"cannot read {pattern}: no file matches")
        return [without_secrets(f) if self._is_web else f"{self._scheme}://{f}" for f in files]

    def describe(self, name: str) -> tuple[int | None, list[str]]:
        """An object's size and what tells its version, as far as the store says."""
        self._files.invalidate_cache()
        entry = self._retried(name, lambda: self._files.info(self._location(name)))
        if entry["type"] != "file":
            raise InputError(f"cannot read {name}: it is a folder; name its files, or a pattern")
        return entry["size"], [str(entry[key]) for key in _VERSION_KEYS if entry.get(key)]

    def save(self, name: str, path: Path, size: int | None) -> None:
        callback = import_extra("fsspec.callbacks", "remote").TqdmCallback
        bar = {"desc": file_name(name), "unit": "B", "unit_scale": True, "leave": False}

        def save_once() -> None:
            with callback(bar | {"disable": None if shows_progress.get() else True}) as told:
                self._files.get_file(self._location(name), str(path), callback=told)
            if path.stat().st_size < (size or 0):  # it is larger if it was unpacked on the way
                raise EOFError

        self._retried(name, save_once)

    def _location(self, name: str) -> str:
        if not self._is_web:
            return name
        # What is escaped already stays as it is, or a signature would no longer fit.
        return quote(name.replace("//", f"//{self._login}", 1) + self.query, "%/:=&?+!$,;'@()*[]")

    def _retried(self, name: str, action: Callable[[], T]) -> T:
        pauses = list(_PAUSES if self._is_web else ())  # the stores' own clients retry
        while True:
            try:
                return action()
            except (CorpusCleanError, MemoryError):
                raise
            except Exception as error:  # each back end has its own
                # On the web, fsspec calls any failure "not found".
                is_masked = self._is_web and isinstance(error, FileNotFoundError)
                cause, wait = _diagnosed((is_masked and error.__cause__) or error)
            if wait is None or not pauses:
                # Outside the handler, as the back end's error quotes the whole address.
                raise InputError(f"cannot read {name}: {cause}")
            time.sleep(min(max(wait, pauses.pop(0)), _LONGEST_PAUSE))


def _web_options() -> dict[str, Any]:
    aiohttp = import_extra("aiohttp", "remote")
    # By default a whole download may take only five minutes.
    timeout = aiohttp.ClientTimeout(sock_connect=_TIMEOUT_SECONDS, sock_read=_TIMEOUT_SECONDS)
    client = {"timeout": timeout, "trust_env": True, "requote_redirect_url": False}
    client["auto_decompress"] = False  # many servers give a .gz file that encoding
    return {"headers": {"Accept-Encoding": "identity"}, "encoded": True, "client_kwargs": client}


def _diagnosed(error: Any) -> tuple[str, float | None]:
    """The cause in words, and the least wait before another try, if one may help."""
    if status := getattr(error, "status", None):
        wait = (getattr(error, "headers", None) or {}).get("Retry-After", "")
        cause = f"the server answers {status} {responses.get(status, '')}".strip()
        may_pass = status in (408, 429, 500, 502, 503, 504)
        return cause, (int(wait) if wait.isdecimal() else 0) if may_pass else None
    if isinstance(error, FileNotFoundError):
        return "there is no such file", None
    if type(error).__name__ in ("EOFError", "ClientPayloadError"):
        return "the download is cut short", 0
    cause = re.sub(r"\?\S+|(?<=://)\S*@", "", str(error).partition("\n")[0]) or type(error).__name__
    is_lasting = isinstance(error, ssl.SSLError | ValueError) or type(error) is OSError
    return cause, None if is_lasting else 0


def _download(store: _Store, name: str) -> str:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    downloads = Path(cache, "corpusclean", "downloads").absolute()
    folder = downloads / _digest(name, _SIGNING.sub("", store.query).rstrip("?&"))
    size, version = described = store.describe(name)

    def place(version: object) -> Path:
        return folder / _digest(size, version)[:16] / (file_name(unquote(name)) or "download")

    if version and place(version).is_file():
        return str(place(version))
    with writing(f"{downloads} (set XDG_CACHE_HOME)"):
        downloads.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as temporary:
            store.save(name, new := Path(temporary, "data"), size)
            if store.describe(name) != described:
                raise InputError(f"{name} changed while it was being fetched")
            with new.open("r+b") as file:
                if re.match(rb"(?i)\s*<(!doctype html|html[ >])", file.peek(100)):
                    raise InputError(f"{name} is a web page; give the address of the file itself")
                final = place(version or hashlib.file_digest(file, "sha256").digest())
                os.fsync(file.fileno())
            (address := Path(temporary, ADDRESS_FILE)).write_text(name, "utf-8", "replace")
            address.replace(folder / ADDRESS_FILE)
            final.parent.mkdir(exist_ok=True)
            if not final.exists():  # another run may be reading it
                new.replace(final)
    for other in set(folder.glob("*/")) - {final.parent}:
        with suppress(OSError):  # what another run is still fetching is left to it
            if len(other.name) == 16 or _idle_seconds(other) > 10 * _TIMEOUT_SECONDS:
                shutil.rmtree(other)
    return str(final)


def _idle_seconds(folder: Path) -> float:
    return time.time() - max(path.stat().st_mtime for path in (folder, *folder.iterdir()))


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
