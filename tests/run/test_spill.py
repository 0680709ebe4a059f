import json
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from corpusclean import (
    Batch,
    Config,
    CorpusEntry,
    Exclude,
    InputError,
    Output,
    Pipeline,
)
from corpusclean.ledger import Finding
from corpusclean.run.storage.packing import unpacked
from corpusclean.run.storage.spill import SpillFile
from tests.helpers import (
    lines,
    numbered_pairs,
    write,
    write_pairs,
)

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    "array",
    [
        np.arange(3, 9),
        np.array([3, 5, 4]),
        np.array([-128, 127, 2**15, -(2**62)]),
        np.array([-129, 0]),
        np.array([2**64 - 1], np.uint64),
        np.zeros((0, 2)),
        np.array([[1.5, np.inf]], np.float32),
        np.array([None, "é\ud800", 2**70], object),
    ],
)
def test_an_array_comes_back_as_it_was(array):
    loaded = SpillFile("file").store(array).load()
    assert (loaded.dtype, loaded.shape, loaded.tolist()) == (
        array.dtype,
        array.shape,
        array.tolist(),
    )


def test_a_batch_comes_back_with_its_ledger():
    batch = Batch.of_pairs([("a", "b"), ("c", "d")])
    batch.ledger.reject_each({1: Finding("why", "src", 2, 1.5, {"at": [1, "x"]})})
    batch.count("seen", Counter({("a", 1): 2}))
    (loaded,) = SpillFile("file").store([batch.survivors()]).load()
    assert list(loaded) == [("a", "b")]
    assert loaded.ledger.findings_by_row() == batch.ledger.findings_by_row()
    assert loaded.ledger.counted == {("", "seen"): {("a", 1): 2}}


def test_any_damage_is_noticed():
    file = SpillFile("file").store({"text": b"some", "numbers": np.array([4, 2])})
    data = Path("file").read_bytes()
    assert file.is_sound()
    for at in range(len(data)):
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 0x41]) + data[at + 1 :]:
            write("file", damaged)
            assert not file.is_sound()


@pytest.mark.parametrize(
    "tree", [["record", "os", "system", "id"], ["dataclass", "Popen", ["dict"]], ["eval", "1"]]
)
def test_a_file_can_name_no_code(tree):
    with pytest.raises((ValueError, KeyError)):
        unpacked(iter([json.dumps(tree).encode()]))


def recipe(*stages):
    corpora = [CorpusEntry("a", write_pairs(numbered_pairs(30)))]
    return Config(Pipeline(stages), output=Output(stem="set"), corpora=corpora)


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize("pattern", ["*/*", "manifest.json"])
def test_what_others_put_in_the_cache_is_made_again_and_never_run(pattern):
    config = recipe()
    config.run()
    for path in Path("set.cache").glob(pattern):
        path.write_bytes(pickle.dumps(Trap()))
    assert (config.run().kept, Path("sprung").exists()) == (30, False)
    assert json.loads(Path("set.cache/manifest.json").read_text())["format"] == 3


def test_a_test_set_that_is_edited_during_a_build_leaves_no_stale_work():
    config = recipe(Exclude(write("test.en", "This is sentence 1 .\n")))
    with pytest.raises(InputError, match=r"test\.en changed"):
        config.run(progress=lambda *_: write("test.en", "This is sentence 2 .\n"))
    config.run()
    assert lines("set.en")[:2] == ["This is sentence 0 .", "This is sentence 1 ."]


def test_the_cache_holds_only_the_last_build(pairs):
    def entries(**settings):
        Pipeline(**settings).run("a.de", "a.en", output=Output(cache="work"))
        return {path.name for path in Path("work").iterdir() if path.is_dir()}

    first, second = entries(), entries(stages=[])
    assert len(first) == len(second) == 1
    assert first != second
