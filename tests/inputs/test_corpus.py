import json
import os
import pickle
import shutil
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pytest
from pyarrow import parquet

from corpusclean import Input, InputError, SettingsError
from corpusclean.inputs.corpus import Corpus
from tests.helpers import cli, lines, read_pairs, read_report, shell, write, write_pairs

pytestmark = pytest.mark.usefixtures("folder")
OPUS = {"README": "x", "LICENSE": "y", "B.de-en.en": "yes\n", "B.de-en.de": "ja\n"}
OPUS |= {"B.de-en.xml": "<cesAlign/>", "__MACOSX/._B.de-en.de": "\0"}


def corpus(src, tgt=None, languages=(None, None), **options):
    return Corpus(src, tgt, Input(**options), languages)


def pairs(corpus):
    return [pair for chunk in corpus.chunks() for pair in chunk.parse()]


def zipped(members, name="a.zip"):
    with ZipFile(name, "w", ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return name


def test_a_zip_as_opus_serves_it():
    assert cli(zipped(OPUS)).exit_code == 0
    assert read_pairs("B.de-en.clean") == [("ja", "yes")]
    copy = pickle.loads(pickle.dumps(corpus("a.zip", languages=("en", None))))
    assert (pairs(copy), copy.paths) == ([("yes", "ja")], ["a.zip"])


@pytest.mark.parametrize(
    "members",
    [
        {"data/t.tsv": "ja\tyes\n", "data/README.md": "x", "notes.txt": "y"},
        {"t.tgt": "yes\n", "t.src": "ja\n"},
        {"de.txt": "ja\n", "en.txt": "yes\n"},
        {"info.de": "ja\n", "info.en": "yes\n", "INFO": "x"},
        {"../t.csv": "de,en\nja,yes\n"},
    ],
)
def test_other_zips(members):
    read = corpus(zipped(members))
    assert pairs(read) == [("ja", "yes")]
    assert not any("/" in name for name in read.names)


def test_two_zips_are_two_sides_or_two_parts():
    sides = zipped({"t.de": "ja\n"}, "de.zip"), zipped({"t.en": "yes\n"}, "en.zip")
    assert pairs(corpus(*sides)) == [("ja", "yes")]
    parts = zipped(OPUS), zipped({"C.de": "nein\n", "C.en": "no\n"}, "b.zip")
    assert pairs(corpus(*parts, ("de", "en"))) == [("ja", "yes"), ("nein", "no")]


def test_members_that_are_ambiguous_are_listed_and_can_be_named():
    zipped({"a1.de": "ja\n", "a1.en": "yes\n", "a2.de": "nein\n", "a2.en": "no\n"})
    with pytest.raises(InputError, match=r"It has: a1\.de, a1\.en, a2\.de, a2\.en.*a\.zip/a1\.de"):
        corpus("a.zip")
    assert pairs(corpus("a.zip/*.de", "a.zip/*.en")) == [("ja", "yes"), ("nein", "no")]
    with pytest.raises(InputError, match="no such member"):
        corpus("a.zip/b.tsv")


@pytest.mark.parametrize("damage", [lambda z: z[:-30], lambda z: z[:60] + b"\xff" + z[61:]])
def test_a_damaged_zip(damage):
    zipped({"t.tsv": "".join(f"a {n}\tb\n" for n in range(999))})
    with pytest.raises(InputError, match=r"a\.zip.*corrupt"):
        pairs(corpus(write("a.zip", damage(Path("a.zip").read_bytes()))))


def test_each_part_has_its_own_format_and_the_first_sets_the_direction():
    files = [
        write("a.csv", "de,en\nja,yes\n"),
        write("b.jsonl", '{"en": "no", "de": "nein"}\n'),
        write("c.po", 'msgid ""\nmsgstr "Language: de"\nmsgid "good"\nmsgstr "gut"\n'),
    ]
    assert pairs(corpus(files)) == [("ja", "yes"), ("nein", "no"), ("gut", "good")]
    with pytest.raises(InputError, match=r"d\.csv has other columns than a\.csv"):
        corpus([*files, write("d.csv", "en,de\nso,also\n")])


def write_translations(name, *texts):
    rows = [{"translation": text} for text in texts]
    if name.endswith(".jsonl"):
        return write(name, "".join(f"{json.dumps(row)}\n" for row in rows))
    parquet.write_table(pa.Table.from_pylist(rows), name)
    return name


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("options", "french"),
    [([], ("Yes", "Oui", "en", "fr")), (["--tgt-lang", "en"], ("Oui", "Yes", "fr", "en"))],
)
def test_each_part_may_have_its_own_language_pair_under_translation(kind, options, french):
    write_translations(f"p1.{kind}", {"de": "Ja", "en": "Yes"})
    write_translations(f"p2.{kind}", {"de": "Nein", "en": "No"})
    write_translations(f"p3.{kind}", {"en": "Yes", "fr": "Oui"})
    assert cli(f"p*.{kind}", "-o", "all.jsonl", *options).exit_code == 0
    rows = [("Ja", "Yes", "de", "en"), ("Nein", "No", "de", "en"), french]
    keys = ["src", "tgt", "src_lang", "tgt_lang"]
    assert list(map(json.loads, lines("all.jsonl"))) == [
        dict(zip(keys, row, strict=True)) for row in rows
    ]
    kept = {name: pair["kept"] for name, pair in read_report("all")["language_pairs"].items()}
    assert kept == {"de-en": 2, "-".join(french[2:]): 1}
    assert cli(f"p*.{kind}", *options).exit_code == 0
    assert read_report("clean")["kept_files"] == [f"clean.{kind}"]


def test_parts_with_one_pair_in_both_directions_are_refused():
    write_translations("p1.jsonl", {"de": "Ja", "en": "Yes"})
    write_translations("p2.jsonl", {"en": "No", "de": "Nein"})
    with pytest.raises(InputError, match="the other way round"):
        corpus("p*.jsonl")


@pytest.mark.parametrize("side_files", [("p*.ids",), ("p2.ids", "p10.ids")])
def test_side_files_pair_up_as_the_inputs_do(side_files):
    for part in ("p2", "p10"):
        write_pairs([("ja", "yes")], part)
        write(f"{part}.ids", f"{part}\n")
    chunks = corpus("p*.de", "p*.en", side_files=side_files).chunks()
    assert [chunk.parse().ledger.side_files[0].texts for chunk in chunks] == [["p2"], ["p10"]]
    with pytest.raises(SettingsError, match="each of the corpus's 2 parts"):
        corpus("p*.de", "p*.en", side_files=("p2.ids",))
    with pytest.raises(InputError, match="don't look like a pair"):
        corpus("p*.de", "p*.en", side_files=("p2.ids", write("p3.ids", "x\n")))


@pytest.mark.parametrize("options", [[], ["--shuffle", "--split", "dev=1"], ["-o", "a.clean.gz"]])
def test_a_pattern_passes_over_the_cleaned_copy_of_another_match(options):
    texts = [("eins", "one"), ("zwei", "two"), ("drei", "three")]
    ids = write("a.ids", "1\n2\n3\n")
    assert cli(*write_pairs(texts), "--side-file", ids, *options).exit_code == 0
    write_pairs([("vier", "four")], "b.clean"), write("b.clean.ids", "4\n")  # of no other file
    result = cli("*.de*", "*.en*", "--side-file", "*.ids*", "-o", "all")
    assert "note: passed over a.clean." in result.stderr
    assert (read_pairs("all"), lines("all.ids")) == ([*texts, ("vier", "four")], list("1234"))


def test_a_file_and_its_cleaned_copy_in_a_list_stop_the_run():
    cli(write("a.tsv", "eins\tone\n"))
    result = cli("a.clean.tsv", "a.tsv", "-o", "all")
    assert (result.exit_code, "the cleaned copy of a.tsv" in result.stderr) == (3, True)


def test_names_that_contradict_the_languages():
    files = write_pairs([("ja", "yes")])
    for languages in (("en", "de"), ("eng_Latn", None), (None, "de")):
        with pytest.raises(SettingsError, match=r"the name of a\.(de|en) says"):
            corpus(*files, languages)
    assert "a.de says de" in corpus(*files, ("nl", "en")).warnings[0]
    assert corpus(*files, ("deu_Latn", "en-GB")).warnings == []


@pytest.mark.parametrize(
    "names", [("german.txt", "english.txt"), ("de.txt", "en.txt"), ("x_deu.txt", "x_eng.txt")]
)
def test_looser_names_in_the_wrong_order_stop_the_run(names):
    files = write(names[0], "Es regnet.\n"), write(names[1], "It is raining.\n")
    result = cli(*files, "--src-lang", "en", "--tgt-lang", "de")
    assert (result.exit_code, "say the opposite" in result.stderr) == (3, True)
    assert "warning" not in cli(*files, "--src-lang", "de", "--tgt-lang", "en").stderr


def test_names_and_tags_that_speak_against_the_sides():
    de, en = write_pairs([("<talkid>1</talkid>", "<talkid>1</talkid>"), ("Ja", "Yes")])
    assert (cli(de, en).exit_code, read_pairs()) == (0, [("Ja", "Yes")])
    assert "are in de" in cli(de, write("b.de", "a\nb\n")).stderr
    assert "are in de" not in cli(de, "b.de", "--src-lang", "de", "--tgt-lang", "de").stderr
    result = cli(de, en, "--out-src", "k.en", "--out-tgt", "k.de")
    assert (result.exit_code, "k.en would hold the source" in result.stderr) == (2, True)
    ref, src = (write(f"{name}.sgm", f"<{name}set>\n<seg>a</seg>\n") for name in ("ref", "src"))
    assert "it is the reference" in cli(ref, src, "-o", "r").stderr
    assert "warning" not in cli(src, ref, "-o", "s").stderr


def test_documents_of_sgml_in_another_order_are_refused():
    documents = [f'<doc docid="{name}">\n<seg id="1">{name}</seg>\n</doc>\n' for name in "ab"]
    files = write("a.de.sgm", "".join(documents)), write("a.en.sgm", "".join(documents[::-1]))
    result = cli(*files)
    assert (result.exit_code, "has 'b' on line 2" in result.stderr) == (3, True)


@pytest.mark.parametrize(("kind", "told"), [("gztar", "a tar archive"), ("zip", "a zip")])
def test_an_archive_is_not_read_as_text(kind, told):
    write("a.tsv", "Ja\tYes\n")
    os.rename(shutil.make_archive("made", kind, base_dir="a.tsv"), "download")
    result = cli("download")
    assert (result.exit_code, told in result.stderr) == (3, True)


def test_utf8_under_another_encoding_stops_the_run():
    files = write("a.de", "Größe\n"), write("a.en", "size\n")
    with pytest.raises(InputError, match=r"a\.de is valid UTF-8"):
        corpus(*files, encoding="cp1252")
    piped = shell("paste a.de a.en | corpusclean -q - --encoding cp1252")
    assert b"standard input is valid UTF-8" in piped.stderr
    write("a.de", "Größe\n".encode("cp1252"))
    assert corpus(*files, encoding="cp1252").warnings == []


def test_mono():
    read = corpus(write("a.de", "eins\tzwei\r\n"), mono=True)
    batch = next(read.chunks()).parse()
    assert (read.format, read.languages) == ("text", ("de", "de"))
    assert (batch.src.texts, batch.ledger.tgt.texts) == (["eins\tzwei"], [""])
    assert batch.tgt is batch.src
    with pytest.raises(SettingsError, match="not two sides"):
        corpus("a.de", "a.de", mono=True)
    with pytest.raises(SettingsError, match=r"a\.csv is csv"):
        corpus(write("a.csv", "x\n"), mono=True)


def test_a_configuration_given_as_the_corpus():
    assert "--config build.toml" in cli(write("build.toml", "format = 2\n")).stderr
