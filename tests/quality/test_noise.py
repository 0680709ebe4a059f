"""The limit that is found for each corpus, on corpora whose noise is known."""

import random

import pytest

import corpusclean as cc
from corpusclean.inputs.look.stops import NotParallel
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Remarks
from tests.quality.test_quality_model import misaligned
from tests.quality.test_score_stage import ntrex


def cleaned(good, noise, stage=None):
    """The share of good pairs kept, the share of the output that is good, and the statistics."""
    pairs = good + noise
    random.Random(0).shuffle(pairs)
    stream = cc.Pipeline([stage or cc.Score()]).stream(pairs)
    kept = set(stream)
    right = len(kept & set(good))
    return right / len(good), right / len(kept), stream.report.statistics["score"]


def halved(pairs):
    return [(src, " ".join(tgt.split()[: len(tgt.split()) // 2])) for src, tgt in pairs]


def lengthened(pairs):
    return [(src, f"{tgt} {pairs[row - 1][1]}") for row, (src, tgt) in enumerate(pairs)]


def prepared(sample, **context):
    stage = cc.Score()
    stage.prepare(Context((None, None), cc.Model(), cc.Batch.of_pairs(sample), **context))
    return stage


def rejected(stage, pairs):
    *_, low = stage.check(cc.Batch.of_pairs(pairs))
    return low.failed.mean()


def noise_share(stage, pairs):
    batch = cc.Batch.of_pairs(pairs)
    list(stage.check(batch))
    return stage.summarize(Tally.of(batch.ledger), Remarks())["score"]["noise_share"]


@pytest.mark.parametrize(
    ("spoil", "share"), [(list, 0), (misaligned, 0.7), (halved, 0.3), (lengthened, 0.2)]
)
def test_the_share_of_noise_is_found_and_that_much_is_rejected(invented, spoil, share):
    pairs, border = invented(2000), round(2000 * share)
    kept, good, found = cleaned(pairs[border:], spoil(pairs[:border]))
    assert found["noise_share"] == pytest.approx(share, abs=0.06)
    assert min(kept, good) > (0.9 if share else 0.998)


def test_news_that_is_mostly_noise_comes_out_mostly_good(shared_data):
    pairs = list(zip(ntrex(shared_data, "en"), ntrex(shared_data, "ru"), strict=True))
    pairs = [(" ".join(src.split()), " ".join(tgt.split())) for src, tgt in pairs]
    random.Random(0).shuffle(pairs)
    kept, good, _ = cleaned(pairs[1400:], misaligned(pairs[:1400]))
    assert min(kept, good) > 0.85


def test_a_number_is_the_limit_whatever_the_noise(invented):
    pairs = invented(800)
    found = cleaned(pairs[400:], misaligned(pairs[:400]), cc.Score(min_score=0.125))[2]
    assert found["limit"] == found["min_score"] == 0.125


def test_unrelated_sides_stop_the_run_unless_it_is_told_to_go_on(invented):
    pairs = invented(1500)
    unrelated = [(src, pairs[row - 1][1]) for row, (src, _) in enumerate(pairs)]
    with pytest.raises(NotParallel, match="not parallel"):
        prepared(unrelated)
    assert rejected(prepared(unrelated, without=["side_check"]), unrelated) > 0.95
    prepared(unrelated[:100])  # too few to judge


def test_a_small_corpus_learns_from_its_neighbours_and_has_its_own_share_of_noise(invented):
    pairs = invented(2060)
    neighbours, good, noise = cc.Batch.of_pairs(pairs[60:]), pairs[:30], misaligned(pairs[30:60])
    alone, helped = prepared(good + noise), prepared(good + noise, neighbours=neighbours)
    assert rejected(helped, good) == 0
    assert rejected(alone, noise) < 0.5 < 0.9 < rejected(helped, noise)
    assert noise_share(prepared(good, neighbours=neighbours), good) < 0.02
    assert noise_share(helped, good + noise) == pytest.approx(0.5, abs=0.05)


def test_a_saved_model_finds_the_noise_of_another_corpus(invented, tmp_path):
    pairs = invented(2000)
    (tmp_path / "model").write_bytes(prepared(pairs[:1000]).artifacts()["score_model"]())
    stage = cc.Score(load=tmp_path / "model")
    kept, good, found = cleaned(pairs[1800:], misaligned(pairs[1000:1800]), stage)
    assert found["noise_share"] == pytest.approx(0.8, abs=0.1)
    assert min(kept, good) > 0.95


def test_what_was_learned_is_kept_for_the_next_build(invented, tmp_path):
    pairs = invented(600)

    def build():
        stage = prepared(pairs, folder=lambda key: str(tmp_path))
        (path,) = tmp_path.iterdir()
        return stage.artifacts()["score_model"](), path.stat().st_ino

    first = build()
    assert build() == first
    (tmp_path / "model.npz").write_bytes(b"damaged")
    assert build()[0] == first[0]
    assert (tmp_path / "model.npz").read_bytes() != b"damaged"


def test_unrelated_sides_also_stop_the_next_build(invented, tmp_path):
    pairs = invented(600)
    unrelated = [(src, pairs[row - 1][1]) for row, (src, _) in enumerate(pairs)]
    for _ in range(2):
        with pytest.raises(NotParallel):
            prepared(unrelated, folder=lambda key: str(tmp_path))
        assert (tmp_path / "model.npz").exists()


def test_each_language_pair_has_its_own_share_of_noise(invented, tmp_path):
    german, thai = invented(600), invented(600, "กขคงจชดตทนบปมยรลวสหอ")
    rows = [(*pair, "en", "de") for pair in german[:300] + misaligned(german[300:])]
    rows += [(*pair, "en", "th") for pair in thai]
    (tmp_path / "a.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    columns = {"src_col": 1, "tgt_col": 2, "src_lang_col": 3, "tgt_lang_col": 4}
    table = cc.Input(**columns, without=("side_check",))
    report = cc.Pipeline([cc.Score()]).run(tmp_path / "a.tsv", input=table)
    found = report.statistics["score"]["language_pairs"]
    assert found["en-th"]["noise_share"] < 0.05 < 0.3 < found["en-de"]["noise_share"]
