from pathlib import Path

import pytest
from xopen import xopen

from tests.helpers import cli, numbered_pairs, shell, write_pairs

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("count", [0, 300])
def test_the_workers_compressed_pieces_are_one_file(tiny_blocks, suffix, count):
    files = write_pairs(numbered_pairs(count))
    cli(*files, "-o", "plain.tmx")
    cli(*files, "-j3", "-o", f"out.tmx.{suffix}", "--rejected", f"none.{suffix}")
    for name, expected in (("out.tmx", Path("plain.tmx").read_bytes()), ("none", b"")):
        assert Path(f"{name}.{suffix}").stat().st_size
        with xopen(f"{name}.{suffix}", "rb") as file:
            assert file.read() == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_program_may_read_two_of_our_pipes(jobs):
    write_pairs(numbered_pairs(100_000))
    result = shell(
        f"mkfifo s t; timeout 60 corpusclean -q -j{jobs} a.de a.en -o out --out-src s --out-tgt t &"
        "timeout 60 paste t s | cmp - <(paste a.en a.de) && wait $!"
    )
    assert (result.returncode, result.stderr) == (0, b"")
