"""Training, dev and test sets that cannot leak into each other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from corpusclean.batch import Batch, scramble
from corpusclean.errors import InputError
from corpusclean.ledger import SIDES
from corpusclean.outputs.splits import TRAIN, HeldOut
from corpusclean.report.tally import Tally
from corpusclean.stage import Locate, Remarks, Selector, Verdict, table
from corpusclean.text.fingerprints import loose_fingerprints
from corpusclean.text.lines import Array, Ints, Lines, Mask

_TRAINING, _NOTHING = 0, -1
_FILTER_BITS = 20


class _Hashes:
    """A set of hashes. Most that are asked about are not in it, which a bitmap tells at once."""

    def __init__(self, hashes: Array) -> None:
        self._sorted = np.unique(hashes)
        self._shift = np.uint64(64 - max(_FILTER_BITS, len(self._sorted).bit_length() + 3))
        self._possible = np.zeros(1 << 64 - int(self._shift), np.bool_)
        self._possible[self._sorted >> self._shift] = True

    def has(self, hashes: Array) -> Mask:
        found: Mask = self._possible.take((hashes >> self._shift).view(np.int64))
        at = np.flatnonzero(found)
        found[at] = (
            self._sorted.take(self._sorted.searchsorted(hashes[at]), mode="clip") == hashes[at]
        )
        return found


class _Chosen(NamedTuple):
    number: int
    positions: Ints  # ascending
    units: _Hashes
    sides: _Hashes


@dataclass
class Split(Selector):
    """Holds out pairs by a hash of their text, and drops those that share a side with them.

    What moves together is a unit: a document if there are any, else a pair with all its copies.
    """

    held_out: Sequence[HeldOut]
    seed: int = 0

    advice: ClassVar = {
        "held_out_overlap": "copies and multi-way corpora share sides with the held-out pairs"
    }

    def settings(self) -> dict[str, Any]:
        return {"held_out": {split.name: split.size for split in self.held_out}, "seed": self.seed}

    @property
    def names(self) -> list[str]:
        return [TRAIN, *(split.name for split in self.held_out)]

    def collect(self, batch: Batch) -> Array:
        src, tgt = (loose_fingerprints(lines)[:, 0] for lines in batch.sides)
        unit = batch.mark("document_hash")
        if unit is None:
            # By the text as it was read, so that no choice of fixers moves a pair.
            ledger = batch.ledger
            unit = scramble(_as_read(ledger.src.take(batch.rows), batch.src, src))
            unit ^= _as_read(ledger.tgt.take(batch.rows), batch.tgt, tgt)
        start = batch.mark("document_start")
        start = batch.positions if start is None else start
        return table(batch.positions, unit=scramble(unit, self.seed), start=start, src=src, tgt=tgt)

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        chosen: list[_Chosen] = []
        # Shares go first, as they must not depend on what else the corpus holds; and of two that
        # overlap, the test set is the one to stay whole.
        by_rank = sorted(self.held_out, key=lambda s: (not s.share, s.name != "test", s.name))
        low = 0
        for split in by_rank:
            if split.share:
                high = low + int(split.share * 2**64)
                rows = _by_share(tables, chosen, low, high)
                low = high
            else:
                rows = _by_count(tables, chosen, split, low)
                self._check_size(split, len(rows))
            sides = _Hashes(np.concatenate([rows["src"], rows["tgt"]]))
            number = self.names.index(split.name)
            chosen.append(_Chosen(number, np.sort(rows["position"]), _Hashes(rows["unit"]), sides))
        total = training = 0
        has_documents = False
        for rows in tables:
            decision = _decision(rows, chosen, low)
            total += len(rows)
            has_documents |= bool((rows["start"] != rows["position"]).any())
            training += int(np.count_nonzero(decision["split"] == _TRAINING))
            yield decision
        if total and not training:
            cause = (
                "it holds out whole documents; does --documents name the right boundary?"
                if has_documents
                else "each is held out, or shares a side with one that is"
            )
            raise InputError(f"--split leaves none of the {total:,} pairs for training: {cause}")

    def _check_size(self, split: HeldOut, found: int) -> None:
        if found < split.pairs:
            raise InputError(
                f"--split {split.name}={split.pairs} is larger than the corpus: of the kept pairs, "
                f"only {found:,} are distinct and in no other held-out set"
            )

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        _mark(batch, decision)
        is_kept, names = decision["split"] != _NOTHING, np.array(self.names, object)
        batch.take(is_kept).record("split", decision["split"][is_kept].astype(np.int64))
        for side in SIDES:
            shared = decision[side]
            yield Verdict("held_out_overlap", shared > 0, side, detail={"split": names[shared]})
        yield Verdict("held_out_overlap", ~is_kept)

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        kept = {number: count for number, _, count in tally.histogram("split").bins()}
        return {"splits": {name: kept.get(number, 0) for number, name in enumerate(self.names)}}


class SplitForVocabulary(Split):
    """Only marks what a vocabulary must not learn from. The real split follows the checks that
    need the vocabulary, and may have to reach a little further to make up its counts."""

    advice: ClassVar = {}

    def __post_init__(self) -> None:
        self.held_out = [own._replace(pairs=own.pairs + own.pairs // 4) for own in self.held_out]

    def _check_size(self, split: HeldOut, found: int) -> None:
        pass

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        _mark(batch, decision)
        return iter(())

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        return {}


def _mark(batch: Batch, decision: Array) -> None:
    splits = batch.ledger.marks.setdefault("split", np.zeros(len(batch.ledger), np.int8))
    splits[batch.rows] = decision["split"]


def _as_read(read: Lines, now: Lines, fingerprints: Array) -> Array:
    changed = (read.index != now.index) | (read.sizes != now.sizes)
    fingerprints = fingerprints.copy()
    fingerprints[changed] = loose_fingerprints(read.take(changed))[:, 0]
    return fingerprints


def _free(rows: Array, chosen: list[_Chosen]) -> Array:
    """The rows that have nothing in common with an earlier held-out set."""
    for own in chosen:
        is_taken = own.units.has(rows["unit"]) | own.sides.has(rows["src"])
        rows = rows[~(is_taken | own.sides.has(rows["tgt"]))]
    return rows


def _without_copies(rows: Array, ranks: Array) -> Array:
    """Rows in order of rank, and of each unit only the copy that comes first."""
    rows = rows[np.lexsort((rows["position"], ranks))]
    _, first, unit = np.unique(rows["unit"], return_index=True, return_inverse=True)
    distinct: Array = rows[rows["start"] == rows["start"][first][unit]]
    return distinct


def _by_share(tables: Iterable[Array], chosen: list[_Chosen], low: int, high: int) -> Array:
    inside = (rows[(rows["unit"] >= low) & (rows["unit"] < high)] for rows in tables)
    rows = np.concatenate([_free(own, chosen) for own in inside])
    return _without_copies(rows, rows["unit"])


def _by_count(tables: Iterable[Array], chosen: list[_Chosen], split: HeldOut, low: int) -> Array:
    """The units of the lowest rank. Each split ranks them anew, so none pushes another along."""
    seed = xxh3_64_intdigest(split.name.encode())
    highest, held = np.uint64(2**64 - 1), list[Array]()

    def lowest() -> Array:
        nonlocal highest
        rows = np.concatenate(held)
        rows = _without_copies(rows, scramble(rows["unit"], seed))
        ranks = scramble(rows["unit"], seed)
        if len(rows) >= split.pairs:
            highest = ranks[split.pairs - 1]
        return rows[ranks <= highest]

    for rows in tables:
        is_wanted = (rows["unit"] >= low) & (scramble(rows["unit"], seed) <= highest)
        held.append(_free(rows[is_wanted], chosen))
        if sum(map(len, held[1:])) > max(split.pairs, len(held[0])):
            held = [lowest()]
    return lowest()


def _decision(rows: Array, chosen: list[_Chosen], lowest_in_training: int) -> Array:
    """Each row's split; and for one that is dropped, the split that has its source or target."""
    split = np.where(rows["unit"] < lowest_in_training, _NOTHING, _TRAINING).astype(np.int8)
    shared = {side: np.zeros(len(rows), np.int8) for side in SIDES}
    for own in reversed(chosen):
        split[own.units.has(rows["unit"])] = _NOTHING
        for side in SIDES:
            is_shared = own.sides.has(rows[side])
            shared[side][is_shared], split[is_shared] = own.number, _NOTHING
    positions = np.ascontiguousarray(rows["position"])
    for own in chosen if len(rows) else ():
        start, stop = own.positions.searchsorted([positions[0], positions[-1] + 1])
        at = positions.searchsorted(own.positions[start:stop])
        split[at], shared["src"][at], shared["tgt"][at] = own.number, 0, 0
    return table(positions, split=split, src=shared["src"], tgt=shared["tgt"])
