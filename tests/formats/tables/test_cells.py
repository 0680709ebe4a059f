"""TSV with and without quotes, CSV, `|||` and XLSX."""

import csv
import datetime
import io
import random

import openpyxl
import pytest

from corpusclean import InputError
from tests.formats.tables.reading import findings, jsonl, opened, pairs, shouted, written
from tests.helpers import shell, write

pytestmark = pytest.mark.usefixtures("folder")
SAID = '"Il a dit ""non""."\t"He said ""no""."\n'


@pytest.mark.parametrize(
    ("content", "first"),
    [
        (SAID + "a\tb\n", ('Il a dit "non".', 'He said "no".')),
        ('"a\nb"\tc\nd\te\nf\tg\n', ("a\rb", "c")),
        ('"fr"\t"en"\n"Oui."\t"Yes."\n', ("Oui.", "Yes.")),
        ('"Oui", dit-il\t"Yes," he said\n', ('"Oui", dit-il', '"Yes," he said')),
        ('"Oui."\t"Yes."\nNon.\tNo.\n', ('"Oui."', '"Yes."')),
        ('Oui\t"Yes\nNon\tNo"\n', ("Oui", '"Yes')),
    ],
)
def test_quotes_in_tsv_are_text_unless_they_cannot_be(content, first):
    assert pairs(opened("a.tsv", content))[0] == first


@pytest.mark.parametrize(
    "content",
    [
        SAID + 'a "b"\tc\n',
        '"Oui."\t"Yes."\n',
        '"a, b"\t"c, d"\ne\tf\n',
        f"{'a b ' * 99}\tc\n" * 6000 + SAID,
    ],
    ids=range(4),
)
def test_quotes_that_could_be_either_stop_the_run(content):
    with pytest.raises(InputError, match=r"--format csv.*--format tsv"):
        pairs(opened("a.tsv", content))
    assert len(pairs(opened("a.tsv", format="tsv"))) == content.count("\n")


@pytest.mark.parametrize(
    ("row", "stops"),
    [
        (SAID, True),
        ('"a\tb"\tc\n', True),
        ('a\t"b\nc"\n', True),
        ('"a\nb"\tc\n', True),
        ('"Yes."\t"Ja.\n""Yes""\t""\n"No."\n', False),
    ],
)
def test_quotes_after_the_sample_are_judged_alike_in_any_chunks(row, stops, monkeypatch):
    monkeypatch.setattr("corpusclean.inputs.look.dialects.SAMPLE_BYTES", 8000)
    monkeypatch.setattr("corpusclean.inputs.look.sample.SAMPLE_BYTES", 8000)
    loose = 'He said "no".\tEr sagte "nein".\n' * 5
    corpus, outcomes = opened("a.tsv", "Yes.\tJa.\n" * 1000 + loose + row + loose), set()
    for most_lines in 1006, 201, 10_000:
        monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_LINES", most_lines)
        try:
            outcomes.add(len(pairs(corpus)))
        except InputError as error:
            outcomes.add(str(error))
    (outcome,) = outcomes
    assert str(outcome).startswith("a.tsv, line 100") if stops else outcome == 1012


@pytest.mark.parametrize("content", [SAID * 1500, "a b ||| c\n" * 1500], ids=range(2))
def test_a_pipe_is_recognised_and_written_back(content):
    write("a", content)
    assert shell("cat a | corpusclean -").stdout.decode() == content


@pytest.mark.parametrize(
    "content",
    [
        'fr, en\n"Oui, merci.", "Yes, thanks."\nNon, No\n',
        'fr,en\r"Oui, merci.","Yes, thanks."\rNon,No\r',
        'fr;en\r\r\n"Oui, merci.";Yes, thanks.\r\r\nNon;No',
    ],
)
def test_csv_as_typed_or_saved(content, tiny_blocks):
    found = [(src, tgt.strip()) for src, tgt in pairs(opened("a.csv", content))]
    assert found == [("Oui, merci.", "Yes, thanks."), ("Non", "No")]


def test_csv_agrees_with_the_csv_module(tiny_blocks):
    rng = random.Random(0)
    rows = [
        ["".join(rng.choices('aä ,"\n\0', k=rng.randrange(6))) for _ in "abc"] for _ in range(500)
    ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["de", "en", "note"], *rows])
    corpus = opened("a.csv", text.getvalue())
    assert pairs(corpus) == [(a.replace("\n", "\r"), b.replace("\n", "\r")) for a, b, _ in rows]
    assert written(corpus, "csv") == text.getvalue()


def test_formulas_are_guarded_and_dialogue_is_not():
    guarded, plain = (
        ["+A1+B1", "-A1", "@A1", "-2*$B$3", "'=1"],
        ["-A4 paper", "-5", "-" + "|" * 300_000],
    )
    corpus = opened("a.jsonl", jsonl({"src": text, "tgt": "b"} for text in guarded + plain))
    text = written(corpus, "csv")
    assert text.splitlines()[1:] == [f"'{t},b" for t in guarded] + [f"{t},b" for t in plain]
    assert pairs(opened("b.csv", text)) == pairs(corpus)


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.json"])
def test_a_row_that_is_too_big_costs_only_itself(name):
    row = '{{"de": "{}", "en": "b"}},\n' if name == "a.json" else "{}\tb\n"
    text = "".join(map(row.format, ["a", "a" * 3_000_000, "c"]))
    corpus = opened(name, f"[{text[:-2]}]" if name == "a.json" else text)
    assert (findings(corpus), pairs(corpus)) == ([(2, "line_too_big")], [("a", "b"), ("c", "b")])


def test_fast_align():
    corpus = opened("a.fr-en", "Il pleut. ||| It rains.\nseul |||\nrien\na|||b ||| c\n")
    assert corpus.format == "fast_align"
    assert pairs(corpus) == [("Il pleut.", "It rains."), ("seul", ""), ("a|||b", "c")]
    assert findings(corpus) == [(3, "malformed_row")]
    assert written(corpus, "fast_align", shouted).startswith("IL PLEUT. ||| It rains.\n")
    assert pairs(opened("a.txt", "a|||b\n")) == [("a", "b")]
    assert (
        written(opened("a.tsv", "a ||| b\tc\n"), "fast_align") == "a &#124;&#124;&#124; b ||| c\n"
    )


def test_xlsx():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Pairs")
    for row in [[], [None, "No", "French", "English", "Day"]]:
        sheet.append(row)
    sheet.append([None, 1, 'Il a dit\n"non"', "He said no", datetime.date(2020, 1, 2)])
    sheet.append([None, 2, "douze", 12])
    book.save("a.xlsx")
    corpus = opened("a.xlsx")
    assert pairs(corpus) == [('Il a dit\r"non"', "He said no"), ("douze", "12")]
    assert [chunk.first_line for chunk in corpus.chunks()] == [3]
    assert (corpus.languages, corpus.warnings) == (("fr", "en"), [])
    assert '"No": "1", "French": "Il a dit\\n' in written(corpus, "jsonl")
    with pytest.raises(InputError, match=r"cannot read b\.xlsx"):
        opened("b.xlsx", "not a workbook")


def test_the_sheet_is_chosen_by_its_header():
    book = openpyxl.Workbook()
    book.active.append(["Info", "Wert"])
    for language, text in ("fr", "Oui."), ("de", "Ja."):
        sheet = book.create_sheet(language)
        sheet.append([language, "en"])
        sheet.append([text, "Yes."])
    book.save("a.xlsx")
    with pytest.raises(InputError, match=r"sheets 'fr', 'de'.*--sheet"):
        opened("a.xlsx")
    assert pairs(opened("a.xlsx", sheets=("fr",))) == [("Oui.", "Yes.")]
    assert pairs(opened("a.xlsx", languages=("de", "en"))) == [("Ja.", "Yes.")]
    assert pairs(opened("a.xlsx", src_col="en", tgt_col="de")) == [("Yes.", "Ja.")]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_header_further_down_is_no_pair(name, separator, mark):
    corpus = opened(name, f"{mark}fr,en\nOui.,Yes.\nou,or\n".replace(",", separator) * 2)
    assert pairs(corpus) == [("Oui.", "Yes."), ("ou", "or")] * 2
    assert findings(corpus) == [(4, "malformed_row")]
