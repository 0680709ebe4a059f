import pickle
import random

import numpy as np
import pytest

from corpusclean import Batch
from corpusclean.quality.model import QualityModel
from corpusclean.quality.network import Noise, fitted_network

HAN = "".join(map(chr, range(0x4E00, 0x5600)))
THAI = "กขคงจชดตทนบปมยรลวสหอัิีุู่้"


def learn(pairs):
    return QualityModel.learn(Batch.of_pairs(pairs))


def evidence(model, pairs):
    return model.evidence(Batch.of_pairs(pairs))


def scores(model, pairs):
    noise = Noise(np.full(5, 0.02), np.zeros(5))
    return noise.score_and_parts(fitted_network().odds(evidence(model, pairs)))["score"]


def misaligned(pairs):
    """Each source with another's target of about the same length."""
    pairs = sorted(pairs, key=lambda pair: len(pair[1]))
    return [(pairs[row][0], pairs[row ^ 1][1]) for row in range(len(pairs))]


@pytest.mark.parametrize("script", [(), (HAN, 2, ""), (THAI, 6, "")], ids=["latin", "han", "thai"])
def test_translations_outscore_misaligned_pairs(invented, script):
    pairs = invented(1200, *script)
    good, noise, unseen = pairs[:900], misaligned(pairs[900:1000]), pairs[1000:]
    model = learn(good + noise)
    worst_noise = np.quantile(scores(model, noise), 0.9)
    assert np.quantile(scores(model, good), 0.1) > worst_noise
    assert np.quantile(scores(model, unseen), 0.1) > worst_noise


def test_a_pair_does_not_vouch_for_itself_however_often_it_is_repeated(invented):
    stranger = ("xyxa yxxo xxyu", "zxzxi xzzxe zzxxo")
    variants = [(f"{stranger[0].upper()} {n}", f"{stranger[1]} {n}") for n in range(30)]
    model = learn(invented(600) + [stranger] * 30 + variants)
    assert model.size == 601
    assert not evidence(model, [stranger])["translated"].any()


def test_a_score_does_not_depend_on_the_other_pairs_in_the_batch(invented):
    odd = [("a", "b"), ("…", "5"), ("字", "ก่"), ("Ã", "x. Y"), ("word " * 5000, "Wort " * 9000)]
    pairs = invented(700) + odd
    model = learn(pairs[::2])
    random.Random(1).shuffle(pairs)
    pairs = odd + pairs[:60]
    together = scores(model, pairs)
    assert together.tolist() == [scores(model, [pair])[0] for pair in pairs]
    assert ((together >= 0) & (together <= 1)).all()


@pytest.mark.parametrize("sample", [[], [("1", "2")], [("word", "2")], [("one", "eins")]])
def test_next_to_nothing_can_be_learned_from(sample):
    assert 0 < scores(learn(sample), [("Good day.", "Guten Tag.")])[0] <= 1


def test_numbers_agree_across_scripts_separators_and_clocks():
    same = [("1,000.5 m", "1.000,5 m"), ("in 2019", "२०१९ में"), ("at 9 pm", "um 21 Uhr")]
    found = evidence(learn([]), [*same, ("in 2019", "im Jahr 2018"), ("at 9", "um 22")])
    assert found["digits_replaced"].tolist() == [False, False, False, True, True]


def test_either_side_may_be_the_source(invented):
    pairs = invented(700)
    pairs[:50] = misaligned(pairs[:50])
    swapped = [pair[::-1] for pair in pairs]
    assert scores(learn(pairs), pairs) == pytest.approx(scores(learn(swapped), swapped), abs=0.1)


def test_a_difference_in_punctuation_counts_only_if_it_is_unusual(invented):
    pairs = invented(600)
    stopless = [(src, tgt.rstrip(".")) for src, tgt in pairs]
    assert evidence(learn(pairs), stopless[:1])["endings_fit"] < -0.5
    assert evidence(learn(stopless), stopless[:1])["endings_fit"] > 0


def test_a_model_has_the_size_of_its_sample(invented):
    model = learn(invented(2000))
    scores(model, invented(10))
    assert len(pickle.dumps(model)) < 300_000


def test_the_sums_of_the_network_are_exact_in_any_order():
    """They are multiples of 2**-15 in float32, which has 24 bits."""
    network = fitted_network()
    assert 8 * (abs(network.common).sum(axis=0) + abs(network.contrast).sum(axis=0)).max() < 2**8
