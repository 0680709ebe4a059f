"""Which library a table is from. None is imported to find out: whoever has a table did that."""

import sys
from importlib import import_module
from typing import Any

from corpusclean.errors import InputError
from corpusclean.inputs.frames.base import Frame

# The library and its class; our module and its class.
_KINDS = (
    ("pandas", "DataFrame", "pandas_frame", "PandasFrame"),
    ("polars", "DataFrame", "polars_frame", "PolarsFrame"),
    ("pyarrow", "Table", "arrow_table", "ArrowTable"),
    ("pyarrow", "RecordBatch", "arrow_table", "ArrowRecordBatch"),
    ("datasets", "Dataset", "arrow_table", "HuggingFaceDataset"),
)
_NEAR_MISSES = {
    ("polars", "LazyFrame"): "call its collect() first",
    ("datasets", "DatasetDict"): 'give one of its splits, as in dataset["train"]',
}


def _is_a(table: object, library: str, name: str) -> bool:
    return isinstance(table, getattr(sys.modules.get(library), name, ()))


def is_table(table: object) -> bool:
    return any(_is_a(table, *kind[:2]) for kind in (*_KINDS, *_NEAR_MISSES))


def frame_of(table: Any) -> Frame:
    for library, name, module, ours in _KINDS:
        if _is_a(table, library, name):
            frame: Frame = getattr(import_module(f"{__package__}.{module}"), ours)(table)
            return frame
    advice = next(
        (text for kind, text in _NEAR_MISSES.items() if _is_a(table, *kind)),
        "Pipeline.run takes files, and Pipeline.stream any iterable of pairs",
    )
    raise InputError(
        "clean takes a pandas or Polars DataFrame, an Arrow Table or a datasets.Dataset, "
        f"not a {type(table).__name__}; {advice}"
    )
