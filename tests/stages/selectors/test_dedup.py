from pathlib import Path

import pytest

from corpusclean import Dedup, Filter, Length, Output, Pipeline, Score
from tests.helpers import (
    lines,
    numbered_pairs,
    write_pairs,
)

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


def by_number(batch):
    return [float(tgt.split()[-1]) for _, tgt in batch]


SCORED = [("a", "x 1"), ("a", "y 3"), ("b", "x 2"), ("a", "z 3"), ("a", "w 2"), ("b", "v 2")]


@pytest.mark.parametrize(
    ("stage", "lines"),
    [
        (Dedup(by="src", keep="best"), [2, 3]),
        (Dedup(max=2), [1, 2, 3, 6]),
        (Dedup(max=3, keep="best"), [2, 3, 4, 5, 6]),
        (Dedup(by="tgt", near=True, keep="best"), [2, 3, 4, 5, 6]),
    ],
)
def test_which_and_how_many_stay(tiny_blocks, stage, lines):
    assert kept_lines([Score(min_score=0, function=by_number), stage], SCORED) == lines


def test_templates_are_near_duplicates():
    pairs = [
        ("Zimmer 12 ab 80 Euro, www.example.org/a", "Room 12 from 80 euros, www.example.org/a"),
        ("Zimmer 7 ab 1.200 Euro: info@example.com", "Room 7 from 1,200 euros: info@example.com"),
        ("Suite 7 ab 80 Euro", "Suite 7 from 80 euros"),
    ]
    assert kept_lines([Dedup(loose=True)], pairs) == [1, 2, 3]
    assert kept_lines([Dedup(near=True)], pairs) == [1, 3]


def test_later_stages_never_see_a_duplicate(folder, tiny_blocks):
    class Learner(Filter):
        sample_size = 1000

        def prepare(self, context):
            seen.extend(context.sample)

        def check(self, batch):
            return []

    seen, distinct = [], numbered_pairs(50)
    stages = [Dedup(), Learner(), Score(min_score=0, function=lambda batch: [1] * len(batch))]
    Pipeline(stages).run(*write_pairs(distinct * 3), output=Output(scores="scores"))
    assert (seen, len(lines("scores"))) == (distinct, 50)


def test_dedup_of_the_first_keeps_no_copy_of_the_corpus_on_disk(pairs, tiny_blocks):
    seen = set()

    def look(src, tgt):
        seen.update(Path().glob(".*.work"))
        return True

    assert Pipeline([Dedup(), look]).run("a.de", "a.en").kept == 40
    assert not seen
