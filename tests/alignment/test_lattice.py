import itertools

import numpy as np
import pytest

from corpusclean.alignment import lattice
from corpusclean.alignment.lattice import KINDS, Band, Links, weigh
from corpusclean.alignment.meaning import Wording
from corpusclean.text.lines import Lines
from tests.alignment.support import translations


def random_band(rng, rows):
    low = np.append(0, np.cumsum(rng.integers(3, size=rows)))
    high = np.maximum.accumulate(np.append(low[1:], low[-1]) + rng.integers(1, 9, size=rows + 1))
    band = Band(0, low, high)
    odds = rng.normal(-2, 4, (len(KINDS), band.size)).astype(np.float32)
    odds[2:][rng.random(odds[2:].shape) < 0.1] = -np.inf
    return band, odds, np.arange(band.size) == band.size - 1


@pytest.mark.skipif(not lattice.compiled, reason="the C module is not built")
@pytest.mark.parametrize("seed", range(10))
def test_the_compiled_loop_agrees_with_numpy(monkeypatch, seed):
    arguments = *random_band(np.random.default_rng(seed), seed * 7), -0.1
    quick = weigh(*arguments)
    monkeypatch.setattr(lattice, "compiled", None)
    slow = weigh(*arguments)
    np.testing.assert_array_equal(quick.links, slow.links)
    assert quick.total == pytest.approx(slow.total)


@pytest.mark.skipif(not lattice.compiled, reason="the C module is not built")
def test_the_compiled_sums_of_words_agree_with_numpy(monkeypatch):
    band = random_band(np.random.default_rng(0), 100)[0]
    src, tgt = translations(band.tgt.max())
    wording = Wording([Lines.of_texts(side) for side in (["", *src[1:100]], tgt)])
    pairs = Links(*np.tile(np.arange(90), (2, 1)), np.full(90, 2), np.ones(90))
    arguments = band, [wording.lexicon(pairs)], pairs
    quick = wording.odds(*arguments)
    monkeypatch.setattr(lattice, "compiled", None)
    np.testing.assert_array_equal(quick, wording.odds(*arguments))
    assert quick.max() > 1


def test_chances_are_those_of_listing_every_way():
    band = Band(0, np.zeros(4, np.int64), np.full(4, 5))
    odds = np.random.default_rng(0).normal(0, 2, (len(KINDS), band.size)).astype(np.float32)

    def ways(src, tgt):
        if (src, tgt) == (3, 4):
            yield ()
        for kind, (a, b) in enumerate(KINDS.tolist()):
            if src + a <= 3 and tgt + b <= 4:
                yield from (((src, tgt, kind), *rest) for rest in ways(src + a, tgt + b))

    weights = {way: np.exp(sum(odds[k, 5 * s + t] for s, t, k in way)) for way in ways(0, 0)}
    links = weigh(band, odds, np.arange(band.size) == band.size - 1, gap_line=-100).links
    for *link, chance in zip(*links, strict=True):
        having = itertools.compress(weights.values(), (tuple(link) in way for way in weights))
        assert chance == pytest.approx(sum(having) / sum(weights.values()), abs=1e-4)
    assert len(links.src) > 2
