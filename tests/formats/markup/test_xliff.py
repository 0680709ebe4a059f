from tests.helpers import cli, lines, write


def xliff_1(*files):
    body = "".join(
        f'<file source-language="en-US" target-language="{tag}"><body>{units}</body></file>'
        for tag, units in files
    )
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:sdl="s">{body}</xliff>'


def unit(source, target, own="", of_target=""):
    return (
        f"<trans-unit {own}><source>{source}</source>"
        f"<target {of_target}>{target}</target></trans-unit>"
    )


def test_xliff_1(cleaned):
    units = [
        unit('Save <g id="1">all</g><x ctype="lb"/>files', "Alle <ph>%s</ph>sichern"),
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
