"""What the outputs are called, and what they take over from the inputs."""

import os

import pytest

from corpusclean.outputs.naming import Name
from tests.helpers import lines, succeeds, write, write_table


def written_by(*arguments):
    before = set(os.listdir())
    succeeds(*arguments)
    return set(os.listdir()) - before


def test_a_table_alone_can_be_sharded(pairs):
    succeeds("a.de", "a.en", "-o", "out.tsv", "--shards", 2)
    assert lines("out.001.tsv")[-20:] == ["\t".join(pair) for pair in pairs[20:]]


@pytest.mark.parametrize(
    ("src", "tgt", "stem"),
    [("out.de", "out.en", "out"), ("de.txt", "en.txt", "de.txt"), ("o.de.gz", "o.en.gz", "o")],
)
def test_the_report_is_named_after_the_outputs(pairs, src, tgt, stem):
    written = written_by("a.de", "a.en", "--out-src", src, "--out-tgt", tgt)
    assert written == {src, tgt, f"{stem}.report.json", f"{stem}.rejected.jsonl"}


def test_a_side_file_keeps_its_extension_if_that_is_free_or_else_its_name(pairs):
    names = [write(name, f"{name}\n" * 40) for name in ("x.ids", "x.txt", "y.txt", "x.de", "urls")]
    succeeds("a.de", "a.en", "-o", "out", *(f"--side-file={name}" for name in names))
    outputs = ["out.ids", "out.x.txt", "out.y.txt", "out.x.de", "out.urls"]
    assert [lines(path)[0] for path in outputs] == names


def test_the_origin_names_the_corpus_after_its_file(pairs):
    succeeds("a.de", "a.en", "--origin")
    assert lines("a.clean.origin.tsv")[0] == "a\ta.de\t1"


def test_sides_that_no_extension_tells_apart_are_written_as_clean(pairs):
    os.rename("a.de", "source")
    os.rename("a.en", "target")
    assert {"clean.src", "clean.tgt"} < written_by("source", "target")


@pytest.mark.parametrize(("shards", "last"), [(1000, "out.999.de"), (1001, "out.1000.de")])
def test_shard_numbers_have_no_more_digits_than_the_last_needs(shards, last):
    assert Name.of("out.de").paths(shards=shards)[-1] == last


def test_parts_with_the_same_columns_keep_them_all(pairs):
    for number in 1, 2:
        write_table(f"b{number}.tsv", "de en note", [(*pairs[number], f"n{number}")])
    succeeds("b?.tsv", "-o", "out")
    assert [line.split("\t")[2] for line in lines("out.tsv")] == ["note", "n1", "n2"]
