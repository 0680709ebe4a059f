import pytest

from tests.helpers import cli, lines, read_report, write

NAMESPACES = 'xmlns:sdl="s" xmlns:mq="MQXliff" xmlns:m="http://www.memsource.com/mxlf/2.0"'


def xliff_1(*files):
    body = "".join(
        f'<file source-language="en-US" target-language="{tag}"><body>{units}</body></file>'
        for tag, units in files
    )
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" {NAMESPACES}>{body}</xliff>'


def unit(source, target, own="", of_target=""):
    return (
        f"<trans-unit {own}><source>{source}</source>"
        f"<target {of_target}>{target}</target></trans-unit>"
    )


def test_xliff_1(cleaned):
    units = [
        unit('Save <g id="1">all</g><x ctype="lb"/>files', "Alle <ph>&lt;img/></ph>sichern"),
        "<trans-unit><source>Open</source><alt-trans><target>Auf</target></alt-trans></trans-unit>",
        unit("Close", "Zu", of_target='state="needs-review-translation"'),
        unit("Print", "Druck", 'approved="no"'),
        f'<group translate="no">{unit("Linux", "Linux")}</group>',
        unit("Quit", "Ende", 'approved="no"', 'state="translated"'),
    ]
    assert cleaned(write("a.xlf", xliff_1(("de", "".join(units))))) == (
        [("Save all files", "Alle sichern"), ("Quit", "Ende")],
        [(2, "empty"), (3, "fuzzy"), (4, "fuzzy"), (5, "untranslated")],
    )


def test_sentences_within_a_unit(cleaned):
    def marked(*texts):
        return " ".join(f'<mrk mtype="seg" mid="{n}">{text}</mrk>' for n, text in texts)

    content = (
        f"<trans-unit><source>Go. Stop. Wait.</source>"
        f"<seg-source>{marked((1, 'Go.'), (2, 'Stop.'), (3, 'Wait.'))}</seg-source>"
        f"<target>{marked((2, 'Halt.'), (1, 'Los.'), (3, 'Warte.'))}</target>"
        '<sdl:seg-defs><sdl:seg id="3" conf="Draft"/></sdl:seg-defs></trans-unit>'
    )
    assert cleaned(write("a.sdlxliff", xliff_1(("de", content)))) == (
        [("Go.", "Los."), ("Stop.", "Halt.")],
        [(3, "fuzzy")],
    )


def test_xliff_2_comes_out_as_two_text_files(folder):
    content = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="fr">
    <file><unit id="1"><originalData><data id="d">&lt;br/></data></originalData>
    <segment><source>One<ph dataRef="d"/>line</source><target><pc>Une</pc> ligne</target></segment>
    <ignorable><source> </source></ignorable>
    <segment state="initial"><source>Two</source><target>Deux</target></segment>
    <segment><source>Three</source></segment></unit></file></xliff>"""
    assert cli(write("a.xliff", content)).exit_code == 0
    assert (lines("a.clean.en"), lines("a.clean.fr")) == (["One line"], ["Une ligne"])


def test_the_languages_choose_the_direction_and_the_files(cleaned):
    write("a.xlf", xliff_1(("fr", unit("Yes", "Oui")), ("de", unit("No", "Nein"))))
    assert cleaned("a.xlf", "--src-lang", "de", "--tgt-lang", "en") == (
        [("Nein", "No")],
        [(1, "wrong_language")],
    )
    for options in ([], ["--src-lang", "es", "--tgt-lang", "en"]):
        result = cli("a.xlf", "--check", *options)
        assert result.exit_code == 3
        assert "en-US to fr, en-US to de" in result.stderr


def xliff_2(source, data=""):
    return (
        f'<xliff srcLang="en" trgLang="de"><file><unit><originalData>{data}</originalData>'
        f"<segment><source>{source}</source><target>Ja</target></segment></unit></file></xliff>"
    )


@pytest.mark.parametrize(
    ("source", "text", "is_counted"),
    [
        ('a<ph id="0" equiv="LINE_BREAK" type="fmt" disp="&lt;br&gt;"/>b', "a b", True),
        ('<pc dataRefStart="li">a</pc><pc dataRefStart="li">b</pc>', "a b", True),
        ('a<pc dispStart="&lt;p>">b</pc><g ctype="x-html-li">c</g>', "a b c", True),
        ('a<x id="1"/>b.<ph>&lt;img/></ph>c (<x/>d<x/>) <x/> e', "a b. c (d) e", True),
        ("好<x/>的", "好的", True),
        ('<pc>W</pc>o<ph equiv=""/>r<x equiv-text="&lt;b>"/>d<sc/>s', "Words", True),
        ('have <x id="N" equiv-text="{{ n }}"/> letters', "have {{ n }} letters", False),
        ('have <ph equiv="INTERPOLATION" disp="{{ n }}"/>.', "have {{ n }}.", False),
        ('<ph dataRef="n" disp="[Name]"/> or <ph>%1$s</ph>', "{0} or %1$s", False),
        ('<ph>&lt;mq:rxt displaytext="x" val="{a}" /></ph><ph>&amp;amp;</ph>b', "{a}&b", False),
        ("e<ph>&lt;w:noBreakHyphen/></ph>mail", "e-mail", False),
        ('a<cp hex="00E9"/> {1}', "aé {1}", False),
    ],
)
def test_a_code_is_a_break_a_text_or_nothing(cleaned, source, text, is_counted):
    data = '<data id="li">&lt;li></data><data id="n">{0}</data>'
    assert cleaned(write("a.xlf", xliff_2(source, data)))[0] == [(text, "Ja")]
    assert read_report("out")["fixed"] == ({"inline_codes": 1} if is_counted else {})


def test_codes_that_trados_defines_in_the_header(cleaned):
    header = (
        '<header><tag-defs xmlns="s"><tag id="1"><ph name="br">&lt;br/></ph></tag>'
        '<tag id="2"><ph>&lt;bookmarkStart/></ph></tag><tag id="3"><bpt>&lt;li></bpt></tag>'
        '<tag id="4"><ph equiv-text="Acme">&lt;var/></ph></tag></tag-defs></header><body>'
    )
    source = '<x id="4"/>-<x id="1"/>"Sa<x id="2"/>ve"<g id="3">now</g>'
    content = xliff_1(("de", unit(source, "Ja"))).replace("<body>", header)
    assert cleaned(write("a.sdlxliff", content)) == ([('Acme- "Save" now', "Ja")], [])


def test_the_codes_of_phrase(cleaned):
    marks = '<m:tunit-metadata><m:mark id="3"><m:content>%s</m:content></m:mark></m:tunit-metadata>'
    content = unit("Press {b>Start&lt;b} to begin{1}.{j}Go", "{2>Los&lt;2}, {3}")
    content = content.replace("</target>", f"</target>{marks}")
    kept, _ = cleaned(write("a.xlf", xliff_1(("de", content))))
    assert kept == [("Press Start to begin. Go", "Los, %s")]


def test_codes_without_text_must_match_too(cleaned):
    units = [
        unit('Signed by <x id="PH"/>', "Signiert von"),
        unit('Signed by <x id="PH"/>', 'Signiert von <x id="OTHER"/>'),
        unit('By <g id="1">me</g>', "Von mir"),
        unit('By <g id="1">me</g><x ctype="lb"/><x id="A"/>', '<x id="A"/> von <g id="1">mir</g>'),
    ]
    write("a.xlf", xliff_1(("de", "".join(units))))
    rejected = [(line, "placeholder_mismatch") for line in (1, 2, 3)]
    assert cleaned("a.xlf", "--match-placeholders") == ([("By me", "von mir")], rejected)


def test_drafts_of_every_tool(cleaned):
    statuses = "MachineTranslated PartiallyEdited Rejected PreTranslated AssembledFromFragments"
    drafts = [(f'mq:status="{status}"', "") for status in statuses.split()]
    drafts += [('m:confirmed="0"', ""), ("", 'state-qualifier="leveraged-mt"')]
    drafts += [("", 'state="translated" state-qualifier="rejected-grammar"')]
    finished = [('mq:status="ManuallyConfirmed"', 'state="new"'), ('m:confirmed="2"', "")]
    finished += [("", 'state="translated" state-qualifier="leveraged-mt"')]
    finished += [('approved="yes"', 'state="new"'), ("", 'state-qualifier="exact-match"')]
    split = (
        '<trans-unit><seg-source><mrk mtype="seg" mid="1_x0020_a">Go</mrk></seg-source>'
        '<target><mrk mtype="seg" mid="1_x0020_a">Los</mrk></target>'
        '<sdl:seg-defs><sdl:seg id="1 a" conf="Draft"/></sdl:seg-defs></trans-unit>'
    )
    units = split + "".join(unit("Yes", "Ja", *marks) for marks in drafts + finished)
    write("a.xlf", xliff_1(("de", units)))
    assert cleaned("a.xlf")[1] == [(line, "fuzzy") for line in range(1, len(drafts) + 2)]
    assert cleaned("a.xlf", "--without", "fuzzy")[1] == []


def test_what_is_no_pair(cleaned):
    units = unit("", "Language: de", 'restype="x-gettext-domain-header"')
    units += unit("One", "Eins und zwei", of_target='equiv-trans="no"') + unit("Yes", "Ja")
    assert cleaned(write("a.xlf", xliff_1(("de", units)))) == (
        [("Yes", "Ja")],
        [(1, "untranslated")],
    )


def test_a_target_may_state_its_own_language(cleaned):
    units = unit("No", "") + unit("Yes", "Oui", of_target='xml:lang="fr"')
    write("a.xlf", xliff_1(("de", units)).replace(' target-language="de"', ""))
    result = cli("a.xlf", "--tgt-lang", "de")
    assert (result.exit_code, "en-US to fr" in result.stderr) == (3, True)
    assert cleaned("a.xlf", "--tgt-lang", "fr")[0] == [("Yes", "Oui")]
