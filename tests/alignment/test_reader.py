import gzip
import json
import os
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corpusclean.alignment.rows import joined
from corpusclean.errors import InputError
from corpusclean.formats.input import Input
from corpusclean.inputs.corpus import Corpus
from corpusclean.report.rejections import rejections_of
from corpusclean.text.lines import Lines
from tests.alignment.support import (
    WINDOW,
    chunks_of,
    corpus_of,
    realigned,
    translations,
    write_sides,
)
from tests.helpers import cli, noisy_pairs, numbered_pairs, read_pairs, write

pytestmark = pytest.mark.usefixtures("folder", "small_windows")

SRC, TGT = translations(2 * WINDOW + 500)
RANGES = "last_line", "tgt_line", "tgt_last_line"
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
        (len(SRC), [(WINDOW + 1000, len(SRC))], []),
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


def test_a_split_line_is_joined_again():
    src, tgt = SRC[:600], TGT[:600]
    for side, row in (tgt, 500), (src, 300), (tgt, 100):
        side[row : row + 1] = side[row].split(" ", 2)
    (batch,) = realigned(write_sides(src, tgt))
    assert list(batch.survivors()) == list(zip(SRC[:600], TGT[:600], strict=True))
    ranges = np.column_stack([batch.line_numbers, *map(batch.mark, RANGES)])
    assert ranges[[100, 300]].tolist() == [[101, 101, 101, 103], [301, 303, 303, 303]]
    assert batch.ledger.fixed["joined_lines"].sum() == 3


def test_unspaced_scripts_are_joined_with_nothing():
    lines = Lines.of_texts(["他说：“好。” ", "她走了。", "He left. ", "再见 is goodbye.", "x"])
    texts = joined(lines, np.array([0, 2, 4]), np.array([1, 3, 4])).texts
    assert texts == ["他说：“好。”她走了。", "He left. 再见 is goodbye.", "x"]


def merged(size, start=0):
    """Sides on which every third or so line is merged with the next, and their right pairs."""
    rng, src, tgt, pairs, at = random.Random(start), [], [], [], start
    while at < start + size:
        count = rng.choice([1, 1, 1, 2, 2, 3])
        sides = [SRC[at : at + count], TGT[at : at + count]]
        pairs.append(tuple(map(" ".join, sides)))
        whole = rng.random() < 0.7
        sides[whole] = [pairs[-1][whole]]
        src, tgt, at = src + sides[0], tgt + sides[1], at + count
    return src, tgt, pairs


def test_text_that_needs_joining_throughout_crosses_windows():
    src, tgt, pairs = merged(4000)
    found = kept(realigned(write_sides(src, tgt)))
    assert set(found) <= set(pairs)
    assert len(found) > 0.98 * len(pairs)


def test_a_double_spaced_side_is_paired_up():
    files = write_sides(SRC[:200], [f"{line}\n" for line in TGT[:200]])
    assert kept(realigned(files)) == list(zip(SRC[:200], TGT[:200], strict=True))


def test_no_link_crosses_a_blank_line_between_documents():
    tgt = [*TGT[:99], f"{TGT[99]} {TGT[100]}", "", *TGT[101:200]]
    files = write_sides([*SRC[:100], "", *SRC[100:200]], tgt)
    pairs = kept(realigned(files, documents="blank"))
    assert pairs[-100:] == [("", ""), *zip(SRC[101:200], TGT[101:200], strict=True)]
    assert not any(SRC[100] in src for src, _ in pairs)


def test_no_link_crosses_the_end_of_a_named_document():
    files = write_sides(SRC[:200], [*TGT[:99], f"{TGT[99]} {TGT[100]}", *TGT[101:200]])
    both = (f"{SRC[99]} {SRC[100]}", f"{TGT[99]} {TGT[100]}")
    for end in 100, 101:
        write("ids", "a\n" * end + "b\n" * (200 - end))
        pairs = kept(realigned(files, side_files=("ids",), documents="ids"))
        assert (both in pairs) == (end == 101)


@pytest.mark.parametrize("form", ["tsv", "csv", "jsonl", "parquet"])
@pytest.mark.parametrize("slipped", ["de", "en"])
def test_in_a_table_the_other_columns_follow_the_source(form, slipped):
    columns = {"id": [f"r{n}" for n in range(300)], "de": SRC[:300], "en": TGT[:300]}
    for name in {"de": ["id", "de"], "en": ["en"]}[slipped]:
        columns[name] = [*without(columns[name], (100, 1)), ""]
    options = (
        {"sep": "\t"}
        if form == "tsv"
        else {"orient": "records", "lines": True}
        if form == "jsonl"
        else {}
    )
    kind = {"tsv": "csv", "jsonl": "json"}.get(form, form)
    getattr(pd.DataFrame(columns), f"to_{kind}")(f"t.{form}", index=False, **options)
    assert cli(f"t.{form}", "--realign", "--without", "side_check").exit_code == 0
    rows = getattr(pd, f"read_{kind}")(f"t.clean.{form}", **options).to_numpy().tolist()
    assert rows == [[f"r{n}", SRC[n], TGT[n]] for n in range(300) if n != 100]


def with_noise_between():
    pairs = list(zip(SRC[:3000], TGT[:3000], strict=True))
    for start, stop in ((0, 50), (500, 1000), (2900, 3000)):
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
        (SRC, without(TGT, (1000, 2000)), "(99|100)"),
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
    assert (
        batch.ledger.side_files[0].take(batch.survivors().rows).texts == batch.survivors().src.texts
    )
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
    (big,) = (found for found in rejected(batches) if found.reason == "line_too_big")
    assert (big.line, big.value, big.tgt) == (200, 2 << 20, TGT[200])


def test_chunks_can_be_sent_to_workers():
    chunks = chunks_of(corpus_of(write_sides(SRC, TGT[1:]), realign=True))
    chunks = pickle.loads(pickle.dumps(chunks))
    sizes = [len(chunk.parse()) for chunk in chunks]
    assert [chunk.size for chunk in chunks] == sizes
    assert [chunk.start for chunk in chunks] == [sum(sizes[:n]) for n in range(len(sizes))]
    assert (sum(sizes), chunks[-1].share_read) == (len(SRC), 1)


@pytest.mark.parametrize(
    ("name", "codes", "least"), [("alpine", "de fr", 0.85), ("political", "zh en", 0.9)]
)
def test_real_translations(shared_data, name, codes, least):
    *files, gold = (f"{shared_data}/alignment/{name}.{end}.gz" for end in (*codes.split(), "gold"))
    links = (
        line.split(":")[:2]
        for line in gzip.decompress(Path(gold).read_bytes()).decode().splitlines()
    )
    sides = filter(all, ([json.loads(side) for side in link] for link in links))
    right = {(src[0] + 1, src[-1] + 1, tgt[0] + 1, tgt[-1] + 1) for src, tgt in sides}
    corpus = Corpus(*files, Input(realign=True), (None, None))
    (batch,) = (chunk.parse().survivors() for chunk in chunks_of(corpus))
    found = set(zip(batch.line_numbers, *map(batch.mark, RANGES), strict=True))
    assert 2 * len(found & right) / (len(found) + len(right)) > least


def test_an_unrelated_file_among_many_is_rejected():
    for number in range(6):
        src, tgt, _ = merged(100, 200 * number)
        write(f"{number}.de", "\n".join(src))
        write(f"{number}.en", "\n".join(tgt))
    write_sides(SRC[2000:2030], TGT[3000:3030])
    *related, unrelated = realigned(["*.de", "*.en"])
    assert (len(kept(related)) > 300, kept([unrelated])) == (True, [])


@pytest.mark.parametrize("seed", [*range(12), 214])
def test_any_damage_leaves_each_line_in_one_row(seed):
    rng, odd = random.Random(seed), ["", " ", "1", "…", "好。", "x" * 5000, "\udcff"]
    size = rng.choice([1, 2, 5, 9, 30, 120])
    sides = SRC[:size], TGT[:size]
    for side in rng.choices(sides, k=rng.randrange(6)):
        at = rng.randrange(size)
        side[at : at + rng.randrange(3)] = rng.choices(odd, k=rng.randrange(3))
    for name, side in zip(("a.de", "a.en"), sides, strict=True):
        write(name, "".join(f"{line}\n" for line in [*side, "."]).encode(errors="surrogateescape"))
    try:
        batches = realigned(["a.de", "a.en"], documents=rng.choice([None, "blank"]))
    except InputError:
        assert size < 30  # too short to tell
        return
    lines = [], []
    for batch in batches:
        found = batch.ledger.findings_by_row()
        for row, ends in enumerate(zip(batch.line_numbers, *map(batch.mark, RANGES), strict=True)):
            only = found[row].side if row in found and found[row].reason == "unpaired" else None
            lines[0].extend(range(ends[0], ends[1] + 1) if only != "tgt" else ())
            lines[1].extend(range(ends[2], ends[3] + 1) if only != "src" else ())
    assert lines == tuple(list(range(1, len(side) + 2)) for side in sides)
