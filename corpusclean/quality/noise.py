"""How much noise of each kind a corpus has, which turns a pair's odds into a probability.

The network was fitted on other corpora, and may be too harsh or too lenient with this one. So it
is held against mismatches that are made from the corpus's own lines.
"""

from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.quality.model import CALIBRATION, ENOUGH, QualityModel
from corpusclean.quality.network import KINDS, Network, Noise
from corpusclean.quality.text import Text
from corpusclean.quality.words import Words
from corpusclean.text.lines import Array, Mask

# The shares of the kinds before a corpus is seen, and how many pairs that belief is worth.
_USUAL, _BELIEF = np.array([0.08, 0.02, 0.01, 0.02, 0.02]), 60
_STRANGER, _NEIGHBOUR = map(KINDS.index, ("stranger", "neighbour"))
_NEARBY = np.r_[-8:0, 1:9]
_SENTENCE = 4  # words on each side
_FEWEST_SENTENCES = 100  # for mismatches of them to tell anything
_EVEN = 0.5
_FEWEST_GOOD = 0.01  # of a parallel corpus


class Estimate(NamedTuple):
    noise: Noise
    is_parallel: bool = True


def estimate(pairs: Batch, model: QualityModel, network: Network) -> Estimate:
    """From distinct pairs in random order.

    Only sentences count: in a word list, a right entry and a wrong one look alike.
    """
    pairs, excess = pairs.take(np.arange(len(pairs))[:CALIBRATION]), np.zeros(len(KINDS))
    is_sentence = sentences(pairs)
    if is_sentence.sum() < min(ENOUGH, len(pairs) / 4):
        return Estimate(Noise(_USUAL / 3, excess))
    pairs = pairs.take(is_sentence)
    odds = odds_of(pairs, model, network)
    if len(pairs) < _FEWEST_SENTENCES:
        return Estimate(_with_limit(Noise(likeliest_shares(odds).round(6), excess), odds))
    made = odds_of(_mismatched(pairs), model, network)
    related = _clearly_related(odds, made)
    if related.size:  # the best of them are good, and must look it
        excess = np.maximum(np.quantile(related, 0.1, axis=1) + 1.5, 0)
    shares = likeliest_shares(odds - excess[:, np.newaxis])
    strangers = _least_strangers(pairs)
    for kind, least in (_STRANGER, strangers), (_NEIGHBOUR, _least_noise(odds, made)):
        shares[kind] += max(least - shares.sum(), 0)
    noise = _with_limit(Noise(shares.round(6), excess.round(3)), odds)
    score = noise.score_and_parts(odds)["score"]
    if strangers > 0.7:  # the lengths are all but unrelated, so only sure pairs speak against that
        is_parallel = float(np.mean(score > 0.95)) >= _FEWEST_GOOD
    else:
        is_parallel = related.size > 0 or float(np.mean(score > _EVEN)) >= _FEWEST_GOOD
    if is_parallel:
        return Estimate(noise)
    return Estimate(noise._replace(limit=_EVEN), is_parallel=len(pairs) < ENOUGH)


def sentences(pairs: Batch) -> Mask:
    src, tgt = (Words.of(Text(lines.tobytes())).counts for lines in pairs.sides)
    return np.minimum(src, tgt) >= _SENTENCE


def odds_of(pairs: Batch, model: QualityModel, network: Network) -> Array:
    return np.hstack(list(map(network.odds, model.evidence_in_chunks(pairs))))


def likeliest_shares(odds: Array) -> Array:
    """By expectation maximisation."""
    ratios, shares = np.exp(odds), _USUAL
    for _ in range(100):
        against_good = ratios * (shares / (1 - shares.sum()))[:, np.newaxis]
        counts = (against_good / (1 + against_good.sum(axis=0))).sum(axis=1)
        shares = (counts + _BELIEF * _USUAL) / (odds.shape[1] + _BELIEF)
    return shares


def _with_limit(noise: Noise, odds: Array) -> Noise:
    """The highest limit, up to even odds, that is expected to lose few enough good pairs.

    Few is next to none in a clean corpus, and more where mismatches abound, as they do most harm.
    """
    score = np.sort(noise.score_and_parts(odds)["score"])
    bearable = min(noise.share / 5, 0.028) + noise.shares[: _NEIGHBOUR + 1].sum() / 10
    kept = score[np.cumsum(score) > bearable * score.sum()]
    return noise._replace(limit=round(float(np.clip(kept.min(initial=1), noise.limit, _EVEN)), 2))


def _mismatched(pairs: Batch) -> Batch:
    """Each source with the target of a nearby pair that is most like its own in length."""
    pairs, rows = pairs.take(np.argsort(pairs.rows)), np.arange(len(pairs))
    nearby, sizes = (rows[:, np.newaxis] + _NEARBY) % len(pairs), pairs.tgt.chars
    likest = np.abs(sizes[nearby] - sizes[:, np.newaxis]).argmin(axis=1)
    return pairs.with_text(pairs.src, pairs.tgt.take(nearby[rows, likest]))


def _clearly_related(odds: Array, made: Array) -> Array:
    """The odds of the pairs that beat nearly all mismatches, if they are too many to be chance."""
    unrelated, made_unrelated = (each[: _NEIGHBOUR + 1].max(axis=0) for each in (odds, made))
    is_related = unrelated < np.quantile(made_unrelated, 0.03)
    return odds[:, is_related & (is_related.mean() > 0.12)]


def _least_noise(odds: Array, made: Array) -> float:
    """Half of the mismatches look worse than their median, and next to no good pair does.

    So twice the share of real pairs that look as bad is noise. That runs high, since a nearby
    target may be the right one, and is discounted.
    """
    as_bad = np.mean(odds[_NEIGHBOUR] > np.median(made[_NEIGHBOUR]))
    return 0.7 * min(2 * float(as_bad), 1.3)


def _least_strangers(pairs: Batch) -> float:
    """The lengths of translations correlate by far more than a half, and strangers dilute that."""
    lengths = np.log([lines.chars for lines in pairs.sides])
    if lengths.std(axis=1).min() < 0.2:  # lines that were chosen for their length
        return 0
    return 1 - 2 * (max(float(np.corrcoef(lengths)[0, 1]), 0) + 2 / float(np.sqrt(len(pairs))))
