"""Pairs and fixes, made ready to show."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from corpusclean.language.tags import language_of, standard_tag
from corpusclean.ledger import SIDES
from corpusclean.report.page.excerpts import Span, differences, evidence, excerpt
from corpusclean.report.sample import Drawn, Fix, Origin, Place

CorpusLanguages = Mapping[str | None, tuple[str | None, str | None]]

_RIGHT_TO_LEFT = ("Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa")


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
        return excerpt(self.text, self.spans, size)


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
            spans = evidence(pair.finding, texts[at], texts[1 - at])
        shown.append(Text(texts[at], spans, _language(pair.origin, at, languages), blamed == side))
    return shown


def texts_of_fix(fix: Fix, languages: CorpusLanguages) -> list[Text]:
    language = _language(fix.origin, SIDES.index(fix.side), languages)
    removed, added = differences(fix.before, fix.after)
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
