"""A model that is ready for one corpus: learned from its sample or loaded, and told its noise."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from xxhash import xxh3_128

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.quality.embedding import similarities
from corpusclean.quality.kept import write_whole
from corpusclean.quality.model import ENOUGH, QualityModel, distinct
from corpusclean.quality.network import PARTS, Network, Noise, log_odds
from corpusclean.quality.noise import estimate, odds_of, sentences
from corpusclean.quality.storage import load_model, model_bytes
from corpusclean.text.lines import Array, Mask, concatenate
from corpusclean.version import __version__

Columns = dict[str, Array]
"""The score and its parts, as the scores file has them."""

_HARMLESS = 0.2  # a smaller share of noise is not worth learning again for
_SAME_NOISE = 0.1  # shards of one corpus differ by less, in the summed shares of the kinds
_DOUBT = 2.0  # in log odds, on either side of the limit


@dataclass(frozen=True)
class Scorer:
    model: QualityModel
    network: Network
    noise: Noise
    is_parallel: bool = True

    @classmethod
    def of(cls, model: QualityModel, network: Network, pairs: Batch) -> "Scorer":
        """For the corpus that these distinct pairs are drawn from."""
        noise, is_parallel = estimate(pairs, model, network)
        if model.noise and np.abs(model.noise.shares - noise.shares).sum() < _SAME_NOISE:
            noise = model.noise
        return cls(model, network, noise, is_parallel)

    def columns(self, batch: Batch) -> Columns:
        return self.noise.score_and_parts(odds_of(batch, self.model, self.network))

    def revised(self, score: Array, batch: Batch, encoder: str, near: float | None) -> Columns:
        """By the sides' embeddings: those of every pair, or only of those `near` a limit."""
        rows = np.arange(len(batch)) if near is None else np.flatnonzero(in_doubt(score, near))
        score, similarity = score.copy(), np.full(len(batch), np.nan)
        similarity[rows] = similarities(encoder, list(batch.take(rows)))
        score[rows] = self.network.with_similarity(score[rows], similarity[rows])
        return {"score": score, "similarity": similarity}

    def model_file(self, languages: tuple[str, str]) -> bytes:
        return model_bytes(replace(self.model, noise=self.noise), languages)


def learn(sample: Batch, neighbours: Batch, network: Network) -> Scorer:
    """A noisy corpus is learned again, from the pairs that look good."""
    pairs = learned_from = distinct(sample)
    # A word list must not be judged by the senses that its words have in other corpora.
    if borrows := len(neighbours) > 0 and 2 * sentences(sample).sum() > len(sample):
        sides = map(concatenate, zip(sample.sides, neighbours.sides, strict=True))
        learned_from = distinct(Batch.of_lines(*sides))
    model = QualityModel.learn(learned_from)
    first = Scorer.of(model, network, learned_from)
    if first.noise.share > _HARMLESS:
        looks_good = first.columns(learned_from)["score"] >= first.noise.limit
        if np.count_nonzero(looks_good) >= ENOUGH / 2:
            model = QualityModel.learn(learned_from.take(looks_good))
    if borrows and len(sample) >= ENOUGH / 5:
        model = model.adapted_to(pairs)
    return Scorer.of(model, network, pairs) if borrows or model is not first.model else first


def recalled_or_learned(
    sample: Batch, neighbours: Batch, network: Network, folder: Callable[[str], str | None]
) -> Scorer:
    """What is learned is kept for the next build."""
    digest = xxh3_128(repr((__version__, len(sample))).encode() + network.output.tobytes())
    for lines in *sample.sides, *neighbours.sides:
        digest.update(lines.tobytes())
    if (place := folder(f"score-model-{digest.hexdigest()}")) is None:
        return learn(sample, neighbours, network)
    with suppress(InputError):  # it is not there yet, or fails the zip's checksums
        model, _ = load_model(os.path.join(place, "model.npz"))
        if model.noise:
            return Scorer(model, network, model.noise)
        return Scorer.of(model, network, distinct(sample))
    scorer = learn(sample, neighbours, network)
    # The file cannot say that the sides are not parallel, so then the next build finds that again.
    model = replace(scorer.model, noise=scorer.noise if scorer.is_parallel else None)
    write_whole(place, "model.npz", model_bytes(model, ("", "")))
    return scorer


def weakest_part(columns: Columns, row: int) -> dict[str, str]:
    return {"weakest": min(PARTS, key=lambda part: columns[part][row])}


def in_doubt(score: Array, limit: float) -> Mask:
    """Which scores are near enough to the limit for an embedding to carry them across."""
    near: Mask = np.abs(log_odds(score) - log_odds(np.array(limit))) < _DOUBT
    return near
