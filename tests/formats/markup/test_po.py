import gettext
import random
import shutil
import subprocess

import pytest

from corpusclean.files.line_reader import MAX_LINE_BYTES
from corpusclean.inputs.every_record import every_segment
from tests.helpers import cli, lines, write
from tests.inputs.sentences import sides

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
        (HEADER + ENTRIES).replace("#, c-format, fuzzy", "#, c-format\n#= fuzzy"),
    ],
    ids=range(5),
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


@pytest.mark.parametrize("source", [["--src-lang", "de"], []])
def test_without_a_header_only_the_text_can_make_the_msgstr_english(folder, source):
    options = *source, "--tgt-lang", "en"
    result = cli(write("a.po", 'msgid "File"\nmsgstr "Datei"\n'), *options)
    assert (result.exit_code, "no Language in its header" in result.stderr) == (3, True)
    assert cli("a.po", *options, "--without", "side_check").exit_code == 0
    entries = "".join(f'msgid "{de}"\nmsgstr "{en}"\n' for de, en in sides("de", "en", 3))
    result = cli(write("b.po", entries), *options)
    assert (result.exit_code, "warning" in result.stderr) == (0, False)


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
    "rest",
    [
        'msgid "b"',
        'msgid "b',
        'msgstr "c"',
        "text",
        'msgid "b" c\nmsgstr "d"',
        "msgid",
        'msgid msgstr "c"',
        '"c\\',
    ],
)
def test_a_broken_file_is_refused_with_its_line(folder, rest):
    result = cli(write("a.po", f'msgid "a"\nmsgstr "b"\n{rest}'), "--check")
    assert result.exit_code == 3
    assert "a.po, line 3" in result.stderr


def test_drafts_can_be_kept(cleaned):
    assert ("Open", "Alt") in cleaned(write("a.po", ENTRIES), "--without", "fuzzy")[0]


def test_the_c_locale_is_english(folder):
    header = HEADER.replace('"Language', '"X-Source-Language: C\\n"\n"Language')
    assert cli(write("a.po", header + ENTRIES), "--src-lang", "en").exit_code == 0
    assert lines("a.clean.en") == [src for src, _ in PAIRS]


def drawn_catalog(rng):
    """Entries in every spelling that gettext allows, and the translations that count."""
    spellings = {'"': ['\\"'], "\\": ["\\\\"], "\t": ["\\t", "\t"], "ä": ["ä", "\\303\\244"]}

    def field(keyword, text):
        parts = [keyword, rng.choice([" ", "", "\n", " \r\n"]), '"']
        for char in text:
            parts += (
                rng.choice(["", "", "", '" "', '"\n"', "\\\n"]),
                rng.choice(spellings.get(char, [char])),
            )
        return "".join(parts) + '"' + rng.choice([" ", "\n", "\n\n"])

    content, translations = HEADER + 'domain "messages"\n', {}
    for number in range(200):
        src, tgt = (
            f"{number}{''.join(rng.choices('x #ä,' + ''.join(spellings), k=6))}" for _ in range(2)
        )
        comment = rng.choice(
            ["", "", '# msgid "x"\n', "#, fuzzy\n", "#. fuzzy \\ x\n", "#,no-wrap\n"]
        )
        content += comment + field("msgid", src) + field("msgstr", tgt)
        if comment != "#, fuzzy\n":
            translations[src] = tgt
    return content, translations


@pytest.mark.parametrize("seed", range(3))
def test_any_spelling_is_read_as_msgfmt_reads_it(folder, seed):
    content, translations = drawn_catalog(random.Random(seed))
    segments = [segment for _, segment in every_segment(write("a.po", content), "po")]
    assert {s.src: s.tgt for s in segments if not s.finding} == translations
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-o", "a.mo", "a.po"], check=True, capture_output=True)
        with open("a.mo", "rb") as compiled:
            catalog = gettext.GNUTranslations(compiled)
        assert {s.src: catalog.gettext(s.src) for s in segments} == {
            s.src: translations.get(s.src, s.src) for s in segments
        }
