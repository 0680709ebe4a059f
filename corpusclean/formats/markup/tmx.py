"""TMX translation memories, read in constant memory and without external entities or DTDs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any, Self
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from corpusclean.batch import Batch, Finding
from corpusclean.errors import InputError, SettingsError
from corpusclean.files import line_reader
from corpusclean.files.streams import Source, is_stream, shown
from corpusclean.formats.base import HEAD_ROWS, Languages, Reader, RowWriter
from corpusclean.formats.chunk import Chunk, Layout, batch_of, in_groups
from corpusclean.formats.input import Input
from corpusclean.formats.tables.columns import keys_for
from corpusclean.formats.tables.records import column_names, flat_rows
from corpusclean.language.tags import best_matches
from corpusclean.text.lines import Lines
from corpusclean.version import __version__

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the original document's markup. Any other element, such as `hi`, holds text.
_INLINE_CODES = {"bpt", "ept", "it", "ph", "ut"}
_NOT_XML = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Unit = dict[str, str | None]
"""A translation unit's text by language tag: None if it uses an entity that is not defined."""


def _text(element: Any) -> str | None:
    parts = [element.text or ""]
    for child in element:
        if child.tag is etree.Entity:
            return None
        if isinstance(child.tag, str) and child.tag.rpartition("}")[2] not in _INLINE_CODES:
            if (inner := _text(child)) is None:
                return None
            parts.append(inner)
        parts.append(child.tail or "")
    return "".join(parts)


def _unit(element: Any) -> Unit:
    unit: Unit = {}
    for variant in element.iterchildren("{*}tuv"):
        tag = (variant.get(_XML_LANG) or variant.get("lang") or "").strip().lower()
        for segment in variant.iterchildren("{*}seg"):
            unit.setdefault(tag, _text(segment))
    return unit


class TmxLayout(Layout):
    def parse(self, rows: list[tuple[str | None, str | None]]) -> Batch:
        src, tgt = (Lines.of_texts([row[side] or "" for row in rows]) for side in (0, 1))
        batch = batch_of(src, tgt)
        finding = Finding("malformed_row", detail={"problem": "an entity that is not resolved"})
        batch.ledger.reject_each({at: finding for at, row in enumerate(rows) if None in row})
        return batch


class TmxReader(Reader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        self._declared_source = ""
        units = self._units()
        head = list(islice(units, HEAD_ROWS))
        self._unread = chain(head, units) if is_stream(files[0]) else None
        self.languages = self._wanted = self._choose_languages(head)
        self.layout = TmxLayout(*keys_for(self.languages))

    def _units(self) -> Iterator[Unit]:
        path = shown(self.files[0])
        # The bytes go to lxml as they are: XML declares its own encoding.
        with closing(Source(self.files[0])) as source:
            elements = etree.iterparse(
                source,
                tag=("{*}header", "{*}tu"),
                resolve_entities=False,
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
            )
            count = 0
            try:
                for _, element in elements:
                    if element.tag.endswith("header"):
                        self._declared_source = element.get("srclang", "").lower()
                        continue
                    self._share_read = source.share_read
                    count += 1
                    yield _unit(element)
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
            except etree.XMLSyntaxError as error:
                raise InputError(
                    f"{path} is broken or cut off after {count} translation units: {error.msg}"
                ) from error
            if not count:
                raise InputError(f"{path} holds no translation units (<tu>)")

    def _choose_languages(self, head: list[Unit]) -> tuple[str, str]:
        held = Counter(tag for unit in head for tag in unit)
        tags = list(held)
        src, tgt = self.languages
        if not src and not tgt:
            declared = best_matches(self._declared_source, tags)
            src = tags[declared[0]] if len(declared) == 1 else tags[0] if len(tags) == 2 else None
        given = src or tgt
        if given and not (src and tgt):
            others = [tag for at, tag in enumerate(tags) if at not in best_matches(given, tags)]
            if len(others) == 1:
                src, tgt = src or others[0], tgt or others[0]
        if not (src and tgt):
            raise self._refusal("choose two languages with --src-lang and --tgt-lang", held)
        for unit in head:
            matches = [best_matches(wanted, list(unit)) for wanted in (src, tgt)]
            if (
                len(matches[0]) > 1
                or len(matches[1]) > 1
                or (matches[0] and matches[0] == matches[1] and len(unit) > 1)
            ):
                raise self._refusal(f"{src} and {tgt} are ambiguous, so give whole tags", held)
        return src, tgt

    def _refusal(self, problem: str, held: Counter[str]) -> InputError:
        listed = ", ".join(f"{tag or 'no language'} ({n} units)" for tag, n in held.most_common(30))
        return InputError(f"{shown(self.files[0])}: {problem}. It has: {listed or 'no text'}")

    def _chunks(self) -> Iterator[Chunk]:
        held: Counter[str] = Counter()

        @cache
        def chosen(tags: tuple[str, ...]) -> list[str | None]:
            matches = [best_matches(wanted, tags) for wanted in self._wanted]
            found = [tags[match[0]] if match else None for match in matches]
            if found[0] == found[1]:  # `en` alone is neither side of en-US to en-GB
                return [None, None]
            return found

        def pairs() -> Iterator[tuple[tuple[str | None, str | None], int]]:
            for unit in self._unread or self._units():
                held.update(unit.keys())
                src, tgt = ("" if tag is None else unit[tag] for tag in chosen(tuple(unit)))
                yield (src, tgt), len(src or "") + len(tgt or "")

        for rows in in_groups(pairs(), line_reader.BLOCK_LINES, line_reader.BLOCK_BYTES):
            yield Chunk(self.layout, rows, len(rows), share_read=self._share_read)
        for wanted in self._wanted:
            if not best_matches(wanted, list(held)):
                raise self._refusal(f"no unit has the language {wanted}", held)


@dataclass(frozen=True)
class TmxWriter(RowWriter):
    """Writes a unit on each line. A row's other fields become the unit's properties."""

    languages: tuple[str, str]

    @classmethod
    def for_reader(cls, reader: Reader) -> Self:
        src, tgt = reader.languages
        if not (src and tgt):
            raise SettingsError("writing TMX needs --src-lang and --tgt-lang")
        return cls(reader.layout, (src, tgt))

    def header(self) -> bytes:
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
            f'<header creationtool="corpusclean" creationtoolversion="{__version__}" '
            'segtype="sentence" o-tmf="corpusclean" adminlang="en" '
            f'srclang={quoteattr(self.languages[0])} datatype="plaintext"/>\n<body>\n'
        ).encode()

    def footer(self) -> bytes:
        return b"</body>\n</tmx>\n"

    def render(self, kept: Batch) -> bytes:
        src_tag, tgt_tag = map(quoteattr, self.languages)
        kinds = [quoteattr(f"x-{name}") for name in column_names(self.layout)[2:]]
        units = []
        for src, tgt, *others in flat_rows(self.layout, kept):
            properties = "".join(
                f"<prop type={kind}>{escape(value, {chr(10): '&#10;'})}</prop>"
                for kind, value in zip(kinds, others, strict=True)
                if value
            )
            units.append(
                f"<tu>{properties}<tuv xml:lang={src_tag}><seg>{escape(src)}</seg></tuv>"
                f"<tuv xml:lang={tgt_tag}><seg>{escape(tgt)}</seg></tuv></tu>\n"
            )
        return _NOT_XML.sub("\ufffd", "".join(units)).encode()


open_reader, open_writer = TmxReader, TmxWriter.for_reader
