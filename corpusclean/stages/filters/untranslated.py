"""Pairs whose target is the source again, or nearly."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.parameters import param
from corpusclean.stage import Filter, Verdict
from corpusclean.text.lines import Array, Block
from corpusclean.text.patterns import compiled


@dataclass
class Untranslated(Filter):
    """Rejects a pair whose sides have the same words, whatever their case, numbers and marks."""

    max_copied: float = param(
        0.9,
        "Largest share of a pair's letters in words that both sides have.",
        flag="--max-copied",
        low=0,
        high=1,
    )

    needs_two_sides = True
    limits: ClassVar = {"untranslated": "max_copied"}
    advice: ClassVar = {"untranslated": "the two sides may be the same file, or the same column"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        # Equal words have equal sizes and initials, which rules out most pairs in bulk.
        src, tgt = (lines.measure(_letter_counts) for lines in batch.sides)
        possible = 2 * np.minimum(src, tgt).sum(axis=1) >= self.max_copied * (src + tgt).sum(axis=1)
        copied = np.zeros(len(batch))
        copied[possible] = [copied_share(*pair) for pair in batch.take(possible)]
        yield Verdict("untranslated", copied > self.max_copied, "both", copied, self.max_copied)


def copied_share(src: str, tgt: str) -> float:
    """The share of the letters that are in common words. Without letters: whether they're equal."""
    words = compiled(r"[\p{L}\p{M}]+").findall
    src_words, tgt_words = words(src.lower()), words(tgt.lower())
    letters = sum(map(len, src_words + tgt_words))
    common = (Counter(src_words) & Counter(tgt_words)).elements()
    return 2 * sum(map(len, common)) / letters if letters else float(src == tgt)


def _letter_counts(block: Block) -> Array:
    from corpusclean.quality.text import Text
    from corpusclean.quality.words import letters_by_word

    return letters_by_word(Text(block.data))
