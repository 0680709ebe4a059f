"""The text of a TMX or XLIFF segment, among the codes that stand for the document's own markup."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from corpusclean.formats.markup.xml_units import restored, with_stand_ins

# Any other element, such as `hi`, `g` or `pc`, holds text.
_CODES = frozenset(("bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "cp"))
_PLACEHOLDERS = frozenset(
    ("ph", "ut", "x")
)  # these may stand for a word, with a space on each side
_BREAK_TYPE = re.compile(r"(?i)(x-|\w+:)*(lb|pb|cb|br|tab|line-?break|newline)")
_NATIVE_BREAK = re.compile(
    r"(?i)\A\s+\Z|</?(\w+:)?(br|hr|tab|line-break|p|div|li|t[dhr]|h[1-6])(?![\w-])"
    r"|\\(par|line|tab|page|column|[nrt])(?![a-z])"
    r'|\A&nbsp;\Z|<mq:ch val="(\s|&#(9|1[03]|160|x0*([9ad]|a0));)+"'
)
_LONGEST_COMPARED = 1000  # in characters, as comparing takes more than linear time


class _Piece(NamedTuple):
    """A run of text: that of an element, or the one after it."""

    element: Any
    slot: str
    after_break: bool = False
    after_placeholder: bool = False

    @property
    def text(self) -> str:
        return getattr(self.element, self.slot) or ""


def _pieces(element: Any, native: Mapping[str, str]) -> Iterator[_Piece]:
    yield _Piece(element, "text")
    for child in element:
        name = child.tag.rpartition("}")[2]
        if name not in _CODES and not _is_deleted(child):
            yield from _pieces(child, native)
        is_break = name in _CODES and _is_break(child, native)
        yield _Piece(child, "tail", is_break, name in _PLACEHOLDERS)


def _is_deleted(element: Any) -> bool:
    """As Trados and memoQ track changes."""
    return element.get("{MQXliff}tctype", element.get("mtype")) in ("x-sdl-deleted", "del")


def _is_break(code: Any, native: Mapping[str, str]) -> bool:
    if any(_BREAK_TYPE.fullmatch(code.get(name, "")) for name in ("type", "ctype", "subType")):
        return True
    forms = [code.text, code.get("equiv-text"), code.get("equiv"), native.get(code.get("dataRef"))]
    forms.append(" " if code.get("hex", "").lstrip("0").upper() in ("B", "C") else "")
    return any(_NATIVE_BREAK.search(form) for form in forms if form)


def text_of(segment: Any, native: Mapping[str, str] = {}) -> str | None:
    """The text alone, with a space for a break. None if it has an entity that is not known.

    `native` has the content of the codes that only refer to it.
    """
    if not len(segment):
        return restored(segment.text or "")
    parts: list[str] = []
    broken = has_gap = False
    for piece in _pieces(segment, native):
        broken |= piece.after_break
        has_gap |= piece.after_placeholder
        text = piece.text
        if has_gap and (not parts or parts[-1].endswith(" ")):
            text = text.removeprefix(" ")
        if text:
            needs_space = broken and parts and not (parts[-1][-1].isspace() or text[0].isspace())
            parts.append(f" {text}" if needs_space else text)
            broken = has_gap = False
    return restored("".join(parts).removesuffix(" " * has_gap))


def set_text(segment: Any, text: str) -> bool:
    """Give a segment its fixed text. False if its codes found no place there, and were dropped."""
    text = with_stand_ins(text)
    if len(segment) and _lay_over_codes(segment, text):
        return True
    had_codes = bool(len(segment))
    segment[:], segment.text = [], text
    return not had_codes


def _lay_over_codes(segment: Any, text: str) -> bool:
    """Keep each code between the same visible characters, and on its side of a space."""
    pieces = list(_pieces(segment, {}))
    olds = [restored(piece.text) or "" for piece in pieces]
    visible = [at for at, char in enumerate(text) if not char.isspace()]
    places = _places("".join("".join(olds).split()), "".join(text.split()))
    last_gap = max((n for n, piece in enumerate(pieces) if piece.after_placeholder), default=0)
    start = seen = 0
    after_space = broken = False
    for number, (piece, old) in enumerate(zip(pieces, olds, strict=True)):
        seen += len("".join(old.split()))
        after_space = old[-1].isspace() if old else after_space
        place = len(visible) if number == len(pieces) - 1 else places.get(seen)
        if place is None:
            return False
        if after_space or place == len(visible):
            stop = visible[place] if place < len(visible) else len(text)
        else:
            stop = visible[place - 1] + 1 if place else 0
        own = text[start:stop]
        broken |= piece.after_break
        if broken and not old[:1].isspace():
            own = own.lstrip(" ")  # the break is the space
        broken &= not old
        # The spaces that `text_of` left out with a placeholder.
        if piece.after_placeholder and old[:1] == " " and text[start - 1 : start] in ("", " "):
            own = " " + own
        if number < last_gap and old[-1:] == " " != own[-1:] and stop == len(text):
            own += " "
        setattr(piece.element, piece.slot, own)
        start = max(start, stop)
    return (text_of(segment) or "").split() == text.split()


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _places(old: str, new: str) -> dict[int, int]:
    """Where the gaps between the old characters are among the new ones, if they still exist."""
    olds, news = list(map(str.lower, old)), list(map(str.lower, new))
    head = _shared_start(olds, news)
    tail = _shared_start(olds[head:][::-1], news[head:][::-1])
    olds, news = olds[head : len(old) - tail], news[head : len(new) - tail]
    places = {at: at for at in range(head + 1)}
    if max(len(olds), len(news)) <= _LONGEST_COMPARED:
        for _, start, stop, new_start, new_stop in SequenceMatcher(
            None, olds, news, False
        ).get_opcodes():
            steps = range(stop - start) if stop - start == new_stop - new_start else [0]
            places.update((head + start + step, head + new_start + step) for step in steps)
    return places | {len(old) - back: len(new) - back for back in range(tail + 1)}
