"""Rows with named and nested fields, as JSON and Parquet have them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files.streams import shown
from corpusclean.formats.base import Reader, keys_for
from corpusclean.formats.chunk import Key, Layout, Record, malformed, value_at, with_sides
from corpusclean.formats.tables.columns import (
    Column,
    check_width,
    choose_sides,
    find_roles,
    languages_of,
)
from corpusclean.formats.tables.headings import sides_by_name
from corpusclean.formats.tables.records import as_text, members
from corpusclean.formats.tables.shapes import (
    TRANSLATION,
    Chat,
    Found,
    Shape,
    Translations,
    other_languages,
)
from corpusclean.ledger import Finding
from corpusclean.text.lines import with_line_breaks
from corpusclean.text.turns import OTHER_TURNS

_DEPTH_SEARCHED = 2
_DEPTH_SEARCHED_AT_NEED = 4
_ITEMS_SEARCHED = 8


class NestedRows(NamedTuple):
    """What the ledger keeps of a batch's rows."""

    rows: Any  # in the format's own form
    keys: dict[int, tuple[Key, Key]]  # of the rows whose sides are not where the layout says


@dataclass(frozen=True, kw_only=True)
class NestedLayout(Layout):
    shape: Shape | None = field(default=None, compare=False)
    is_flattened: bool = False
    """Whether `src` and `tgt` are only names for another format, as the rows' own keys vary."""
    own_fields: tuple[str, ...] = ()
    """The ledger's fields that the shape fills, and that no column does."""

    def find(self, record: Record) -> Found | Finding:
        """Where a record has its sides, and the text of its fields for the ledger."""
        if self._wanted and (languages := other_languages(record, self._wanted)):
            return Finding("wrong_language", detail={"languages": languages})
        found = self.shape.find(record) if self.shape else None
        if self.shape and self.is_flattened and not found:
            return malformed(self.shape.lack)
        found = found or Found(self.src, self.tgt, {})
        for key in found[:2]:
            held = members(value_at(record, key[:-1]))
            if key[-1] not in held or not isinstance(held[key[-1]], str | None):
                return malformed(f"no text at {'.'.join(key)}")
        for role, key in self.roles.items():
            if role not in self.own_fields:
                found.fields[role] = as_text(value_at(record, key))
        return found

    @property
    def _wanted(self) -> tuple[str, ...]:
        """The languages that a row must have under `translation`."""
        if self.shape:
            return self.shape.wanted if isinstance(self.shape, Translations) else ()
        is_fixed = self.src[:-1] == self.tgt[:-1] == (TRANSLATION,)
        return (self.src[1], self.tgt[1]) if is_fixed else ()

    @property
    def field_names(self) -> list[str]:
        return list(dict.fromkeys([*self.roles, *self.own_fields]))

    def own_keys(self, kept: Batch) -> list[tuple[Key, Key]]:
        """Where each row has its sides in its own format."""
        keys, usual = kept.ledger.raw_rows.keys, (self.src, self.tgt)
        return [keys.get(row, usual) for row in kept.rows.tolist()]

    def own_records(self, kept: Batch) -> list[Record]:
        return with_sides(self._records_as_read(kept), self.own_keys(kept), kept)

    def side_keys(self, kept: Batch) -> list[tuple[Key, Key]]:
        return super().side_keys(kept) if self.is_flattened else self.own_keys(kept)

    def records(self, kept: Batch) -> list[Record]:
        if not (self.shape and self.is_flattened):
            return self.own_records(kept)
        columns = {self.src[0]: kept.src, self.tgt[0]: kept.tgt}
        for role in self.own_fields:
            if role in self.roles:
                columns[role] = kept.ledger.fields[role].take(kept.rows)
        rows = zip(*map(with_line_breaks, columns.values()), strict=True)
        return [
            dict(zip(columns, row, strict=True))
            | {n: v for n, v in record.items() if n not in self.shape.holders and n not in columns}
            for row, record in zip(rows, self._records_as_read(kept), strict=True)
        ]


L = TypeVar("L", bound=NestedLayout)


def read_layout(
    reader: Reader, blank: L, records: Sequence[Record], declared: Mapping[Key, bool] | None = None
) -> L:
    """The layout of these first records. A schema may have `declared` which keys hold strings."""
    records = _usual_first(records)
    wanted = [reader.options.src_col, reader.options.tgt_col, *reader.role_columns.values()]
    values = _values(records, _DEPTH_SEARCHED)
    is_text = dict(declared or {key: _is_text(own) for key, own in values.items()})
    named = [tuple(column.split(".")) for column in wanted if isinstance(column, str)]
    deeper = [key for key in named if len(key) > 1 and (".".join(key),) not in is_text]
    if sum(is_text.values()) < 2 and reader.options.src_col is None:
        deeper += _values(records, _DEPTH_SEARCHED_AT_NEED, into_lists=True)
    for key in deeper:
        own = [value_at(record, key) for record in records]
        if key not in is_text and any(value is not None for value in own):
            values[key], is_text[key] = own, _is_text(own)
    if sum(is_text.values()) == 1:  # the other side may be null in all these rows
        is_text |= {key: True for key, own in values.items() if own.count(None) == len(own)}
    keys = list(is_text)
    check_width(reader, len({key[0] for key in keys}))
    roles = {role: keys[at] for role, at in find_roles(reader, keys).items()}
    columns = [
        Column(key, [value for value in values.get(key, ()) if isinstance(value, str)])
        for key in keys
        if is_text[key]
    ]
    in_translation = [c for c in columns if c.key[0] == TRANSLATION and len(c.key) > 1]
    shape, varies = _shape(reader, records, columns, roles)
    if shape and (varies or (declared and len(in_translation) > 2)):
        layout = _flattened(reader, blank, shape, records, keys, roles)
    else:
        if in_translation and reader.options.src_col is None:
            columns = in_translation
        taken = [at for at, column in enumerate(columns) if column.key in roles.values()]
        src, tgt = (columns[at].key for at in choose_sides(reader, columns, taken))
        others = _others(records, keys, (src, tgt))
        # A schema leaves no room for other languages further down.
        if isinstance(shape, Translations):
            shape = None if declared else replace(shape, usual=(src[1], tgt[1]))
        own_fields = tuple(role for role in shape.roles if role not in roles) if shape else ()
        layout = replace(blank, src=src, tgt=tgt, others=others, roles=roles, shape=shape)
        layout = replace(layout, own_fields=own_fields)
        reader.languages = languages_of(src, tgt, reader.languages)
        reader.notes.append(
            f"the source is {'.'.join(src)!r} and the target {'.'.join(tgt)!r}"
            + (", unless a row has other languages" if shape else "")
        )
    reader.has_many_languages |= isinstance(layout.shape, Translations)
    return replace(layout, has_names=True)


def has_languages_as_keys(reader: Reader) -> bool:
    """Whether its sides are under `translation`, by the names of their languages."""
    layout = reader.layout
    if isinstance(layout, NestedLayout) and layout.shape:
        return isinstance(layout.shape, Translations)
    return layout.src[:-1] == layout.tgt[:-1] == (TRANSLATION,) and all(reader.languages)


def name_languages_by_row(reader: Reader) -> None:
    """For a file with one pair under `translation`, in a corpus whose other files have others."""
    layout = reader.layout
    if isinstance(layout, NestedLayout) and not layout.shape:
        shape = Translations((layout.src[1], layout.tgt[1]))
        own_fields = tuple(role for role in shape.roles if role not in layout.roles)
        reader.layout = replace(layout, shape=shape, own_fields=own_fields)
        reader.has_many_languages = True


def _shape(
    reader: Reader, records: Sequence[Record], columns: Sequence[Column], roles: dict[str, Key]
) -> tuple[Shape | None, bool]:
    """How to find the sides row by row, and whether these first rows already need that."""
    if reader.options.src_col is not None:
        return None, False
    names = [column.key[-1] for column in columns]
    is_stated = reader.options.format == "chat"
    if (chat := Chat.of(records)) and (is_stated or not sides_by_name(names, reader.languages)):
        return chat, True
    if is_stated:
        raise InputError(f"{shown(reader.files[0])} has rows with {Chat.lack} under 'messages'")
    named_by = tuple(roles[role] for role in Translations.roles if role in roles)
    if len(named_by) == 2:
        shape = Translations(named_by=named_by)
        found = [(record, shape.find(record)) for record in records]
        if any(own and value_at(record, own.src) for record, own in found):
            return shape, True
    if not all(reader.languages) and (seen := Translations.of(records, reader.languages)):
        return seen[0], len(seen[1]) > 2
    return None, False


def _flattened(
    reader: Reader,
    blank: L,
    shape: Shape,
    records: Sequence[Record],
    keys: Iterable[Key],
    roles: dict[str, Key],
) -> L:
    fields = [role for role in shape.roles if role not in roles]
    found = [own.fields for own in map(shape.find, records) if own]
    # As columns, a system turn counts only if there is one.
    used: dict[str, Key] = {role: (role,) for role in fields if any(own[role] for own in found)}
    has_other_turns = bool(used.pop(OTHER_TURNS, None))
    outer = [key[:1] for key in keys if key[0] not in shape.holders]
    others = tuple(dict.fromkeys([*used.values(), *outer]))
    src, tgt = ((f"{k[0]}_text",) if k in others else k for k in keys_for(reader.languages))
    reader.notes.append(
        "the source is the user's last turn and the target the assistant's"
        if isinstance(shape, Chat)
        else f"each row's sides are its two languages under {TRANSLATION!r}"
    )
    layout = replace(blank, src=src, tgt=tgt, others=others, roles=roles | used)
    layout = replace(layout, has_other_turns=has_other_turns)
    return replace(layout, shape=shape, is_flattened=True, own_fields=tuple(fields))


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
            yield from (((name, *key), own) for key, own in _leaves(value, depth - 1, into_lists))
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
