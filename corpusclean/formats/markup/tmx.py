"""TMX translation memories. From TMX to TMX, a unit keeps all that it has besides the two texts."""

import re
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from typing import Any, NamedTuple, Self

import numpy as np
from lxml import etree

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.files import line_reader
from corpusclean.formats.base import Reader, RowWriter
from corpusclean.formats.chunk import (
    Chunk,
    batch_of,
    changed_rows,
    in_groups,
    join_lines,
    malformed,
)
from corpusclean.formats.markup.drafts import FUZZY, is_draft
from corpusclean.formats.markup.inline import set_text, text_of
from corpusclean.formats.markup.segments import INLINE_CODES, Segment, SegmentLayout
from corpusclean.formats.markup.xml_units import (
    UNKNOWN_ENTITY,
    XML_LANG,
    Unit,
    Units,
    attributes,
    is_well_formed,
    restored,
    writable,
)
from corpusclean.formats.spec import InputSpec
from corpusclean.formats.tables.records import column_names, flat_rows
from corpusclean.language.tags import best_matches, standard_tag
from corpusclean.ledger import LANGUAGE_FIELDS
from corpusclean.text.lines import CR, LF, Block, Lines
from corpusclean.version import __version__

CODES_DROPPED = "tmx_codes_dropped"
"""The report's name for the change to a segment whose inline codes have no place in its fix."""

_LANGUAGE_ATTRIBUTE = re.compile(rb"""[\s:]lang\s*=\s*["']([^"'<]{0,80})""")
_INDENTATION = re.compile(rb">[ \t]*+[\r\n]\s*+(?=<(?:/?tuv?|seg|prop|note|/header)[\s>/])")
_NOT_COPIED = re.compile(rb"<[!?]|\slang\s*=")
ANY_LANGUAGE = "*all*"
NO_SEG = "a <tuv> has no <seg> around its text"

# In well-formed XML, a unit of this shape says just what it seems to, and needs no parser. Any
# other gives a match too, without languages. Each ends with NUL, which XML cannot hold.
_NOTES = rb"\s*+(?:<(?:prop|note)(?:\s(?![^>]*ConfirmationLevel)[^>]*+)?>[^<]*+</\w++>\s*+)*+"
_VARIANT = rb'<tuv xml:lang="([\w-]++)"[^>]*+>%b<seg>([^<]*+)</seg>\s*+</tuv>\s*+' % _NOTES
_PLAIN_UNIT = re.compile(rb"\s*+<tu(?:\s[^>]*+)?>%b%b</tu>\0|[^\0]*+\0" % (_NOTES, 2 * _VARIANT))
_REFERENCE = re.compile(rb"&(?:#x0*([^;]+)|#0*([^;]+)|[^;]+);")
_PREDEFINED = {b"&amp;": b"&", b"&lt;": b"<", b"&gt;": b">", b"&quot;": b'"', b"&apos;": b"'"}


def segments_by_language(unit: Any) -> dict[str, Any]:
    segments: dict[str, Any] = {}
    for segment in unit.iter("{*}seg"):
        variant = segment.getparent()
        tag = (variant.get(XML_LANG) or variant.get("lang") or "").strip().lower()
        segments.setdefault(tag, segment)
    return segments


def fields_of(unit: Any) -> dict[str, str]:
    """A unit's attributes, and its own properties and those of its variants."""
    properties = {prop.get("type", ""): prop.text or "" for prop in unit.iter("{*}prop")}
    return {name: restored(text) or "" for name, text in (properties | attributes(unit)).items()}


@lru_cache(maxsize=1024)
def _chosen(wanted: tuple[str, str], tags: tuple[str, ...]) -> tuple[str | None, ...]:
    found = [tags[at[0]] if (at := best_matches(tag, tags)) else None for tag in wanted]
    # `en` alone is neither side of en-US to en-GB.
    return (None, None) if found[0] == found[1] else tuple(found)


class _Units(NamedTuple):
    path: str
    runs: list[Unit]


class _Rows(NamedTuple):
    """Each unit's XML, and the rows of those that cannot be written as they were read."""

    xml: list[bytes]
    to_rewrite: list[int]


@dataclass(frozen=True)
class TmxLayout(SegmentLayout):
    languages: tuple[str, str] = ("", "")
    header: Unit | None = field(default=None, compare=False)

    def parse(self, rows: _Units) -> Batch:
        xml = [unit for run in rows.runs for unit in run.cut()]
        is_sound = is_well_formed(b"".join(xml))
        broken = [row for row, unit in enumerate(xml) if not (is_sound or is_well_formed(unit))]
        sound = [*xml, b""]
        for row in broken:
            sound[row] = b""
        found = _PLAIN_UNIT.findall(b"\0".join(sound))
        by_tags = {tags: self._places(tags) for tags in {match[::2] for match in found}}
        places = [by_tags[match[::2]] for match in found]
        sides = [
            _unescaped([m[at[side]] if at else b"" for m, at in zip(found, places, strict=True)])
            for side in (0, 1)
        ]
        segments = {}
        if None in places:
            units = enumerate(unit for run in rows.runs for unit in run.units())
            segments = {row: self._segment(u, rows.path) for row, u in units if not places[row]}
            for side, lines in enumerate(sides):
                texts = [(segment.src, segment.tgt)[side] for segment in segments.values()]
                sides[side] = lines.replace(np.array(list(segments)), Block.of_texts(texts))
        to_rewrite = broken + [row for row in segments if _NOT_COPIED.search(xml[row])]
        batch = batch_of(sides[0], sides[1], raw_rows=_Rows(xml, to_rewrite))
        self._enter(batch.ledger, segments)
        return batch

    def _places(self, as_written: tuple[bytes, ...]) -> tuple[int, ...] | None:
        """Which groups of a plain unit's match are the source and the target, if they serve."""
        tags = tuple(tag.decode().lower() for tag in as_written)
        chosen = _chosen(self.languages, tags) if all(tags) and not self.roles else (None,)
        return None if None in chosen else tuple(2 * tags.index(tag) + 1 for tag in chosen)

    def sides(self, element: Any) -> list[Any]:
        """The `<seg>` of the source and that of the target, or None for one that is missing."""
        segments = segments_by_language(element)
        tags = _chosen(self.languages, tuple(segments))
        return [None if tag is None else segments[tag] for tag in tags]

    def _segment(self, unit: Unit, path: str) -> Segment:
        if unit.too_big:
            return Segment(unit.excerpt, "", finding=unit.too_big)
        element = unit.parse(path)
        src, tgt = map(text_of, self.sides(element))
        if not (src.text and tgt.text) and lacks_seg(element):
            return Segment(src.text or "", tgt.text or "", finding=malformed(NO_SEG))
        fields = fields_of(element) if self.roles or b"ConfirmationLevel" in unit.data else {}
        is_fuzzy = is_draft({"conf": fields.get("x-ConfirmationLevel", "")})
        return Segment.of(src, tgt, FUZZY if is_fuzzy else None, fields=fields)


def lacks_seg(unit: Any) -> bool:
    return any((variant.text or "").strip() for variant in unit.iter("{*}tuv"))


def _unescaped(texts: list[bytes]) -> Lines:
    """A line for each text, with CR for any line break in it."""

    def character(found: re.Match[bytes]) -> bytes:
        if not found.lastindex:
            return _PREDEFINED[found[0]]
        return chr(int(found[1], 16) if found[1] else int(found[2])).encode()

    data = _REFERENCE.sub(character, b"\0".join([*texts, b""]))
    if b"\n" in data:
        data = data.replace(b"\r\n", b"\r").replace(b"\n", b"\r")
    return Lines.of_block(Block(data.replace(b"\0", b"\n")))


def refusal(spec: InputSpec, problem: str, tags: Counter[str]) -> InputError:
    listed = ", ".join(f"{tag or 'no language'} ({n} units)" for tag, n in tags.most_common(30))
    return InputError(f"{spec.name}: {problem}. It has: {listed or 'no text'}")


class TmxReader(Reader):
    layout: TmxLayout

    def _chunks(self) -> Generator[Chunk]:
        seen: Counter[str] = Counter()
        unseen, path = list(self.layout.languages), self.files[0]
        units = Units(path, "tu|header", self.spec.encodings[0], self.peeking, in_runs=b"tu")
        sized = ((run, len(run.data)) for run in units if run.name == "tu")
        for runs in in_groups(sized, line_reader.BLOCK_LINES, line_reader.BLOCK_BYTES // 2):
            if unseen:
                found = _LANGUAGE_ATTRIBUTE.findall(b"".join(run.data for run in runs))
                tags = Counter(tag.decode(errors="replace").strip().lower() for tag in found)
                unseen = [tag for tag in unseen if not best_matches(tag, list(tags))]
                seen = Counter(dict((seen + tags).most_common(100)))
            size = sum(run.elements for run in runs)
            yield Chunk(self.layout, _Units(path, runs), size, share_read=units.share_read)
        if unseen:
            raise refusal(self.spec, f"no unit has the language {unseen[0]}", seen)

    def every_segment(self) -> Iterator[tuple[int, Segment]]:
        """For a test set: each unit with every text that it has."""
        path = self.files[0]
        for number, unit in enumerate(Units(path, "tu", self.spec.encodings[0]), 1):
            variants = [] if unit.too_big else unit.parse(path).iter("{*}seg", "{*}tuv")
            texts = [text_of(v).text for v in variants if v.find("{*}seg") is None]
            finding = unit.too_big or (UNKNOWN_ENTITY if None in texts else None)
            yield number, Segment("", "", finding=finding, other_texts=tuple(filter(None, texts)))


def _on_one_line(element: Any) -> bytes:
    xml = writable(etree.tostring(element, encoding="unicode"))
    return _INDENTATION.sub(b">", xml).replace(b"\n", b"&#10;")


def _escaped(text: str) -> str:
    return escape(text, quote=False).replace("\r", "&#10;").replace("\n", "&#10;")


@dataclass(frozen=True)
class TmxWriter(RowWriter):
    """Writes a unit on each line. A table's other fields become the unit's properties."""

    languages: tuple[str, str] | None  # None if each row has its own

    @classmethod
    def for_reader(cls, reader: Reader) -> Self:
        src, tgt = reader.languages
        if reader.has_many_languages:
            return cls(reader.layout, None)
        if not (src and tgt):
            raise SettingsError("writing TMX needs --src-lang and --tgt-lang")
        return cls(reader.layout, (src, tgt))

    @property
    def can_rename_documents(self) -> bool:
        return False

    def header(self) -> bytes:
        as_read = self.layout.header if isinstance(self.layout, TmxLayout) else None
        header = as_read.parse("") if as_read else etree.Element("header")
        source = standard_tag(self.languages[0]) if self.languages else ANY_LANGUAGE
        declared = header.get("srclang", "")
        if declared == ANY_LANGUAGE or best_matches(source, [declared]):
            source = declared
        header.attrib.update({"creationtool": "corpusclean", "creationtoolversion": __version__})
        required = {"segtype": "sentence", "o-tmf": "corpusclean", "adminlang": "en"}
        required |= {"srclang": source, "datatype": "plaintext"}
        header.attrib.update(required | dict(header.attrib) | {"srclang": source})
        start = b'<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        return start + _on_one_line(header) + b"\n<body>\n"

    def footer(self) -> bytes:
        return b"</body>\n</tmx>\n"

    def render(self, kept: Batch) -> bytes:
        if isinstance(self.layout, TmxLayout) and isinstance(kept.ledger.raw_rows, _Rows):
            return _kept_units(self.layout, kept)
        return writable("".join(self._new_units(kept)))

    def _new_units(self, kept: Batch) -> Iterator[str]:
        kinds = [
            escape(f"x-{name}").replace("\n", "&#10;") for name in column_names(self.layout)[2:]
        ]
        tags = zip(*(self._tags(kept, side) for side in (0, 1)), strict=True)
        for (src, tgt, *others), row_tags in zip(flat_rows(self.layout, kept), tags, strict=True):
            properties = "".join(
                f'<prop type="{kind}">{_escaped(value)}</prop>'
                for kind, value in zip(kinds, others, strict=True)
                if value
            )
            start = "<tu>" if self.languages else f'<tu srclang="{row_tags[0]}">'
            yield (
                f'{start}{properties}<tuv xml:lang="{row_tags[0]}"><seg>{_escaped(src)}</seg></tuv>'
                f'<tuv xml:lang="{row_tags[1]}"><seg>{_escaped(tgt)}</seg></tuv></tu>\n'
            )

    def _tags(self, kept: Batch, side: int) -> list[str]:
        if (by_row := kept.field(LANGUAGE_FIELDS[side])) is not None:
            return list(map(standard_tag, by_row.texts))
        return [standard_tag(self.languages[side]) if self.languages else "und"] * len(kept)


def _kept_units(layout: TmxLayout, kept: Batch) -> bytes:
    """A unit is copied, onto one line, unless its text or its XML has to change."""
    xml, to_rewrite = kept.ledger.raw_rows
    kept.ledger.fixed.pop(INLINE_CODES, None)  # here they stay
    rows, is_changed = kept.rows.tolist(), changed_rows(kept)
    must_parse = is_changed | np.isin(kept.rows, to_rewrite)
    units = [
        b"" if parsed else xml[row].lstrip()
        for row, parsed in zip(rows, must_parse.tolist(), strict=True)
    ]
    if LF in (joined := b"\0".join(units)) or CR in joined:
        units = _INDENTATION.sub(b">", joined).split(b"\0")
        must_parse |= [LF in unit or CR in unit for unit in units]
    places = np.flatnonzero(must_parse)
    for at, texts in zip(places.tolist(), kept.take(places), strict=True):
        element = Unit("tu", xml[rows[at]], 0, 0, ()).parse("")
        for segment, text in zip(layout.sides(element), texts, strict=True):
            text = text.replace("\r", "\n")
            is_new = is_changed[at] and segment is not None and text != text_of(segment).text
            if is_new and not set_text(segment, text):
                kept.ledger.mark_fixed(CODES_DROPPED, kept.rows[[at]])
        for variant in element:
            if "lang" in variant.attrib:  # as TMX 1.1 called it
                variant.set(XML_LANG, variant.get(XML_LANG) or variant.get("lang"))
                del variant.attrib["lang"]
        units[at] = _on_one_line(element)
    return join_lines(units)


open_reader, open_writer = TmxReader, TmxWriter.for_reader
