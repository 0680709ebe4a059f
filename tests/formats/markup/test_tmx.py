import os

import pytest

from corpusclean import InputError, Output, Pipeline
from tests.helpers import cli, lines, reasons, write

pytestmark = pytest.mark.usefixtures("folder")
TO_TEXT = ("--out-src", "src", "--out-tgt", "tgt", "--rejected", "a.clean.rejected.jsonl")


def tmx(*units, prolog="", attribute="xml:lang"):
    body = "".join(
        "<tu>"
        + "".join(f'<tuv {attribute}="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items())
        + "</tu>\n"
        for unit in units
    )
    return f'{prolog}<tmx><header srclang="EN-us"/><body>\n{body}</body></tmx>'


def pairs(content, *options):
    result = cli(write("a.tmx", content), *TO_TEXT, *options)
    assert result.exit_code == 0, result.stderr
    return list(zip(lines("src"), lines("tgt"), strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
@pytest.mark.parametrize("attribute", ["lang", "xml:lang"])
def test_declared_encoding_and_source_language(encoding, attribute):
    prolog = f'<?xml version="1.0" encoding="{encoding}"?>'
    content = tmx({"de": "Größe", "en-US": "size\nnow"}, prolog=prolog, attribute=attribute)
    assert pairs(content.encode(encoding)) == [("size now", "Größe")]


def test_inline_codes_go_and_their_surroundings_stay():
    marked = 'a <bpt i="1">&lt;b></bpt>b<ept i="1">&lt;/b></ept> <hi>c<ph>x<sub>y</sub></ph>d</hi>'
    assert pairs(tmx({"en": f"{marked}<!-- no --> e", "de": "f"})) == [("a b cd e", "f")]


def test_more_languages_and_missing_sides():
    content = tmx({"EN-us": "a", "fr": "b", "de-DE": "c"}, {"EN-us": "d", "fr": "e"})
    assert pairs(content, "--src-lang", "de", "--tgt-lang", "en") == [("c", "a")]
    assert reasons() == [(2, "empty")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (tmx({"en": "a", "fr": "b", "de": "c"}), "", "en (1 units), fr (1 units), de"),
        (tmx({"en": "a", "fr": "b"}), "--src-lang en --tgt-lang de", "no unit has the language de"),
        (tmx({"en-US": "a", "en-GB": "b", "de": "c"}), "--src-lang en --tgt-lang de", "ambiguous"),
        (tmx({"en": "a", "de": "b"}, {"en": "c", "de": "d"})[:-30], "", "cut off after 1"),
        ("<html/>", "", "no translation units"),
    ],
    ids=range(5),
)
def test_refusals(content, options, message):
    result = cli(write("a.tmx", content), *options.split())
    assert (result.exit_code, os.listdir()) == (3, ["a.tmx"])
    assert message in result.stderr


def test_no_other_file_is_read(folder):
    write("other.txt", "private")
    write("other.dtd", "this is no DTD")
    prolog = f'<!DOCTYPE tmx SYSTEM "other.dtd" [<!ENTITY x SYSTEM "{folder}/other.txt">]>'
    content = tmx({"en": "a &x;", "de": "b"}, {"en": "c", "de": "d"}, prolog=prolog)
    assert (pairs(content), reasons()) == ([("c", "d")], [(1, "malformed_row")])


def test_real_memories_are_read_or_refused_for_their_languages(shared_data):
    refused = {}
    for path in (shared_data / "tmx").glob("*/*.tmx"):
        try:
            assert Pipeline().run(path, output=Output(check=True)).kept
        except InputError as error:
            refused[path.stem.removeprefix("ImportTest")] = str(error)
    assert set(refused) == {"1C", "1J_many", "1K", "1L", "2C", "un_short"}
    assert all("choose two languages" in message for message in refused.values())
