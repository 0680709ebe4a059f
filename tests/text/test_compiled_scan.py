"""The compiled scan against its NumPy reference. scripts/test-sanitizers runs more rounds."""

import os
import random

import numpy as np
import pytest

from corpusclean.leaks.letters import Letters, Sieve
from corpusclean.text import compiled, scans
from corpusclean.text.characters import PYTHON_SPACES, Spaces
from corpusclean.text.fingerprints import exact_fingerprints, loose_fingerprints, near_fingerprints
from corpusclean.text.lines import Block, Lines, count_lines, join_columns, size_of_lines

pytestmark = pytest.mark.skipif(not compiled.scan, reason="the compiled scan is not in use")

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "50"))
PLAIN = ["a", "Wort", "größer", "слово", "Über 12", " ", " ", " ", ".", "x" * 15, "a b " * 9]
ODD = [*"\t\r\v\f\x1c\x1f\0\x1b\x7f\x85\xa0\u1680\u2003\u2028\u202f\u205f\u3000\ufeff", "  "]
ODD += [*"\xad\u034f\u061c\u200b\u2060\U000e0041«“ไ፡ሀの长㐀𠀀ꀀ😀\u07ff\u0800\ud7ff\U0010ffff"]
ODD += [*"\u0301\u0316\u0323\u05b0\u05b8\u093c\u094d\u0958\u0bbe\u0bc6\u0e33\u0e38\u0e48\u0f73"]
ODD += [
    *"\u1100\u1161\u11a8가ｶﾞ¨ẞİΣǅﬁ½㌀ﷺ＆；ａ&;<\u0338",
    "&amp;",
    "&#124;",
    "amp",
    "mp;",
    "& ",
    "&l",
]
ODD += [*"\u0928\u0915\u0b95\u0bd7\u0dd9\u0dca\u0dcf\u0cc6\u0cc2\u0cd5\u1025\u102e"]
ODD += ["www.", "http://", "@", "a.de"]
BAD = [b"\x80", b"\xbf", b"\xc0\x80", b"\xc1\xbf", b"\xc2", b"\xc3", b"\xdf", b"\xe0\x9f\xbf"]
BAD += [b"\xe2\x80", b"\xed\xa0\x80", b"\xf0\x8f\xbf\xbf", b"\xf0\x9f\x98", b"\xf4\x90\x80\x80"]
BAD += [b"\xf5\x80\x80\x80", b"\xff"]


def random_piece(rng, odd, bad):
    if rng.random() < bad:
        return rng.choice(BAD) if rng.random() < 0.7 else rng.randbytes(2).replace(b"\n", b"")
    if rng.random() >= odd:
        return rng.choice(PLAIN).encode()
    char = rng.choice(ODD) if rng.random() < 0.9 else chr(rng.randrange(11, 0xD800))
    return char.encode()


def random_text(rng, bad):
    odd = rng.choice([0, 0.03, 0.3, 1])
    lengths = rng.choices([0, 1, 2, 3, 8, 30, 2000], [9] * 6 + [0.2], k=rng.choice([0, 1, 3, 40]))
    return b"".join(
        b"".join(random_piece(rng, odd, bad) for _ in range(n)) + b"\n" for n in lengths
    )


def assert_same_on_both_paths(monkeypatch, answers, *arguments):
    fast = answers(*arguments)
    with monkeypatch.context() as patch:
        patch.setattr(compiled, "scan", None)
        reference = answers(*arguments)
    for name in reference:
        assert np.array_equal(fast[name], reference[name]), name


def of_any_bytes(data):
    block = Block(data)
    lf_ended, had_cr = scans.with_lf_ends(data)
    count = count_lines(data)
    return {
        "ends": block.ends,
        "surveyed ends": Block(data).surveyed().ends,
        "count": [count, *(size_of_lines(data, n) for n in (0, count // 2, count))],
        "words": Lines.of_block(block).words,
        "invalid": scans.invalid_lines(block),
        "controls": scans.first_controls(block),
        "untidy": scans.untidy_lines(block),
        "blank": scans.blank_lines(block),
        "without CR": bytearray(lf_ended.data),
        "had CR": had_cr,
        "exact": exact_fingerprints(Lines.of_block(block)),
        "loose": loose_fingerprints(Lines.of_block(block)),
    }


def of_utf8(data):
    lines = Lines.of_block(Block(data))
    loose_fingerprints(lines), near_fingerprints(lines)  # so that the tables know the characters
    letters, sieve = Letters(lines, Sieve(0)), Sieve(0)
    sieve.add(letters.anchors(np.flatnonzero(letters.is_edge)).ravel()[::7])
    letters = Letters(lines, sieve)
    is_possible = sieve.may_have(letters.anchors(letters.word_starts)).any(0)
    return of_any_bytes(data) | {
        "marked": bytearray(letters.marked),
        "letters": letters.bytes[: letters.ends.max(initial=0) + 33],
        "letters' ends": letters.ends,
        "edges": letters.is_edge,
        "sifted": letters.word_starts[is_possible],
        "unspaced": lines.measure(scans.unspaced_words),
        "mended": bytearray(scans.mend_spaces(data, PYTHON_SPACES)),
        "mended less": bytearray(scans.mend_spaces(data, Spaces(b"\t\r", ""))),
        "near": near_fingerprints(lines),
    }


def of_selections(texts, seed):
    rng = np.random.default_rng(seed)
    blocks = tuple(map(Block, texts))
    count = sum(map(len, blocks))
    lines = Lines(blocks, np.arange(count))
    shuffled = lines.take(rng.permutation(count))
    return {
        "most": bytearray(lines.take(rng.random(count) < 0.9).tobytes()),
        "shuffled": bytearray(shuffled.tobytes()),
        "joined": bytearray(join_columns(b"", lines, b"\t", shuffled).tobytes()),
    }


def test_random_text(monkeypatch):
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        texts = [random_text(rng, bad) for bad in (0, 0.02, 0.3)]
        assert_same_on_both_paths(monkeypatch, of_utf8, texts[0])
        for text in texts[1:]:
            assert_same_on_both_paths(monkeypatch, of_any_bytes, text)
            compiled.scan.mend_spaces(text, scans.kinds(PYTHON_SPACES))  # must at least be safe
        assert_same_on_both_paths(monkeypatch, of_selections, texts, seed)


def test_every_character(monkeypatch):
    beyond = [
        *range(0x10000, 0x110000, 0x7FF),
        0x1D173,
        0x1D17A,
        0x1FFFF,
        0x20000,
        0x32FFF,
        0x33000,
    ]
    # Of Han, Hangul and private use, which are alike throughout: the lowest and highest last byte.
    alike = [*range(0x3400, 0xA000), *range(0xAC00, 0xD780), *range(0xE000, 0xF900)]
    left_out = {code for code in alike if 0 < code % 64 < 63}
    codes = sorted({*range(11, 0xD800), *range(0xE000, 0x10000), *beyond} - left_out)
    text = "".join(f"{chr(code)}\n" for code in codes)
    assert_same_on_both_paths(monkeypatch, of_utf8, text.encode())


def test_every_two_bytes_on_each_side_of_a_vectors_edge(monkeypatch):
    values = [0, 32, 65, 127, *range(128, 256)]
    lines = [b"a" * n + bytes([x, y]) for n in (0, 15) for x in values for y in values]
    data = b"".join(line + tail for line in lines for tail in (b"\n", b"\x80\n", b"\x80\x80\n"))
    assert_same_on_both_paths(monkeypatch, lambda: {"invalid": scans.invalid_lines(Block(data))})


def test_hashes_of_every_size(monkeypatch):
    lines = Lines.of_texts([random.Random(n).randbytes(n).hex()[:n] for n in range(300)])
    assert_same_on_both_paths(monkeypatch, lambda: {"exact": exact_fingerprints(lines)})


def test_counters_do_not_overflow(monkeypatch):
    assert_same_on_both_paths(monkeypatch, of_utf8, b" " * 9000 + b"\n" * 9000)


@pytest.mark.parametrize("ends", [[-2], [4], [3, 1]])
def test_offsets_that_do_not_fit_are_refused(ends):
    block = Block(b"a\nb\n", np.array(ends))
    with pytest.raises(ValueError, match="do not fit"):
        Lines((block,), np.array([len(ends) - 1] * 3)).tobytes()


@pytest.mark.parametrize("data", [b"", b"a", b"a\nb", b"a\nb\nc\n"])
def test_a_wrong_count_of_lines_is_refused(data):
    with pytest.raises(ValueError, match="do not fit"):
        scans.invalid_lines(Block(data, np.array([1, 3])))
