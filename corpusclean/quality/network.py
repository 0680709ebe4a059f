"""Turns evidence into a score, with a small network that `scripts/fit_score.py` fits.

It has one hidden layer, which reads each pair in both directions, so that the score is the same
whichever side is the source.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from corpusclean.quality.surface import Evidence
from corpusclean.text.lines import Array

PATH = Path(__file__).with_name("weights.json")
PARTS = ("translation", "language", "agreement")
VETOES = {"only_signs": "translation", "lost_letter": "language"}
"""Faults that need no weighing, and the part that each makes 0."""

# A matrix product rounds in an order that depends on the batch. On these grids, nothing is rounded.
_WEIGHT_GRID, _INPUT_GRID = 512, 64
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
    """From the hidden units, and a bias, to the parts."""
    embedding: list[float]
    """A bias, and the weights of the score's log odds and of the embeddings' cosine."""

    @classmethod
    def of_json(cls, stored: dict[str, Any]) -> Self:
        layers = {
            name: np.array(stored[name], np.float32) / _WEIGHT_GRID
            for name in ("common", "contrast", "output")
        }
        return cls(stored["inputs"], embedding=stored["embedding"], **layers)

    def to_json(self) -> dict[str, Any]:
        layers = {"common": self.common, "contrast": self.contrast, "output": self.output}
        whole = {name: np.rint(x * _WEIGHT_GRID).astype(int).tolist() for name, x in layers.items()}
        return {"inputs": self.inputs, **whole, "embedding": self.embedding}

    def score_and_parts(self, evidence: Evidence) -> dict[str, Array]:
        """The score is the product of its parts, so a pair has to convince on every count."""
        means, differences = standardized(evidence, self.inputs)
        common, contrast = self.common.T @ means, self.contrast.T @ differences
        hidden = np.maximum(common + contrast, 0) + np.maximum(common - contrast, 0)
        output = self.output.astype(np.float64)
        parts = _logistic(output[:-1].T @ hidden + output[-1][:, np.newaxis])
        for fault, part in VETOES.items():
            parts[PARTS.index(part), evidence[fault].any(axis=0)] = 0
        return {"score": parts[0] * parts[1] * parts[2], **dict(zip(PARTS, parts, strict=True))}

    def with_similarity(self, score: Array, similarity: Array) -> Array:
        """The score, revised by the cosine of the two sides' sentence embeddings."""
        bias, score_weight, similarity_weight = self.embedding
        return _logistic(bias + score_weight * log_odds(score) + similarity_weight * similarity)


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


def _logistic(odds: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-odds.clip(-40, 40)))
    return chance
