"""The measurements that the score is made of. Each gives a number for every pair."""

import numpy as np

from corpusclean.quality.characters import Kind
from corpusclean.quality.lexicon import Explained, Lexicon
from corpusclean.quality.spelling import Spelling, overlap
from corpusclean.quality.text import Text, Words
from corpusclean.text.lines import Array, Mask

Evidence = dict[str, Array]

_CONVINCING = 0.3  # a link this strong accounts for a name
_MOJIBAKE_LEADS = [ord(char) for char in "ÂÃÄÅÎÏÐÑ"]
_ACUTE_CAPITALS = [ord(char) for char in "ÁÉÍÓÚ"]  # Irish has them inside words: "na hÉireann"


def learned_evidence(src: Text, tgt: Text, lexicon: Lexicon, spelling: Spelling) -> Evidence:
    """Measurements with a row for each side, which mean little until compared with the corpus's."""
    in_sample = lexicon.recognize(src.words, tgt.words)
    explained = lexicon.explain(src.words, tgt.words, in_sample)
    sides = []
    for side, text in enumerate((src, tgt)):
        belonging, commonness = spelling.measure(text, side, in_sample)
        letters = {"own_spelling": belonging, "common_spelling": commonness}
        sides.append(_word_evidence(text.words, explained[side]) | letters)
    return {name: np.stack([side[name] for side in sides]) for name in sides[0]}


def _word_evidence(words: Words, known: Explained) -> Evidence:
    changed = ~known.copied
    expected = known.usual_strength * changed
    found_total, expected_total = words.total(known.strength), words.total(expected)
    surplus = np.log((found_total + 0.5) / (expected_total + 0.5))
    accounted_for = np.maximum(known.strength, known.copied)
    names = words.capitalized & (words.position > 0)
    return {
        "translated": found_total / (words.counts + 1),
        "translatable": expected_total / (words.counts + 1),
        "as_expected": surplus * np.sqrt(words.counts) / 4,
        "covered": words.total(accounted_for * words.size) / (words.total(words.size) + 4),
        "lost_names": np.log1p(words.total(names & (accounted_for < _CONVINCING))),
        "lost_copies": words.share(known.usually_copied * changed),
        "untranslated": words.share(known.usual_strength * known.copied),
        "unknown_words": words.share(changed & (known.here == 0)),
        "own_words": words.share(changed * np.log((known.here + 1) / (known.there + 1))),
        "capitalized": words.share(words.capitalized),
    }


def surface_evidence(src: Text, tgt: Text) -> Evidence:
    """Measurements of the pair that need nothing learned."""
    sides = src, tgt
    size = src.sizes + tgt.sizes + 1
    src_digits, tgt_digits = map(_digit_counts, sides)
    lost = np.maximum(src_digits - tgt_digits, 0).sum(axis=1)
    added = np.maximum(tgt_digits - src_digits, 0).sum(axis=1)
    src_stops, tgt_stops = (text.count(text.where(Kind.STOP)) for text in sides)
    shared = overlap(src, tgt)
    return {
        "shortness": 10 / np.sqrt(size + 10),
        "digits": (src_digits + tgt_digits).sum(axis=1) / size * 10,
        "digits_replaced": (lost > 0) & (added > 0),
        "digits_differing": np.sqrt((lost + added) / size),
        "stops_agree": (src_stops == tgt_stops) & (src_stops > 0),
        "sentences_differ": np.minimum(np.abs(_breaks(src) - _breaks(tgt)), 2),
        "commas": sum(text.count(text.codes == ord(",")) for text in sides) / size * 10,
        "capitals": np.maximum(*(text.words.share(text.words.capitalized) for text in sides)),
        "shared_spelling": np.sqrt(shared),
        "same_spelling": shared**2,
        "garbled": src.count(_garbled(src)) + tgt.count(_garbled(tgt)) > 0,
    }


def _digit_counts(text: Text) -> Array:
    """How often each line has each digit from 1 to 9, in any script.

    Separators, the order of a date and zeros (05 and 5; 100,000 and 10万) vary by language.
    """
    offsets = np.flatnonzero(text.where(Kind.DIGIT))
    return text.histogram(offsets, text.folded[offsets], 16)[:, 1:10]  # "0" is 0x30


def _breaks(text: Text) -> Array:
    """How many times a stop, a space and a capital follow each other in each line."""
    found = text.where(Kind.STOP)
    found[:-2] &= (text.codes[1:-1] == ord(" ")) & text.where(Kind.UPPER)[2:]
    found[-2:] = False
    return text.count(found)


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
