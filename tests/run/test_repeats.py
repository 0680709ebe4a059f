import numpy as np

from corpusclean.run.repeats import SeenKeys


def test_table_agrees_with_a_dict_through_growth_and_collisions():
    rng = np.random.default_rng(0)
    pool = rng.integers(0, 2**64, (20_000, 2), np.uint64)
    pool[:2000, 0] = pool[2000:4000, 0]  # equal in their first word only
    table, expected, start = SeenKeys(), {}, 0
    for size in [0, 1, 5000, 3, 20_000, 20_000]:
        keys = pool[rng.integers(0, len(pool), size)]
        firsts = table.first_positions(keys, np.arange(start, start + size))
        assert firsts.tolist() == [
            expected.setdefault(tuple(key), at) for at, key in enumerate(keys.tolist(), start)
        ]
        start += size
