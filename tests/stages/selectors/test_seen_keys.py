import numpy as np
import pytest

from corpusclean.stages.selectors.seen_keys import SeenKeys
from corpusclean.text import compiled


@pytest.mark.parametrize("scan", [compiled.scan, None], ids=["compiled", "NumPy"])
@pytest.mark.parametrize("small", [1 << 19, 100])
def test_the_table_agrees_with_a_dict_through_growth_and_collisions(monkeypatch, small, scan):
    monkeypatch.setattr(compiled, "scan", scan)
    monkeypatch.setattr("corpusclean.stages.selectors.seen_keys._SMALL", small)
    rng = np.random.default_rng(0)
    pool = rng.integers(0, 2**64, (20_000, 2), np.uint64)
    pool[:2000, 0] = pool[2000:4000, 0]  # equal in their first word only
    pool[0] = 0
    seen, expected, start = SeenKeys(), {}, 0
    for size in [0, 1, 5000, 3, 20_000, 20_000]:
        keys = pool[rng.integers(0, len(pool), size)]
        entries = seen.entries(keys[:, 0], keys[:, 1], np.arange(start, start + size))
        assert seen.first_positions(entries).tolist() == [
            expected.setdefault(tuple(key), at) for at, key in enumerate(keys.tolist(), start)
        ]
        start += size


def test_keys_that_differ_only_in_their_first_half_are_distinct():
    highs = np.random.default_rng(0).integers(2**64, size=1000, dtype=np.uint64)
    seen, lows, positions = SeenKeys(), np.zeros(500, np.uint64), np.arange(500)
    entries = [seen.entries(half, lows, positions) for half in np.split(highs, 2)]
    assert len(np.unique(entries)) == 1000
