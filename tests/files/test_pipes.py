import os

import pytest

from corpusclean.files.streams import is_stream
from tests.helpers import lines, read_pairs, shell, write


@pytest.mark.parametrize(
    ("writer", "size"),
    [
        ("""awk -F'\\t' '{print $2 > "a.en"; print NR > "a.ids"; print $1 > "a.de"}' in""", 6000),
        # More than a pipe may run ahead at first.
        ("(cut -f2 in > a.en; seq 22000 > a.ids; cut -f1 in > a.de)", 22_000),
    ],
    ids=["in turn", "one after another"],
)
def test_pipes_with_one_writer(folder, writer, size):
    pairs = [(f"kurz {n}", f"{'long' * 100} {n}") for n in range(size)]
    write("in", "".join(f"{src}\t{tgt}\n" for src, tgt in pairs))
    for name in ("a.de", "a.en", "a.ids"):
        os.mkfifo(name)
    run = "timeout 100 corpusclean a.de a.en --side-file a.ids -o a.clean --without long_word,ratio"
    result = shell(f"{writer} 2>/dev/null >/dev/null & {run}")
    assert result.returncode == 0, result.stderr
    assert read_pairs() == pairs
    assert lines("a.clean.ids")[-1] == str(size)


def test_compression_is_seen_in_a_pipe_that_trickles(folder):
    trickle = "(head -c1 a.gz; sleep 0.5; tail -c+2 a.gz)"
    result = shell(f"printf 'ja\\tyes\\n' | gzip > a.gz; {trickle} | corpusclean -")
    assert result.stdout == b"ja\tyes\n"


def test_a_named_pipe_of_windows_is_known_without_connecting_to_it():
    assert is_stream(r"\\.\pipe\corpus")
