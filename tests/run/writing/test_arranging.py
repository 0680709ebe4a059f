import gzip
import os
from collections import Counter
from pathlib import Path

import pytest

from corpusclean import Output, Pipeline
from tests.helpers import (
    cli,
    lines,
    noisy_pairs,
    numbered_pairs,
    read_pairs,
    succeeds,
    write,
    write_pairs,
)


@pytest.mark.parametrize("shards", [1, 7, 64])
def test_shards_are_even_and_join_up_to_the_whole(folder, tiny_blocks, shards):
    files = write_pairs(noisy_pairs(300))
    Pipeline().run(*files)
    Pipeline().run(*files, output=Output(stem="out", shards=shards), jobs=2)
    parts = [read_pairs(f"out.{number:03}") for number in range(shards)]
    assert [pair for part in parts for pair in part] == read_pairs()
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
    assert not [name for name in os.listdir() if name.startswith(".")]


@pytest.mark.parametrize("kind", ["csv", "parquet", "tmx", "jsonl"])
def test_each_shard_is_a_whole_file_of_its_format(folder, kind):
    write("a.csv", "de,en,note\n" + "".join(f'a {n},b {n},"x\ny"\n' for n in range(10)))
    assert cli("a.csv", "--shards", 3, "--out-format", kind, "-o", "out").exit_code == 0
    assert cli(f"out.001.{kind}", "--out-format", "text", "-o", "back").exit_code == 0
    assert lines("back.de") == ["a 4", "a 5", "a 6"]


def test_a_rerun_with_fewer_shards_leaves_no_stale_one(folder):
    files = write_pairs(numbered_pairs(10))
    cli(*files, "-o", "out", "--shards", 5)
    cli(*files, "-o", "out", "--shards", 2)
    assert sorted(map(str, Path().glob("out.*.de"))) == ["out.000.de", "out.001.de"]


def test_too_few_pairs_for_the_shards_is_an_error(folder):
    result = cli(*write_pairs([("a", "b"), ("c", "")]), "--shards", 2)
    assert (result.exit_code, sorted(os.listdir())) == (3, ["a.de", "a.en"])
    assert "too few for 2 shards; empty took 1" in result.stderr


def test_nothing_stale_looks_current_and_other_files_stay(folder):
    files = write_pairs(numbered_pairs(10))
    write("out.2019.de", "mine\n")
    cli(*files, "-o", "out", "--split", "dev=2", "--origin")
    cli(*files, "-o", "out", "--overwrite")
    assert sorted(map(str, Path().glob("out*de"))) == ["out.2019.de", "out.de"]
    assert not list(Path().glob("*.tsv"))
    cli(*files, "-o", "new", "--shards", 2)
    cli(*files, "-o", "new")
    assert list(map(str, Path().glob("new*de"))) == ["new.de"]


@pytest.mark.parametrize("sorted_at_once", [1 << 20, 200])
def test_a_shuffle_is_the_same_however_it_is_done(folder, monkeypatch, request, sorted_at_once):
    pairs = numbered_pairs(600)
    write("a.ids", "".join(f"{number}\n" for number in range(600)))
    options = [*write_pairs(pairs), "--side-file", "a.ids", "--shuffle", "--origin"]
    cli(*options)
    shuffled = read_pairs()
    assert sorted(shuffled) == sorted(pairs) != shuffled != pairs
    assert [pairs[int(number)] for number in lines("a.clean.ids")] == shuffled
    assert lines("a.clean.origin.tsv") == [f"a\ta.de\t{int(n) + 1}" for n in lines("a.clean.ids")]
    request.getfixturevalue("tiny_blocks")
    monkeypatch.setattr("corpusclean.run.writing.arranging.SORTED_AT_ONCE", sorted_at_once)
    cli(*options, "-j2", "--shards", 7, "-o", "out")
    assert [pair for shard in range(7) for pair in read_pairs(f"out.00{shard}")] == shuffled
    cli(*options, "--seed", 1)
    assert read_pairs() != shuffled


@pytest.mark.slow
def test_a_shuffle_is_uniform(folder):
    files, orders = write_pairs(numbered_pairs(3)), Counter()
    for seed in range(300):
        Pipeline([]).run(*files, output=Output(shuffle=True, seed=seed, sync=False))
        orders[tuple(read_pairs())] += 1
    assert len(orders) == 6
    assert sum((count - 50) ** 2 / 50 for count in orders.values()) < 20.5  # chi-squared, p = 0.001


@pytest.mark.parametrize("kind", ["csv", "parquet", "tmx", "jsonl", "tsv.gz"])
def test_every_format_is_shuffled_alike(folder, tiny_blocks, kind):
    write("a.csv", "de,en,note\n" + "".join(f'a {n},b {n},"x\ny"\n' for n in range(99)))
    cli("a.csv", "--shuffle", "--out-format", "text")
    assert cli("a.csv", "--shuffle", "-o", f"out.{kind}", "-j2").exit_code == 0
    cli(f"out.{kind}", "--out-format", "text", "-o", "back.gz")
    assert gzip.decompress(Path("back.de.gz").read_bytes()) == Path("a.clean.de").read_bytes()


def test_a_shuffle_of_more_spools_than_one_task_takes_loses_none(folder, monkeypatch, tiny_blocks):
    write_pairs(pairs := numbered_pairs(300))
    monkeypatch.setattr("corpusclean.run.writing.arranging.SORTED_AT_ONCE", 400)
    monkeypatch.setattr("corpusclean.run.writing.arranging._SPOOLS_PER_TASK", 16)
    succeeds("a.de", "a.en", "--shuffle", "-j", 1)
    assert sorted(read_pairs()) == sorted(pairs)
