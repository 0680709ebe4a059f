"""The sentences that a corpus may have taken from a paragraph, in any script."""

import re
from collections.abc import Iterator
from itertools import pairwise

_CLOSERS = r"""["'’”“»«)\]」』）】》]{0,4}"""
_STOPS, _UNSPACED_STOPS = ".!?…\u037e؟۔।॥։", "。！？｡።፧။។៕"
_ENDS_AT_A_SPACE = "\u0e01-\u0fda"  # Thai, Lao and often Tibetan
_GAP = re.compile(
    rf"(?P<stop>[{_STOPS}]{_CLOSERS}(?:(?: [»”])?\s|(?=[\u3040-\u9fff]))"
    rf"|(?:[{_UNSPACED_STOPS}]++|፡፡){_CLOSERS}\s?|\r|\\n)"
    rf"|(?<=[;:{_ENDS_AT_A_SPACE}]) | (?=[{_ENDS_AT_A_SPACE}])|；|།++ ?"
)
# This is much faster, and rules out most single sentences.
_MAY_HAVE_GAP = re.compile(rf"[{_STOPS}{_UNSPACED_STOPS};:；፡{_ENDS_AT_A_SPACE}\r\\].")
_MAY_BE_ABBREVIATION = re.compile(r"(?<![^\W\d])[^\W\d]{0,4}\.\s\Z")  # or an ordinal
_MOST_SENTENCES, _MOST_PIECES = 2, 20

MIN_WORDS, MIN_LETTERS = 5, 20
"""A part with fewer of both is a phrase that any text may have."""
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")
_SYLLABLE = re.compile("[\u1200-\u135a\u3041-\u30fa\uac00-\ud7a3]")
_NO_LETTER = re.compile(r"[\s!-/:-@\[-`{-~\u00a1-\u00bf\u2000-\u206f\u3000-\u303f\uff01-\uff0f]+")


def sentences_of(paragraph: str) -> Iterator[str]:
    """Each sentence and each two in a row, unless too short or all of the paragraph.

    Where a sentence may or may not end, both readings are given. So no list of abbreviations is
    needed, and a wrong reading costs only a fingerprint that nothing matches.
    """
    if not _MAY_HAVE_GAP.search(paragraph):
        return
    gaps = [gap for gap in _GAP.finditer(paragraph) if gap.end() < len(paragraph)]
    spans = list(pairwise([0, *(gap.end() for gap in gaps), len(paragraph)]))
    is_sure = [*map(_ends_a_sentence, gaps), True]
    for first, (start, _) in enumerate(spans):
        sentences = 0
        for last in range(first, min(first + _MOST_PIECES, len(spans))):
            part = paragraph[start : spans[last][1]]
            if len(part) < len(paragraph) and _is_distinctive(part):
                yield part.replace("\\n", " ")
            sentences += is_sure[last]
            if sentences == _MOST_SENTENCES:
                break


def _ends_a_sentence(gap: re.Match[str]) -> bool:
    text, end = gap.string, gap.end()
    is_doubtful = text[end].islower() or _MAY_BE_ABBREVIATION.search(text, max(0, end - 8), end)
    return bool(gap["stop"]) and not is_doubtful


def _is_distinctive(part: str) -> bool:
    """An ideograph counts as three letters, and a sign for a syllable as two."""
    words = _NO_LETTER.sub(" ", part[: 10 * MIN_LETTERS]).split()
    letters = "".join(words)
    if len(letters) >= MIN_LETTERS or sum(len(word) > 1 for word in words) >= MIN_WORDS:
        return True
    more = 2 * len(_IDEOGRAPH.findall(letters)) + len(_SYLLABLE.findall(letters))
    return len(letters) + more >= MIN_LETTERS
