"""The test sets of WMT and IWSLT: one XML file of documents, or two files of `<seg>` lines."""

import html
import re
from collections.abc import Generator, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from corpusclean.errors import InputError
from corpusclean.files.line_reader import MAX_LINE_BYTES, numbered_lines
from corpusclean.files.streams import shown
from corpusclean.formats.catalog import has_seg_lines
from corpusclean.formats.markup.inline import text_of
from corpusclean.formats.markup.segments import Segment, SegmentReader, too_big
from corpusclean.formats.markup.xml_units import MAX_UNIT_BYTES, UNKNOWN_ENTITY, Units
from corpusclean.formats.spec import InputSpec

_MOST_REFERENCES = 500
_SEG_TAG = re.compile(r"(?i)(<seg(?:\s[^<>]*)?/?>|</seg\s*>)")
_ID = re.compile(r"""(?i)\sid\s*=\s*["']?([^\s"'>/]+)""")
_DOCID = re.compile(r"""(?i)\sdocid\s*=\s*(?:"([^"]*)|'([^']*)|([^\s>]+))""")
_ENTITY = re.compile(r"&(?:\w{2,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")


class XmlReader(SegmentReader):
    """Pairs each source segment with the first reference in each language."""

    def segments(self) -> Generator[Segment]:
        path = self.files[0]
        units = Units(path, "doc", self.spec.encodings[0], self.peeking)
        for unit in units:
            self.share_read = units.share_read
            document = None if unit.too_big else unit.parse(path)
            if document is None or len(document.findall("ref")) > _MOST_REFERENCES:
                raise InputError(
                    f"{shown(path)}, line {unit.line}: a document is over the limit of "
                    f"{MAX_UNIT_BYTES >> 20} MiB or {_MOST_REFERENCES} references"
                )
            yield from _segments_of(document)


def _segments_of(document: Any) -> Iterator[Segment]:
    source, fields = document.find("src"), {"docid": document.get("id", "")}
    if source is None:
        return
    references: dict[str | None, list[dict[object, str | None]]] = {}
    for reference in document.iterchildren("ref"):
        references.setdefault(reference.get("lang"), []).append(_by_id(reference))
    sources = _by_id(source)
    for language, translations in (references or {None: [{}]}).items():
        languages = source.get("lang"), language
        for key in sources | translations[0]:
            src, texts = sources.get(key, ""), [by_id.get(key, "") for by_id in translations]
            tgt, *others = [text for text in texts if text != ""] or [""]
            finding = UNKNOWN_ENTITY if src is None or tgt is None else None
            yield Segment(
                src or "", tgt or "", languages, finding, fields, (*filter(None, others),)
            )


def _by_id(side: Any) -> dict[object, str | None]:
    """An id that comes again, as when each paragraph counts from 1, is told apart by its count."""
    times_seen: dict[str, int] = {}
    texts: dict[object, str | None] = {}
    for segment in side.iter("seg"):
        key = segment.get("id", "")
        times_seen[key] = times_seen.get(key, 0) + 1
        texts[key, times_seen[key]] = text_of(segment).text
    return texts


class Seg(NamedTuple):
    text: str
    line: int
    id: str | None = None
    document: str = ""
    size: int = 0  # if it is too big, and so cut short


def _segs_in(path: str, encoding: str, peeking: bool) -> Iterator[Seg]:
    """The segments of WMT's SGML, which is not XML: `&` and `<` may stand for themselves."""
    opened: Seg | None = None
    parts: list[str] = []
    document, size, after_segment = "", 0, False
    for number, raw, true_size in numbered_lines(path, encoding, peeking):
        pieces = _SEG_TAG.split(raw.decode(errors="surrogateescape"))
        if true_size and (opened or len(pieces) > 1):
            pieces += [] if len(pieces) > 1 and pieces[-2][1] == "/" else ["</seg>", ""]
        for at, piece in enumerate(pieces):
            if at % 2:
                if (piece[1] == "/") != bool(opened):
                    raise InputError(f"{shown(path)}, line {number}: a <seg> or </seg> is missing")
                if not opened:
                    found = _ID.search(piece)
                    opened, parts, size = Seg("", number, found and found[1], document), [], 0
                if piece[1] == "/" or piece.endswith("/>"):
                    text = _ENTITY.sub(lambda found: html.unescape(found[0]), " ".join(parts))
                    size = max(size, true_size)
                    yield opened._replace(
                        text=text.strip(), size=size if size > MAX_LINE_BYTES else 0
                    )
                    opened, after_segment = None, True
            elif opened:
                size += len(piece) + 1
                parts += [piece] if size <= MAX_LINE_BYTES else []
            elif piece.strip():
                if after_segment and not piece.lstrip().startswith("<"):
                    raise InputError(f"{shown(path)}, line {number}: this text is in no <seg>")
                after_segment = False
                if found := _DOCID.search(piece):
                    document = found[found.lastindex or 0]
    if opened:
        raise InputError(f"{shown(path)}, line {opened.line}: this <seg> has no end")


class SgmlReader(SegmentReader):
    """Two files, of which one may be plain text, as a system's output is."""

    def segments(self) -> Generator[Segment]:
        sides = [self._side(number) for number in (0, 1)]
        for count, (src, tgt) in enumerate(zip_longest(*sides)):
            if not (src and tgt):
                more = count + 1 + sum(1 for side in sides for _ in side)
                raise InputError(
                    "the numbers of segments differ, so the pairs cannot be trusted: "
                    f"{shown(self.files[0])} has {more if src else count}, "
                    f"{shown(self.files[1])} has {more if tgt else count}"
                )
            if src.id and tgt.id and src.id != tgt.id:
                raise InputError(
                    f"the segments are out of step: {shown(self.files[0])} has id {src.id} on line "
                    f"{src.line}, but {shown(self.files[1])} has id {tgt.id} on line {tgt.line}"
                )
            if src.document and tgt.document and src.document != tgt.document:
                raise InputError(
                    f"the documents differ: {shown(self.files[0])} has {src.document!r} on line "
                    f"{src.line}, {shown(self.files[1])} has {tgt.document!r} on line {tgt.line}"
                )
            finding = too_big(max(src.size, tgt.size))
            fields = {"docid": src.document or tgt.document}
            yield Segment(src.text, tgt.text, finding=finding, fields=fields)

    def every_segment(self) -> Iterator[tuple[int, Segment]]:
        """Of one file alone, each with the number of its line."""
        for seg in self._side(0):
            yield seg.line, Segment(seg.text, "", finding=too_big(seg.size))

    def _side(self, number: int) -> Iterator[Seg]:
        path, encoding = self.files[number], self.spec.encodings[number]
        if has_seg_lines(path):
            return _segs_in(path, encoding, self.peeking)
        lines = numbered_lines(path, encoding, self.peeking)
        return (Seg(raw.decode(errors="surrogateescape"), n, size=size) for n, raw, size in lines)


def open_reader(spec: InputSpec, peeking: bool = False) -> SegmentReader:
    is_sgml = len(spec.files) == 2 or has_seg_lines(spec.files[0])
    return (SgmlReader if is_sgml else XmlReader)(spec, peeking)
