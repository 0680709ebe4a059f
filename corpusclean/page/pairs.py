"""Pairs and fixes, made ready to show. What a rule objects to, or a fixer changed, is marked."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from corpusclean.language.tags import language_of, standard_tag
from corpusclean.ledger import SIDES, Finding
from corpusclean.report.rejections import Place
from corpusclean.report.sample import Drawn, Fix, Origin
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.patterns import compiled

CorpusLanguages = Mapping[str | None, tuple[str | None, str | None]]

_RIGHT_TO_LEFT = ("Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa")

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


class Language(NamedTuple):
    """As HTML's attributes `lang` and `dir`."""

    tag: str
    direction: str


class Text(NamedTuple):
    text: str
    spans: list[Span]
    language: Language
    is_at_fault: bool = False

    def pieces(self, size: int) -> list[str]:
        """About `size` characters around the first span, as plain and marked pieces in turn."""
        text, spans, start = self.text, self.spans, 0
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


class Shown(NamedTuple):
    pair: Drawn
    sides: list[Text]
    original: list[Text]  # of a duplicate


def shown_pair(
    pair: Drawn,
    originals: Mapping[Place, tuple[bytes, bytes]],
    languages: CorpusLanguages,
    is_one_sided: bool,
) -> Shown:
    original = []
    if pair.original and (found := originals.get(pair.original)):
        original = _sides(pair._replace(src=found[0], tgt=found[1], finding=None), languages)
    return Shown(pair, _sides(pair, languages)[: 2 - is_one_sided], original[: 2 - is_one_sided])


def _sides(pair: Drawn, languages: CorpusLanguages) -> list[Text]:
    texts = [side.decode(errors="backslashreplace") for side in (pair.src, pair.tgt)]
    shown = []
    for at, side in enumerate(SIDES):
        spans, blamed = [], pair.finding and pair.finding.side
        if pair.finding and blamed in (side, "both"):
            spans = list(islice(_evidence(pair.finding, texts[at], texts[1 - at]), _MOST_SPANS))
        shown.append(Text(texts[at], spans, _language(pair.origin, at, languages), blamed == side))
    return shown


def texts_of_fix(fix: Fix, languages: CorpusLanguages) -> list[Text]:
    language = _language(fix.origin, SIDES.index(fix.side), languages)
    removed, added = _differences(fix.before, fix.after)
    return [Text(fix.before, removed, language), Text(fix.after, added, language)]


def _language(origin: Origin, side: int, languages: CorpusLanguages) -> Language:
    return language_named((origin.languages or languages[origin.corpus])[side] or "")


@lru_cache(maxsize=1024)
def language_named(name: str) -> Language:
    """A line's first letter is a poor guide to its direction, as it may be in a tag or a name."""
    import langcodes

    if not language_of(name) or (tag := standard_tag(name)).startswith("x-"):
        return Language("", "auto")
    script = langcodes.Language.get(tag).maximize().script
    return Language(tag, "rtl" if script in _RIGHT_TO_LEFT else "ltr")


def _evidence(finding: Finding, text: str, other: str) -> Iterator[Span]:
    """Where a side that is at fault shows it. Many reasons are about no one place."""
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


def _differences(before: str, after: str) -> tuple[list[Span], list[Span]]:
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
