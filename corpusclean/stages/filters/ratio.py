"""A limit on how much longer one side is than the other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.parameters import param
from corpusclean.report.tally import Tally
from corpusclean.stage import Filter, Remarks, Verdict
from corpusclean.text.lines import Array, Lines
from corpusclean.text.scans import unspaced_words

_BINS_PER_DOUBLING = 4
_DOUBLINGS = 6  # the histogram runs from 1/64 to 64


def word_equivalents(lines: Lines) -> Array:
    """Each line's words, or if it is more, the words that its unspaced characters amount to."""
    return np.maximum(lines.words, lines.measure(unspaced_words))


@dataclass
class Ratio(Filter):
    """Rejects a pair with many times more words on one side than on the other."""

    max_ratio: float = param(
        9.0, "Most words on one side for each on the other.", flag="--max-ratio", low=1
    )

    needs_two_sides = True
    limits: ClassVar = {"ratio": "max_ratio"}
    advice: ClassVar = {"ratio": "their sides differ in length by more than --max-ratio"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        src, tgt = map(word_equivalents, batch.sides)
        doublings = np.log2(tgt / src).clip(-_DOUBLINGS, _DOUBLINGS) + _DOUBLINGS
        batch.record("ratio", np.rint(doublings * _BINS_PER_DOUBLING).astype(np.int64))
        # Divide, as Moses does: 29 / 25 is not above 1.16, but 29 is above 1.16 * 25.
        ratio = np.maximum(src, tgt) / np.minimum(src, tgt)
        yield Verdict("ratio", ratio > self.max_ratio, "both", ratio, self.max_ratio)

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        histogram = [
            [round(2 ** (bin_ / _BINS_PER_DOUBLING - _DOUBLINGS), 4), measured, kept]
            for bin_, measured, kept in tally.histogram("ratio").bins()
        ]
        return {"ratio": {"max_ratio": self.max_ratio, "histogram": histogram}}
