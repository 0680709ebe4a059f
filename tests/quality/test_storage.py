from pathlib import Path

import numpy as np
import pytest

from corpusclean import Batch, InputError, Pipeline, Score
from corpusclean.quality.model import QualityModel
from corpusclean.quality.storage import load_model, model_bytes

FIRST = Path(__file__).parents[1] / "stored" / "score-model.npz"
STORED = FIRST.with_name("score-model-2.npz")
LATEST = FIRST.with_name("score-model-3.npz")
PAIRS = [
    ("The red house.", "Das rote Haus."),
    ("The red car.", "Das rote Auto."),
    ("A small house in Berlin.", "Ein kleines Haus in Berlin."),
    ("A small car, 2 doors.", "Ein kleines Auto, 2 Türen."),
]


def test_the_stored_example_means_what_it_did():
    """If this fails, hashes or measurements have changed: raise FORMAT."""
    stored, languages = load_model(str(STORED))
    pairs = Batch.of_pairs([*PAIRS, ("The small house.", "Das kleine Haus.")])
    assert languages == ("en", "de")
    for name, values in QualityModel.learn(Batch.of_pairs(PAIRS)).evidence(pairs).items():
        np.testing.assert_allclose(stored.evidence(pairs)[name], values, atol=1e-5)


def test_a_model_of_the_first_format_still_knows_its_words():
    model, languages = load_model(str(FIRST))
    pairs = Batch.of_pairs([PAIRS[0], ("The small house.", "Das kleine Haus."), ("red", "Auto")])
    evidence = model.evidence(pairs)
    assert (languages, model.size) == (("en", "de"), 4)
    assert evidence["translated"][0] == pytest.approx([0.4549, 0.5186, 0.0], abs=1e-4)


@pytest.mark.parametrize("path", [FIRST, STORED, LATEST], ids=["1", "2", "3"])
def test_every_format_still_scores(path):
    wrong = ("The red house.", "Seit 1987 bauen wir 76 verschiedene Modelle von Hand")
    pipeline = Pipeline([Score(load=path)], src_lang="en", tgt_lang="de")
    assert list(pipeline.stream([*PAIRS, wrong])) == PAIRS


def test_the_third_format_has_the_shares_of_noise():
    assert load_model(str(LATEST))[0].noise.share == pytest.approx(0.15, abs=0.02)


@pytest.mark.parametrize("sample", [[], [("1", "2")], PAIRS], ids=len)
def test_a_saved_model_is_the_same_model(tmp_path, sample):
    model, pairs = QualityModel.learn(Batch.of_pairs(sample)), Batch.of_pairs([*PAIRS, ("3", "4")])
    (tmp_path / "model").write_bytes(model_bytes(model, ("", "")))
    loaded, _ = load_model(str(tmp_path / "model"))
    np.testing.assert_equal(loaded.evidence(pairs), model.evidence(pairs))


@pytest.mark.parametrize("path", [FIRST, STORED], ids=["1", "2"])
@pytest.mark.parametrize("value", [np.inf, np.nan, -1000, 2**62])
@pytest.mark.parametrize("name", ["counts", "trigrams", "offsets", "held_out", "typical_covered"])
def test_impossible_numbers_are_refused(tmp_path, path, name, value):
    with np.load(path) as arrays:
        np.savez(tmp_path / "m.npz", **dict(arrays) | {name: np.full(arrays[name].shape, value)})
    with pytest.raises(InputError, match="damaged"):
        load_model(str(tmp_path / "m.npz"))


@pytest.mark.parametrize("content", [b"", b"text\n", STORED.read_bytes()[:900]], ids=len)
def test_a_damaged_file_is_refused(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match="not a score model"):
        load_model(str(tmp_path / "model"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpusclean_score_model": 4}, "format 4"),
        ({"noise": np.full(11, 0.3)}, "damaged"),
        ({"links": np.zeros(0, np.uint32)}, "damaged"),
        ({"links": np.ones(48, np.uint32)}, "damaged"),
        ({"trigrams": np.zeros(3)}, "damaged"),
        ({"stems": np.array([{}], object)}, "damaged"),
    ],
)
def test_another_format_is_refused(tmp_path, change, message):
    with np.load(STORED) as arrays:
        np.savez(tmp_path / "model.npz", **(dict(arrays) | change))
    with pytest.raises(InputError, match=message):
        load_model(str(tmp_path / "model.npz"))
