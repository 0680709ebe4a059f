import random

import numpy as np
import pytest

from corpusclean import Batch
from corpusclean.quality import compiled
from corpusclean.quality.familiar_words import FamiliarWords
from corpusclean.quality.model import QualityModel
from corpusclean.quality.storage import model_bytes
from corpusclean.quality.text import Text
from corpusclean.quality.words import letters_by_word

ALPHABETS = (
    "aAbBéß ",
    "abcdefgh   .,1",
    "кКот ",
    "字語日のかタ한 a",
    "กขคัิ่ aB",
    "ፊደልक़ि\u200c ",
    "😀𠀀 \ufffd",
)


def random_line(rng):
    alphabet = "".join(rng.sample(ALPHABETS, rng.choice([1, 1, 2, 4])))
    return "".join(rng.choices(alphabet, k=rng.choice([0, 1, 3, 20, 60, 60, 60, 700, 3000])))


@pytest.mark.skipif(not compiled.loops, reason="the compiled loops were not built")
@pytest.mark.parametrize("size", [0, 1, 3, 200])
def test_the_compiled_loops_give_what_numpy_does(monkeypatch, size):
    rng = random.Random(size)
    pairs = [(random_line(rng), random_line(rng)) for _ in range(size + 50)]

    def results():
        model = QualityModel.learn(Batch.of_pairs(pairs[:size]))
        batch = Batch.of_pairs(pairs)
        letters = letters_by_word(Text(batch.src.tobytes()))
        familiar = FamiliarWords.learn(batch.src, batch.tgt.take(np.arange(2)))
        vouched = familiar.vouch_for(batch.tgt)
        return (
            model_bytes(model, ("", "")),
            model.evidence(batch),
            letters,
            familiar.hashes,
            vouched,
        )

    fast = results()
    monkeypatch.setattr(compiled, "loops", None)
    np.testing.assert_equal(results(), fast)


@pytest.mark.parametrize(
    "data", [b"\xff", b"\xc3", b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"]
)
def test_invalid_text_keeps_its_lines(data):
    text = Text(b"a" + data + b"\nbc\n")
    assert (text.codes[1], text.sizes[1:].tolist()) == (0xFFFD, [2])
