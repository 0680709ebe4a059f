from pathlib import Path

import numpy as np
import pytest

from corpusclean import InputError
from corpusclean.quality.model import QualityModel
from corpusclean.quality.storage import load_model

STORED = Path(__file__).parents[1] / "stored" / "score-model.npz"
PAIRS = [
    ("The red house.", "Das rote Haus."),
    ("The red car.", "Das rote Auto."),
    ("A small house in Berlin.", "Ein kleines Haus in Berlin."),
    ("A small car, 2 doors.", "Ein kleines Auto, 2 Türen."),
]


def test_the_stored_example_means_what_it_did():
    """If this fails, hashes or measurements have changed: raise FORMAT."""
    stored, languages = load_model(str(STORED))
    pairs = [*PAIRS, ("The small house.", "Das kleine Haus.")]
    assert languages == ("en", "de")
    for name, values in QualityModel.learn(PAIRS).evidence(pairs).items():
        np.testing.assert_allclose(stored.evidence(pairs)[name], values, atol=1e-9)


@pytest.mark.parametrize("content", [b"", b"text\n", STORED.read_bytes()[:900]], ids=len)
def test_a_damaged_file_is_refused(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match="not a score model"):
        load_model(str(tmp_path / "model"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpusclean_score_model": 2}, "format 2"),
        ({"links": np.zeros(0, np.uint32)}, "damaged"),
        ({"trigrams": np.zeros(3)}, "damaged"),
        ({"stems": np.array([{}], object)}, "damaged"),
    ],
)
def test_another_format_is_refused(tmp_path, change, message):
    with np.load(STORED) as arrays:
        np.savez(tmp_path / "model.npz", **(dict(arrays) | change))
    with pytest.raises(InputError, match=message):
        load_model(str(tmp_path / "model.npz"))
