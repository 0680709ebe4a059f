"""Which of a file's columns or keys are the source and the target. Every table asks here."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.streams import shown
from corpusclean.formats.base import ROLE_OPTIONS, Languages, Reader
from corpusclean.formats.chunk import Key
from corpusclean.formats.tables import headings
from corpusclean.formats.tables.content import holds_data, holds_languages, is_spare, is_sparse
from corpusclean.formats.tables.headings import language_named, plain
from corpusclean.formats.tables.labels import label_columns
from corpusclean.language.tags import is_well_known, language_of, same_language

_ADVICE = "Choose with --src-col and --tgt-col"

MAX_COLUMNS = 16_384
"""As in Excel. Each column costs time in every block of rows."""


class Column(NamedTuple):
    key: Key  # empty in a table without a header
    cells: Sequence[str]  # of the first rows


def check_width(reader: Reader, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{shown(reader.files[0])} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Its line ends may be missing"
        )


def find_column(column: int | str, keys: Sequence[Key]) -> int | None:
    """Where the column is that an option gives by its number or name."""
    if isinstance(column, int):
        return column - 1 if 1 <= column <= len(keys) else None
    for names in (
        [".".join(key) for key in keys],
        [plain(".".join(key)) for key in keys],
        [plain(key[-1]) if key else "" for key in keys],
    ):
        found = [at for at, name in enumerate(names) if name in (column, plain(column))]
        if len(found) == 1:
            return found[0]
    return None


def find_roles(reader: Reader, keys: Sequence[Key]) -> dict[str, int]:
    """Where the columns are that hold the score, the document and the languages."""
    roles = {}
    for role, column in reader.role_columns.items():
        if (at := find_column(column, keys)) is None:
            raise InputError(
                f"{shown(reader.files[0])}: cannot find the column or side file {column!r}, which "
                f"{ROLE_OPTIONS[role]} names. {_listed(keys)}"
            )
        roles[role] = at
    return roles


def choose_sides(
    reader: Reader, columns: Sequence[Column], taken: Collection[int] = (), may_guess: bool = False
) -> tuple[int, int]:
    """The source's position and the target's: by the options, the names, or what holds text.

    With `may_guess`, of many columns of text the first two are taken, with a warning.
    """
    if reader.options.src_col is not None:
        sides = _as_told(reader, [column.key for column in columns])
    else:
        free = [at for at in range(len(columns)) if at not in taken]
        sides = _as_found(reader, columns, free, may_guess)
    _warn_of_languages(reader, columns, {*sides, *taken})
    return sides


def _as_found(
    reader: Reader, columns: Sequence[Column], free: list[int], may_guess: bool
) -> tuple[int, int]:
    keys = [column.key for column in columns]
    path, languages = shown(reader.files[0]), reader.languages
    worded = [at for at in free if not holds_data(columns[at].cells)]
    # A sorted corpus may open with numbers or one phrase, under a header that settles it.
    labels = label_columns({at: columns[at].cells for at in worded})
    labels = {at for at in labels if not _is_language(keys[at])}
    text = [at for at in worded if at not in labels]
    if chosen := _by_name(keys, text, languages):
        return chosen
    if len(text) < 2:
        trusted = [at for at in free if _is_language(keys[at])]
        if chosen := _by_name(keys, sorted({*text, *trusted}), languages):
            return chosen
    if len(text) == 1 < len(free):
        other = min(labels or set(free) - set(text))
        raise InputError(
            f"{path}: {_called(keys, other)} holds "
            f"{'labels' if labels else 'numbers, ids or addresses'}, and only "
            f"{_called(keys, text[0])} holds text. Is a side missing? If not: {_ADVICE.lower()}"
        )
    text = text or free
    if len(text) > 2 and len(used := [at for at in text if not is_spare(columns[at].cells)]) > 1:
        text = used
    if [is_sparse(columns[at].cells) for at in text[:3]] == [True, False, False]:
        text = text[1:]  # such as a chapter's name, which is given once
    names = [keys[at][-1] for at in text if keys[at]]
    lacks_language = any(languages) and len(headings.in_any_language(names)) > 1
    # If `source` holds labels, what is beside `target` must be named as text, and not `comment`.
    is_in_doubt = bool(labels and _by_name(keys, worded, languages)) and not (
        len(names) == 2 and all(headings.is_heading(own) or language_named(own) for own in names)
    )
    if len(text) < 2 or lacks_language or is_in_doubt or (len(text) > 2 and not may_guess):
        raise missing_columns(reader, keys)
    src, tgt = text[:2]
    if len(names) > 1 and headings.is_answer(names[0]) and not headings.is_answer(names[1]):
        src, tgt = tgt, src
    for wrong_place, tag in zip((1, 0), languages, strict=True):
        if tag and headings.in_language(tag, names) == [wrong_place]:
            src, tgt = text[1], text[0]
    if not names and _are_labelled_backwards(columns, languages):
        src, tgt = tgt, src
    elif not names and _is_named_backwards(path, languages):
        reader.warnings.append(
            f"column {src + 1} of {path} was taken for {languages[0]}, but the file's name puts "
            f"{languages[1]} first; choose the columns with --src-col and --tgt-col"
        )
    if len(text) > 2 or (may_guess and not all(is_spare(columns[at].cells) for at in labels)):
        reader.warnings.append(
            f"{path} has {len(keys)} columns, and {src + 1} and {tgt + 1} were taken for the text; "
            "choose the columns with --src-col and --tgt-col"
        )
    return src, tgt


def _are_labelled_backwards(columns: Sequence[Column], languages: Languages) -> bool:
    """Whether two columns of one language code each give the target's first."""
    labels = [set(column.cells) for column in columns if is_spare(column.cells)]
    return _are_opposite(
        [min(own) for own in labels if len(own - {""}) == 1 == len(own)], languages
    )


def _is_named_backwards(path: str, languages: Languages) -> bool:
    """As `News.de-en.tsv` is for English to German. The columns need not follow the name."""
    words = re.split(r"[-_.]", os.path.basename(path))
    return any(_are_opposite(pair, languages) for pair in pairwise(words))


def _are_opposite(tags: Sequence[str], languages: Languages) -> bool:
    src, tgt = languages
    if len(tags) != 2 or not (src and tgt) or same_language(src, tgt):
        return False
    return same_language(tags[0], tgt) and same_language(tags[1], src)


def _is_language(key: Key) -> bool:
    return bool(key) and headings.is_surely_language(key[-1])


def _warn_of_languages(reader: Reader, columns: Sequence[Column], used: Collection[int]) -> None:
    """Pairs in several languages would be judged, and deduplicated, as if they were in two."""
    options, keys, mixed = reader.options, [column.key for column in columns], []
    if options.src_lang_col is not None and options.tgt_lang_col is not None:
        return
    for at, column in enumerate(columns):
        tags = set() if at in used else set(column.cells) - {""}
        if len(tags) > 1 and holds_languages(column.cells) and all(map(is_well_known, tags)):
            mixed.append(_called(keys, at))
    if mixed:
        reader.warnings.append(
            f"{shown(reader.files[0])} has several languages in {' and '.join(mixed[:2])}, yet all "
            "its rows were taken for one language pair; to clean each pair by itself, name the "
            "columns of languages with --src-lang-col and --tgt-lang-col"
        )


def _as_told(reader: Reader, keys: Sequence[Key]) -> tuple[int, int]:
    options = reader.options
    assert options.src_col is not None
    assert options.tgt_col is not None
    src, tgt = find_column(options.src_col, keys), find_column(options.tgt_col, keys)
    if src is None or tgt is None:
        raise missing_columns(reader, keys)
    if src == tgt:
        raise SettingsError("--src-col and --tgt-col name the same column")
    return src, tgt


def _by_name(keys: Sequence[Key], among: list[int], languages: Languages) -> tuple[int, int] | None:
    if not all(keys):
        return None
    # A nested key may have its language further out, as in `de.text`.
    for names in ([keys[at][-1] for at in among], ["_".join(keys[at]) for at in among]):
        if found := headings.sides_by_name(names, languages):
            return among[found[0]], among[found[1]]
    return None


def missing_columns(reader: Reader, keys: Sequence[Key]) -> InputError:
    options, languages = reader.options, reader.languages
    if options.src_col is not None:
        problem = f"cannot find both the columns {options.src_col!r} and {options.tgt_col!r}"
    elif all(languages):
        problem = f"cannot find one column each for {languages[0]} and {languages[1]}"
    else:
        problem = "cannot tell which columns hold the text"
    return InputError(f"{shown(reader.files[0])}: {problem}. {_listed(keys)}. {_ADVICE}")


def _listed(keys: Sequence[Key]) -> str:
    if not all(keys):
        return f"It has the columns 1 to {len(keys)}, and no header"
    return "It has: " + (", ".join(repr(".".join(key)[:40]) for key in keys[:20]) or "none")


def _called(keys: Sequence[Key], at: int) -> str:
    return repr(".".join(keys[at])) if keys[at] else f"column {at + 1}"


def languages_of(src: Key, tgt: Key, given: Languages) -> Languages:
    """As given, or else as the sides' names say."""
    named = [language_of(key[-1].strip()) for key in (src, tgt)]
    inside = [language_named(key[-1]) or language_named("_".join(key)) for key in (src, tgt)]
    if all(inside) and inside[0] != inside[1]:  # `my_text` alone need not be Burmese
        named = inside
    return given[0] or named[0], given[1] or named[1]
