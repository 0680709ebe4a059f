"""The engine against a plain reference that takes a line at a time."""

import random
import re
from pathlib import Path

import pytest

from corpusclean import Dedup, Length, LongWord, Lowercase, Pipeline, Ratio, StageError
from tests.helpers import (
    read_pairs,
    read_rejections,
    succeeds,
    write,
    write_pairs,
)

TEXT = ["a", "Wort", "größer", "ΟΔΟΣ", "İ", "слово", "한국어", "😀", "|", "\\", '"', "x" * 7]
ODD = [*"\t\r\v\f\x1c\x1f\x85\xa0\u1680\u2003\u2028\u2029\u202f\u205f\u3000\ufeff", "  "]
ODD += [*"\u200b\u200c\u200d\u180e\u2060\x84\xa1\u2010\u3001\ufefe"]  # neighbours, but not spaces
BAD = [b"\0", b"\x1b", b"\x7f", b"\xc3", b"\xa0", b"\xe2\x80", b"\xed\xa0\x80", b"\xc3a\xa4"]
PLAIN = b"plain words that make the block mostly ascii "


def random_line(rng, padded):
    pieces = []
    for _ in range(rng.choice([0, 1, 1, 2, 3, 5, 9])):
        pieces.append(rng.choice(TEXT).encode())
        pieces.append(rng.choice(ODD).encode() if rng.random() < 0.2 else b" ")
    if rng.random() < 0.8:
        del pieces[-1:]
    if rng.random() < 0.1:
        pieces.insert(0, rng.choice(ODD).encode())
    if rng.random() < 0.04:
        pieces.insert(rng.randint(0, len(pieces)), rng.choice(BAD))
    return (PLAIN * 2 if padded and rng.random() < 0.9 else b"") + b"".join(pieces)


def reference(raw_pair, max_len, seen):
    """The cleaned pair, or the reason to reject it."""
    try:
        pair = [" ".join(raw.decode().replace("\ufeff", "").split()) for raw in raw_pair]
    except UnicodeDecodeError:
        return "invalid_utf8"
    if re.search("[\0-\x1f\x7f]", "".join(pair)):
        return "control_char"
    if not all(text.strip(" \u200b\u200c\u200d\u180e\u2060") for text in pair):
        return "empty"
    pair = tuple(text.replace("İ", "i").lower() for text in pair)
    fewest, most = sorted(len(text.split()) for text in pair)
    tests = {
        "too_short": fewest < 2,
        "too_long": most > max_len,
        "ratio": most / fewest > 2.5,
        "long_word": max(map(len, " ".join(pair).split())) > 8,
        "duplicate": pair[0] in seen,
    }
    reason = next((reason for reason, failed in tests.items() if failed), None)
    if not reason:
        seen.add(pair[0])
    return reason or pair


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(("block_bytes", "jobs"), [(1, 1), (100, 3), (3000, 2), (1 << 20, 1)])
def test_engine_agrees_with_reference(folder, monkeypatch, block_bytes, jobs, padded):
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", block_bytes)
    rng = random.Random(block_bytes + jobs)
    pairs = [(random_line(rng, padded), random_line(rng, padded)) for _ in range(600)]
    for side, name in enumerate(("a.de", "a.en")):
        write(name, b"".join(pair[side] + b"\n" for pair in pairs))
    max_len, seen = 22 if padded else 7, set()
    stages = [
        Lowercase(),
        Length(min_len=2, max_len=max_len),
        Ratio(2.5),
        LongWord(8),
        Dedup(by="src"),
    ]

    report = Pipeline(stages).run("a.de", "a.en", jobs=jobs)

    expected = [reference(pair, max_len, seen) for pair in pairs]
    assert read_pairs() == [result for result in expected if isinstance(result, tuple)]
    assert [(r["line"], r["reason"], r["src"]) for r in read_rejections()] == [
        (line, result, pair[0].removesuffix(b"\r").decode(errors="backslashreplace"))
        for line, (result, pair) in enumerate(zip(expected, pairs, strict=True), 1)
        if isinstance(result, str)
    ]
    assert report.kept > 20
    assert len(report.rejected) >= 7


def test_report_is_the_same_for_any_blocks_and_workers(folder, monkeypatch):
    rng = random.Random(1)
    for name in ("a.de", "a.en"):
        write(name, b"".join(random_line(rng, False) + b"\n" for _ in range(500)))
    reports = set()
    for block_bytes, jobs in [(1 << 20, 1), (50, 1), (500, 3)]:
        monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", block_bytes)
        Pipeline([Length(max_len=6), Ratio(3), Dedup()]).run("a.de", "a.en", jobs=jobs)
        reports.add(Path("a.clean.report.json").read_bytes())
    assert len(reports) == 1


def test_every_python_space_is_a_space_and_nothing_else_is():
    chars = [chr(code) for code in range(0x80, 0x10000) if not 0xD800 <= code < 0xE000]
    kept = Pipeline([]).stream((f"a{char}b", "c") for char in chars)
    assert [src for src, _ in kept] == [
        "ab" if char == "\ufeff" else "a b" if char.isspace() else f"a{char}b" for char in chars
    ]


def test_a_side_of_invisible_characters_is_empty():
    blank = ["\u200b", "\u2060 \xad\xad", "\u200e\xa0\ufe0f", "\u3164", "\U000e0001"]
    seen = ["\u200ba", "\xad \u200d.", "\u2010"]
    stream = Pipeline([]).stream((text, "b") for text in blank + seen)
    assert [src for src, _ in stream] == seen
    assert [(r.reason, r.src) for r in stream.rejections] == [("empty", text) for text in blank]


def test_a_rejection_is_for_both_sides_only_if_both_fail_for_its_reason(pairs):
    long, short = "a b c d", "a"
    write_pairs([(long, long), (long, "a b"), ("a b", long), (long, short), (short, long)])
    succeeds("a.de", "a.en", "--min-len", 2, "--max-len", 3, "--allow-empty")
    assert [(rejection["reason"], rejection["side"]) for rejection in read_rejections()] == [
        ("too_long", "both"),
        ("too_long", "src"),
        ("too_long", "tgt"),
        ("too_short", "tgt"),
        ("too_short", "src"),
    ]


def test_a_stage_that_fails_names_the_lines_of_its_batch(pairs):
    with pytest.raises(StageError, match="within lines 1 to 40: ZeroDivisionError"):
        Pipeline([lambda src, tgt: 1 // 0]).run("a.de", "a.en")
