"""What the score learns from a sample of the corpus, and the evidence that it then gives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from corpusclean.batch import Batch
from corpusclean.quality.evidence import RELATIVE, word_evidence
from corpusclean.quality.lexicon import Lexicon, fingerprints
from corpusclean.quality.network import Noise
from corpusclean.quality.punctuation import Punctuation, traits_of
from corpusclean.quality.spelling import Spelling, SpellingTables
from corpusclean.quality.surface import (
    Evidence,
    length_evidence,
    log_ratio,
    stacked,
    surface_evidence,
)
from corpusclean.quality.text import Text
from corpusclean.quality.word_links import candidate_counts
from corpusclean.quality.words import Words
from corpusclean.text.lines import Array, Block, Ints, Lines

ENOUGH = 500
"""With fewer distinct pairs than this, what was learned counts for less."""

CALIBRATION = 4000
"""So many pairs show what is typical of a corpus, and how noisy it is."""

_LONGEST = 4000  # characters read of a pair
_CHUNK = 1_300_000  # bytes measured at once: enough to repay NumPy's calls, in bounded memory
# A sample is thinned, to bound the memory, if its pairs have more than this on average.
_CHARACTERS_PER_PAIR, _CANDIDATES_PER_PAIR = 400, 500
_USUAL_SAMPLE = 20_000  # a smaller sample may cost as much as this one
_SENTENCE = 8  # words


@dataclass(frozen=True)
class QualityModel:
    lexicon: Lexicon
    spelling: Spelling
    punctuation: Punctuation
    typical: Evidence
    """For each relative measurement and for `length`: its median on each side of sound pairs."""
    noise: Noise | None = None
    """That of the corpus that it was learned for, if known."""

    @classmethod
    def learn(cls, sample: Batch) -> Self:
        pairs = distinct(sample)
        words, traits = [], []
        for lines in pairs.sides:
            text = Text(lines.tobytes())
            words.append(Words.of(text))
            traits.append(traits_of(text))
            del text  # before the lexicon takes its own memory
        typical = dict.fromkeys(RELATIVE, np.zeros(2)) | {"length": np.zeros(1)}
        spelling, punctuation = Spelling.learn(*pairs.sides), Punctuation.learn(*traits)
        model = cls(Lexicon.learn(words[0], words[1]), spelling, punctuation, typical)
        return model.adapted_to(pairs)

    @property
    def size(self) -> int:
        """How many distinct pairs it was learned from."""
        return len(self.lexicon.pairs)

    def evidence(self, batch: Batch) -> Evidence:
        """Every measurement of some pairs. A pair's numbers do not depend on the other pairs."""
        return joined(list(self.evidence_in_chunks(batch)))

    def evidence_in_chunks(self, batch: Batch) -> Iterator[Evidence]:
        tables = SpellingTables(self.spelling)
        return (self._evidence(*chunk, tables) for chunk in _chunks(_openings(batch)))

    def _evidence(self, src: Text, tgt: Text, tables: SpellingTables) -> Evidence:
        words = Words.of(src), Words.of(tgt)
        in_sample = self.lexicon.recognize(*words)
        known = self.lexicon.explain(*words, in_sample)
        evidence = stacked(
            *(
                word_evidence(
                    words[i], known[i], tables.measure(text, words[i], i, in_sample), self.size
                )
                for i, text in enumerate((src, tgt))
            )
        )
        trust = min(self.size / ENOUGH, 1)
        for name in RELATIVE:
            evidence[f"{name}_excess"] = (evidence[name] - self.typical[name][:, None]) * trust
        evidence["little_learned"] = np.full(len(src), 1 - trust)
        evidence["learned"] = np.full(len(src), np.log(np.clip(self.size, 100, _USUAL_SAMPLE)))
        evidence["usually_translated"] = np.full(len(src), self.typical["translated"].mean())
        # In a word list a word comes once or has many senses, so a missing link means little.
        usual_words = np.clip(len(self.lexicon.held_out) / (2 * self.size + 1e-9), 1, _SENTENCE)
        evidence["short_corpus"] = np.full(len(src), np.log(_SENTENCE / usual_words))
        evidence |= length_evidence(src, tgt, self.typical["length"][0])
        counts = np.stack([side.counts for side in words])
        evidence |= self.punctuation.evidence(src, tgt, counts, in_sample >= 0)
        return evidence | surface_evidence(src, tgt)

    def adapted_to(self, pairs: Batch) -> Self:
        """Take what is typical from the pairs that beat chance, as most of a crawl may be noise."""
        if not len(pairs := pairs.take(np.arange(len(pairs))[:CALIBRATION])):
            return self
        measured = self.evidence(pairs)
        measured["length"] = log_ratio(pairs.src.chars, pairs.tgt.chars)[np.newaxis]
        sound = np.ones(len(pairs), np.bool_)
        if self.size >= ENOUGH:
            others = pairs.tgt.take(np.roll(np.arange(len(pairs)), 1))
            chunks = _chunks(_openings(pairs.with_text(pairs.src, others)))
            chance = np.concatenate([self._translated(*chunk) for chunk in chunks])
            sound = measured["translated"].sum(axis=0) > np.quantile(chance, 0.9)
        chosen = sound if sound.any() else ~sound
        typical = {name: np.median(measured[name][:, chosen], axis=1) for name in self.typical}
        return replace(self, typical=typical)

    def _translated(self, src: Text, tgt: Text) -> Array:
        """That one measurement, summed over the sides, at a third of the cost of them all."""
        words = Words.of(src), Words.of(tgt)
        known = self.lexicon.explain(*words, self.lexicon.recognize(*words))
        both: Array = words[0].share(known[0].strength) + words[1].share(known[1].strength)
        return both


def joined(chunks: list[Evidence]) -> Evidence:
    return {name: np.concatenate([chunk[name] for chunk in chunks], -1) for name in chunks[0]}


def distinct(sample: Batch) -> Batch:
    """One pair for each fingerprint, in that (random) order, up to a limit on the total size."""
    sample, hashes, costs = _openings(sample), [], []
    for src, tgt in _chunks(sample):
        words = Words.of(src), Words.of(tgt)
        hashes.append(fingerprints(*words))
        size = (src.sizes + tgt.sizes) / _CHARACTERS_PER_PAIR
        costs.append(np.maximum(size, candidate_counts(*words) / _CANDIDATES_PER_PAIR))
    _, rows = np.unique(np.concatenate(hashes), return_index=True)
    within = np.cumsum(np.concatenate(costs)[rows]) <= max(len(sample), _USUAL_SAMPLE)
    return sample.take(rows[within])


def _chunks(batch: Batch) -> Iterator[tuple[Text, Text]]:
    """Runs of pairs, and one empty run if there are none."""
    # Each pair's evidence takes room too, however short it is.
    so_far = np.cumsum(batch.src.sizes + batch.tgt.sizes + 50)
    edges = np.flatnonzero(np.diff(so_far // _CHUNK)) + 1
    for start, stop in pairwise([0, *edges.tolist(), len(batch)]):
        chunk = batch.take(np.arange(start, stop))
        yield Text(chunk.src.tobytes()), Text(chunk.tgt.tobytes())


def _openings(batch: Batch) -> Batch:
    """Of a long pair, the same fraction of each side, so that the two still say about the same."""
    rows = np.flatnonzero(batch.src.sizes + batch.tgt.sizes > _LONGEST)
    sizes = [len(src) + len(tgt) for src, tgt in batch.take(rows)]
    return batch.with_text(*(_cut(lines, rows, sizes) for lines in batch.sides))


def _cut(lines: Lines, rows: Ints, sizes: list[int]) -> Lines:
    texts = zip(lines.take(rows).texts, sizes, strict=True)
    cut = [text[: len(text) * _LONGEST // size] for text, size in texts]
    return lines.replace(rows, Block.of_texts(cut)) if cut else lines
