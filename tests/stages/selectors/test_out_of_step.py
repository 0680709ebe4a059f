import gzip
import random
import uuid
from pathlib import Path

import numpy as np
import pytest

from corpusclean import Pipeline
from corpusclean.batch import Batch
from corpusclean.report.tally import Tally
from corpusclean.stage import Remarks
from corpusclean.stages.selectors import out_of_step
from corpusclean.stages.selectors.out_of_step import OutOfStep
from tests.alignment.support import translations
from tests.helpers import SAMPLE

SRC, TGT = translations(6000)


def batches_of(src, tgt, size=1000, start=0, **ledger_fields):
    for at in range(0, len(src), size):
        batch = Batch.of_pairs(zip(src[at : at + size], tgt[at : at + size], strict=True))
        vars(batch.ledger).update(first_line=at + 1, start=start + at, **ledger_fields)
        yield batch


def judged(batches):
    """The positions that are rejected, and the report's stretches."""
    selector, batches, tally, rejected = OutOfStep(), list(batches), Tally(), set()
    decisions = selector.decide(map(selector.collect, batches))
    for batch, decision in zip(batches, decisions, strict=True):
        selector.apply(batch, decision, None)
        tally.add(Tally.of(batch.ledger))
        rejected.update(batch.positions[batch.ledger.rejected()].tolist())
    return rejected, selector.summarize(tally, Remarks())["out_of_step"]


def slipped(tgt, *slips):
    """A target in which the partners of some source lines have moved, and others are strangers."""
    moved, rng = list(tgt), random.Random(1)
    for first, last, shift in slips:
        for row in range(min(first, first + shift) - 1, max(last, last + shift)):
            moved[row] = rng.choice(tgt)
    for first, last, shift in slips:
        moved[first - 1 + shift : last + shift] = tgt[first - 1 : last]
    return moved


def assert_rejects_wrong_pairs(src, tgt, moved, slack=10):
    rejected, stretches = judged(batches_of(src, moved))
    wrong = {row for row, line in enumerate(tgt) if line != moved[row]}
    assert len(wrong - rejected) <= slack
    assert len(rejected - wrong) <= 2 * slack
    assert rejected == {row for own in stretches for row in range(own["from"] - 1, own["to"])}
    return [stretch["shift"] for stretch in stretches]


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
def test_slips_are_rejected_and_listed_with_their_shift(slips):
    shifts = assert_rejects_wrong_pairs(SRC, TGT, slipped(TGT, *slips))
    assert shifts == [shift for *_, shift in slips]


def test_lines_that_are_lost_again_and_again_are_one_fault():
    lost = {1000, *range(1100, 2000, 7)}
    moved = [line for row, line in enumerate(TGT) if row not in lost] + TGT[: len(lost)]
    assert_rejects_wrong_pairs(SRC, TGT, moved)


def test_noise_inside_a_slip_does_not_cut_it_in_two():
    moved = slipped(TGT, (1000, 3000, 1))
    moved[2000:2060] = TGT[:60]
    assert assert_rejects_wrong_pairs(SRC, TGT, moved) == [1]


@pytest.mark.parametrize("order", [None, lambda pair: len(pair[0])], ids=["as it is", "sorted"])
def test_batch_borders_change_nothing(order):
    pairs = list(zip(SRC, TGT, strict=True)) * 4
    src, tgt = zip(*(sorted(pairs[:6000], key=order) * 4 if order else pairs), strict=True)
    moved = slipped(tgt, (8100, 8300, 1), (14_000, 16_390, -3), (23_000, 23_999, 1))
    results = [judged(batches_of(src, moved, size)) for size in (97, 8192, 30_000)]
    assert results[0] == results[1] == results[2]
    assert [stretch["shift"] for stretch in results[0][1]] == [1, -3, 1]


def test_decisions_lag_by_some_thousands_of_rows():
    selector, read = OutOfStep(), []
    tables = (read.append(b) or selector.collect(b) for b in batches_of(SRC * 6, TGT * 6))
    assert max(len(read) - done for done, _ in enumerate(selector.decide(tables))) <= 12


def _lines(make, seed):
    rng = random.Random(seed)
    return [make(rng, row) for row in range(3000)]


def _word(rng, row):
    return "".join(rng.choices("abcdefg", k=rng.randint(2, 14)))


def _code(rng, row):
    return rng.choice(["}", "", "return x;", f"if (n > {row}) {{", f"{_word(rng, row)}(a, b);"])


@pytest.mark.parametrize(
    ("src", "tgt"),
    [
        (SRC, TGT),
        (SRC, random.Random(0).sample(TGT, len(TGT))),
        (sorted(SRC, key=len), sorted(TGT, key=len)),
        (["ja", ""] * 500, ["yes", ""] * 500),
        (_lines(_word, 1), _lines(_word, 2)),
        (_lines(_code, 1), _lines(_code, 1)),
        ([f"de-{row:05}" for row in range(900)], [f"en-{row + 1:05}" for row in range(900)]),
        [_lines(lambda rng, _: str(uuid.UUID(int=rng.getrandbits(128))), n) for n in (1, 2)],
        ([""] * 100, TGT[:100]),
        (SRC[:3], TGT[1:4]),
        ([], []),
    ],
    ids=[
        "in_step",
        "noise",
        "sorted",
        "periodic",
        "words",
        "code",
        "ids",
        "uuids",
        "blank",
        "three_lines",
        "empty",
    ],
)
def test_nothing_else_is_rejected(src, tgt):
    assert judged(batches_of(src, tgt)) == (set(), [])


def test_each_file_starts_afresh_and_is_named():
    _, stretches = judged(
        [
            *batches_of(SRC[:300], TGT[1:301], file="1.de"),
            *batches_of(SRC[:500], TGT[:500], start=300, file="2.de"),
            *batches_of(SRC[1:201], TGT[:200], start=800, file="3.de"),
        ]
    )
    assert stretches == [
        {"from": 1, "to": 300, "shift": -1, "file": "1.de"},
        {"from": 1, "to": 200, "shift": 1, "file": "3.de"},
    ]


def test_rows_that_span_lines_are_named_by_their_lines():
    batches = batches_of(SRC[1:201], TGT[:200], skewed_lines=np.arange(200) * 2 + 2)
    assert judged(batches)[1] == [{"from": 2, "to": 400, "shift": 1}]


def test_stretches_beyond_the_reports_list_are_rejected_too(monkeypatch):
    monkeypatch.setattr(out_of_step, "MOST_STRETCHES", 2)
    moved = slipped(TGT, *((at, at + 100, 1) for at in (200, 600, 1000)))
    rejected, stretches = judged(batches_of(SRC, moved))
    assert (len(stretches), 1050 in rejected) == (2, True)


def test_a_slip_in_the_sample_is_found():
    src, tgt = (Path(path).read_text("latin-1").split("\n")[:-1] for path in SAMPLE)
    assert set(range(12, 32)) <= judged(batches_of(src, [*tgt[:9], *tgt[10:], "Good night."]))[0]


def test_it_runs_in_a_pipeline():
    pairs = list(zip(SRC, slipped(TGT, (300, 1200, -1)), strict=True))
    stream = Pipeline([OutOfStep()]).stream(pairs)
    assert set(stream) <= set(zip(SRC, TGT, strict=True))
    assert {(own.reason, own.detail["shift"]) for own in stream.rejections} == {("out_of_step", -1)}


@pytest.mark.parametrize("language", ["de", "zh", "th"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_real_text(shared_data, language, is_sorted):
    files = (shared_data / "ntrex" / f"ntrex.{code}.gz" for code in (language, "en"))
    sides = (gzip.decompress(path.read_bytes()).decode().split("\r\n")[:-1] for path in files)
    pairs = zip(*sides, strict=True)
    src, tgt = zip(*sorted(pairs, key=lambda pair: is_sorted and len(pair[1])), strict=True)
    assert judged(batches_of(src, tgt)) == (set(), [])
    assert_rejects_wrong_pairs(src, tgt, slipped(tgt, (300, 1200, -1)), slack=24)
