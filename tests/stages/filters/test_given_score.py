import math

import pytest

import corpusclean as cc
from corpusclean.report.tally import Tally
from corpusclean.run.engine import Engine, Step
from corpusclean.stage import Context, Remarks
from corpusclean.stages.filters.score import ColumnScore
from corpusclean.text.lines import Lines
from tests.helpers import cli, write


def judged(stage, cells):
    batch = cc.Batch.of_pairs([("a", "b")] * len(cells))
    batch.ledger.fields["score"] = Lines.of_texts(cells)
    Engine((Step(stage),)).judge(batch)
    return batch.ledger


def reasons(ledger):
    return {row: finding.reason for row, finding in ledger.findings_by_row().items()}


def statistics(stage, cells):
    return stage.summarize(Tally.of(judged(stage, cells)), Remarks())["score"]


def test_a_column_is_compared_as_it_is():
    cells = [" 1.06 ", "1.0599999", "-3e2", "", "nan", "-inf", "1,5", "1_0"]
    ledger = judged(ColumnScore(min_score=1.06), cells)
    malformed = dict.fromkeys(range(3, 8), "malformed_row")
    assert reasons(ledger) == {1: "low_score", 2: "low_score"} | malformed
    assert ledger.published["score"][1][:3].tolist() == [1.06, 1.0599999, -300]
    assert reasons(judged(ColumnScore(min_score=-math.inf), ["-1e300"])) == {}


def test_a_function_stands_in_for_the_learned_score():
    stage = cc.Score(function=lambda batch: (len(src) for src, _ in batch), min_score=3)
    assert list(cc.Pipeline([stage]).stream([("ab", "x"), ("abc", "y")])) == [("abc", "y")]
    assert (stage.sample_size, stage.artifacts(), stage.needs_two_sides) == (0, {}, False)
    with pytest.raises(cc.StageError, match="a number for each"):
        list(cc.Pipeline([cc.Score(function=len, min_score=0)]).stream([("a", "b")]))


def test_a_score_of_your_own_needs_a_limit(folder):
    with pytest.raises(cc.SettingsError, match="say what to keep"):
        list(cc.Pipeline([cc.Score(function=len)]).stream([("a", "b")]))
    table = write("a.tsv", "Good day.\tGuten Tag.\t73\n")
    result = cli("--preset", "web", "--score-col", 3, table)
    assert (result.exit_code, "say what to keep" in result.stderr) == (2, True)


def test_the_learned_score_cannot_exceed_one():
    with pytest.raises(cc.SettingsError, match="at most 1"):
        list(cc.Pipeline([cc.Score(min_score=1.5)]).stream([("a", "b")]))


@pytest.mark.parametrize(
    ("cells", "width", "histogram"),
    [
        (["0", "0.58", "1"], 0.02, [[0, 1, 0], [0.58, 1, 1], [0.98, 1, 1]]),
        (["1.04", "1.049", "1.25"], 0.01, [[1.04, 2, 2], [1.25, 1, 1]]),
        (["-0.51", "0.9", "x"], 0.05, [[-0.55, 1, 0], [0.9, 1, 1]]),
        (["3", "99.9"], 2, [[2, 1, 1], [98, 1, 1]]),
        (["-99.99", "-0.01"], 2, [[-100, 1, 0], [-2, 1, 0]]),
        (["1e300", "0"], 2e10, [[0, 1, 0], [1e12, 1, 1]]),
    ],
)
def test_the_histogram_fits_the_range(cells, width, histogram):
    found = statistics(ColumnScore(min_score=0.28), cells)
    assert found == {
        "min_score": 0.28,
        "limit": 0.28,
        "noise_share": None,
        "bin_width": width,
        "histogram": histogram,
    }


class Costly:
    """A scorer that notes what it is given."""

    def __init__(self, fails_at=None):
        self.calls, self.fails_at = [], fails_at

    def __call__(self, batch):
        if len(self.calls) == self.fails_at:
            raise RuntimeError("out of memory")
        self.calls.append([src for src, _ in batch])
        return [float(src) for src, _ in batch]


def kept_by(scorer, numbers, folder, **settings):
    stage = cc.Score(function=scorer, **{"min_score": 0, "batch_size": 2} | settings)
    stage.prepare(Context((None, None), cc.Model(), folder=lambda key: made(folder / key)))
    batch = cc.Batch.of_pairs((str(number), "x") for number in numbers)
    return [int(src) for src, _ in Engine((Step(stage),)).judge(batch)]


def made(path):
    path = path.with_name(path.name.replace(":", "-"))
    path.mkdir(exist_ok=True)
    return str(path)


def test_a_costly_scorer_sees_each_pair_once_in_batches_of_its_size(tmp_path):
    scorer = Costly()
    assert kept_by(scorer, [3, 1, 3, 2, 1], tmp_path, min_score=2) == [3, 3, 2]
    assert scorer.calls == [["3", "1"], ["2"]]
    assert not list(tmp_path.iterdir())


def test_scores_outlive_a_failure_a_new_limit_and_damage_but_not_a_new_key(tmp_path):
    with pytest.raises(cc.StageError):
        kept_by(Costly(fails_at=1), [1, 2, 3], tmp_path, cache_key="v1")
    (first,) = tmp_path.glob("*/*")
    scorer = Costly()
    assert kept_by(scorer, [1, 2, 3], tmp_path, cache_key="v1", min_score=2) == [2, 3]
    first.write_bytes(first.read_bytes()[:-1] + b"?")
    assert kept_by(scorer, [3, 2], tmp_path, cache_key="v1") == [3, 2]
    kept_by(scorer, [3], tmp_path, cache_key="v2")
    assert scorer.calls == [["3"], ["2"], ["3"]]
