"""Inputs with what the Perl script made of them, in `cases/`."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from corpusclean import SettingsError
from corpusclean.moses.arguments import parse
from corpusclean.moses.stages import words_outside_tags
from tests.helpers import lines, shell, write

CASES = Path(__file__).with_name("cases")
OUTPUTS = {"out.l1": "expected.l1", "out.l2": "expected.l2", "retained": "expected.retained"}


def run_case(name):
    shutil.copytree(CASES / name, ".", dirs_exist_ok=True)
    before = set(os.listdir())
    result = shell(f"clean-corpus-n {Path('args').read_text()}", text=True)
    assert "Traceback" not in result.stderr
    return result, set(os.listdir()) - before


@pytest.mark.parametrize(
    "name", sorted(set(os.listdir(CASES)) - {p.name for p in CASES.glob("*bad-utf8*")})
)
def test_recorded_case(folder, name):
    result, written = run_case(name)
    if name.startswith("quirk") or Path("expected.status").read_text().strip() == "fails":
        assert result.returncode != 0
        assert written == set()
        return
    assert result.returncode == 0
    assert written == {ours for ours, theirs in OUTPUTS.items() if Path(theirs).exists()}
    for ours in written:
        assert Path(ours).read_bytes() == Path(OUTPUTS[ours]).read_bytes()
    assert result.stderr.strip() == Path("expected.summary").read_text().strip()


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.glob("*bad-utf8*")))
def test_invalid_utf8_is_dropped_and_said(folder, name):
    result, _ = run_case(name)
    assert "not valid UTF-8" in result.stderr
    assert len(lines("out.l1")) == len(lines("out.l2")) == len(lines("retained"))


@pytest.mark.parametrize(
    "arguments",
    [
        "c de en c 1 80",
        "c de en out 1 80 c.de",
        "c de de out 1 80",
        "c de.gz en.gz out 1 80",
        "c de en out 1 8x",
        "-r 1,5 c de en out 1 80",
        "-e klingon c de en out 1 80",
        "c de en absent/out 1 80",
    ],
)
def test_hazards_are_refused(folder, arguments):
    write("c.de", "a\n")
    write("c.en", "b\n")
    result = shell(f"clean-corpus-n {arguments}")
    assert result.stderr.startswith(b"clean-corpus-n: error:")
    assert (result.returncode > 0, sorted(os.listdir()), lines("c.de")) == (
        True,
        ["c.de", "c.en"],
        ["a"],
    )


@pytest.mark.parametrize(
    ("encoding", "given", "written"),
    [
        ("UTF-16", "\ufeffÄ\n".encode("utf-16-le"), "\ufeffä\n".encode("utf-16-be")),
        ("iso-8859-9", b"\xdd\n", b"i\\x{0307}\n"),
    ],
)
def test_output_is_encoded_as_perl_does_it(folder, encoding, given, written):
    write("c.de", given)
    write("c.en", given)
    assert shell(f"clean-corpus-n -lc -e {encoding} c de en out 1 80 -").stdout == b"1\n"
    assert Path("out.de").read_bytes() == written


def test_tags_are_counted_as_by_the_scripts_pattern():
    rng = random.Random(0)
    for _ in range(5000):
        text = " ".join("".join(rng.choices("<<>>ab ", k=rng.randint(1, 14))).split())
        assert words_outside_tags(text) == len(re.sub(r"<\S[^>]*\S>", " ", text).split()), text
    assert words_outside_tags("<a " * 300_000 + ">") == 300_001


def test_posixly_correct_takes_no_abbreviations_and_no_late_options():
    assert parse(["c", "de", "en", "out", "1", "80", "-lc"], posix=True).retained == "-lc"
    with pytest.raises(SettingsError):
        parse(["-l", "c", "de", "en", "out", "1", "80"], posix=True)


def test_any_arguments_give_a_result_or_an_error():
    rng = random.Random(0)
    words = [
        "",
        "-",
        "--",
        "+",
        "-r",
        "-m",
        "-e",
        "--lc=",
        "1",
        "1",
        "1",
        "1_0",
        "_",
        "1e",
        "٣",
        "nan",
    ]
    parsed = 0
    for _ in range(5000):
        try:
            parsed += bool(parse(rng.choices(words, k=rng.randint(5, 10))))
        except SettingsError:
            continue
    assert parsed
