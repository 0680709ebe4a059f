"""The CPU time of Pipeline.clean on each kind of table, against the same pairs in two files.

Only the call is timed, so neither side pays for starting Python or for loading the table.
"""

import gc
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
from measuring import SPEED_COPIES, argument_parser, write_mix

from corpusclean import Dedup, Pipeline

Columns = dict[str, list[Any]]


def nested(columns: Columns) -> Columns:
    return {"translation": [{"de": de, "en": en} for de, en in zip(*columns.values(), strict=True)]}


TABLES: dict[str, Callable[[Columns], Any]] = {
    "pandas": pd.DataFrame,
    "pandas, objects": partial(pd.DataFrame, dtype=object),
    "pandas, translation": lambda columns: pd.DataFrame(nested(columns)),
    "Polars": pl.DataFrame,
    "Arrow": pa.table,
    "datasets, translation": lambda columns: datasets.Dataset.from_dict(nested(columns)),
}


def cpu_seconds(call: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    call()
    return time.process_time() - start


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--copies", type=int, default=SPEED_COPIES, help="of the mix")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    pipelines = {"default": Pipeline(), "Dedup": Pipeline([*Pipeline().stages, Dedup()])}
    with tempfile.TemporaryDirectory() as folder:
        write_mix(arguments.data, Path(folder, "mix"), arguments.copies)
        files = {language: Path(folder, f"mix.{language}") for language in ("de", "en")}
        for kind, make in TABLES.items():
            table = make({side: lines(path) for side, path in files.items()})
            for name, pipeline in pipelines.items():
                run = partial(pipeline.run, *files.values(), output=os.path.join(folder, "out"))
                calls = run, partial(pipeline.clean, table, "de", "en")
                rounds = [list(map(cpu_seconds, calls)) for _ in range(arguments.runs)]
                on_files, own = map(statistics.median, zip(*rounds, strict=True))
                print(
                    f"{kind:22} {name:8} {own:.2f} s, files {on_files:.2f} s: {own / on_files:.2f}"
                )


def lines(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


if __name__ == "__main__":
    main()
