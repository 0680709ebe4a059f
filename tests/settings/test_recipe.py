import json
import os
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from corpusclean import Config, CorpusEntry, Dedup, InputError, Length, Output, Pipeline
from tests.helpers import (
    ROOT,
    cli,
    lines,
    numbered_pairs,
    read_pairs,
    read_rejections,
    read_report,
    shell,
    write,
    write_pairs,
)

PAIRS = numbered_pairs(300)
RECIPE = """
format = 2
src_lang = "de"
tgt_lang = "en"

[[stage]]
name = "length"
min_len = 2
max_len = 20

[[stage]]
name = "dedup"

[[corpus]]
name = "news"
files = ["news.de", "news.en"]

[[corpus]]
name = "crawl"
files = ["crawl.tsv"]
input = { src_col = 3, tgt_col = 2 }
stage = [{ name = "length", max_len = 5 }, { name = "entities" }]

[[corpus]]
name = "terms"
files = "terms.jsonl"
without = ["length"]

[output]
stem = "data/out"
"""


@pytest.fixture(autouse=True)
def corpora(folder, monkeypatch):
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", 1024)
    write_pairs(PAIRS[:200], "news")
    rows = [*PAIRS[150:], ("a b c d e f", "u v w x y z"), ("du", "you"), ("a &amp; b", "c d")]
    write("crawl.tsv", "".join(f"{n}\t{en}\t{de}\n" for n, (de, en) in enumerate(rows)))
    terms = [("Haus", "house"), PAIRS[0], PAIRS[299]]
    write("terms.jsonl", "".join(json.dumps({"en": en, "de": de}) + "\n" for de, en in terms))
    write("build.toml", RECIPE)


def build(*options):
    result = cli("--config", "build.toml", *options)
    assert result.exit_code == 0, result.stderr
    return read_report("data/out") | {"said": result.stderr}


def outputs():
    paths = (path for path in Path("data").iterdir() if path.is_file())
    return {path.name: path.read_bytes() for path in paths}


def test_each_corpus_has_its_own_settings_and_the_selectors_see_all():
    report = build()
    assert read_pairs("data/out") == [*PAIRS, ("a & b", "c d"), ("Haus", "house")]
    assert {name: own["rejected"] for name, own in report["corpora"].items()} == {
        "news": {},
        "crawl": {"duplicate": 50, "too_long": 1, "too_short": 1},
        "terms": {"duplicate": 2},
    }
    assert report["corpora"]["terms"]["statistics"]["duplicates_of"] == {"crawl": 1, "news": 1}
    last = read_rejections("data/out")[-1]
    assert (last["corpus"], last["line"]) == ("terms", 3)
    assert last["detail"] == {"first_line": 150, "first_corpus": "crawl"}
    origins = lines("data/out.origin.tsv")
    assert origins[199:201] == ["news\tnews.de\t200", "crawl\tcrawl.tsv\t51"]


def test_a_corpus_can_stay_out_of_a_selector_or_have_its_own():
    write("build.toml", RECIPE.replace('["length"]', '["length", "dedup"]'))
    assert build()["corpora"]["terms"]["kept"] == 3
    write("build.toml", RECIPE.replace('"entities" }', '"dedup", near = true }'))
    assert build()["corpora"]["crawl"]["kept"] == 1


def test_shared_duplicates_add_up_over_two_dedups():
    write("build.toml", RECIPE.replace('"entities" }', '"dedup", by = "src" }'))
    write("crawl.tsv", Path("crawl.tsv").read_text() + f"0\tanother one\t{PAIRS[299][0]}\n")
    assert re.search(r"\ncrawl +50 +1\n", build()["said"])


def test_keep_best_as_an_option_replaces_that_of_a_corpus():
    write("s.tsv", "".join(f"{de}\t{en}\t{n}\n" for n, (de, en) in enumerate(PAIRS)))
    own = 'input = { score_col = 3 }\nstage = [{ name = "keep_best", amount = "80%" }]\n'
    write("s.toml", f'[[corpus]]\nname = "s"\nfiles = ["s.tsv"]\n{own}')
    cli("--config", "s.toml", "--keep-best", "50%")
    assert read_report("clean")["kept"] == 150


def test_options_override_every_corpus():
    report = build("--max-len", 6, "--without", "entities", "--split", "dev=5")
    assert "too_long" not in report["rejected"]
    assert not report["fixed"]
    assert len(lines("data/out.dev.origin.tsv")) == 5


def test_the_printed_recipe_is_whole_and_gives_the_same_build():
    write("build.toml", RECIPE.replace('without = ["length"]', 'preset = "web"\nwithout = ["nfc"]'))
    options = ["--shuffle", "--split", "dev=3,test=2.5%"]
    report, built = build(*options), outputs()
    printed = cli("--config", "build.toml", *options, "--print-config").stdout
    names = [stage["name"] for stage in tomllib.loads(printed)["corpus"][2]["stage"]]
    assert ("score" in names, "nfc" in names, "dedup" in names) == (True, False, False)
    write("build.toml", printed)
    assert (build()["signature"], outputs()) == (report["signature"], built)
    assert Config.load("build.toml").to_toml() == printed


def test_a_rebuild_reuses_what_is_unchanged_and_equals_a_fresh_build():
    options = ["--shuffle", "--split", "dev=9", "--max-ratio-deviation", 3]
    assert "reused nothing from the cache in data/out.cache" in build(*options)["said"]
    write_pairs(PAIRS[1:180], "news")
    os.utime("crawl.tsv")
    report, rebuilt = build(*options, "-j2", "--overwrite"), outputs()
    assert "reused crawl, terms from" in report["said"]
    assert len(os.listdir("data/out.cache")) == 7  # a manifest, and 3 samples and corpora
    shutil.rmtree("data")
    build(*options, "--no-cache")
    assert (outputs(), os.path.exists("data/out.cache")) == (rebuilt, False)


@pytest.mark.parametrize("damage", ["flip", "cut", "remove", "swap"])
def test_a_damaged_cache_is_redone(damage):
    build("--max-ratio-deviation", 3)
    built, paths = outputs(), sorted(Path("data/out.cache").glob("*/*"))
    for path, other in zip(paths[::3], paths[1::3], strict=False):
        data = path.read_bytes()
        path.unlink()
        if damage != "remove":
            flipped = data.replace(b"Satz", b"Sitz") if b"Satz" in data else data[::-1]
            path.write_bytes(
                {"flip": flipped, "cut": data[:-9], "swap": other.read_bytes()}[damage]
            )
    assert " ranges)" in build("--max-ratio-deviation", 3)["said"]
    assert outputs() == built


def test_a_stage_of_your_own_is_cached_only_under_its_cache_key():
    def keep(src, tgt):
        return True

    def notes():
        corpora = [CorpusEntry("news", ["news.de", "news.en"])]
        return " ".join(Config(Pipeline([keep]), corpora=corpora).run().notes)

    for _ in range(2):
        assert re.search("keep gives no cache_key.*reused nothing", notes())
    for keep.cache_key, reused in ("1", "nothing"), ("1", "news"), ("2", "nothing"):
        assert f"reused {reused}" in notes()


def test_a_recipe_in_python_with_a_language_pair_for_each_corpus():
    shutil.copy("news.de", "more.fr")
    entries = [
        CorpusEntry("german", ["news.en", "news.de"]),
        CorpusEntry("french", ["news.en", "more.fr"], stages=[Length(max_len=9)]),
    ]
    output = Output(stem="out.jsonl", split={"test": 10})
    report = Config(Pipeline([Dedup(by="src")]), output=output, corpora=entries).run()
    assert {name: own["read"] for name, own in report.language_pairs.items()} == {
        "en-de": 200,
        "en-fr": 200,
    }
    assert "duplicate" not in report.rejected
    train, test = (list(map(json.loads, lines(f"out.{name}.jsonl"))) for name in ("train", "test"))
    assert {row["tgt_lang"] for row in train} == {"de", "fr"}
    assert {row["src"] for row in train}.isdisjoint(row["src"] for row in test)


def test_the_vocabulary_is_learned_from_the_training_split_and_then_checks_all():
    import sentencepiece

    extra = '[vocabulary]\nsize = 45\n[model]\ntrainer = "marian"\n[output]\nsplit = { dev = 20 }'
    write("build.toml", RECIPE.replace("[output]", extra))
    write_pairs(
        [(src, tgt + f" {7 ** (n + 90)}" * (n % 10 == 0)) for n, (src, tgt) in enumerate(PAIRS)],
        "news",
    )
    report = build("--max-len", 30)
    pieces = sentencepiece.SentencePieceProcessor(model_file="data/out.spm")
    kept = read_pairs("data/out.train") + read_pairs("data/out.dev")
    assert (len(pieces), pieces.eos_id(), len(lines("data/out.dev.de"))) == (45, 0, 20)
    assert report["corpora"]["news"]["rejected"]["too_long"] == 30
    assert max(len(pieces.encode(text)) for pair in kept for text in pair) <= 29
    assert report["corpora"]["news"]["statistics"]["lengths"]["unit"] == "pieces"
    assert ".partial" not in json.dumps(report)


@pytest.mark.slow
def test_the_vocabulary_is_trained_again_only_for_another_sample():
    def stored():
        entries = json.loads(Path("data/out.cache/manifest.json").read_text())["entries"]
        (digest,) = (own for own, name in entries.items() if name == "the vocabulary")
        return digest, Path("data/out.cache", digest, "value").stat().st_mtime_ns

    write("build.toml", RECIPE.replace("[output]", "[vocabulary]\nsize = 45\n[output]"))
    build()
    first, model = stored(), Path("data/out.spm").read_bytes()
    build("--shuffle", "--overwrite")
    assert (stored(), Path("data/out.spm").read_bytes()) == (first, model)
    write_pairs(PAIRS[:100], "news")
    build("--overwrite")
    assert stored()[0] != first[0]
    assert Path("data/out.spm").read_bytes() != model


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("terms.jsonl", "absent.jsonl", 3, "corpus terms: cannot read absent.jsonl"),
        ("tgt_col = 2", "tgt_col = 7", 3, "corpus crawl:"),
        ("max_len = 5", "max_lne = 5", 2, "corpus crawl: stage 1: unknown key 'max_lne'"),
        ('["length"]', '["lenght"]', 2, "did you mean 'length'"),
        ('"terms"', '"news"', 2, "two corpora are named news"),
        ('files = "terms.jsonl"', "", 2, "needs its files"),
        ('without = ["length"]', 'stage = [{ name = "exclude", test_sets = "no" }]', 3, "terms"),
        ("format = 2", "format = 1", 2, "needs format = 2"),
        ('"data/out"', '"a\\u0000"', 2, "NUL"),
    ],
)
def test_a_mistake_in_any_corpus_shows_before_the_work(old, new, status, message):
    write("build.toml", RECIPE.replace(old, new))
    result = cli("--config", "build.toml")
    assert (result.exit_code, list(Path().glob("data/*"))) == (status, [])
    assert message in result.stderr


def test_the_cache_never_takes_a_folder_with_other_files():
    os.makedirs("mine/images")
    write("mine/manifest.json", "{}")
    result = cli("--config", "build.toml", "--cache", "mine")
    assert (result.exit_code, sorted(os.listdir("mine"))) == (3, ["images", "manifest.json"])


def test_what_was_read_from_a_changing_file_is_not_kept():
    original = Path("news.de").read_bytes()
    config = Config.load("build.toml")
    with pytest.raises(InputError, match="changed while"):
        config.run(progress=lambda *_: write("news.de", original.replace(b"Satz", b"Sitz")))
    write("news.de", original)
    assert "reused nothing" in build()["said"]


def test_a_corpus_can_replace_a_shared_selector_with_its_own():
    own = 'without = ["dedup"]\nstage = [{ name = "dedup", by = "src" }]'
    write("build.toml", RECIPE.replace('"news.en"]', f'"news.en"]\n{own}'))
    write_pairs([("ein Haus", "a house"), ("ein Haus", "one house")], "news")
    assert build()["corpora"]["news"]["rejected"] == {"duplicate": 1}


def test_a_translation_column_is_compared_with_plain_files_of_its_languages():
    rows = ({"translation": {"de": de, "en": en}} for de, en in PAIRS[:3])
    write("terms.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    without_crawl = (
        RECIPE[: RECIPE.index('name = "crawl"')] + RECIPE[RECIPE.index('name = "terms"') :]
    )
    write("build.toml", without_crawl.replace('src_lang = "de"\ntgt_lang = "en"', ""))
    assert build()["corpora"]["terms"]["rejected"] == {"duplicate": 3}
    assert len(lines("data/out.de")) == 200


def test_dedup_in_each_corpus_alone_earns_a_warning():
    recipe = RECIPE.replace('[[stage]]\nname = "dedup"', "")
    for files in '"news.en"]', '"terms.jsonl"':
        recipe = recipe.replace(files, f'{files}\nstage = [{{ name = "dedup" }}]')
    write("build.toml", recipe)
    assert "dedup looks within each corpus only" in build()["said"]


def test_a_folder_of_another_program_is_not_taken_for_a_cache():
    os.makedirs(theirs := "theirs/" + "a" * 32)
    result = cli("--config", "build.toml", "--cache", "theirs")
    assert (result.exit_code != 0, os.path.isdir(theirs)) == (True, True)
    assert "it holds other files" in result.stderr


def test_a_cache_does_not_outlive_a_change_to_the_code():
    shutil.copytree(ROOT / "corpusclean", "changed/corpusclean", ignore=lambda *_: ["__pycache__"])
    code = "from corpusclean.run.storage.key import digest_of; print(digest_of())"
    command = f"cd changed && python -c '{code}'"
    before = shell(command).stdout
    with open("changed/corpusclean/stages/filters/ratio.py", "a") as source:
        source.write("# changed\n")
    assert shell(command).stdout not in (before, b"")


def test_one_corpus_cannot_be_left_out_of_the_documents():
    recipe = 'corpus = [{name = "a", files = ["a.de", "a.en"], without = ["documents"]}]'
    write_pairs([("Ja", "Yes")])
    result = cli("--config", write("build.toml", recipe), "--documents", "blank")
    assert (result.exit_code, "cannot leave one out" in result.stderr) == (2, True)
