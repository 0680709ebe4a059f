"""Turns evidence into a score, with the weights that `scripts/fit_score.py` fits."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from corpusclean.quality.evidence import Evidence
from corpusclean.text.lines import Array

Weights = Mapping[str, Mapping[str, float]]
"""For each part of the score and for `embedding`: a `bias`, and a weight for some evidence."""

PATH = Path(__file__).with_name("weights.json")
PARTS = ("translation", "language", "agreement")


@cache
def fitted_weights() -> Weights:
    weights: Weights = json.loads(PATH.read_text(encoding="utf-8"))["weights"]
    return weights


def score_and_parts(evidence: Evidence, weights: Weights) -> dict[str, Array]:
    """The score is the product of its parts, so a pair has to convince on every count."""
    parts = {part: _logistic(evidence, weights[part]) for part in PARTS}
    return {"score": np.prod(list(parts.values()), axis=0), **parts}


def with_similarity(score: Array, similarity: Array, weights: Weights) -> Array:
    """The score, revised by the cosine of the two sides' sentence embeddings."""
    return _logistic({"log_odds": log_odds(score), "similarity": similarity}, weights["embedding"])


def log_odds(score: Array) -> Array:
    bounded = np.clip(score, 1e-6, 1 - 1e-6)
    odds: Array = np.log(bounded / (1 - bounded))
    return odds


def _logistic(evidence: Evidence, weights: Mapping[str, float]) -> Array:
    # Not a matrix product, whose rounding would depend on the size of the batch.
    total = sum(evidence[name] * weight for name, weight in weights.items() if name != "bias")
    chance: Array = np.exp(-np.logaddexp(0, -(total + weights["bias"])))
    return chance
