import gzip
import os
import pty
import subprocess
import termios
from pathlib import Path

import pytest
from xopen import xopen

from tests.helpers import (
    COMMAND,
    SAMPLE,
    cli,
    lines,
    numbered_pairs,
    read_pairs,
    read_rejections,
    read_report,
    shell,
    write,
    write_pairs,
)

pytestmark = pytest.mark.usefixtures("folder")
PAIRS = numbered_pairs(3)


@pytest.mark.parametrize(
    ("inputs", "options", "outputs", "stem"),
    [
        ("t.de t.en", "", "t.clean.de t.clean.en", "t.clean"),
        ("t.de t.en", "-o out", "out.de out.en", "out"),
        ("t.de.gz t.en.xz", "", "t.clean.de.gz t.clean.en.xz", "t.clean"),
        ("t.de.bz2 t.en.zst", "-o out", "out.de.bz2 out.en.zst", "out"),
        ("src tgt", "", "clean.src clean.tgt", "clean"),
        ("de.txt en.txt", "-o out", "out.src out.tgt", "out"),
        ("t.de t.en", "--out-src x.de.gz --out-tgt x.en", "x.de.gz x.en", "x"),
        ("t.tsv", "", "t.clean.tsv", "t.clean"),
        ("t.tsv.gz", "-o out", "out.tsv.gz", "out"),
        ("t.tsv", "-o out.tsv.gz", "out.tsv.gz", "out"),
    ],
)
def test_output_names(inputs, options, outputs, stem):
    text = b"a\tb\n" if "tsv" in inputs else b"a b\n"
    for name in inputs.split():
        with xopen(name, "wb") as file:
            file.write(text)
    result = cli(*inputs.split(), *options.split())
    written = {*outputs.split(), f"{stem}.report.json", f"{stem}.rejected.jsonl"}
    assert set(os.listdir()) - set(inputs.split()) == written
    assert all(f"wrote {name}\n" in result.stderr for name in written)
    for name in outputs.split():
        with xopen(name, "rb") as file:
            assert file.read() == text


def test_limits_for_each_side_and_lowercase():
    cli(*write_pairs([("A B C", "D"), ("a", "b c d")]), "--max-len", "3:2", "--lowercase")
    assert read_pairs() == [("a b c", "d")]
    assert read_rejections() == [
        {"line": 2, "reason": "too_long", "side": "tgt", "value": 3, "limit": 2}
        | {"src": "a", "tgt": "b c d"}
    ]


def test_a_large_share_earns_a_warning_even_when_quiet():
    result = cli(*write_pairs([*PAIRS, ("a", "b " * 10)]), "--quiet")
    assert result.stderr.startswith("warning: ratio took 1 of 4 pairs (25.0%): their sides differ")
    assert cli(*write_pairs(PAIRS), "--quiet").output == ""


def test_check_shows_the_first_offenders_and_writes_nothing():
    result = cli("--check", *SAMPLE)
    assert (result.exit_code, os.listdir()) == (1, [])
    assert result.stdout.startswith("line 6: empty (tgt)\n")
    assert "line 9: fixed: whitespace" in result.stdout
    assert "Glocke<U+0007>" in result.stdout


def test_check_passes_cleaned_files_and_writes_what_is_asked_for():
    cli(*SAMPLE, "-o", "out")
    before = set(os.listdir())
    assert cli("--check", "out.de", "out.en", "--report", "r.json").exit_code == 0
    assert set(os.listdir()) - before == {"r.json"}


@pytest.mark.parametrize("text", ["a\r\n", "a", "\ufeffa\n"])
def test_check_fails_on_what_a_run_would_change(text):
    assert cli("--check", write("a.de", text), write("a.en", "b\n")).exit_code == 1


def test_nothing_kept_names_the_reason():
    result = cli(*write_pairs(PAIRS), "--max-len", 2)
    assert (result.exit_code, read_pairs(), read_report()["rejected"]) == (4, [], {"too_long": 3})
    assert "nothing was kept: too_long" in result.stderr
    assert cli("a.de", "a.en", "--max-len", 2, "--allow-empty").exit_code == 0
    assert "the input is empty" in cli(*write_pairs([])).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--max-lenn 5", "--max-len"),
        ("--max-len many", "not a whole number"),
        ("--min-len 9 --max-len 5", "above the maximum"),
        ("--max-ratio 0.5", "at least 1"),
        ("--encoding klingon", "unknown encoding"),
        ("--without ration", "did you mean 'ratio'"),
        ("--without too_long", "its stage is 'length'"),
        ("--format csv --format text a.fr", "cannot pair"),
        ("--out-src x --out-tgt x", "the same file"),
        ("--scores s.jsonl --src-col 1", "both --src-col and --tgt-col"),
    ],
)
def test_wrong_options(options, message):
    result = cli(*write_pairs(PAIRS), *options.split())
    assert (result.exit_code, sorted(os.listdir())) == (2, ["a.de", "a.en"])
    assert message in result.stderr


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("option", ["--out-tgt", "--report", "--rejected", "--html"])
def test_an_input_is_never_an_output(link, option):
    write_pairs(PAIRS)
    if link:
        link("a.de", "other")
    result = cli("a.de", "a.en", option, "other" if link else "./a.de")
    assert (result.exit_code, read_pairs("a")) == (2, PAIRS)
    assert "is the input a.de" in result.stderr


def test_a_test_set_is_an_input_too():
    write("out.en", "held out\n")
    assert cli(*write_pairs(PAIRS), "--exclude", "out.en", "-o", "out").exit_code == 2


@pytest.mark.parametrize("arguments", ["a.de absent", "a.de .", "a.de a.en -o absent/out", "a.de"])
def test_unusable_paths(arguments):
    write_pairs(PAIRS)
    result = cli(*arguments.split())
    assert (result.exit_code, result.stderr.count("\n")) == (3, 1)


def test_pipes_in_and_out():
    write_pairs(PAIRS)
    write("a.de.gz", gzip.compress(Path("a.de").read_bytes()))
    result = shell("corpusclean <(cat a.de.gz) <(cat a.en) --out-tgt /dev/stdout")
    assert result.stdout == Path("a.en").read_bytes()
    assert lines("clean.src") == lines("a.de")


def test_standard_input_to_standard_output_writes_no_file():
    result = shell("corpusclean -", input=b"a  b\tc\nbad\nd\te\n")
    assert (result.stdout, os.listdir()) == (b"a b\tc\nd\te\n", [])


def test_head_ends_the_run_quietly():
    result = shell("yes $'a\\tb' | corpusclean - | head -n 1")
    assert (result.stdout, result.stderr) == (b"a\tb\n", b"")


def test_the_locale_changes_nothing():
    write_pairs([("Größe", "大小"), ("ü", "")])
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert shell("corpusclean a.de a.en", env=ascii_only).returncode == 0
    assert (read_pairs(), read_rejections()[0]["src"]) == ([("Größe", "大小")], "ü")
    assert "ü".encode() in shell("corpusclean --check a.de a.en", env=ascii_only).stdout


def test_progress_is_shown_on_a_terminal_only():
    files = write_pairs(PAIRS)
    assert "pairs/s" not in cli(*files).stderr
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run([*COMMAND, *files], stderr=theirs, check=True)
    assert b"pairs/s" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)


def test_the_plain_command_imports_nothing_heavy():
    result = shell("python -X importtime -m corpusclean " + " ".join(write_pairs(PAIRS)))
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    heavy = {
        "ftfy",
        "jinja2",
        "lxml",
        "sentencepiece",
        "py3langid",
        "regex",
        "sacremoses",
        "tqdm",
    }
    assert "numpy" in imported
    assert not imported & heavy


def test_many_files_are_one_corpus_in_natural_order():
    for number in (1, 10, 2):
        write_pairs([(f"de {number}", f"en {number}"), ("de 1", "en 1")], f"part{number}")
    names = sorted(os.listdir())
    for arguments in (["part*.de", "part*.en"], names):
        cli(*arguments, "-o", "all", "--dedup")
        assert lines("all.de") == ["de 1", "de 2", "de 10"]
    last = read_rejections("all")[-1]
    assert (last["file"], last["line"]) == ("part10.de", 2)
    assert last["detail"] == {"first_line": 1, "first_file": "part1.de"}
    os.rename("part2.en", "part3.en")
    assert "don't look like a pair" in cli("part*.de", "part*.en").stderr


def test_parts_of_one_corpus_must_have_the_same_columns():
    write("part1.tsv", "de\ten\nJa\tYes\n")
    write("part2.tsv", "en\tde\nNo\tNein\n")
    result = cli("part*.tsv", "-o", "all")
    assert (result.exit_code, sorted(os.listdir())) == (3, ["part1.tsv", "part2.tsv"])
    assert "part2.tsv has other columns than part1.tsv" in result.stderr


def test_the_summary_counts_one_pair_and_names_a_next_step_only_if_there_is_one():
    told = cli(*write_pairs(PAIRS[:1])).stderr
    assert (told.split("\n")[0], "next:" in told) == ("read      1 pair", False)
    assert cli(*SAMPLE, "-o", "out").stderr.splitlines()[-1].startswith("next: add --html")


def test_an_empty_part_is_no_obstacle():
    write("p1.jsonl", "")
    write("p2.jsonl", '{"de": "Haus", "en": "house"}\n')
    write("p3.jsonl", '{"de": "Baum", "en": "tree"}\n')
    assert cli("p*.jsonl", "--out-format", "text").exit_code == 0
    assert lines("clean.de") == ["Haus", "Baum"]
