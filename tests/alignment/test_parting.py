import os
import re
from pathlib import Path

import pytest

from corpusclean.alignment.parting import where_they_part
from corpusclean.formats.base import LinesReader
from corpusclean.formats.spec import InputSpec
from corpusclean.formats.text import TextLayout
from tests.alignment.support import translations, write_sides
from tests.helpers import SAMPLE

pytestmark = pytest.mark.usefixtures("folder", "small_windows")

SRC, TGT = translations(6000)


def message(files):
    return where_they_part(LinesReader(InputSpec("text", tuple(files), layout=TextLayout())))


def parting(src, tgt):
    return int(re.match(r"they first part at about line (\d+):", message(write_sides(src, tgt)))[1])


@pytest.mark.parametrize(
    ("size", "line", "lost"),
    [(24, 10, 1), (500, 1, 1), (3000, 700, 1000), (6000, 2046, 1), (6000, 5900, 2)],
)
def test_the_line_is_named_whichever_file_lost_it(size, line, lost):
    src, tgt = (side[: line - 1] + side[line - 1 + lost : size] for side in (SRC, TGT))
    assert abs(parting(src, TGT[:size]) - line) <= 2
    assert abs(parting(SRC[:size], tgt) - line) <= 2


def test_the_first_of_several_breaks_is_named():
    tgt = [*TGT[:3000], *TGT[3001:3040], "added", *TGT[3040:5000], *TGT[5001:]]
    assert abs(parting(SRC, tgt) - 3001) <= 2


def test_the_sample_with_its_faults_is_long_enough():
    src, tgt = (Path(path).read_text("latin-1").split("\n")[:-1] for path in SAMPLE)
    assert abs(parting(src, tgt[:9] + tgt[10:]) - 10) <= 2


def test_the_lines_are_shown_cut_short_and_harmless():
    src = SRC[:200]
    src[100] = "\x1b[2J" + "lang " * 100
    text = message(write_sides(src, TGT[:100] + TGT[101:200]))
    assert f'a.de:101 " [2J{"lang " * 9}l..."' in text
    assert f'a.en:101 "{TGT[101][:50]}' in text
    assert "--realign" in text


@pytest.mark.parametrize("size", [30, 2500])
def test_a_surplus_at_the_end(size):
    text = message(write_sides(SRC[:size], TGT[: size + 300]))
    assert text.startswith(
        f"they are in step up to about line {size}, and the surplus is at the end of a.en"
    )


@pytest.mark.parametrize(
    ("src", "tgt"), [(SRC[:300], TGT[5000:5200]), (["a", "b", "c"], ["x", "y"])]
)
def test_no_line_is_named_without_evidence(src, tgt):
    text = message(write_sides(src, tgt))
    assert text.startswith("where they part cannot be told")
    assert "--realign" in text


def test_a_pipe_is_not_opened_again():
    os.mkfifo("pipe")
    assert message([write_sides(SRC[:9], [])[0], "pipe"]).startswith("a pipe cannot be read again")


def test_a_surplus_that_starts_blank():
    assert "in step up to about line 30," in message(
        write_sides(SRC[:30], [*TGT[:30], "", "", "x"])
    )


@pytest.mark.parametrize("size", [2, 300])
@pytest.mark.parametrize("blank", ["", "\r", " "])
def test_a_double_spaced_side_is_named(size, blank):
    spaced = [f"{line}\n{blank}" for line in TGT[:size]]
    assert message(write_sides(SRC[:size], spaced)).startswith("a.en is double-spaced")
    assert message(write_sides(spaced, SRC[:size])).startswith("a.de is double-spaced")
