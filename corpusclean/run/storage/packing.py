"""Batches and chunks as bytes. Unlike a pickle this holds only data, so to load it runs no code.

A value becomes a tree in JSON, with its texts and arrays beside it as they are in memory.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.files.line_reader import RawLines
from corpusclean.ledger import Ledger
from corpusclean.text.lines import Array, Block, Lines

_PLAIN = (type(None), bool, int, float, str)
_DATACLASSES: dict[str, type] = {kind.__name__: kind for kind in (Batch, Ledger, RawLines)}
_NARROW = (np.int8, np.int16, np.int32)


def packed(value: object) -> list[Any]:
    """The tree, and then the buffers that it refers to."""
    packer = _Packer()
    return [json.dumps(packer.node(value), separators=(",", ":")).encode(), *packer.buffers]


def unpacked(frames: Iterator[bytes]) -> Any:
    return _Unpacker(frames).value(json.loads(next(frames)))


class _Packer:
    def __init__(self) -> None:
        self.buffers: list[Any] = []
        self._seen: dict[int, tuple[int, object]] = {}  # which keeps each alive, and so its id

    def node(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if not isinstance(value, Block | Lines | np.ndarray):
            return self._container(value)
        if id(value) not in self._seen:
            node = self._array(value) if isinstance(value, np.ndarray) else self._text(value)
            self._seen[id(value)] = len(self._seen), value
            return ["first", node]
        return ["again", self._seen[id(value)][0]]

    def _nodes(self, kind: str, values: Any) -> list[Any]:
        return [kind, *map(self.node, values)]

    def _text(self, value: Block | Lines) -> list[Any]:
        if isinstance(value, Block):
            return self._nodes("block", (value.data, np.diff(value.ends, prepend=0)))
        return self._nodes("lines", value.__reduce__()[1])

    def _array(self, array: Array) -> list[Any]:
        if array.dtype == object:
            return self._nodes("objects", array.tolist())
        stored = array
        if array.dtype == np.int64 and array.ndim == 1 and len(array):
            low, high = int(array.min()), int(array.max())
            if high - low + 1 == len(array) and (array[1:] > array[:-1]).all():
                return ["range", low, high + 1]
            fitting = (kind for kind in _NARROW if max(-low, high) <= np.iinfo(kind).max)
            stored = array.astype(next(fitting, np.int64), copy=False)
        self.buffers.append(stored.tobytes())
        return ["array", stored.dtype.str, array.dtype.str, *array.shape]

    def _container(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, bytes | bytearray | memoryview):
            self.buffers.append(value)
            return ["bytes"]
        if isinstance(value, np.generic):
            return self.node(value.item())
        if isinstance(value, Mapping):
            items = (item for entry in value.items() for item in entry)
            return self._nodes("counter" if kind is Counter else "dict", items)
        if kind in _DATACLASSES.values():
            return self._nodes("dataclass", (kind.__name__, vars(value)))
        if hasattr(kind, "_fields") and kind.__module__.startswith("corpusclean."):
            return self._nodes("record", (kind.__module__, kind.__name__, *value))
        if isinstance(value, list | tuple):
            return self._nodes("list" if isinstance(value, list) else "tuple", value)
        if kind.__module__.startswith("pyarrow"):
            return self._nodes("arrow", (kind.__name__, _arrow_bytes(value)))
        return str(value)  # a detail of a user's verdict, which is written as text anyway


class _Unpacker:
    def __init__(self, buffers: Iterator[bytes]) -> None:
        self._buffers, self._seen = buffers, list[object]()

    def value(self, node: Any) -> Any:
        if type(node) is not list:
            return node
        match [node[0], *map(self.value, node[1:])]:
            case ["first", value]:
                self._seen.append(value)
                return value
            case ["again", number]:
                return self._seen[number]
            case ["bytes"]:
                return next(self._buffers)
            case ["range", start, stop]:
                return np.arange(start, stop)
            case ["array", stored, kind, *shape]:
                return np.frombuffer(next(self._buffers), stored).astype(kind).reshape(shape)
            case ["objects", *items]:
                return np.fromiter(items, object, len(items))
            case ["block", data, gaps]:
                return Block(data, gaps.cumsum())
            case ["lines", blocks, index]:
                return Lines(blocks, index)
            case ["list" | "tuple" as kind, *items]:
                return items if kind == "list" else tuple(items)
            case ["dict" | "counter" as kind, *items]:
                entries = dict(zip(items[::2], items[1::2], strict=True))
                return entries if kind == "dict" else Counter(entries)
            case ["dataclass", name, fields]:
                made: Any = object.__new__(_DATACLASSES[name])
                vars(made).update(fields)
                return made
            case ["record", module, name, *fields]:
                return _record(module, name, fields)
            case ["arrow", kind, data]:
                return _arrow_value(kind, data)
        raise ValueError(f"unknown kind of value {node[0]!r}")


def _record(module: str, name: str, fields: Sequence[object]) -> object:
    """One of our own named tuples. None of its code is run."""
    if not module.startswith("corpusclean.") or "__" in module:
        raise ValueError(f"unknown module {module!r}")
    return tuple.__new__(getattr(import_module(module), name), fields)


def _arrow_bytes(rows: Any) -> memoryview:
    import pyarrow as pa

    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), rows.schema) as writer:
        writer.write(rows)
    return memoryview(sink.getvalue())


def _arrow_value(kind: str, data: bytes) -> Any:
    import pyarrow as pa

    reader = pa.ipc.open_stream(data)
    return reader.read_all() if kind == "Table" else reader.read_next_batch()
