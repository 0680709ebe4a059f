import gzip
import io

import pytest

from corpusclean import InputError
from corpusclean.files.compression import compressed
from corpusclean.files.streams import first_bytes
from tests.helpers import write

pytestmark = pytest.mark.usefixtures("folder")
FIRST, SECOND = (b"".join(b"%b %d\n" % (word, n) for n in range(999)) for word in (b"a", b"b"))


def read(name, data):
    return first_bytes(write(name, data), 1 << 20)


@pytest.mark.parametrize("name", ["a", "a.gz", "a.bz2", "a.XZ", "a.zst"])
def test_pieces_end_to_end_are_one_file_under_any_name(name):
    data = b"".join(compressed(piece, name) for piece in (FIRST, b"", SECOND))
    assert read(name, data) == read("unnamed", data) == FIRST + SECOND


def test_gzip_in_any_letter_case_and_without_a_time():
    data = compressed(FIRST, "a.de.GZ")
    assert (gzip.decompress(data), data[4:8]) == (FIRST, bytes(4))


@pytest.mark.parametrize("name", ["a.gz", "a.bz2", "a.xz", "a.zst"])
def test_no_flipped_bit_in_a_later_stream_passes(name):
    first, second = compressed(FIRST, name), compressed(SECOND, name)
    for at in (0, 1, 2, 12, 20, 30, len(second) // 2):
        damaged = second[:at] + bytes([second[at] ^ 4]) + second[at + 1 :]
        with pytest.raises(InputError, match=name):
            read(name, first + damaged)


@pytest.mark.parametrize("name", ["a.gz", "a.bz2", "a.xz"])
@pytest.mark.parametrize("size", [4, 200_000])
def test_padding_between_and_after_streams(name, size):
    data = b"".join(compressed(piece, name) + bytes(size) for piece in (FIRST, SECOND))
    assert read(name, data) == FIRST + SECOND


def test_text_that_starts_like_bzip2_is_text():
    assert read("a.de", b"BZh ist kein Wort\n") == b"BZh ist kein Wort\n"


def test_a_reader_of_one_zstd_frame_fails_and_does_not_return_a_part():
    zstandard = pytest.importorskip("zstandard")
    data = b"".join(compressed(piece, "a.zst") for piece in (b"one\n", b"two\n"))
    with pytest.raises(zstandard.ZstdError):
        zstandard.decompress(data)
    assert zstandard.open(io.BytesIO(data)).read() == b"one\ntwo\n"
