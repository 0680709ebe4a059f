"""The text of files that declare their own encoding."""

import codecs
import re
from collections.abc import Iterator
from contextlib import closing

from corpusclean.errors import InputError
from corpusclean.files.line_reader import KEPT_OF_BIG_LINE, MAX_LINE_BYTES
from corpusclean.files.streams import InputFile, first_bytes, shown

XML_DECLARATION = re.compile(rb"""\A\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)""")
_HEADER_BYTES = 1 << 16


def encoding_of(path: str, stated: str, declaration: re.Pattern[bytes] = XML_DECLARATION) -> str:
    """By the first bytes, as XML's specification has it; or as the user says; or as declared."""
    head = first_bytes(path, _HEADER_BYTES)
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        if head.startswith(("\ufeff".encode(encoding), "<".encode(encoding))):
            return encoding
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8"
    if stated != "utf-8" or not (declared := declaration.search(head)):
        return stated
    try:
        encoding = codecs.lookup(declared[1].decode()).name
        # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        return encoding if "<?xml".encode(encoding) == b"<?xml" else "utf-8"
    except (LookupError, ValueError):
        raise InputError(
            f"{shown(path)} declares the unknown encoding {declared[1].decode()}: "
            "name the right one with --encoding"
        ) from None


def numbered_lines(path: str, encoding: str, peeking: bool) -> Iterator[tuple[int, bytes, int]]:
    """Each line's number, its text in UTF-8, and its size if it is too big and so cut short."""
    with closing(InputFile(path, encoding, peeking=peeking)) as source:
        for number, line in enumerate(iter(lambda: source.readline(MAX_LINE_BYTES + 2), b""), 1):
            size, end = len(line), line
            while end and not end.endswith(b"\n"):
                end = source.readline(MAX_LINE_BYTES)
                size += len(end)
            text = line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
            if size > len(line) or len(text) > MAX_LINE_BYTES:
                yield number, text[:KEPT_OF_BIG_LINE], size
            else:
                yield number, text, 0
