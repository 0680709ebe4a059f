import json
import random

import numpy as np
import pytest

from corpusclean.ledger import Finding, Findings, Ledger
from corpusclean.report.rejections import rejection_lines, rejections_of, score_lines
from corpusclean.text.json_lines import json_lines
from corpusclean.text.lines import Block, Lines

PIECES = [text.encode() for text in [*'"\\\t\r\0\x7f\x85\u2028\u2029/ é长😀', "word", "two words"]]
PIECES += [b"\xff", b"\xc3", b"\xed\xa0\x80"]
FLOATS = [0.0, -0.0, 9.0, 1 / 3, 1e-7, 2e-5, 1e22, np.nan, np.inf]
FILES = [None, "a.de", 'b "c".de', "\udcff\n"]


def random_ledger(rng, size):
    def lines():
        texts = (b"".join(rng.choices(PIECES, k=rng.randrange(4))) for _ in range(size))
        return Lines.of_block(Block(b"".join(text + b"\n" for text in texts)))

    ledger = Ledger(lines(), lines(), first_line=rng.choice([1, 950, 2**40]))
    ledger.file, ledger.corpus = rng.choice(FILES), rng.choice([None, "news"])
    for number in range(6):
        ledger.reject(random_findings(rng, f'ré"ason{number}', rng.sample(range(size), size // 5)))
    ledger.reject_each({3: Finding("odd", "src", 1.5, 2, {"list": [1, None]}), 5: Finding("odd")})
    return ledger


def random_findings(rng, reason, rows):
    def column(items, dtype=None):
        return np.array(rng.choices(items, k=len(rows)), dtype)

    def numbers():
        whole = column([0, 7, -12, 1000, 2**63 - 1, -(2**63)])
        floats = column(FLOATS, rng.choice([np.float32, np.float64]))
        return rng.choice([whole, floats, column([True, False]), column([1, 1.0, True], object)])

    details = [
        None,
        {},
        {"first_line": numbers(), "first_file": column(FILES, object)},
        {
            "none": column([None]),
            "first_file": column(FILES[rng.randrange(2) :], object),
            "char": column(["U+0000", "x"]),
        },
        column([None, {}, {"a": None, "b": "\u2028"}], object).tolist(),
    ]
    values, limits = (rng.choice([None, numbers(), numbers()]) for _ in range(2))
    sides = column([0, 1, 2], np.int8)
    return Findings(reason, np.array(rows), sides, values, limits, rng.choice(details))


@pytest.mark.parametrize("seed", range(20))
def test_columns_give_the_same_bytes_as_one_object_at_a_time(seed):
    ledger = random_ledger(random.Random(seed), 300)
    assert rejection_lines(ledger) == json_lines(r.to_dict() for r in rejections_of(ledger))


@pytest.mark.parametrize("size", [2, 500])
def test_a_line_to_the_byte(size):
    src, tgt = Lines.of_texts(['"Größe"\t\\'] * size), Lines.of_texts(["size\u2028"] * size)
    ledger = Ledger(src, tgt, skewed_lines=np.arange(size) * 2 + 7, file="b.de", corpus="news")
    details = {"first_line": np.full(size, 3), "first_file": np.full(size, None)}
    sides, values = np.full(size, 2), np.full(size, 10 / 3)
    ledger.reject(Findings("duplicate", np.arange(size)[::-1], sides, values, None, details))

    assert rejection_lines(ledger).decode().split("\n")[1] == (
        '{"line": 9, "reason": "duplicate", "side": "both", "value": 3.333333, "limit": null, '
        r'"src": "\"Größe\"\t\\", "tgt": "size\u2028", "detail": {"first_line": 3}, '
        '"file": "b.de", "corpus": "news"}'
    )


def test_scores_hold_what_each_stage_saw():
    lines = Lines.of_texts(["a"] * 4)
    ledger = Ledger(lines, lines, skewed_lines=np.array([2, 4, 5, 9]), corpus="news")
    assert score_lines(ledger) == b""
    ledger.published["words"] = np.array([0, 1, 3]), np.array([5, 6, 7])
    ledger.published["score"] = np.array([1, 3]), np.array([2 / 3, np.nan])

    expected = [
        {"line": 2, "words": 5.0, "corpus": "news"},
        {"line": 4, "words": 6.0, "score": 0.666667, "corpus": "news"},
        {"line": 9, "words": 7.0, "score": None, "corpus": "news"},
    ]
    assert score_lines(ledger).decode().splitlines() == list(map(json.dumps, expected))
