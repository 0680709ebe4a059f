"""Addresses such as `s3://bucket/train.de`, as they may be shown. `remote` fetches them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

_SCHEME = r"[A-Za-z][A-Za-z0-9+]+://"
# A password may have been typed with a bare `/`, `?` or `#`. Then the colon has no port after it.
LOGIN = re.compile(r"(?s)(?<=://)([^/?#:@\[]*:(?!\d+(?:[/?#]|$))[^@]*(?:@[^/?#]*)?|[^/?#]*)@")
# Only on the web is every `?` a query. In a store's pattern it stands for one character.
_QUERY = re.compile(r"(?is)(https?://[^?#]*)[?#].*|\?[^?]*=.*")
_DOWNLOAD = re.compile(r"(.*[/\\]downloads[/\\][0-9a-f]{32})[/\\][0-9a-f]{16}[/\\][^/\\]+")
ADDRESS_FILE = "address"

shows_progress = ContextVar("shows_progress", default=True)
"""Whether a download has a bar, if standard error is a terminal."""
downloads_of_run: ContextVar[dict[str, str]] = ContextVar("downloads_of_run")


@contextmanager
def fetching_once() -> Iterator[None]:
    """Around a run, so that all who ask for an address meanwhile get the same version of it."""
    token = downloads_of_run.set(downloads_of_run.get({}))
    try:
        yield
    finally:
        downloads_of_run.reset(token)


def is_address(path: str) -> bool:
    return bool(re.match(_SCHEME, path))


def without_secrets(value: Any) -> Any:
    """An address with no user, password or query, also for its download, and inside settings."""
    if isinstance(value, dict):
        return {key: without_secrets(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(without_secrets, value))
    if isinstance(value, str) and re.match(rf"(--[\w-]+=)?{_SCHEME}", value):
        return _QUERY.sub(r"\1", LOGIN.sub("", value, count=1))
    return (isinstance(value, str) and address_of(value)) or value


def address_of(path: str) -> str | None:
    """Where a download, or a member of one, came from. It has no secrets."""
    if found := _DOWNLOAD.match(path):
        with suppress(OSError):
            return Path(found[1], ADDRESS_FILE).read_text("utf-8") + path[found.end() :]
    return None


def as_recorded(path: str) -> str | None:
    """Like `address_of`, with a mark that tells apart addresses that differ only in their query."""
    found, address = _DOWNLOAD.match(path), address_of(path)
    return f"{address}#{found[1][-8:]}" if found and address else None
