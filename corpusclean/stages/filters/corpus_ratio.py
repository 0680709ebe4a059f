"""A limit on the ratio of lengths, centred on what is usual for the language pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.parameters import param
from corpusclean.stage import Context, Filter, Verdict
from corpusclean.text.lines import Array

_FEWEST = 10  # pairs for a median that means something
_PADDING = 10  # characters; short lines vary more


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
