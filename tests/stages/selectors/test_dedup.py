import pytest

from corpusclean import Dedup, Length, Pipeline

PAIRS = [
    ("Das Haus.", "The house."),
    ("Das  Haus. ", "The house."),
    ("das haus", "THE HOUSE !"),
    ("Das Haus.", "The building."),
    ("Das Gebäude.", "The house."),
    ("The house.", "Das Haus."),
    ("...", "..."),
    ("!", "!"),
]


def kept_lines(stages, pairs):
    stream = Pipeline(stages).stream(pairs)
    list(stream)
    return sorted(set(range(1, len(pairs) + 1)) - {r.line for r in stream.rejections})


@pytest.mark.parametrize(
    ("stage", "lines"),
    [
        (Dedup(), [1, 3, 4, 5, 6, 7, 8]),
        (Dedup(loose=True), [1, 4, 5, 6, 7, 8]),
        (Dedup(by="src"), [1, 3, 5, 6, 7, 8]),
        (Dedup(by="tgt", loose=True), [1, 4, 6, 7, 8]),
    ],
)
def test_dedup_keeps_the_first(stage, lines):
    assert kept_lines([stage], PAIRS) == lines


def test_a_duplicate_names_the_first_line(tiny_blocks):
    stream = Pipeline([Dedup()]).stream([(f"a {n % 40}", "b") for n in range(100)], jobs=2)
    assert len(list(stream)) == 40
    assert [r.detail["first_line"] for r in stream.rejections] == [
        n % 40 + 1 for n in range(40, 100)
    ]


def test_dedup_acts_at_its_place_in_the_pipeline():
    pairs = [("a", "b c d"), ("a", "b"), ("x", "b")]
    assert kept_lines([Length(max_len=2), Dedup(by="src")], pairs) == [2, 3]
    assert kept_lines([Dedup(by="src"), Length(max_len=2)], pairs) == [3]
    assert kept_lines([Dedup(by="src"), Dedup(by="tgt")], pairs) == [1, 3]


def test_vowel_signs_tell_words_apart():
    assert kept_lines([Dedup(loose=True)], [("कल", "a"), ("काल", "a")]) == [1, 2]
