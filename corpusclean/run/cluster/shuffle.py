"""Finds repeats with Dask's peer-to-peer shuffle, so that no machine holds all the keys."""

import os
from functools import partial
from typing import Any

import numpy as np

from corpusclean.errors import import_extra
from corpusclean.run.cluster.state import State
from corpusclean.run.repeats import first_of_equal
from corpusclean.text.lines import Ints

pd = import_extra("pandas", "cluster")
dd = import_extra("dask.dataframe", "cluster")

_KEYS_PER_PARTITION = 1 << 20
_KEY_COLUMNS = {"high": np.uint64, "low": np.uint32, "position": np.int64}
_REPEAT_COLUMNS = {"range": np.int32, "position": np.int64, "first": np.int64}


def _frame(kinds: dict[str, Any], *columns: Any) -> Any:
    """A frame of these columns, or an empty one."""
    values = zip(kinds.items(), columns or [()] * len(kinds), strict=True)
    return pd.DataFrame({name: np.asarray(column, kind) for (name, kind), column in values})


def find_repeats(
    client: Any, state: State, stage: int, starts: Ints, total: int, earlier: list[set[int]]
) -> set[int]:
    """Write each range's repeats for an ordered stage. Returns the ranges that have any.

    `earlier` is what this returned for the ordered stages before it.
    """
    keys = dd.from_map(
        partial(_load_keys, state, stage, earlier),
        range(len(starts)),
        meta=_frame(_KEY_COLUMNS),
        label=f"keys-{os.urandom(4).hex()}",  # never the tasks of a client that was killed
    )
    partitions = total // _KEYS_PER_PARTITION + 2
    by_key = keys.shuffle("high", npartitions=partitions, shuffle_method="p2p", ignore_index=True)
    repeats = by_key.map_partitions(partial(_repeats, starts), meta=_frame(_REPEAT_COLUMNS))
    by_range = repeats.shuffle("range", shuffle_method="p2p", ignore_index=True)
    written = by_range.map_partitions(partial(_save, state, stage), meta=("range", np.int32))
    future = client.compute(written)
    try:
        return set(future.result().tolist())
    finally:
        future.release()


def _load_keys(state: State, stage: int, earlier: list[set[int]], number: int) -> Any:
    batches = state.load(f"{number}.keys{stage}")
    keys = _frame(_KEY_COLUMNS, *map(np.concatenate, zip(*batches, strict=True)))
    for before, ranges in enumerate(earlier):
        if number in ranges:
            gone, _ = state.load(f"{number}.repeats{before}")
            keys = keys[~keys["position"].isin(gone)]
    return keys


def _repeats(starts: Ints, keys: Any) -> Any:
    order = keys["position"].to_numpy().argsort(stable=True)  # fast on runs that are in order
    high, low, positions = (keys[name].to_numpy()[order] for name in _KEY_COLUMNS)
    firsts = positions[first_of_equal(high, low)]
    again = firsts != positions
    ranges = np.searchsorted(starts, positions[again], "right") - 1
    return _frame(_REPEAT_COLUMNS, ranges, positions[again], firsts[again])


def _save(state: State, stage: int, repeats: Any) -> Any:
    for number, own in repeats.sort_values("position").groupby("range"):
        state.save(
            f"{number}.repeats{stage}", (own["position"].to_numpy(), own["first"].to_numpy())
        )
    return repeats["range"].drop_duplicates()
