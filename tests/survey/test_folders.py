"""Which corpora a survey finds, and the files that it writes."""

import gzip
import json
import os
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest

from corpusclean import Input, survey_corpora
from corpusclean.batch import scramble
from corpusclean.inputs.corpus import Corpus
from corpusclean.survey import scan
from corpusclean.survey.scan import Sketch
from tests.helpers import cli, lines, numbered_pairs, read_pairs, read_report, write, write_pairs
from tests.inputs.sentences import sides

pytestmark = pytest.mark.usefixtures("folder")
LANGUAGES = ["--src-lang", "de", "--tgt-lang", "en"]


def put(*names):
    """A line in each file that no other has."""
    for name in names:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        text = f"Wort {os.fsencode(name).hex()[-30:]}"
        data = (f"{text}\tsome word\n" if "crawl" in name else f"{text}\n").encode()
        write(name, gzip.compress(data) if name.endswith(".gz") else data)


def found(**options):
    corpora = survey_corpora("raw", **options).corpora
    return sorted((corpus.files, corpus.languages) for corpus in corpora.values())


@pytest.mark.parametrize(
    "names",
    [
        ("a.de", "a.en.gz"),
        ("a.de.txt", "a.en.txt"),
        ("a_de.txt", "a_en.txt"),
        ("de/a.txt", "en/a.txt"),
        ("de/a.de", "en/a.en"),
        ("a.en-de.de.bpe", "a.en-de.en.bpe"),
        ("german.txt", "english.txt"),
        ("news-src.deu.txt", "news-ref.eng.txt"),
        ("en-de/a.tgt", "en-de/a.src"),
        ("crawl.de-en.txt.gz",),
    ],
)
def test_sides_are_paired_by_their_names(names):
    put(*(files := [f"raw/{name}" for name in names]))
    assert found(src_lang="de", tgt_lang="en") == [(files, ("de", "en"))]


def test_other_files_are_counted_and_a_broken_one_stops_nothing():
    put("raw/a.de", "raw/a.en", "raw/README.md", "raw/lone.en", "raw/b.fr", "raw/b.en")
    put("raw/test.de", "raw/test.en", "raw/crawl.en-fr.txt")
    write("raw/broken.zip", "no zip")
    os.symlink(".", "raw/again")
    result = cli("--survey", "raw", *LANGUAGES, "--exclude", "raw/test.*", "-o", "plan")
    assert result.exit_code == 0
    assert [line.split() for line in result.stdout.splitlines()[1:]] == [
        ["a", "1", "de-en", "use", "100%"],
        ["broken", "?", "de-en", "skip", "0%", "unreadable"],
    ]
    assert "passed over 7 files" in result.stderr
    assert read_report("plan")["corpora"]["broken"]["findings"] == ["unreadable"]
    assert '# name = "broken"' in lines("plan.toml")
    assert cli("--config", "plan.toml").exit_code == 0


def test_without_options_each_pair_has_one_direction():
    put("raw/a.de-en.de", "raw/a.de-en.en", "raw/b.en-de.de", "raw/b.en-de.en")
    put("raw/c.en", "raw/c.fr", "raw/c.ja")
    expected = [("de", "en"), ("de", "en"), ("en", "fr"), ("en", "ja")]
    assert [languages for _, languages in found(output="plan")] == expected
    assert cli("--config", "plan.toml").exit_code == 0
    assert read_report("plan.clean")["kept"] == 4
    assert read_report("plan.clean")["warnings"] == []
    assert {json.loads(row)["tgt_lang"] for row in lines("plan.clean.jsonl")} == {"en", "fr", "ja"}


def test_languages_come_from_the_text_where_no_name_says(shared_data):
    os.mkdir("raw")
    for side, language in ("src", "fr"), ("tgt", "en"):
        text = gzip.decompress((shared_data / "ntrex" / f"ntrex.{language}.gz").read_bytes())
        write(f"raw/a.{side}", b"".join(text.splitlines(True)[:5]))
    assert found() == [(["raw/a.src", "raw/a.tgt"], ("fr", "en"))]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_stay_text_and_mean_one_file():
    stems = ["a*", "ab", "[a]b", 'x\n[[corpus]]\nname = "y', "caf\udce9"]
    put(*(f"raw/{stem}.{language}" for stem in stems for language in ("de", "en")))
    write('raw/bad\n[output]\n"\x7f.zip', "no zip")
    with zipfile.ZipFile("raw/z.zip", "w") as archive:
        for stem in "a*", "ab":
            archive.writestr(f"{stem}.de", f"Im Archiv {stem}\n")
            archive.writestr(f"{stem}.en", f"In the archive {stem}\n")
    assert cli("--survey", "raw", *LANGUAGES, "-o", "plan").exit_code == 0
    assert len(tomllib.loads(Path("plan.toml").read_text("utf-8"))["corpus"]) == 7
    assert cli("--config", "plan.toml").exit_code == 0
    assert (read_report("plan.clean")["read"], read_report("plan.clean")["kept"]) == (7, 7)


def test_a_recipe_is_replaced_only_on_request_and_its_output_is_no_corpus():
    put("a.de", "a.en")
    assert cli("--survey", ".", "-o", "plan").exit_code == 0
    assert cli("--config", "plan.toml").exit_code == 0
    assert read_report("plan")["corpora"]["a"]["verdict"] == "use"
    write("plan.toml", "# edited")
    result = cli("--survey", ".", "-o", "plan")
    assert (result.exit_code, Path("plan.toml").read_text()) == (2, "# edited")
    assert "--overwrite" in result.stderr
    assert cli("--survey", ".", "-o", "plan", "--overwrite", "--html", "plan.html").exit_code == 0
    assert list(read_report("plan")["corpora"]) == ["a"]
    assert "a.de" in Path("plan.html").read_text("utf-8")


def test_another_jobs_report_stays():
    put("raw/a.de", "raw/a.en")
    assert cli("raw/a.de", "raw/a.en", "-o", "plan").exit_code == 0
    assert cli("--survey", "raw", "-o", "plan").exit_code == 2
    assert read_report("plan")["kept"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give the folders"),
        (["nowhere"], 3, "cannot read nowhere"),
        (["raw", "--exclude", "nothing.en"], 3, "cannot read nothing.en"),
        (["raw", "--src-lang", "ja"], 3, "no corpus of these languages"),
        (["raw", "--max-len", "9"], 2, "--max-len is not for --survey"),
        (["raw", "--encoding", "latin-99"], 2, "unknown encoding"),
        (["raw", "--html", "raw/a.en"], 2, "is the input"),
        (["raw", "-o", "-"], 2, "needs a stem"),
    ],
)
def test_mistakes_are_named(arguments, status, message):
    put("raw/a.de", "raw/a.en")
    result = cli("--survey", *arguments)
    assert (result.exit_code, os.listdir()) == (status, ["raw"])
    assert message in result.stderr


def test_workers_change_nothing(tiny_blocks):
    for stem in "abc":
        write_pairs(numbered_pairs(ord(stem) - 80), stem)
    calls = []
    shared = survey_corpora(".", jobs=2, progress=lambda *counts: calls.append(counts))
    assert shared == survey_corpora(".")
    assert calls[-1] == (54, 54)


def test_the_sample_is_bounded_and_from_all_over(tiny_blocks, monkeypatch):
    monkeypatch.setattr(scan, "SAMPLE_SIZE", 40)
    corpus = Corpus(*write_pairs(numbered_pairs(400)), Input(), (None, None))
    examples = [drawn.example for drawn in scan.scanned(corpus, []).sample]
    assert len(examples) == 40
    assert {(example.line - 1) // 100 for example in examples} == {0, 1, 2, 3}
    assert all(example.src == f"Das ist Satz {example.line - 1} ." for example in examples)


def test_sketches_estimate_sizes_and_overlap():
    def sketch(start, stop):
        made = Sketch()
        for part in np.array_split(np.tile(np.arange(start, stop), 2), 50):
            made.add(scramble(part))
        made.settle()
        return made

    large, small = sketch(0, 500_000), sketch(497_000, 507_000)
    assert large.hashes.nbytes == 1 << 19
    assert (large.distinct, small.distinct) == (pytest.approx(500_000, rel=0.02), 10_000)
    assert small.shares_in([large])[1] == pytest.approx(0.3, abs=0.04)


def test_a_corpus_named_like_a_test_set_is_excluded_and_not_trained_on():
    pairs = [(f"Zug {n} ist da.", f"Train {n} is in.") for n in range(8)]
    for name, part in (
        ("train", pairs[:30]),
        ("newstest2019", pairs[4:7]),
        ("contest", pairs[7:]),
    ):
        write(f"{name}.de", "".join(f"{src}\n" for src, _ in part))
        write(f"{name}.en", "".join(f"{tgt}\n" for _, tgt in part))
    write("dev.de", ""), write("dev.en", "")
    survey = survey_corpora(".", output="plan")
    assert sorted(survey.corpora) == ["contest", "dev", "train"]
    assert cli("--config", "plan.toml").exit_code == 0
    assert sorted(lines("plan.clean.de")) == [src for src, _ in pairs[:4] + pairs[7:]]
    assert list(survey_corpora("newstest2019.*").corpora) == ["newstest2019"]


def test_a_cleaned_copy_does_not_displace_its_corpus():
    put("raw/a.de", "raw/a.en")
    assert cli("raw/a.de", "raw/a.en").exit_code == 0
    assert list(survey_corpora("raw").corpora) == ["a"]
    os.remove("raw/a.de"), os.remove("raw/a.en"), put("raw/b.de", "raw/b.en")
    assert sorted(survey_corpora("raw").corpora) == ["a.clean", "b"]


def numbered(template, count=5):
    return [template.format(number) for number in range(count)]


def write_lines(name, texts, encoding="utf-8"):
    write(name, "".join(f"{text}\n" for text in texts).encode(encoding))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_applies_only_to_the_files_that_are_not_utf8(encoding, tiny_blocks):
    texts = {
        "old.de": (numbered("Größe {} für alt"), encoding),
        "old.en": (numbered("Old café {}"), encoding),
        "mixed.de": (numbered("Größe {} für beide", 18), encoding),
        "mixed.en": ([*numbered("Size {} for both", 17), "A late café"], "utf-8"),
        "new.de": (numbered("Größe {} für neu"), "utf-8"),
        "new.en": (numbered("New size {}"), "utf-8"),
    }
    for name, (side, its_encoding) in texts.items():
        write_lines(name, side, its_encoding)
    write_lines("table.de-en.tsv", ["Tür zu\tShut the door"], encoding)
    assert cli("--survey", ".", *LANGUAGES, "--encoding", encoding, "-o", "plan").exit_code == 0
    corpora = tomllib.loads(Path("plan.toml").read_text("utf-8"))["corpus"]
    assert {corpus["name"]: corpus.get("input") for corpus in corpora} == {
        "old": {"encoding": encoding},
        "mixed": {"encoding": [encoding, "utf-8"]},
        "new": None,
        "table.de-en": {"encoding": encoding},
    }
    assert cli("--config", "plan.toml").exit_code == 0
    written = {text for side, _ in texts.values() for text in side} | {"Tür zu", "Shut the door"}
    assert {*lines("plan.clean.de"), *lines("plan.clean.en")} == written


def test_each_side_has_its_encoding_whichever_file_is_found_first():
    write_lines("a.en", numbered("The café {}"), "cp1252")
    write_lines("a.ru", numbered("Это кафе {}"), "cp1251")
    survey_corpora(".", src_lang="ru", tgt_lang="en", encoding=("cp1251", "cp1252"), output="plan")
    assert cli("--config", "plan.toml").exit_code == 0
    assert (lines("plan.clean.ru")[0], lines("plan.clean.en")[0]) == ("Это кафе 0", "The café 0")


def test_a_test_set_that_cannot_be_excluded_is_not_trained_on():
    for stem in "train", "test":
        write_lines(f"{stem}.de", numbered(f"Tür {{}} im {stem}"), "cp1252")
        write_lines(f"{stem}.en", numbered(f"Door {{}} in {stem}"))
    corpora = survey_corpora(".", encoding="cp1252").corpora
    assert [corpora[name].verdict for name in ("train", "test")] == ["use", "skip"]
    assert "not UTF-8" in corpora["test"].evidence["unreadable"].note


@pytest.mark.parametrize("languages", [LANGUAGES, []])
def test_each_sheet_of_pairs_is_a_corpus(languages):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Made for a test"])
    for name, header in {"news": "de en", "law": "en de", "test": "de en"}.items():
        sheet = book.create_sheet(name)
        sheet.append(header.split())
        for number in range(3):
            texts = {"de": f"Satz {number} aus {name}", "en": f"Line {number} of {name}"}
            sheet.append([texts[language] for language in header.split()])
    book.save("book.xlsx")
    assert cli("--survey", "book.xlsx", *languages, "-o", "plan").exit_code == 0
    verdicts = {name: corpus["verdict"] for name, corpus in read_report("plan")["corpora"].items()}
    assert verdicts == {"book.news": "use", "book.law": "use", "book.test": "skip"}
    assert cli("--config", "plan.toml").exit_code == 0
    assert lines("plan.clean.de") == numbered("Satz {} aus news", 3) + numbered(
        "Satz {} aus law", 3
    )


@pytest.mark.parametrize(
    ("stem", "is_test_set"),
    [
        ("test/news", True),
        ("news/Dev sets/2020", True),
        ("wmt22_eval", True),
        ("flores200-devtest", True),
        ("opus.de-en-dev", True),
        ("web-dev", False),
        ("latest/news", False),
    ],
)
def test_test_sets_are_known_by_their_folder_or_their_benchmark(stem, is_test_set):
    put(*(f"test/{name}.{side}" for name in ("train", stem) for side in ("de", "en")))
    write("test/set.lock", '{"format": 1, "split": null}\n')
    survey = survey_corpora("test")
    assert len(survey.corpora) == 2 - is_test_set
    assert (survey.passed_over.get(f"test/{stem}.de") == "a test set") == is_test_set


def test_a_test_set_may_have_only_one_side():
    put("raw/train.de", "raw/train.en", "raw/test.src", "raw/dev/news.en", "raw/notes.en")
    write("raw/dev/picture.png", b"\x89PNG\0\xff")
    stages = tomllib.loads(survey_corpora("raw").recipe)["stage"]
    assert {"name": "exclude", "test_sets": ["raw/dev/news.en", "raw/test.src"]} in stages


@pytest.mark.parametrize("shards", [2, 3])
def test_shards_of_a_table_are_not_taken_for_sides(shards):
    for n, pair in enumerate(sides("de", "en", shards)):
        write(f"news-0000{n}-of-0000{shards}.txt", "\t".join(pair) + "\n")
    survey_corpora(".", src_lang="de", tgt_lang="en", output="plan")
    assert cli("--config", "plan.toml").exit_code == 0
    assert read_pairs("plan.clean") == sides("de", "en", shards)


def test_the_readable_side_of_a_legacy_test_set_keeps_it_out():
    write_pairs(pairs := sides("de", "en", 12), "train")
    write("test.de", f"{pairs[0][0]}\n".encode("cp1252")), write("test.en", f"{pairs[0][1]}\n")
    assert "warning" not in cli("--survey", ".", "-o", "plan").stderr
    assert cli("--config", "plan.toml").exit_code == 0
    assert read_pairs("plan.clean") == pairs[1:]
    write("test.en", "Café\n".encode("cp1252"))
    assert "test is not kept out of the others" in cli("--survey", ".", "-o", "again").stderr
