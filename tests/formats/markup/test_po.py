import pytest

from corpusclean.files.line_reader import MAX_LINE_BYTES
from tests.helpers import cli, lines, write

HEADER = """# A comment
#, fuzzy
msgid ""
msgstr ""
"Language: de\\n"
"Content-Type: text/plain; charset=UTF-8\\n"

"""
ENTRIES = r"""#: main.c:1
msgctxt "menu"
msgid "Say \"size\""
msgstr ""
"Sag\t"
"\"Größe\"\n"

#, c-format, fuzzy
#| msgid "Old"
msgid "Open"
msgstr "Alt"
msgid "Close"
msgstr ""

#, fuzzy
#~ msgid "Gone"
#~ msgstr "Weg"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d D\141teien"
"""
PAIRS = [('Say "size"', 'Sag "Größe"'), ("%d file", "%d Datei"), ("%d files", "%d Dateien")]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ENTRIES,
        "\ufeff" + (HEADER + ENTRIES).replace("\n", "\r\n").rstrip(),
        (HEADER.replace("UTF-8", "ISO-8859-1") + ENTRIES).encode("latin-1"),
        ENTRIES,
    ],
    ids=range(4),
)
def test_entries(cleaned, content):
    assert cleaned(write("a.po", content)) == (PAIRS, [(2, "fuzzy"), (3, "empty")])


def test_the_header_names_the_language(cleaned):
    result = cli(write("a.po", HEADER + ENTRIES))
    assert "taken to be English" in result.stderr
    assert list(zip(lines("a.clean.en"), lines("a.clean.de"), strict=True)) == PAIRS
    assert cleaned("a.po", "--src-lang", "de")[0] == [pair[::-1] for pair in PAIRS]


def test_languages_that_the_header_does_not_bear_out(cleaned):
    write("a.po", HEADER + ENTRIES)
    result = cli("a.po", "--tgt-lang", "fr")
    assert (result.exit_code, "no segment is in fr" in result.stderr) == (3, True)
    assert cleaned("a.po", "--tgt-lang", "en")[0] == [pair[::-1] for pair in PAIRS]
    said = cli(write("b.po", ENTRIES), "--src-lang", "de", "--tgt-lang", "en").stderr
    assert "each msgid is taken to be de" in said


@pytest.mark.parametrize(
    ("rule", "targets"),
    [("0", ["a"]), ("n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : 3", ["b", "d"]), ("n/0", ["a", "b"])],
)
def test_the_plural_rule_says_which_form_translates_which(cleaned, rule, targets):
    forms = "".join(f'msgstr[{n}] "{form}"\n' for n, form in enumerate("abcd"))
    header = f'msgid ""\nmsgstr "Plural-Forms: nplurals=4; plural={rule};\\n"\n'
    kept, _ = cleaned(write("a.po", f'{header}msgid "one"\nmsgid_plural "many"\n{forms}'))
    assert [tgt for _, tgt in kept] == targets


@pytest.mark.parametrize("lines_taken", [1, 4000])
def test_an_enormous_entry_costs_only_itself(cleaned, lines_taken):
    string = f'"{"x" * (2 * MAX_LINE_BYTES // lines_taken)}"\n' * lines_taken
    content = f'msgid {string}msgstr "y"\nmsgid "No"\nmsgstr "Nein"\n'
    assert cleaned(write("a.po", content)) == ([("No", "Nein")], [(1, "line_too_big")])


@pytest.mark.parametrize(
    "rest", ['msgid "b"', 'msgid "b', 'msgstr "c"', "text", 'msgid "b" c\nmsgstr "d"']
)
def test_a_broken_file_is_refused_with_its_line(folder, rest):
    result = cli(write("a.po", f'msgid "a"\nmsgstr "b"\n{rest}'), "--check")
    assert result.exit_code == 3
    assert "a.po, line 3" in result.stderr
