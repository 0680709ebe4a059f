import pytest

from corpusclean import Entities, Exclude, InputError, Output, Pipeline, preset
from tests.helpers import write, write_pairs


def test_exclude_sees_through_case_spacing_and_tokenisation(folder):
    write("test.en", "\ufeffIt's a well-known fact.\r\n\r\n***\r\n")
    write("test.tsv", 'x\t我很好。\n<seg id="2">Straße frei!</seg>\n')
    pairs = [
        ("eins", "it &apos;s a well @-@ known FACT ."),
        ("我 很 好", "two"),
        ("STRASSE frei", "three"),
        ("vier", "It's a well-known act."),
        ("?", "!"),
    ]
    stream = Pipeline([Exclude(["test.en", "test.tsv"])]).stream(pairs)
    assert list(stream) == pairs[3:]
    assert [(r.reason, r.side, *r.detail.values()) for r in stream.rejections] == [
        ("excluded", "tgt", "test.en", 1),
        ("excluded", "src", "test.tsv", 1),
        ("excluded", "src", "test.tsv", 2),
    ]


def test_an_unreadable_test_set_is_an_error(folder):
    with pytest.raises(InputError, match=r"test\.de, line 2: not UTF-8"):
        Pipeline([Exclude(write("test.de", b"gut\nsch\xf6n\n"))]).stream([])
    with pytest.raises(InputError, match="cannot read absent"):
        Pipeline([Exclude("absent")]).stream([])
    with pytest.raises(InputError, match=r"blank\.en is empty"):
        Pipeline([Exclude(write("blank.en", "\n"))]).stream([])
    with pytest.raises(InputError, match="line 2: malformed_row"):
        Pipeline([Exclude(write("t.jsonl", '{"de": "a", "en": "b"}\n{"de"\n'))]).stream([])


@pytest.mark.parametrize("in_corpus", ["Die Größe", "Die Gr&ouml;&szlig;e", "Die GrÃ¶ÃŸe"])
@pytest.mark.parametrize("in_test_set", ["Die Größe", "Die Gr&ouml;&szlig;e", "Die GrÃ¶ÃŸe"])
def test_fixers_hide_no_leak(folder, in_corpus, in_test_set):
    exclude = Exclude(write("test.de", f"anderes\n{in_test_set}\n"))
    stream = Pipeline([exclude, *preset("web")[:3]]).stream([(in_corpus, "The size")])
    assert list(stream) == []
    assert stream.rejections[0].detail == {"file": "test.de", "line": 2}


@pytest.mark.parametrize("kind", ["tsv", "csv", "jsonl", "parquet", "tmx"])
def test_a_test_set_in_any_format(folder, kind):
    held_out = [("Ja, gut.", 'He said "yes".'), ("Nein & doch", "No")]
    Pipeline().run(*write_pairs(held_out, "test"), output=Output(stem="test", format=kind))
    corpus = write_pairs([("Ja, gut.", "x"), ("bleibt", "stays"), ("y", "No")])
    report = Pipeline([Entities(), Exclude(f"test.{kind}")]).run(*corpus)
    assert report.rejected == {"excluded": 2}
    assert f"pairs found in test.{kind}: 2" in report.notes
