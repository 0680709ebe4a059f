"""Language codes, the scripts that languages are written in, and language identification."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

from corpusclean.errors import SettingsError
from corpusclean.language.tags import TWO_LETTERS

# Where the identifiers have another code than langcodes prefers.
_IDENTIFIERS_CODES = {"fil": "tl", "fuv": "ff", "pbt": "ps", "quy": "qu", "bho": "bh", "bik": "bcl"}
_RETIRED = {"iw": "he", "jw": "jv", "tw": "ak", "sh": "sr"}
# The identifiers confuse the members of each group too often to be believed.
_SIBLINGS = (
    "bs hr sr",
    "id ms",
    "nb no nn",
    "zh yue wuu",
    "ar ary arz",
    "el grc",
    "he hbo",
    "bo dz",
)
# Only CLD2 knows these, so nothing can overrule it when it takes one for a better known relative.
_MISTAKEN_FOR = {
    "rn": "rw",
    "su": "id ms jv",
    "ss": "zu xh nr",
    "nr": "zu xh ss",
    "tn": "st nso",
    "bh": "hi ne",
    "ks": "ur",
    "ceb": "tl war",
    "war": "tl ceb",
    "crs": "mfe ht",
    "mfe": "crs ht",
    "sco": "en",
    "co": "it",
    "ia": "ie",
    "ie": "ia",
}
# The scripts in which the identifiers know a language, where that is not just its likeliest.
_SCRIPTS = {
    "crh": ("Latn",),
    "grc": ("Grek",),
    "hbo": ("Hebr",),
    "ku": ("Arab", "Latn"),
    "lif": ("Limb",),
    "sr": ("Cyrl", "Latn"),
    "uz": ("Cyrl", "Latn"),
    "uzs": ("Arab",),
    "za": ("Latn",),
}
_COMPOUND_SCRIPTS = {
    "Hans": ("Hani",),
    "Hant": ("Hani",),
    "Jpan": ("Hani", "Hira", "Kana"),
    "Kore": ("Hang", "Hani"),
}
_TAG = r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2})(?![a-z0-9]))?(?:[-_@.][a-z0-9]{1,8})*"
_CHINESE = {"cn": "Hans", "sg": "Hans", "tw": "Hant", "hk": "Hant", "mo": "Hant"}  # by region
_LONGEST = 1000  # characters that an identifier is shown
_REMEMBERED = 300  # characters; longer lines would make the cache large
_SHORT = 15  # bytes: a word or two, which may well be a name or a loan


class Suspicion(NamedTuple):
    """What an identifier takes a line for, and how likely the expected language is beside that."""

    language: str
    odds: float


@dataclass(frozen=True)
class Language:
    code: str
    """The ISO 639-1 code if there is one."""
    script: str | None = None

    @classmethod
    def parse(cls, tag: str) -> Self:
        """Read `de`, `deu`, `de-DE` or `deu_Latn`."""
        match = re.fullmatch(_TAG, tag.lower())
        if not match:
            raise SettingsError(f"{tag!r} is not a language code like de, deu, de-DE or deu_Latn")
        code, script = _short_code(match[1]), match[2] and match[2].title()
        return cls(code, script or (_CHINESE.get(match[3]) if code == "zh" else None))

    @property
    def scripts(self) -> tuple[str, ...]:
        """The ISO 15924 codes of the scripts to expect; none if they are not known."""
        if not (self.script or self._is_modelled()):
            return ()
        if not self.script and self.code in _SCRIPTS:
            return _SCRIPTS[self.code]
        script = self.script or _tag(self.code).maximize().script
        return _COMPOUND_SCRIPTS.get(script, (script,))

    def is_identifiable(self) -> bool:
        """Whether the identifiers know the language, and in this script."""
        return self._is_modelled() and set(self.scripts) <= set(Language(self.code).scripts)

    @property
    def lookalikes(self) -> frozenset[str]:
        """All that CLD2 may take this language for, without being far wrong."""
        return _siblings(self.code) | {*_MISTAKEN_FOR.get(self.code, "").split()}

    def is_known_to_cld2(self) -> bool:
        return not _siblings(self.code).isdisjoint(_cld2_codes())

    def looks_right(self, text: str) -> bool:
        """Whether the fast identifier, CLD2, takes a line for this language."""
        return guess(text) in _siblings(self.code)

    def suspect(self, text: str) -> Suspicion | None:
        """None if a line looks like this language. The slow model sees only what CLD2 doubts."""
        if self.looks_right(text):
            return None
        accepted, text = _siblings(self.code), text[:_LONGEST]
        if accepted.isdisjoint(_langid_codes()):
            return _cld2_suspicion(text, self.lookalikes)
        if _short_code(_langid().classify(text)[0]) in accepted:  # half the cost of a ranking
            return None
        ranking = _langid().rank(text)
        best, highest = ranking[0]
        expected = next(chance for label, chance in ranking if _short_code(label) in accepted)
        odds = (expected / highest) ** (0.5 if _is_short(text) else 1)
        return Suspicion(_short_code(best), odds) if odds < 1 else None

    def _is_modelled(self) -> bool:
        return self.is_known_to_cld2() or not _siblings(self.code).isdisjoint(_langid_codes())


def guess(text: str) -> str:
    """CLD2's best guess at a line's language, or `un`."""
    return _remembered_guess(text) if len(text) <= _REMEMBERED else _guess(text)


def _guess(text: str) -> str:
    import pycld2 as cld2

    try:
        _, _, found = cld2.detect(text[:_LONGEST], isPlainText=True, bestEffort=True)
    except cld2.error:  # it refuses control characters and noncharacters
        return "un"
    return _short_code(found[0][1])


# Two stages ask about the same sample, and short lines come again and again.
_remembered_guess = lru_cache(maxsize=50_000)(_guess)


def _cld2_suspicion(text: str, accepted: frozenset[str]) -> Suspicion | None:
    """For a language that only CLD2 knows: it must be sure, and not be contradicted."""
    import pycld2 as cld2

    try:
        is_reliable, _, found = cld2.detect(text, isPlainText=True)
    except cld2.error:
        return None
    codes = [_short_code(code) for _, code, _, _ in found]
    if not is_reliable or not accepted.isdisjoint(codes) or _is_short(text):
        return None
    alike = _siblings(codes[0])
    if alike & _langid_codes() and _short_code(_langid().classify(text)[0]) not in alike:
        return None
    return Suspicion(codes[0], 0.0)


def _is_short(text: str) -> bool:
    return len(text.encode()) < _SHORT


def _tag(code: str) -> Any:
    import langcodes

    return langcodes.Language.get(code)


@cache
def _short_code(tag: str) -> str:
    """The ISO 639-1 code, also for a retired one or for the variety that FLORES names instead."""
    code = tag.partition("-")[0]
    # Spares the import of langcodes. The first two are CLD2's, for no language.
    if code in ("un", "xx", *_RETIRED, *_MISTAKEN_FOR) or code in TWO_LETTERS:
        return _RETIRED.get(code, code)
    code = _tag(code).prefer_macrolanguage().language or code
    return _IDENTIFIERS_CODES.get(code, code)


@cache
def _siblings(code: str) -> frozenset[str]:
    return frozenset(next((group for group in map(str.split, _SIBLINGS) if code in group), [code]))


@cache
def _cld2_codes() -> frozenset[str]:
    import pycld2 as cld2

    codes = {_short_code(code) for name, code in cld2.LANGUAGES if name in cld2.DETECTED_LANGUAGES}
    return frozenset(codes - {"xx"})  # its code for a script of no one language


@cache
def _langid() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _langid_codes() -> frozenset[str]:
    return frozenset(map(_short_code, _langid().labels))
