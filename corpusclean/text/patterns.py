"""Users' regular expressions."""

from functools import cache
from typing import Any

from corpusclean.errors import SettingsError


@cache
def compiled(pattern: str) -> Any:
    """A pattern of the `regex` package, which knows Unicode's scripts and properties."""
    import regex

    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise SettingsError(f"{pattern!r} is not a regular expression: {error}") from error
