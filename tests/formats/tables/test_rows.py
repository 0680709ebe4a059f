"""TSV, CSV, JSON Lines and Parquet."""

import csv
import json
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.helpers import cli, lines, noisy_pairs, read_pairs, reasons, shell, write, write_pairs

pytestmark = pytest.mark.usefixtures("folder")
PAIRS = [("Hallo, Welt", 'Hello, "world"'), ("Größe; zwei", "size two"), ("drei", "three")]
TSV = "".join(f"{src}\t{tgt}\n" for src, tgt in PAIRS)
CSV = '"Hallo, Welt","Hello, ""world"""\nGröße; zwei,size two\ndrei,three\n'
AWKWARD = [
    ("=1+1", "- Yes!"),
    ("'=x", "<b>&amp;</b>"),
    ('"a', "b\\n"),
    ("NA", "null"),
    ("007", "1"),
]


def as_text(name, *options):
    result = cli(name, "--out-src", "a.clean.de", "--out-tgt", "a.clean.en", *options)
    assert result.exit_code == 0, result.stderr
    return read_pairs()


@pytest.mark.parametrize("name", ["tsv.xz", "csv", "jsonl.zst", "parquet", "tmx.gz"])
def test_round_trip_and_cleaning_give_the_same_pairs(tiny_blocks, name):
    files = write_pairs(
        AWKWARD + noisy_pairs(15) + [(" Zu  weit ", "far"), ("leer", ""), AWKWARD[0]]
    )
    cli(*files, "-o", "expected", "--max-len", 15, "--dedup", "--lowercase")
    cli(*files, "-o", "whole")
    cli(*files, "-o", f"b.{name}", "-j2")
    assert as_text(f"b.{name}") == read_pairs("whole")
    cli(f"b.{name}", "--max-len", 15, "--dedup", "--lowercase", "-j2")
    assert as_text(f"b.clean.{name}") == read_pairs("expected")


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.tsv", "\ufeff" + TSV.replace("\n", "\r\n")[:-2], ""),
        ("a.TSV", f"Source\tTarget\n{TSV}\n\n", ""),
        ("a.tsv", f"My corpus\n\nGerman\tEnglish\n\t\n{TSV}", ""),
        ("a.tsv", f"Satz\tSentence\n{TSV}", "--header yes"),
        ("a.tsv", f"Satz\tSentence\n{TSV}", "--src-col satz --tgt-col SENTENCE"),
        ("a.txt", "".join(f"u\t{t}\t{s}\n" for s, t in PAIRS), "--src-col 3 --tgt-col 2"),
        ("a.tsv", "id\tEN\tde_DE\n" + "".join(f"1\t{t}\t{s}\n" for s, t in PAIRS), "--src-lang de"),
        ("a.csv", CSV, ""),
        ("a.csv", "\ufeffde,en\r\n" + CSV.replace("\n", "\r\n"), ""),
        ("a.csv", f"Export,\n,\nsrc,tgt\n{CSV},\n", ""),
        ("a.csv", "sep=,\n" + CSV.replace("size two", '"size\r\ntwo"'), ""),
        ("a.csv", 'de;en\nHallo, Welt;Hello, "world"\n"Größe; zwei";size two\ndrei;three', ""),
        ("a.csv", ("de,en\n" + CSV).encode("cp1252"), "--encoding cp1252"),
        ("a.txt", TSV.encode("utf-16"), "--format csv --encoding utf-16"),
        ("a.jsonl", "\n".join(json.dumps({"id": "x", "de": s, "en": t}) for s, t in PAIRS), ""),
        (
            "a.jsonl",
            "\r\n".join("\ufeff" + json.dumps({"Target": t, "Source": s}) for s, t in PAIRS),
            "",
        ),
        (
            "a.json",
            "\n\n".join(
                json.dumps({"translation": {"en": t, "fr": "", "de": s}}) for s, t in PAIRS
            ),
            "--src-lang de --tgt-lang en",
        ),
    ],
    ids=range(17),
)
def test_files_as_people_save_them(name, content, options):
    assert as_text(write(name, content), *options.split()) == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.tsv", "one column\n", "", "only one column"),
        ("a.tsv", TSV, "--src-col 1 --tgt-col 5", "the columns 1 to 2"),
        ("a.csv", "de,en\n" + CSV, "--src-col fr --tgt-col en", "It has: 'de', 'en'"),
        ("a.csv", "de,en\n" + CSV, "--src-lang fr --tgt-lang en", "It has: 'de', 'en'"),
        ("a.csv", "de,en,fr\na,b,c\n", "", "It has: 'de', 'en', 'fr'"),
        ("a.jsonl", '{"a": "x", "b": "y", "c": "z"}', "", "It has: 'a', 'b', 'c'"),
        ("a.json", '[\n{\n"de": "x", "en": "y"\n},', "", "never closes"),
        ("a.parquet", "not Parquet", "", "cannot read a.parquet"),
    ],
)
def test_unreadable_files_say_what_they_hold(name, content, options, message):
    result = cli(write(name, content), *options.split())
    assert (result.exit_code, os.listdir()) == (3, [name])
    assert message in result.stderr


def test_guesses_are_said_aloud():
    assert "--format tsv" in cli(write("a.tsv", 'a\t"b ""c"""\n')).stderr
    assert "taken for a header" in cli(write("a.tsv", "it\tes\na\tb\n")).stderr
    assert as_text("a.tsv", "--header", "no") == [("it", "es"), ("a", "b")]


@pytest.mark.parametrize(
    ("name", "bad_rows"),
    [
        ("a.tsv", ["one field", "a\tb\tc"]),
        ("a.csv", ["one field", "a,b,c", '"never closed,b', '"a"b,c']),
        ("a.jsonl", ["{", "[1]", '{"de": "a"}', '{"de": 1, "en": "b"}', "[" * 100_000]),
    ],
)
def test_a_bad_row_costs_only_itself(name, bad_rows):
    good = {"a.tsv": "x\ty", "a.csv": "x,y", "a.jsonl": '{"de": "x", "en": "y"}'}[name]
    write(name, "".join(f"{good}\n{row}\n{good}\n" for row in bad_rows))
    assert as_text(name) == [("x", "y")] * 2 * len(bad_rows)
    assert reasons() == [(3 * n + 2, "malformed_row") for n in range(len(bad_rows))]


def test_other_columns_travel():
    write("a.tsv", "url\tde\ten\tscore\nhttp://a  b\tx  y\tz\t0.50\nu\t\tz\t1\n")
    cli("a.tsv")
    assert lines("a.clean.tsv") == ["url\tde\ten\tscore", "http://a  b\tx y\tz\t0.50"]
    assert reasons() == [(3, "empty")]
    for old, new in [("a.tsv", "b.jsonl"), ("b.jsonl", "c.parquet"), ("c.parquet", "d.csv")]:
        cli(old, "-o", new)
    assert lines("d.csv") == ["de,en,url,score", "x y,z,http://a  b,0.50"]


def test_hugging_face_rows_keep_their_shape_and_types():
    rows = [
        {"id": 1, "translation": {"de": " a\nb", "en": "c"}, "tags": ["x"]},
        {"id": 2, "translation": {"de": None, "en": "d"}, "tags": []},
    ]
    cleaned = [{**rows[0], "translation": {"de": "a b", "en": "c"}}]
    table = pa.Table.from_pylist(rows).replace_schema_metadata({"huggingface": "{}"})
    pq.write_table(table, "a.parquet")
    write("a.jsonl", "\n".join(map(json.dumps, rows)))
    for name in ("a.parquet", "a.jsonl"):
        cli(name, "-o", "b.parquet")
        cli(name, "-o", "b.jsonl")
        assert reasons("b") == [(2, "empty")]
        assert pq.read_table("b.parquet").to_pylist() == cleaned
        assert list(map(json.loads, lines("b.jsonl"))) == cleaned
    cli("a.parquet")
    assert pq.read_schema("a.clean.parquet").equals(
        pq.read_schema("a.parquet"), check_metadata=True
    )


@pytest.mark.parametrize(("late", "output"), [({"new": 1}, "b.csv"), ({"n": 0.5}, "b.parquet")])
def test_a_late_field_that_does_not_fit_is_never_lost(late, output):
    rows = [{"de": "a", "en": "b", "n": 1}] * 1500
    write("a.jsonl", "\n".join(map(json.dumps, [*rows, rows[0] | late])))
    result = cli("a.jsonl", "-o", output)
    assert (result.exit_code, "1501" in result.stderr) == (3, True)


def test_csv_cells_stay_text_in_a_spreadsheet():
    cli(*write_pairs([("=SUM(A1)", "-cmd|' /C x'!A0"), ("- Ja!", "@you +1")]), "-o", "b.csv")
    assert list(csv.reader(lines("b.csv")))[1:] == [
        ["'=SUM(A1)", "'-cmd|' /C x'!A0"],
        ["- Ja!", "@you +1"],
    ]


@pytest.mark.parametrize("kind", ["tsv", "csv", "jsonl", "tmx"])
def test_standard_input_in_any_streamed_format_with_a_side_file(kind):
    pairs = [(f"a {n}", "b c" if n % 2 else "b") for n in range(1500)]
    cli(*write_pairs(pairs), "-o", f"b.{kind}")
    write("ids", "".join(f"{n}\n" for n in range(1500)))
    line = f"cat b.{kind} | corpusclean - --format {kind} --max-len 2:1 -o c --side-file ids"
    assert shell(line).returncode == 0
    assert as_text(f"c.{kind}") == pairs[::2]
    assert Path("c.ids").read_text().split() == list(map(str, range(0, 1500, 2)))
