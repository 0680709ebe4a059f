"""How options combine, and the mistakes that must not pass in silence."""

import os
import re
import tomllib

import pytest

from tests.helpers import SAMPLE, cli, read_report, write

pytestmark = pytest.mark.usefixtures("folder")


def stages(*options):
    printed = tomllib.loads(cli("--print-config", *options).stdout)
    return {stage.pop("name"): stage for stage in printed["stage"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--replace a --replace b", "only once"),
        ("--vocab a --vocab b", "only once"),
        ("--trainer fairseq --without length", "needs the stage"),
        ("--max-ratio 3 --without ratio", "that an option sets"),
        ("--score-sample 100", "need --min-score"),
        ("--reject-pattern-side src", "patterns"),
        ("--exclude test.de test.en", "one file at a time"),
        ("--save-score-model x --report x", "the same file"),
    ],
)
def test_options_that_would_be_ignored_are_refused(options, message):
    result = cli(*options.split(), *SAMPLE, "-o", "out")
    assert (result.exit_code, os.listdir()) == (2, [])
    assert message in result.stderr


def test_saving_the_score_rejects_nothing():
    assert stages("--save-score-model", "m", "--score-sample", 9)["score"]["min_score"] == 0
    assert stages("--save-score-model", "m", "--preset", "web")["score"]["min_score"] == "auto"


def test_a_failed_run_saves_no_model():
    result = cli(*SAMPLE, "-o", "out", "--save-score-model", "m", "--shards", 99)
    assert (result.exit_code, os.listdir()) == (3, [])


def test_a_repeatable_option_adds_to_the_configuration():
    write("c.toml", '[[stage]]\nname = "exclude"\ntest_sets = ["a"]')
    assert stages("--config", "c.toml", "--exclude", "b")["exclude"]["test_sets"] == ["a", "b"]


@pytest.mark.parametrize(("stem", "name"), [("d/", "d/train.clean.de"), ("d/x.gz", "d/x.de.gz")])
def test_a_stem_may_be_a_folder_or_ask_for_compression(stem, name):
    os.mkdir("d")
    assert cli(*SAMPLE, "-o", stem).exit_code == 0
    assert os.path.exists(name)


def test_languages_before_txt():
    cli(write("train.de.txt", "eins\n"), write("train.en.txt", "one\n"))
    assert read_report("clean")["settings"]["src_lang"] == "de"


def test_a_cap_on_translations_leaves_the_presets_dedup_in_place():
    printed = tomllib.loads(cli("--print-config", "--preset", "web", "--dedup-max", 3).stdout)
    assert [stage["max"] for stage in printed["stage"] if stage["name"] == "dedup"] == [1, 3]


def test_help_shows_the_usual_options_and_how_to_see_the_rest():
    usual, everything = (re.findall(r"(?m)^  -", cli(flag).stdout) for flag in ("-h", "--help-all"))
    assert len(usual) < 25 < 100 < len(everything)
    assert f"--help-all shows all {len(everything)}." in cli("--help").stdout
    assert re.search(r"Lengths:\n  --min-len .*\n  --max-len", cli("--help-all").stdout)
