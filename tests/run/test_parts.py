import os
from pathlib import Path

import pytest

from corpusclean import Output, Pipeline
from tests.helpers import cli, lines, noisy_pairs, numbered_pairs, read_pairs, write, write_pairs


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
