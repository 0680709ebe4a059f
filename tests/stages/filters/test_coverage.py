import pytest

from corpusclean import Model, TokenIds
from tests.tokens.support import clean, saved, words


@pytest.fixture
def model(tmp_path):
    return Model(vocab=saved(tmp_path / "dict.txt", "unused 9\nriver 5\nrare 2\nmill 1\n"))


def test_figures_of_a_small_corpus_are_exact(model):
    pairs = [(words(99), "river"), ("mill", "zebra")] * 9 + [(words(98) + " yak emu", "yak")]
    figures = clean(pairs, model=model)[2].statistics["vocabulary"]
    assert figures["src"] == {
        "format": "fairseq",
        "size": 8,
        "sampled": False,
        "tokens": 1000,
        "unknown": 2,
        "coverage": 0.998,
        "ids_used": 2,
        "cut_for_coverage": {"99": 8, "99.9": None},
        "unknown_sampled": False,
        "size_for_coverage": {"99": 2, "99.9": 3},
        "commonest_unknown": [["emu", 1], ["yak", 1]],
    }
    assert figures["tgt"]["commonest_unknown"] == [["zebra", 9], ["yak", 1]]


def test_figures_of_a_large_corpus_are_estimates_unless_every_line_is_read(model):
    pairs = [("river river", "a")] * 10_000 + [("river yak", "a")] * 30_000
    estimate, exact = (
        clean(pairs, TokenIds((rate, 1)), model=model)[2].statistics["vocabulary"]["src"]
        for rate in (1, 0.9)
    )
    assert (exact["sampled"], exact["tokens"], exact["coverage"]) == (False, 80_000, 0.625)
    assert estimate["sampled"]
    assert estimate["coverage"] == pytest.approx(0.625, abs=0.02)
    assert estimate["tokens"] == pytest.approx(80_000, rel=0.05)


def test_poor_coverage_earns_a_warning(model):
    report = clean([("mill", "a mill")], model=model)[2]
    assert "50.0% of tgt tokens are unknown" in report.warnings[-1]
