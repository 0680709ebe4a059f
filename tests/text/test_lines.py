import pickle

import numpy as np
import pytest

from corpusclean.text.lines import Block, Lines, concatenate, count_lines, decimals, join_columns

pytestmark = pytest.mark.usefixtures("either_scan")


@pytest.mark.parametrize("rows", [[], [0, 1, 2, 3], [3, 2, 1, 0], [0, 2, 1, 3], [1, 1, 2], [0, 1]])
def test_any_selection_of_replaced_lines(rows):
    lines = Lines.of_texts(["eins", "", "drei", "vier"])
    replaced = lines.replace(np.array([2]), Block.of_texts(["größer"]))
    for side, third in ((lines, "drei"), (replaced, "größer")):
        chosen = pickle.loads(pickle.dumps(side.take(np.array(rows, np.int64))))
        assert chosen.texts == [["eins", "", third, "vier"][row] for row in rows]


def test_columns_are_joined_row_by_row():
    words = concatenate([Lines.of_texts(["a"]), Lines.of_texts(["", "é"])])
    joined = join_columns(b"<\n", decimals(np.array([7, 10, 0])), b"\t", words)
    assert joined.take(np.array([2, 0, 1])).tobytes().decode() == "<\n0\té\n<\n7\ta\n<\n10\t\n"
    assert join_columns(b"x", Lines.of_texts([])).tobytes() == b""


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
def test_decimals(dtype):
    numbers = [0, 9, 10, 100, 101, np.iinfo(dtype).min, np.iinfo(dtype).max]
    assert decimals(np.array(numbers, dtype)).texts == list(map(str, numbers))
    assert decimals(np.array([], dtype)).texts == []
    assert decimals(np.array([10, 99, 20], dtype)).take(np.array([2, 1])).texts == ["20", "99"]


def test_only_line_feeds_are_counted():
    assert [count_lines(data) for data in (b"", b"a\r", b"a\nb", b"\n" * 70000)] == [0, 0, 1, 70000]
