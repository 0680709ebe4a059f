"""Choosing the sides, and the columns that have a role."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusclean import InputError
from corpusclean.formats.input import Input
from corpusclean.inputs.corpus import Corpus
from tests.formats.tables.reading import field, jsonl, opened, pairs
from tests.helpers import cli, lines, write

pytestmark = pytest.mark.usefixtures("folder")
PAIRS = [("Il pleut.", "It is raining."), ("Merci bien.", "Thank you.")]


def table(header, row):
    rows = [row.format(n=n, fr=fr, en=en) for n, (fr, en) in enumerate(PAIRS)]
    return "".join(f"{line}\n" for line in [header, *rows] if line).replace(",", "\t")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{n},{fr},{en}"),
        ("", "1.0{n}e-2,{fr},{en}"),
        ("", "9f86d0818{n}4c7d65,{fr},{en}"),
        ("", "doc_{n},2020-01-02 10:00:00,{fr},True,{en}"),
        ("", "https://a.example/{n},www.b.example,{fr},{en},0.9"),
        ("", "example.org,clips/a.wav,{fr},{en},0-0 1-{n}"),
        ("", "fra_Latn,en,{fr},{en}"),
        ("", "{fr},,{en}"),
        ("", "{fr},{en},a note,another note,{n}"),
        (",fr,en", "{n},{fr},{en}"),
        (",0,1", "{n},{fr},{en}"),
        ("id,fr,traduction", "{n},{fr},{en}"),
        ("No,fr,Anglais", "{n},{fr},{en}"),
        ("Sr. No.,Phrase,Meaning", "{n},{fr},{en}"),
        ("source,fr,en", "http://a.example,{fr},{en}"),
        (",Texts,,Scores\nid,fr,en,day", "{n},{fr},{en},2020-01-02"),
        ("fr,bam", "{fr},{en}"),
        ("fr,bzd", "{fr},{en}"),
        ("id,en", "{fr},{en}"),
        ("text_fr,note,text_en", "{fr},a note,{en}"),
        ("sentence1,sentence2", "{fr},{en}"),
        ("French,Translation", "{fr},{en}"),
    ],
)
def test_the_text_is_found(header, row):
    corpus = opened("a.tsv", table(header, row))
    assert pairs(corpus) == PAIRS
    assert not corpus.warnings


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("french_sentence,note,English (UK)", "{fr},a note,{en}"),
        ("answer_en,question_fr", "{en},{fr}"),
        ("id,Meaning,fr", "{n},{en},{fr}"),
        ("eng_Latn,fr-CA", "{en},{fr}"),
    ],
)
def test_a_language_inside_a_longer_name(header, row):
    assert pairs(opened("a.tsv", table(header, row), ("fr", "en"))) == PAIRS


@pytest.mark.parametrize(
    "first", ["no\tnon", "yes\toui", "German\tDeutsch", "en route\tI speak French", "dog\tchien\t"]
)
def test_a_first_pair_is_no_header(first):
    width = first.count("\t") - 1
    corpus = opened("a.tsv", f"{first}\n" + ("dog\tchien" + "\t0.5" * width + "\n") * 2)
    assert len(pairs(corpus)) == 3
    assert len(pairs(opened("a.tsv", "en route\tI speak French\na\tb\n", ("en", "fr")))) == 2


def test_numbers_are_a_side_only_on_request():
    with pytest.raises(InputError, match=r"column 1 holds numbers.*--src-col"):
        opened("a.tsv", "1\tone\n2\ttwo\n")
    assert pairs(opened("a.tsv", src_col=1, tgt_col=2)) == [("1", "one"), ("2", "two")]
    assert pairs(opened("a.tsv", "7\t4 8 15\t16 23\n")) == [("4 8 15", "16 23")]


def test_the_summary_names_the_columns():
    assert "column 2 and the target column 3" in cli(write("a.tsv", "1\ta\tb\n")).stderr
    rows = [{"uid": "a1", "x": "un", "y": "one"}]
    assert "the source is 'x' and the target 'y'" in cli(write("b.jsonl", jsonl(rows))).stderr


@pytest.mark.parametrize("first", [{"de": None, "en": "Yes."}, {"de": "", "en": "Y"}, {"en": "Y"}])
def test_a_first_row_without_a_side_does_not_turn_the_corpus(first):
    corpus = opened("a.jsonl", jsonl([first, {"de": "Ja.", "en": "Yes."}]))
    assert (corpus.languages, pairs(corpus)[-1]) == (("de", "en"), ("Ja.", "Yes."))


ROWS = [
    {"doc": "first one", "x": "un", "y": "one", "q": 0.5},
    {"doc": "last one", "x": "deux", "y": "two", "q": None},
]


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.jsonl", "a.parquet"])
@pytest.mark.parametrize("score", ["Q", 4])
def test_columns_with_a_role(name, score):
    text = "doc,x,y,q\nfirst one,un,one,0.5\nlast one,deux,two,\n"
    write("a.csv", text), write("a.tsv", text.replace(",", "\t")), write("a.jsonl", jsonl(ROWS))
    pq.write_table(pa.Table.from_pylist(ROWS), "a.parquet")
    corpus = opened(name, score_col=score, documents="doc")
    assert pairs(corpus) == [("un", "one"), ("deux", "two")]
    assert field(corpus, "score") == ["0.5", ""]
    assert field(corpus, "document") == ["first one", "last one"]
    assert corpus.layout.roles == {"score": ("q",), "document": ("doc",)}
    assert opened(name, src_lang_col="doc").readers[0].has_many_languages
    with pytest.raises(InputError, match="'nope', which --score-col names"):
        opened(name, score_col="nope")


@pytest.mark.parametrize("score", [3, "q.txt", "./q.txt", "q.*"])
def test_a_side_file_with_a_role(score):
    files = write("a.de", "a\nb\n"), write("a.en", "c\nd\n")
    side_files = (write("q.txt", "\ufeff0.1\r\n0.2"),)
    corpus = Corpus(*files, Input(side_files=side_files, score_col=score), (None, None))
    assert field(corpus, "score") == ["0.1", "0.2"]
    corpus = opened("a.csv", "a,b\nc,d\n", side_files=side_files, documents="q.txt")
    assert field(corpus, "document") == ["0.1", "0.2"]
    with pytest.raises(InputError, match=r"--side-file\. Those are: q\.txt"):
        Corpus(*files, Input(side_files=side_files, score_col=4), (None, None))


def test_a_table_that_states_the_other_direction():
    languages = "--src-lang", "en", "--tgt-lang", "fr"
    cli(write("a.tsv", table("", "fra,eng,{fr},{en}")), *languages, "--out-format", "text")
    assert lines("a.clean.en") == [en for _, en in PAIRS]
    named = write("News.fr-en.tsv", table("", "{fr},{en}"))
    cli(named, *languages, "--out-format", "text")
    assert lines("News.fr-en.clean.en") == [en for _, en in PAIRS]
    assert "puts fr first" in cli(write("Terms.fr-en.tsv", "taxi\tcab\n"), *languages).stderr
    assert "warning" not in cli(named, "--src-lang", "fr", "--tgt-lang", "en").stderr


def test_a_first_column_that_is_mostly_empty_is_no_side():
    rows = "".join(
        f"{'The start' * (n == 0)}\tPhrase {n} ici\tSentence {n} here\n" for n in range(9)
    )
    assert pairs(opened("a.tsv", rows))[1] == ("Phrase 1 ici", "Sentence 1 here")
