"""Whatever the bytes, a run ends in a result or in one of our errors."""

import random
from pathlib import Path

import pytest

from corpusclean import CorpusCleanError, Output, Pipeline
from tests.helpers import lines, write

SEEDS = {
    "tsv": "id\tde\ten\n1\tGrüße dir\thello you\n2\tzwei\ttwo\n",
    "csv": 'de,en,n\n"Grüße, dir","hello ""you""",1\nzwei,"two\nlines",2\n',
    "jsonl": '{"n": 1, "translation": {"de": "Gr\\u00fc\\u00dfe", "en": "hi"}, "m": {"a": [1]}}\n'
    * 2,
    "quoted.tsv": '\tde\ten\n0\t"Sag ""ja""."\t"Say\n""yes""."\n1\tzwei\ttwo\n',
    "align": "Grüße dir ||| hello you\nzwei ||| two\ndrei |||\n",
    "json": '[\n {"de": "a \\"[", "en": "b"},\n {"de": " c",\n "en": "d", "n": [1, {}]}\n]\n',
    "lists.json": '{\n"data": [{"t": "a b", "turns": [{"de": "a", "en": "b"}, ["c", "d"]]}]}\n',
    "lists.jsonl": '{"id": 1, "turns": [{"de": " a", "en": "b"}, {"de": "c", "en": "d"}]}\n' * 3,
    "columns.json": '{"de": {"0": "a", "1": "b", "2": "c"}, "en": {"0": "d", "1": "e", "2": null}}',
    "split.json": '{"columns": ["de", "en"], "index": [0, 1], "data": [["a", "b"], ["c", "d"]]}',
    "chat.jsonl": '{"messages": [{"role": "system", "content": "s"}, {"role": "user", "content": '
    '" a"}, {"role": "assistant", "content": "b"}], "n": 1}\n' * 3,
    "many.jsonl": '{"translation": {"de": " a", "en": "b"}}\n'
    '{"translation": {"en": "c", "zh": "d ", "fr": null}, "n": 1}\n' * 2,
    "tmx": '<tmx><header srclang="de"/><body><tu><tuv lang="de"><seg>a<ph>b</ph></seg></tuv>'
    '<tuv lang="en"><seg>c &amp; d</seg></tuv></tu></body></tmx>',
}
OUTPUTS = ["text", "tsv", "csv", "jsonl", "chat", "fast_align", "parquet", "tmx"]
SPLINTERS = [bytes([byte]) for byte in b"\0\t\n\r \"',;\\<>&{}[]:1\xc3\xff"]
SPLINTERS += [b"\xef\xbb\xbf", b"\\ud800", b"null", b"1e999", b"\n\n", b"\x1f\x8b", b"sep=", b"de"]


def mutated(rng, data):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        splinter = rng.choice([*SPLINTERS, data[rng.randrange(len(data) + 1) :][:30]])
        data = data[:at] + splinter + data[at + rng.choice([0, 0, 1, 5, 30]) :]
    return data


def run_mutation(rng, kind):
    """Whether the file could be read."""
    name = write(f"a.{kind}", mutated(rng, SEEDS[kind].encode()))
    output = Output(stem="b", format=rng.choice(OUTPUTS))
    try:
        report = Pipeline().run(name, output=output)
    except CorpusCleanError:
        return False
    assert len(lines("b.rejected.jsonl")) == report.read - report.kept
    if output.format == "text":
        assert [len(lines(path)) for path in report.outputs[:2]] == [report.kept] * 2
    for path in report.outputs:
        Path(path).unlink()
    return True


@pytest.mark.parametrize("kind", SEEDS)
@pytest.mark.slow
def test_mutated_files(folder, kind):
    rng = random.Random(0)
    assert sum(run_mutation(rng, kind) for _ in range(200 if kind == "tmx" else 100)) > 2


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", b"de,en,Gr\xf6\xdfe\nzwei,two,2\n"),
        ("a.jsonl", b'{"de": "zwei", "en": "two", "\\ud800": 2}\n'),
    ],
)
def test_a_name_that_is_not_utf8_cannot_go_to_parquet(folder, name, data):
    with pytest.raises(CorpusCleanError, match=f"{name}: the name .* is not UTF-8"):
        Pipeline().run(write(name, data), output=Output(stem="b", format="parquet"))
