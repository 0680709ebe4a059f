"""JSON whose rows are not its lines: an array, one object, or records that hold lists of pairs."""

from collections.abc import Container, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

from corpusclean.errors import InputError
from corpusclean.files.pieces import Conversion, as_stream
from corpusclean.formats.chunk import Key, Record, in_groups
from corpusclean.formats.spec import InputSpec
from corpusclean.formats.tables.json_text import array_as_lines, decoder, next_token, record_of
from corpusclean.formats.tables.records import DOCUMENT, members, with_parent
from corpusclean.text.json_lines import json_lines

MAX_OBJECT_BYTES = 256 << 20
"""An object that holds many pairs is parsed whole, which takes several times this in memory."""
_LONGEST_INHERITED, _MOST_INHERITED = 1000, 100

Orient = Literal["list", "columns", "split", "index", "mapping"]
"""How a record holds pairs, mostly in the words of pandas: in a list under some keys; in a list or
object for each column; as `columns` and `data`; each under its id; or as keys and their values."""


class Form(NamedTuple):
    container: Literal["lines", "array", "objects"] = "lines"  # the last may span lines
    orient: Orient | None = None  # None if a record is a pair
    lists: Key = ()  # the keys that lead to the pairs

    def conversion(self, spec: InputSpec) -> Conversion | None:
        if self.orient or self.container == "objects":
            return partial(self._as_lines, spec)
        return partial(array_as_lines, spec.name) if self.container == "array" else None

    def _as_lines(self, spec: InputSpec, pieces: Iterator[bytes]) -> Iterator[bytes]:
        for number, record in enumerate(self.records(spec.name, pieces), 1):
            rows = self.rows(record, number) if isinstance(record, dict) else None
            if rows is None:  # as it is, for the reason that it is rejected
                yield record + b"\n" if isinstance(record, bytes) else json_lines([record])
                continue
            yield from map(json_lines, in_groups(((row, 1) for row in rows), 1000, 1000))
            if self.orient and spec.options.documents == "blank":
                yield b"\n"

    def records(self, name: str, pieces: Iterator[bytes]) -> Iterator[Any]:
        """Each record, or its line if it cannot be parsed."""
        if self.container == "objects":
            yield from _objects(name, pieces)
            return
        stream = as_stream(array_as_lines(name, pieces) if self.container == "array" else pieces)
        while line := stream.readline(MAX_OBJECT_BYTES + 1):
            if len(line := line.removesuffix(b"\n")) > MAX_OBJECT_BYTES:
                raise _too_big(name)
            record = record_of(line.removeprefix(b"\xef\xbb\xbf"))
            yield record if isinstance(record, dict) else line

    def rows(self, record: Record, number: int) -> Iterator[Any] | None:
        """None if the record does not hold its pairs as the first ones did."""
        if self.orient == "list":
            if not isinstance(record.get(self.lists[0]), list | dict):
                return None
            return self._in_lists(record, number)
        if self.orient == "split" and isinstance(record.get("columns"), list):
            names = list(map(str, record["columns"]))
            rows = (members(row).values() for row in members(record.get("data")).values())
            return (dict(zip(names, row, strict=False)) for row in rows)
        if self.orient == "columns":
            columns = {name: members(v) for name, v in record.items() if isinstance(v, list | dict)}
            if len({len(v) for v in record.values() if isinstance(v, list)}) > 1 or not columns:
                return None
            outer = _inherited(record, columns)
            outer = outer if self.container == "objects" else with_parent(outer, {DOCUMENT: number})
            ids = {key: None for column in columns.values() for key in column}
            return (with_parent(outer, {n: c.get(key) for n, c in columns.items()}) for key in ids)
        if self.orient == "index":
            return (with_parent({"id": key}, members(row)) for key, row in record.items())
        if self.orient == "mapping":
            return ({"key": key, "value": value} for key, value in record.items())
        return iter([record])

    def _in_lists(self, record: Record, number: int) -> Iterator[Record]:
        """Each pair with the fields of all that is around it, and its own parent's number."""
        parents = [record]
        for name in self.lists[:-1]:
            parents = [row for parent in parents for row in _children(parent, name)]
        for at, parent in enumerate(parents, 1):
            label = f"{number}.{at}" if self.lists[1:] else number
            is_only = self.container == "objects" and number == len(parents) == 1
            numbered = parent if is_only else with_parent(parent, {DOCUMENT: label})
            yield from _children(numbered, self.lists[-1])


def _children(parent: Record, name: str) -> Iterator[Record]:
    value, outer = parent.get(name), _inherited(parent, [name])
    for child in value if isinstance(value, list) else [value]:
        yield with_parent(outer, members(child))


def _inherited(parent: Record, spent: Container[str]) -> Record:
    """What each of its pairs gets a copy of: no list, and no long text such as a whole article."""
    fields = [
        (name, value)
        for name, value in parent.items()
        if name not in spent
        and not isinstance(value, list | dict)
        and len(name) + len(str(value)) <= _LONGEST_INHERITED
    ]
    return dict(fields[-_MOST_INHERITED:])


def _too_big(name: str) -> InputError:
    return InputError(
        f"{name} has a JSON object of over {MAX_OBJECT_BYTES >> 20} MiB, the limit; "
        "save it with a pair on each line"
    )


def _objects(name: str, pieces: Iterator[bytes]) -> Iterator[Any]:
    data = bytearray()
    for piece in pieces:
        data += piece
        if len(data) > MAX_OBJECT_BYTES:
            raise _too_big(name)
    text, at = data.decode("utf-8-sig", "surrogateescape").rstrip(), 0
    del data
    while at < len(text):
        try:
            record, at = decoder.raw_decode(text, next_token(text, at))
        except (ValueError, RecursionError) as error:
            problem = error if isinstance(error, ValueError) else "it is nested too deep"
            raise InputError(
                f"{name} is neither JSON Lines nor one JSON object: {problem}"
            ) from None
        yield record
