"""What language a whole side is in. Only clear evidence counts, since a run stops on it.

CLD2 is asked first, as it loads in a few milliseconds. The slow model only confirms a suspicion.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from corpusclean.errors import SettingsError
from corpusclean.language.identification import Language, guess
from corpusclean.language.tags import language_of

_MOST_JUDGED = 48  # lines of a side
_SENTENCE_BYTES = 24
_JUDGED_CHARACTERS = 160
_FEWEST_LETTERS = 9  # different ones; a word or two, again and again, are in no language
_CLEAR = 0.8  # of the sentences
_NOT_PROSE = re.compile(r"[{}<>=_\\|]|\w\(|://|@@|▁")
# Romanised text and rare scripts get any small language's name, but hardly one of these.
_UNMISTAKABLE = frozenset(["en", "de", "fr", "es", "it", "pt", "nl", "ru", "zh", "ja", "ko"])
# Nor does a romanisation have these letters, by which the real language then shows.
_PECULIAR_LETTERS = {
    "pl": "ąę",
    "tr": "ğı",
    "cs": "řů",
    "hu": "őű",
    "ro": "țţ",
    "lt": "ųį",
    "lv": "ļņķ",
    "sv": "å",
    "da": "åø",
    "no": "åø",
    "is": "þ",
    "fi": "ä",
    "et": "õ",
    "vi": "ươ",
}
_IN_SEVERAL_SCRIPTS = frozenset(
    "az ba bs ha hr jv kk ks ku ky mn ms pa ro sa sd so su sw tg tk tr tt ug uz wo yo".split()  # noqa: SIM905
)


def language_for(tag: str | None) -> Language | None:
    """None for a user's own word for a language, such as `old` or `lang1`."""
    try:
        return Language.parse(language_of(tag) or "") if tag else None
    except SettingsError:
        return None


def is_long(text: str) -> bool:
    """Whether a line is long enough to identify."""
    return len(text[:_JUDGED_CHARACTERS].encode(errors="replace")) >= _SENTENCE_BYTES


def _is_prose(text: str) -> bool:
    """As opposed to a term, an id or code. The scripts without spaces come after Sinhala's."""
    text = text[:_JUDGED_CHARACTERS]
    return (text.count(" ") > 2 or max(text) > "\u0dff") and not _NOT_PROSE.search(text)


def language_in(text: str) -> str:
    return guess(text[:_JUDGED_CHARACTERS].encode(errors="replace").decode())


class Side(NamedTuple):
    """Some lines of one side, and what CLD2 makes of them."""

    sentences: list[str]
    passages: Counter[str]  # by language. Short lines are joined, so a word list has some too

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Side":
        lines = list(dict.fromkeys(lines))
        if len(lines) > 3:  # such as a prompt, which is in a language of its own
            ends = zip(min(lines).split(" "), max(lines).split(" "), strict=False)
            cut = sum(len(word) + 1 for word, _ in takewhile(lambda w: w[0] == w[1], ends))
            lines = [line[cut:] for line in lines] if cut else lines
        passages, started = [], ""
        for line in lines[:: len(lines) // (4 * _MOST_JUDGED) + 1]:
            if len(started := f"{started} {line[:_JUDGED_CHARACTERS]}") >= _SENTENCE_BYTES:
                passages.append(started)
                started = ""
        passages = passages[:: len(passages) // _MOST_JUDGED + 1] or [started]
        if len(set(filter(str.isalpha, "".join(passages).lower()))) < _FEWEST_LETTERS:
            return cls([], Counter(["un"]))
        long = list(filter(is_long, lines[:: len(lines) // _MOST_JUDGED + 1]))
        sentences = list(filter(_is_prose, long))
        if 3 * len(sentences) < 2 * len(long):  # code has comments
            sentences = []
        return cls(sentences, Counter(map(language_in, passages)))

    def share(self, language: Language | None) -> float:
        found = sum(self.passages[code] for code in language.lookalikes) if language else 0
        return found / self.passages.total()

    def is_in(self, language: Language | None) -> bool:
        return self.share(language) >= 0.6

    def language(self) -> str | None:
        """The one that nearly all its sentences are in."""
        for code, _ in self.passages.most_common(1) if len(self.sentences) > 2 else ():
            if code not in ("un", "xx") and self.share(Language(code)) >= _CLEAR:
                return code
        return None

    def language_other_than(self, expected: Language | None) -> str | None:
        """Its language, if both identifiers are sure that it is not the expected one."""
        found = self.language()
        if not (expected and found) or found in expected.lookalikes:
            return None
        if not (expected.is_known_to_cld2() and expected.is_identifiable()):
            return None
        scripts = set(Language(found).scripts)
        # It may be the right language, in a script that the identifiers don't know it in.
        may_be_transcribed = "Latn" in scripts or expected.code in _IN_SEVERAL_SCRIPTS
        if may_be_transcribed and scripts.isdisjoint(expected.scripts):
            letters = set(_PECULIAR_LETTERS.get(found, ""))
            spelt = sum(not letters.isdisjoint(sentence) for sentence in self.sentences)
            is_spelt = 4 * spelt >= len(self.sentences) and expected.code not in _IN_SEVERAL_SCRIPTS
            if not (is_spelt or found in _UNMISTAKABLE):
                return None
        alike = Language(found).lookalikes
        suspicions = filter(None, map(expected.suspect, self.sentences))
        sure = sum(language in alike and odds < 0.01 for language, odds in suspicions)
        return found if sure >= _CLEAR * len(self.sentences) else None


def language_of_side(lines: Sequence[str]) -> str | None:
    """The code of the language that some lines are in, where that is clear."""
    return Side.of(lines).language()


def shows_either(sides: Sequence[Sequence[str]], tags: Sequence[str | None]) -> bool:
    """Whether the text of either side bears out its language."""
    return any(map(Side.is_in, map(Side.of, sides), map(language_for, tags)))


def misplaced(sides: Sequence[Side], languages: Sequence[Language | None]) -> int:
    """How many of the two languages are on the other side, and hardly at all on their own."""
    return sum(
        other.is_in(language) and side.share(language) <= 0.15
        for side, other, language in zip(sides, sides[::-1], languages, strict=True)
    )
