"""The sentences that a corpus may have taken from a paragraph, in any script."""

import re
from collections.abc import Iterator
from itertools import pairwise

_CLOSERS = r"""["'’”“»«)\]」』）】》]{0,4}"""
_THAI_OR_LAO = "\u0e01-\u0eff"
_GAP = re.compile(
    rf"[.!?;:…\u037e؟۔।॥։]{_CLOSERS}(?: [»”])?\s|[。！？；｡።፧။។៕།]++{_CLOSERS}\s?|\r|\\n"
    rf"|(?<=[{_THAI_OR_LAO}]) |[!?](?=[\u3040-\u9fff])"
)
# After a short word or a number, a full stop may be that of an abbreviation or an ordinal.
_DOUBTFUL = re.compile(rf"(?:(?<![^\W\d])[^\W\d]{{0,4}}\.|[;:；{_THAI_OR_LAO}།])\s?\Z")
_MOST_SENTENCES, _MOST_PIECES = 2, 10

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
    ends = [gap.end() for gap in _GAP.finditer(paragraph) if gap.end() < len(paragraph)]
    if not ends:
        return
    spans = list(pairwise([0, *ends, len(paragraph)]))
    is_sure = [
        not (
            _DOUBTFUL.search(paragraph, max(start, end - 8), end)
            or paragraph[end : end + 1].islower()
        )
        for start, end in spans
    ]
    for first, (start, _) in enumerate(spans):
        sentences = 0
        for last in range(first, min(first + _MOST_PIECES, len(spans))):
            part = paragraph[start : spans[last][1]]
            if len(part) < len(paragraph) and _is_distinctive(part):
                yield part.replace("\\n", " ")
            sentences += is_sure[last]
            if sentences == _MOST_SENTENCES:
                break


def _is_distinctive(part: str) -> bool:
    """An ideograph counts as three letters, and a sign for a syllable as two."""
    words = _NO_LETTER.sub(" ", part[: 10 * MIN_LETTERS]).split()
    letters = "".join(words)
    if len(letters) >= MIN_LETTERS or sum(len(word) > 1 for word in words) >= MIN_WORDS:
        return True
    more = 2 * len(_IDEOGRAPH.findall(letters)) + len(_SYLLABLE.findall(letters))
    return len(letters) + more >= MIN_LETTERS
