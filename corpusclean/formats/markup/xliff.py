"""XLIFF 1.2 and 2, also as Trados, memoQ and Phrase save it."""

import html
import re
from collections import ChainMap
from collections.abc import Generator, Iterator
from typing import Any

from lxml import etree

from corpusclean.formats.markup.drafts import FUZZY, is_draft
from corpusclean.formats.markup.inline import text_of
from corpusclean.formats.markup.segments import Segment, SegmentReader
from corpusclean.formats.markup.xml_units import XML_LANG, Unit, Units, attributes
from corpusclean.ledger import Finding

_NOT_TO_TRANSLATE = Finding("untranslated", detail={"problem": 'marked translate="no"'})
_NOT_EQUIVALENT = Finding("untranslated", detail={"problem": 'marked equiv-trans="no"'})
# Phrase writes its codes into the text: {1}, {b>bold<b}, and {j} where two segments were joined.
_PHRASE_CODE = re.compile(
    r"<[^<>]*>|\{(?P<x>[0-9]+|j)\}|\{(?P<bx>[0-9]+|[biu^_]+)&gt;|&lt;(?P<ex>[0-9]+|[biu^_]+)\}"
)
_LONGEST_DEFINITION = 1000

_Marks = dict[str, str]
_Definitions = dict[tuple[str, str], _Marks]
_Pair = tuple[Any, Any, _Marks]


class XliffReader(SegmentReader):
    def segments(self) -> Generator[Segment]:
        path = self.files[0]
        units = Units(path, "trans-unit|unit|tag", self.spec.encodings[0], self.peeking)
        of_header: _Definitions = {}
        for unit in units:
            self.share_read = units.share_read
            if unit.name != "tag":
                yield from _segments_of(unit, path, of_header)
            elif not unit.too_big:
                of_header |= _trados_definition(unit.parse(path))


def _segments_of(unit: Unit, path: str, of_header: _Definitions) -> Iterator[Segment]:
    src_lang = unit.inherited("source-language") or unit.inherited("srcLang")
    tgt_lang = unit.inherited("target-language") or unit.inherited("trgLang")
    fields = {"original": unit.inherited("original") or ""}
    if unit.too_big:
        yield Segment(unit.excerpt, "", (src_lang, tgt_lang), unit.too_big, fields)
        return
    element = unit.parse(path)
    if element.get("restype") == "x-gettext-domain-header":
        return
    definitions = ChainMap(dict(_definitions_in(element)), of_header)
    is_phrase = "memsource" in (unit.inherited("xmlns:m") or "") or ".mxliff" in path.lower()
    of_source, of_target = _language_of(element, "source"), _language_of(element, "target")
    for *sides, marks in (_pairs_of_2 if unit.name == "unit" else _pairs_of_1)(element):
        src, tgt = (text_of(_with_phrase_codes(s) if is_phrase else s, definitions) for s in sides)
        finding = FUZZY if is_draft(marks) else None
        if (element.get("translate") or unit.inherited("translate")) in ("no", "false"):
            finding = _NOT_TO_TRANSLATE
        elif marks.get("equiv-trans") == "no":
            finding = _NOT_EQUIVALENT
        languages = src_lang or of_source, (tgt.text and of_target) or tgt_lang
        yield Segment.of(src, tgt, finding, languages=languages, fields=fields)


def _language_of(unit: Any, side: str) -> str | None:
    found = next(unit.iter(f"{{*}}{side}"), None)
    return None if found is None else found.get(XML_LANG)


def _pairs_of_2(unit: Any) -> Iterator[_Pair]:
    for segment in unit.iterchildren("{*}segment"):
        source, target = segment.find("{*}source"), segment.find("{*}target")
        yield source, target, attributes(unit, segment, target)


def _pairs_of_1(unit: Any) -> Iterator[_Pair]:
    """The unit's sentences, if both sides mark them, or else all of it."""
    target = unit.find("{*}target")
    sources, targets = _sentences(unit.find("{*}seg-source")), _sentences(target)
    states = {state.get("id"): state for state in unit.iterfind("{*}seg-defs/{*}seg")}
    marks = attributes(unit, target)
    if not (sources and targets):
        yield unit.find("{*}source"), target, marks | attributes(*states.values())
        return
    for key in sources | targets:
        # Trados calls the first half of a split segment `1 a` here, and `1_x0020_a` in the text.
        state = states.get(key, states.get(str(key).replace("_x0020_", " ")))
        yield sources.get(key), targets.get(key), marks | attributes(state)


def _sentences(side: Any) -> dict[object, Any]:
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    sentences: dict[object, Any] = {}
    for number, mark in enumerate(marks):
        key = mark.get("mid")
        sentences[number if key is None or key in sentences else key] = mark
    return sentences


def _trados_definition(tag: Any) -> _Definitions:
    marks = {"native": "".join(tag.itertext()).strip(), **attributes(*tag)}
    kept = {
        name: marks[name][:_LONGEST_DEFINITION] for name in marks.keys() & {"native", "equiv-text"}
    }
    return {("id", tag.get("id", "")): kept}


def _definitions_in(unit: Any) -> Iterator[tuple[tuple[str, str], _Marks]]:
    """XLIFF 2's original data, and Phrase's."""
    for data in unit.iterfind("{*}originalData/{*}data"):
        for attribute in "dataRef", "dataRefStart", "dataRefEnd":
            yield (attribute, data.get("id", "")), {"native": data.text or ""}
    for mark in unit.iterfind("{*}tunit-metadata/{*}mark"):
        yield ("id", mark.get("id", "")), {"native": html.unescape(mark.findtext("{*}content", ""))}


def _with_phrase_codes(side: Any) -> Any:
    def as_element(found: re.Match[str]) -> str:
        tag = found.lastgroup
        if not tag:
            return found[0]
        return '<x ctype="lb"/>' if found[tag] == "j" else f'<{tag} id="{found[tag]}"/>'

    if side is None:
        return None
    xml = etree.tostring(side, encoding="unicode", with_tail=False)
    return etree.fromstring(_PHRASE_CODE.sub(as_element, xml))


open_reader = XliffReader
