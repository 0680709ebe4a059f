"""All that a file holds, with no look at its header or sides, so that none can hide any text."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count
from typing import Any

from corpusclean.errors import InputError
from corpusclean.files.line_reader import BLOCK_LINES
from corpusclean.files.streams import InputFile
from corpusclean.formats.catalog import module_of
from corpusclean.formats.input import Format
from corpusclean.formats.spec import SAMPLE_BYTES, InputSpec
from corpusclean.inputs.look.sample import with_declared_encodings


def every_record(path: str, kind: Format) -> Iterator[tuple[int, Any]]:
    """Of CSV, XLSX, Parquet or JSON: each row's number, and its strings in lists and dicts.

    A row that cannot be parsed is an error. Bytes that are not UTF-8 are lone surrogates.
    """
    spec = InputSpec(kind, (path,))
    readers = {"csv": _of_csv, "xlsx": _of_workbook, "parquet": _of_parquet}
    return readers.get(kind, _of_json)(spec)


def every_segment(path: str, kind: Format) -> Iterator[tuple[int, Any]]:
    """Of markup: each `Segment` and its number."""
    reader = module_of(kind).open_reader(with_declared_encodings(InputSpec(kind, (path,))))
    yield from reader.every_segment()


def _of_csv(spec: InputSpec) -> Iterator[tuple[int, Any]]:
    from corpusclean.formats.tables.csv import CsvReader
    from corpusclean.inputs.look.dialects import csv_rows

    layout = csv_rows(spec, "")[0]
    for chunk in CsvReader(replace(spec, layout=layout)).chunks():
        lines, problems = chunk.rows
        for row, problem in (problems | dict.fromkeys(lines.true_sizes, "line_too_big")).items():
            raise InputError(f"{spec.name}, line {chunk.first_line + row}: {problem}")
        yield from enumerate(layout.split(lines.data).texts(), chunk.first_line)


def _of_workbook(spec: InputSpec) -> Iterator[tuple[int, Any]]:
    from corpusclean.formats.tables.xlsx import opened, rows_of

    with opened(spec.files[0]) as book:
        for sheet in book.worksheets:
            yield from rows_of(sheet)


def _of_parquet(spec: InputSpec) -> Iterator[tuple[int, Any]]:
    from corpusclean.formats.tables.arrow import records_of
    from corpusclean.formats.tables.parquet import batches_in

    numbers = count(1)
    for rows, _ in batches_in(spec.files[0], BLOCK_LINES):
        yield from ((next(numbers), record) for record in records_of(rows))


def _of_json(spec: InputSpec) -> Iterator[tuple[int, Any]]:
    from corpusclean.inputs.look.json_files import outer_records

    form = outer_records(spec)[0]
    with closing(InputFile(spec.files[0])) as file:
        records = form.records(spec.name, file.pieces(SAMPLE_BYTES))
        for number, record in enumerate(records, 1):
            if not isinstance(record, bytes):
                # Its keys too, as an object may map each source to its target.
                yield number, [record, list(record)] if form.container == "objects" else record
            elif record.strip():
                raise InputError(f"{spec.name}, line {number}: malformed_row")
