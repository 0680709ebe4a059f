"""Two text files, as they are really saved and really damaged."""

import gzip
import os
from pathlib import Path

import pytest
from xopen import xopen

from corpusclean.files.line_reader import MAX_LINE_BYTES
from tests.helpers import (
    cli,
    lines,
    numbered_pairs,
    read_pairs,
    read_rejections,
    reasons,
    write,
    write_pairs,
)

pytestmark = pytest.mark.usefixtures("folder")
GERMAN, ENGLISH = "Grüße aus Köln\nzwei Äpfel\ndrei\n", "greetings\ntwo apples\nthree\n"
PAIRS = list(zip(GERMAN.splitlines(), ENGLISH.splitlines(), strict=True))


def clean(german, *options):
    return cli(write("a.de", german), write("a.en", ENGLISH), *options)


@pytest.mark.parametrize(
    "german",
    [
        GERMAN.replace("\n", "\r\n"),
        GERMAN.replace("\n", "\r\r\n"),
        GERMAN[:-1],
        "\ufeff" + GERMAN.replace("\nd", "\n\ufeffd"),
        GERMAN + "\n \r\n\xa0",
        gzip.compress(GERMAN.encode(), mtime=0),
        *(GERMAN.replace(" ", char) for char in "\r\x85\u2028\u2029\v\f\x1c"),
    ],
)
def test_same_as_the_clean_file(german):
    assert clean(german).exit_code == 0
    assert (read_pairs(), reasons()) == (PAIRS, [])


def test_joiners_and_pipes_stay():
    pairs = [("می\u200cخواهم | x", "ශ්\u200dරී")]
    cli(*write_pairs(pairs))
    assert read_pairs() == pairs


@pytest.mark.parametrize(
    ("german", "message"),
    [
        (GERMAN.replace("\n", "\r"), "CR alone"),
        (GERMAN.replace("\n", "\r") * 100_000, "CR alone"),
        (GERMAN + "\nvier\n", "a.de has 5, a.en has 3"),
        ("eins\n", "a.de has 1, a.en has 3"),
        ("", "a.de has 0, a.en has 3"),
        (GERMAN.encode("utf-16"), "--encoding utf-16"),
        (GERMAN.encode("utf-16-be"), "--encoding utf-16-be"),
        (GERMAN.encode("utf-32"), "--encoding utf-32"),
    ],
    ids=range(8),
)
def test_refused_with_the_cause(german, message):
    result = clean(german)
    assert (result.exit_code, sorted(os.listdir())) == (3, ["a.de", "a.en"])
    assert message in result.stderr


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig"])
def test_encoding_option(encoding):
    clean(GERMAN.replace("\n", "\r\n").encode(encoding), "--encoding", f"{encoding}:utf-8")
    assert read_pairs() == PAIRS


def test_invalid_lines_are_dropped_and_the_encoding_is_named():
    result = clean(GERMAN.encode("cp1252"), "--quiet")
    assert (result.exit_code, reasons()) == (0, [(1, "invalid_utf8"), (2, "invalid_utf8")])
    assert "Windows-1252" in result.stderr
    assert "--encoding" in result.stderr
    assert read_rejections()[1]["src"] == "zwei \\xc4pfel"


def test_control_characters():
    clean("a\0b\nzwei\nc\x7f\n")
    assert [r["detail"]["char"] for r in read_rejections()] == ["U+0000", "U+007F"]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-5],
        lambda data: data[: len(data) // 2],
        lambda data: data[:50] + bytes(50) + data[100:],
        lambda data: b"plain text\n",
    ],
)
def test_damaged_compression(suffix, damage):
    write_pairs(numbered_pairs(2000))
    name = f"a.de.{suffix}"
    with xopen(name, "wb", threads=0) as file:
        file.write(Path("a.de").read_bytes())
    result = cli(write(name, damage(Path(name).read_bytes())), "a.en")
    assert (result.exit_code, len(os.listdir())) == (3, 3)
    assert name in result.stderr


@pytest.mark.parametrize("block_bytes", [4096, 1 << 20])
@pytest.mark.parametrize("end", ["\n", "\r\n", ""])
@pytest.mark.parametrize("surplus", [0, 1, 2, 3 * MAX_LINE_BYTES])
def test_the_line_limit_is_exact(monkeypatch, block_bytes, end, surplus):
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", block_bytes)
    big = "<" * (MAX_LINE_BYTES + surplus)
    clean(f"{big}{end or chr(10)}zwei\n{big}{end}")
    reason = "line_too_big" if surplus else "long_word"
    assert (lines("a.clean.de"), reasons()) == (["zwei"], [(1, reason), (3, reason)])
    assert {(r["value"], len(r["src"])) for r in read_rejections()} == {
        (len(big), 1000 if surplus else len(big))
    }


def test_side_files_stay_in_step(tiny_blocks):
    pairs = [(f"a {n}", "" if n % 3 else "b") for n in range(100)]
    write("a.ids", "".join(f"doc\t{n}  \r\n" for n in range(100)))
    write("weights", "\n" * 100)
    cli(*write_pairs(pairs), "--side-file", "a.ids", "--side-file", "weights", "-j2")
    assert lines("a.clean.ids") == [f"doc\t{n}  " for n in range(0, 100, 3)]
    assert lines("a.clean.weights") == [""] * 34
    result = cli("a.de", "a.en", "--side-file", write("short", "1\n"), "-o", "b")
    assert "a.de has 100, a.en has 100, short has 1" in result.stderr
