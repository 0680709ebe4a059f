"""Which pairs are tokenised for the sake of statistics alone."""

import numpy as np

from corpusclean.batch import Batch, scramble
from corpusclean.text.lines import Ints

# Tokenising a pair costs more than ten times all else that befalls it.
_THINNING = 8


def token_sample_weights(batch: Batch) -> Ints:
    """`batch.sample_weights()`, with a smaller sample of the pairs that are not all measured."""
    weights = batch.sample_weights()
    rows = np.flatnonzero(weights > 1)
    # The high bits, as the low ones drew the larger sample.
    weights[rows] *= _THINNING * (scramble(batch.positions[rows]) < 2**64 // _THINNING)
    return weights
