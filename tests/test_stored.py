"""What users stored with a release opens in every later one.

The files in `stored/` are as users have them. Add to them, but never change one.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

import corpusclean
from tests.helpers import SAMPLE, cli, lines, read_report, succeeds, write

STORED = Path(__file__).with_name("stored")
STORED_STATE = "94378c57c2401ea0"  # the folder that goes with the manifest


def has_shape_of(new, old):
    """Whether `new` has every key of `old`, with a value of the same type."""
    if isinstance(old, dict):
        return all(key in new and has_shape_of(new[key], value) for key, value in old.items())
    return type(new) is type(old)


@pytest.fixture
def rerun(folder):
    write("test.en", "the bridge was built in 1898 .\n")
    config = STORED / "pipeline.toml"
    result = cli("--config", config, *SAMPLE, "-o", "out", "--scores", "out.scores.jsonl")
    assert result.exit_code == 0, result.stderr


def test_the_stored_configuration_gives_the_stored_report(rerun):
    new, old = (json.loads((at / "out.report.json").read_bytes()) for at in (Path(), STORED))
    assert has_shape_of(new, old)
    for key in "format", "read", "kept", "rejected", "fixed":
        assert new[key] == old[key]


@pytest.mark.parametrize("name", ["out.rejected.jsonl", "out.scores.jsonl"])
def test_rejections_and_scores_keep_their_keys(rerun, name):
    rows = (map(json.loads, lines(at / name)) for at in (Path(), STORED))
    for new, old in zip(*rows, strict=True):
        assert has_shape_of(new, old)
        assert [new.get(key) for key in ("line", "src")] == [old["line"], old.get("src")]


def test_a_folder_of_format_1_is_redone_and_never_misread(folder):
    os.makedirs(f"out.de.parts/{STORED_STATE}")
    shutil.copy(STORED / "manifest.json", "out.de.parts")
    for name in "ranges", "0.done", "0.part0":
        write(f"out.de.parts/{STORED_STATE}/{name}", "not for this release")
    report = corpusclean.Pipeline().run(*SAMPLE, output="out", cluster="local")
    assert (report.kept, os.path.exists("out.de.parts")) == (26, False)
    assert "was not resumed" in report.notes[0]


def test_the_stored_recipe_gives_the_stored_set(folder):
    shutil.copytree(Path(SAMPLE[0]).parent, "data/sample")
    os.makedirs("set.cache")
    shutil.copy(STORED / "manifest-2.json", "set.cache/manifest.json")
    result = cli("--config", STORED / "recipe.toml")
    assert result.exit_code == 0, result.stderr
    new, old = (json.loads((at / "set.report.json").read_bytes()) for at in (Path(), STORED))
    assert has_shape_of(new, old)
    for name, counts in old["corpora"].items():
        assert new["corpora"][name]["rejected"] == counts["rejected"]
    # An upgrade must not move a pair between the splits.
    assert lines("set.dev.origin.tsv") == lines(STORED / "set.dev.origin.tsv")
    for name in "set.changes.jsonl", "set.rejected.jsonl":
        rows = (map(json.loads, lines(at / name)) for at in (Path(), STORED))
        assert all(new.items() >= old.items() for new, old in zip(*rows, strict=True))


def test_a_report_of_the_first_release_says_whose_its_files_are(folder):
    report = json.loads(Path(shutil.copy(STORED / "out.report.json", ".")).read_bytes())
    for name in report["kept_files"]:
        write(name, "kept\n")
    result = cli(write("a.fr", "un\n"), write("a.en", "one\n"), "-o", "out")
    assert (result.exit_code, "out.de is from an earlier run" in result.stderr) == (2, True)


def test_the_stored_lock_keeps_its_held_out_set(folder):
    shutil.copytree(STORED / "built-2.0.0", ".", dirs_exist_ok=True)
    names = ["set.dev.src", "set.dev.tgt", "set.train.src", "set.train.origin.tsv", "set.lock"]
    result = cli("--config", "build.toml")
    assert "kept the earlier build's held-out sets (dev 4)" in result.stderr
    assert all(lines(name) == lines(STORED / "built-2.0.0" / name) for name in names)
    new, old = (at / "set.report.json" for at in (Path(), STORED / "built-2.0.0"))
    assert has_shape_of(json.loads(new.read_bytes()), json.loads(old.read_bytes()))


@pytest.mark.parametrize(
    ("stored", "arguments"),
    [
        ("sets-1.1.0", "talks.de talks.en --documents blank --split dev=4 -o documents"),
        ("sets-1.1.0", "a.de --mono --split dev=3 -o mono"),
        ("sets-1.1.0", "a.tsv --src-col 3 --tgt-col 2 --split dev=3 -o table"),
        ("table-2.0.0", "a.tsv --src-col 3 --tgt-col 2 --src-lang de --split dev=3 -o set"),
    ],
)
def test_a_stored_set_of_one_corpus_is_built_again_as_it_was(folder, stored, arguments):
    shutil.copytree(STORED / stored, ".", dirs_exist_ok=True)
    for _ in range(2):
        assert "kept the earlier build's held-out sets" in succeeds(*arguments.split()).stderr
        report = read_report(arguments.split()[-1])
        assert report["rejected"] == {}
        assert all(lines(name) == lines(STORED / stored / name) for name in report["kept_files"])


def test_a_stored_set_of_ids_is_not_redrawn_unasked(folder):
    shutil.copytree(STORED / "sets-1.1.0", ".", dirs_exist_ok=True)
    arguments = "a.de a.en --train-vocab 36 --write ids --split dev=3 -o ids"
    assert "the held-out files hold ids" in cli(*arguments.split()).stderr
    os.remove("ids.spm")
    assert "ids.spm is missing" in cli(*arguments.split()).stderr
