"""Language codes, the scripts that languages are written in, and language identification."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

from corpusclean.errors import SettingsError

# ISO 639-1 codes, each with its three-letter forms.
_ISO_639 = """
aa:aar ab:abk ae:ave af:afr ak:aka am:amh an:arg ar:ara as:asm av:ava ay:aym az:aze ba:bak
be:bel bg:bul bh:bih bi:bis bm:bam bn:ben bo:bod:tib br:bre bs:bos ca:cat ce:che ch:cha co:cos
cr:cre cs:ces:cze cu:chu cv:chv cy:cym:wel da:dan de:deu:ger dv:div dz:dzo ee:ewe el:ell:gre
en:eng eo:epo es:spa et:est eu:eus:baq fa:fas:per ff:ful fi:fin fj:fij fo:fao fr:fra:fre fy:fry
ga:gle gd:gla gl:glg gn:grn gu:guj gv:glv ha:hau he:heb hi:hin ho:hmo hr:hrv ht:hat hu:hun
hy:hye:arm hz:her ia:ina id:ind ie:ile ig:ibo ii:iii ik:ipk io:ido is:isl:ice it:ita iu:iku
ja:jpn jv:jav ka:kat:geo kg:kon ki:kik kj:kua kk:kaz kl:kal km:khm kn:kan ko:kor kr:kau ks:kas
ku:kur kv:kom kw:cor ky:kir la:lat lb:ltz lg:lug li:lim ln:lin lo:lao lt:lit lu:lub lv:lav
mg:mlg mh:mah mi:mri:mao mk:mkd:mac ml:mal mn:mon mr:mar ms:msa:may mt:mlt my:mya:bur na:nau
nb:nob nd:nde ne:nep ng:ndo nl:nld:dut nn:nno no:nor nr:nbl nv:nav ny:nya oc:oci oj:oji om:orm
or:ori os:oss pa:pan pi:pli pl:pol ps:pus pt:por qu:que rm:roh rn:run ro:ron:rum ru:rus rw:kin
sa:san sc:srd sd:snd se:sme sg:sag si:sin sk:slk:slo sl:slv sm:smo sn:sna so:som sq:sqi:alb
sr:srp ss:ssw st:sot su:sun sv:swe sw:swa ta:tam te:tel tg:tgk th:tha ti:tir tk:tuk tl:tgl
tn:tsn to:ton tr:tur ts:tso tt:tat tw:twi ty:tah ug:uig uk:ukr ur:urd uz:uzb ve:ven vi:vie
vo:vol wa:wln wo:wol xh:xho yi:yid yo:yor za:zha zh:zho:chi zu:zul
"""
# Retired codes, and the standard varieties that FLORES and NLLB name instead of the language.
_SYNONYMS = """
ar:arb ay:ayr az:azj et:ekk fa:pes:prs ff:fuv gn:gug he:iw id:in jv:jw ku:kmr lv:lvs mg:plt mn:khk
ms:zsm ne:npi om:gaz or:ory ps:pbt qu:quy ro:mo sq:als sw:swh tl:fil uz:uzn yi:ydd:ji zh:cmn
"""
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
# By ISO 15924 code, the languages that the identifiers know in a script other than Latin.
_SCRIPTS = {
    "Arab": "ar ary arz fa ks ku ps sd sdh ug ur uzs",
    "Armn": "hy",
    "Beng": "as bn",
    "Cher": "chr",
    "Cans": "iu",
    "Cyrl": "ab ba be bg kk ky mk mn ru sr tg tt uk uz",
    "Deva": "bh gom hi mr ne sa",
    "Ethi": "am ti",
    "Geor": "ka",
    "Grek": "el grc",
    "Gujr": "gu",
    "Guru": "pa",
    "Hani": "ja ko wuu yue zh",
    "Hang": "ko",
    "Hebr": "hbo he yi",
    "Hira": "ja",
    "Kana": "ja",
    "Khmr": "km",
    "Knda": "kn",
    "Laoo": "lo",
    "Limb": "lif",
    "Mlym": "ml",
    "Mymr": "my",
    "Orya": "or",
    "Sinh": "si",
    "Syrc": "syr",
    "Taml": "ta",
    "Telu": "te",
    "Thaa": "dv",
    "Thai": "th",
    "Tibt": "bo dz",
}
_ALSO_LATIN = ("ku", "sr", "uz")
_COMPOUND_SCRIPTS = {
    "Hans": ("Hani",),
    "Hant": ("Hani",),
    "Jpan": ("Hani", "Hira", "Kana"),
    "Kore": ("Hang", "Hani"),
}
_TAG = r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_@.][a-z0-9]{1,8})*"
_LONGEST = 1000  # characters that an identifier is shown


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
        return cls(_short_code(match[1]), match[2] and match[2].title())

    @property
    def scripts(self) -> tuple[str, ...]:
        """The ISO 15924 codes of the scripts to expect; none if they are not known."""
        if self.script:
            return _COMPOUND_SCRIPTS.get(self.script, (self.script,))
        scripts = tuple(name for name, codes in _SCRIPTS.items() if self.code in codes.split())
        is_latin = self.code in _ALSO_LATIN if scripts else self._is_modelled()
        return (*scripts, "Latn") if is_latin else scripts

    def is_identifiable(self) -> bool:
        """Whether the identifiers know the language, and in this script."""
        return self._is_modelled() and set(self.scripts) <= set(Language(self.code).scripts)

    def looks_right(self, text: str) -> bool:
        """Whether the fast identifier, CLD2, takes a line for this language."""
        return guess(text) in _siblings(self.code)

    def suspect(self, text: str) -> Suspicion | None:
        """None if a line looks like this language. The slow model sees only what CLD2 doubts."""
        if self.looks_right(text):
            return None
        accepted, text = _siblings(self.code), text[:_LONGEST]
        if accepted.isdisjoint(_langid_codes()):
            return _cld2_suspicion(text, accepted)
        ranking = _langid().rank(text)
        best, highest = ranking[0]
        expected = next(chance for label, chance in ranking if _short_code(label) in accepted)
        return Suspicion(_short_code(best), expected / highest) if expected < highest else None

    def _is_modelled(self) -> bool:
        accepted = _siblings(self.code)
        return not (accepted.isdisjoint(_cld2_codes()) and accepted.isdisjoint(_langid_codes()))


def guess(text: str) -> str:
    """CLD2's best guess at a line's language, or `un`."""
    cld2 = _cld2()
    try:
        _, _, found = cld2.detect(text[:_LONGEST], isPlainText=True, bestEffort=True)
    except cld2.error:  # it refuses control characters and noncharacters
        return "un"
    return _short_code(found[0][1])


def _cld2_suspicion(text: str, accepted: frozenset[str]) -> Suspicion | None:
    """For a language that only CLD2 knows: suspect a line if it is sure, and finds none of it."""
    cld2 = _cld2()
    try:
        is_reliable, _, found = cld2.detect(text, isPlainText=True)
    except cld2.error:
        return None
    codes = [_short_code(code) for _, code, _, _ in found]
    return Suspicion(codes[0], 0.0) if is_reliable and accepted.isdisjoint(codes) else None


_SHORT_CODES = {
    code: entry.partition(":")[0]
    for entry in (_ISO_639 + _SYNONYMS).split()
    for code in entry.split(":")
}


def _short_code(code: str) -> str:
    code = code.partition("-")[0]
    return _SHORT_CODES.get(code, code)


@cache
def _siblings(code: str) -> frozenset[str]:
    return frozenset(next((group for group in map(str.split, _SIBLINGS) if code in group), [code]))


@cache
def _cld2() -> Any:
    import pycld2

    return pycld2


@cache
def _cld2_codes() -> frozenset[str]:
    cld2 = _cld2()
    codes = {_short_code(code) for name, code in cld2.LANGUAGES if name in cld2.DETECTED_LANGUAGES}
    return frozenset(codes - {"xx"})  # its code for a script of no one language


@cache
def _langid() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _langid_codes() -> frozenset[str]:
    return frozenset(map(_short_code, _langid().labels))
