"""Measurements of a pair's characters: its numbers, its signs and its shape."""

import numpy as np

from corpusclean.quality.spelling import overlap
from corpusclean.quality.text import Kind, Text
from corpusclean.quality.words import opens_run
from corpusclean.text.lines import Array, Mask

Evidence = dict[str, Array]
"""Measurements by name. Each has a number for each pair, or a row of them for each side."""

_MOJIBAKE_LEADS = [ord(char) for char in "ÂÃÄÅÎÏÐÑ"]
_ACUTE_CAPITALS = [ord(char) for char in "ÁÉÍÓÚ"]  # Irish has them inside words: "na hÉireann"
_SHAN_DIGITS = 0x109  # U+1090 and on; Burmese in the Zawgyi encoding uses them as letters
_HOURS, _NUMBER_BINS = 12, 32


def stacked(src: Evidence, tgt: Evidence) -> Evidence:
    return {name: np.stack([src[name], tgt[name]]) for name in src}


def surface_evidence(src: Text, tgt: Text) -> Evidence:
    """What can be measured with nothing learned."""
    evidence = stacked(_shape(src), _shape(tgt))
    shared = overlap(src, tgt)
    letters = evidence.pop("has_letters")
    evidence["only_signs"] = ~evidence.pop("has_digits") & ~letters & letters[::-1]
    return (
        evidence
        | _number_evidence(src, tgt)
        | {
            "sentences_differ": np.minimum(np.abs(np.subtract(*evidence["sentences"] ** 2)), 2),
            "shared_spelling": np.sqrt(shared),
            "same_spelling": shared**2,
        }
    )


def length_evidence(src: Text, tgt: Text, usual_log_ratio: float) -> Evidence:
    left, right = src.sizes / np.exp(usual_log_ratio / 2), tgt.sizes * np.exp(usual_log_ratio / 2)
    gap = log_ratio(left, right).clip(-1.5, 1.5)
    return {
        "longer": np.stack([gap, -gap]),
        "length_ratio": np.sqrt(np.abs(gap)),
        "length_gap": np.log1p(np.abs(left - right) / np.sqrt(left + right + 10)),
    }


def log_ratio(src_chars: Array, tgt_chars: Array) -> Array:
    """Drawn towards 0 for short lines, which vary more."""
    ratio: Array = np.log((src_chars + 5) / (tgt_chars + 5))
    return ratio


def _shape(text: Text) -> Evidence:
    letters = text.count(text.letters)
    return {
        "characters": np.log(text.sizes + 2),
        "has_letters": letters > 0,
        "has_digits": text.count(text.where(Kind.DIGIT)) > 0,
        "letters": (letters + 1) / (text.sizes + 1),
        "capitals": text.count(text.where(Kind.UPPER)) / (letters + 2),
        "sentences": np.sqrt(_breaks(text)),
        "garbled": np.minimum(text.count(_garbled(text)), 2),
        "lost_letter": _lost_letter(text),
    }


def _number_evidence(src: Text, tgt: Text) -> Evidence:
    digits, numbers = (np.stack(sides) for sides in zip(_numbers(src), _numbers(tgt), strict=True))
    lost_digits = np.maximum(digits - digits[::-1], 0).sum(axis=1)
    lost = np.maximum(numbers - numbers[::-1], 0)
    small, large = lost[:, :_HOURS].sum(axis=1), lost[:, _HOURS:].sum(axis=1)
    # Either count alone would take "1,000" and "1000", or "9 pm" and "21 Uhr", to differ.
    lost_digits *= (small + large).any(axis=0)
    differ = lost_digits.any(axis=0)
    size = src.sizes + tgt.sizes + 1
    return {
        "digits": digits.sum(axis=(0, 1)) / size,
        "digits_shared": np.log1p(np.minimum(*digits).sum(axis=0)),
        "digits_lost": np.sqrt(lost_digits),
        "digits_differing": np.sqrt(lost_digits.sum(axis=0) / size),
        "digits_replaced": lost_digits.all(axis=0),
        "small_numbers_lost": np.sqrt(small * differ),  # these are often spelt out
        "large_numbers_lost": np.sqrt(large * differ),
    }


def _numbers(text: Text) -> tuple[Array, Array]:
    """By value and line: how many digits from 1 to 9, in any script, and how many numbers.

    Separators, the order of a date and zeros (05 and 5; 100,000 and 10万) vary by language. Numbers
    up to 24 are read as on a clock's face, and the larger ones are hashed.
    """
    at = np.flatnonzero(text.where(Kind.DIGIT))
    at = at[text.codes[at] >> 4 != _SHAN_DIGITS]
    digit = text.folded[at].astype(np.int64) - ord("0")
    first = np.flatnonzero(opens_run(at - np.arange(len(at))))
    size, value = np.diff(first, append=len(at)), np.zeros(len(first), np.int64)
    for place in range(4):
        value = np.where(place < size, 10 * value + digit.take(first + place, mode="clip"), value)
    bins = np.where(value <= 24, value % _HOURS, _HOURS + value % (_NUMBER_BINS - _HOURS - 1))
    numbers = text.histogram(at[first[value > 0]], bins[value > 0], _NUMBER_BINS)
    return text.histogram(at, digit, 10)[1:], numbers


def _breaks(text: Text) -> Array:
    """How many times a stop, a space and a capital follow each other in each line."""
    found = text.where(Kind.STOP)
    found[:-2] &= (text.codes[1:-1] == ord(" ")) & text.where(Kind.UPPER)[2:]
    found[-2:] = False
    return text.count(found)


def _lost_letter(text: Text) -> Mask:
    """Which lines have U+FFFD in a word, where a decoder gave up on a letter."""
    at = np.flatnonzero(text.codes == 0xFFFD)
    lost = np.zeros(len(text), np.bool_)
    lost[text.line_of(at[text.letters[at - 1] | text.letters[at + 1]])] = True
    return lost


def _garbled(text: Text) -> Mask:
    """The marks of a wrong code page, as in "Ã©cole", "V¹etky" and "kÃ"."""
    odd = np.flatnonzero((text.codes > 127) & (text.codes < 0x300) | text.where(Kind.GARBLE))
    code, before, kind, after = text.codes[odd], *(text.kinds[odd + step] for step in (-1, 0, 1))
    sign_follows = (after < Kind.DIGIT.value) & ((text.codes[odd + 1] > 127) | (code == ord("Ã")))
    found = np.zeros(len(text.codes), np.bool_)
    found[odd] = (
        np.isin(code, _MOJIBAKE_LEADS) & sign_follows & (before != Kind.UPPER.value)
        | (kind == Kind.GARBLE.value) & (after > Kind.MARK.value)
        | (kind == Kind.UPPER.value)
        & (before == Kind.LOWER.value)
        & ~np.isin(code, _ACUTE_CAPITALS)
    )
    return found
