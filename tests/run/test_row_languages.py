"""Many language pairs in one corpus."""

import gzip
import json
import random
from pathlib import Path

import pandas as pd
import pytest

from corpusclean import (
    Dedup,
    Filter,
    Input,
    InputError,
    Pipeline,
    Prompt,
    preset,
)
from tests.helpers import (
    cli,
    lines,
    read_pairs,
    read_rejections,
    read_report,
    succeeds,
    write,
    write_table,
)

COLUMNS = ["--src-lang-col", "from", "--tgt-lang-col", "to"]
BY_COLUMNS = Input(src_lang_col="from", tgt_lang_col="to")
NAMES = ["from", "to", "src", "tgt"]


@pytest.fixture(scope="module")
def ntrex(shared_data):
    def side(language):
        text = gzip.decompress((shared_data / "ntrex" / f"ntrex.{language}.gz").read_bytes())
        return [" ".join(line.split()) for line in text.decode().split("\r\n")]

    def rows(src, tgt, count):
        return [(src, tgt, *pair) for pair in zip(side(src), side(tgt), strict=True)][:count]

    return rows


def mixed(*groups):
    rows = [row for group in groups for row in group]
    random.Random(0).shuffle(rows)
    return rows


def made_up(src, tgt, count):
    return [(src, tgt, f"Sentence {n} in {src}", f"Sentence {n} in {tgt}") for n in range(count)]


def write_tsv(rows):
    return write("a.tsv", "".join("\t".join(row) + "\n" for row in [NAMES, *rows]))


def read_tsv(name="a.clean.tsv"):
    return [tuple(line.split("\t")) for line in lines(name)[1:]]


def write_translations(rows):
    records = ({"translation": {src: text, tgt: other}} for src, tgt, text, other in rows)
    return write("a.jsonl", "".join(json.dumps(record) + "\n" for record in records))


def counts(key="kept", stem="a.clean"):
    return {name: own[key] for name, own in read_report(stem)["language_pairs"].items()}


def test_each_row_is_judged_as_in_a_file_of_its_own_pair(folder, ntrex):
    groups = {"en-de": ntrex("en", "de", 500), "zh-en": ntrex("zh", "en", 400)}
    groups["en-de"] += [("en", "de", *row[2:]) for row in ntrex("en", "fr", 520)[-20:]]
    succeeds(write_tsv(mixed(*groups.values())), *COLUMNS, "--preset", "web")
    assert counts("read") == {"en-de": 520, "zh-en": 400}
    assert counts()["zh-en"] >= 392
    assert counts("rejected")["en-de"]["wrong_language"] >= 18
    pipeline = Pipeline(preset("web"), src_lang="zh", tgt_lang="en")
    chinese = [row[2:] for row in read_tsv("a.tsv") if row[0] == "zh"]
    assert [row[2:] for row in read_tsv() if row[0] == "zh"] == list(pipeline.stream(chinese))


def test_workers_a_table_and_translation_keys_give_one_answer(folder, ntrex, monkeypatch):
    rows = mixed(ntrex("en", "de", 120), ntrex("en", "th", 60), ntrex("en", "zh", 60))
    rows[::20] = [(*row[:3], rows[at][3]) for at, row in enumerate(rows[::20], 3)]
    options = ["--preset", "web", "--prompt", "To {tgt_lang}: {src}"]
    succeeds(write_tsv(rows), *COLUMNS, *options)
    kept, report = read_tsv(), read_report()["language_pairs"]
    assert 200 < len(kept) < len(rows)
    prompts = {(row[1], row[2].partition(":")[0]) for row in kept}
    assert prompts == {("de", "To German"), ("th", "To Thai"), ("zh", "To Chinese")}

    pipeline = Pipeline(preset("web", Prompt(options[-1])))
    result = pipeline.clean(pd.DataFrame(rows, columns=NAMES), input=BY_COLUMNS)
    assert list(result.kept.itertuples(index=False, name=None)) == kept
    assert result.report.language_pairs == report

    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", 1 << 14)
    succeeds(write_translations(rows), *options, "-j", 2, "--overwrite")
    expected = [{"translation": {src: text, tgt: other}} for src, tgt, text, other in kept]
    assert list(map(json.loads, lines("a.clean.jsonl"))) == expected
    assert read_report()["language_pairs"] == report


@pytest.mark.parametrize("jobs", [1, 2])
def test_dedup_and_keep_best_work_within_a_pair(folder, tiny_blocks, jobs):
    rows = mixed(made_up("en", "de", 40) * 2, made_up("en", "fr", 10))
    scores = write("scores", "".join(f"{(row[1] == 'de') + len(row[2]) / 99}\n" for row in rows))
    options = ["--side-file", scores, "--score-col", scores, "--dedup-by", "src", "-j", jobs]
    succeeds(write_tsv(rows), *COLUMNS, *options, "--keep-best", "50%")
    assert counts("rejected") == {
        "en-de": {"duplicate": 40, "not_best": 20},
        "en-fr": {"not_best": 5},
    }


def test_a_held_out_sentence_is_in_no_pairs_training_data(folder, tiny_blocks):
    rows = mixed(made_up("en", "de", 80), made_up("en", "fr", 80), made_up("cs", "en", 80))
    options = ["--split", "dev=6,test=6", "--prompt", ">>{tgt_code}<<", "-j", 2]
    succeeds(write_tsv(rows), *COLUMNS, *options, "-o", "out")
    train, dev, test = (
        {text.split("<< ")[-1] for row in read_tsv(f"out.{split}.tsv") for text in row[2:]}
        for split in ("train", "dev", "test")
    )
    assert (len(dev), len(test), len(train) > 200) == (12, 12, True)
    assert not (train & dev) | (train & test) | (dev & test)
    assert read_report("out")["rejected"]["held_out_overlap"] >= 12


def test_each_corpus_of_a_recipe_has_its_own_languages(folder):
    for name, rows in ("de", made_up("en", "de", 30)), ("fr", made_up("en", "fr", 30)):
        for side in 0, 1:
            write(f"{name}{side}.txt", "".join(row[2 + side] + "\n" for row in rows))
    write_tsv(made_up("English", "deu_Latn", 40) + made_up("en", "de", 35) + made_up("en", "cs", 5))
    recipe = """format = 2
        src_lang = "en"
        stage = [{ name = "dedup", by = "src" }, { name = "prompt", template = ">>{tgt_code}<<" }]
        output = { stem = "out", format = "jsonl" }
        [[corpus]]
        name = "german"
        files = ["de0.txt", "de1.txt"]
        tgt_lang = "de"
        [[corpus]]
        name = "french"
        files = ["fr0.txt", "fr1.txt"]
        tgt_lang = "fr"
        [[corpus]]
        name = "many"
        files = ["a.tsv"]
        input = { src_lang_col = "from", tgt_lang_col = "to" }
    """
    succeeds("--config", write("build.toml", recipe))
    assert counts(stem="out") == {"en-cs": 5, "en-de": 75, "en-fr": 30}
    assert read_report("out")["corpora"]["many"]["rejected"] == {"duplicate": 30}
    text = "\n".join(lines("out.jsonl"))
    assert (text.count(">>fr<< "), text.count(">>cs<< ")) == (30, 5)


def test_spellings_of_a_pair_are_one_pair(folder):
    spellings = [("en", "de"), ("English", "German"), ("eng_Latn", "deu_Latn"), ("EN", " de ")]
    rows = [(*own, "Good day", f"Guten Tag {number}") for number, own in enumerate(spellings)]
    succeeds(write_tsv(rows), *COLUMNS, "--prompt", ">>{tgt_code}<<")
    assert counts() == {"en-de": 4}
    assert read_tsv() == [(*row[:2], ">>de<< Good day", row[3]) for row in rows]


def test_a_missing_or_unknown_language_is_rejected_by_name(folder):
    odd = [("", "de"), ("en", "n/a"), ("en", "foo_Barr"), ("12", "?")]
    rows = made_up("en", "de", 3) + [(*own, "Good day", "Guten Tag") for own in odd]
    succeeds(write_tsv(rows), *COLUMNS, "--preset", "web", "--prompt", "{tgt_lang}:")
    found = [own for own in read_rejections() if own["reason"] == "unknown_language"]
    assert [(own["line"], own["side"], own["detail"]["language"]) for own in found] == [
        (5, "src", ""),
        (6, "tgt", "n/a"),
        (7, "tgt", "foo_Barr"),
        (8, "both", "12"),
    ]
    succeeds("a.tsv", *COLUMNS, "--src-lang", "en")
    assert counts()["en-de"] == 4


def test_likewise_under_translation(folder):
    rows = made_up("en", "de", 9) + made_up("en", "fr", 2) + made_up("en", "x1", 1)
    succeeds(write_translations(rows), "--prompt", ">>{tgt_code}<<")
    assert [own["detail"] for own in read_rejections()] == [{"language": "x1"}]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--tgt-lang-col", "to"], {"?-de": 2, "?-fr": 2, "?-?": 0}),
        (["--tgt-lang-col", "to", "--src-lang", "en"], {"en-de": 2, "en-fr": 2, "en-?": 0}),
        (["--src-lang-col", "to"], {"de-?": 2, "fr-?": 2, "?-?": 0}),
    ],
)
def test_one_column_of_languages_is_enough(folder, options, expected):
    rows = made_up("en", "de", 2) + made_up("en", "fr", 2) + made_up("en", "", 1)
    succeeds(write_tsv(rows), "--src-col", "src", "--tgt-col", "tgt", *options)
    assert counts() == expected


def test_one_pair_under_translation_is_an_ordinary_corpus(folder):
    rows = made_up("de", "en", 20) * 2
    succeeds(write_translations(rows), "--dedup")
    report = read_report()
    assert (report["language_pairs"], report["rejected"]) == ({}, {"duplicate": 20})
    succeeds("a.jsonl", "--out-format", "text", "-o", "out")
    assert read_pairs("out") == [row[2:] for row in rows]


class Learner(Filter):
    sample_size, by_language = 5, True

    def __init__(self):
        self.seen = {}

    def prepare(self, context):
        self.seen[context.languages] = [src[:12] for src, _ in context.sample]

    def check(self, batch):
        return []


def test_each_pairs_sample_is_the_same_however_the_rows_are_cut(request):
    long = [
        ("en", language, f"{n} " + "word " * 2000, "x") for language in ("fr", "cs") for n in "12"
    ]
    rows = made_up("en", "de", 40) + long + made_up("en", "de", 40) + made_up("en", "fr", 2)
    frame, whole, cut = pd.DataFrame(rows, columns=NAMES), Learner(), Learner()
    Pipeline([whole]).clean(frame, input=BY_COLUMNS)
    request.getfixturevalue("tiny_blocks")
    Pipeline([cut]).clean(frame, input=BY_COLUMNS)
    assert whole.seen == cut.seen
    assert {tgt: len(own) for (_, tgt), own in cut.seen.items()} == {"de": 5, "fr": 2, "cs": 1}


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr("corpusclean.run.row_languages.MOST_LANGUAGE_PAIRS", 2)
    rows = [row for language in ("de", "fr", "cs") for row in made_up("en", language, 1)]
    with pytest.raises(InputError, match="over 2 language pairs"):
        Pipeline([Learner(), Dedup()]).clean(pd.DataFrame(rows, columns=NAMES), input=BY_COLUMNS)


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("options", [["--src-lang", "fr"], ["--src-lang=fra", "--tgt-lang=en"]])
def test_the_wanted_pair_may_start_far_down(folder, monkeypatch, as_array, options):
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", 8192)
    rows = [{"translation": {"de": f"Satz {n}", "en": f"Sentence {n}"}} for n in range(1200)]
    rows += [{"translation": {"en": "Thank you.", "fr": "Merci."}}, rows[0]]
    write("a.json", json.dumps(rows) if as_array else "".join(f"{json.dumps(r)}\n" for r in rows))
    cli("a.json", *options, "-o", "out.jsonl")
    assert lines("out.jsonl") == [json.dumps(rows[-2])]
    assert cli("a.json", *options, "--out-src", "s", "--out-tgt", "t").exit_code == 0
    assert (lines("s"), lines("t")) == (["Merci."], ["Thank you."])
    absent = cli("a.json", "--src-lang", "it", "--tgt-lang", "en")
    assert absent.exit_code == 3
    assert "translation.de" in absent.stderr


def test_text_output_that_loses_the_languages_is_a_warning(folder):
    write("a.tsv", "en\tde\tThank you.\tDanke.\nen\tfr\tThank you.\tMerci.\n")
    options = "a.tsv", "--src-lang-col", 1, "--tgt-lang-col", 2, "--out-format", "text"
    assert "does not tell the rows' languages apart" in cli(*options).stderr
    assert "warning" not in cli(*options, "--prompt", ">>{tgt_code}<<").stderr


def test_a_score_model_is_saved_only_for_one_language_pair(pairs):
    succeeds("a.de", "a.en", "--save-score-model", "one.model")
    assert Path("one.model").stat().st_size
    rows = [(*pair, tag, "en") for pair in pairs for tag in ("de", "nl")]
    table = write_table("b.tsv", "src tgt from to", rows)
    result = cli(table, *COLUMNS, "--save-score-model", "two.model")
    assert (result.exit_code, Path("two.model").exists()) == (2, False)
    assert "one language pair" in result.stderr


def test_a_row_without_a_language_has_the_one_that_was_given(pairs):
    table = write_table(
        "b.tsv", "src tgt from to", [(*pairs[0], "", "en"), (*pairs[1], "nl", "en")]
    )
    succeeds(table, *COLUMNS, "--src-lang", "de")
    assert list(read_report("b.clean")["language_pairs"]) == ["de-en", "nl-en"]


def test_a_language_pair_whose_one_row_is_too_big_to_sample_is_still_known(pairs):
    rows = [(*pairs[0], "de", "en"), ("woord " * 1000, "word " * 1000, "nl", "en")]
    table = write_table("b.tsv", "src tgt from to", rows)
    succeeds(table, *COLUMNS, "--prompt", "{src_code}:", "-o", "out.jsonl")
    assert [json.loads(line)["src"][:3] for line in lines("out.jsonl")] == ["de:", "nl:"]


def test_many_language_pairs_share_one_budget_for_their_samples(pairs, monkeypatch):
    sizes = []

    class Learner(Filter):
        sample_size, by_language = 30, True

        def prepare(self, context):
            sizes.append(len(context.sample))

        def check(self, batch):
            return []

    monkeypatch.setattr("corpusclean.run.sampling._TIMES_FOR_ALL", 2)
    monkeypatch.setattr("corpusclean.run.sampling._LEAST_FOR_EACH", 5)
    rows = [(*pair, tag, "en") for pair in pairs for tag in ("de", "nl", "sv", "da")]
    table = write_table("b.tsv", "src tgt from to", rows)
    Pipeline([Learner()]).run(table, input=Input(src_lang_col="from", tgt_lang_col="to"))
    assert sizes == [15] * 4
