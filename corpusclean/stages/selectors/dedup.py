"""Pairs that the corpus has more than once."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from corpusclean.batch import Batch, pair_hashes
from corpusclean.ledger import Side
from corpusclean.parameters import param
from corpusclean.report.tally import Tally
from corpusclean.stage import Locate, Remarks, Selector, Verdict, table
from corpusclean.stages.selectors.seen_keys import SeenKeys
from corpusclean.text.fingerprints import exact_fingerprints, loose_fingerprints, near_fingerprints
from corpusclean.text.lines import Array, Ints

_KEPT = -1


@dataclass(kw_only=True)
class Dedup(Selector):
    """Keeps only one of equal pairs.

    It takes up to 24 bytes of memory for each distinct one.
    """

    by: Literal["pair", "src", "tgt"] = param(
        "pair", "What must be equal for a duplicate.", flag="--dedup-by"
    )
    loose: bool = param(
        False, "Ignore case, spacing and punctuation in duplicates.", flag="--dedup-loose"
    )
    near: bool = param(
        False, "Ignore numbers, and web and e-mail addresses, as well.", flag="--dedup-near"
    )
    keep: Literal["first", "best"] = param(
        "first", "Which of equal pairs stays: the first, or the best scored.", flag="--dedup-keep"
    )
    max: int = param(
        1,
        "Keep up to this many pairs with one source, or with --dedup-by tgt one target.",
        flag="--dedup-max",
        low=1,
        high=10**9,
    )

    switch = "--dedup"
    advice: ClassVar = {"duplicate": "they repeat an earlier pair"}

    @property
    def looks_ahead(self) -> bool:
        return self.keep == "best"

    @property
    def needs_score(self) -> bool:
        return self.keep == "best"

    @property
    def _side(self) -> Side:
        return self.by if self.by != "pair" else "both" if self.max == 1 else "src"

    def collect(self, batch: Batch) -> Array:
        of = (
            near_fingerprints
            if self.near
            else loose_fingerprints
            if self.loose
            else exact_fingerprints
        )
        keys = of(batch.tgt if self._side == "tgt" else batch.src)
        if self._side == "both":
            keys = pair_hashes(keys, of(batch.tgt))
        if (language_pair := batch.mark("language_pair")) is not None:
            keys = keys ^ language_pair[:, np.newaxis]
        score = {"score": batch.published("score")} if self.needs_score else {}
        return table(batch.positions, key=keys[:, 0], check=keys[:, 1], **score)

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        if self.keep == "first":
            admission = _Admission(self.max)
            yield from (table(rows["position"], first=admission.firsts(rows)) for rows in tables)
            return
        # The best are simply those that come first in another order.
        tables = list(tables)
        rows = np.concatenate(tables)
        order, firsts = (-rows["score"]).argsort(stable=True), np.empty(len(rows), np.int64)
        firsts[order] = _Admission(self.max).firsts(rows[order])
        decision = table(rows["position"], first=firsts)
        yield from np.split(decision, np.cumsum(list(map(len, tables)))[:-1])

    def cited(self, decision: Array) -> Ints:
        firsts: Ints = decision["first"]
        return firsts.compress(firsts != _KEPT)

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        is_repeat = decision["first"] != _KEPT
        if not is_repeat.any():
            return
        found, detail = locate(self.cited(decision)), {}
        for name, column in found.items():
            detail[f"first_{name}"] = spread = np.zeros(len(batch), column.dtype)
            spread[is_repeat] = column
        batch.count("duplicates_of", Counter(found.get("corpus", np.zeros(0)).tolist()))
        yield Verdict("duplicate", is_repeat, self._side, detail=detail)

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        shared = tally.counter("duplicates_of")
        return {"duplicates_of": dict(sorted(shared.items()))} if shared else {}


class _Admission:
    """Lets in the first few pairs of each key."""

    def __init__(self, most: int) -> None:
        self._most, self._seen, self._counts = most, SeenKeys(), np.zeros(0, np.uint32)

    def firsts(self, rows: Array) -> Ints:
        """For a pair that is turned away, the position of the first that was let in."""
        positions = rows["position"]
        entries = self._seen.entries(rows["key"], rows["check"], positions)
        firsts = self._seen.first_positions(entries)
        is_kept = firsts == positions if self._most == 1 else self._earlier(entries) < self._most
        return np.where(is_kept, _KEPT, firsts)

    def _earlier(self, entries: Ints) -> Ints:
        """How many pairs of each one's key came before it."""
        if len(self._counts) < len(self._seen):
            self._counts.resize(len(self._seen) * 33 // 32, refcheck=False)
        order = entries.argsort(stable=True)
        in_order = entries[order]
        earlier = self._counts[entries].astype(np.int64)
        earlier[order] += np.arange(len(order)) - in_order.searchsorted(in_order)
        np.maximum.at(self._counts, entries, np.minimum(earlier + 1, self._most).astype(np.uint32))
        return earlier
