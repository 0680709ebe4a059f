"""Refit the quality score's network, and write it to corpusclean/quality/weights.json.

    python scripts/fit_score.py [--data FOLDER] [--embed sentence-transformers/LaBSE]

See score_data.py for the data and its makers.
"""

import argparse
import hashlib
import json
import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import measuring
import numpy as np
from score_data import GOOD, MISALIGNED, Corpus, drawn, judged, training

from corpusclean.batch import Batch
from corpusclean.quality.embedding import similarities
from corpusclean.quality.model import QualityModel, joined
from corpusclean.quality.network import (
    KINDS,
    PATH,
    VETOES,
    WEIGHT_GRID,
    Network,
    Noise,
    fitted_network,
    log_odds,
    standardized,
)
from corpusclean.quality.noise import likeliest_shares
from corpusclean.quality.scorer import learn
from corpusclean.quality.surface import Evidence
from corpusclean.text.lines import Array, Ints

CREDIT = (
    "Fitted by scripts/fit_score.py on ParaCrawl's human evaluations (Prompsit Language "
    "Engineering and Translated), NTREX-128 (Federmann, Kocmi and Xin) and Mozilla's Pontoon."
)
# How much each kind of corpus counts.
IMPORTANCE = {
    "v3": 1.2,
    "v6": 2.5,
    "resampled": 0.4,
    "crawl": 0.8,
    "news": 0.5,
    "news without English": 0.8,
    "dirty": 0.8,
    "small": 0.5,
    "software": 1,
    "word list": 0.3,
    "mix": 1.5,
    "literal": 0.15,
}
HIDDEN, STEPS, BATCH, RATE, DECAY = 48, 6000, 256, 0.01, 0.2
MOST_ROWS = 4000  # of a corpus, that are fitted on
# By label: the share that it has of each kind, and lastly of good pairs.
MEANINGS = np.eye(len(KINDS) + 1, dtype=np.float32)
MEANINGS[MISALIGNED] = 0.05, 0.15, 0, 0.1, 0.7, 0
RAREST = 0.005  # a kind that a corpus lacks is taken to have this share
EMBEDDED_LANGUAGES, EMBEDDED_PER_CLASS = 15, 20  # of v6


@dataclass
class Measured:
    corpus: Corpus
    evidence: Evidence

    @classmethod
    def of(cls, corpus: Corpus, network: Network | None = None, sample: int = 0) -> "Measured":
        """Learned from the text, and none of the labels; with a network, again without noise."""
        batch = Batch.of_pairs(drawn(corpus, sample or len(corpus.pairs), seed=1).pairs)
        alone = Batch.of_pairs([])
        model = learn(batch, alone, network).model if network else QualityModel.learn(batch)
        corpus = drawn(corpus, MOST_ROWS)
        evidence = model.evidence(Batch.of_pairs(corpus.pairs))
        return cls(corpus, {name: values.astype(np.float32) for name, values in evidence.items()})

    def score(self, network: Network) -> Array:
        odds = network.odds(self.evidence)
        return Noise(likeliest_shares(odds), np.zeros(len(KINDS))).score_and_parts(odds)["score"]


def measured_again(corpora: list[Corpus], network: Network) -> Iterator[Measured]:
    """The noisy corpora as a run sees them in the end; and every fourth from half of its pairs,
    since most pairs of a large corpus are not in its sample."""
    for number, corpus in enumerate(corpora):
        if number % 4 == 0 and len(corpus.pairs) >= 1000:
            yield Measured.of(corpus, network, len(corpus.pairs) // 2)
        elif corpus.noise.mean() > 0.2 and len(corpus.pairs) >= 500:
            yield Measured.of(corpus, network)


def measurements(data: Path, cache: Path) -> list[Measured]:
    """Of all the training corpora. They take minutes, and are kept until the code changes."""
    sources = [*sorted(PATH.parent.glob("*.py")), Path(__file__).with_name("score_data.py")]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
    if not (path := cache / f"evidence-{digest[:12]}.pickle").exists():
        corpora = list(training(data))
        measured = list(map(Measured.of, corpora))
        measured += measured_again(corpora, fit(measured))
        cache.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps([(each.corpus, each.evidence) for each in measured]))
    return [Measured(*each) for each in pickle.loads(path.read_bytes())]


def importance(corpora: list[Corpus]) -> tuple[Array, Array]:
    """For each pair: its weight, and the log of each class's share of its corpus's weight.

    Good pairs and noise count alike. The shares are added to the network's output while it is
    fitted, so it learns what tells a corpus's pairs apart, and not how noisy the corpus is.
    """
    kinds, weights, shares = Counter(corpus.kind for corpus in corpora), [], []
    for corpus in corpora:
        weight = sum(rows / (rows.sum() + 30) for rows in (corpus.good, corpus.noise))
        by_class = weight @ MEANINGS[np.minimum(corpus.labels, GOOD)] / weight.sum()
        weights.append(IMPORTANCE[corpus.kind] / kinds[corpus.kind] * weight)
        shares.append(np.tile(np.log(by_class + RAREST), (len(weight), 1)))
    return np.concatenate(weights) / sum(map(np.sum, weights)), np.concatenate(shares, dtype="f4")


def gradients(
    layers: list[Array], means: Array, differences: Array, labels: Ints, log_shares: Array
) -> list[Array]:
    """Of the log of the chance that a pair is of a class that its label allows."""
    common, contrast = means @ layers[0], differences @ layers[1]
    forth, back = np.maximum(common + contrast, 0), np.maximum(common - contrast, 0)
    hidden = np.c_[forth + back, means[:, -1]]
    chances = np.exp(log_shares)
    chances[:, :-1] *= np.exp((hidden @ layers[2]).clip(-30, 30))
    allowed = chances * (MEANINGS[labels] > 0)
    slope = chances / chances.sum(1, keepdims=True) - allowed / allowed.sum(1, keepdims=True)
    slope = slope[:, :-1] / len(labels)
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
    weights, log_shares = importance([each.corpus for each in measured])
    rng = np.random.default_rng(0)
    shapes = (means.shape[1], HIDDEN), (differences.shape[1], HIDDEN), (HIDDEN + 1, len(KINDS))
    layers = [rng.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    moments = [np.zeros((2, *shape), np.float32) for shape in shapes]
    decays = [np.full((len(layer), 1), DECAY, np.float32) for layer in layers]
    decays[0][-1] = decays[2][-1] = 0  # the biases
    for step, rows in enumerate(rng.choice(len(labels), (STEPS, BATCH), p=weights), 1):
        rate = RATE * (1 - step / STEPS) * min(step / 50, 1)
        slopes = gradients(layers, means[rows], differences[rows], labels[rows], log_shares[rows])
        for layer, (mean, square), decay, slope in zip(
            layers, moments, decays, slopes, strict=True
        ):
            mean += (slope - mean) / 10
            square += (slope**2 - square) / min(step, 100)
            layer -= rate * (mean / (np.sqrt(square) + 1e-7) + decay * layer)
    return Network.of_json(as_json(Network(inputs, *layers, fitted_network().embedding)))


def as_json(network: Network) -> dict:
    """With its weights rounded to their grid."""
    layers = {"common": network.common, "contrast": network.contrast, "output": network.output}
    whole = {name: np.rint(x * WEIGHT_GRID).astype(int).tolist() for name, x in layers.items()}
    return {"inputs": network.inputs, **whole, "embedding": network.embedding}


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
    # Each class has as many pairs embedded, and so must be given its real share again.
    share = np.mean([each.corpus.noise.sum() / (each.corpus.labels <= GOOD).sum() for each in v6])
    counts = np.where(good, 1 - share, share)
    design, weights = np.c_[np.ones(len(odds)), odds, similarity], np.zeros(3)
    for _ in range(20):
        chance = 1 / (1 + np.exp(-design @ weights))
        curvature = (design.T * (counts * chance * (1 - chance))) @ design
        weights += np.linalg.solve(curvature, design.T @ (counts * (good - chance)))
    return replace(network, embedding=weights.round(3).tolist())


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = measuring.argument_parser(description)
    parser.add_argument("--embed", metavar="MODEL", help="include this embedding model")
    cache = Path.home() / ".cache" / "corpusclean"
    parser.add_argument("--cache", type=Path, default=cache, help="where slow results are kept")
    return parser


def save(network: Network) -> None:
    stored = {"credit": CREDIT, **as_json(network)}
    entries = (
        f"{json.dumps(k)}: {json.dumps(v, separators=(',', ':'))}" for k, v in stored.items()
    )
    PATH.write_text("{\n" + ",\n".join(entries).replace("],", "],\n  ") + "\n}\n")


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    measured = measurements(arguments.data, arguments.cache)
    network = fit(measured)
    if arguments.embed:
        v6 = [corpus for corpus in judged(arguments.data) if corpus.kind == "v6"]
        v6 = [Measured.of(corpus, network) for corpus in v6[:EMBEDDED_LANGUAGES]]
        network = with_embedding(network, v6, arguments.embed, arguments.cache)
    save(network)


if __name__ == "__main__":
    main()
