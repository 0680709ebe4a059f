from corpusclean import Filter, Pipeline
from tests.helpers import numbered_pairs, read_pairs, write_pairs


class Learner(Filter):
    sample_size = 50

    def __init__(self):
        self.samples = []

    def prepare(self, context):
        self.samples.append([int(src.split()[3]) for src, _ in context.sample])

    def check(self, batch):
        return []


def test_sample_is_spread_and_the_same_from_files_and_from_a_stream(folder, request):
    pairs, learner = numbered_pairs(2000), Learner()
    Pipeline([learner]).run(*write_pairs(pairs))
    request.getfixturevalue("tiny_blocks")
    assert list(Pipeline([learner]).stream(iter(pairs))) == read_pairs() == pairs
    from_files, from_stream = learner.samples
    assert from_files == from_stream == sorted(from_files)
    assert len(from_files) == 50
    assert {number // 400 for number in from_files} == set(range(5))


def test_the_sample_has_been_through_the_earlier_stages():
    def is_even(src, tgt):
        return int(src.split()[3]) % 2 == 0

    learner = Learner()
    list(Pipeline([is_even, learner]).stream(numbered_pairs(40)))
    assert learner.samples == [list(range(0, 40, 2))]
