"""Faults that show in a sample's text. Each function marks the lines or pairs that have one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from corpusclean.stages.fixers.moses import signs_of_tokens
from corpusclean.text.lines import Array, Mask
from corpusclean.text.patterns import compiled

# Not the query in an address. Other scripts than Latin lose whole words.
LOST_LETTERS = r"\p{Latin}\?+\p{Ll}(?![\w-]*=)| \?\p{Ll}{2}(?![\w-]*=)|\?{2} \?{2}|\?{6}|\uFFFD"

_SENTENCE_WORDS = 4
_FEWEST = 20  # lines that can show a fault
_ENDS_SENTENCE = r"[\p{Sentence_Terminal}…།༎።៕။;][\s\p{Pe}\p{Pf}\p{Pi}\"']*$"
# These scripts have no full stop, or may leave it out.
_ENDS_OPEN = r"(?![\p{Thai}\p{Lao}\p{Tibetan}])[\p{L}\p{M}\p{N},，、]$"
_CUT_RATIO = 0.8  # of the length that the other side leads one to expect
_LEAST_USUAL_RATIO = 0.9


def _marked(values: Iterable[object]) -> Mask:
    return np.fromiter(map(bool, values), np.bool_)


def matching(pattern: str, texts: Sequence[str]) -> Mask:
    return _marked(map(compiled(pattern).search, texts))


def tokenized(texts: Sequence[str], language: str) -> Mask:
    """Some writers put a space before a mark, but then not before most of them."""
    signs = np.array([signs_of_tokens(text, language) for text in texts])
    is_tokenized: Mask = (signs > 0) & ((signs > 0).sum() > (signs < 0).sum() / 2)
    return is_tokenized


def lowercased(texts: Sequence[str]) -> Mask:
    """Only where nearly no sentence has a capital, in a script that starts sentences with one."""
    is_lower = _marked(text == text.lower() for text in texts)
    is_sentence = _marked(
        len(words := text.split()) >= _SENTENCE_WORDS
        and 2 * sum(word.lower().title() != word.lower() for word in words) > len(words)
        for text in texts
    )
    is_usual = is_sentence.sum() >= max(_FEWEST, len(texts) / 4)
    return is_lower if is_usual and is_lower[is_sentence].mean() > 0.9 else np.zeros_like(is_lower)


def truncated(texts: Sequence[str], others: Sequence[str]) -> Mask:
    """Lines that break off: well short of their partners, or at a length that many others have."""
    is_open, is_whole = matching(_ENDS_OPEN, texts), matching(_ENDS_SENTENCE, texts)
    is_cut = np.zeros(len(texts), np.bool_)

    partner_is_whole, ratios = matching(_ENDS_SENTENCE, others), _widths(texts) / _widths(others)
    are_whole, suspects = is_whole & partner_is_whole, is_open & partner_is_whole
    has_enough = are_whole.sum() >= max(_FEWEST, len(texts) / 10)
    usual = np.median(ratios[are_whole]) if has_enough else _LEAST_USUAL_RATIO
    if suspects.any() and np.median(ratios[suspects]) < _CUT_RATIO * usual:
        is_cut |= suspects

    chars = np.array(list(map(len, texts)))
    words = np.array([text.count(" ") + 1 for text in texts])
    sizes = np.array([len(text.encode()) for text in texts])
    for lengths, slack, least in (chars, 1, 30), (sizes, 2, 30), (words, 0, 5):
        limit = np.quantile(lengths, 0.99, method="lower")
        at_limit = lengths >= limit - slack
        if limit >= least and (~at_limit).any() and is_whole[~at_limit].mean() > 0.5:
            is_cut |= at_limit & is_open
    return is_cut


def _widths(texts: Sequence[str]) -> Array:
    """Lengths that compare across scripts: an East Asian character counts as three letters."""
    wide = compiled(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]").findall
    return np.array([len(text) + 2 * len(wide(text)) for text in texts])


def templated(texts: Sequence[str]) -> Mask:
    """Lines that consist mostly of phrases which many other lines have, whatever the numbers."""
    lines = [re.sub(r"\d+", "0", text).split() for text in texts]
    phrases = [list(zip(words, words[1:], words[2:], strict=False)) for words in lines]
    counts = Counter(phrase for of_line in phrases for phrase in set(of_line))
    many = max(_FEWEST, len(texts) / 50)
    stock = (
        {at + n for at, phrase in enumerate(of_line) if counts[phrase] >= many for n in range(3)}
        for of_line in phrases
    )
    return _marked(2 * len(fixed) > len(words) for fixed, words in zip(stock, lines, strict=True))
