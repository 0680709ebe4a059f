import numpy as np
import pytest

from corpusclean.text.lines import Lines
from corpusclean.tokens.ids import NOT_AN_ID, Ids


@pytest.mark.parametrize("rows", [[[0, 10, 7], [999_999_999, 100]], [[], [5], [], [], [0], []], []])
def test_ids_are_written_in_decimal(rows):
    assert Ids.of_rows(rows).toblock().data.decode() == "".join(
        " ".join(map(str, row)) + "\n" for row in rows
    )


def test_only_ascii_digits_are_read_as_an_id():
    ids = Ids.of_text(Lines.of_texts(["0 007 12", f"-1 1.0 +2 1_0 ٣ x {2**64 + 5} 8"]))
    assert ids.values.tolist() == [0, 7, 12, *[NOT_AN_ID] * 7, 8]
    assert ids.per_line(np.equal(ids.values, NOT_AN_ID)).tolist() == [0, 7]


def test_a_prompts_white_space_parts_ids():
    ids = Ids.of_text(Lines.of_texts([" 5  6\r7 ", "8"]))
    assert (ids.values.tolist(), ids.lengths.tolist()) == ([5, 6, 7, 8], [3, 1])
