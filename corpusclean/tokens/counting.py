"""Counting tokens, with no more tokenising than a verdict needs."""

from collections.abc import Sequence

import numpy as np

from corpusclean.batch import Batch, scramble
from corpusclean.text.lines import Ints, Lines
from corpusclean.tokens.tokenizers.base import Tokenizer

# Tokenising a pair costs more than ten times all else that befalls it.
_THINNING = 8


class Count:
    """For each pair, the tokens in its lines of some texts, and a fixed number more."""

    def __init__(self, texts: Sequence[tuple[Tokenizer, Lines]], added: int = 0) -> None:
        self._texts, self._added = texts, added
        self.is_exact = all(tokenizer.bounds_are_exact for tokenizer, _ in texts)
        fewest, most = zip(*(tokenizer.bounds(lines) for tokenizer, lines in texts), strict=True)
        self.fewest: Ints = sum(fewest[1:], fewest[0] + added)
        self.most: Ints = self.fewest if self.is_exact else sum(most[1:], most[0] + added)

    def exact_at(self, rows: Ints) -> Ints:
        """The count for these pairs, and for the others its lower bound."""
        lengths = [tokenizer.lengths(lines.take(rows)) for tokenizer, lines in self._texts]
        counted = self.fewest.copy()
        counted[rows] = np.sum(lengths, axis=0) + self._added
        return counted


def token_sample_weights(batch: Batch) -> Ints:
    """As `batch.sample_weights()`, but fewer pairs are tokenised for statistics alone."""
    weights = batch.sample_weights()
    rows = np.flatnonzero(weights > 1)
    # The high bits, as the low ones drew the larger sample.
    weights[rows] *= _THINNING * (scramble(batch.positions[rows]) < 2**64 // _THINNING)
    return weights
