"""Learns a model from the pairs that look good, and keeps it for the next build."""

import os
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from xxhash import xxh3_128

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.quality.kept import write_whole
from corpusclean.quality.model import ENOUGH, QualityModel, distinct
from corpusclean.quality.network import Network
from corpusclean.quality.noise import estimate, odds_of, sentences
from corpusclean.quality.storage import load_model, model_bytes
from corpusclean.text.lines import concatenate
from corpusclean.version import __version__

_HARMLESS = 0.2  # a smaller share of noise is not worth learning again for


def learn(sample: Batch, neighbours: Batch, network: Network) -> QualityModel:
    # A word list must not be judged by the senses that its words have in other corpora.
    borrows = len(neighbours) > 0 and 2 * sentences(sample).sum() > len(sample)
    sides = (concatenate(both) for both in zip(sample.sides, neighbours.sides, strict=True))
    pairs = distinct(Batch.of_lines(*sides) if borrows else sample)
    model = QualityModel.learn(pairs)
    if (noise := estimate(pairs, model, network).noise).share > _HARMLESS:
        score = noise.score_and_parts(odds_of(pairs, model, network))["score"]
        if np.count_nonzero(score >= noise.limit) >= ENOUGH / 2:
            model = QualityModel.learn(pairs.take(score >= noise.limit))
    return model.adapted_to(distinct(sample)) if borrows and len(sample) >= ENOUGH / 5 else model


def recalled_or_learned(
    sample: Batch, neighbours: Batch, network: Network, folder: Callable[[str], str | None]
) -> QualityModel:
    digest = xxh3_128(repr((__version__, len(sample))).encode() + network.output.tobytes())
    for lines in *sample.sides, *neighbours.sides:
        digest.update(lines.tobytes())
    if (place := folder(f"score-model-{digest.hexdigest()}")) is None:
        return learn(sample, neighbours, network)
    with suppress(InputError):  # it is not there yet, or fails the zip's checksums
        return load_model(os.path.join(place, "model.npz"))[0]
    model = learn(sample, neighbours, network)
    write_whole(place, "model.npz", model_bytes(model, ("", "")))
    return model
