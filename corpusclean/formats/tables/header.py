"""The shape of a table of cells: its width, its header if it has one, and its two sides."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from corpusclean.errors import InputError
from corpusclean.files.streams import shown
from corpusclean.formats.base import Reader, keys_for
from corpusclean.formats.chunk import Key
from corpusclean.formats.tables import headings
from corpusclean.formats.tables.columns import (
    Column,
    check_width,
    choose_sides,
    find_column,
    find_roles,
    languages_of,
    missing_columns,
)
from corpusclean.formats.tables.content import (
    holds_data,
    holds_languages,
    holds_single_words,
    is_data,
)
from corpusclean.formats.tables.headings import language_named, plain
from corpusclean.language.tags import is_well_known

Head = Sequence[Sequence[str]]

_TITLE_ROWS = 20


@dataclass(frozen=True)
class Table:
    keys: tuple[Key, ...]
    sides: tuple[int, int] = (0, 1)
    roles: dict[str, int] = field(default_factory=dict, hash=False)
    header: tuple[str, ...] = ()


def read_table(reader: Reader, head: Head) -> Table:
    """Also tells the reader its header's lines, its languages, and what to say about them."""
    path = shown(reader.files[0])
    widths = Counter(len(row) for row in head if len(row) > 1 and _filled(row))
    if not widths:
        if not any(map(_filled, head)):
            return Table(keys_for(reader.languages))
        if path.endswith(".toml"):
            raise InputError(f"{path} is no corpus; give a configuration as --config {path}")
        raise InputError(
            f"{path} has only one column. Give the other side's file too, or if this is another "
            "format, such as JSON Lines or semicolon-separated CSV, name it with --format"
        )
    width = widths.most_common(1)[0][0]
    check_width(reader, width)
    at = _header_row(reader, head, width)
    header = () if at is None else tuple(head[at])
    check_width(reader, len(header))
    reader.header_lines = 0 if at is None else at + 1
    keys: list[Key] = _unique_keys(header) or [()] * width
    cells = _columns(head[reader.header_lines :], len(keys))
    if not header and any(isinstance(c, str) for c in _columns_named(reader)[:2]):
        first = next(row for row in head if _filled(row) and len(row) == width)
        raise missing_columns(reader, [(cell,) for cell in first])
    roles = find_roles(reader, keys)
    may_guess = reader.options.header != "yes" and len(headings.in_any_language(header)) < 2
    src, tgt = choose_sides(reader, list(map(Column, keys, cells)), roles.values(), may_guess)
    if header:
        reader.languages = languages_of(keys[src], keys[tgt], reader.languages)
        reader.notes.append(
            f"row {reader.header_lines} of {path} was taken for a header, with the text under "
            f"{keys[src][0]!r} and {keys[tgt][0]!r}"
        )
    else:
        keys = [(f"column{number}",) for number in range(1, width + 1)]
        keys[src], keys[tgt] = keys_for(reader.languages)
        reader.notes.append(f"the source is column {src + 1} and the target column {tgt + 1}")
    return Table(tuple(keys), (src, tgt), roles, header)


def header_rank(reader: Reader, head: Head) -> int:
    """2 if a header has the columns or languages asked for, 1 if it names any sides, or else 0."""
    names = [column for column in _columns_named(reader) if isinstance(column, str)]
    at = _header_row(reader, head, len(head[0]))
    if at is None:
        return 0
    row, tags = head[at], [tag for tag in reader.languages if tag]
    has_names = all(find_column(name, _unique_keys(row)) is not None for name in names)
    if (names and has_names) or (tags and all(headings.in_language(tag, row) for tag in tags)):
        return 1 + has_names
    return int(headings.sides_by_name(row, (None, None)) is not None)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(plain(cell)) for cell in row)


def _columns(rows: Head, width: int) -> list[Sequence[str]]:
    return [*zip(*(row for row in rows if len(row) == width), strict=True)] or [()] * width


def _columns_named(reader: Reader) -> list[int | str | None]:
    return [reader.options.src_col, reader.options.tgt_col, *reader.role_columns.values()]


def _header_row(reader: Reader, head: Head, width: int) -> int | None:
    if reader.options.header == "no":
        return None
    names = [column for column in _columns_named(reader) if isinstance(column, str)]
    first = next((at for at, row in enumerate(head) if len(row) == width and _filled(row) > 1), 0)
    rows = [at for at in range(len(head))[: max(_TITLE_ROWS, first + 1)] if _filled(head[at]) > 1]
    for at in rows if names else ():
        if all(find_column(name, _unique_keys(head[at])) is not None for name in names):
            return at
    if first + 1 in rows and _is_second_header_row(reader, head, first + 1):
        return first + 1
    # A row further down is data, unless an empty row sets it off from a title.
    for at in (at for at in rows if at <= first or not _filled(head[at - 1])):
        row = head[at]
        if reader.options.header == "yes" and at == first:
            return at
        below = _columns(head[at + 1 :], len(row))
        if _names_sides(reader, row, below) or (at == first and _heads_data(row, below)):
            return at
    return None


def _is_second_header_row(reader: Reader, head: Head, at: int) -> bool:
    """Whether a row names the columns, under one that only groups them and so has gaps."""
    above, row = head[at - 1], head[at]
    return (
        len({plain(cell) for cell in above} - {""}) < _filled(row)
        and all(map(headings.looks_like_heading, (*above, *row)))
        and _names_sides(reader, row, _columns(head[at + 1 :], len(row)))
    )


def _names_sides(reader: Reader, row: Sequence[str], below: Head) -> bool:
    """Whether a row has the customary names of sides, or two languages, or the user's own."""
    names = [cell if headings.looks_like_heading(cell) else "" for cell in row]
    if not any(names):
        return False
    tags = {at: tag for at, name in enumerate(names) if (tag := language_named(name))}
    if len(row) > 3:  # each row may name its own two languages
        tags = {at: tag for at, tag in tags.items() if not holds_languages(below[at])}
        names = ["" if language_named(n) and at not in tags else n for at, n in enumerate(names)]
    # In a word list, `no` and `non` are a pair, and not Norwegian and Old Norse.
    known = {
        tag.lower()
        for at, tag in tags.items()
        if is_well_known(tag) or not holds_single_words(below[at])
    }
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
    return all(reader.languages) and headings.sides_by_name(joined, reader.languages) is not None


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
