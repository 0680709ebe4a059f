import sys

import pytest

from corpusclean import Config
from tests.helpers import SAMPLE, cli, read_pairs, read_report, reasons, write, write_pairs

pytestmark = pytest.mark.usefixtures("folder")

OWN_STAGES = """
from dataclasses import dataclass
import corpusclean

def lacks(src, tgt, word="x"):
    return word not in src

@dataclass
class Suffix(corpusclean.Fixer):
    text: str

    def fix(self, lines, side):
        return lines.rewrite(lambda line: line + self.text)
"""
OWN_CONFIG = """
[[stage]]
name = "own_stages:lacks"
word = "nein"

[[stage]]
name = "own_stages:Suffix"
text = " \\"!"

[[stage]]
name = "length"
max_len = [2, 9]
"""


def test_own_stages_in_any_order_and_options_override(monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    write("own_stages.py", OWN_STAGES)
    write("c.toml", "\ufeff" + OWN_CONFIG.replace("\n", "\r\n"))
    files = write_pairs([("ja", "yes"), ("nein", "no"), ("ja ja", "yes")])
    write("printed.toml", cli("--config", "c.toml", "--print-config").stdout)
    for name in ("c.toml", "printed.toml"):
        cli(*files, "--config", name)
        assert (read_pairs(), reasons()) == ([('ja "!', 'yes "!')], [(2, "lacks"), (3, "too_long")])
    cli(*files, "--config", "c.toml", "--max-len", 3)
    assert reasons() == [(2, "lacks")]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--max-len 12:14 --max-ratio inf --lowercase --dedup-by src --encoding cp1252:utf-8",
        "--preset web --without ratio --tokenizer chars --trainer marian --src-lang de",
        "--without length,ratio,long_word",
    ],
)
def test_the_printed_configuration_reproduces_the_run(options):
    printed = cli(*options.split(), "--print-config").stdout
    cli(*SAMPLE, *options.split(), "-o", "first")
    cli(*SAMPLE, "--config", write("c.toml", printed), "-o", "second")
    assert read_pairs("first") == read_pairs("second")
    assert read_report("first")["signature"] == read_report("second")["signature"]
    assert Config.load("c.toml").to_toml() == printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[[stage]]\nname = "length"\nmax_lne = 5',
            "stage 1: unknown key 'max_lne'; did you mean 'max_len'",
        ),
        ('[[stage]]\nname = "lenght"', "did you mean 'length'"),
        ('[[stages]]\nname = "length"', "did you mean 'stage'"),
        ('[stage]\nname = "length"', "[[stage]]"),
        ("max-len = 5", 'max_len belongs in a [[stage]] with name = "length"'),
        ('[model]\ntokeniser = "chars"', "did you mean 'tokenizer'"),
        ('[[stage]]\nname = "length"\nmax_len = "5"', "must be a whole number"),
        ('[[stage]]\nname = "absent:stage"', "cannot import absent:stage"),
        ("[[stage]]\nmax_len = 5", "needs a name"),
        ("format = 3", "format 3"),
        ('[[stage]]\nname = "builtins:dict"', "nor a function of two strings"),
        ("a = ", "line 1"),
    ],
)
def test_mistakes_are_named(text, message):
    result = cli(*SAMPLE, "--config", write("c.toml", text + "\n"))
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_pattern_that_looks_like_an_address_is_printed_and_signed_whole():
    options = ["--reject-pattern", "http://(?:a|b)#c"]
    cli(*SAMPLE, *options, "-o", "out")
    assert options[1] in cli(*options, "--print-config").stdout
    assert options[1] in read_report("out")["signature"]


def test_a_missing_key_is_named():
    result = cli("--config", write("c.toml", 'stage = [{name = "exclude"}]'), "--print-config")
    assert (result.exit_code, "it needs the key 'test_sets'" in result.stderr) == (2, True)
