import html
import os
import random
import tracemalloc

import pytest
from lxml import etree

from corpusclean import Input, InputError, Output, Pipeline
from corpusclean.formats.catalog import open_writer
from corpusclean.formats.markup.inline import set_text
from corpusclean.formats.markup.xml_units import MAX_UNIT_BYTES, Units
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.every_record import every_segment
from tests.helpers import (
    cli,
    lines,
    read_pairs,
    read_rejections,
    read_report,
    reasons,
    shell,
    write,
)

pytestmark = pytest.mark.usefixtures("folder")
TO_TEXT = ("--out-src", "src", "--out-tgt", "tgt", "--rejected", "a.clean.rejected.jsonl")
GOOD = {"en": "good", "de": "gut"}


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


def test_utf16_is_read_by_its_bytes_or_the_option_and_not_by_a_declaration():
    content = tmx(GOOD, prolog='<?xml version="1.0" encoding="UTF-16"?>')
    assert cli(write("a.tmx", content.encode())).exit_code == 0
    assert cli(write("b.tmx", content.encode("utf-16-be"))).exit_code == 0
    assert cli("b.tmx", "--encoding", "utf-16-be").exit_code == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
@pytest.mark.parametrize("attribute", ["lang", "xml:lang"])
def test_declared_encoding_and_source_language(encoding, attribute):
    prolog = f'<?xml version="1.0" encoding="{encoding}"?>'
    content = tmx({"de": "Größe", "en-US": "size\nnow"}, prolog=prolog, attribute=attribute)
    assert pairs(content.encode(encoding)) == [("size now", "Größe")]


def test_inline_codes_go_and_their_surroundings_stay():
    marked = 'a <bpt i="1">&lt;b></bpt>b<ept i="1">&lt;/b></ept> <hi>c<ph>x<sub>y</sub></ph>d</hi>'
    assert pairs(tmx({"en": f"{marked}<!-- no --> e", "de": "f"})) == [("a b c d e", "f")]


@pytest.mark.parametrize(
    "text",
    ["You Have <ph/> New", "<ph/> New From <ph/>", "A <ph/> <ph/> B", "A<ph/> <ph/>", "A <ph/>s"],
)
def test_the_spaces_around_a_placeholder_stay(text):
    write("a.tmx", tmx({"en": text, "de": "b"}))
    for options, expected in ([], text), (["--lowercase"], text.lower()):
        cli("a.tmx", *options)
        assert f"<seg>{expected}</seg>" in lines("a.clean.tmx")[4]
        assert read_report()["changed"] == bool(options)
    assert cli("a.tmx", "--check").exit_code == 0


def test_what_memoq_marks():
    deleted = '<mrk xmlns:mq="MQXliff" mtype="x-mq-tc" mq:tctype="del">old</mrk>'
    text = f'one<ph>&lt;mq:ch val="&#10;" /></ph>{deleted}two<ph>&amp;nbsp;</ph>three'
    assert pairs(tmx({"en": text, "de": "b"})) == [("one two three", "b")]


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
        (
            tmx({"en": "a", "de": "b"}, {"en": "c", "de": "d"})[:-30],
            "",
            "line 3: the XML is broken or cut off after 1",
        ),
        (tmx(GOOD).replace("<seg>", "").replace("</seg>", ""), "", "line 2: a <tuv> has no <seg>"),
        (tmx(*[GOOD] * 1500, {"en": "<b>", "de": "b"}, GOOD), "", "line 1502: the XML is broken"),
        ("<html/>", "", "no translation units"),
        (tmx({"en": "a\n", "de": "&#xB;\n<b>"}), "", "a.tmx, line 4: the XML is broken"),
        (tmx(GOOD, GOOD).replace("</tu>", "", 1), "", "line 3: the XML is broken"),
        (tmx(GOOD, GOOD).replace("<tu>", "", 1), "", "line 2: the XML is broken"),
        (tmx(GOOD, GOOD).replace("</body>", "</bod>"), "", "line 4: the XML is broken"),
        (tmx(GOOD) + tmx(GOOD), "", "line 3: the XML is broken"),
        ("<a>" * 300, "", "the nesting is over the limit of 256"),
        (f'<tmx a="{"x" * 2 * MAX_UNIT_BYTES}"/>', "", "a tag is over the limit of 4 MiB"),
        (tmx(GOOD, prolog='<?xml version="1.0" encoding="x"?>'), "", "--encoding"),
    ],
    ids=range(15),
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


@pytest.mark.parametrize(
    "code",
    [
        '<ph type="lb">&lt;br/&gt;</ph>',
        '<ph type="pb"/>',
        '<ph type="cb">x</ph>',
        "<ut>\t</ut>",
        "<ut>{\\tab}</ut>",
        "<ph>&lt;BR></ph>",
        '<ept i="1">&lt;/li></ept><bpt i="2">&lt;li></bpt>',
        ' <ph type="lb"/> ',
    ],
)
def test_a_break_is_a_space(code):
    unit = {"en": f"{code}Press Enter{code}then <ph>&lt;pre></ph>wait", "de": "Eingabe"}
    assert pairs(tmx(unit)) == [("Press Enter then wait", "Eingabe")]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (b"a&#xB;b", "a b"),
        (b"a\x0cb", "a b"),
        (b"a&nbsp;b &eacute;&LT; <![CDATA[&nbsp;</tu>]]>", "a b é< &nbsp;</tu>"),
        (b"&#xD83D;&#56832;", "😀"),
        (b"a&#1;", "control_char"),
        (b"a\0", "control_char"),
        (b"Gr\xf6\xdfe", "invalid_utf8"),
        (b"&#xD800;", "invalid_utf8"),
        (b"&unheard;", "malformed_row"),
        (b"x" * 2 * MAX_UNIT_BYTES, "line_too_big"),
    ],
    ids=range(10),
)
def test_a_fault_costs_its_own_unit_at_most(text, result):
    content = tmx(GOOD, {"en": "TEXT", "de": "b"}, GOOD).encode().replace(b"TEXT", text)
    kept = [src for src, _ in pairs(content)]
    assert (kept[0], kept[-1]) == ("good", "good")
    assert kept[1:-1] + [reason for _, reason in reasons()] == [result]


@pytest.mark.parametrize("block_bytes", [1, 7, 64])
def test_units_are_found_across_any_border(monkeypatch, block_bytes):
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", block_bytes)
    first = '<tu a=">">\nä<!-- </tu> --><![CDATA[<tu>]]></tu\n>'
    write("a.tmx", f"<?xml version='1.0'?><r>ö<!-- <tu>\n -->{first}<tuv/>\n<tu/></r>\n")
    found = [(unit.data.decode(), unit.line) for unit in Units("a.tmx", "tu", "utf-8")]
    assert found == [(first, 2), ("<tu/>", 5)]


def test_memory_is_flat_in_a_file_without_units(monkeypatch):
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", 1 << 15)
    write("a.tmx", f"<html>{('<p>' + 'text ' * 200 + '</p>') * 1200}<!--{'-x' * 600_000}--></html>")
    tracemalloc.start()
    try:
        assert list(Units("a.tmx", "tu", "utf-8")) == []
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_a_unit_names_the_source_where_the_header_does_not():
    content = tmx({"de": "gut", "en-US": "good"}).replace("EN-us", "*all*")
    assert pairs(content) == [("gut", "good")]
    assert pairs(content.replace("<tu>", '<tu srclang="en-US">')) == [("good", "gut")]


def test_xml_is_known_by_its_content_even_in_a_pipe():
    write("a.xml", tmx(GOOD, prolog='<?xml version="1.0"?>\n<!-- c -->').encode("utf-16"))
    for command in ("corpusclean a.xml", "cat a.xml | corpusclean -"):
        assert shell(f"{command} -o - --out-format tsv").stdout == b"good\tgut\n"


def test_tmx_to_tmx_keeps_all_of_a_unit():
    unit = (
        '<tu tuid="7" x:mark="1"><note>one&#10;two</note><prop type="x-domain">law</prop>'
        '<tuv xml:lang="en-US" changeid="me"><seg>Press <bpt i="1">&lt;b&gt;</bpt>OK<ept i="1"/>'
        '<ph type="lb"/>now</seg></tuv><tuv xml:lang="fr"><seg>un  autre</seg></tuv>'
        '<tuv xml:lang="de"><seg>Jetzt <hi>OK</hi></seg></tuv></tu>'
    )
    untidy = unit.replace("Press ", " Press \n ").replace("<tuv", "\n  <tuv")
    header = '<header srclang="en-US" datatype="html"><prop type="x-client">A</prop></header>'
    write("a.tmx", f'<tmx xmlns:x="urn:x">{header}<body>{untidy}<tu/></body></tmx>')
    assert cli("a.tmx", "--src-lang", "en", "--tgt-lang", "de").exit_code == 0
    *_, new_header, _, written, _, _ = lines("a.clean.tmx")
    assert written == unit.replace("<tu ", '<tu xmlns:x="urn:x" ')
    assert all(part in new_header for part in ('srclang="en-US"', '"html"', "x-client"))
    assert [rejection["line"] for rejection in read_rejections()] == [2]


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ("A  <ph/> B<ph/>C ", "a b c", "a <ph/> b<ph/>c"),
        ("A<ph/>  B", "A B", "A<ph/> B"),
        ('A<ph type="lb"/><hi>B</hi>', "a b", 'a<ph type="lb"/><hi>b</hi>'),
        ("Gr&amp;ouml;ße <hi>zwei…</hi>!", "Größe zwei...!", "Größe <hi>zwei...</hi>!"),
        ("Hi <ph>{Name}</ph>,  YOU", "hi {name}, you", "hi <ph>{Name}</ph>, you"),
        ("<ph/>Ã¼ber<ph/>", "über", "<ph/>über<ph/>"),
        ("so &amp;ou<hi>ml;</hi> ja", "so ö ja", None),
    ],
)
def test_a_fix_is_laid_over_the_codes(before, text, after):
    segment = etree.fromstring(f"<seg>{before}</seg>")
    assert set_text(segment, text) == bool(after)
    written = etree.tostring(segment, encoding="unicode")
    assert written == f"<seg>{after or text}</seg>"


def test_codes_without_a_place_are_counted():
    write("a.tmx", tmx(GOOD, {"en": "caf&amp;eac<hi>ute;</hi>", "de": "Café"}))
    corpus = Corpus("a.tmx", None, Input(), (None, None))
    batch = next(corpus.chunks()).parse()
    fixed = batch.with_text(batch.src.rewrite(html.unescape), batch.tgt)
    assert "<seg>café</seg>" in open_writer("tmx", corpus.readers[0]).render(fixed).decode()
    assert batch.ledger.fixed["tmx_codes_dropped"].tolist() == [False, True]


def test_a_property_can_be_the_score():
    write("a.tmx", tmx(GOOD).replace("<tu>", '<tu><prop type="bicleaner">0.7</prop>'))
    corpus = Corpus("a.tmx", None, Input(score_col="bicleaner"), (None, None))
    assert next(corpus.chunks()).parse().field("score").texts == ["0.7"]
    with pytest.raises(InputError, match=r"no field 'laser'\. It has: 'bicleaner'"):
        Corpus("a.tmx", None, Input(score_col="laser"), (None, None))


def test_language_tags_are_written_as_xml_has_them():
    write("a.tsv", "gut\tgood\n")
    cli("a.tsv", "--src-lang", "deu_Latn", "--tgt-lang", "en_gb", "-o", "b.tmx")
    assert [variant.values() for variant in etree.parse("b.tmx").iter("tuv")] == [["de"], ["en-GB"]]


def test_text_outside_a_seg_is_a_malformed_row():
    content = tmx(GOOD, {"en": "bare", "de": "b"}).replace("<seg>bare</seg>", "bare")
    assert (pairs(content), reasons()) == ([("good", "gut")], [(2, "malformed_row")])


def test_a_draft_from_trados():
    draft = '<tu><prop type="x-ConfirmationLevel">Draft</prop>'
    content = tmx({"en": "a", "de": "b"}, GOOD).replace("<tu>", draft, 1)
    assert (pairs(content), reasons()) == ([("good", "gut")], [(1, "fuzzy")])
    assert len(pairs(content, "--without", "fuzzy")) == 2


def test_a_test_set_has_every_translation_of_a_unit():
    write("a.tmx", tmx({"en": "a", "de": "b", "DE": "c"}))
    assert [segment.other_texts for _, segment in every_segment("a.tmx", "tmx")] == [
        ("a", "b", "c")
    ]


def test_an_unchanged_unit_is_copied():
    unit = '<tu tuid=\'1\'><tuv xml:lang="en"><seg>it&#39;s</seg></tuv><tuv xml:lang="de">'
    unit += "<seg>a > b</seg></tuv></tu>"
    indented = unit.replace("<tuv", "\r\n\t<tuv")
    assert cli(write("a.tmx", f"<tmx><body>{indented}\n{indented}</body></tmx>")).exit_code == 0
    assert lines("a.clean.tmx")[4:6] == [unit, unit]


def drawn_unit(rng):
    words = "a ä > &amp;lt; &#38;gt; &#x41; &quot; &#xD;\n \r\n &#1; &nbsp;"
    words += " <hi>b</hi> <![CDATA[</tu>]]>"
    notes = ["", "", "\n ", "<note>n</note>", "<note />", '<prop type=">">x</prop>']
    tags = rng.choice([["en", "de"]] * 3 + [["DE-de", "en"], ["en", "fr"], ["fr", "de", "en"], []])
    variants = "".join(
        f'<tuv xml:lang="{tag}">{rng.choice(notes)}'
        f"<seg>x{''.join(rng.choices(words.split(' '), k=rng.randrange(3)))}y</seg></tuv>"
        for tag in tags
    )
    start, end = (
        rng.choice(["<tu>", '<tu a=">">', '<tu\nx:a="1">']),
        rng.choice(["</tu>"] * 9 + ["</tu >"]),
    )
    return f"{start}{rng.choice(notes)}{variants}{end}" + rng.choice(
        ["", "\n"] * 9 + ["<tu/>", "<!--<tu>-->"]
    )


def test_reading_without_a_parser_changes_nothing(monkeypatch):
    def read_and_written(options):
        corpus = Corpus("a.tmx", None, options, ("en", "de"))
        batches = [chunk.parse() for chunk in corpus.chunks()]
        writer = open_writer("tmx", corpus.readers[0])
        written = b"".join(writer.render(batch.survivors()) for batch in batches)
        return [pair for batch in batches for pair in batch], written

    rng = random.Random(0)
    units = "".join(drawn_unit(rng) for _ in range(600))
    write("a.tmx", f'<tmx xmlns:x="u"><body>{units}</body></tmx>')
    parsed = read_and_written(Input(score_col="a"))  # a field is read only by the parser
    assert len(etree.fromstring(b"<a>%b</a>" % parsed[1])) == len(parsed[0]) > 600
    for block_bytes in 100, 700, 1 << 20:
        monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", block_bytes)
        assert read_and_written(Input()) == parsed


@pytest.mark.parametrize(
    ("actual", "declared"),
    [
        ("utf-16-le", "UTF-16"),
        ("utf-16-be", "UTF-16"),
        ("utf-8", "ISO-8859-1"),
        ("cp1252", "latin1"),
    ],
)
def test_declarations_as_tools_really_write_them(actual, declared):
    unit = "<tuv xml:lang='de'><seg>„Größe“</seg></tuv><tuv xml:lang='en'><seg>Size</seg></tuv>"
    text = f"<tmx><header srclang='de'/><body><tu>{unit}</tu></body></tmx>"
    write("a.tmx", f"<?xml version='1.0' encoding='{declared}'?>\n{text}\n".encode(actual))
    assert cli("a.tmx", "--out-format", "text").exit_code == 0
    assert read_pairs() == [("„Größe“", "Size")]
