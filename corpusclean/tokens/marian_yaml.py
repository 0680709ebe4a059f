"""The token-to-id maps that Marian reads with yaml-cpp.

A general YAML library would read them differently: it takes `yes`, `007` and `<<` for other things
than tokens, and refuses the invalid UTF-8 that Marian writes.
"""

import re
from collections.abc import Iterator

from corpusclean.tokens.model_file import ID_PATTERN, ModelFile, shown

LONGEST_KEY = 1024
"""In bytes as written, quotation marks and escapes included."""

_INDICATORS = ",[]{}#&*!|>'\"%@`"
_NULLS = ("~", "null", "Null", "NULL")
_ESCAPES = dict(
    zip("0abt\tnvfre \"'\\/N_LP", "\0\a\b\t\t\n\v\f\r\x1b \"'\\/\x85\xa0\u2028\u2029", strict=True)
)

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+'"""
_ID = rf"""(?P<quote>["']?)(?P<id>{ID_PATTERN})(?P=quote)"""
_GAP = r"(?:[ \t\r\n]|#.*)*+"
# Patterns are compiled on first use, which keeps them out of the command's start-up.
_BLOCK_ENTRY = rf" *+(?P<key>{_QUOTED}|(?:[^:]|:(?![ \t]))++)[ \t]*:[ \t]+{_ID}(?:[ \t]+(?:#.*)?)?"
_FLOW_ENTRY = rf"(?P<key>{_QUOTED}|[^\s,:\[\]{{}}]++)[ \t]*:\s*{_ID}{_GAP}(?:,{_GAP}|(?=\}}))"
_IGNORED_LINE = r"[ \t]*+(?:#.*)?|(?:---|\.\.\.)[ \t]*|%YAML .*"


def entries(file: ModelFile) -> Iterator[tuple[str, int]]:
    text = file.text("surrogateescape").removeprefix("\ufeff").replace("\r\n", "\n")
    opening = re.match(rf"{_GAP}(?:---\s{_GAP})?\{{{_GAP}", text)
    return _flow_entries(file, text, opening.end()) if opening else _block_entries(file, text)


def written_size(token: str) -> int:
    """The bytes that a token takes as a key in a vocabulary that Marian builds."""
    size = len(token.encode())
    # yaml-cpp quotes and escapes the C1 controls, apart from U+0085.
    controls = len(re.findall("[\x80-\x84\x86-\x9f]", token))
    if token[0] in _INDICATORS or token.endswith(":") or controls:
        size += 2 + token.count('"') + token.count("\\") + 2 * controls
    return size


def _block_entries(file: ModelFile, text: str) -> Iterator[tuple[str, int]]:
    entry, ignored = re.compile(_BLOCK_ENTRY), re.compile(_IGNORED_LINE)
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        if ignored.fullmatch(line):
            continue
        # YAML writers put a long key on a line of its own, where it has no limit.
        is_explicit = line.startswith("? ")
        if is_explicit:
            line = line[2:] + next(lines, (0, ""))[1]
        if not (match := entry.fullmatch(line)):
            raise file.error(f"expected 'token: id', not {shown(line)}", number)
        yield _token(file, match["key"].rstrip(" \t"), number, is_explicit), int(match["id"])


def _flow_entries(file: ModelFile, text: str, position: int) -> Iterator[tuple[str, int]]:
    entry = re.compile(_FLOW_ENTRY)
    number = text.count("\n", 0, position) + 1
    while not text.startswith("}", position):
        if not (match := entry.match(text, position)):
            rest = text[position : position + 50].partition("\n")[0]
            found = shown(rest) if rest else "the end of the file"
            raise file.error(f"expected '\"token\": id', not {found}", number)
        yield _token(file, match["key"], number), int(match["id"])
        number += match[0].count("\n")
        position = match.end()


def _token(file: ModelFile, key: str, line: int, is_explicit: bool = False) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        if escape[1] in _ESCAPES:
            return _ESCAPES[escape[1]]
        code = int(escape[1][1:] or "-1", 16)
        if 0xD800 <= code <= 0xDFFF:
            problem = "Marian refuses surrogate escapes; write the JSON with ensure_ascii=False"
            raise file.error(problem, line)
        if not 0 <= code <= 0x10FFFF:
            raise file.error(f"unknown escape {shown(escape[0])}", line)
        return chr(code)

    if not is_explicit and len(key.encode(errors="surrogateescape")) > LONGEST_KEY:
        raise file.error(f"Marian cannot load a token of more than {LONGEST_KEY} bytes", line)
    if key.startswith(("'", '"')) and re.fullmatch(_QUOTED, key):
        if key[0] == "'":
            return key[1:-1].replace("''", "'")
        pattern = r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
        return re.sub(pattern, unescaped, key[1:-1])
    if not key or key[0] in _INDICATORS or key in _NULLS or " #" in key or key.startswith("- "):
        raise file.error(f"Marian cannot load the token {shown(key)} unless it is quoted", line)
    return key
