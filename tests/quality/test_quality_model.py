import random

import numpy as np
import pytest

from corpusclean.quality.model import QualityModel
from corpusclean.quality.weights import fitted_weights, score_and_parts

HAN = "".join(map(chr, range(0x4E00, 0x5600)))
THAI = "กขคงจชดตทนบปมยรลวสหอัิีุู่้"


def scores(model, pairs):
    return score_and_parts(model.evidence(pairs), fitted_weights())["score"]


def misaligned(pairs):
    """Each source with another's target of about the same length."""
    pairs = sorted(pairs, key=lambda pair: len(pair[1]))
    return [(pairs[row][0], pairs[row ^ 1][1]) for row in range(len(pairs))]


@pytest.mark.parametrize("script", [(), (HAN, 2, ""), (THAI, 6, "")], ids=["latin", "han", "thai"])
def test_translations_outscore_misaligned_pairs(invented, script):
    pairs = invented(1200, *script)
    good, noise, unseen = pairs[:900], misaligned(pairs[900:1000]), pairs[1000:]
    model = QualityModel.learn(good + noise)
    worst_noise = np.quantile(scores(model, noise), 0.9)
    assert np.quantile(scores(model, good), 0.1) > worst_noise
    assert np.quantile(scores(model, unseen), 0.1) > worst_noise


def test_a_pair_does_not_vouch_for_itself_however_often_it_is_repeated(invented):
    stranger = ("xyxa yxxo xxyu", "zxzxi xzzxe zzxxo")
    variants = [(f"{stranger[0].upper()} {n}", f"{stranger[1]} {n}") for n in range(30)]
    model = QualityModel.learn(invented(600) + [stranger] * 30 + variants)
    assert model.size == 601
    assert model.evidence([stranger])["translated_mean"] == 0


def test_a_score_does_not_depend_on_the_other_pairs_in_the_batch(invented):
    odd = [("a", "b"), ("…", "5"), ("字", "ก่"), ("Ã", "x. Y"), ("word " * 5000, "Wort " * 9000)]
    pairs = invented(700) + odd
    model = QualityModel.learn(pairs[::2])
    random.Random(1).shuffle(pairs)
    pairs = odd + pairs[:60]
    together = scores(model, pairs)
    assert together.tolist() == [scores(model, [pair])[0] for pair in pairs]
    assert ((together >= 0) & (together <= 1)).all()


@pytest.mark.parametrize("sample", [[], [("1", "2")], [("word", "2")], [("one", "eins")]])
def test_next_to_nothing_can_be_learned_from(sample):
    assert 0 < scores(QualityModel.learn(sample), [("Good day.", "Guten Tag.")])[0] <= 1


def test_digits_agree_across_scripts_and_separators():
    pairs = [("1,000.5 m", "1.000,5 m"), ("in 2019", "२०१९ में"), ("in 2019", "im Jahr 2018")]
    evidence = QualityModel.learn([]).evidence(pairs)
    assert evidence["digits_replaced"].tolist() == [False, False, True]
