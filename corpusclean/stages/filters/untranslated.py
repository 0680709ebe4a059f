"""Pairs whose target is the source again, or nearly."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.parameters import param
from corpusclean.stage import Filter, Verdict
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.lines import Array, Block
from corpusclean.text.patterns import compiled


@dataclass
class Untranslated(Filter):
    """Rejects a pair whose sides have the same words, or where one side holds the other."""

    max_copied: float = param(
        0.9,
        "Largest share of a pair's letters in words that both sides have.",
        flag="--max-copied",
        low=0,
        high=1,
    )

    needs_two_sides = True
    limits: ClassVar = {"untranslated": "max_copied"}
    advice: ClassVar = {
        "untranslated": "the sides may be the same text, or one may repeat the other"
    }

    def check(self, batch: Batch) -> Iterator[Verdict]:
        # Equal words have equal sizes and initials, which rules out most pairs in bulk.
        src, tgt = (lines.measure(_letter_counts) for lines in batch.sides)
        common, sizes = np.minimum(src, tgt).sum(axis=1), (src.sum(axis=1), tgt.sum(axis=1))
        possible = (2 * common >= self.max_copied * sum(sizes)) | (common == np.minimum(*sizes))
        copied = np.zeros(len(batch))
        copied[possible] = [copied_share(*pair) for pair in batch.take(possible)]
        yield Verdict("untranslated", copied > self.max_copied, "both", copied, self.max_copied)


def copied_share(src: str, tgt: str) -> float:
    """The share of the letters that are in common words. Without letters: whether they're equal.

    It is 1 if a side holds all of the other, as where a translation follows its original.
    """
    words = compiled(r"[\p{L}\p{M}]+").findall
    src_words, tgt_words = words(src.lower()), words(tgt.lower())
    joined = [f" {' '.join(side)} " for side in (src_words, tgt_words)]
    for text, inner, outer in (src, *joined), (tgt, *joined[::-1]):
        if inner in outer and _is_sentence(text):
            return 1
    letters = sum(map(len, src_words + tgt_words))
    common = (Counter(src_words) & Counter(tgt_words)).elements()
    return 2 * sum(map(len, common)) / letters if letters else float(src == tgt)


def _is_sentence(text: str) -> bool:
    """A name, a term or a line of code may well stand in its translation as it is."""
    words = compiled(r"(?<!\S)\p{L}[\p{L}\p{M}\p{P}]*+(?!\S)").findall(text)
    if len(words) > 1 and text.endswith(tuple(".!?")):
        return len(words) > 3 or not text.istitle()
    is_prose = len(words) > 3 and 2 * sum(not word[0].isupper() for word in words) > len(words)
    return is_prose or bool(compiled(f"[{UNSPACED_CLASS}]{{12}}|[。！？]$").search(text))


def _letter_counts(block: Block) -> Array:
    from corpusclean.quality.text import Text
    from corpusclean.quality.words import letters_by_word

    return letters_by_word(Text(block.data))
