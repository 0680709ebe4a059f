"""Languages as file extensions, column names and TMX attributes spell them.

langcodes takes 60 ms to import, so it is asked only about what is not a plain code like `de`.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

_ISO_639_1 = """
aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de
dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id
ie ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu
lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu
rm rn ro ru rw sa sc sd se sg sh si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to
tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
# Most strings of three letters are some language's code. In a name, these mean something else.
_ORDINARY_WORDS = """
age all alt and ans any art avg bad bin bpe col csv dat day dev doc dst end err ext gen hyp ids idx
img inp key lab len lid log low max mid mis mix mul neg new nmt num old one org out pos pre raw ref
res row seg seq set sgm sim smt spm src srt std sub sum sys tab tag tar tgt the tmp tmx tok top trg
trn tst tsv two txt uid und uri url utf val ver wav xml yes zip zxx
"""
TWO_LETTERS, _NOT_CODES = frozenset(_ISO_639_1.split()), frozenset(_ORDINARY_WORDS.split())
MODEL_TAG = r"(?:>>[\w-]+<<|<2[\w-]+>|<BT>|__[\w-]+__|[a-z]{3}_[A-Z][a-z]{3})(?= )"
"""What may open a source line, to tell a model the language or that it is a back-translation."""

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8}){0,4}")
_WITH_SCRIPT = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")  # as in FLORES
_VARIETY = re.compile(r"ze_([a-z]{2})|([a-z]{2,3}(?:_[a-z]{2})?)@([a-z]+)")  # OPUS's and gettext's
_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl"}
_LONGEST_NAME = 40

# The look goes through all of a table's column names many times, so they must all fit.
_remembered = lru_cache(maxsize=1 << 16)


@_remembered
def language_of(name: str) -> str | None:
    """The tag, if this is one, such as `deu` or `pt_BR`; or the code for a name like `German`."""
    lower = name.lower()
    if lower in TWO_LETTERS or _WITH_SCRIPT.fullmatch(name):
        return name
    if variety := _VARIETY.fullmatch(lower):
        code = variety[1] or variety[2]
        return language_of(f"{code}-{_SCRIPTS[variety[3]]}" if variety[3] in _SCRIPTS else code)
    tag = _TAG.fullmatch(lower)
    if tag and tag[1] not in _NOT_CODES and _parsed(lower):
        return name
    is_name = (3 if name.isascii() else 1) < len(name) <= _LONGEST_NAME
    return _code_for_name(lower.replace("_", " ")) if is_name else None


def rare_language_of(name: str) -> str | None:
    """For the English name of any language. Many are ordinary words too, so this is a mere hint."""
    return _named(name.lower(), "en") if 3 < len(name) <= _LONGEST_NAME else None


def with_qualifier(tag: str, qualifier: str) -> str:
    """`en-GB` for `en` and `UK`, `en-GB` or `United Kingdom`. Any other remark changes nothing."""
    import langcodes

    if (inner := language_of(qualifier)) and same_language(inner, tag):
        return inner if len(inner) > len(tag) else tag
    for kind in "territory", "script":
        with suppress(LookupError):
            return f"{tag}-{getattr(langcodes.Language.find_name(kind, qualifier), kind)}"
    is_region = re.fullmatch("[A-Z]{2}", qualifier) and _parsed(f"{tag}-{qualifier}")
    return f"{tag}-{qualifier}" if is_region else tag


def is_well_known(tag: str) -> bool:
    """Whether the language is in wide use. Thousands of rare ones have codes that spell words."""
    from language_data.population_data import LANGUAGE_SPEAKING_POPULATION as speakers

    code = _code(tag)
    return len(code) == 2 or speakers.get(code, 0) >= 100_000


def english_name(tag: str) -> str:
    """`German` for `de` or `deu_Latn`, and `Portuguese (Brazil)` for `pt-BR`; else the tag."""
    language = _parsed(tag)
    if not language or language.language_name().startswith("Unknown language"):
        return tag
    # mBART writes `en_XX`, and FLORES a script for every language.
    territory = None if language.territory == "XX" else language.territory
    usual = _parsed(language.language).maximize().script
    script = None if language.script == usual and _code(tag) != "zh" else language.script
    return str(language.make(language.language, script=script, territory=territory).display_name())


def standard_tag(tag: str) -> str:
    """Valid BCP 47: `de` for `deu_Latn`, `pt-BR` for `pt_br`, and `x-...` for what is no tag."""
    if tag.lower() in TWO_LETTERS:
        return tag.lower()
    if language := _parsed(tag) or _parsed(language_of(tag) or ""):
        return str(language.simplify_script())
    return "-".join(["x", *(re.findall(r"[a-z0-9]{1,8}", tag.lower()) or ["unknown"])])


def same_language(first: str, second: str) -> bool:
    """Whether two tags or names mean one language, whatever their script or region."""
    return _code(first) == _code(second)


def best_matches(wanted: str, tags: Sequence[str]) -> list[int]:
    """Where in `tags` a language is: exactly if possible, else `en` for `en-US` or the reverse."""
    wanted, *spelled = (tag.lower().replace("_", "-") for tag in (wanted, *tags))
    if wanted in spelled:
        return [at for at, tag in enumerate(spelled) if tag == wanted]
    related = [at for at, tag in enumerate(spelled) if same_language(wanted, tag)]
    return [at for at in related if standard_tag(spelled[at]) == standard_tag(wanted)] or [
        at for at in related if not _conflict(wanted, spelled[at])
    ]


@_remembered
def _parsed(tag: str) -> Any:
    """A valid tag as a `langcodes.Language`, or None. A locale's `.UTF-8` or `@euro` is dropped."""
    import langcodes

    tag = re.split("[.@]", tag.replace("@latin", "-Latn"))[0]
    if not _TAG.fullmatch(tag.lower()) or not langcodes.tag_is_valid(tag):
        return None
    language = langcodes.Language.get(tag)
    return language if language.language else None


@_remembered
def _code(tag: str) -> str:
    """What all the spellings of a language have in common."""
    code = tag.lower()
    if code not in TWO_LETTERS and code not in _NOT_CODES:
        first = re.split("[-_]", code)[0]
        language = _parsed(code) or _parsed(language_of(code) or "")
        if not language and first not in _NOT_CODES:  # such as Microsoft's `zh-CHS`
            language = _parsed(first)
        code = language.prefer_macrolanguage().language if language else code
    return {"no": "nb", "tl": "fil", "tw": "ak"}.get(code, code)


def _conflict(first: str, second: str) -> bool:
    """Whether two tags of one language name different regions, or imply different scripts."""
    one, other = (_parsed(language_of(tag) or tag) for tag in (first, second))
    if not (one and other):
        return "-" in first and "-" in second
    if len({one.territory, other.territory} - {None, "XX"}) > 1:
        return True
    are_specific = all(tag.script or tag.territory for tag in (one, other))
    return are_specific and one.maximize().script != other.maximize().script


def _code_for_name(name: str) -> str | None:
    """For an English name of a well-known language, or any name of one with a two-letter code."""
    english = _named(name, "en")
    foreign = _named(name, "und") if len(name) > 4 or not name.isascii() else None
    if english and not is_well_known(english):  # `Label` and `Even` are languages too
        english = None
    if foreign and foreign.partition("-")[0] in TWO_LETTERS:
        # Only the list for all languages has names with a region, such as `British English`.
        return foreign if not english or foreign.startswith(f"{english}-") else english
    return english


def _named(name: str, written_in: str) -> str | None:
    """The language of exactly this name. `langcodes.find` takes any text that begins with one."""
    from language_data.names import get_trie_value, normalize_name

    names, key = _names(written_in), normalize_name(name)
    return get_trie_value(names, key) if name.isprintable() and key in names else None


@_remembered
def _names(written_in: str) -> Any:
    from language_data.names import load_trie
    from language_data.util import data_filename

    return load_trie(data_filename(f"trie/{written_in}/name_to_language.marisa"))
