"""Which sheets of a workbook hold the corpus."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from corpusclean.errors import InputError
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec
from corpusclean.formats.tables.xlsx import XlsxLayout, opened, rows_of
from corpusclean.inputs.look.header import Head, header_rank, with_table
from corpusclean.inputs.look.lengths import may_translate
from corpusclean.inputs.look.stops import SeveralSheets

_WIDEST, _WIDEST_GAP = 512, 50  # columns


def resolve(spec: InputSpec) -> InputSpec:
    asked = spec.options.sheets
    with opened(spec.files[0], peeking=True) as book:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        for name in (name for name in asked if name not in sheets):
            listed = ", ".join(map(repr, sheets))
            raise InputError(f"{spec.name} has no sheet {name!r}. It has: {listed}")
        visible = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
        heads = {name: _head(sheets[name]) for name in asked or visible}
    names = list(heads) if asked else _sheet_of_pairs(spec, heads)
    first, *others = [_as_table(spec, heads[name]) for name in names] or [_as_table(spec, [])]
    for name, other in zip(names[1:], others, strict=True):
        if other.layout != first.layout:
            raise InputError(
                f"{spec.name}: the sheet {name!r} has other columns than {names[0]!r}; "
                "make each a corpus of a recipe"
            )
    starts = tuple(zip(names, (sheet.header_lines for sheet in (first, *others)), strict=False))
    assert isinstance(first.layout, XlsxLayout)
    spec = replace(first, layout=replace(first.layout, sheets=starts))
    note = f"of the sheets of {spec.name}, {' and '.join(map(repr, names))} held the pairs"
    return spec.note(note) if len(sheets) > 1 else spec


def _as_table(spec: InputSpec, head: Head) -> InputSpec:
    return with_table(spec, head, XlsxLayout(separator=","))


def _head(sheet: Any) -> list[list[str]]:
    """From the first row and column. What stands apart on the right is not in the table."""
    rows = dict(rows_of(sheet, width=_WIDEST, last=SAMPLE_ROWS))
    filled = Counter(at for row in rows.values() for at, cell in enumerate(row) if cell)
    width = min(filled, default=0)
    for at in sorted(filled):
        if filled[at] > 1 and at - width <= _WIDEST_GAP:
            width = at + 1
    while width in filled:
        width += 1
    numbers = range(1, max(rows, default=0) + 1)
    return [(rows.get(number, []) + [""] * width)[:width] for number in numbers]


def _sheet_of_pairs(spec: InputSpec, heads: dict[str, list[list[str]]]) -> list[str]:
    """The one whose header fits best, as a cover or a sheet of notes may come first."""
    filled = [name for name, head in heads.items() if head]
    tables = [name for name in filled if len(heads[name][0]) > 1] or filled
    ranks = {name: header_rank(spec, heads[name]) for name in tables}
    best = max(ranks.values(), default=0)
    if len(tables) > 1:
        found = [name for name in tables if _holds_pairs(spec, heads[name], ranks[name] > 0)]
        if len(found) > 1:
            # One may well be a test set, so they are not joined unasked.
            raise SeveralSheets(
                f"{spec.name} has pairs on the sheets {', '.join(map(repr, found))}. Name each one "
                f"to read, as with --sheet {found[0]!r}",
                tuple(found),
            )
        if found and ranks[found[0]] == best:
            return found
    return [name for name in tables if ranks[name] == best][:1]


def _holds_pairs(spec: InputSpec, head: Head, names_sides: bool) -> bool:
    with suppress(InputError):
        sheet = _as_table(spec, head)
        assert isinstance(sheet.layout, XlsxLayout)
        rows = head[sheet.header_lines :]
        src, tgt = ([row[at] for row in rows] for at in sheet.layout.table.sides)
        return any(src) and any(tgt) if names_sides else len(rows) > 1 and may_translate(src, tgt)
    return False
