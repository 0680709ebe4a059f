import pytest

from tests.helpers import shell, write

SCRIPT = """
import sys, threading
from functools import partial
import numpy as np
from corpusclean import Pipeline
from corpusclean.run.own_code import own_code_digest

limit = int(sys.argv[1])

class Keep:
    def __init__(self, limit):
        self.lock, self.limit = threading.Lock(), limit
    def __call__(self, src, tgt):
        return len(src) < self.limit

def by_default(src, tgt, most=limit):
    return len(src) < most

def by_global(src, tgt):
    return all(is_short(text) for text in (src, tgt))

def is_short(text):
    return len(text) < limit

def holding(value):
    return lambda src, tgt: src in value

array = np.zeros(5000)
array[2500] = limit
words = {"eins", "zwei", "drei", "vier", ("fünf", limit)}
for stage in Keep(limit), by_default, by_global, partial(max, limit), *map(holding, (array, words)):
    print(own_code_digest(Pipeline([stage]).stages))
"""


@pytest.mark.parametrize(("limit", "same"), [(10, True), (5, False)])
def test_the_digest_follows_what_a_stage_holds_and_not_the_process(folder, limit, same):
    write("job.py", SCRIPT)
    first = shell("PYTHONHASHSEED=1 python job.py 10").stdout.split()
    second = shell(f"PYTHONHASHSEED=2 python job.py {limit}").stdout.split()
    assert [a == b for a, b in zip(first, second, strict=True)] == [same] * 6
