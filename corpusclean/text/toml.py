"""Settings as TOML: a line for each key, and a table for each stage and each corpus."""

import json
from collections.abc import Iterator
from typing import Any


def to_toml(settings: dict[str, Any]) -> str:
    return "\n".join(_tables("", "", settings))


def _tables(heading: str, prefix: str, entries: dict[str, Any]) -> Iterator[str]:
    """A table's own lines, and then the tables under it."""
    may_nest = heading in ("", "[[corpus]]\n")
    nested = {
        key: value
        for key, value in entries.items()
        if may_nest and value and (isinstance(value, dict) or key in ("stage", "corpus"))
    }
    plain = {
        key: value for key, value in entries.items() if value is not None and key not in nested
    }
    yield heading + "".join(f"{key} = {_value(value)}\n" for key, value in plain.items())
    for key, value in nested.items():
        name = prefix + key
        if isinstance(value, dict):
            yield from _tables(f"[{name}]\n", f"{name}.", value)
        else:
            for table in value:
                yield from _tables(f"[[{name}]]\n", f"{name}.", table)


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_value(k)} = {_value(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float):
        return repr(value)
    # JSON's strings, whole numbers and booleans are TOML's too, but for a raw DEL.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
