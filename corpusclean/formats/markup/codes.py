"""What an inline code of TMX or XLIFF stands for: a break, a placeholder with text, or nothing."""

import html
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from corpusclean.formats.markup.xml_units import attributes

Definitions = Mapping[tuple[str, str], Mapping[str, str]]
"""For an attribute and its value, such as `("id", "7")`, more attributes of the codes that have
it. `native` is what the code was in the original document."""

SINGLE = frozenset(("ph", "ut", "x", "cp"))
HALVES = frozenset(("bpt", "ept", "it", "bx", "ex", "sc", "ec"))
AROUND_TEXT = frozenset(("g", "pc", "hi"))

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


class Code(NamedTuple):
    text: str = ""
    is_break: bool = False
    is_gap: bool = False  # it may stand for a word or a picture, so it parts its neighbours
    name: str = ""  # of one without text, for finding it on the other side


def code_of(element: Any, tag: str, definitions: Definitions) -> Code:
    marks = attributes(element)
    if tag == "cp" and re.fullmatch("0*(10|[0-9A-Fa-f]?)[0-9A-Fa-f]{1,4}", marks.get("hex", "")):
        return Code(chr(int(marks["hex"], 16)))
    for item in list(marks.items()):
        marks = {**definitions.get(item, {}), **marks}
    native = marks.get("native") or (tag not in AROUND_TEXT and element.text) or ""
    if value := _MEMOQ_VALUE.match(native):
        native = html.unescape(value[1])
    marks["native"] = native
    if any(_BREAK_TYPE.fullmatch(marks.get(name, "")) for name in _TYPES) or any(
        _BREAK.search(marks.get(name, "")) for name in _FORMS
    ):
        return Code(is_break=True)
    if tag not in SINGLE:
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
