import csv
import json

import pytest

from corpusclean import Entities, KeepNewlines, Pipeline
from tests.helpers import cli, lines, write

pytestmark = pytest.mark.usefixtures("folder")
ROW = {"de": " Eins &amp;  zwei \r\ndrei\n\nvier\n", "en": "One\ntwo"}
KEPT = {"de": "Eins & zwei\ndrei\n\nvier", "en": "One\ntwo"}


def test_each_line_is_fixed_on_its_own():
    stream = Pipeline([KeepNewlines(), Entities()]).stream([tuple(ROW.values())])
    assert list(stream) == [tuple(KEPT.values())]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet", "tmx", "chat"])
def test_formats_that_can_hold_them(kind):
    options = ["--keep-newlines", "--fix-entities"]
    cli(write("a.jsonl", json.dumps(ROW) + "\n"), *options, "--out-format", kind, "-o", "out")
    written = "out." + kind.replace("chat", "jsonl")
    cli(written, *options, "-o", "back.csv")
    with open("back.csv", newline="") as file:
        assert list(csv.reader(file))[1][:2] == list(KEPT.values())
    cli(written, "--out-src", "src", "--out-tgt", "tgt")
    assert lines("tgt") == ["One two"]


@pytest.mark.parametrize("kind", ["text", "tsv", "fast_align"])
@pytest.mark.parametrize("option", [["--keep-newlines"], ["--prompt", r"Translate:\n{src}"]])
def test_formats_that_cannot(kind, option):
    result = cli(write("a.jsonl", json.dumps(ROW) + "\n"), *option, "--out-format", kind)
    assert (result.exit_code, f"which {kind} cannot hold" in result.stderr) == (2, True)
