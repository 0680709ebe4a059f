"""gettext's PO files, read an entry at a time."""

import gettext
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from corpusclean.errors import InputError
from corpusclean.files.line_reader import KEPT_OF_BIG_LINE, MAX_LINE_BYTES, numbered_lines
from corpusclean.formats.markup.drafts import FUZZY
from corpusclean.formats.markup.segments import Segment, SegmentReader, too_big
from corpusclean.formats.spec import Languages

_TOKEN = re.compile(
    rb"""\s*(?:(?P<comment>\#.*)|"(?P<string>[^"\\]*+(?:\\.[^"\\]*+)*+)"
    |(?P<keyword>domain|msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*[0-9]+\s*\])?)|(?P<other>.+))""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))")
_ESCAPED = dict(zip(b"abfnrtv\\\"'?", b"\a\b\f\n\r\t\v\\\"'?", strict=True))
_LONGEST_CONTINUED = 1 << 14  # bytes, as each further line reads the string again
_A_FEW = 3  # a count that takes the plain plural, also where there is a dual


@dataclass
class _Entry:
    strings: dict[bytes, bytearray] = field(default_factory=dict)
    is_fuzzy: bool = False
    too_big: int = 0  # the size of its longest string, if that was cut short

    @property
    def has_translation(self) -> bool:
        return any(keyword.startswith(b"msgstr") for keyword in self.strings)

    def text(self, keyword: str) -> str:
        return self.strings.get(keyword.encode(), b"").decode(errors="surrogateescape")


class PoReader(SegmentReader):
    def segments(self) -> Generator[Segment]:
        languages: Languages = (None, None)
        singular, plural = 0, 1
        for entry in self._entries():
            if not entry.text("msgid") and b"msgctxt" not in entry.strings:
                header = entry.text("msgstr")
                languages = _language(header, "X-Source-Language"), _language(header, "Language")
                singular, plural = _plural_forms(header)
                continue
            pairs = [("msgid", "msgstr" if b"msgstr" in entry.strings else f"msgstr[{singular}]")]
            if b"msgid_plural" in entry.strings and plural != singular:
                pairs.append(("msgid_plural", f"msgstr[{plural}]"))
            for keywords in pairs:
                src, tgt = map(entry.text, keywords)
                if finding := too_big(entry.too_big):
                    src, tgt = src[:KEPT_OF_BIG_LINE], tgt[:KEPT_OF_BIG_LINE]
                elif entry.is_fuzzy and tgt:
                    finding = FUZZY
                yield Segment(src, tgt, languages, finding)

    def _entries(self) -> Iterator[_Entry]:
        entry, keyword, size, number = _Entry(), b"", 0, 0
        for number, kind, text, true_size in self._tokens():
            lacks_string = keyword and keyword not in entry.strings
            if kind == "other" or (not keyword if kind == "string" else lacks_string):
                raise self._broken(number, "expected a comment, or a keyword and a quoted string")
            if kind == "string":
                size += true_size or len(text)
                string = entry.strings.setdefault(keyword, bytearray())
                if len(string) <= MAX_LINE_BYTES:
                    string += _ESCAPE.sub(_unescaped, text)
                if size > MAX_LINE_BYTES:
                    entry.too_big = max(entry.too_big, size)
                continue
            entry.strings.pop(b"domain", None)
            is_translation = text.startswith(b"msgstr")
            if entry.has_translation and not is_translation:
                yield entry
                entry = _Entry()
            keyword, size = b"".join(text.split()) if kind == "keyword" else b"", 0
            if keyword in entry.strings or (is_translation and b"msgid" not in entry.strings):
                raise self._broken(number, f"this {keyword.decode()} is out of place")
            # The flags above an obsolete entry are its own.
            entry.is_fuzzy &= not text.startswith(b"#~")
            if text.startswith((b"#,", b"#=")):
                entry.is_fuzzy |= b"fuzzy" in re.split(rb"[,=\s]", text)
        if keyword and keyword not in entry.strings:
            raise self._broken(number, f"the last {keyword.decode()} has no string")
        if entry.has_translation:
            yield entry
        elif entry.strings.keys() - {b"domain"}:
            raise self._broken(number, "the last entry has no msgstr")

    def _tokens(self) -> Iterator[tuple[int, str, bytes, int]]:
        """As for msgfmt, a line may hold any number of them, and go on after a backslash."""
        begun, encoding = b"", self.spec.encodings[0]
        for number, line, true_size in numbered_lines(self.files[0], encoding, self.peeking):
            if number == 1 and b"\rmsg" in line:
                raise self._broken(
                    1, "its lines end with CR alone; convert it with: tr '\\r' '\\n'"
                )
            line, begun = (begun + line).rstrip(), b""
            if true_size:
                line = line.rstrip(b"\\") + b'"'
            for token in _TOKEN.finditer(line):
                kind = str(token.lastgroup)
                if kind == "other" and line.endswith(b"\\") and len(line) <= _LONGEST_CONTINUED:
                    begun = token[kind][:-1]
                else:
                    yield number, kind, token[kind], true_size
        if begun:
            yield number, "other", begun, 0

    def _broken(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.spec.name}, line {line}: the PO is broken or cut off: {cause}")


def _unescaped(found: re.Match[bytes]) -> bytes:
    if found[3]:
        return bytes([_ESCAPED[found[3][0]]]) if found[3][0] in _ESCAPED else found[0]
    return bytes([(int(found[1], 8) if found[1] else int(found[2], 16)) & 0xFF])


def _language(header: str, name: str) -> str | None:
    """The locales C and POSIX are no language, and neither is a template's blank."""
    found = re.search(rf"(?mi)^{name}:[ \t]*(?!(?:C|POSIX|LANGUAGE)\b)([\w@.-]+)", header)
    return found[1] if found else None


def _plural_forms(header: str) -> tuple[int, int]:
    """Which msgstr translates the msgid, and which the msgid_plural."""
    if rule := re.search(r"(?m)^Plural-Forms:.*?\bplural\s*=([^;\n]+)", header):
        with suppress(ValueError, ArithmeticError, SyntaxError):
            form_for = gettext.c2py(rule[1])
            return form_for(1), form_for(_A_FEW)
    return 0, 1


open_reader = PoReader
