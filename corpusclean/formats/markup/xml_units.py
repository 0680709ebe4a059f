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
from corpusclean.ledger import Finding

MAX_UNIT_BYTES = 4 << 20
MAX_DEPTH = 256
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_MOST_ATTRIBUTES = 200  # that are read of an element, as lxml searches them all for each
_LONGEST_TAG = 1 << 16
_LONGEST_NAMESPACES = 1 << 13  # their declarations are copied into the units

_CLOSERS = {b"<!--": b"-->", b"<![CDATA[": b"]]>", b"<?": b"?>"}
_ATTRIBUTES = rb"""[^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*)*"""
_START_TAG = re.compile(b"<%b>" % _ATTRIBUTES)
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
    """An element, or a run of several with only white space between them."""

    name: str
    data: bytes  # in UTF-8, and cut short if the unit is too big
    size: int
    line: int
    ancestors: tuple[dict[str, str], ...]  # their attributes, from the root down
    elements: int = 1

    @property
    def too_big(self) -> Finding | None:
        if self.size <= MAX_UNIT_BYTES:
            return None
        return Finding("line_too_big", "both", self.size, MAX_UNIT_BYTES)

    @property
    def excerpt(self) -> str:
        return self.data[: line_reader.KEPT_OF_BIG_LINE].decode(errors="replace")

    def cut(self) -> list[bytes]:
        """Each element of a run, with the white space before it."""
        if self.elements == 1:
            return [self.data]
        end_tag = f"</{self.name}>".encode()
        return [element + end_tag for element in self.data.split(end_tag)[:-1]]

    def units(self) -> Iterator["Unit"]:
        line = self.line
        for data in self.cut():
            yield Unit(self.name, data, self.size, line, self.ancestors)
            line += data.count(b"\n")

    def inherited(self, attribute: str) -> str | None:
        """The nearest ancestor's value for an attribute."""
        return next((tag[attribute] for tag in self.ancestors[::-1] if attribute in tag), None)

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


def is_well_formed(elements: bytes) -> bool:
    """Whether some elements need no repair. This builds no tree, and so is quick."""
    try:
        expat.ParserCreate("utf-8", " ").Parse(b"<_>%b</_>" % elements, True)
    except expat.ExpatError:
        return False
    return True


def attributes(*elements: Any) -> dict[str, str]:
    """Those of all the elements that are not None, without their prefixes."""
    return {
        name.rpartition("}")[2]: element.get(name)
        for element in elements
        if element is not None
        for name in element.keys()[:_MOST_ATTRIBUTES]
    }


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
    """A file's elements that have one of these names. `peeking` leaves a pipe unread.

    Those named `in_runs` come many to a `Unit` where they can, at no cost for each.
    """

    def __init__(
        self, path: str, names: str, encoding: str, peeking: bool = False, in_runs: bytes = b""
    ) -> None:
        self._path, self._encoding, self._peeking, self._in_runs = path, encoding, peeking, in_runs
        self._tokens = re.compile(
            rb"<(?:(/?)(?:[\w.-]{1,40}:)?(%b)(?=[\s/>])%b>|!--|!\[CDATA\[|\?)"
            % (names.encode(), _ATTRIBUTES)
        )
        self._run_end = re.compile(
            rb"<(?:[!?]|/%b(?!\w|>[ \t\r\n]*+<%b(?:>|\s%b(?<!/)>)))"
            % (in_runs, in_runs, _ATTRIBUTES)
        )
        self.share_read: float | None = None

    def __iter__(self) -> Iterator[Unit]:
        outside = _Surroundings(shown(self._path))
        name, size, line = b"", 0, 0  # of the open unit
        parts: list[bytes] = []
        for piece, token, is_markup, count in self._pieces(outside):
            if token and token[2] == (name or token[2]) and bool(token[1]) != bool(name):
                outside.skip(b"".join(parts))
                raise outside.broken(f"<{token[2].decode()}> and its end tag don't pair up")
            if not name and token:
                name = token[2]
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
            if token and token[2] == name and (count or token[1] or piece.endswith(b"/>")):
                data = b"".join(parts)
                outside.skip(data)
                if size > MAX_UNIT_BYTES:
                    data = data[: line_reader.KEPT_OF_BIG_LINE]
                outside.units += (count or 1) * (name not in (b"header", b"tag"))
                data = outside.with_namespaces(data)
                yield Unit(name.decode(), data, size, line, outside.ancestors, count or 1)
                name, parts, size = b"", [], 0
        outside.skip(b"".join(parts))
        outside.parse(b"", is_last=True)

    def _pieces(self, outside: "_Surroundings") -> Iterator[tuple[bytes, Any, bool, int]]:
        """The file as units' tags and what is between them, which is markup or else a comment.

        A run of units comes with its first tag and its number of units.
        """
        closer, rest, more = b"", b"", b"?"
        with closing(InputFile(self._path, self._encoding, peeking=self._peeking)) as source:
            while more:
                more = source.read(max(line_reader.BLOCK_BYTES, len(rest)))
                data, at, self.share_read = rest + more, 0, source.share_read
                runs_end = -1 if self._in_runs else len(data)  # none may start before this
                while True:
                    if closer:
                        end = data.find(closer, at)
                        stop = max(at, len(data) - 2) if end < 0 else end + len(closer)
                        yield data[at:stop], None, False, 0
                        at = stop
                        if end < 0:
                            break
                    token = self._tokens.search(data, at)
                    if not token:  # the last tag may be one that the next block completes
                        last = data.rfind(b"<", max(at, len(data) - _LONGEST_TAG))
                        stop = last if more and last >= 0 else len(data)
                        yield data[at:stop], None, True, 0
                        at, closer = stop, b""
                        break
                    yield data[at : token.start()], None, True, 0
                    piece, count = token[0], 0
                    if token.start() >= runs_end and self._starts_run(piece):
                        run, runs_end = self._run(data, token.start())
                        if run and not outside.prefixes_in(run):
                            piece, count = run, run.count(b"</%b>" % self._in_runs)
                    yield piece, token if token[2] else None, False, count
                    at, closer = token.start() + len(piece), b"" if token[2] else _CLOSERS[piece]
                rest = data[at:]

    def _starts_run(self, tag: bytes) -> bool:
        return tag.startswith(b"<" + self._in_runs) and not tag.endswith(b"/>")

    def _run(self, data: bytes, start: int) -> tuple[bytes, int]:
        """The units from here to anything else, such as a comment, and how far it has looked."""
        stop, end_tag = start + MAX_UNIT_BYTES, b"</%b>" % self._in_runs
        if found := self._run_end.search(data, start, stop):
            stop = min(stop, found.end() + 1)
        end = data.rfind(end_tag, start, stop)
        return data[start : end + len(end_tag)] if end >= 0 else b"", stop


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

    def prefixes_in(self, data: bytes) -> list[bytes]:
        """Which of the prefixes that are declared so far may be in use in some units."""
        return [name for name in self._prefixes if name.removeprefix(b"xmlns:") + b":" in data]

    def with_namespaces(self, unit: bytes) -> bytes:
        """A unit with the declarations that it needs to stand alone."""
        if not self.ancestors:
            raise self.broken("a unit is outside the root element")
        if not (used := self.prefixes_in(unit)) or not (tag := _START_TAG.match(unit)):
            return unit
        end = tag.end() - (2 if tag[0].endswith(b"/>") else 1)
        declared = re.findall(rb"xmlns:[^\s=]+", tag[0])
        added = (self._prefixes[name] for name in used if name not in declared)
        return b"".join((unit[:end], *added, unit[end:]))

    def _open(self, _: str, given: dict[str, str]) -> None:
        self.ancestors += (given,)
        if len(self.ancestors) > MAX_DEPTH:
            raise self.over_limit("the nesting", f"{MAX_DEPTH} elements")
        for name, value in given.items():
            if name.startswith("xmlns:"):
                self._prefixes[name.encode()] = f' {name}="{html.escape(value)}"'.encode()
                if sum(map(len, self._prefixes.values())) > _LONGEST_NAMESPACES:
                    raise self.over_limit("the list of namespaces", f"{_LONGEST_NAMESPACES} bytes")

    def _close(self, _: str) -> None:
        self.ancestors = self.ancestors[:-1]
