import math
import random

import pytest

from corpusclean import KeepBest, Pipeline, Score, SettingsError
from tests.helpers import cli, lines, numbered_pairs, read_pairs, reasons, write, write_pairs


def given(batch):
    return [float(src.split()[0]) for src, _ in batch]


@pytest.mark.parametrize("amount", [1, 37, 300, 5000, "10%", "33.3%", "100%", "3words", "200words"])
def test_the_best_stay_in_their_order_and_ties_go_to_the_earlier(tiny_blocks, amount):
    rng = random.Random(0)
    scores = [rng.choice([0.0, -0.0, 0.5, -7.25, 1e300, rng.gauss(0, 1)]) for _ in range(300)]
    pairs = [(f"{score} {n}", "w " * rng.randint(0, 3) + "w") for n, score in enumerate(scores)]
    budget = float(str(amount).rstrip("%words")) * (3 if "%" in str(amount) else 1)
    expected = []
    for row in sorted(range(300), key=lambda row: -scores[row]):
        budget -= len(pairs[row][1].split()) if "words" in str(amount) else 1
        expected += [row] * (budget >= 0)
    stream = Pipeline([Score(function=given, min_score=-math.inf), KeepBest(amount)]).stream(pairs)
    assert list(stream) == [pairs[row] for row in sorted(expected)]
    assert set(stream.report.rejected) <= {"not_best"}


@pytest.mark.parametrize("amount", [0, -1, "0%", "101%", "many", "1e3", "5 sentences", ""])
def test_other_amounts_are_refused(amount):
    with pytest.raises(SettingsError, match="--keep-best"):
        KeepBest(amount)


def test_the_score_must_come_first():
    with pytest.raises(SettingsError, match="listed before"):
        Pipeline([KeepBest(1), Score()]).stream([])


def test_a_column_of_scores(folder):
    write("a.tsv", "eins\tone\t-0.5\nzwei\ttwo\t1.1\ndrei\tthree\tn/a\nvier\tfour\t-0.2\n")
    assert cli("a.tsv", "--score-col", 3, "--keep-best", 2).exit_code == 0
    assert lines("a.clean.tsv") == ["zwei\ttwo\t1.1", "vier\tfour\t-0.2"]
    assert reasons() == [(1, "not_best"), (3, "malformed_row")]


def test_a_side_file_of_scores(folder):
    pairs = numbered_pairs(3)
    write("a.laser", "1.02\n1.31\n1.08\n")
    options = ["--side-file", "a.laser", "--score-col", "a.laser", "--min-score", 1.06]
    assert cli(*write_pairs(pairs), *options).exit_code == 0
    assert (read_pairs(), lines("a.clean.laser")) == (pairs[1:], ["1.31", "1.08"])


@pytest.mark.parametrize(("amount", "kept"), [(2, 2), ("1%", 1), ("12words", 2)])
def test_the_limit_is_the_lowest_score_that_was_kept(amount, kept):
    pairs = [(f"{score} a", "今天的天气真的很好我们出") for score in (0.9, 0.5, 0.1)]
    stream = Pipeline([Score(function=given, min_score=0), KeepBest(amount)]).stream(pairs)
    assert list(stream) == pairs[:kept]
    assert {rejection.limit for rejection in stream.rejections} == {(0.9, 0.5)[kept - 1]}


def test_an_infinite_score_does_not_make_a_header(folder):
    write("a.tsv", "Ja gut\tYes good\t-inf\nNein danke\tNo thanks\t0.3\n")
    cli("a.tsv", "--score-col", 3, "--keep-best", 1)
    assert reasons() == [(1, "malformed_row")]
