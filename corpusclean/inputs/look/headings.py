"""What the name of a column or key says about it."""

import re
from collections.abc import Sequence

from corpusclean.inputs.look.content import unpadded
from corpusclean.language.tags import (
    best_matches,
    is_well_known,
    language_of,
    rare_language_of,
    same_language,
    with_qualifier,
)

_SOURCE, _TARGET = "src|source|original", "tgt|trg|target|translation|translated"
_TEXT = "text|sentence|segment|seg|line"
_CUSTOMARY = [
    [re.compile(rf"({side})([-_ ]?({_TEXT}))?") for side in sides]
    for sides in ((_SOURCE, _TARGET), (_SOURCE, "ref|reference"), ("inputs?", "outputs?|targets"))
]
_MACHINE = re.compile(
    r"(mt|nmt|smt|hyp|hypothesis|pred|prediction|sys|system|machine|google|deepl)"
    rf"([-_ ]?({_TEXT}|translation|output|out|\d+))?"
)
_ANSWER = re.compile(
    rf"({_TARGET}|output|completion|response|answer|reference|ref)s?([-_ ]?({_TEXT}))?"
)
_HEADING_WORD = re.compile(
    rf"({_SOURCE}|{_TARGET}|{_TEXT}|sent|txt|phrase|word|string|content|input|output|reference"
    r"|in|column|satz|lang|language|version|clean|cleaned|raw|texte|texto|traduction|traducción|übersetzung)s?"
)
_WORD = re.compile(r"[^\W\d_]+")
_NAME = re.compile(r"[\w*–#%/:.()（）\[\]@+ -]{0,60}")
_QUALIFIED = re.compile(r"([^(（\[]+?)(?: ?[(（\[]| [-–] )([^()（）\[\]]+)[)）\]]?")
_LONGEST = 60

_ALSO_NUMBERS = ("id", "no", "nr", "sr", "sl", "sn", "ts")
"""Codes of languages, but as likely to head row numbers or times."""


def plain(name: str) -> str:
    return unpadded(name).casefold()


def language_named(name: str) -> str | None:
    """The language that is this whole name, but for words such as `text` or a remark: `(UK)`."""
    name = unpadded(name).strip("*")
    if (whole := language_of(name)) or len(name) > _LONGEST:
        return whole
    if parts := _QUALIFIED.fullmatch(name):
        if outer := language_named(parts[1]):
            return with_qualifier(outer, parts[2].strip())
        if is_heading(parts[1]):
            return language_named(parts[2])
    words = _words(name)
    rest = [word for word in words if not _HEADING_WORD.fullmatch(word)]
    return language_of("-".join(rest)) if 0 < len(rest) < len(words) else None


def any_language_named(name: str) -> str | None:
    """Also a rare one. Some have the names of other columns, which are left out."""
    is_word = plain(name) in ("label", "meta", "mono", "even", "male")
    return language_named(name) or (None if is_word else rare_language_of(plain(name)))


def is_surely_language(name: str) -> bool:
    """Whether a name is a language's even if its column starts with numbers."""
    tag = language_of(plain(name))
    return tag is not None and tag not in _ALSO_NUMBERS and is_well_known(tag)


def _words(name: str) -> list[str]:
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:_LONGEST]).casefold())


def looks_like_heading(cell: str) -> bool:
    """Whether a cell could be a column's name, rather than a sentence."""
    name = plain(cell)
    is_abbreviated = name.endswith(".") and len(name) <= 8 and plain(name[:-1]).endswith("no")
    return (
        bool(_NAME.fullmatch(name) or (len(name) <= _LONGEST and language_of(name)))
        and name.count(" ") < 4
        and (is_abbreviated or not name.endswith("."))
    )


def is_heading(cell: str) -> bool:
    """Whether a cell is made of words that head columns of text, such as `sentence1`."""
    words = _words(cell)
    return bool(words) and looks_like_heading(cell) and all(map(_HEADING_WORD.fullmatch, words))


def is_answer(name: str) -> bool:
    """Whether a column is the target by its name, whatever the other side is called."""
    return bool(_ANSWER.fullmatch(plain(name)))


def is_reference(name: str) -> bool:
    return bool(_CUSTOMARY[1][1].fullmatch(plain(name)))


def is_machines(name: str) -> bool:
    """Whether a column holds a system's output by its name."""
    return bool(_MACHINE.fullmatch(plain(name)))


def in_language(tag: str, names: Sequence[str]) -> list[int]:
    """Which names stand for a language: whole ones, or else those that have it among words."""
    if found := best_matches(tag, [plain(name) for name in names]):
        # `en_speaker` has the shape of a tag too, but less of a claim than `en_sentence`.
        return [at for at in found if language_named(names[at])] or found
    named = [any_language_named(name) for name in names]
    return best_matches(tag, [code or "" for code in named]) or [
        at
        for at, name in enumerate(names)
        if not named[at]
        and any(language_of(word) and same_language(word, tag) for word in _words(name))
    ]


def in_any_language(names: Sequence[str]) -> list[int]:
    """Which names are languages. Where more than two are, the doubtful ones are left out."""
    found = [at for at, name in enumerate(names) if language_of(plain(name))]
    if len(found) < 2:
        found = [at for at, name in enumerate(names) if language_named(name)]
    if len(found) > 2:
        found = [at for at in found if plain(names[at]) not in ("id", "no")]
    if len(found) > 2:
        known = [at for at in found if is_well_known(language_named(names[at]) or "")]
        return known if len(known) > 1 else found
    return found


def sides_by_name(names: Sequence[str], languages: Sequence[str | None]) -> tuple[int, int] | None:
    """The source and the target, if the names leave no doubt: by language, or by custom."""
    by_language = [in_language(tag, names) if tag else in_any_language(names) for tag in languages]
    by_custom = [
        [[at for at, name in enumerate(names) if side.fullmatch(plain(name))] for side in sides]
        for sides in _CUSTOMARY
    ]
    # A column that is named for a language asked for is that side, whatever the custom.
    is_claimed = any(tag and found for tag, found in zip(languages, by_language, strict=True))
    for sources, targets in [by_language] if is_claimed else [*by_custom, by_language]:
        # A third name on either list is doubt enough, however wide the table.
        pairs = [(src, tgt) for src in sources[:3] for tgt in targets[:3] if src != tgt]
        if len({frozenset(pair) for pair in pairs}) == 1:
            return pairs[0]
    return None
