"""The start of a file, and what its bytes say before its format is known."""

import codecs
import re
from contextlib import closing
from dataclasses import replace

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.line_reader import LineReader, RawLines, refuse_other_data
from corpusclean.files.pieces import Conversion
from corpusclean.files.streams import first_bytes, shown
from corpusclean.formats.input import Input
from corpusclean.formats.spec import SAMPLE_BYTES, SAMPLE_ROWS, InputSpec

_JSON_OPENING = re.compile(rb'\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.){0,200}"\s*:\s*["\[{\dtfn-]')
# That of UTF-32 begins like that of UTF-16, so it comes first.
_BYTE_ORDER_MARKS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
# What can be read as ASCII is not in UTF-16, though .NET often declares that.
_NAME = rb"(?!(?i:utf-?(?:16|32))|CHARSET)([\w.:-]+)"
_XML_DECLARATION = re.compile(rb"""\A\s*<\?xml[^>]*\sencoding\s*=\s*["']""" + _NAME)
_PO_DECLARATION = re.compile(rb"Content-Type: *text/plain; *charset=" + _NAME)
_HEADER_BYTES = 1 << 16


def head(path: str, encoding: str, convert: Conversion | None = None) -> RawLines:
    with closing(LineReader(path, encoding, peeking=True, convert=convert)) as lines:
        return lines.peek(SAMPLE_ROWS, SAMPLE_BYTES)


def head_texts(path: str, encoding: str) -> list[str]:
    text = head(path, encoding).data.decode("utf-8-sig", "replace")
    return [line.strip() for line in text.split("\n")[:-1]]


def opening(spec: InputSpec) -> bytes:
    """The first bytes, where it is not yet known what ends a row."""
    return first_bytes(spec.files[0], SAMPLE_BYTES, spec.encodings[0]).removeprefix(codecs.BOM_UTF8)


def holds_json(spec: InputSpec) -> bool:
    """As opposed to a table whose first column does."""
    start = opening(spec)
    return bool(_JSON_OPENING.match(start)) and not re.search(rb"[}\]]\t+\S", start)


def with_declared_encodings(spec: InputSpec) -> InputSpec:
    """For markup, where a byte order mark beats --encoding, and that beats a declaration."""
    declaration = _PO_DECLARATION if spec.format == "po" else _XML_DECLARATION
    for path, name, given in zip(spec.files, spec.names, spec.options.encodings, strict=False):
        encoding = _encoding(path, given, declaration)
        if not encoding.startswith("utf"):
            valid, invalid = _lines_beyond_ascii(path)
            if valid and not invalid:  # it was converted since
                spec = spec.note(f"{name} declares {encoding}, but is UTF-8, and was read as that")
                encoding = "utf-8"
        spec = replace(spec, declared_encodings=(*spec.declared_encodings, encoding))
    return spec


def _encoding(path: str, given: str, declaration: re.Pattern[bytes]) -> str:
    start = first_bytes(path, _HEADER_BYTES)
    for encoding in _BYTE_ORDER_MARKS:
        # As XML has it, the width of the first `<` serves for a mark.
        marks = ["\ufeff", *["<"] * (encoding != "utf-8")]
        if start.startswith(tuple(mark.encode(encoding) for mark in marks)):
            return encoding
    if given != "utf-8":
        return given
    refuse_other_data(path, start)
    declared = found[1].decode() if (found := declaration.search(start)) else given
    try:
        encoding = Input(encoding=declared).encodings[0]
    except SettingsError:
        raise InputError(
            f"{shown(path)} declares the unknown encoding {declared}: "
            "name the right one with --encoding"
        ) from None
    # Windows' tools call their own encoding that, which has quotation marks for its controls.
    return "cp1252" if codecs.lookup(encoding).name == "iso8859-1" else encoding


def with_encoding_checked(spec: InputSpec) -> InputSpec:
    """No encoding is detected. This only keeps an option, or our advice, from garbling UTF-8."""
    counts = [_lines_beyond_ascii(path) for path in spec.files]
    encodings = spec.options.encodings
    for name, encoding, (valid, invalid) in zip(spec.names, encodings, counts, strict=False):
        if encoding not in ("utf-8", "utf-8-sig") and valid and not invalid:
            raise InputError(
                f"{name} is valid UTF-8, and reading it as {encoding} would garble it; leave out "
                "--encoding, or name one for each side, as in --encoding cp1252:utf-8"
            )
    is_foreign = [invalid > valid for valid, invalid in counts]
    if not any(valid for valid, _ in counts):  # English may have its first accent further down
        is_foreign = [True]
    if not any(is_foreign) or encodings != ("utf-8", "utf-8"):
        return spec
    names = (
        "cp1252" if all(is_foreign) else ":".join("cp1252" if f else "utf-8" for f in is_foreign)
    )
    advice = f"if the text is in another encoding, such as Windows-1252, say so: --encoding {names}"
    return replace(spec, encoding_advice=advice)


def _lines_beyond_ascii(path: str) -> tuple[int, int]:
    """How many are valid UTF-8, and how many are not."""
    with closing(LineReader(path, diagnose=False, peeking=True)) as reader:
        raw = reader.peek(SAMPLE_ROWS, SAMPLE_BYTES)
    if 0 in raw.data[:200]:  # UTF-16 has a message of its own
        return 0, 0
    lines = [line for at, line in enumerate(raw.data.split(b"\n")) if at not in raw.true_sizes]
    texts = [line.decode(errors="replace") for line in lines if not line.isascii()]
    invalid = sum("\ufffd" in text for text in texts)
    return len(texts) - invalid, invalid
