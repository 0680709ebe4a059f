"""What the score learns from a sample of the corpus, and the evidence that it then gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Self

import numpy as np

from corpusclean.quality.evidence import Evidence, learned_evidence, surface_evidence
from corpusclean.quality.lexicon import Lexicon, candidate_counts, fingerprints
from corpusclean.quality.spelling import Spelling
from corpusclean.quality.text import Text
from corpusclean.text.lines import Array

Pair = tuple[str, str]

ENOUGH = 500
"""With fewer distinct pairs than this, what was learned counts for less."""

_LONGEST = 4000  # characters read of a pair
_CHUNK = 400_000  # characters measured at once, which bounds the memory
_CALIBRATION = 4000  # pairs that show what is typical
# A sample is thinned, to bound the memory, if its pairs have more than this on average.
_CHARACTERS_PER_PAIR, _CANDIDATES_PER_PAIR = 400, 600
_USUAL_SAMPLE = 20_000  # a smaller sample may cost as much as this one


@dataclass(frozen=True)
class QualityModel:
    lexicon: Lexicon
    spelling: Spelling
    typical: Evidence
    """For each learned measurement and for `length`: its median on each side of sound pairs."""
    convincing: float = 1.0
    """The share of the sample that the lexicon explains better than 9 in 10 random pairings."""

    @classmethod
    def learn(cls, sample: Sequence[Pair]) -> Self:
        pairs = _distinct(sample)
        src, tgt = _texts(pairs)
        model = cls(Lexicon.learn(src.words, tgt.words), Spelling.learn(src, tgt), {})
        return model._calibrated(pairs[:_CALIBRATION])

    @property
    def size(self) -> int:
        """How many distinct pairs it was learned from."""
        return len(self.lexicon.pairs)

    def evidence(self, pairs: Sequence[Pair]) -> Evidence:
        """Every measurement of some pairs. A pair's numbers do not depend on the other pairs."""
        chunks = [self._evidence(*_texts(chunk)) for chunk in _chunks(pairs)]
        return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}

    def _evidence(self, src: Text, tgt: Text) -> Evidence:
        evidence = surface_evidence(src, tgt)
        gap = _length_ratio(src.sizes, tgt.sizes) - self.typical["length"][0]
        evidence["length_ratio"] = np.minimum(np.abs(gap), 1)
        trust = min(self.size / ENOUGH, 1)
        evidence["little_learned"] = np.full(len(src), 1 - trust)
        for name, sides in learned_evidence(src, tgt, self.lexicon, self.spelling).items():
            # Low and high, not source and target, so that the weights suit either direction.
            evidence[f"{name}_mean"] = (sides[0] + sides[1]) / 2 * trust
            excess = (sides - self.typical[name][:, np.newaxis]) * trust
            evidence |= {f"{name}_low": np.minimum(*excess), f"{name}_high": np.maximum(*excess)}
        return evidence

    def _calibrated(self, pairs: list[Pair]) -> Self:
        """Take what is typical from the pairs that beat chance, as most of a crawl may be noise."""
        src, tgt = _texts(pairs or [("", "")])
        measured = learned_evidence(src, tgt, self.lexicon, self.spelling)
        measured["length"] = _length_ratio(src.sizes, tgt.sizes)[np.newaxis]
        sound = np.ones(len(src), np.bool_)
        if self.size >= ENOUGH:
            shifted = Text([text for _, text in pairs[1:] + pairs[:1]])
            chance = learned_evidence(src, shifted, self.lexicon, self.spelling)["translated"]
            sound = measured["translated"].sum(axis=0) > np.quantile(chance.sum(axis=0), 0.9)
        chosen = sound if sound.any() else ~sound
        typical = {name: np.median(sides[:, chosen], axis=1) for name, sides in measured.items()}
        return replace(self, typical=typical, convincing=float(sound.mean()))


def _length_ratio(src_chars: Array, tgt_chars: Array) -> Array:
    """The logarithm of the ratio, drawn towards 0 for short lines, which vary more."""
    ratio: Array = np.log((src_chars + 5) / (tgt_chars + 5))
    return ratio


def _distinct(sample: Sequence[Pair]) -> list[Pair]:
    """One pair for each fingerprint, in that (random) order, up to a limit on the total size."""
    hashes, candidates = [], []
    for src, tgt in map(_texts, _chunks(sample)):
        hashes.append(fingerprints(src.words, tgt.words))
        candidates.append(candidate_counts(src.words, tgt.words))
    _, rows = np.unique(np.concatenate(hashes), return_index=True)
    cost = np.maximum(
        _sizes(sample) / _CHARACTERS_PER_PAIR, np.concatenate(candidates) / _CANDIDATES_PER_PAIR
    )
    rows = rows[np.cumsum(cost[rows]) <= max(len(sample), _USUAL_SAMPLE)]
    return [sample[row] for row in rows.tolist()]


def _sizes(pairs: Sequence[Pair]) -> Array:
    sizes = np.fromiter(map(len, chain.from_iterable(pairs)), np.int64, 2 * len(pairs))
    return np.minimum(sizes[::2] + sizes[1::2] + 2, _LONGEST)


def _chunks(pairs: Sequence[Pair]) -> Iterator[Sequence[Pair]]:
    """Runs of pairs, and one empty run if there are none."""
    edges = np.flatnonzero(np.diff(np.cumsum(_sizes(pairs)) // _CHUNK)) + 1
    for start, stop in pairwise([0, *edges.tolist(), len(pairs)]):
        yield pairs[start:stop]


def _texts(pairs: Sequence[Pair]) -> tuple[Text, Text]:
    pairs = [pair if len(pair[0]) + len(pair[1]) <= _LONGEST else _opening(*pair) for pair in pairs]
    return Text([src for src, _ in pairs]), Text([tgt for _, tgt in pairs])


def _opening(src: str, tgt: str) -> Pair:
    """The same fraction of each side, so that the two still say about the same."""
    size = len(src) + len(tgt)
    return src[: len(src) * _LONGEST // size], tgt[: len(tgt) * _LONGEST // size]
