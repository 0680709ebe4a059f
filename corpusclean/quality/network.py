"""Turns evidence into the odds of each kind of noise, with a network from `scripts/fit_score.py`.

It has one hidden layer, which reads each pair in both directions, so that the score is the same
whichever side is the source.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from corpusclean.quality.surface import Evidence
from corpusclean.text.lines import Array

PATH = Path(__file__).with_name("weights.json")
KINDS = ("stranger", "neighbour", "foreign", "partial", "subtle")
"""The target is any other's; or that of a nearby pair of like length. A side is in the wrong
language; or stops short or adds a sentence; or differs as the judged misalignments of crawls do."""

PARTS = {
    "translation": ("stranger", "neighbour"),
    "language": ("foreign",),
    "agreement": ("partial", "subtle"),
}

VETOES = {"only_signs": "stranger", "lost_letter": "foreign"}
"""Faults that need no weighing, and the kind that each is."""

_CERTAIN = 60  # log odds

# A matrix product rounds in an order that depends on the batch. On these grids, nothing is rounded.
WEIGHT_GRID, _INPUT_GRID = 512, 64
_LARGEST_INPUT = 8  # standard deviations


@dataclass(frozen=True)
class Network:
    inputs: dict[str, list[float]]
    """For each measurement, its mean and its deviation in the fitting data."""
    common: Array
    """From each measurement's mean over the sides, and a bias, to the hidden units."""
    contrast: Array
    """From half the difference between the sides, where a measurement has sides."""
    output: Array
    """From the hidden units, and a bias, to the kinds."""
    embedding: list[float]
    """A bias, and the weights of the score's log odds and of the embeddings' cosine."""

    @classmethod
    def of_json(cls, stored: dict[str, Any]) -> Self:
        layers = {
            name: np.array(stored[name], np.float32) / WEIGHT_GRID
            for name in ("common", "contrast", "output")
        }
        return cls(stored["inputs"], embedding=stored["embedding"], **layers)

    def odds(self, evidence: Evidence) -> Array:
        """By kind and pair: the log of how much likelier its evidence is in such noise than in
        a good pair. How common the kind is in the corpus plays no part yet."""
        means, differences = standardized(evidence, self.inputs)
        common, contrast = self.common.T @ means, self.contrast.T @ differences
        hidden = np.maximum(common + contrast, 0) + np.maximum(common - contrast, 0)
        output = self.output.astype(np.float64)
        odds: Array = (output[:-1].T @ hidden + output[-1][:, np.newaxis]).clip(-20, 20)
        for fault, kind in VETOES.items():
            odds[KINDS.index(kind), evidence[fault].any(axis=0)] = _CERTAIN
        return odds

    def with_similarity(self, score: Array, similarity: Array) -> Array:
        """The score, revised by the cosine of the two sides' sentence embeddings."""
        bias, score_weight, similarity_weight = self.embedding
        odds = bias + score_weight * log_odds(score) + similarity_weight * similarity
        chance: Array = 1 / (1 + np.exp(-odds.clip(-40, 40)))
        return chance


class Noise(NamedTuple):
    """A corpus's noise, by kind."""

    shares: Array
    excess: Array
    """How far the network's odds are too high in this corpus."""
    limit: float = 0.25
    """The lowest score that is worth keeping."""

    @property
    def share(self) -> float:
        return round(float(self.shares.sum()), 3)

    def score_and_parts(self, odds: Array) -> dict[str, Array]:
        """The chance that each pair is good, and that as a product: a part takes the more of the
        doubt, the likelier its kinds of noise are."""
        prior = np.log(self.shares / (1 - self.shares.sum())) - self.excess
        by_kind = dict(zip(KINDS, np.exp(odds + prior[:, np.newaxis]), strict=True))
        by_part = {part: sum(by_kind[kind] for kind in kinds) for part, kinds in PARTS.items()}
        total = np.sum([*by_part.values()], axis=0)
        score = 1 / (1 + total)
        return {"score": score} | {part: score ** (each / total) for part, each in by_part.items()}


@cache
def fitted_network() -> Network:
    return Network.of_json(json.loads(PATH.read_text(encoding="utf-8")))


def standardized(evidence: Evidence, inputs: dict[str, list[float]]) -> tuple[Array, Array]:
    """The rows that `common` and `contrast` read."""
    size = len(evidence[next(iter(inputs))].T)
    sides = np.ones((2, len(inputs) + 1, size), np.float32)
    for row, name in enumerate(inputs):
        sides[:, row] = evidence[name]
    mean, deviation = np.array([*inputs.values(), (0, 1)], np.float32).T[..., np.newaxis]
    has_sides = np.flatnonzero([evidence[name].ndim == 2 for name in inputs])
    differences = (sides[0] - sides[1])[has_sides]
    sides[0] += sides[1]
    sides[0] -= 2 * mean
    return _on_grid(sides[0], 2 * deviation), _on_grid(differences, 2 * deviation[has_sides])


def log_odds(score: Array) -> Array:
    bounded = np.clip(score, 1e-6, 1 - 1e-6)
    odds: Array = np.log(bounded / (1 - bounded))
    return odds


def _on_grid(rows: Array, divisor: Array) -> Array:
    """In place, as this is much of the network's cost."""
    rows *= _INPUT_GRID / divisor
    np.rint(rows, out=rows).clip(-_LARGEST_INPUT * _INPUT_GRID, _LARGEST_INPUT * _INPUT_GRID, rows)
    rows /= _INPUT_GRID
    return rows
