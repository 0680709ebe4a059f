import gzip
import pickle
import random

import numpy as np
import pytest

from corpusclean.alignment.check import MOST_WARNINGS, StepCheck, observe
from corpusclean.batch import Batch
from tests.alignment.support import translations

SRC, TGT = translations(6000)


def checked(src, tgt, batch=1000, check=None, **ledger_fields):
    check = check or StepCheck()
    for at in range(0, len(src), batch):
        ledger = Batch.of_pairs(zip(src[at : at + batch], tgt[at : at + batch], strict=True)).ledger
        vars(ledger).update(first_line=at + 1, **ledger_fields)
        check.add(pickle.loads(pickle.dumps(observe(ledger))))
    return check


def slipped(tgt, *slips):
    """A target in which the partners of some source lines have moved, and others are strangers."""
    moved, rng = list(tgt), random.Random(1)
    for first, last, shift in slips:
        for row in range(min(first, first + shift) - 1, max(last, last + shift)):
            moved[row] = rng.choice(tgt)
    for first, last, shift in slips:
        moved[first - 1 + shift : last + shift] = tgt[first - 1 : last]
    return moved


def assert_finds(check, *slips):
    found = [(own["from"], own["to"], own["shift"]) for own in check.stretches()]
    assert [shift for *_, shift in found] == [shift for *_, shift in slips]
    assert np.abs(np.subtract(found, slips)).max() <= 10


@pytest.mark.parametrize(
    "slips",
    [
        [(1204, 1233, -1)],
        [(1204, 1233, 7)],
        [(1204, 1263, 40)],
        [(2000, 2200, 1000)],
        [(2000, 2200, -1000)],
        [(1, 400, 1)],
        [(5000, 6000, -1)],
        [(501, 6000, -500)],
        [(100, 199, 1), (200, 299, 2), (300, 399, 300), (1000, 1100, -2)],
        [(100, 199, 1), (240, 340, 1)],
    ],
    ids=str,
)
def test_slips_are_found_with_their_lines_and_shift(slips):
    assert_finds(checked(SRC, slipped(TGT, *slips)), *slips)


def test_batch_borders_change_nothing_in_a_corpus_of_several_pages():
    src, tgt = (side * 24 for side in (SRC, TGT))
    slips = [(65_520, 65_555, 1), (125_000, 135_000, -3), (143_000, 143_999, 1)]
    tgt = slipped(tgt, *slips)
    small, large = (checked(src, tgt, batch) for batch in (777, 150_000))
    assert small.stretches() == large.stretches()
    assert_finds(small, *slips)


def test_noise_inside_a_slip_does_not_cut_it_in_two():
    tgt = slipped(TGT, (1000, 3000, 1))
    tgt[2000:2060] = TGT[:60]
    assert_finds(checked(SRC, tgt), (1000, 3000, 1))


@pytest.mark.parametrize(
    ("src", "tgt"),
    [
        (SRC, TGT),
        (SRC, random.Random(0).sample(TGT, len(TGT))),
        (sorted(SRC, key=len), sorted(TGT, key=len)),
        (["ja", ""] * 500, ["yes", ""] * 500),
        ([""] * 100, TGT[:100]),
        (SRC[:1], TGT[:1]),
        ([], []),
    ],
    ids=["in step", "noise", "sorted", "periodic", "blank", "one pair", "empty"],
)
def test_no_alarm(src, tgt):
    check = checked(src, tgt)
    assert (check.stretches(), check.warnings()) == ([], [])


def test_each_file_starts_afresh_and_is_named():
    check = checked(SRC[:300], TGT[1:301], file="1.de")
    checked(SRC[:500], TGT[:500], check=check, file="2.de")
    checked(SRC[1:201], TGT[:200], check=check, file="3.de")
    assert_finds(check, (2, 300, -1), (1, 199, 1))
    assert [stretch["file"] for stretch in check.stretches()] == ["1.de", "3.de"]
    assert check.warnings()[0] == (
        "lines 2 to 300 of 1.de are out of step: each source line's translation is 1 line earlier "
        "in the target (shift -1); to pair them up again, pass --realign"
    )


def test_rows_that_span_lines_are_named_by_their_lines():
    check = checked(SRC[1:201], TGT[:200], skewed_lines=np.arange(200) * 2 + 2)
    assert check.stretches() == [{"from": 2, "to": 398, "shift": 1}]


def test_warnings_are_few():
    slips = [(at, at + 100, 1) for at in range(200, 5000, 400)]
    check = checked(SRC, slipped(TGT, *slips))
    assert_finds(check, *slips)
    assert check.warnings()[MOST_WARNINGS:] == ["more stretches are out of step: 7; see the report"]


@pytest.mark.parametrize("language", ["de", "zh", "th"])
def test_real_text(shared_data, language):
    src, tgt = (
        gzip.decompress((shared_data / "ntrex" / f"ntrex.{own}.gz").read_bytes())
        .decode()
        .split("\r\n")[:-1]
        for own in (language, "en")
    )
    assert checked(src, tgt).stretches() == []
    assert_finds(checked(src, slipped(tgt, (1204, 1233, -1))), (1204, 1233, -1))
