"""XLIFF 1.2 and 2, also as Trados, memoQ and Phrase save it."""

from collections.abc import Generator, Iterator
from typing import Any

from corpusclean.formats.markup.inline import text_of
from corpusclean.formats.markup.segments import FUZZY, Segment, SegmentReader
from corpusclean.formats.markup.xml_units import UNKNOWN_ENTITY, Units
from corpusclean.ledger import Finding

_FINISHED = ("translated", "reviewed", "signed-off", "final")
_DRAFTS = ("new", "initial", "needs-", "Draft", "Rejected")  # the last two are Trados's
_GUESSED = ("fuzzy-match", "mt-suggestion", "tm-suggestion", "rejected-")
_NOT_TO_TRANSLATE = Finding("untranslated", detail={"problem": 'marked translate="no"'})


class XliffReader(SegmentReader):
    def segments(self, peeking: bool = False) -> Generator[Segment]:
        units = Units(self.files[0], "trans-unit|unit", self.options.encodings[0], peeking)
        for unit in units:
            self.share_read = units.share_read
            languages = (
                unit.inherited("source-language") or unit.inherited("srcLang"),
                unit.inherited("target-language") or unit.inherited("trgLang"),
            )
            fields = {"original": unit.inherited("original") or ""}
            if unit.too_big:
                yield Segment(unit.excerpt, "", languages, unit.too_big, fields)
                continue
            element = unit.parse(self.files[0])
            data = element.iterfind("{*}originalData/{*}data")
            native = {own.get("id"): own.text for own in data if own.get("id")}
            is_locked = (element.get("translate") or unit.inherited("translate")) == "no"
            pairs = _pairs_of_2 if unit.name == "unit" else _pairs_of_1
            for source, target, is_draft in pairs(element):
                src, tgt = ("" if s is None else text_of(s, native) for s in (source, target))
                finding = None
                if src is None or tgt is None:
                    finding = UNKNOWN_ENTITY
                elif tgt.strip():  # or else it is `empty`
                    finding = _NOT_TO_TRANSLATE if is_locked else FUZZY if is_draft else None
                yield Segment(src or "", tgt or "", languages, finding, fields)


def _pairs_of_2(unit: Any) -> Iterator[tuple[Any, Any, bool]]:
    for segment in unit.iterchildren("{*}segment"):
        is_draft = segment.get("state", "").startswith(_DRAFTS)
        yield segment.find("{*}source"), segment.find("{*}target"), is_draft


def _pairs_of_1(unit: Any) -> Iterator[tuple[Any, Any, bool]]:
    """The unit's sentences, if both sides mark them, or else all of it."""
    target = unit.find("{*}target")
    marks = {} if target is None else target.attrib
    is_draft = marks.get("state") not in _FINISHED and (
        marks.get("state", "").startswith(_DRAFTS)
        or marks.get("state-qualifier", "").startswith(_GUESSED)
        or unit.get("approved") == "no"
    )
    is_draft &= unit.get("approved") != "yes"
    sources, targets = _sentences(unit.find("{*}seg-source")), _sentences(target)
    if not (sources and targets):
        yield unit.find("{*}source"), target, is_draft
        return
    states = {own.get("id"): own.get("conf", "") for own in unit.iterfind("{*}seg-defs/{*}seg")}
    for key in sources | targets:
        is_own_draft = states.get(key, "").startswith(_DRAFTS)
        yield sources.get(key), targets.get(key), is_draft or is_own_draft


def _sentences(side: Any) -> dict[object, Any]:
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    sentences: dict[object, Any] = {}
    for number, mark in enumerate(marks):
        key = mark.get("mid")
        sentences[number if key is None or key in sentences else key] = mark
    return sentences


open_reader, every_segment = XliffReader, XliffReader.every_segment
