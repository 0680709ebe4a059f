"""The text of a TMX or XLIFF segment, among the codes that stand for the document's own markup."""

import html
import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from corpusclean.formats.markup.xml_units import attributes, restored, with_stand_ins
from corpusclean.text.characters import UNSPACED_CLASS

Definitions = Mapping[tuple[str, str], Mapping[str, str]]
"""For an attribute and its value, such as `("id", "7")`, more attributes of the codes that have
it. `native` is what the code was in the original document."""

_SINGLE = frozenset(("ph", "ut", "x", "cp"))
_HALVES = frozenset(("bpt", "ept", "it", "bx", "ex", "sc", "ec"))
_AROUND_TEXT = frozenset(("g", "pc", "hi"))

_BREAKS = "br|hr|tab|cr|(line|page|soft)[-_]?(break|return)|p|div|li|[uo]l|d[dt]|t[dhr]|h[1-6]"
_TYPES = ("type", "ctype", "subType", "fs", "equiv")
_BREAK_TYPE = re.compile(rf"(?i)(x-(html-)?|\w+:)*({_BREAKS}|[lpc]b|newline|paragraph|list-?item)")
_EQUIVALENTS = ("equiv-text", "disp", "equiv")
_FORMS = ("native", *_EQUIVALENTS, "dispStart", "dispEnd", "equivStart", "equivEnd")
_BREAK = re.compile(
    rf"(?i)\A(\s|&nbsp;)+\Z|</?(\w+:)?({_BREAKS})[0-9]*(?![\w-])"
    r"|\\(par|line|tab|page|column|[nrt])(?![a-z])"
)
_MEMOQ_VALUE = re.compile(r'<mq:(?:ch|rxt)\b[^<>]*?\sval="([^"]*)"')
_ENTITY = re.compile(r"&#?\w+;")
_TEXT = re.compile(r"%[\w$().#+@-]+%?|[$#%]?\{[^\\{}]+\}|\{\{.+\}\}|\$\(?\w+[)$]?|`.+`|\w[\w .-]*")
_MARKUP = re.compile(r"\s*<[/!?]?[\w-]")
# Formatting, a word processor's own marks, a menu's access key, RTF, and memoQ's empty code.
_WITHIN_WORDS = re.compile(
    r"(?i)</?(\w+:)?([abirsu]|em|strong|span|font|su[bp]|cf|run|wbr|bookmark\w*|proofErr"
    r"|(soft|optional)\w*hyphen)[0-9]*(?![\w-])|([&_*}]+|\{\})\Z|\{?\\"
)

_TWO_WORDS = re.compile(rf"(?!.?[{UNSPACED_CLASS}])[^\s(\[{{<«‹“‘„'’\"/\\@#$¿¡-]\w")
_LONGEST_COMPARED = 1000  # in characters, as comparing takes more than linear time


class Code(NamedTuple):
    text: str = ""
    is_break: bool = False
    is_gap: bool = False  # it may stand for a word or a picture, so it parts its neighbours
    name: str = ""  # of one without text, for finding it on the other side


def _code_of(element: Any, tag: str, definitions: Definitions) -> Code:
    """What a code stands for: a break, a placeholder with text, or nothing."""
    marks = attributes(element)
    if tag == "cp" and re.fullmatch("0*(10|[0-9A-Fa-f]?)[0-9A-Fa-f]{1,4}", marks.get("hex", "")):
        return Code(chr(int(marks["hex"], 16)))
    for item in list(marks.items()):
        marks = {**definitions.get(item, {}), **marks}
    native = marks.get("native") or (tag not in _AROUND_TEXT and element.text) or ""
    if value := _MEMOQ_VALUE.match(native):
        native = html.unescape(value[1])
    marks["native"] = native
    if any(_BREAK_TYPE.fullmatch(marks.get(name, "")) for name in _TYPES) or any(
        _BREAK.search(marks.get(name, "")) for name in _FORMS
    ):
        return Code(is_break=True)
    if tag not in _SINGLE:
        return Code(name="" if tag in ("ept", "ex", "ec") else "pair")
    if re.match(r"(?i)<(\w+:)?non?-?break\w*-?hyphen", native):
        return Code("-")
    if _ENTITY.fullmatch(native):
        return Code(html.unescape(native))
    if not len(element) and _TEXT.fullmatch(native):
        return Code(native)
    given = next((marks[name] for name in _EQUIVALENTS if name in marks), None)
    if given and not _MARKUP.match(given):
        return Code(given)
    form = native or given or ""
    # Only the start of a tag, as its attributes may be translated.
    name = form.partition(" ")[0] or marks.get("id") or marks.get("x") or tag
    return Code(is_gap=given != "" and not _WITHIN_WORDS.match(form), name=name)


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
        if tag in _SINGLE | _HALVES:
            code = _code_of(child, tag, definitions)
        elif not _is_deleted(child):
            code = _code_of(child, tag, definitions) if tag in _AROUND_TEXT else None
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
            text = code.text + text
            broken, has_gap = broken or code.is_break, has_gap or code.is_gap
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
        edits = SequenceMatcher(None, olds, news, autojunk=False).get_opcodes()
        for _, start, stop, new_start, new_stop in edits:
            steps = range(stop - start) if stop - start == new_stop - new_start else [0]
            places.update((head + start + step, head + new_start + step) for step in steps)
    return places | {len(old) - back: len(new) - back for back in range(tail + 1)}
