"""A side that is no prose: tags, symbols, keyword spam, or what a user's pattern finds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import REQUIRED, PerSide, param, per_side
from corpusclean.stage import Filter, Verdict
from corpusclean.text.lines import LF, Block, Ints, Mask
from corpusclean.text.patterns import compiled
from corpusclean.text.scans import AnyOf

# "a<b and c>d", "<name@example.org>" and a manual's "<file>" are text. No branch reads past the
# next bracket, which keeps the search linear.
_TAG = rb"""(?ix)
      </[a-z][\w:-]*+\ ?>
    | <[a-z][\w:-]*+(?:\ ?/|\ [\w:-]++\ ?=[^<>\n]*+)>
    | <(?:[abipsu]|[bh]r|h[1-6]|[dou]l|t[dhr]|li|em|div|span|strong|font|su[bp]|html|tbody)\ ?>
    | <!-- | <!\[CDATA\[ | <!DOCTYPE | <\?(?:xml|php)
    | \[/(?:[biu]|url|img|quote|color|size|font|code|list)\]
    # Subtitles: the overrides of SubStation and MicroDVD, WebVTT's tags, and a cue's times.
    | \{\\(?:(?:an?|[ibuskqp]|k[fo]|be|blur|bord|shad|f(?:s|sp|sc[xy]|r[xyz]?))-?\d|[1-4]?[ca]&
        |(?:pos|move|fade?|org|i?clip|t)\(|alpha&|fn|[cir]\})
    | \{(?:y:[bius,]++|c:\$[0-9a-f]{6})\} | <c\.[\w.-]++> | <\d\d:\d\d[:.][\d.]++> | \d\ -->\ \d\d:
    # Their line break, in a line with no path or formula.
    | (?-i:\A(?!.*(?:\b[A-Za-z]:\\|\\[^Nh]|\\N\$)).*\\N)
"""
_may_have_tag = AnyOf("<>[{\\")

_LONGEST_PHRASE = 64  # characters


@dataclass
class Pattern(Filter):
    """Rejects a pair with a side in which a regular expression is found."""

    patterns: tuple[str, ...] = param(
        REQUIRED,
        "Drop pairs in which this regular expression is found. Repeatable.",
        flag="--reject-pattern",
        metavar="REGEX",
    )
    side: Side = param("both", "Where --reject-pattern looks.", flag="--reject-pattern-side")

    advice: ClassVar = {"pattern": "they match a --reject-pattern"}

    def __post_init__(self) -> None:
        super().__post_init__()
        for pattern in self.patterns:
            compiled(pattern)

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            if self.side in (side, "both"):
                yield from (_search(pattern, lines.texts, side) for pattern in self.patterns)


def _search(pattern: str, texts: list[str], side: Side) -> Verdict:
    found = list(map(bool, map(compiled(pattern).search, texts)))
    return Verdict("pattern", found, side, detail=lambda _: {"pattern": pattern})


@dataclass
class Markup(Filter):
    """Rejects a pair with a side that holds a tag of HTML, XML, BBCode or subtitles."""

    switch = "--reject-markup"
    advice: ClassVar = {"markup": "the text may be HTML; --replace '<[^<>]+>' removes the tags"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            yield Verdict("markup", lines.measure(_tagged), side)


def _tagged(block: Block) -> Mask:
    suspects = _may_have_tag(block)
    rows = np.flatnonzero(suspects).tolist()
    suspects[rows] = [bool(re.search(_TAG, block.line(row))) for row in rows]
    return suspects


@dataclass
class FewLetters(Filter):
    """Rejects a pair with a side that is mostly digits, punctuation or symbols."""

    min_letters: PerSide[float] = param(
        0.4,
        "Smallest share of letters among a side's characters, spaces aside.",
        flag="--min-letters",
        low=0,
        high=1,
    )

    limits: ClassVar = {"few_letters": "min_letters"}
    advice: ClassVar = {"few_letters": "they have a smaller share of letters than --min-letters"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        from corpusclean.quality.text import Text

        for side, lines, limit in zip(SIDES, batch.sides, per_side(self.min_letters), strict=True):
            text = Text(lines.tobytes())  # in which combining marks count as letters
            share = text.count(text.letters) / (text.sizes - lines.words + 1)
            yield Verdict("few_letters", share < limit, side, share, limit)


@dataclass
class Repetition(Filter):
    """Rejects a pair with a side that says the same word or phrase many times running."""

    max_repeats: int = param(
        3, "Most times in a row for a word or phrase.", flag="--max-repeats", low=1
    )

    limits: ClassVar = {"repetition": "max_repeats"}
    advice: ClassVar = {"repetition": "they repeat a phrase more often than --max-repeats"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            repeats = lines.measure(_repeats)
            yield Verdict("repetition", repeats > self.max_repeats, side, repeats, self.max_repeats)


def _repeats(block: Block) -> Ints:
    """For each line, the most copies of a phrase in a row. Words need not be spaced.

    Text that repeats equals itself shifted by the phrase's length, so each length is one pass.
    """
    from corpusclean.quality.text import Text

    text = Text(block.data)
    codes = np.where(text.letters, text.folded, text.codes)
    inside, letters_before = codes != LF, np.cumsum(np.append(0, text.letters))
    most = np.ones(len(block), np.int64)
    for period in range(2, _LONGEST_PHRASE + 1):
        same = (codes[period:] == codes[:-period]) & inside[period:]
        # Only runs of 8 or more matter: "www" and "banana" are words.
        for width in 1, 2, 4:
            same = same[:-width] & same[width:]
        edges = np.flatnonzero(np.diff(same, prepend=False, append=False))
        start, stop = edges[::2], edges[1::2] + 7
        # The last copy may lack the space or comma that follows the others.
        copies = 1 + (stop - start + min(period // 2, 2)) // period
        line = np.searchsorted(text.ends, start)
        counts = (letters_before[stop] > letters_before[start]) & (stop + period <= text.ends[line])
        np.maximum.at(most, line[counts], copies[counts])
    return most
