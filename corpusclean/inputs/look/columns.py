"""Which of a file's columns or keys are the source and the target. Every table asks here."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise, product

from corpusclean.errors import InputError, SettingsError
from corpusclean.formats.chunk import Key
from corpusclean.formats.spec import ROLE_OPTIONS, Basis, InputSpec, Languages
from corpusclean.inputs.look import headings
from corpusclean.inputs.look.checks import checked
from corpusclean.inputs.look.content import (
    holds_data,
    holds_languages,
    is_spare,
    is_sparse,
    label_columns,
)
from corpusclean.inputs.look.headings import language_named, plain
from corpusclean.inputs.look.lengths import Likeness
from corpusclean.inputs.look.stops import AS_NAMED, AmbiguousColumns
from corpusclean.language.sides import Side, language_for, language_of_side, misplaced
from corpusclean.language.tags import is_well_known, language_of, same_language

MAX_COLUMNS = 16_384
"""As in Excel. Each column costs time in every block of rows."""

_MOST_COMPARED = 20  # columns, each with each
_BOOLEANS = {"", "true", "false", "yes", "no", "0", "1", "fuzzy"}


@dataclass(frozen=True, order=True)
class Column:
    at: int
    key: Key = field(compare=False)  # empty in a table without a header
    cells: Sequence[str] = field(compare=False)  # of the first rows

    @property
    def name(self) -> str:
        return self.key[-1] if self.key else ""

    @property
    def called(self) -> str:
        """In a message."""
        return repr(".".join(self.key)) if self.key else f"column {self.at + 1}"


Columns = Sequence[Column]
Choice = tuple[Column, Column, Basis]


class _Doubt(Exception):
    """Why no two columns can be chosen."""


def check_width(spec: InputSpec, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{spec.name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Its line ends may be missing"
        )


def find_column(column: int | str, keys: Sequence[Key]) -> int | None:
    """Where the column is that an option gives by its name or number."""
    if isinstance(column, str):
        whole, last = list(map(".".join, keys)), [key[-1] if key else "" for key in keys]
        for names in whole, map(plain, whole), map(plain, last):
            found = [at for at, name in enumerate(names) if name in (column, plain(column))]
            if len(found) == 1:
                return found[0]
    return int(column) - 1 if str(column).isdecimal() and 1 <= int(column) <= len(keys) else None


def find_roles(spec: InputSpec, keys: Sequence[Key]) -> dict[str, int]:
    """Where the columns are that hold the score, the document and the languages."""
    roles = {}
    for role, name in spec.role_columns.items():
        if (at := find_column(name, keys)) is None:
            raise InputError(
                f"{spec.name}: cannot find the column or side file {name!r}, which "
                f"{ROLE_OPTIONS[role]} names. {_listed(keys)}"
            )
        roles[role] = at
    return roles


def marks_drafts(spec: InputSpec, name: str, cells: Sequence[str]) -> bool:
    """A column of this name may also hold how well a memory matched."""
    is_named = plain(name) == "fuzzy" and "fuzzy" not in spec.options.without
    return is_named and set(map(plain, cells)) <= _BOOLEANS


def with_sides(
    spec: InputSpec, columns: Columns, taken: Collection[int]
) -> tuple[InputSpec, Column, Column]:
    """Choose the two, take the languages that their names give, and hold that against their text.

    The `taken` columns have another role.
    """
    free = [column for column in columns if column.at not in taken]
    try:
        src, tgt, basis = _by_options(spec, columns) or _guessed(spec, columns, free)
    except _Doubt as doubt:
        raise _ambiguous(spec, [column.key for column in columns], str(doubt)) from None
    spec = _with_one_language_pair(spec, [c for c in free if c not in (src, tgt)], (src, tgt))
    given, named = spec.languages, _languages_in_names(src.key, tgt.key)
    languages = given[0] or named[0], given[1] or named[1]
    spec = replace(spec, languages=languages, columns_basis=basis).with_checked_languages()
    return checked(spec, src.cells, tgt.cells), src, tgt


def _by_options(spec: InputSpec, columns: Columns) -> Choice | None:
    keys, options = [column.key for column in columns], spec.options
    if options.src_col is None or options.tgt_col is None:
        return None
    src, tgt = find_column(options.src_col, keys), find_column(options.tgt_col, keys)
    if src is None or tgt is None:
        raise missing_columns(spec, keys)
    if src == tgt:
        raise SettingsError("--src-col and --tgt-col name the same column")
    return columns[src], columns[tgt], "option"


def _guessed(spec: InputSpec, columns: Columns, free: Columns) -> Choice:
    """By their names, or else by their text."""
    worded = [column for column in free if not holds_data(column.cells)]
    labels = [worded[at] for at in sorted(label_columns([column.cells for column in worded]))]
    # A sorted corpus may open with numbers or one phrase, under a header that settles it.
    labels = [column for column in labels if not headings.is_surely_language(column.name)]
    text = _without(sorted(set(worded) - set(labels)), set(filter(_is_misnamed, worded)))
    languages = (c for c in free if len(text) < 2 and headings.is_surely_language(c.name))
    if chosen := _named(spec, text) or _named(spec, sorted({*text, *languages})):
        _check_no_rival(*chosen, text)
        return *chosen, "name"
    if len(text) == 1 < len(free):
        raise _Doubt(
            f"{min(labels or set(free) - set(text)).called} holds "
            f"{'labels' if labels else 'numbers, ids or addresses'}, "
            f"and only {text[0].called} holds text, so a side may be missing"
        )
    text = _likely_sides(text or free)
    names = [column.name for column in text]
    lacks_language = any(spec.languages) and len(headings.in_any_language(names)) > 1
    # If `source` holds labels, what is beside `target` must be named as text, and not `comment`.
    is_unclear = bool(labels and _named(spec, worded)) and not (
        len(names) == 2 and all(headings.is_heading(name) or language_named(name) for name in names)
    )
    claims = [
        [text[at] for at in headings.in_language(t, names)] if t else [] for t in spec.languages
    ]
    if max(map(len, claims)) > 1:
        rivals = zip(spec.languages, claims, strict=True)
        lists = (f"for {tag}: {', '.join(c.called for c in some)}" for tag, some in rivals if some)
        raise _Doubt(f"several columns have an equal claim; {'; '.join(lists)}")
    if len(text) < 2 or lacks_language or is_unclear:
        raise missing_columns(spec, [column.key for column in columns])
    first, second = _by_content(spec, text, claims)
    is_backwards, basis = _direction(spec, columns, first, second, claims)
    return (second, first, basis) if is_backwards else (first, second, basis)


def _without(columns: Columns, unlikely: Collection[Column]) -> Columns:
    """All of them, if fewer than two would be left."""
    others = [column for column in columns if column not in unlikely]
    return others if len(others) > 1 else columns


def _named(spec: InputSpec, columns: Columns) -> tuple[Column, Column] | None:
    found = by_name([column.key for column in columns], spec.languages)
    return found and (columns[found[0]], columns[found[1]])


def by_name(keys: Sequence[Key], languages: Languages) -> tuple[int, int] | None:
    if not all(keys):
        return None
    found = headings.sides_by_name([key[-1] for key in keys], languages)
    # A nested key may have its language further out, as in `de.text`.
    return found or headings.sides_by_name(list(map("_".join, keys)), languages)


def _is_misnamed(column: Column) -> bool:
    """`id` over keys such as `menu_open` is not Indonesian, and Alpaca's `input` may be unused."""
    if plain(column.name) == "input":
        return not any(column.cells)
    return plain(column.name) in ("id", "key") and not any(" " in cell for cell in column.cells)


def _check_no_rival(src: Column, tgt: Column, text: Columns) -> None:
    """Beside a `reference` that translates the source, `translation` may well be a machine's."""
    for other in text:
        if plain(tgt.name).startswith("translat") and headings.is_reference(other.name):
            likeness = Likeness.of(src.cells, other.cells)
            if likeness.are_alike_in_size and not likeness.is_below(0.6):
                raise _Doubt(
                    f"{tgt.name!r} and {other.name!r} have an equal claim to be the target"
                )


def _likely_sides(text: Columns) -> Columns:
    """Without those that are a side only for want of another."""
    sparse = [is_sparse(column.cells) for column in text]
    # Such as a chapter's name, which is given once, or a comment. A target may have gaps too.
    gappy = {column for n, column in enumerate(text) if sparse[n] and (n != 1 or sparse[0])}
    text = _without(text, {column for column in text if is_spare(column.cells)})
    text = _without(text, gappy)
    return _without(text, {column for column in text if headings.is_machines(column.name)})


def _by_content(spec: InputSpec, text: Columns, claims: Sequence[Columns]) -> tuple[Column, Column]:
    """The two columns that are in the languages asked for, and translate each other."""
    pairs = list(combinations(text[: _MOST_COMPARED + 1], 2))
    if len(text) > 2 and any(spec.languages):
        sides = {column: Side.of(column.cells) for column in text[: _MOST_COMPARED * 10]}
        sources, targets = (
            claimed or [column for column, side in sides.items() if side.is_in(language)] or text
            for claimed, language in zip(claims, map(language_for, spec.languages), strict=True)
        )
        found = product(sources[: _MOST_COMPARED + 1], targets[: _MOST_COMPARED + 1])
        pairs = sorted({(min(pair), max(pair)) for pair in found if pair[0] != pair[1]})
    if len(pairs) > 1 and len({column for pair in pairs for column in pair}) <= _MOST_COMPARED:
        likeness = {pair: Likeness.of(pair[0].cells, pair[1].cells) for pair in pairs}
        pairs = [pair for pair in pairs if likeness[pair].are_alike_in_size]
        best = max((likeness[pair].correlation or 0 for pair in pairs), default=0)
        # Translations differ in how well they match, but not by this much.
        pairs = [pair for pair in pairs if not likeness[pair].is_below(min(best - 0.2, 0.65))]
    if len(pairs) != 1:
        codes = {column: language_of_side(column.cells) for column in text[:_MOST_COMPARED]}
        listed = ", ".join(c.called + f" ({code})" * bool(code) for c, code in codes.items())
        raise _Doubt(f"cannot tell which two of these are the sides: {listed}")
    return pairs[0]


def _direction(
    spec: InputSpec, columns: Columns, first: Column, second: Column, claims: Sequence[Columns]
) -> tuple[bool, Basis]:
    """Whether the second is the source, and what shows that."""
    if any(claims):
        return second in claims[0] or first in claims[1], "name"
    if headings.is_answer(first.name) != headings.is_answer(second.name):
        return headings.is_answer(first.name), "name"
    codes = [column.cells[0] for column in columns if _is_one_language(column.cells)]
    if _are_opposite(codes, spec.languages):
        return True, "declaration"
    if any(spec.languages) and spec.checks_sides:
        sides = Side.of(first.cells), Side.of(second.cells)
        languages = list(map(language_for, spec.languages))
        needed = 1 if min(side.passages.total() for side in sides) > 2 else 2
        if misplaced(sides, languages) >= needed:
            return True, "content"
        words = re.split(r"[-_.]", os.path.basename(spec.name))
        is_backwards = any(_are_opposite(both, spec.languages) for both in pairwise(words))
        if is_backwards and not first.key and misplaced(sides, languages[::-1]) < needed:
            raise _Doubt(
                f"its name puts {spec.languages[1]} first, and its text does not show the order"
            )
    return False, "content"


def _is_one_language(cells: Sequence[str]) -> bool:
    return len(set(cells)) == 1 and bool(cells[0]) and is_spare(cells)


def _are_opposite(tags: Sequence[str], languages: Languages) -> bool:
    src, tgt = languages
    if len(tags) != 2 or not (src and tgt) or same_language(src, tgt):
        return False
    return same_language(tags[0], tgt) and same_language(tags[1], src)


def _with_one_language_pair(spec: InputSpec, others: Columns, sides: Columns) -> InputSpec:
    """A column beside the sides may show that the rows are in several."""
    labels = [column for column in others if _has_several_languages(column.cells)]
    if not labels or {"src_lang", "tgt_lang"} <= spec.role_columns.keys():
        return spec
    problem = f"{spec.name} has several languages in {' and '.join(c.called for c in labels[:2])}"
    cure = "name the columns of languages with --src-lang-col and --tgt-lang-col"
    src, tgt = spec.languages
    is_checked = src and tgt and spec.checks_sides and not spec.has_many_languages
    # Such a column may instead say where a row is from, as WMT's `origlang` does.
    if is_checked and any(_is_mixed(column.cells, sides, spec.languages) for column in labels):
        raise AmbiguousColumns(
            f"{problem}, so its rows are not all {src} to {tgt}; {cure}; {AS_NAMED}"
        )
    return spec.warning(
        f"{problem}, yet all its rows were taken for one language pair; to clean each pair by "
        f"itself, {cure}"
    )


def _has_several_languages(cells: Sequence[str]) -> bool:
    tags = set(cells) - {""}
    return len(tags) > 1 and holds_languages(cells) and all(map(is_well_known, tags))


def _is_mixed(labels: Sequence[str], sides: Columns, given: Languages) -> bool:
    """Whether the rows under some label are not in the languages given."""
    for label in set(labels) - {""}:
        for column, tag in zip(sides, given, strict=True):
            rows = zip(column.cells, labels, strict=False)
            side = Side.of([text for text, other in rows if other == label])
            if side.is_in(language_for(label)) and not side.is_in(language_for(tag)):
                return True
    return False


def _languages_in_names(src: Key, tgt: Key) -> Languages:
    if not (src and tgt):
        return None, None
    first, second = (
        headings.any_language_named(key[-1]) or language_named("_".join(key)) for key in (src, tgt)
    )
    if first and second and first != second:  # `my_text` alone need not be Burmese
        return first, second
    return language_of(src[-1].strip()), language_of(tgt[-1].strip())


def missing_columns(spec: InputSpec, keys: Sequence[Key]) -> InputError:
    options, languages = spec.options, spec.languages
    if options.src_col is not None:
        problem = f"cannot find both the columns {options.src_col!r} and {options.tgt_col!r}"
    elif all(languages):
        problem = f"cannot find one column each for {languages[0]} and {languages[1]}"
    else:
        problem = "cannot tell which columns hold the text"
    return _ambiguous(spec, keys, problem)


def _ambiguous(spec: InputSpec, keys: Sequence[Key], problem: str) -> AmbiguousColumns:
    return AmbiguousColumns(
        f"{spec.name}: {problem}. {_listed(keys)}. Choose with --src-col and --tgt-col"
    )


def _listed(keys: Sequence[Key]) -> str:
    if not all(keys):
        return f"It has the columns 1 to {len(keys)}, and no header"
    return "It has: " + (", ".join(repr(".".join(key)[:40]) for key in keys[:20]) or "none")
