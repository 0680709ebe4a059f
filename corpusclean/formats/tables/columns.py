"""Which of a file's columns or keys are the source and the target."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from corpusclean.errors import InputError, SettingsError
from corpusclean.formats.base import Languages
from corpusclean.formats.chunk import Key
from corpusclean.formats.input import Input
from corpusclean.language.tags import best_matches, language_of

_ENDINGS = r"([-_ ]?(text|sentence|segment|seg|line))?"
_CUSTOMARY = (
    re.compile(rf"(src|source|original){_ENDINGS}"),
    re.compile(rf"(tgt|trg|target|translation|translated){_ENDINGS}"),
)
_NOT_LANGUAGES = ("id", "no")  # as column names, unless nothing else fits
_TITLE_ROWS = 20


def keys_for(languages: Languages) -> tuple[Key, Key]:
    """Names for sides that have none."""
    src, tgt = languages
    return ((src,), (tgt,)) if src and tgt and src != tgt else (("src",), ("tgt",))


def _plain(name: str) -> str:
    return name.strip(' \ufeff\xa0"').casefold()


def _find(column: int | str, keys: Sequence[Key]) -> int | None:
    if isinstance(column, int):
        return column - 1 if 1 <= column <= len(keys) else None
    for names in (
        [".".join(key) for key in keys],
        [_plain(".".join(key)) for key in keys],
        [_plain(key[-1]) for key in keys],
    ):
        found = [at for at, name in enumerate(names) if name in (column, _plain(column))]
        if len(found) == 1:
            return found[0]
    return None


def recognized(keys: Sequence[Key], options: Input, languages: Languages) -> tuple[int, int] | None:
    """The positions of the two sides: as the options say, or by language, or by custom."""
    if options.src_col is not None and options.tgt_col is not None:
        src, tgt = _find(options.src_col, keys), _find(options.tgt_col, keys)
        if src is not None and src == tgt:
            raise SettingsError("--src-col and --tgt-col name the same column")
        return None if src is None or tgt is None else (src, tgt)
    names = [_plain(key[-1]) for key in keys]
    in_a_language = [at for at, name in enumerate(names) if language_of(name)]
    if len(in_a_language) > 2:
        in_a_language = [at for at in in_a_language if names[at] not in _NOT_LANGUAGES]
    by_language = [best_matches(tag, names) if tag else in_a_language for tag in languages]
    by_custom = [[at for at, name in enumerate(names) if c.fullmatch(name)] for c in _CUSTOMARY]
    for sources, targets in (
        (by_language, by_custom) if any(languages) else (by_custom, by_language)
    ):
        pairs = [(src, tgt) for src in sources for tgt in targets if src != tgt]
        if len({frozenset(pair) for pair in pairs}) == 1:
            return pairs[0]
    return None


def names_languages(keys: Sequence[Key]) -> bool:
    return sum(language_of(_plain(key[-1])) is not None for key in keys) >= 2


def choose(path: str, keys: Sequence[Key], options: Input, languages: Languages) -> tuple[int, int]:
    """Like `recognized`, but a choice of two is no choice, and having none is an error."""
    if chosen := recognized(keys, options, languages):
        return chosen
    if (
        options.src_col is None
        and len(keys) == 2
        and not (any(languages) and names_languages(keys))
    ):
        return 0, 1
    raise missing_columns(path, [".".join(key) for key in keys], options, languages)


def missing_columns(
    path: str, names: Sequence[str], options: Input, languages: Languages
) -> InputError:
    if options.src_col is not None:
        problem = f"cannot find both the columns {options.src_col!r} and {options.tgt_col!r}"
    elif all(languages):
        problem = f"cannot find one column each for {languages[0]} and {languages[1]}"
    else:
        problem = "cannot tell which columns hold the text"
    held = ", ".join(repr(name[:40]) for name in names[:20]) or "none"
    return InputError(f"{path}: {problem}. It has: {held}. Choose with --src-col and --tgt-col")


def languages_of(src: Key, tgt: Key, given: Languages) -> Languages:
    named = (language_of(key[-1].strip()) for key in (src, tgt))
    src_language, tgt_language = (tag or name for tag, name in zip(given, named, strict=True))
    return src_language, tgt_language


@dataclass(frozen=True)
class Table:
    """The shape of a TSV or CSV file."""

    header_rows: int  # the header, and any title above it
    keys: tuple[Key, ...]
    src: int
    tgt: int
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def others(self) -> tuple[Key, ...]:
        return tuple(key for at, key in enumerate(self.keys) if at not in (self.src, self.tgt))


def _filled(row: Sequence[str]) -> int:
    return sum(bool(_plain(cell)) for cell in row)


def read_table(
    path: str, head: Sequence[Sequence[str]], options: Input, languages: Languages
) -> Table:
    """Find the header, the width and the two sides from a table's first rows."""
    widths = Counter(len(row) for row in head if _filled(row) and len(row) > 1)
    if not widths:
        if not any(map(_filled, head)):
            return Table(0, keys_for(languages), 0, 1)
        raise InputError(
            f"{path} has only one column. Give the other side's file too, or if this is another "
            "format, such as JSON Lines or semicolon-separated CSV, name it with --format"
        )
    width = widths.most_common(1)[0][0]
    if options.header != "no" and (table := _headed(path, head, width, options, languages)):
        return table
    src, tgt = options.src_col or 1, options.tgt_col or 2
    if isinstance(src, str) or isinstance(tgt, str):
        first = next(row for row in head if _filled(row) and len(row) == width)
        raise missing_columns(path, first, options, languages)
    if options.src_col == 0 or not (1 <= src <= width and 1 <= tgt <= width):
        raise InputError(
            f"{path} has the columns 1 to {width}, not {options.src_col} and {options.tgt_col}"
        )
    if src == tgt:
        raise SettingsError("--src-col and --tgt-col name the same column")
    keys: list[Key] = [(f"column{number}",) for number in range(1, width + 1)]
    keys[src - 1], keys[tgt - 1] = keys_for(languages)
    doubts = []
    if options.src_col is None:
        advice = "choose the columns with --src-col and --tgt-col"
        if width > 2:
            doubts.append(
                f"{path} has {width} columns, and 1 and 2 were taken for the text; {advice}"
            )
        elif all(row[0].strip().isdigit() for row in head[1:] if len(row) == 2) and head[1:]:
            doubts.append(f"the first column of {path} holds numbers, not text; is a side missing?")
    return Table(0, tuple(keys), src - 1, tgt - 1, warnings=tuple(doubts))


def _headed(
    path: str, head: Sequence[Sequence[str]], width: int, options: Input, languages: Languages
) -> Table | None:
    by_name = isinstance(options.src_col, str) or isinstance(options.tgt_col, str)
    first = next((at for at, row in enumerate(head) if len(row) == width and _filled(row) > 1), 0)
    for at, row in enumerate(head[: max(_TITLE_ROWS, first + 1)]):
        # A row further down is data, unless an empty row sets it off from a title.
        if _filled(row) < 2 or not (by_name or at <= first or not _filled(head[at - 1])):
            continue
        keys = _unique_keys(row)
        if by_name:
            is_header = recognized(keys, options, languages) is not None
        else:
            is_header = (options.header == "yes" and at == first) or (
                recognized(keys, Input(), (None, None)) is not None or _lists_languages(keys)
            )
        if is_header:
            src, tgt = choose(path, keys, options, languages)
            names = f"{keys[src][0]!r} and {keys[tgt][0]!r}"
            note = f"row {at + 1} of {path} was taken for a header, with the text under {names}"
            return Table(at + 1, keys, src, tgt, () if by_name and not at else (note,))
    return None


def _lists_languages(keys: Sequence[Key]) -> bool:
    return len({language_of(_plain(key[0])) for key in keys} - {None}) > 2


def _unique_keys(header: Sequence[str]) -> tuple[Key, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip(" \ufeff\xa0") or f"column{number}"
        names[f"{name}_{number}" if name in names else name] = None
    return tuple((name,) for name in names)
