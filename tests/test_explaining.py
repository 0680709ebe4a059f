import json
import os
import re

import pytest

from corpusclean import Length, Lowercase, Pipeline, Ratio
from tests.helpers import (
    cli,
    lines,
    noisy_pairs,
    numbered_pairs,
    read_pairs,
    reasons,
    write,
    write_pairs,
)

pytestmark = pytest.mark.usefixtures("folder", "tiny_blocks")


@pytest.mark.parametrize(
    "options",
    [
        "--max-len 15 -j2",
        "--dedup -j2",
        pytest.param("--dedup-by src --split dev=9 --max-repeats 2", marks=pytest.mark.slow),
    ],
)
def test_it_agrees_with_a_run_and_writes_nothing(options):
    arguments = [*write_pairs(noisy_pairs(120)), *options.split()]
    told = {line: cli(*arguments, "--explain", line) for line in range(1, 121, 29)}
    assert sorted(os.listdir()) == ["a.de", "a.en"]
    cli(*arguments)
    rejected = dict(reasons())
    assert len(set(rejected.values())) >= 3
    for line, result in told.items():
        failed = re.findall(r"FAIL  (\w+)", result.stdout)
        assert (result.exit_code, failed[:1]) == (0, [rejected[line]] if line in rejected else [])
        assert result.stdout.splitlines()[-1].startswith("rejected" if failed else "kept")


def test_every_failure_is_shown_with_the_option_that_cures_it():
    arguments = [*write_pairs([("Ja  doch", "a b c d e f g")]), "--trainer", "marian"]
    limits = ["--max-len", 6, "--max-ratio", 3, "--max-word-len", 3]
    told = cli(*arguments, *limits, "--explain", 1).stdout
    assert 'whitespace      fix   src: "Ja doch"' in told
    cures = re.findall(r"(--\S+) (\S+) would let it through", told)
    assert cures == [("--max-len", "8"), ("--max-ratio", "3.5"), ("--max-word-len", "4")]
    assert cli(*arguments, *(word for cure in cures for word in cure)).exit_code == 0


def test_of_two_selectors_with_one_reason_the_right_one_is_blamed():
    write("c.toml", '[[stage]]\nname = "dedup"\n[[stage]]\nname = "dedup"\nby = "src"')
    files = write_pairs([("Ja", "Yes"), ("Ja", "Yes"), ("Ja", "Indeed")])
    for line, verdicts in (2, ["FAIL"]), (3, ["pass", "FAIL"]):
        told = cli(*files, "--config", "c.toml", "--explain", line).stdout
        assert re.findall(r"^dedup +(pass|FAIL)", told, re.MULTILINE) == verdicts


def test_it_reads_no_further_than_it_must():
    write("watch.py", "def seen(src, tgt):\n    return print(src, file=open('seen', 'a')) is None")
    write("c.toml", '[[stage]]\nname = "watch:seen"')
    arguments = [*write_pairs(numbered_pairs(1000)), "--config", "c.toml", "-j1", "--explain", 990]
    cli(*arguments)
    assert len(lines("seen")) < 40
    cli(*arguments, "--dedup")
    assert len(lines("seen")) > 990


def test_in_a_recipe_it_takes_the_corpus_and_uses_the_cache():
    write_pairs(numbered_pairs(30), "news")
    write("crawl.tsv", "de\ten\nbroken row\nDas ist Satz 7 .\tThis is sentence 7 .\n")
    corpora = '[[corpus]]\nname = "{}"\nfiles = {}\n'
    text = corpora.format("news", ["news.de", "news.en"]) + corpora.format("crawl", ["crawl.tsv"])
    arguments = ["--config", write("build.toml", text), "--dedup"]
    before = cli(*arguments, "--explain", "crawl:3").stdout
    assert "duplicate (first_line 8; first_corpus news)" in before
    assert not os.path.exists("clean.cache")
    cli(*arguments)
    assert cli(*arguments, "--explain", "crawl:3").stdout == before
    assert "FAIL  malformed_row" in cli(*arguments, "--explain", "crawl:2").stdout
    for place, status in ("3", 2), ("crawl:0", 2), ("crawl:1", 3), ("news:31", 3):
        assert cli(*arguments, "--explain", place).exit_code == status


def test_the_library_explains_two_strings():
    told = Pipeline([Lowercase(), Length(max_len=2), Ratio(2)]).explain("Ja", "yes, of course")
    assert told.reason == "too_long"
    assert told.steps[0] == ("lowercase", "src", "ja")
    assert [step.finding.reason for step in told.steps[1:] if step.failed] == ["too_long", "ratio"]


def test_changes_lead_from_what_was_read_to_what_is_written():
    pairs = [("A &amp;  B", "ok"), ("LOST", ""), ("fine", "Fine")]
    cli(*write_pairs(pairs), "--fix-entities", "--lowercase", "--changes", "changes")
    assert [tuple(json.loads(line).values()) for line in lines("changes")] == [
        (1, "src", "whitespace", "A &amp;  B", "A &amp; B"),
        (1, "src", "entities", "A &amp; B", "A & B"),
        (1, "src", "lowercase", "A & B", "a & b"),
        (3, "tgt", "lowercase", "Fine", "fine"),
    ]
    assert read_pairs() == [("a & b", "ok"), ("fine", "fine")]
