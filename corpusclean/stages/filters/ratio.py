"""Limits on how much longer one side is than the other: outright, or than is usual."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.parameters import param
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Remarks, Verdict
from corpusclean.text.lines import Array, Lines
from corpusclean.text.scans import unspaced_words

_BINS_PER_DOUBLING = 4
_DOUBLINGS = 6  # the histogram runs from 1/64 to 64

_FEWEST = 10  # pairs for a median that means something
_PADDING = 10  # characters; short lines vary more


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


@dataclass
class CorpusRatio(Filter):
    """Rejects a pair whose ratio of characters is far from the median of the corpus."""

    max_deviation: float = param(
        2.0,
        "Largest factor between a pair's length ratio and the corpus's own.",
        flag="--max-ratio-deviation",
        low=1,
    )

    by_language = True
    needs_two_sides = True
    limits: ClassVar = {"unusual_ratio": "max_deviation"}
    advice: ClassVar = {
        "unusual_ratio": "their ratios are further from the usual than --max-ratio-deviation"
    }

    @property
    def sample_size(self) -> int:
        return 5000

    def prepare(self, context: Context) -> None:
        sample = context.sample
        self._usual: float | None = None
        if len(sample) >= _FEWEST:
            self._usual = float(np.median(sample.src.chars / sample.tgt.chars))
        else:
            context.note(f"corpus_ratio was skipped: it needs {_FEWEST} pairs to learn from")

    def check(self, batch: Batch) -> Iterator[Verdict]:
        if self._usual:
            factor = _factor(batch.src.chars / self._usual**0.5, batch.tgt.chars * self._usual**0.5)
            limit = self.max_deviation
            yield Verdict("unusual_ratio", factor > limit, "both", factor, limit)


def _factor(src: Array, tgt: Array) -> Array:
    factor: Array = (np.maximum(src, tgt) + _PADDING) / (np.minimum(src, tgt) + _PADDING)
    return factor
