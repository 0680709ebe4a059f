"""Signs that a corpus's files were not meant to be read as they will be."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence

from corpusclean.files.streams import first_bytes, is_stream, shown
from corpusclean.formats.base import Languages
from corpusclean.inputs.paths import Group, language_in_name
from corpusclean.language.tags import is_well_known, same_language

_BYTES_TRIED_AS_UTF8 = 1 << 20
_BYTES_SNIFFED = 1 << 16
_SHARE_WITH_TABS = 0.9


def of_encodings(files: Group, encodings: Sequence[str]) -> Iterator[str]:
    for path, encoding in zip(files, encodings, strict=False):
        if encoding not in ("utf-8", "utf-8-sig") and _is_utf8_beyond_ascii(path):
            yield (
                f"{shown(path)} is valid UTF-8, and reading it as {encoding} garbles it; "
                "leave out --encoding"
            )


def _is_utf8_beyond_ascii(path: str) -> bool:
    head = first_bytes(path, _BYTES_TRIED_AS_UTF8)
    try:
        text, _ = codecs.utf_8_decode(head, "strict", len(head) < _BYTES_TRIED_AS_UTF8)
    except UnicodeDecodeError:
        return False
    return not text.isascii() and "\0" not in text


def of_sides(files: Group, given: Languages) -> Iterator[str]:
    """Two files that are not the source and the target, in that order."""
    first, second = map(language_in_name, files)
    if first and first == second and is_well_known(first) and not any(given):
        yield (
            f"by their names both {files[0]} and {files[1]} are in {first}; if that is meant, say "
            "so with --src-lang and --tgt-lang"
        )
    if b"<refset" in _head(files[0])[:500] and b"<srcset" in _head(files[1])[:500]:
        yield f"{files[0]} was taken for the source, but it is the reference; give {files[1]} first"


def of_plain_text(files: Group, languages: Languages) -> Iterator[str]:
    if re.search(rb"(?m)^<talkid>", _head(files[0])):
        yield f"{files[0]} has lines about each talk, such as <talkid>; --reject-markup drops them"
    for path in files:
        if _has_columns(path):
            yield (
                f"{path} has a tab inside nearly every line, as a table has, but each line was "
                "taken whole; if it has ids or other columns, remove them first with: cut -f"
            )
    if len(files) == 2 and _are_named_backwards(files, languages):
        yield (
            f"{files[0]} was taken for {languages[0]} and {files[1]} for {languages[1]}, but their "
            "names say the opposite; give the source's file first, or change --src-lang"
        )


def _head(path: str) -> bytes:
    return b"" if is_stream(path) else first_bytes(path, _BYTES_SNIFFED)


def _has_columns(path: str) -> bool:
    lines = _head(path).split(b"\n")[:-1]
    filled = [text for line in lines if (text := line.strip())]
    return len(filled) > 1 and sum(b"\t" in t for t in filled) >= _SHARE_WITH_TABS * len(filled)


def _are_named_backwards(files: Group, languages: Languages) -> bool:
    """As `german.txt` or `train_de.txt` may be. Such a name is too loose to give the language."""
    src, tgt = languages
    if not (src and tgt) or any(map(language_in_name, files)) or same_language(src, tgt):
        return False
    first, second = (set(re.findall(r"[^\W\d_]+", os.path.normpath(path))) for path in files)
    return all(
        any(same_language(word, tag) for word in words)
        for words, tag in ((first - second, tgt), (second - first, src))
    )
