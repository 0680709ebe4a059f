"""Columns that label the rows are not sides."""

import pytest

from corpusclean import InputError
from tests.formats.tables.reading import jsonl, opened, pairs

pytestmark = pytest.mark.usefixtures("folder")
WORDS = [f"{a}{b}" for a in "bcdfgh" for b in ("ana", "elo", "iru", "osa", "umi")]
PAIRS = [(f"Voici le {word}.", f"Here is the {word}.") for word in WORDS]


def table(header, row, size=30):
    rows = [
        row.format(n=n, fr=fr, en=en, site=("web", "bible", "news")[n % 3], word=WORDS[n])
        for n, (fr, en) in enumerate(PAIRS[:size])
    ]
    return "".join(f"{line}\n" for line in [header, *rows] if line).replace("|", "\t")


@pytest.mark.parametrize("size", [3, 30])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("source|text|translation", "web|{fr}|{en}"),
        ("source|target|sentence", "opus|{en}|{fr}"),
        ("source|src|tgt", "opus|{fr}|{en}"),
        ("", "news|{fr}|{en}"),
        ("", "{n}|train|{fr}|{en}"),
        ("", "{fr}|Le Monde|{en}"),
        ("", "1 {word} 1:{n}|{fr}|{en}"),
        ("", "Chapter {n}|{fr}|{en}"),
        ("", "00:00:{n},000 --> 00:00:{n},900|{fr}|{en}"),
    ],
)
def test_labels_are_passed_over(header, row, size):
    assert pairs(opened("a.tsv", table(header, row, size))) == PAIRS[:size]


def test_labels_among_many_rows():
    assert pairs(opened("a.tsv", table("", "{site}|{fr}|{en}", 3) * 100)) == PAIRS[:3] * 100
    assert pairs(opened("a.tsv", table("", "noun|{word}|{word}s")))[0] == ("bana", "banas")
    rows = [{"instruction": "Translate this.", "input": fr, "output": en} for fr, en in PAIRS]
    assert pairs(opened("a.jsonl", jsonl(rows))) == PAIRS


@pytest.mark.parametrize(
    ("header", "row"),
    [("source|target|comment", "{site}|{en}|{fr}"), ("source|text", "{site}|{en}"), ("", "a|{en}")],
)
def test_doubt_stops_the_run(header, row):
    with pytest.raises(InputError, match="--src-col and --tgt-col"):
        opened("a.tsv", table(header, row))


def test_a_source_may_repeat():
    assert pairs(opened("a.tsv", table("", "Oui.|{en}", 3)))[0] == ("Oui.", PAIRS[0][1])
    assert pairs(opened("a.tsv", table("fr|en|x", "oui|{en}|{fr}")))[0] == ("oui", PAIRS[0][1])


def test_unused_columns_of_several_languages_get_a_warning():
    rows = [{"from": "en", "to": to, "source": "Yes.", "target": "Ja."} for to in ("de", "sv")]
    (warning,) = opened("a.jsonl", jsonl(rows)).warnings
    assert "in 'to'" in warning
    assert "--src-lang-col and --tgt-lang-col" in warning
    assert not opened("a.jsonl", src_lang_col="from", tgt_lang_col="to").warnings
    assert not opened("a.jsonl", jsonl(rows[:1] * 2)).warnings


def test_the_limit_on_columns():
    with pytest.raises(InputError, match="16,385 columns, and the limit is 16,384"):
        opened("a.csv", "a,b" + "," * 16_383)
