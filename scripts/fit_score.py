"""Refit the quality score's weights, and write them to corpusclean/quality/weights.json.

    python scripts/fit_score.py [--data FOLDER] [--embed sentence-transformers/LaBSE]

The data, none of which is copied into the weights:

- ParaCrawl's human evaluations (paracrawl/human-evaluations). Version 3 was judged by Prompsit
  Language Engineering and Translated, CC BY-SA 4.0; version 6 is from the same repository.
- NTREX-128, by Federmann, Kocmi and Xin, CC BY-SA 4.0, and a mix of public German-English sets.

The judged pairs had all passed Bicleaner, so they hold few unrelated sentences, and they are all
European. The clean corpora, with some targets swapped, make up for both.
"""

import argparse
import gzip
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from corpusclean.quality import weights as stored
from corpusclean.quality.embedding import similarities
from corpusclean.quality.evidence import Evidence
from corpusclean.quality.model import Pair, QualityModel
from corpusclean.quality.weights import Weights, fitted_weights, log_odds, score_and_parts
from corpusclean.text.lines import Array, Ints, Mask

DATA = Path(__file__).parents[2] / "shared" / "data"
CREDIT = (
    "Fitted by scripts/fit_score.py on ParaCrawl's human evaluations (Prompsit Language "
    "Engineering and Translated) and on NTREX-128 (Federmann, Kocmi and Xin)."
)
EVIDENCE = {
    "translation": """bias little_learned translated_mean translatable_mean translatable_low
        as_expected_mean covered_mean untranslated_low""",
    "language": """bias little_learned shortness digits capitals capitalized_high garbled
        shared_spelling same_spelling lost_names_high untranslated_high unknown_words_high
        own_words_mean own_words_high own_spelling_low own_spelling_high common_spelling_low""",
    "agreement": """bias little_learned length_ratio digits_replaced digits_differing stops_agree
        sentences_differ commas lost_names_high lost_copies_mean capitalized_mean capitalized_high
        translated_mean translated_high translatable_mean translatable_low translatable_high""",
}
# How much one corpus of each kind counts. In clean text a lost good pair costs more.
IMPORTANCE = {"v3": 1.0, "v6": 0.2, "ntrex": 0.1, "small": 0.03, "dirty": 0.05, "mix": 0.3}
GOOD_IN_CLEAN_TEXT = 4
EMBEDDED_PER_CLASS = 60
RIDGE = 3e-6


@dataclass
class Corpus:
    kind: str
    language: str
    pairs: list[Pair]
    good: Mask
    noise: Mask

    @cached_property
    def evidence(self) -> Evidence:
        """Learned from all of the text, and none of the labels."""
        return QualityModel.learn(self.pairs).evidence(self.pairs)

    @cached_property
    def embedded(self) -> Ints:
        """The rows of the subsample that is embedded: the first good and the first noisy pairs."""
        classes = self.good, self.noise
        return np.concatenate([np.flatnonzero(rows)[:EMBEDDED_PER_CLASS] for rows in classes])


def read_lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")


def tidy(src: str, tgt: str) -> Pair:
    return " ".join(src.split()), " ".join(tgt.split())


def labelled(data: Path) -> Iterator[Corpus]:
    for path in sorted(data.glob("labelled/v[36]/en-*.tsv.gz")):
        rows = [line.split("\t") for line in read_lines(path)]
        random.Random(0).shuffle(rows)  # they come sorted by Bicleaner's score
        labels = [row[2] for row in rows]
        good, noise = np.isin(labels, ["V", "F"]), np.isin(labels, ["A", "L"])
        pairs = [tidy(*row[:2]) for row in rows]
        yield Corpus(path.parent.name, path.name[3:5], pairs, good, noise)


def ntrex(data: Path) -> Iterator[tuple[str, list[Pair]]]:
    english = read_lines(data / "ntrex/ntrex.en.gz")
    for path in sorted(data.glob("ntrex/ntrex.*.gz")):
        if (language := path.name.split(".")[1]) != "en":
            yield language, list(map(tidy, english, read_lines(path)))


def spoiled(kind: str, language: str, pairs: list[Pair], share: float = 0.15) -> Corpus:
    """A clean corpus in which a share of the pairs get another target of about the same length."""
    rng = np.random.default_rng(0)
    noise = rng.random(len(pairs)) < share
    rows = sorted(np.flatnonzero(noise), key=lambda row: len(pairs[row][1]) * rng.lognormal(0, 0.2))
    donor = dict(zip(rows, np.roll(rows, 1), strict=True))
    mixed = [(src, pairs[donor.get(row, row)][1]) for row, (src, _) in enumerate(pairs)]
    return Corpus(kind, language, mixed, ~noise, noise)


def corpora(data: Path) -> list[Corpus]:
    """The judged pairs, and clean corpora of many scripts, sizes and lengths of line."""
    found = list(labelled(data))
    for language, pairs in ntrex(data):
        found.append(spoiled("ntrex", language, pairs))
        found.append(spoiled("dirty", language, pairs, share=0.6))
        found += [spoiled("small", language, pairs[::step]) for step in (4, 10, 50)]
        fives = (zip(*pairs[row : row + 5], strict=True) for row in range(0, len(pairs), 5))
        found.append(spoiled("small", language, [tidy(*map(" ".join, five)) for five in fives]))
    mix = list(map(tidy, *(read_lines(data / f"mix/mix.{side}.gz") for side in ("en", "de"))))
    found += [spoiled("dirty", "de", mix[::step], share=0.7) for step in (15, 20, 40)]
    return found + [spoiled("mix", "de", mix[::step]) for step in (11, 100, 400, 1000, 4000)]


def fit_product(designs: list[Array], good: Mask, importance: Array) -> list[Array]:
    """Maximum likelihood for a product of logistic regressions, by Fisher scoring."""
    importance = importance / importance.sum()
    edges = np.cumsum([design.shape[1] for design in designs])

    def predict(weights: Array) -> tuple[list[Array], Array, float]:
        split = zip(designs, np.split(weights, edges[:-1]), strict=True)
        parts = [np.exp(-np.logaddexp(0, -(design @ part))) for design, part in split]
        score = np.clip(np.prod(parts, axis=0), 1e-12, 1 - 1e-6)
        likelihood = importance @ np.log(np.where(good, score, 1 - score))
        return parts, score, RIDGE / 2 * weights @ weights - likelihood

    weights, last_loss = np.zeros(edges[-1]), np.inf
    parts, score, loss = predict(weights)
    while last_loss - loss > 1e-6:
        slopes = np.hstack([x * (1 - p)[:, None] for x, p in zip(designs, parts, strict=True)])
        gradient = slopes.T @ (importance * (good - score) / (1 - score)) - RIDGE * weights
        curvature = (slopes.T * (importance * score / (1 - score))) @ slopes
        step = np.linalg.solve(curvature + RIDGE * np.eye(len(weights)), gradient)
        # The loss is not convex, so a whole step can overshoot.
        while (trial := predict(weights + step))[2] > loss:
            step /= 2
        weights, last_loss, (parts, score, loss) = weights + step, loss, trial
    return np.split(weights.round(3), edges[:-1])


def fit(training: list[Corpus]) -> Weights:
    """The weights of the score's parts. Within a corpus, the two classes count about equally."""
    importance = []
    for corpus in training:
        cost = 1 if corpus.kind in ("v3", "v6") else GOOD_IN_CLEAN_TEXT
        good, noise = (rows / (rows.sum() + 30) for rows in (corpus.good, corpus.noise))
        importance.append(IMPORTANCE[corpus.kind] * (cost * good + noise))
    judged = np.concatenate(importance) > 0

    def column(name: str) -> Array:
        if name == "bias":
            return np.ones(judged.sum())
        return np.concatenate([corpus.evidence[name] for corpus in training])[judged]

    designs = [np.column_stack(list(map(column, names.split()))) for names in EVIDENCE.values()]
    labels = np.concatenate([corpus.good for corpus in training])[judged]
    fitted = fit_product(designs, labels, np.concatenate(importance)[judged])
    return {
        part: dict(zip(names.split(), values.tolist(), strict=True))
        for (part, names), values in zip(EVIDENCE.items(), fitted, strict=True)
    }


def embed(everything: list[Corpus], model: str, cache: Path) -> dict[str, Array]:
    """For each language of version 6, the similarities of its subsample. They are slow to make."""
    cache = cache / model.replace("/", "--")
    cache.mkdir(parents=True, exist_ok=True)
    found = {}
    for corpus in (corpus for corpus in everything if corpus.kind == "v6"):
        path = cache / f"{corpus.language}.npy"
        if not path.exists():
            np.save(path, similarities(model, [corpus.pairs[row] for row in corpus.embedded]))
        found[corpus.language] = np.load(path)
    return found


def fit_embedding(training: list[Corpus], weights: Weights, cosines: dict[str, Array]) -> Weights:
    rows, labels = [], []
    for corpus in (corpus for corpus in training if corpus.kind == "v6"):
        score = score_and_parts(corpus.evidence, weights)["score"][corpus.embedded]
        rows.append(np.c_[np.ones(len(score)), log_odds(score), cosines[corpus.language]])
        labels.append(corpus.good[corpus.embedded])
    good = np.concatenate(labels)
    (fitted,) = fit_product([np.concatenate(rows)], good, np.ones(len(good)))
    names = "bias", "log_odds", "similarity"
    return {"embedding": dict(zip(names, fitted.tolist(), strict=True))}


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--embed", metavar="MODEL", help="include this embedding model")
    cache = Path.home() / ".cache" / "corpusclean"
    parser.add_argument("--cache", type=Path, default=cache, help="where similarities are kept")
    arguments = parser.parse_args()
    if not (arguments.data / "labelled").is_dir():
        parser.error(f"{arguments.data} has no labelled data")
    return arguments


def main() -> None:
    arguments = parse_arguments(__doc__)
    training = corpora(arguments.data)
    weights = dict(fit(training))
    if arguments.embed:
        cosines = embed(training, arguments.embed, arguments.cache)
        weights |= fit_embedding(training, weights, cosines)
    else:
        weights["embedding"] = fitted_weights()["embedding"]
    stored.PATH.write_text(json.dumps({"credit": CREDIT, "weights": weights}, indent=2) + "\n")


if __name__ == "__main__":
    main()
