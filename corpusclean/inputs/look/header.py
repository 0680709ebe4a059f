"""The shape of a table of cells: its width, its header if it has one, and its two sides."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from corpusclean.errors import InputError
from corpusclean.formats.chunk import DRAFT, Key
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec, keys_for
from corpusclean.formats.tables.cells import CellsLayout, Table
from corpusclean.inputs.look import headings
from corpusclean.inputs.look.columns import (
    Column,
    check_width,
    find_column,
    find_roles,
    marks_drafts,
    missing_columns,
    with_sides,
)
from corpusclean.inputs.look.content import holds_data, holds_languages, holds_single_words, is_data
from corpusclean.inputs.look.headings import language_named, plain
from corpusclean.language.sides import Side, language_for
from corpusclean.language.tags import is_well_known, same_language

Head = Sequence[Sequence[str]]

_TITLE_ROWS = 20
_SEPARATOR = re.compile(
    r" ?(?:[|;#=:~^@$*<>/&¦§␞␟\x01\x1e\x1f-]{2,}|[|;~^¦§\x01\x1e\x1f]|,(?=\S)) ?"
)


def with_table(spec: InputSpec, head: Head, dialect: CellsLayout) -> InputSpec:
    """With the header, the columns and the languages of a table that has these first rows."""
    widths = Counter(len(row) for row in head if len(row) > 1 and _filled(row))
    if not widths:
        if any(map(_filled, head)):
            raise _one_column(spec, [row[0] for row in head if _filled(row)])
        return replace(spec, layout=dialect.with_table(Table(keys_for(spec.languages))))
    width = widths.most_common(1)[0][0]
    check_width(spec, width)
    at = _header_row(spec, head, width)
    header, header_lines = ((), 0) if at is None else (tuple(head[at]), at + 1)
    check_width(spec, len(header))
    keys: list[Key] = _unique_keys(header) or [()] * width
    if not header and any(map(_is_name, (spec.options.src_col, spec.options.tgt_col))):
        first = next(row for row in head if _filled(row) and len(row) == width)
        raise missing_columns(spec, [(cell,) for cell in first])
    cells = _columns(head[header_lines:SAMPLE_ROWS], len(keys))
    columns = list(map(Column, range(len(keys)), keys, cells))
    roles = find_roles(spec, keys)
    for column in columns:
        if marks_drafts(spec, column.name, column.cells):
            roles[DRAFT] = column.at
    spec, src, tgt = with_sides(spec, columns, roles.values())
    if header:
        found = f"row {header_lines} of {spec.name} was taken for a header"
        spec = spec.note(f"{found}, with the text under {src.name!r} and {tgt.name!r}")
    else:
        spec = spec.note(f"the source is {src.called} and the target {tgt.called}")
        keys = [(f"column{number}",) for number in range(1, width + 1)]
        keys[src.at], keys[tgt.at] = keys_for(spec.languages)
    table = Table(tuple(keys), (src.at, tgt.at), roles, header)
    return replace(spec, layout=dialect.with_table(table), header_lines=header_lines)


def _one_column(spec: InputSpec, lines: Sequence[str]) -> InputError:
    if spec.name.endswith(".toml"):
        return InputError(f"{spec.name} is no corpus; give a configuration as --config {spec.name}")
    found = Counter(mark.strip() for line in lines for mark in set(_SEPARATOR.findall(line[:5000])))
    cure = "give the other side's file too, or name what separates the sides with --delimiter"
    for mark, count in found.most_common(1):
        if 2 * count > len(lines) and mark != spec.options.delimiter:
            cure = f"if {mark!r} separates the sides, pass --delimiter {mark!r}"
    return InputError(f"{spec.name} has only one column; {cure}. For another format, pass --format")


def header_rank(spec: InputSpec, head: Head) -> int:
    """2 if a header has the columns or languages asked for, 1 if it names any sides, or else 0."""
    names = _names_asked(spec)
    at = _header_row(spec, head, len(head[0]))
    if at is None:
        return 0
    row, tags = head[at], [tag for tag in spec.languages if tag]
    has_names = all(find_column(name, _unique_keys(row)) is not None for name in names)
    if (names and has_names) or (tags and all(headings.in_language(tag, row) for tag in tags)):
        return 1 + has_names
    return int(headings.sides_by_name(row, (None, None)) is not None)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(plain(cell)) for cell in row)


def _columns(rows: Head, width: int) -> list[Sequence[str]]:
    return [*zip(*(row for row in rows if len(row) == width), strict=True)] or [()] * width


def _is_name(column: int | str | None) -> bool:
    return isinstance(column, str) and not column.isdecimal()


def _names_asked(spec: InputSpec) -> list[str]:
    asked = spec.options.src_col, spec.options.tgt_col, *spec.role_columns.values()
    return [str(column) for column in asked if _is_name(column)]


def _header_row(spec: InputSpec, head: Head, width: int) -> int | None:
    if spec.options.header == "no":
        return None
    names = _names_asked(spec)
    first = next((at for at, row in enumerate(head) if len(row) == width and _filled(row) > 1), 0)
    rows = [at for at in range(len(head))[: max(_TITLE_ROWS, first + 1)] if _filled(head[at]) > 1]
    for at in rows if names else ():
        if all(find_column(name, _unique_keys(head[at])) is not None for name in names):
            return at
    if first + 1 in rows and _is_second_header_row(spec, head, first + 1):
        return first + 1
    # A row further down is data, unless an empty row sets it off from a title.
    for at in (at for at in rows if at <= first or not _filled(head[at - 1])):
        row = head[at]
        if spec.options.header == "yes" and at == first:
            return at
        below = _columns(head[at + 1 :], len(row))
        if _names_sides(spec, row, below) or (at == first and _heads_cells(spec, row, below)):
            return at
    return None


def _is_second_header_row(spec: InputSpec, head: Head, at: int) -> bool:
    """Whether a row names the columns, under one that only groups them and so has gaps."""
    above, row = head[at - 1], head[at]
    return (
        len({plain(cell) for cell in above} - {""}) < _filled(row)
        and all(map(headings.looks_like_heading, (*above, *row)))
        and _names_sides(spec, row, _columns(head[at + 1 :], len(row)))
    )


def _names_sides(spec: InputSpec, row: Sequence[str], below: Head) -> bool:
    """Whether a row has the customary names of sides, or two languages, or the user's own."""
    names = [cell if headings.looks_like_heading(cell) else "" for cell in row]
    if not any(names):
        return False
    tags = {at: tag for at, name in enumerate(names) if (tag := headings.any_language_named(name))}
    if len(row) > 3:  # each row may name its own two languages
        tags = {at: tag for at, tag in tags.items() if not holds_languages(below[at])}
        names = ["" if language_named(n) and at not in tags else n for at, n in enumerate(names)]
    # In a word list, `no` and `non` are a pair, and not Norwegian and Old Norse.
    known = {
        tag.lower()
        for at, tag in tags.items()
        if is_well_known(tag) or not holds_single_words(below[at])
    }
    if not any(map(language_named, names)):  # rare names alone are more likely words
        known = set()
    generic = sum(map(headings.is_heading, names))
    if len(known) > 1 or (generic and (generic > 1 or known) and all(names)):
        return True
    if headings.sides_by_name(
        ["" if at in tags else n for at, n in enumerate(names)], (None, None)
    ):
        return True
    # Words with spaces between them could be a sentence that mentions a language.
    joined = [
        name if at in tags or " " not in name.strip() else "" for at, name in enumerate(names)
    ]
    claims = [headings.in_language(tag, joined) if tag else [] for tag in spec.languages]
    return all(claims) and len({*claims[0], *claims[1]}) > 1


def _heads_cells(spec: InputSpec, row: Sequence[str], below: Head) -> bool:
    """Whether a row of names is unlike all the cells below it."""
    names = [plain(cell) for cell in row]
    is_numbered = names == list(map(str, range(len(row))))  # as pandas names columns
    if _heads_data(row, below) or (is_numbered and not any(map(holds_data, below[1:2]))):
        return True
    if not all(map(headings.looks_like_heading, row)) or len(set(names)) < len(names):
        return False
    if any(" " in name for name in names) or all(map(holds_single_words, below)):
        return False
    if any("_" in name and "_" not in "".join(c) for name, c in zip(names, below, strict=True)):
        return True
    # One language over its own text. `English` beside `Englisch` is a pair, and `Hi` a greeting.
    tags = {at: tag for at, name in enumerate(row) if (tag := language_named(name))}
    return len(tags) == 1 and any(
        (len(row[at]) > 3 or row[at].islower())
        and len(below[at]) > 1
        and (
            Side.of(below[at]).is_in(language_for(tag))
            or any(t and same_language(t, tag) for t in spec.languages)
        )
        for at, tag in tags.items()
    )


def _heads_data(row: Sequence[str], below: Head) -> bool:
    """Whether a row of names stands over a column of numbers or ids, or over pandas' index."""
    if not plain(row[0]) and tuple(below[0][:1]) in (("0",), ("1",)) and holds_data(below[0]):
        return True
    return all(map(headings.looks_like_heading, row)) and any(
        plain(name).lstrip("+-") not in ("", "na", "n/a", "nan", "none", "null", "inf", "infinity")
        and not is_data(name)
        and holds_data(cells)
        for name, cells in zip(row, below, strict=True)
    )


def _unique_keys(header: Sequence[str]) -> list[Key]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip(" \ufeff\xa0") or f"column{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return [(name,) for name in names]
