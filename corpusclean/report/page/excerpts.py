"""The part of a text that matters, marked: what a rule objects to, or what a fixer changed."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice, takewhile

from corpusclean.ledger import Finding
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.patterns import compiled

Span = tuple[int, int]

_MOST_SPANS = 20
_MOST_COMPARED = 600  # characters, as comparing takes quadratic time
_MOST_SEARCHED_FOR_REPEATS = 20_000

# These only point at the evidence. The stages have judged it, by stricter patterns.
_TAG = r"</?[A-Za-z][\w:-]*+(?: ?/?| [\w:-]++ ?=[^<>]*+)>|<[!?][\w\[-]+|\[/\w+\]"
_FOUND = {"invalid_utf8": r"(?:\\x[89a-f][0-9a-f])+", "markup": _TAG}
_UNMATCHED = {
    "number_mismatch": r"\d+(?:[.,'’]\d+)*",
    "url_mismatch": r"(?ai)(?:https?://|\bwww\.)[!-~]*[\w/]",
    "placeholder_mismatch": rf"%[\w$().#+-]{{0,40}}?[A-Za-z@]|%\d|\{{[^{{}}]*+\}}|\$\w+|{_TAG}",
}


def evidence(finding: Finding, text: str, other: str) -> list[Span]:
    """Where a side that is at fault shows it. Many reasons are about no one place."""
    return list(islice(_evidence(finding, text, other), _MOST_SPANS))


def _evidence(finding: Finding, text: str, other: str) -> Iterator[Span]:
    reason, detail, limit = finding.reason, finding.detail or {}, int(finding.limit or 0)
    found: Iterator[re.Match[str]] = iter(())
    if reason in _FOUND:
        found = re.finditer(_FOUND[reason], text)
    elif reason in _UNMATCHED:
        shared = {_plain(item) for item in re.findall(_UNMATCHED[reason], other)}
        found = (m for m in re.finditer(_UNMATCHED[reason], text) if _plain(m[0]) not in shared)
    elif reason in ("control_char", "reserved_char") and "char" in detail:
        found = re.finditer(re.escape(chr(int(detail["char"][2:], 16))), text)
    elif reason == "id_out_of_range" and "token" in detail:
        found = re.finditer(re.escape(detail["token"].lstrip("▁Ġ#")), text)
    elif reason == "pattern" and "pattern" in detail:
        found = compiled(detail["pattern"]).finditer(text)
    elif reason == "long_word":
        words = re.finditer(rf"[^\s{UNSPACED_CLASS}]+", text)
        found = (word for word in words if len(word[0]) > limit)
    elif reason == "repetition" and limit:
        repeats = rf"(?i)(?=\w)(.{{2,64}}?)\W{{0,2}}(?:\1\W{{0,2}}){{{min(limit, 100)},}}"
        found = re.finditer(repeats, text[:_MOST_SEARCHED_FOR_REPEATS])
    elif reason == "too_long" and len(split := text.split()) == finding.value:
        rest = text.split(None, limit)[-1]
        yield from [(len(text) - len(rest), len(text))] * (len(split) > limit)
    yield from (match.span() for match in found if match[0])


def _plain(text: str) -> str:
    return re.sub(r"[.,'’]", "", text.lower())


def differences(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """Where each of two texts has what the other lacks."""
    start = _common_start(before, after)
    end = _common_start(before[start:][::-1], after[start:][::-1])
    old, new = (text[start : len(text) - end] for text in (before, after))
    is_cut = max(len(old), len(new)) > _MOST_COMPARED
    steps = SequenceMatcher(None, old[:_MOST_COMPARED], new[:_MOST_COMPARED], False).get_opcodes()
    if is_cut and len(steps) > 1 and steps[-1][0] != "equal":
        steps.pop()  # the cut's own doing
    changes = [[start + at for at in places] for kind, *places in steps if kind != "equal"]
    return [(a, b) for a, b, _, _ in changes], [(a, b) for _, _, a, b in changes]


def _common_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def excerpt(text: str, spans: Sequence[Span], size: int) -> list[str]:
    """About `size` characters around the first span, as plain and marked pieces in turn."""
    start = 0
    if spans and min(spans[0][1], spans[0][0] + size // 2) > size:
        start = min(spans[0][0] - size // 3, len(text) - size)
    stop = min(start + size, len(text))
    pieces, done = list[str](), start
    for first, last in spans:
        if (first := max(first, done)) < (last := min(last, stop)):
            pieces += text[done:first], text[first:last]
            done = last
    pieces.append(text[done:stop] + "…" * (stop < len(text)))
    pieces[0] = "…" * (start > 0) + pieces[0]
    return pieces
