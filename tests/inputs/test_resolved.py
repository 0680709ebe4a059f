"""What each kind of input resolves to. These were recorded from release 1.1.0, which read them
rightly, and must not change."""

from pathlib import Path

import pytest

from corpusclean.formats.input import Input
from corpusclean.inputs.corpus import Corpus
from tests.helpers import SAMPLE, write
from tests.inputs.sentences import rows, table

pytestmark = pytest.mark.usefixtures("folder")
LANGUAGE_OF = {text: column for column, text in next(rows(1)).items()}


def resolved(*files, languages=""):
    """The format, the separator, the header's lines, the columns, and the languages."""
    given = [None if tag == "-" else tag for tag in languages.split() or "--"]
    corpus = Corpus(*(*files, None)[:2], Input(), tuple(given))
    (reader,) = corpus.readers
    columns = ">".join(".".join(key) for key in (reader.layout.src, reader.layout.tgt))
    named = ">".join(tag or "?" for tag in corpus.languages)
    separator = repr(getattr(reader.layout, "separator", ""))
    first = next(iter(next(corpus.chunks()).parse()))
    return f"{corpus.format} {separator} {reader.header_lines} {columns} {named}", first


@pytest.mark.parametrize(
    ("name", "header", "row", "languages", "expected", "direction"),
    [
        ("a.tsv", None, "{de}→{en}", "", "tsv '\\t' 0 src>tgt ?>?", "de en"),
        ("a.txt", None, "{de}→{en}", "de en", "tsv '\\t' 0 de>en de>en", "de en"),
        ("a.tsv", None, "{n}→{de}→{en}→0.{n}", "", "tsv '\\t' 0 src>tgt ?>?", "de en"),
        (
            "a.tsv",
            None,
            "http://a.example/{n}→news→{en}→{de}",
            "en de",
            "tsv '\\t' 0 en>de en>de",
            "en de",
        ),
        ("a.tsv", None, "{en}→{fr}→CC-BY 2.0 #{n}", "", "tsv '\\t' 0 src>tgt ?>?", "en fr"),
        ("a.tsv", None, "deu→eng→{de}→{en}", "en de", "tsv '\\t' 0 en>de en>de", "en de"),
        ("a.tsv", "de→en", "{de}→{en}", "", "tsv '\\t' 1 de>en de>en", "de en"),
        ("a.tsv", "de→en", "{de}→{en}", "en de", "tsv '\\t' 1 en>de en>de", "en de"),
        (
            "a.tsv",
            "French→English→German",
            "{fr}→{en}→{de}",
            "de en",
            "tsv '\\t' 1 German>English de>en",
            "de en",
        ),
        (
            "a.tsv",
            "id→Target→Source",
            "{n}→{en}→{de}",
            "",
            "tsv '\\t' 1 Source>Target ?>?",
            "de en",
        ),
        (
            "a.tsv",
            "source→text→translation",
            "web→{de}→{en}",
            "",
            "tsv '\\t' 1 text>translation ?>?",
            "de en",
        ),
        (
            "a.tsv",
            "My corpus\n\ndeu_Latn→eng_Latn",
            "{de}→{en}",
            "",
            "tsv '\\t' 3 deu_Latn>eng_Latn deu_Latn>eng_Latn",
            "de en",
        ),
        ("a.tsv", '"de"→"en"', '"{de}"→"{en}"', "", "csv '\\t' 1 de>en de>en", "de en"),
        ("a.de-en", None, "{de} ||| {en}", "", "fast_align ' ||| ' 0 src>tgt ?>?", "de en"),
        ("a.csv", None, '"{de}","{en}"', "", "csv ',' 0 src>tgt ?>?", "de en"),
        (
            "a.csv",
            ",text_fr,text_en",
            '{n},"{fr}","{en}"',
            "",
            "csv ',' 1 text_fr>text_en fr>en",
            "fr en",
        ),
        ("a.csv", "Deutsch;Englisch", "{de};{en}", "", "csv ';' 1 Deutsch>Englisch de>en", "de en"),
        (
            "a.csv",
            "sep=|\nsentence1|sentence2",
            "{de}|{en}",
            "",
            "csv '|' 2 sentence1>sentence2 ?>?",
            "de en",
        ),
        ("a.csv", "en, de", '"{en}", "{de}"', "de -", "csv ',' 1 de>en de>en", "de en"),
        (
            "a.jsonl",
            None,
            '{{"id": "s{n}", "de": "{de}", "en": "{en}"}}',
            "",
            "jsonl '' 0 de>en de>en",
            "de en",
        ),
        (
            "a.jsonl",
            None,
            '{{"output": "{en}", "input": "{de}"}}',
            "",
            "jsonl '' 0 input>output ?>?",
            "de en",
        ),
        (
            "a.jsonl",
            None,
            '{{"instruction": "Translate.", "input": "{de}", "output": "{en}"}}',
            "",
            "jsonl '' 0 input>output ?>?",
            "de en",
        ),
        (
            "a.jsonl",
            None,
            '{{"translation": {{"de": "{de}", "en": "{en}"}}}}',
            "",
            "jsonl '' 0 translation.de>translation.en de>en",
            "de en",
        ),
        (
            "a.jsonl",
            None,
            '{{"translation": {{"de": "{de}", "en": "{en}", "fr": "{fr}"}}}}',
            "fr de",
            "jsonl '' 0 translation.fr>translation.de fr>de",
            "fr de",
        ),
        (
            "a.jsonl",
            None,
            '{{"de": {{"text": "{de}"}}, "en": {{"text": "{en}"}}}}',
            "en de",
            "jsonl '' 0 en.text>de.text en>de",
            "en de",
        ),
        (
            "a.jsonl",
            None,
            '{{"turns": [{{"text": "{de}"}}, {{"text": "{en}"}}]}}',
            "",
            "jsonl '' 0 turns.0.text>turns.1.text ?>?",
            "de en",
        ),
        ("a.jsonl", None, '["{de}", "{en}"]', "", "jsonl '' 0 0>1 ?>?", "de en"),
        (
            "a.jsonl",
            None,
            '{{"prompt": "{de}", "completion": "{en}"}}',
            "",
            "jsonl '' 0 prompt>completion ?>?",
            "de en",
        ),
    ],
)
def test_tables(name, header, row, languages, expected, direction):
    found, first = resolved(write(name, table(row, header=header)), languages=languages)
    assert (found, " ".join(LANGUAGE_OF[text] for text in first)) == (expected, direction)


@pytest.mark.parametrize(
    ("names", "languages", "expected"),
    [
        ("a.de a.en", "", "text '' 0 de>en de>en"),
        ("a.deu.txt a.eng.txt", "", "text '' 0 deu>eng deu>eng"),
        ("a.src a.tgt", "", "text '' 0 src>tgt ?>?"),
        ("a.src a.tgt", "de en", "text '' 0 de>en de>en"),
        ("a.de-en.de a.de-en.en", "deu_Latn -", "text '' 0 deu_Latn>en deu_Latn>en"),
        ("german.txt english.txt", "de en", "text '' 0 de>en de>en"),
    ],
)
def test_two_files(names, languages, expected):
    files = map(write, names.split(), map(table, ("{de}", "{en}")))
    assert resolved(*files, languages=languages)[0] == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("crawl.tsv", "tsv '\\t' 0 src>tgt ?>?"),
        ("software.jsonl", "jsonl '' 0 translation.de>translation.en de>en"),
    ],
)
def test_the_sample_data(name, expected):
    assert resolved(str(Path(SAMPLE[0]).with_name(name)))[0] == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("labelled/v3/en-de.tsv.gz", "tsv '\\t' 0 src>tgt ?>?"),
        ("labelled/v6/en-nn.tsv.gz", "tsv '\\t' 0 src>tgt ?>?"),
        ("tmx/pontoon/mt_pontoon.tmx", "tmx '' 0 en-us>mt en-us>mt"),
        ("tmx/pontoon/ckb_pontoon.tmx.gz", "tmx '' 0 en-us>ckb en-us>ckb"),
        ("tmx/lisa-kit/ImportTest1A.tmx", "tmx '' 0 en-us>fr-ca en-us>fr-ca"),
        ("tmx/okapi/Paragraph_TM.tmx", "tmx '' 0 en-us>de-de en-us>de-de"),
    ],
)
def test_real_files(shared_data, name, expected):
    assert resolved(str(shared_data / name))[0] == expected
