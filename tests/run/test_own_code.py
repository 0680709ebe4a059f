import pytest

from corpusclean import Pipeline
from tests.helpers import shell, write

SCRIPT = """
import functools, sys, helpers
from dataclasses import dataclass
from functools import partial
import numpy as np
from corpusclean import Filter, Pipeline, Score
from corpusclean.run.own_code import own_code_digest

limit = int(sys.argv[1])

class Keep:
    def __init__(self, limit):
        self.limit = limit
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

@dataclass
class Own(Filter):
    least: int = 1
    @property
    def most(self):
        return limit
    def check(self, batch):
        return super().check(self.most)

@functools.cache
def cached(src, tgt):
    return len(src) < helpers.LIMIT

array = np.zeros(5000)
array[2500] = limit
words = {"eins", "zwei", "drei", "vier", ("fünf", limit)}
stages = [Keep(limit), by_default, by_global, partial(max, limit), *map(holding, (array, words))]
for stage in *stages, Own(), cached, Score(function=holding(limit)):
    print(own_code_digest(Pipeline([stage]).stages))
"""


@pytest.mark.parametrize(("limit", "same"), [(10, True), (5, False)])
def test_the_digest_follows_what_a_stage_holds_and_not_the_process(folder, limit, same):
    write("job.py", SCRIPT)
    write("helpers.py", "import sys; LIMIT = int(sys.argv[1])")
    first = shell("PYTHONHASHSEED=1 python job.py 10").stdout.split()
    second = shell(f"PYTHONHASHSEED=2 python job.py {limit}").stdout.split()
    assert [a == b for a, b in zip(first, second, strict=True)] == [same] * 9


def test_two_lambdas_have_two_signatures():
    short, long = (lambda src, tgt: len(src) < 5), (lambda src, tgt: len(src) > 5)
    signatures = [Pipeline([own]).stream([]).report.signature for own in (short, long, short)]
    assert signatures[0] == signatures[2] != signatures[1]
