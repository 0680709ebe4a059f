import gzip
import json
import random

import pytest

import corpusclean as cc

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FEW = [
    ("The train leaves at 9.", "Der Zug fährt um 9 ab."),
    ("We sell fresh bread every morning.", "Wir verkaufen jeden Morgen frisches Brot."),
    ("Where is the station?", "Wo ist der Bahnhof?"),
    ("Thank you for your patience.", "Vielen Dank für Ihre Geduld."),
]


def ntrex(data, language):
    text = gzip.decompress((data / f"ntrex/ntrex.{language}.gz").read_bytes()).decode()
    return text.split("\r\n")[:-1]


@pytest.fixture
def run(tmp_path):
    def run(pairs, stages, languages=("en", "de"), jobs=1, **output):
        for name, lines in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
            (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        pipeline = cc.Pipeline(stages, src_lang=languages[0], tgt_lang=languages[1])
        output = cc.Output(stem=tmp_path / "out", scores=tmp_path / "scores", **output)
        report = pipeline.run(tmp_path / "src", tmp_path / "tgt", output=output, jobs=jobs)
        return report, list(map(json.loads, (tmp_path / "scores").read_text().splitlines()))

    return run


def test_the_score_is_the_product_of_its_parts_and_decides(run, invented):
    pairs = invented(800)
    pairs[7] = (pairs[7][0], pairs[8][1])
    report, rows = run(pairs, [cc.Score()], (None, None))
    limit = report.statistics["score"]["limit"]
    assert [row["line"] for row in rows if row["score"] < limit] == [8]
    assert report.rejected == {"low_score": 1}
    for row in rows:
        product = row["translation"] * row["language"] * row["agreement"]
        assert row["score"] == pytest.approx(product, abs=1e-5)


def test_a_saved_model_and_more_workers_give_the_same_scores(run, invented, tmp_path):
    pairs, model = invented(5000), tmp_path / "model"
    _, learned = run(pairs, [cc.Score(sample=800)], score_model=model)
    assert run(pairs, [cc.Score(load=model)], jobs=2)[1] == learned
    with pytest.raises(cc.SettingsError, match="learned for en-de"):
        run(FEW, [cc.Score(load=model)], ("de", "en"))


def test_a_tiny_corpus_keeps_its_good_pairs_and_gets_a_note(run):
    report, _ = run(FEW, cc.preset("web"))
    assert report.kept == len(FEW)
    assert any("too little to learn from" in note for note in report.notes)


@pytest.mark.parametrize("language", ["de", "zh", "th", "hi"])
def test_the_preset_keeps_professional_translations(run, shared_data, language):
    sides = (ntrex(shared_data, code)[:1000] for code in ("en", language))
    report, _ = run(list(zip(*sides, strict=True)), cc.preset("web"), ("en", language))
    assert report.kept >= 970


@pytest.mark.parametrize(
    ("tgt", "weakest"),
    [("...", "translation"), ("!", "translation"), ("Der Zug f\ufffdhrt ab.", "language")],
)
def test_bare_signs_and_lost_letters_are_rejected_even_in_a_tiny_corpus(tgt, weakest):
    found, pairs = (
        [],
        [*FEW, ("The train leaves.", tgt), ("Ten", "10"), ("Sign \ufffd", "Zeichen \ufffd")],
    )
    list(cc.Pipeline([cc.Score()]).stream(pairs, on_reject=found.append))
    assert [(r.line, r.detail["weakest"]) for r in found if r.value == 0] == [(5, weakest)]


def test_a_word_list_is_kept_though_it_teaches_nothing():
    rng = random.Random(0)
    entries = [
        tuple("".join(rng.choices(abc, k=rng.randint(2, 12))) for abc in ("aeionrst", "aiukmpwy"))
        for _ in range(2000)
    ]
    assert len(list(cc.Pipeline([cc.Score()]).stream(entries))) >= 1950


def test_embedding_in_doubt_needs_a_model():
    with pytest.raises(cc.SettingsError, match="needs --embed"):
        cc.Score(embed_in_doubt=True)


@pytest.mark.slow
def test_an_embedding_finds_what_a_tiny_corpus_cannot_teach(run):
    pairs = [*FEW, ("My sister plays the violin.", "Das Dach ist leider undicht.")]
    _, rows = run(pairs, [cc.Score(embed=MINILM)])
    assert [row["line"] for row in rows if row["score"] < 0.28] == [5]
    assert run(pairs[-1:], [cc.Score(embed=MINILM)])[1][0]["similarity"] == rows[-1]["similarity"]


@pytest.mark.slow
def test_only_pairs_in_doubt_are_embedded(run):
    pairs = [*FEW, ("Call 555 1234", "Seit 1987 bauen wir 76 verschiedene Modelle von Hand")]
    _, cheap = run(pairs, [cc.Score()])
    _, rows = run(pairs, [cc.Score(min_score=cheap[0]["score"], embed=MINILM, embed_in_doubt=True)])
    assert rows[0]["similarity"] > 0.8
    assert rows[-1] == cheap[-1] | {"similarity": None}


@pytest.mark.slow
def test_a_folder_that_is_no_model_is_refused(run, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(cc.InputError, match="embedding model"):
        run(FEW, [cc.Score(embed=tmp_path / "empty")])


def test_the_limit_is_inclusive(run):
    lowest = min(row["score"] for row in run(FEW, [cc.Score(min_score=0)])[1])
    assert run(FEW, [cc.Score(min_score=lowest)])[0].kept == len(FEW)
    assert run(FEW, [cc.Score(min_score=lowest + 1e-6)])[0].kept == len(FEW) - 1
