"""The start of a file, and what its bytes say before its format is known."""

import re
from codecs import BOM_UTF8
from contextlib import closing
from dataclasses import replace

from corpusclean.errors import InputError
from corpusclean.files.line_reader import LineReader, RawLines
from corpusclean.files.streams import first_bytes
from corpusclean.formats.spec import SAMPLE_BYTES, SAMPLE_ROWS, InputSpec
from corpusclean.formats.tables.converted import Conversion, converted_lines

_JSON_OPENING = re.compile(rb'\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.){0,200}"\s*:\s*["\[{\dtfn-]')


def head(spec: InputSpec, convert: Conversion | None = None) -> RawLines:
    with closing(converted_lines(spec, convert, peeking=True)) as lines:
        return lines.peek(SAMPLE_ROWS, SAMPLE_BYTES)


def head_texts(path: str, encoding: str) -> list[str]:
    with closing(LineReader(path, encoding, peeking=True)) as lines:
        data = lines.peek(SAMPLE_ROWS, SAMPLE_BYTES).data
    return [line.strip() for line in data.decode("utf-8-sig", "replace").split("\n")[:-1]]


def opening(spec: InputSpec) -> bytes:
    """The first bytes, where it is not yet known what ends a row."""
    return first_bytes(spec.files[0], SAMPLE_BYTES, spec.options.encodings[0]).removeprefix(
        BOM_UTF8
    )


def holds_json(spec: InputSpec) -> bool:
    """As opposed to a table whose first column does."""
    start = opening(spec)
    return bool(_JSON_OPENING.match(start)) and not re.search(rb"[}\]]\t+\S", start)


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
