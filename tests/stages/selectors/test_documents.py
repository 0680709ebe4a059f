from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.helpers import cli, lines, read_report, reasons, write

pytestmark = pytest.mark.usefixtures("folder", "tiny_blocks")


def documents(name):
    return [text.split("\n") for text in Path(name).read_text("utf-8").rstrip("\n").split("\n\n")]


def write_documents(count):
    texts = [[f"d{number} s{line}" for line in range(1 + number % 9)] for number in range(count)]
    for language in "de", "en":
        parts = ("".join(f"{line} {language}\n" for line in text) for text in texts)
        write(f"a.{language}", "\n".join(parts))
    return documents("a.de")


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("keep", "a c||d||f"), ("split", "a||c||d||f"), ("drop", "d")],
)
def test_what_a_hole_does(policy, expected):
    write("a.de", "\na\nb\nc\n\n \nd\n\ne\nf\n\n")
    write("a.en", "\nA\n\nC\n\n\nD\n\n\0\nF\n\n")
    assert cli("a.de", "a.en", "--documents", "blank", "--broken-documents", policy).exit_code == 0
    expected = expected.replace(" ", "|").split("|")
    assert (lines("a.clean.de"), lines("a.clean.en")) == (expected, [x.upper() for x in expected])
    assert read_report()["read"] == 6
    assert ((2, "broken_document") in reasons()) == (policy == "drop")


@pytest.mark.parametrize("jobs", [1, 2])
def test_splits_shuffles_and_shards_move_whole_documents(monkeypatch, jobs):
    monkeypatch.setattr("corpusclean.run.writing.arranging.SORTED_AT_ONCE", 300)
    original = write_documents(200)
    options = ["--documents", "blank", "--split", "dev=40", "--shards", 3, "--origin", "-j", jobs]
    for shuffle in [], ["--shuffle"]:
        assert cli("a.de", "a.en", "-o", "out", *options, *shuffle).exit_code == 0
        training = [
            document for shard in range(3) for document in documents(f"out.train.00{shard}.de")
        ]
        assert sorted(training + documents("out.dev.de")) == sorted(original)
        assert (training == [own for own in original if own in training]) == (not shuffle)
        assert 40 <= sum(map(len, documents("out.dev.de"))) < 49
        origins = [
            row and lines("a.de")[int(row.split("\t")[2]) - 1]
            for row in lines("out.dev.origin.tsv")
        ]
        assert origins == lines("out.dev.de")


ROWS = "de\ten\tdoc\na\tA\tx\nb\t\tx\nc\tC\tx\nd\tD\ty\n"


def test_a_column_tells_the_documents_apart():
    write("a.tsv", ROWS)
    cli("a.tsv", "--documents", "doc", "--broken-documents", "drop")
    assert lines("a.clean.tsv") == ["de\ten\tdoc", "d\tD\ty"]
    cli("a.tsv", "--documents", "doc", "--out-format", "text")
    assert lines("a.clean.de") == ["a", "c", "", "d"]


def test_the_piece_after_a_hole_gets_a_name_of_its_own():
    cli(write("a.tsv", ROWS), "--documents", "doc", "--broken-documents", "split")
    assert lines("a.clean.tsv") == ["de\ten\tdoc", "a\tA\tx", "c\tC\tx#3", "d\tD\ty"]
    files = write("a.de", "a\nb\nc\n"), write("a.en", "A\n\nC\n")
    options = ["--side-file", write("a.doc", "x\nx\nx\n"), "--documents", "a.doc"]
    cli(*files, *options, "--broken-documents", "split", "--overwrite")
    assert (lines("a.clean.de"), lines("a.clean.doc")) == (["a", "c"], ["x", "x#3"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--broken-documents drop", "needs --documents"),
        ("--documents blank --out-format parquet", "cannot hold the blank lines"),
    ],
)
def test_what_makes_no_sense_is_refused(options, message):
    write_documents(3)
    result = cli("a.de", "a.en", *options.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_other_formats_rename_it_too(kind):
    cli(write("a.tsv", ROWS.replace("b\t\t", "b b\tB\t")), "-o", f"a.{kind}")
    options = ["--max-len", 1, "--documents", "doc", "--broken-documents", "split"]
    assert cli(f"a.{kind}", *options).exit_code == 0
    cli(f"a.clean.{kind}", "-o", "back.tsv")
    assert lines("back.tsv")[1:] == ["a\tA\tx", "c\tC\tx#3", "d\tD\ty"]


def test_names_that_cannot_be_changed_are_refused_before_the_work():
    pq.write_table(pa.table({"de": ["a b"], "en": ["A B"], "doc": [7]}), "a.parquet")
    options = "--documents", "doc", "--broken-documents", "split"
    result = cli("a.parquet", *options)
    assert (result.exit_code, "cannot rename" in result.stderr) == (2, True)
    assert cli("a.parquet", *options, "--out-format", "jsonl").exit_code == 0


def test_text_without_a_boundary_is_said_to_be_one_document():
    options = write("a.de", "\n\na\nb\n\n"), write("a.en", "\n\nA\nB\n\n"), "--documents", "blank"
    assert "found no boundary" in cli(*options, "--shuffle").stderr
    assert "holds out whole documents" in cli(*options, "--split", "dev=1").stderr
    write_documents(2)
    assert "found no boundary" not in cli(*options).stderr


def test_a_malformed_row_is_a_hole_in_the_document_around_it():
    write("a.tsv", ROWS.replace("b\t\tx", "broken"))
    cli("a.tsv", "--documents", "doc", "--broken-documents", "drop")
    assert lines("a.clean.tsv")[1:] == ["d\tD\ty"]


def test_a_held_out_set_that_loses_its_broken_documents_earns_a_warning():
    for language, thanks in ("de", "Danke."), ("en", "Thank you."):
        texts = (f"d{n} one {language}\nd{n} two {language}\n{thanks}\n" for n in range(40))
        alone = (f"e{n} {language}\n" for n in range(80))
        write(f"a.{language}", "\n".join([*texts, *alone]))
    options = "--documents", "blank", "--broken-documents", "drop", "--split", "dev=30,test=30"
    result = cli("a.de", "a.en", *options)
    assert result.exit_code == 0
    assert "pairs, not 30: the others were dropped" in result.stderr
