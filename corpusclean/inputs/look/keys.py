"""Records with named and nested fields, as JSON, Parquet and frames have them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from corpusclean.errors import InputError
from corpusclean.formats.chunk import DRAFT, Key, Record, value_at
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec, Languages, keys_for
from corpusclean.formats.tables.nested import NestedLayout
from corpusclean.formats.tables.records import as_text, members
from corpusclean.formats.tables.shapes import (
    CHAT_EXTRAS,
    MESSAGES,
    TRANSLATION,
    Chat,
    Shape,
    Translations,
    languages_in,
)
from corpusclean.inputs.look.columns import (
    MAX_COLUMNS,
    Column,
    by_name,
    check_width,
    find_column,
    find_roles,
    marks_drafts,
    with_sides,
)
from corpusclean.inputs.look.content import holds_data, is_spare, label_columns
from corpusclean.inputs.look.headings import sides_by_name
from corpusclean.inputs.look.lengths import may_translate
from corpusclean.inputs.look.stops import AmbiguousColumns
from corpusclean.language.tags import best_matches, language_of
from corpusclean.text.turns import OTHER_TURNS

_DEPTH_SEARCHED = 2
_DEPTH_SEARCHED_AT_NEED = 4
_ITEMS_SEARCHED = 8


def with_records(
    spec: InputSpec,
    blank: NestedLayout,
    records: Sequence[Record],
    declared: Mapping[Key, bool] | None = None,
) -> InputSpec:
    """With the layout of these first records. A schema may have `declared` which keys are text."""
    records = _usual_first(records)
    is_text = _text_keys(spec, records, declared)
    keys = list(is_text)
    check_width(spec, len({key[0] for key in keys}))
    roles = {role: keys[at] for role, at in find_roles(spec, keys).items()}
    for key in (key for key in keys if key[-1].lower() == "fuzzy"):
        if marks_drafts(spec, key[-1], [as_text(value_at(record, key)) for record in records]):
            roles[DRAFT] = key
    columns = _columns(records, [key for key in keys if is_text[key]][:MAX_COLUMNS])
    in_translation = [c for c in columns if c.key[0] == TRANSLATION and len(c.key) > 1]
    shape, varies = _shape_of(spec, records, [column.name for column in columns], roles)
    blank = replace(blank, has_names=True, roles=roles)
    spec = replace(spec, has_language_keys=isinstance(shape, Translations))
    if shape and (varies or (declared and len(in_translation) > 2)):
        return _flattened(spec, blank, shape, records, keys)
    if in_translation and spec.options.src_col is None:
        columns = _columns(records, [column.key for column in in_translation])
    if declared:  # a schema leaves no room for other languages further down
        shape, spec = None, replace(spec, has_language_keys=False)
    taken = [column.at for column in columns if column.key in roles.values()]
    spec, src, tgt = with_sides(spec, columns, taken)
    if isinstance(shape, Translations):
        shape = replace(shape, usual=(src.name, tgt.name))
    layout = replace(
        blank,
        src=src.key,
        tgt=tgt.key,
        others=_others(records, keys, (src.key, tgt.key)),
        shape=shape,
        shape_fields=tuple(role for role in shape.roles if role not in roles) if shape else (),
        is_one_pair=bool(shape) and spec.checks_sides and not spec.has_language_columns,
    )
    note = f"the source is {src.called} and the target {tgt.called}"
    return replace(spec, layout=layout).note(note)


def _text_keys(
    spec: InputSpec, records: Sequence[Record], declared: Mapping[Key, bool] | None
) -> dict[Key, bool]:
    """Each key, and whether it holds strings."""
    wanted = [spec.options.src_col, spec.options.tgt_col, *spec.role_columns.values()]
    values = _values(records, _DEPTH_SEARCHED)
    is_text = dict(declared or {key: _is_text(found) for key, found in values.items()})
    named = [tuple(column.split(".")) for column in wanted if isinstance(column, str)]
    deeper = [key for key in named if len(key) > 1 and (".".join(key),) not in is_text]
    if sum(is_text.values()) < 2 and spec.options.src_col is None:
        deeper += _values(records, _DEPTH_SEARCHED_AT_NEED, into_lists=True)
    for key in deeper:
        found = [value_at(record, key) for record in records]
        if key not in is_text and any(value is not None for value in found):
            values[key], is_text[key] = found, _is_text(found)
    if sum(is_text.values()) == 1:  # the other side may be null in all these rows
        is_text |= {key: True for key, found in values.items() if found.count(None) == len(found)}
    return is_text


def _columns(records: Sequence[Record], keys: Iterable[Key]) -> list[Column]:
    """Row by row, with an empty cell for what is no text."""
    columns = []
    for at, key in enumerate(keys):
        values = (value_at(record, key) for record in records)
        columns.append(
            Column(at, key, [value if isinstance(value, str) else "" for value in values])
        )
    return columns


def lists_of_pairs(spec: InputSpec, records: Sequence[Record], depth: int = 3) -> Key:
    """The keys that lead to a list of pairs in each record, unless a record is a pair itself."""
    found = dict(_lists_in(spec, records, depth))
    likely = [key for key, is_named in found.items() if is_named] or list(found)
    if len(likely) > 1:
        names = [".".join(key) for key in likely]
        raise AmbiguousColumns(
            f"{spec.name} has lists of pairs under {' and '.join(map(repr, names))}. Choose one "
            f"with --src-col and --tgt-col, as in {names[0]}.KEY"
        )
    return likely[0] if likely else ()


def _lists_in(spec: InputSpec, records: Sequence[Record], depth: int) -> Iterator[tuple[Key, bool]]:
    """Each list whose items may be pairs, and whether their keys say so."""
    is_pair = _names_sides(spec, records)
    if not depth or chat_in(records) or (is_pair and spec.options.src_col is not None):
        return
    for name in list(dict.fromkeys(name for record in records[:20] for name in record))[:50]:
        cells = [record.get(name) for record in records]
        items = [item for cell in cells for item in (cell if isinstance(cell, list) else [cell])]
        rows = [members(item) for item in items[: 5 * SAMPLE_ROWS] if isinstance(item, list | dict)]
        # A title may be translated too, and a sentence may have a list of its terms.
        if is_pair and not (_names_sides(spec, rows) and _size(rows) > 1.5 * _size(records)):
            continue
        if inner := list(_lists_in(spec, rows, depth - 1)) if rows else []:
            yield from (((name, *key), is_named) for key, is_named in inner)
        elif rows and any(isinstance(cell, list) for cell in cells):
            is_named = _names_sides(spec, rows, name) or bool(chat_in(rows))
            texts = _text_columns(rows)
            is_only_text = len(_text_columns(records)) < 2 <= len(texts)
            if (
                is_named
                or is_only_text
                or any(may_translate(*two) for two in combinations(texts, 2))
            ):
                yield (name,), is_named


def inside_list(spec: InputSpec, lists: Key) -> InputSpec:
    """With the options' columns named as the list's items have them."""
    src, tgt = (
        column.removeprefix(".".join(lists) + ".") if isinstance(column, str) else column
        for column in (spec.options.src_col, spec.options.tgt_col)
    )
    spec = replace(spec, options=replace(spec.options, src_col=src, tgt_col=tgt))
    note = f"each item under {'.'.join(lists)!r} is a pair, and counts as a line of {spec.name}"
    return spec.note(note)


def _names_sides(spec: InputSpec, records: Sequence[Record], under: str = "") -> bool:
    keys = [key for key, found in _values(records, _DEPTH_SEARCHED).items() if _is_text(found)]
    if spec.options.src_col is None:
        return bool(by_name(keys, spec.languages))
    name = str(spec.options.src_col)
    if any(isinstance(value_at(record, tuple(name.split("."))), str) for record in records):
        return True
    name = name.partition(f"{under}.")[2] or name if under else name
    return not name.isdecimal() and find_column(name, keys) is not None


def _size(records: Sequence[Record]) -> int:
    leaves = (value for record in records for _, value in _leaves(record, _DEPTH_SEARCHED))
    return sum(len(value) for value in leaves if isinstance(value, str))


def _text_columns(records: Sequence[Record]) -> list[Sequence[str]]:
    columns = _columns(records, list(_values(records, _DEPTH_SEARCHED))[:20])
    worded = [c.cells for c in columns if not (holds_data(c.cells) or is_spare(c.cells))]
    labels = label_columns(worded)
    return [cells for at, cells in enumerate(worded) if at not in labels]


def _shape_of(
    spec: InputSpec, records: Sequence[Record], names: Sequence[str], roles: dict[str, Key]
) -> tuple[Shape | None, bool]:
    """How to find the sides row by row, and whether these first rows already need that."""
    if spec.options.src_col is not None:
        return None, False
    is_stated = spec.options.format == "chat"
    if (chat := chat_in(records)) and (is_stated or not sides_by_name(names, spec.languages)):
        return chat, True
    if is_stated:
        raise InputError(f"{spec.name} has rows with {Chat.lack} under 'messages'")
    named_by = tuple(roles[role] for role in Translations.roles if role in roles)
    if len(named_by) == 2:
        shape = Translations(named_by=named_by)
        found = [(record, shape.find(record)) for record in records]
        if any(sides and value_at(record, sides.src) for record, sides in found):
            return shape, True
    if not all(spec.languages) and (seen := translations_in(records, spec.languages)):
        return seen[0], len(seen[1]) > 2
    return None, False


def chat_in(records: Sequence[Record]) -> Chat | None:
    """The form that most of these records have: OpenAI's, ShareGPT's or TRL's."""
    for holders in (MESSAGES,), ("conversations",), ("conversation",), ("prompt", "completion"):
        with_turns = [record for record in records if holders[0] in record]
        for chat in (Chat(holders), Chat(holders, "from", "value")):
            if 2 * sum(map(bool, map(chat.find, with_turns))) >= len(records) > 0:
                return chat
    return None


def translations_in(
    records: Sequence[Record], given: Languages
) -> tuple[Translations, set[str]] | None:
    """With all the languages seen, if most of these records have just two.

    One language may be `given`, for the side that it is to have.
    """
    by_record = (languages_in(record.get(TRANSLATION)) for record in records)
    pairs = [names for names in by_record if len(names) == 2]
    counts = Counter(name for pair in pairs for name in pair)
    in_languages = sum(count for name, count in counts.items() if language_of(name))
    if in_languages <= len(records) or in_languages < 1.5 * len(pairs):
        return None
    if tag := given[0] or given[1]:
        names = list(counts)
        if len(found := best_matches(tag, names)) != 1:
            return None
        name = names[found[0]]
        return Translations((name, None) if given[0] else (None, name), wanted=(name,)), set(counts)
    common = {name for name, count in counts.items() if 2 * count > len(pairs)}
    first = max(pairs, key=lambda pair: len(common.intersection(pair)))
    src, tgt = (name if name in common else None for name in first)
    return Translations((src, tgt)), set(counts)


def has_languages_as_keys(spec: InputSpec) -> bool:
    """Whether its sides are under `translation`, by the names of their languages."""
    layout = spec.layout
    if isinstance(layout, NestedLayout) and layout.shape:
        return isinstance(layout.shape, Translations)
    return layout.src[:-1] == layout.tgt[:-1] == (TRANSLATION,) and all(spec.languages)


def with_languages_by_row(spec: InputSpec) -> InputSpec:
    """For a file with one pair under `translation`, in a corpus whose other files have others."""
    layout = spec.layout
    if not (isinstance(layout, NestedLayout) and has_languages_as_keys(spec)):
        return spec
    if not layout.shape:
        shape = Translations((layout.src[1], layout.tgt[1]))
        shape_fields = tuple(role for role in shape.roles if role not in layout.roles)
        layout = replace(layout, shape=shape, shape_fields=shape_fields)
    return replace(spec, layout=replace(layout, is_one_pair=False), has_language_keys=True)


def _flattened(
    spec: InputSpec, blank: NestedLayout, shape: Shape, records: Sequence[Record], keys: list[Key]
) -> InputSpec:
    fields = [role for role in shape.roles if role not in blank.roles]
    found = [sides.fields for sides in map(shape.find, records) if sides]
    # As columns, a system turn counts only if there is one.
    used: dict[str, Key] = {role: (role,) for role in fields if any(row[role] for row in found)}
    has_other_turns = bool(used.pop(OTHER_TURNS, None))
    used.pop(CHAT_EXTRAS, None)
    outer = [key[:1] for key in keys if key[0] not in shape.holders]
    others = tuple(dict.fromkeys([*used.values(), *outer]))
    src, tgt = ((f"{k[0]}_text",) if k in others else k for k in keys_for(spec.languages))
    layout = replace(blank, src=src, tgt=tgt, others=others, roles={**blank.roles, **used})
    layout = replace(layout, shape=shape, is_flattened=True, shape_fields=tuple(fields))
    note = (
        "the source is the user's last turn and the target the assistant's"
        if isinstance(shape, Chat)
        else f"each row's sides are its two languages under {TRANSLATION!r}"
    )
    layout = replace(layout, has_other_turns=has_other_turns)
    return replace(spec, layout=layout, columns_basis="declaration").note(note)


def _usual_first(records: Sequence[Record]) -> list[Record]:
    """A first row that lacks a side must not decide which of the two is the source."""
    forms = [frozenset(key for key, _ in _leaves(record, _DEPTH_SEARCHED)) for record in records]
    counts = Counter(key for form in forms for key in form)
    common = {key for key, count in counts.items() if 2 * count >= len(records)}
    at = next((at for at, form in enumerate(forms) if common <= form), 0)
    return [*records[at : at + 1], *records[:at], *records[at + 1 :]]


def _leaves(holder: Any, depth: int, into_lists: bool = False) -> Iterator[tuple[Key, Any]]:
    for name, value in members(holder).items():
        is_list = into_lists and isinstance(value, list) and len(value) <= _ITEMS_SEARCHED
        if depth > 1 and value and (is_list or isinstance(value, dict)):
            yield from (((name, *key), leaf) for key, leaf in _leaves(value, depth - 1, into_lists))
        else:
            yield (name,), value


def _values(
    records: Sequence[Record], depth: int, into_lists: bool = False
) -> dict[Key, list[Any]]:
    values: dict[Key, list[Any]] = {}
    for record in records:
        for key, value in _leaves(record, depth, into_lists):
            values.setdefault(key, []).append(value)
    return values


def _is_text(values: Sequence[Any]) -> bool:
    return any(isinstance(value, str) for value in values)


def _others(
    records: Sequence[Record], keys: Sequence[Key], sides: Sequence[Key]
) -> tuple[Key, ...]:
    """The fields beside the sides. Only what holds a side is looked into."""
    holders = {side[:depth] for side in sides for depth in range(len(side))}
    inner = [
        (*holder, name)
        for holder in sorted(holders - {()})
        for record in records
        for name in members(value_at(record, holder))
    ]
    outermost = (
        next((key[:depth] for depth in range(1, len(key)) if key[:depth] not in holders), key)
        for key in (*keys, *inner)
    )
    return tuple(key for key in dict.fromkeys(outermost) if key not in {*sides, *holders})
