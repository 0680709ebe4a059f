"""Refit the quality score's network, and write it to corpusclean/quality/weights.json.

    python scripts/fit_score.py [--data FOLDER] [--embed sentence-transformers/LaBSE]

See score_data.py for the data and its makers.
"""

import argparse
import json
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from measuring import argument_parser
from score_data import GOOD, Corpus, training

from corpusclean.batch import Batch
from corpusclean.quality.embedding import similarities
from corpusclean.quality.model import QualityModel, joined
from corpusclean.quality.network import (
    PARTS,
    PATH,
    VETOES,
    Network,
    fitted_network,
    log_odds,
    standardized,
)
from corpusclean.quality.surface import Evidence
from corpusclean.text.lines import Array, Ints

CREDIT = (
    "Fitted by scripts/fit_score.py on ParaCrawl's human evaluations (Prompsit Language "
    "Engineering and Translated), NTREX-128 (Federmann, Kocmi and Xin) and Mozilla's Pontoon."
)
# How much each kind of corpus counts, and how much more a lost good pair costs than kept noise.
IMPORTANCE = {
    "v3": (1, 1.5),
    "v6": (3, 1.7),
    "news": (0.4, 3),
    "news without English": (1, 5),
    "dirty": (0.15, 2),
    "small": (0.4, 4),
    "software": (1, 2.5),
    "word list": (0.4, 6),
    "mix": (0.3, 4),
}
HIDDEN, STEPS, BATCH, RATE, DECAY = 48, 4000, 256, 0.01, 0.7
BLAME = 0.3  # the share of a noisy pair's loss that falls on the part that should find it
EMBEDDED_PER_CLASS = 60


@dataclass
class Measured:
    corpus: Corpus
    evidence: Evidence

    @classmethod
    def of(cls, corpus: Corpus) -> "Measured":
        """Learned from all of the text, and none of the labels."""
        batch = Batch.of_pairs(corpus.pairs)
        evidence = QualityModel.learn(batch).evidence(batch)
        return cls(corpus, {name: values.astype(np.float32) for name, values in evidence.items()})

    def score(self, network: Network) -> Array:
        return network.score_and_parts(self.evidence)["score"]


def importance(corpora: list[Corpus]) -> Array:
    """For each pair. Within a corpus, the two classes count alike but for the cost of a loss."""
    kinds, weights = Counter(corpus.kind for corpus in corpora), []
    for corpus in corpora:
        share, cost = IMPORTANCE[corpus.kind]
        good, noise = (rows / (rows.sum() + 30) for rows in (corpus.good, corpus.noise))
        weights.append(share / kinds[corpus.kind] * (cost * good + noise))
    return np.concatenate(weights) / sum(map(np.sum, weights))


def gradients(layers: list[Array], means: Array, differences: Array, labels: Ints) -> list[Array]:
    """Of the log loss of the score, and for noise also of the part that is to blame."""
    common, contrast = means @ layers[0], differences @ layers[1]
    forth, back = np.maximum(common + contrast, 0), np.maximum(common - contrast, 0)
    hidden = np.c_[forth + back, means[:, -1]]
    parts = 1 / (1 + np.exp(-(hidden @ layers[2]).clip(-30, 30)))
    score = parts.prod(axis=1, keepdims=True).clip(0, 1 - 1e-5)
    labels = labels[:, np.newaxis]
    blamed = parts * (labels == np.arange(len(PARTS)))
    as_noise = (1 - BLAME) * score / (1 - score) * (1 - parts) + BLAME * blamed
    slope = np.where(labels == GOOD, parts - 1, as_noise) / len(labels)
    inner = slope @ layers[2][:-1].T
    forth, back = inner * (forth > 0), inner * (back > 0)
    return [means.T @ (forth + back), differences.T @ (forth - back), hidden.T @ slope]


def fit(measured: list[Measured]) -> Network:
    """Adam with weight decay, on pairs drawn by their importance."""
    evidence = joined([each.evidence for each in measured])
    inputs = {
        name: [round(float(values.mean()), 4), round(float(values.std()), 4)]
        for name, values in evidence.items()
        if name not in VETOES
    }
    means, differences = (x.T.astype(np.float32, "C") for x in standardized(evidence, inputs))
    labels = np.concatenate([each.corpus.labels for each in measured])
    rng = np.random.default_rng(0)
    shapes = (means.shape[1], HIDDEN), (differences.shape[1], HIDDEN), (HIDDEN + 1, len(PARTS))
    layers = [rng.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    layers[2][-1] = 2
    moments = [np.zeros((2, *shape), np.float32) for shape in shapes]
    decays = [np.full((len(layer), 1), DECAY, np.float32) for layer in layers]
    decays[0][-1] = decays[2][-1] = 0  # the biases
    draws = rng.choice(len(labels), (STEPS, BATCH), p=importance([m.corpus for m in measured]))
    for step, rows in enumerate(draws, 1):
        rate = RATE * (1 - step / STEPS) * min(step / 50, 1)
        slopes = gradients(layers, means[rows], differences[rows], labels[rows])
        for layer, (mean, square), decay, slope in zip(
            layers, moments, decays, slopes, strict=True
        ):
            mean += (slope - mean) / 10
            square += (slope**2 - square) / min(step, 100)
            layer -= rate * (mean / (np.sqrt(square) + 1e-7) + decay * layer)
    return Network.of_json(Network(inputs, *layers, fitted_network().embedding).to_json())


def embedded(corpus: Corpus) -> Ints:
    """The rows of the subsample that is embedded: the first good and the first noisy pairs."""
    classes = corpus.good, corpus.noise
    return np.concatenate([np.flatnonzero(rows)[:EMBEDDED_PER_CLASS] for rows in classes])


def cosines(corpus: Corpus, model: str, cache: Path) -> Array:
    """The similarities of a corpus's subsample. They are slow to make."""
    path = cache / model.replace("/", "--") / f"{corpus.languages[1]}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, similarities(model, [corpus.pairs[row] for row in embedded(corpus)]))
    return np.load(path)


def with_embedding(network: Network, v6: list[Measured], model: str, cache: Path) -> Network:
    """A logistic regression on the score and the cosine, by Newton's method."""
    odds = np.concatenate([log_odds(each.score(network))[embedded(each.corpus)] for each in v6])
    similarity = np.concatenate([cosines(each.corpus, model, cache) for each in v6])
    good = np.concatenate([each.corpus.good[embedded(each.corpus)] for each in v6])
    design, weights = np.c_[np.ones(len(odds)), odds, similarity], np.zeros(3)
    for _ in range(20):
        chance = 1 / (1 + np.exp(-design @ weights))
        curvature = (design.T * (chance * (1 - chance))) @ design
        weights += np.linalg.solve(curvature, design.T @ (good - chance))
    return replace(network, embedding=weights.round(3).tolist())


def parse_arguments(description: str) -> argparse.Namespace:
    parser = argument_parser(description)
    parser.add_argument("--embed", metavar="MODEL", help="include this embedding model")
    cache = Path.home() / ".cache" / "corpusclean"
    parser.add_argument("--cache", type=Path, default=cache, help="where similarities are kept")
    arguments = parser.parse_args()
    if not (arguments.data / "labelled").is_dir():
        parser.error(f"{arguments.data} has no labelled data")
    return arguments


def save(network: Network) -> None:
    stored = {"credit": CREDIT, **network.to_json()}
    entries = (
        f"{json.dumps(k)}: {json.dumps(v, separators=(',', ':'))}" for k, v in stored.items()
    )
    PATH.write_text("{\n" + ",\n".join(entries).replace("],", "],\n  ") + "\n}\n")


def main() -> None:
    arguments = parse_arguments(__doc__)
    measured = list(map(Measured.of, training(arguments.data)))
    network = fit(measured)
    if arguments.embed:
        v6 = [each for each in measured if each.corpus.kind == "v6"]
        network = with_embedding(network, v6, arguments.embed, arguments.cache)
    save(network)


if __name__ == "__main__":
    main()
