import random

import pytest

from corpusclean import Input
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.every_record import every_segment
from tests.helpers import cli, lines, write

GERMAN, ENGLISH = ["Tom & Jerry", "1 < 2"], ["Tom and Jerry", "one < two"]


def sgml(texts, start='<refset setid="x">\n<DOC docid="d1">\n<p>\n', first=1):
    segments = "".join(f'<seg id="{n}"> {text} </seg>\n' for n, text in enumerate(texts, first))
    return f"{start}{segments}</p>\n</DOC>\n"


@pytest.mark.parametrize(
    "german",
    [
        sgml(GERMAN),
        sgml(GERMAN, start=""),
        sgml(GERMAN).replace("\n", ""),
        sgml(
            ["Tom\n&amp; Jerry", "1 &lt; 2"], '<?xml version="1.0"?>\n<mteval>\n<url>x\ny</url>\n'
        ),
        sgml(GERMAN).encode("utf-16"),
        "\n".join(GERMAN),
    ],
    ids=range(6),
)
def test_the_segments_are_the_pairs(cleaned, german):
    files = write("a.de.sgm", german), write("a.en.sgm", sgml(ENGLISH))
    assert cleaned(*files) == (list(zip(GERMAN, ENGLISH, strict=True)), [])
    corpus = Corpus(*files, Input(), (None, None))
    assert (corpus.names, corpus.languages) == (("a.de", "a.en"), ("de", "en"))


@pytest.mark.parametrize(
    ("german", "message"),
    [
        (sgml(GERMAN[:1]), "a.de has 1, a.en has 2"),
        (sgml(GERMAN, first=2), "a.de has id 2 on line 4, but a.en has id 1 on line 4"),
        (sgml(GERMAN).replace("</seg>", "", 1), "line 5: a <seg> or </seg> is missing"),
        (sgml(GERMAN).replace("</p>", "lost"), "line 6: this text is in no <seg>"),
    ],
    ids=range(4),
)
def test_segments_out_of_step_are_refused(folder, german, message):
    result = cli(write("a.de", german), write("a.en", sgml(ENGLISH)))
    assert result.exit_code == 3
    assert message in result.stderr


def test_format_text_keeps_the_tags(cleaned):
    files = write("a.de", '<seg id="1">a</seg>\n'), write("a.en", '<seg id="1">b</seg>\n')
    assert cleaned(*files, "--format", "text")[0] == [(*lines("a.de"), *lines("a.en"))]


def test_xml_pairs_the_source_with_the_first_reference(cleaned):
    content = """<?xml version='1.0' encoding='utf-8'?>
    <dataset id="t"><collection id="general"><doc id="d1" origlang="de">
      <src lang="de"><p><seg id="1">eins</seg><seg id="2">zwei</seg></p></src>
      <hyp lang="en" system="s"><p><seg id="1">wrong</seg></p></hyp>
      <ref lang="en" translator="A"><p><seg id="2">two</seg><seg id="1">one</seg></p></ref>
      <ref lang="en" translator="B"><p><seg id="1">a</seg><seg id="2">b</seg></p></ref>
    </doc><doc id="d2"><src lang="de"><p><seg id="1">drei</seg></p></src></doc>
    </collection></dataset>"""
    assert cleaned(write("a.xml", content)) == ([("eins", "one"), ("zwei", "two")], [(3, "empty")])


@pytest.mark.parametrize("seed", range(3))
def test_any_spelling_of_sgml_gives_its_text(folder, seed):
    rng = random.Random(seed)
    spellings = {"&": ["&", "&amp;"], "<": ["<", "&lt;"], "ä": ["ä", "&auml;", "&#228;", "&#xE4;"]}
    words = [
        *spellings,
        "word",
        "AT&T",
        "<b>",
        "<segment>",
        ">",
        "&unheard;",
        "&copy=1",
        'docid="x"',
    ]
    texts = [rng.choices(words, k=rng.randrange(6)) for _ in range(300)]
    content = '<refset><doc docid="a">\n'
    for number, text in enumerate(texts):
        start = rng.choice(['<seg id="{}">', "<SEG id={}>", "<seg id = '{}' >", "<seg>"])
        spelt = (rng.choice([" ", "\n", "\r\n"]) + rng.choice(spellings.get(w, [w])) for w in text)
        content += start.format(number) + "".join(spelt) + rng.choice(["</seg>", " </SEG >"])
        content += rng.choice(["", "\n", "\r\n\n", "</p>\n<p>", '</doc><doc docid="b">\n'])
    segments = every_segment(write("a.sgm", content), "wmt")
    assert [segment.src for _, segment in segments] == list(map(" ".join, texts))
