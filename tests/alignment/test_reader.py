import gzip
import os
import pickle
import random
from pathlib import Path

import pytest

from corpusclean.alignment.aligner import WINDOW
from corpusclean.alignment.reader import RealignedReader
from corpusclean.errors import InputError
from corpusclean.formats.input import Input
from corpusclean.formats.text import TextReader
from corpusclean.report.rejections import rejections_of
from tests.alignment.support import realigned, translations, write_sides
from tests.helpers import cli, noisy_pairs, numbered_pairs, read_pairs, write

pytestmark = pytest.mark.usefixtures("folder")

SRC, TGT = translations(2 * WINDOW + 500)
PAIRS = set(zip(SRC, TGT, strict=True))


def kept(batches):
    return [pair for batch in batches for pair in batch.survivors()]


def rejected(batches):
    return [rejection for batch in batches for rejection in rejections_of(batch.ledger)]


def without(lines, *gaps):
    lost = {row for start, size in gaps for row in range(start, start + size)}
    return [line for row, line in enumerate(lines) if row not in lost]


@pytest.mark.parametrize(
    ("size", "src_gaps", "tgt_gaps"),
    [
        (900, [(100, 1), (500, 2)], [(300, 1), (700, 2)]),
        (900, [(0, 3)], [(899, 1)]),
        (900, [], [(at, 1) for at in range(20, 900, 40)]),
        (2600, [(200, 1000)], [(1400, 1000)]),
        (1500, [], [(0, 1000)]),
        (40, [(20, 1)], []),
        (len(SRC), [(WINDOW - 2, 1)], [(2 * WINDOW - 400, 600)]),
        (len(SRC), [], [(300, len(SRC))]),
        (len(SRC), [(WINDOW + 5000, len(SRC))], []),
    ],
    ids=str,
)
def test_lost_lines_are_unpaired_and_every_line_has_a_row(size, src_gaps, tgt_gaps):
    src, tgt = without(SRC[:size], *src_gaps), without(TGT[:size], *tgt_gaps)
    batches = realigned(write_sides(src, tgt))
    possible = len(without(SRC[:size], *src_gaps, *tgt_gaps))
    assert set(kept(batches)) <= PAIRS
    assert len(kept(batches)) >= possible - 5 * len(src_gaps + tgt_gaps)
    numbered = [[], []]
    for ledger in (batch.ledger for batch in batches):
        numbered[0] += zip(ledger.skewed_lines.tolist(), ledger.src.texts, strict=True)
        numbered[1] += zip(ledger.marks["tgt_line"].tolist(), ledger.tgt.texts, strict=True)
    for rows, side in zip(numbered, (src, tgt), strict=True):
        assert [row for row in rows if row[1]] == list(enumerate(side, 1))


def test_a_rejection_has_its_own_line_and_the_one_before_in_the_other_file():
    files = write_sides(SRC[:300], TGT[5:300] + TGT[1000:1005])
    found = [(r.reason, r.side, r.line, r.detail, r.src, r.tgt) for r in rejected(realigned(files))]
    assert found[1] == ("unpaired", "src", 2, {"tgt_line": 1}, SRC[1], "")
    assert found[-1] == ("unpaired", "tgt", 300, {"tgt_line": 300}, "", TGT[1004])


def test_neither_half_of_a_split_line_is_paired():
    tgt = TGT[:600]
    for row in (500, 300, 100):
        tgt[row : row + 1] = tgt[row].rsplit(" ", 1)
    pairs = kept(realigned(write_sides(SRC[:600], tgt)))
    assert set(pairs) <= PAIRS
    assert len(pairs) > 590


def with_noise_between():
    pairs = list(zip(SRC[:3000], TGT[:3000], strict=True))
    for start, stop in ((0, 50), (500, 1500), (2900, 3000)):
        pairs[start:stop] = zip(
            SRC[start:stop], random.Random(0).choices(TGT, k=1000), strict=False
        )
    return pairs


@pytest.mark.parametrize(
    "pairs",
    [
        noisy_pairs(WINDOW + 300),
        with_noise_between(),
        [("", "") if row % 3 else pair for row, pair in enumerate(noisy_pairs(500))],
        numbered_pairs(500),
        [("ja", "yes")] * (WINDOW + 10),
        [("", "")] * 70,
        [("Hallo", "Hello"), ("", "x"), ("ein langer Satz ohne Sinn", "")],
        [],
    ],
    ids=["noisy", "runs of noise", "blanks", "numbered", "all equal", "all blank", "tiny", "empty"],
)
def test_files_in_step_are_read_as_they_are(pairs):
    batches = realigned(write_sides([src for src, _ in pairs], [tgt for _, tgt in pairs]))
    assert kept(batches) == pairs
    assert rejected(batches) == []


@pytest.mark.parametrize("surplus", [3, WINDOW + 3])
def test_blank_lines_at_the_end_are_no_difference(surplus):
    batches = realigned(write_sides(SRC[:100], TGT[:100] + ["", " "] * surplus))
    assert (len(kept(batches)), rejected(batches)) == (100, [])


@pytest.mark.parametrize(
    ("src", "tgt", "line"),
    [
        (SRC[:500], TGT[2000:2500], 1),
        (SRC[:500], TGT[2000:2400], 1),
        (SRC[:300], [], 1),
        (SRC, without(TGT, (1000, 3000)), 99),
    ],
    ids=["equal counts", "unequal counts", "empty", "too long a gap"],
)
def test_files_that_do_not_match_are_refused(src, tgt, line):
    with pytest.raises(InputError, match=f"cannot realign a.de and a.en: .* from line {line}"):
        realigned(write_sides(src, tgt))


def test_side_files_follow_the_source():
    src = without(SRC[:300], (200, 1))
    files = write_sides(src, without(TGT[:300], (100, 1)))
    write("copy", Path("a.de").read_bytes())
    (batch,) = realigned(files, side_files=("copy",))
    assert batch.ledger.side_files[0].texts == batch.ledger.src.texts
    for count in (298, 300):
        write("copy", "x\n" * count)
        with pytest.raises(InputError, match=f"a.de has 299, copy has {count}"):
            realigned(files, side_files=("copy",))


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["--score-col", "a.ids", "--min-score", "2"], range(200, 300)),
        (["--documents", "a.ids", "--broken-documents", "drop"], [*range(100), *range(200, 300)]),
    ],
    ids=["scores", "documents"],
)
def test_a_side_file_gives_scores_or_documents(options, wanted):
    files = write_sides(SRC[:300], without(TGT[:300], (150, 1)))
    write("a.ids", "".join(f"{row // 100}\n" for row in range(300)))
    assert cli(*files, "--realign", "--side-file", "a.ids", *options).exit_code == 0
    assert read_pairs() == [(SRC[row], TGT[row]) for row in wanted]


def test_the_result_is_the_same_however_the_files_are_saved_and_read(request):
    files = write_sides(without(SRC[:200], (50, 1)), without(TGT[:200], (150, 2)))
    plain = realigned(files)
    request.getfixturevalue("tiny_blocks")
    write(
        "b.gz",
        gzip.compress(Path("a.de").read_text("utf-8").replace("\n", "\r\n").encode("utf-16")),
    )
    output, feed = os.pipe()
    with open(output, "rb"):
        with open(feed, "wb") as pipe:
            pipe.write(Path("a.en").read_bytes()[:-1])
        other = realigned(["b.gz", f"/dev/fd/{output}"], encoding=("utf-16", "utf-8"))
    assert (kept(other), rejected(other)) == (kept(plain), rejected(plain))


def test_a_line_too_big_is_rejected_in_its_own_row():
    src = SRC[:300]
    src[200] = "x" * (2 << 20)
    batches = realigned(write_sides(without(src, (50, 1)), TGT[:300]))
    (big,) = (own for own in rejected(batches) if own.reason == "line_too_big")
    assert (big.line, big.value, big.tgt) == (200, 2 << 20, TGT[200])


def test_chunks_can_be_sent_to_workers():
    arguments = write_sides(SRC, TGT[1:]), Input(), ("de", "en")
    reader = RealignedReader(*arguments)
    chunks = pickle.loads(pickle.dumps(list(reader.chunks())))
    assert reader.layout == TextReader(*arguments).layout
    sizes = [len(chunk.parse()) for chunk in chunks]
    assert [chunk.size for chunk in chunks] == sizes
    assert [chunk.start for chunk in chunks] == [sum(sizes[:n]) for n in range(len(sizes))]
    assert (sum(sizes), chunks[-1].share_read) == (len(SRC), 1)
