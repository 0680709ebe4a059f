"""--realign in whole runs: what is written, and what else it learns from."""

import json
from pathlib import Path

import pandas as pd
import pytest

from corpusclean import Input, Pipeline
from tests.alignment.support import translations, write_sides
from tests.helpers import cli, read_pairs, write

pytestmark = pytest.mark.usefixtures("folder")

SRC, TGT = translations(1600)
REALIGN = "--realign", "--without", "side_check"


def halves(line):
    words = line.split()
    return " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])


def test_origins_and_rejections_account_for_every_line():
    src = [*SRC[:50], *halves(SRC[50]), *SRC[51:300]]
    tgt = [*TGT[:100], *TGT[101:200], *halves(TGT[200]), *TGT[201:300], TGT[1000]]
    assert cli(*write_sides(src, tgt), *REALIGN, "--origin", "--max-len", "25").exit_code == 0
    origins = Path("a.clean.origin.tsv").read_text().splitlines()
    ranges = [list(map(int, line.split("\t")[2:])) for line in origins]
    for (first, last, tgt_first, tgt_last), pair in zip(ranges, read_pairs(), strict=True):
        assert pair == (" ".join(src[first - 1 : last]), " ".join(tgt[tgt_first - 1 : tgt_last]))
    lone = []
    for rejection in map(json.loads, Path("a.clean.rejected.jsonl").read_text().splitlines()):
        if rejection["reason"] == "unpaired":
            lone.append((rejection["side"], rejection["line"], rejection["detail"]["tgt_line"]))
        else:
            ranges.append([rejection["line"], *list(rejection["detail"].values())[-3:]])
    assert lone == [("src", 102, 100), ("tgt", 301, 301)]
    for side, lacking in (0, 102), (2, 301):
        lines = sorted(n for each in ranges for n in range(each[side], each[side + 1] + 1))
        assert lines == [n for n in range(1, 302) if n != lacking]


def test_a_frame_whose_target_slipped():
    tgt = [*TGT[:100], *TGT[101:200], TGT[1000]]
    frame = pd.DataFrame({"id": range(200), "de": SRC[:200], "en": tgt})
    options = Input(realign=True, without=("side_check",))
    cleaned = Pipeline([]).clean(frame, "de", "en", input=options)
    assert cleaned.kept.to_numpy().tolist() == [[n, SRC[n], TGT[n]] for n in range(200) if n != 100]
    assert cleaned.rejected[["id", "side"]].to_numpy().tolist() == [[100, "src"], [199, "tgt"]]


def write_short_text():
    """Only its words can tell which line was lost. Returns its pairs."""
    rows = [row for row in range(1500, 1600) if SRC[row].count(" ") > 7][:8]
    src, tgt = (
        [" ".join(side[row].split()[:7]).ljust(70, "-") for row in rows] for side in (SRC, TGT)
    )
    write("b.de", "\n".join(src))
    write("b.en", "\n".join(tgt[:3] + tgt[4:]))
    return [pair for row, pair in enumerate(zip(src, tgt, strict=True)) if row != 3]


def test_a_saved_model_lends_its_words_to_a_short_text():
    wanted, files = write_short_text(), write_sides(SRC[:1500], TGT[:1500])
    assert cli("b.de", "b.en", *REALIGN).exit_code == 3
    assert cli(*files, *REALIGN[1:], "--save-score-model", "model").exit_code == 0
    assert cli("b.de", "b.en", *REALIGN, "--score-model", "model").exit_code == 0
    assert read_pairs("b.clean") == wanted


def test_small_files_share_what_is_learned():
    wanted, _ = write_short_text(), write_sides(SRC[:1500], TGT[:1500])
    assert cli("[ab].de", "[ab].en", *REALIGN, "-o", "out").exit_code == 0
    assert read_pairs("out")[-7:] == wanted


def test_a_recipes_other_corpora_lend_theirs():
    wanted, _ = write_short_text(), write_sides(SRC[:1500], TGT[:1500])
    corpus = '[[corpus]]\nname = "{0}"\nfiles = ["{0}.de", "{0}.en"]\nwithout = ["side_check"]\n'
    write("r.toml", f"{corpus.format('a')}{corpus.format('b')}input = {{ realign = true }}\n")
    assert cli("--config", "r.toml", "-o", "out").exit_code == 0
    assert read_pairs("out")[-7:] == wanted
    origins = Path("out.origin.tsv").read_text().splitlines()
    assert (origins[0], origins[-1]) == ("a\ta.de\t1\t1\t1\t1", "b\tb.de\t8\t8\t7\t7")


@pytest.mark.slow
def test_an_encoder_aligns_what_is_too_short_to_learn_from():
    pytest.importorskip("sentence_transformers")
    src = [
        "Der Hund bellt.",
        "Es regnet oft.",
        "Ich mag Käse.",
        "Wir gehen heim.",
        "Das Haus ist alt.",
    ]
    tgt = ["The dog barks.", "It often rains.", "We're going home.", "The house is old."]
    model = "sentence-transformers/LaBSE"
    assert cli(*write_sides(src, tgt), "--realign", "--embed", model).exit_code == 0
    assert read_pairs() == list(zip(src[:2] + src[3:], tgt, strict=True))
