import random
from contextlib import closing

import pytest

from corpusclean.files.line_reader import LineReader, Start

pytestmark = pytest.mark.usefixtures("either_scan")


@pytest.mark.parametrize("block_bytes", [1, 50, 1 << 20])
def test_any_mix_of_calls_gives_the_files_lines(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", block_bytes)
    rng = random.Random(block_bytes)
    lines = [b"x" * rng.choice([0, 1, 9, 300]) + b"%d\n" % number for number in range(900)]
    (tmp_path / "a").write_bytes(b"".join(lines)[:-1])
    with closing(LineReader(str(tmp_path / "a"), start=Start(len(lines[0]), 2))) as reader:
        del lines[:3]
        while lines:
            count = rng.choice([0, 1, 7, 40])
            assert reader.peek(count + 3).data == b"".join(lines[: count + 3])
            if rng.random() < 0.3:
                reader.skip(count)
            else:
                taken = reader.take(count)
                assert (taken.data, taken.count) == (b"".join(lines[:count]), len(lines[:count]))
                assert taken.lacked_final_lf == (count >= len(lines))
            del lines[:count]
        assert reader.available() == 0


def test_little_is_read_past_what_is_asked_for(tmp_path):
    (tmp_path / "a").write_bytes((b"x" * 99 + b"\n") * 50_000)
    with closing(LineReader(str(tmp_path / "a"))) as reader:
        assert [len(reader.peek(1000, size)) for size in (1, 200, 201)] == [1, 2, 3]
        assert len(reader.take(12_000)) == 12_000
        assert reader.source.share_read < 0.25
