"""The text of a TMX or XLIFF segment, among the codes that stand for the document's own markup."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from corpusclean.formats.markup.codes import AROUND_TEXT, HALVES, SINGLE, Code, Definitions, code_of
from corpusclean.formats.markup.xml_units import restored, with_stand_ins
from corpusclean.text.characters import UNSPACED_CLASS

_TWO_WORDS = re.compile(rf"(?!.?[{UNSPACED_CLASS}])[^\s(\[{{<«‹“‘„'’\"/\\@#$¿¡-]\w")
_LONGEST_COMPARED = 1000  # in characters, as comparing takes more than linear time


class Text(NamedTuple):
    text: str | None  # None if it has an entity that is not known
    codes: tuple[Code, ...] = ()


class _Piece(NamedTuple):
    """A run of text, which is that of an element or the one after it, and the code before it."""

    element: Any
    slot: str
    code: Code | None = None

    @property
    def text(self) -> str:
        return getattr(self.element, self.slot) or ""


def _pieces(element: Any, definitions: Definitions, start: Code | None = None) -> Iterator[_Piece]:
    yield _Piece(element, "text", start)
    for child in element:
        tag, code = child.tag.rpartition("}")[2], None
        if tag in SINGLE | HALVES:
            code = code_of(child, tag, definitions)
        elif not _is_deleted(child):
            code = code_of(child, tag, definitions) if tag in AROUND_TEXT else None
            yield from _pieces(child, definitions, code)
            code = code and code._replace(name="")
        yield _Piece(child, "tail", code)


def _is_deleted(element: Any) -> bool:
    """As Trados and memoQ track changes."""
    return element.get("{MQXliff}tctype", element.get("mtype")) in ("x-sdl-deleted", "del")


def text_of(segment: Any, definitions: Definitions | None = None) -> Text:
    """A break is a space, and so is a code that alone stands between two words."""
    if segment is None or not len(segment):
        return Text("" if segment is None else restored(segment.text or ""))
    parts: list[str] = []
    codes: list[Code] = []
    broken = has_gap = False
    for piece in _pieces(segment, definitions or {}):
        text = piece.text
        if code := piece.code:
            codes.append(code)
            text, broken, has_gap = (
                code.text + text,
                broken or code.is_break,
                has_gap or code.is_gap,
            )
        if has_gap and (not parts or parts[-1].endswith(" ")):
            text = text.removeprefix(" ")
        if text:
            joint = parts[-1][-1] + text[0] if parts else " "
            is_parted = joint.strip() == joint if broken else has_gap and _TWO_WORDS.match(joint)
            parts.append(f" {text}" if is_parted else text)
            broken = has_gap = False
    return Text(restored("".join(parts).removesuffix(" " * has_gap)), tuple(codes))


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
    codes = [piece.code or Code() for piece in pieces]
    olds = [code.text + (restored(p.text) or "") for code, p in zip(codes, pieces, strict=True)]
    visible = [at for at, char in enumerate(text) if not char.isspace()]
    places = _places("".join("".join(olds).split()), "".join(text.split()))
    last_gap = max((number for number, code in enumerate(codes) if code.is_gap), default=0)
    start = seen = 0
    after_space = is_parted = False
    for number, (piece, code, old) in enumerate(zip(pieces, codes, olds, strict=True)):
        seen += len("".join(old.split()))
        after_space = old[-1].isspace() if old else after_space
        place = len(visible) if number == len(pieces) - 1 else places.get(seen)
        if place is None:
            return False
        if after_space or place == len(visible):
            stop = visible[place] if place < len(visible) else len(text)
        else:
            stop = visible[place - 1] + 1 if place else 0
        new = text[start:stop]
        is_parted |= code.is_break or code.is_gap
        if is_parted and not old[:1].isspace():
            new = new.lstrip(" ")  # the code is the space
        is_parted &= not old
        # The spaces that `text_of` left out with a gap.
        if code.is_gap and old[:1] == " " and text[start - 1 : start] in ("", " "):
            new = " " + new
        if number < last_gap and old[-1:] == " " != new[-1:] and stop == len(text):
            new += " "
        setattr(piece.element, piece.slot, new[len(code.text) :])
        start = max(start, stop)
    # A placeholder keeps its capitals.
    return (text_of(segment).text or "").lower().split() == text.lower().split()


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
