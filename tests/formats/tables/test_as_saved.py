"""Tables as data sets, spreadsheets and translation platforms really save them."""

import csv
import io
import json
import random
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusclean import Input, InputError, KeepNewlines, Pipeline, SettingsError
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.every_record import every_record
from tests.formats.tables.reading import field, findings, jsonl, opened, pairs, written
from tests.helpers import (
    cli,
    lines,
    needs_keys_in_order,
    read_report,
    shell,
    write,
    write_pairs,
)
from tests.inputs.sentences import sides, table

pytestmark = pytest.mark.usefixtures("folder")
PAIRS = sides("en", "de", 4)
ITEMS = [{"en": en, "de": de} for en, de in PAIRS]
TALKS = [
    {"id": n, "topic": "call", "title": f"A late parcel, {n}", "turns": ITEMS[2 * n : 2 * n + 2]}
    for n in range(2)
]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "whole",
    [
        TALKS,
        {"version": "1.0", "data": TALKS},
        {"data": ITEMS},
        [{"title_en": "A late parcel", "title_de": "Ein spätes Paket", "turns": ITEMS}],
        [item | {"terms": [{"en": "late", "de": "spät"}]} for item in ITEMS],
        [
            {
                "topic": "A call",
                "title": "A late parcel",
                "turns": [{"x": x, "y": y} for x, y in PAIRS],
            }
        ],
        {"corpus": {"pairs": ITEMS}, "about": {"licence": "CC0"}},
        {"pairs": [list(pair) for pair in PAIRS]},
        {"rows": [{"translation": item} for item in ITEMS]},
        {"en": [en for en, _ in PAIRS], "de": [de for _, de in PAIRS]},
        {f"key{n}": item for n, item in enumerate(ITEMS)},
        {side: {f"key{n}": item[side] for n, item in enumerate(ITEMS)} for side in ("en", "de")},
        dict(PAIRS),
    ],
    ids=range(13),
)
def test_pairs_anywhere_in_json(whole, indent):
    assert pairs(opened("a.json", json.dumps(whole, indent=indent))) == PAIRS


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet"])
@needs_keys_in_order
def test_a_list_of_pairs_has_its_parent_for_a_document(name):
    write("a.jsonl", jsonl(TALKS)), write("a.json", json.dumps(TALKS))
    pq.write_table(pa.Table.from_pylist(TALKS), "a.parquet")
    corpus = opened(name, documents="document")
    assert (pairs(corpus), field(corpus, "document")) == (PAIRS, ["1", "1", "2", "2"])
    for src, tgt in ("de", "en"), ("turns.de", "turns.en"):
        assert pairs(opened(name, src_col=src, tgt_col=tgt)) == [pair[::-1] for pair in PAIRS]
    assert cli(name, "-o", "b.jsonl").exit_code == 0
    last = {key: value for key, value in TALKS[1].items() if key != "turns"}
    assert json.loads(lines("b.jsonl")[-1]) == last | {"document": 2} | ITEMS[-1]


def test_other_forms_of_lists():
    write("a.jsonl", jsonl(TALKS[:1]) + "{\n" + jsonl(TALKS[1:]))
    assert (pairs(opened("a.jsonl")), findings(opened("a.jsonl"))) == (
        PAIRS,
        [(3, "malformed_row")],
    )
    cli(write("b.jsonl", jsonl(TALKS)), "--documents", "blank", "--out-format", "text")
    assert [bool(line) for line in lines("b.clean.de")][:5] == [True, True, False, True, True]
    documents = [{side: [item[side] for item in ITEMS] for side in ("en", "de")}] * 2
    assert pairs(opened("c.jsonl", jsonl(documents))) == PAIRS * 2
    assert pairs(opened("d.json", "".join(json.dumps(item, indent=2) for item in ITEMS))) == PAIRS
    with pytest.raises(InputError, match="under 'train' and 'test'"):
        opened("e.json", json.dumps({"train": ITEMS, "test": ITEMS[:1]}))
    assert len(pairs(opened("e.json", src_col="test.en", tgt_col="test.de"))) == 1
    with pytest.raises(InputError, match=r"explode\('turns'\)"):
        Pipeline().clean(pd.DataFrame(TALKS))


def test_an_object_beyond_the_limit_of_a_line():
    many = sides("en", "de", 1800) * 3
    write("a.json", json.dumps({"data": [{"en": en, "de": de} for en, de in many]}))
    assert Path("a.json").stat().st_size > 1 << 20
    assert pairs(opened("a.json")) == many


@pytest.mark.parametrize(("name", "output"), [("a.csv", "a.clean.jsonl"), ("a.txt", "a.clean.txt")])
def test_json_under_another_name(name, output):
    assert cli(write(name, jsonl(ITEMS))).exit_code == 0
    assert Path(output).read_text() == jsonl(ITEMS)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_drafts_in_a_column(name):
    frame = pd.DataFrame(PAIRS, columns=["source", "target"]).assign(fuzzy=[False, True] * 2)
    frame.to_csv("a.csv", index=False), frame.to_parquet("a.parquet")
    frame.to_json("a.jsonl", orient="records", lines=True)
    assert [reason for _, reason in findings(opened(name))] == ["fuzzy"] * 2
    assert pairs(opened(name)) == PAIRS[::2]
    assert pairs(opened(name, without=("fuzzy",))) == PAIRS
    assert Pipeline().clean(frame).report.rejected == {"fuzzy": 2}


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_formula_that_failed_is_no_text(name):
    text = "de,en\nJa,#NAME?\n#WERT!,No\n#1,#YOLO!\n#N/A,#N/A\n"
    corpus = opened(name, text if name == "a.csv" else text.replace(",", "\t"))
    assert (pairs(corpus), len(findings(corpus))) == ([("#1", "#YOLO!")], 3)


def test_the_guard_against_formulas_is_counted_once():
    cli(*write_pairs([("= Geschichte =", "= History ="), ("Ja", "Yes")]), "-o", "b.csv")
    assert (read_report("b")["changed"], read_report("b")["fixed"]) == (1, {"formula_guard": 1})
    cli("b.csv")
    assert (read_report("b.clean")["changed"], lines("b.clean.csv")) == (0, lines("b.csv"))


@pytest.mark.parametrize("row", ['"{en}" , "{de}"', '"{en}" ,"{de}" ', '"{en}"  ;  "{de}"'])
def test_spaces_around_a_delimiter(row):
    assert pairs(opened("a.csv", table(row, 4))) == PAIRS


@pytest.mark.parametrize("delimiter", ["||", " => ", "###", "¦", "~"])
def test_a_delimiter_of_the_users_own(delimiter):
    write("a.txt", table(f"{{en}}{delimiter}{{de}}", 4))
    assert f"--delimiter {delimiter.strip()!r}" in cli("a.txt").stderr
    assert cli("a.txt", "--delimiter", delimiter).exit_code == 0
    assert lines("a.clean.txt") == list(map("\t".join, PAIRS))


def test_any_delimiter_splits_what_it_joined():
    rng = random.Random(0)
    for _ in range(60):
        delimiter = "".join(rng.choices("|;:#~¦→", k=rng.randint(1, 3)))
        rows = [
            ["a" + "".join(rng.choices('aä ,"', k=rng.randrange(6))) for _ in "ab"]
            for _ in range(20)
        ]
        name, text = "a.txt", "".join(f"{delimiter.join(row)}\n" for row in rows)
        if len(delimiter.encode()) == 1:
            name, file = "a.csv", io.StringIO()
            csv.writer(file, delimiter=delimiter).writerows(rows)
            text = file.getvalue()
        corpus = opened(name, text, delimiter=delimiter, header="no", src_col=1, tgt_col=2)
        assert pairs(corpus) == list(map(tuple, rows)), text
    with pytest.raises(SettingsError, match="--delimiter is for a table in text"):
        opened("a.jsonl", jsonl(ITEMS), delimiter=";")


def test_a_number_in_quotes_is_a_number():
    files, scores = write_pairs([("Ja", "Yes")]), (write("q", "0.5\n"),)
    corpus = Corpus(*files, Input(side_files=scores, score_col="3"), (None, None))
    assert field(corpus, "score") == field(
        opened("a.tsv", "Ja\tYes\t0.5\n", score_col="3"), "score"
    )
    assert pairs(opened("a.tsv", src_col="2", tgt_col="1")) == [("Yes", "Ja")]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    return book


def test_a_workbooks_escapes_errors_and_hidden_sheets():
    rows = [
        ("en", "de"),
        ("the gar_x001F_den", "der_x000D_\nGarten"),
        ("_x005F_x0041_", "E_x001E_Mail"),
        ("a", "#REF!"),
    ]
    workbook(hidden=[("en", "de"), ("old", "alt")], pairs=rows).save("a.xlsx")
    assert pairs(opened("a.xlsx"))[0] == ("the garden", "der\rGarten")
    assert pairs(opened("a.xlsx"))[1][1] == "E-Mail"
    assert findings(opened("a.xlsx")) == [(4, "empty")]
    assert pairs(opened("a.xlsx", sheets=("hidden",))) == [("old", "alt")]
    assert ["old", "alt"] in [row for _, row in every_record("a.xlsx", "xlsx")]


@pytest.mark.parametrize("second", [[("en", "de"), *PAIRS[2:]], PAIRS[2:]])
def test_more_sheets_of_pairs_are_never_lost(second):
    workbook(one=[("en", "de"), *PAIRS[:2]], two=second, notes=[("Made by", "us")]).save("a.xlsx")
    result = cli("a.xlsx")
    assert (result.exit_code, "'one', 'two'. Name each" in result.stderr) == (3, True)


def test_several_sheets_are_read_on_request():
    workbook(one=[("en", "de"), *PAIRS[:2]], two=[(), ("en", "de"), ("Yes",), *PAIRS[2:]]).save(
        "a.xlsx"
    )
    assert cli("a.xlsx", "--sheet", "one", "--sheet", "two").exit_code == 0
    assert lines("a.clean.de") == [de for _, de in PAIRS]
    rejection = json.loads(lines("a.clean.rejected.jsonl")[0])
    assert (rejection["file"], rejection["line"]) == ("a.xlsx[two]", 3)


def test_a_stray_cell_costs_nothing():
    book = workbook(pairs=[("en", "de"), *PAIRS])
    book.active["XFD1048576"] = book.active["XFD3"] = "stray"
    book.active["A900000"], book.active["B900000"] = "Far", "Fern"
    book.save("a.xlsx")
    corpus = opened("a.xlsx")
    assert pairs(corpus) == [*PAIRS, ("Far", "Fern")]
    assert [chunk.first_line + chunk.size - 1 for chunk in corpus.chunks()] == [5, 900_000]


@pytest.mark.parametrize("name", ["id", None])
def test_each_row_keeps_the_id_that_pandas_gave_it(name, tiny_blocks):
    frame = pd.DataFrame(sides("en", "de", 40), columns=["en", "de"])
    frame.index = pd.RangeIndex(100, 180, 2, name=name)
    frame.loc[102, "de"] = ""
    frame.to_parquet("a.parquet")
    expected = frame.drop(102)
    assert cli("a.parquet", "--shuffle").exit_code == 0
    pd.testing.assert_frame_equal(pd.read_parquet("a.clean.parquet").sort_index(), expected)
    kept = Pipeline().clean(pq.read_table("a.parquet")).kept
    pd.testing.assert_frame_equal(kept.to_pandas(), expected)
    if name:
        cli("a.parquet", "-o", "b.jsonl")
        assert pd.read_json("b.jsonl", lines=True)["id"].tolist() == expected.index.tolist()


def test_polars_reads_a_fixed_enum():
    texts = ["Ja  bitte", "Nein"]
    frame = pl.DataFrame({"de": pl.Series(texts, dtype=pl.Enum(texts)), "en": ["Yes please", "No"]})
    frame.write_parquet("a.parquet")
    assert cli("a.parquet").exit_code == 0
    assert pl.read_parquet("a.clean.parquet")["de"].to_list() == ["Ja bitte", "Nein"]


@pytest.mark.parametrize("library", [pd, pl])
def test_crlf_in_a_frame_is_one_line_break(library):
    frame = library.DataFrame({"de": ["a\r\nb"], "en": ["c\nd"]})
    assert list(Pipeline([KeepNewlines()]).clean(frame).kept["de"]) == ["a\nb"]


@pytest.mark.parametrize("kind", [pa.list_(pa.string_view(), 2), pa.large_list(pa.string_view())])
def test_parquet_with_lists_of_views(kind):
    tags = pa.array([["a", "b"], ["c", "d"]], kind)
    pq.write_table(pa.table({"de": ["", "Ja"], "en": ["No", "Yes"], "tags": tags}), "a.parquet")
    assert cli("a.parquet").exit_code == 0
    assert pq.read_table("a.clean.parquet")["tags"].to_pylist() == [["c", "d"]]


def test_a_chat_has_no_column_that_trl_takes_for_another_kind_of_example():
    turns = [{"role": "user", "content": "Ja"}, {"role": "assistant", "content": "Yes"}]
    for row in {"de": "Ja", "en": "Yes"}, {"messages": turns}:
        chat = written(opened("a.jsonl", jsonl([row | {"prompt": "p", "n": 1}])), "chat")
        assert json.loads(chat) == {"messages": turns, "other_prompt": "p", "n": 1}


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_pandas_and_polars_read_the_output(kind):
    texts = [('Sag "ja", bitte; jetzt', "Say 'yes' \\n now"), ("# Größe\u200d", "a | b"), *PAIRS]
    cli(*write_pairs(texts), "-o", f"b.{kind}", "--without", "side_check")
    readers = {
        "csv": (pd.read_csv, pl.read_csv),
        "jsonl": (lambda path: pd.read_json(path, lines=True), pl.read_ndjson),
        "parquet": (pd.read_parquet, pl.read_parquet),
    }
    for frame in (read(f"b.{kind}") for read in readers[kind]):
        assert list(zip(frame["de"], frame["en"], strict=True)) == texts


def test_every_record_needs_no_sides():
    pq.write_table(pa.table({"text": ["one"]}), "a.parquet")
    assert list(every_record("a.parquet", "parquet")) == [(1, {"text": "one"})]
    assert list(every_record(write("a.csv", 'text\n"a, b"\n'), "csv")) == [
        (1, ["text"]),
        (2, ["a, b"]),
    ]
    assert list(every_record(write("a.json", '[{"t": "a"}]'), "jsonl")) == [(1, {"t": "a"})]
    with pytest.raises(InputError, match="line 2"):
        list(every_record(write("a.csv", 'a,b\n"c"d,e\n'), "csv"))


def test_one_object_through_a_pipe():
    write("a", json.dumps({"data": ITEMS}, indent=1))
    assert shell("cat a | corpusclean -").stdout.decode() == jsonl(ITEMS)
