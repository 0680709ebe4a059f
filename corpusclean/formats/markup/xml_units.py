"""An XML file of any size, cut into its units, such as each `<tu>`, which are parsed one by one.

So memory is flat, workers can share the parsing, and a bad character costs one unit at most. No
DTD, external entity or address is ever loaded.
"""

import html
import re
from collections.abc import Iterator
from contextlib import closing
from html.entities import html5
from typing import Any, NamedTuple
from xml.parsers import expat

from lxml import etree

from corpusclean.errors import InputError
from corpusclean.files import line_reader
from corpusclean.files.streams import InputFile, shown
from corpusclean.formats.chunk import malformed
from corpusclean.formats.markup.decoding import encoding_of
from corpusclean.ledger import Finding

MAX_UNIT_BYTES = 4 << 20
MAX_DEPTH = 256
_LONGEST_TAG = 1 << 16
_LONGEST_NAMESPACES = 1 << 13  # their declarations are copied into every unit

_CLOSERS = {b"<!--": b"-->", b"<![CDATA[": b"]]>", b"<?": b"?>"}
_ATTRIBUTES = rb"""[^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*)*"""
_PARSER = etree.XMLParser(
    resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
)

# What XML cannot hold goes through the parser as a stand-in: a private-use character from here on.
_STAND_INS = 0x10FF00
_ANY_STAND_IN = re.compile("[\U0010ff00-\U0010ffff]")
_UNRESOLVED = chr(_STAND_INS + ord("&"))
_STANDS_FOR = {_STAND_INS + n: n if n < 32 else 0xDC00 + n for n in (*range(32), *range(128, 256))}
_NOT_XML = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCES = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(?:&#(?:[0-9]{1,9}|[xX][0-9a-fA-F]{1,8});)+|&([^\W\d][\w.-]*);",
    re.DOTALL,
)


class Unit(NamedTuple):
    name: str
    data: bytes  # in UTF-8, and cut short if the unit is too big
    size: int
    line: int
    ancestors: tuple[dict[str, str], ...]  # their attributes, from the root down

    @property
    def too_big(self) -> Finding | None:
        if self.size <= MAX_UNIT_BYTES:
            return None
        return Finding("line_too_big", "both", self.size, MAX_UNIT_BYTES)

    @property
    def excerpt(self) -> str:
        return self.data[: line_reader.KEPT_OF_BIG_LINE].decode(errors="replace")

    def inherited(self, attribute: str) -> str | None:
        """The nearest ancestor's value for an attribute."""
        return next((own[attribute] for own in self.ancestors[::-1] if attribute in own), None)

    def parse(self, path: str) -> Any:
        """The unit as an lxml element. Its text must go through `restored` or `writable`."""
        try:
            return etree.fromstring(self.data, _PARSER)
        except etree.XMLSyntaxError:
            pass
        try:
            return etree.fromstring(_repaired(self.data), _PARSER)
        except etree.XMLSyntaxError as error:
            cause = re.sub(r",? line \d+(, column \d+)?", "", error.msg)
            line = self.line + error.lineno - 1
            raise InputError(f"{shown(path)}, line {line}: the XML is broken: {cause}") from None


def restored(text: str) -> str | None:
    """Parsed text with its controls and invalid bytes. None if it has an unknown entity."""
    if text.isascii() or not _ANY_STAND_IN.search(text):
        return text
    return None if _UNRESOLVED in text else text.translate(_STANDS_FOR)


UNKNOWN_ENTITY = malformed("an entity that is not resolved")


def writable(xml: str) -> bytes:
    """Serialised XML, with a space or U+FFFD for each character that it cannot hold."""
    xml = restored(xml.replace(_UNRESOLVED, "&amp;")) or ""
    return _NOT_XML.sub(lambda found: " " if found[0].isspace() else "\ufffd", xml).encode()


def with_stand_ins(text: str) -> str:
    """Text that an element can hold, and that `restored` gives back."""
    return _NOT_XML.sub(_stand_in, text)


def _repaired(data: bytes) -> bytes:
    return with_stand_ins(
        _REFERENCES.sub(_resolved, data.decode(errors="surrogateescape"))
    ).encode()


def _resolved(found: re.Match[str]) -> str:
    if found[0].startswith("<"):
        return found[0]
    if found[1]:
        text = html5.get(f"{found[1]};", _UNRESOLVED + found[0][1:])
    else:
        codes = [int("0" + n, 16) if n[0] in "xX" else int(n) for n in found[0][2:-1].split(";&#")]
        text = "".join(chr(code if code < 0x110000 else 0xFFFD) for code in codes)
        # Java and .NET write a reference for each half of a surrogate pair.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return re.sub("[&<>\"'\t\n\r]", lambda special: f"&#{ord(special[0])};", text)


def _stand_in(found: re.Match[str]) -> str:
    code = ord(found[0])
    if code >= 0xFFFE:
        return "\ufffd"
    return chr(_STAND_INS + (code if code < 32 else code & 0xFF | 0x80))


class Units:
    """A file's elements that have one of these names. `peeking` leaves a pipe unread."""

    def __init__(self, path: str, names: str, encoding: str, peeking: bool = False) -> None:
        self._path, self._peeking = path, peeking
        self._encoding = encoding_of(path, encoding)
        self._tokens = re.compile(
            rb"<(?:(/?)(?:[\w.-]{1,40}:)?(%b)(?=[\s/>])%b>|!--|!\[CDATA\[|\?)"
            % (names.encode(), _ATTRIBUTES)
        )
        self.share_read: float | None = None

    def __iter__(self) -> Iterator[Unit]:
        outside = _Surroundings(shown(self._path))
        name, size, line = b"", 0, 0  # of the open unit
        parts: list[bytes] = []
        for piece, token, is_markup in self._pieces():
            if token and token[2] == (name or token[2]) and bool(token[1]) != bool(name):
                outside.skip(b"".join(parts))
                raise outside.broken(f"<{token[2].decode()}> and its end tag don't pair up")
            if not name and token:
                name, piece = token[2], outside.with_namespaces(piece)
            if not name:
                (outside.parse if is_markup else outside.skip)(piece)
                continue
            if not size:
                line = outside.line
            size += len(piece)
            if size <= MAX_UNIT_BYTES:
                parts.append(piece)
            else:
                outside.skip(piece)
            if token and token[2] == name and (token[1] or piece.endswith(b"/>")):
                data = b"".join(parts)
                outside.skip(data)
                if size > MAX_UNIT_BYTES:
                    data = data[: line_reader.KEPT_OF_BIG_LINE]
                outside.units += name != b"header"
                yield Unit(name.decode(), data, size, line, outside.ancestors)
                name, parts, size = b"", [], 0
        outside.skip(b"".join(parts))
        outside.parse(b"", is_last=True)

    def _pieces(self) -> Iterator[tuple[bytes, re.Match[bytes] | None, bool]]:
        """The file as units' tags and what is between them, which is markup or else a comment."""
        closer, rest, more = b"", b"", b"?"
        with closing(InputFile(self._path, self._encoding, peeking=self._peeking)) as source:
            while more:
                more = source.read(max(line_reader.BLOCK_BYTES, len(rest)))
                data, at, self.share_read = rest + more, 0, source.share_read
                while True:
                    if closer:
                        end = data.find(closer, at)
                        stop = max(at, len(data) - 2) if end < 0 else end + len(closer)
                        yield data[at:stop], None, False
                        at = stop
                        if end < 0:
                            break
                    token = self._tokens.search(data, at)
                    if not token:  # the last tag may be one that the next block completes
                        last = data.rfind(b"<", max(at, len(data) - _LONGEST_TAG))
                        stop = last if more and last >= 0 else len(data)
                        yield data[at:stop], None, True
                        at, closer = stop, b""
                        break
                    yield data[at : token.start()], None, True
                    yield token[0], token if token[2] else None, False
                    at, closer = token.end(), b"" if token[2] else _CLOSERS[token[0]]
                rest = data[at:]


class _Surroundings:
    """The XML around the units. It must be well-formed too, or a cut-off file would pass."""

    def __init__(self, path: str) -> None:
        self.ancestors: tuple[dict[str, str], ...] = ()
        self.line, self.units = 1, 0
        self._path, self._skipped_lines, self._parsed_bytes = path, 0, 0
        self._prefixes: dict[bytes, bytes] = {}
        self._parser = expat.ParserCreate("utf-8", intern=None)
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._open, self._close

    def broken(self, cause: str) -> InputError:
        where = f"{self._path}, line {self.line}"
        return InputError(
            f"{where}: the XML is broken or cut off after {self.units} units: {cause}"
        )

    def over_limit(self, what: str, limit: str) -> InputError:
        return InputError(f"{self._path}, line {self.line}: {what} is over the limit of {limit}")

    def skip(self, data: bytes) -> None:
        lines = data.count(b"\n")
        self.line += lines
        self._skipped_lines += lines

    def parse(self, data: bytes, is_last: bool = False) -> None:
        if self.ancestors and data.isspace():
            self.skip(data)
            return
        data = _repaired(data)
        try:
            self._parser.Parse(data, is_last)
        except expat.ExpatError as error:
            self.line = max(self.line, error.lineno + self._skipped_lines)
            is_cut = is_last and self.ancestors
            raise self.broken(
                "it ends early" if is_cut else expat.ErrorString(error.code)
            ) from None
        self.line += data.count(b"\n")
        self._parsed_bytes += len(data)
        if self._parsed_bytes - self._parser.CurrentByteIndex > MAX_UNIT_BYTES:
            raise self.over_limit("a tag", f"{MAX_UNIT_BYTES >> 20} MiB")

    def with_namespaces(self, start_tag: bytes) -> bytes:
        """A unit's start tag with the prefixes that are declared around it, so it stands alone."""
        if not self.ancestors:
            raise self.broken("a unit is outside the root element")
        if not self._prefixes:
            return start_tag
        end = len(start_tag) - (2 if start_tag.endswith(b"/>") else 1)
        own = re.findall(rb"xmlns:[^\s=]+", start_tag)
        added = (declaration for name, declaration in self._prefixes.items() if name not in own)
        return b"".join((start_tag[:end], *added, start_tag[end:]))

    def _open(self, _: str, attributes: dict[str, str]) -> None:
        self.ancestors += (attributes,)
        if len(self.ancestors) > MAX_DEPTH:
            raise self.over_limit("the nesting", f"{MAX_DEPTH} elements")
        for name, value in attributes.items():
            if name.startswith("xmlns:"):
                self._prefixes[name.encode()] = f' {name}="{html.escape(value)}"'.encode()
                if sum(map(len, self._prefixes.values())) > _LONGEST_NAMESPACES:
                    raise self.over_limit("the list of namespaces", f"{_LONGEST_NAMESPACES} bytes")

    def _close(self, _: str) -> None:
        self.ancestors = self.ancestors[:-1]
