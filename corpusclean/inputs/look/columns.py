"""Which of a file's columns or keys are the source and the target. Every table asks here."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import NamedTuple

from corpusclean.errors import InputError, SettingsError
from corpusclean.formats.chunk import Key
from corpusclean.formats.spec import ROLE_OPTIONS, Basis, InputSpec, Languages
from corpusclean.inputs.look import headings
from corpusclean.inputs.look.content import holds_data, holds_languages, is_spare, is_sparse
from corpusclean.inputs.look.headings import language_named, plain
from corpusclean.inputs.look.labels import label_columns
from corpusclean.inputs.look.lengths import Likeness
from corpusclean.inputs.look.stops import AS_NAMED, AmbiguousColumns
from corpusclean.language.sides import Side, language_for, language_of_side, misplaced
from corpusclean.language.tags import is_well_known, language_of, same_language

MAX_COLUMNS = 16_384
"""As in Excel. Each column costs time in every block of rows."""

_MOST_COMPARED = 20  # columns, each with each
_BOOLEANS = {"", "true", "false", "yes", "no", "0", "1", "fuzzy"}


class Column(NamedTuple):
    key: Key  # empty in a table without a header
    cells: Sequence[str]  # of the first rows

    @property
    def name(self) -> str:
        return self.key[-1] if self.key else ""


class Choice(NamedTuple):
    src: int
    tgt: int
    basis: Basis


def check_width(spec: InputSpec, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{spec.name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Its line ends may be missing"
        )


def find_column(column: int | str, keys: Sequence[Key]) -> int | None:
    """Where the column is that an option gives by its name or number."""
    for names in (
        (
            [".".join(key) for key in keys],
            [plain(".".join(key)) for key in keys],
            [plain(key[-1]) if key else "" for key in keys],
        )
        if isinstance(column, str)
        else ()
    ):
        found = [at for at, name in enumerate(names) if name in (column, plain(str(column)))]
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


def marks_drafts(spec: InputSpec, column: Column) -> bool:
    """A column of this name may also hold how well a memory matched."""
    is_named = plain(column.name) == "fuzzy" and "fuzzy" not in spec.options.without
    return is_named and set(map(plain, column.cells)) <= _BOOLEANS


def choose_sides(spec: InputSpec, columns: Sequence[Column], taken: Collection[int]) -> Choice:
    """By the options, the names, or the text."""
    keys, options = [column.key for column in columns], spec.options
    if options.src_col is not None and options.tgt_col is not None:
        src, tgt = find_column(options.src_col, keys), find_column(options.tgt_col, keys)
        if src is None or tgt is None:
            raise missing_columns(spec, keys)
        if src == tgt:
            raise SettingsError("--src-col and --tgt-col name the same column")
        return Choice(src, tgt, "option")
    free = [at for at in range(len(columns)) if at not in taken]
    worded = [at for at in free if not holds_data(columns[at].cells)]
    # A sorted corpus may open with numbers or one phrase, under a header that settles it.
    labels = label_columns({at: columns[at].cells for at in worded})
    labels = {at for at in labels if not _is_language(columns[at])}
    text = [at for at in worded if at not in labels]
    if len(others := [at for at in text if not _is_misnamed(columns[at])]) > 1:
        text = others
    trusted = sorted({*text, *(at for at in free if len(text) < 2 and _is_language(columns[at]))})
    if chosen := by_name(keys, text, spec.languages) or by_name(keys, trusted, spec.languages):
        _check_no_rival(spec, columns, chosen, text)
        return Choice(*chosen, "name")
    if len(text) == 1 < len(free):
        other = min(labels or set(free) - set(text))
        raise _ambiguous(
            spec,
            keys,
            f"{called(keys, other)} holds {'labels' if labels else 'numbers, ids or addresses'}, "
            f"and only {called(keys, text[0])} holds text, so a side may be missing",
        )
    text = _likely_sides(columns, text or free)
    names = [columns[at].name for at in text]
    lacks_language = any(spec.languages) and len(headings.in_any_language(names)) > 1
    # If `source` holds labels, what is beside `target` must be named as text, and not `comment`.
    is_unclear = bool(labels and by_name(keys, worded, spec.languages)) and not (
        len(names) == 2 and all(headings.is_heading(name) or language_named(name) for name in names)
    )
    claims = [
        [text[at] for at in headings.in_language(t, names)] if t else [] for t in spec.languages
    ]
    if max(map(len, claims)) > 1:
        rivals = zip(spec.languages, claims, strict=True)
        lists = (f"for {tag}: {', '.join(called(keys, at) for at in c)}" for tag, c in rivals if c)
        raise _ambiguous(spec, keys, f"several columns have an equal claim; {'; '.join(lists)}")
    if len(text) < 2 or lacks_language or is_unclear:
        raise missing_columns(spec, keys)
    return _oriented(spec, columns, _by_content(spec, columns, text, claims), claims)


def by_name(keys: Sequence[Key], among: list[int], languages: Languages) -> tuple[int, int] | None:
    if not all(keys):
        return None
    # A nested key may have its language further out, as in `de.text`.
    for names in ([keys[at][-1] for at in among], ["_".join(keys[at]) for at in among]):
        if found := headings.sides_by_name(names, languages):
            return among[found[0]], among[found[1]]
    return None


def _is_language(column: Column) -> bool:
    return headings.is_surely_language(column.name)


def _is_misnamed(column: Column) -> bool:
    """`id` over keys such as `menu_open` is not Indonesian, and Alpaca's `input` may be unused."""
    if plain(column.name) == "input":
        return not any(column.cells)
    return plain(column.name) in ("id", "key") and not any(" " in cell for cell in column.cells)


def _check_no_rival(
    spec: InputSpec, columns: Sequence[Column], chosen: tuple[int, int], text: list[int]
) -> None:
    """Beside a `reference` that translates the source, `translation` may well be a machine's."""
    src, tgt = (columns[at] for at in chosen)
    for at in text if plain(tgt.name).startswith("translat") else ():
        likeness = Likeness.of(src.cells, columns[at].cells)
        is_rival = likeness.are_alike_in_size and not likeness.is_below(0.6)
        if headings.is_reference(columns[at].name) and is_rival:
            problem = f"{tgt.name!r} and {columns[at].name!r} have an equal claim to be the target"
            raise _ambiguous(spec, [column.key for column in columns], problem)


def _likely_sides(columns: Sequence[Column], text: list[int]) -> list[int]:
    """Without those that are a side only for want of another."""
    sparse = [is_sparse(columns[at].cells) for at in text]
    # Such as a chapter's name, which is given once, or a comment. A target may have gaps too.
    gappy = {at for n, at in enumerate(text) if sparse[n] and (n != 1 or sparse[0])}
    spare = {at for at in text if is_spare(columns[at].cells)}
    for unlikely in spare, gappy, {at for at in text if headings.is_machines(columns[at].name)}:
        if len(others := [at for at in text if at not in unlikely]) > 1:
            text = others
    return text


def _by_content(
    spec: InputSpec, columns: Sequence[Column], text: list[int], claims: list[list[int]]
) -> tuple[int, int]:
    """The two columns that are in the languages asked for, and translate each other."""
    pairs = list(combinations(text[: _MOST_COMPARED + 1], 2))
    if len(text) > 2 and any(spec.languages):
        sides = {at: Side.of(columns[at].cells) for at in text[: _MOST_COMPARED * 10]}
        sources, targets = (
            claimed or [at for at, side in sides.items() if side.is_in(language)] or text
            for claimed, language in zip(claims, map(language_for, spec.languages), strict=True)
        )
        found = (
            (s, t) for s in sources[: _MOST_COMPARED + 1] for t in targets[: _MOST_COMPARED + 1]
        )
        pairs = sorted({(min(pair), max(pair)) for pair in found if pair[0] != pair[1]})
    if len(pairs) > 1 and len({at for pair in pairs for at in pair}) <= _MOST_COMPARED:
        found_by = {pair: Likeness.of(*(columns[at].cells for at in pair)) for pair in pairs}
        pairs = [pair for pair in pairs if found_by[pair].are_alike_in_size]
        best = max((found_by[pair].correlation or 0 for pair in pairs), default=0)
        # Translations differ in how well they match, but not by this much.
        pairs = [pair for pair in pairs if not found_by[pair].is_below(min(best - 0.2, 0.65))]
    if len(pairs) != 1:
        keys = [column.key for column in columns]
        codes = ((at, language_of_side(columns[at].cells)) for at in text[:_MOST_COMPARED])
        listed = ", ".join(called(keys, at) + f" ({code})" * bool(code) for at, code in codes)
        raise _ambiguous(spec, keys, f"cannot tell which two of these are the sides: {listed}")
    return pairs[0]


def _oriented(
    spec: InputSpec, columns: Sequence[Column], pair: tuple[int, int], claims: list[list[int]]
) -> Choice:
    src, tgt = pair
    if any(claims):
        return (
            Choice(tgt, src, "name")
            if [tgt] == claims[0] or [src] == claims[1]
            else Choice(src, tgt, "name")
        )
    answers = [headings.is_answer(columns[at].name) for at in pair]
    if answers[0] != answers[1]:
        return Choice(tgt, src, "name") if answers[0] else Choice(src, tgt, "name")
    codes = [column.cells[0] for column in columns if _is_one_language(column.cells)]
    if _are_opposite(codes, spec.languages):
        return Choice(tgt, src, "declaration")
    if any(spec.languages) and spec.checks_sides:
        sides = [Side.of(columns[at].cells) for at in pair]
        languages = list(map(language_for, spec.languages))
        needed = 1 if min(side.passages.total() for side in sides) > 2 else 2
        if misplaced(sides, languages) >= needed:
            return Choice(tgt, src, "content")
        words = re.split(r"[-_.]", os.path.basename(spec.name))
        is_backwards = any(_are_opposite(both, spec.languages) for both in pairwise(words))
        if is_backwards and not columns[src].key and misplaced(sides, languages[::-1]) < needed:
            problem = (
                f"its name puts {spec.languages[1]} first, and its text does not show the order"
            )
            raise _ambiguous(spec, [column.key for column in columns], problem)
    return Choice(src, tgt, "content")


def _is_one_language(cells: Sequence[str]) -> bool:
    return len(set(cells)) == 1 and bool(cells[0]) and is_spare(cells)


def _are_opposite(tags: Sequence[str], languages: Languages) -> bool:
    src, tgt = languages
    if len(tags) != 2 or not (src and tgt) or same_language(src, tgt):
        return False
    return same_language(tags[0], tgt) and same_language(tags[1], src)


def with_sides(
    spec: InputSpec, columns: Sequence[Column], choice: Choice, taken: Collection[int], note: str
) -> InputSpec:
    """With the evidence for a choice, and the languages that the sides' names give."""
    keys, given = [column.key for column in columns], spec.languages
    mixed = [
        called(keys, at)
        for at, (_, cells) in enumerate(columns)
        if at not in (*choice[:2], *taken) and _has_several_languages(cells)
    ]
    if mixed and not {"src_lang", "tgt_lang"} <= spec.role_columns.keys():
        problem = f"{spec.name} has several languages in {' and '.join(mixed[:2])}"
        cure = "name the columns of languages with --src-lang-col and --tgt-lang-col"
        # Such a column may instead say where a row is from, as WMT's `origlang` does.
        if (
            all(given)
            and spec.checks_sides
            and not spec.has_many_languages
            and _is_mixed(columns, choice, given)
        ):
            raise AmbiguousColumns(
                f"{problem}, so its rows are not all {given[0]} to {given[1]}; {cure}; {AS_NAMED}"
            )
        spec = spec.warning(
            f"{problem}, yet all its rows were taken for one language pair; to clean each pair by "
            f"itself, {cure}"
        )
    spec = spec.because("columns", choice.basis, note, is_note=True)
    named = _languages_in_names(keys[choice.src], keys[choice.tgt])
    if any(given) or any(named):
        found = given[0] or named[0], given[1] or named[1]
        basis = " and ".join(tag or "?" for tag in found)
        spec = replace(spec, languages=found)
        spec = spec.because("languages", "option" if any(given) else "name", basis)
    return spec


def _has_several_languages(cells: Sequence[str]) -> bool:
    tags = set(cells) - {""}
    return len(tags) > 1 and holds_languages(cells) and all(map(is_well_known, tags))


def _is_mixed(columns: Sequence[Column], choice: Choice, given: Languages) -> bool:
    """Whether the rows under some label are not in the languages given."""
    for labels in (column.cells for column in columns if _has_several_languages(column.cells)):
        for label in set(labels) - {""}:
            for at, tag in zip(choice[:2], given, strict=True):
                rows = zip(columns[at].cells, labels, strict=False)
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


def called(keys: Sequence[Key], at: int) -> str:
    return repr(".".join(keys[at])) if keys[at] else f"column {at + 1}"
