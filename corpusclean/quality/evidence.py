"""Measurements of one side's words, by what the sample taught of them."""

import numpy as np

from corpusclean.quality.lexicon import Explained
from corpusclean.quality.spelling import Spelt
from corpusclean.quality.surface import Evidence
from corpusclean.quality.text import Kind
from corpusclean.quality.words import Words

RELATIVE = (
    *("translated", "translatable", "as_expected", "covered", "lost_names", "lost_copies"),
    *("untranslated", "unknown_words", "own_words", "capitalized", "own_spelling"),
    "common_spelling",
)
"""The measurements that are also compared with what is typical of the corpus."""

_CONVINCING = 0.3  # a link this strong accounts for a name


def word_evidence(words: Words, known: Explained, spelt: Spelt, lines: int) -> Evidence:
    """`lines` is the size of the sample."""
    return _translation(words, known, lines) | _language(words, known, spelt)


def _translation(words: Words, known: Explained, lines: int) -> Evidence:
    """How well the other side accounts for the words, and where in the line it fails to."""
    changed, size = ~known.copied, words.size.astype(np.float32)
    expected = known.usual_strength * changed
    found_total, expected_total = words.total(known.strength), words.total(expected)
    surplus = np.log((found_total + 0.5) / (expected_total + 0.5))
    accounted_for = np.maximum(known.strength, known.copied)
    lost_names = words.capitalized & (words.position > 0) & (accounted_for < _CONVINCING)
    missing = np.maximum(expected, 0.15) - np.minimum(accounted_for, 0.6)
    place, missed = words.place, np.maximum(expected - known.strength, 0) * expected
    # Any two sentences share their common words, so a link counts by how rare it is by chance.
    rarity = np.log((lines + 2) / (known.here + 2))
    telling = accounted_for**2 * rarity
    telling_total = words.total(telling)
    return {
        "words": np.log1p(words.counts),
        "translated": found_total / (words.counts + 1),
        "translatable": expected_total / (words.counts + 1),
        "as_expected": surplus * np.sqrt(words.counts) / 4,
        "covered": words.total(accounted_for * size) / (words.total(size) + 4),
        "links_found": np.sqrt(found_total),
        "links_expected": np.sqrt(expected_total),
        "links_strong": np.sqrt(words.total(known.strength**2 * known.strength)),
        "links_missed": np.sqrt(words.total(missed)),
        "rare_links": np.sqrt(words.total(telling * changed)),
        "rare_links_missed": np.sqrt(words.total(missed * rarity)),
        "rare_share": telling_total / (words.total(rarity) + 4),
        "links_late": words.total(telling * (place - 0.5)) / (telling_total + 2),
        "lost_names": np.log1p(words.total(lost_names)),
        "lost_rare_names": np.sqrt(words.total(lost_names & (known.here < 2))),
        "lost_copies": words.share(known.usually_copied * changed),
        "lost_head": words.total(missing * (place < 0.3)) / np.sqrt(words.counts + 1),
        "lost_tail": words.total(missing * (place > 0.7)) / np.sqrt(words.counts + 1),
    }


def _language(words: Words, known: Explained, spelt: Spelt) -> Evidence:
    """Whether the words belong to this side of the corpus."""
    changed, plain = ~known.copied, words.kind == Kind.LOWER.value
    native = np.log((known.here + 1) / (known.there + 1))
    spelt_out = words.kind != Kind.IDEOGRAPH.value  # Chinese and Japanese share these by right
    foreign, copied = np.maximum(-spelt.word_belonging, 0) * spelt_out, known.copied & spelt_out
    copies = words.total(copied)
    return {
        "untranslated": words.share(known.usual_strength * copied),
        "unknown_words": words.share(changed & (known.here == 0)),
        "own_words": words.share(changed * native),
        "capitalized": words.share(words.capitalized),
        "own_spelling": spelt.belonging,
        "common_spelling": spelt.commonness,
        "copies": np.sqrt(copies),
        "plain_copies": np.sqrt(words.total(known.copied & plain & (words.size > 2))),
        "copies_own_spelling": words.total(spelt.word_belonging * copied) / (copies + 1),
        "foreign_words": np.sqrt(words.total(foreign * changed)),
        "foreign_plain_words": np.sqrt(words.total(foreign * plain)),
    }
