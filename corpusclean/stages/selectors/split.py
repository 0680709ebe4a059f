"""Which pairs are held out: drawn by a hash of their text, or as an earlier build drew them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from corpusclean.batch import Batch, pair_hashes, scramble
from corpusclean.errors import SettingsError
from corpusclean.ledger import Finding
from corpusclean.outputs.lock import Lock, changed
from corpusclean.outputs.splits import TRAIN, HeldOut, Per
from corpusclean.report.tally import Tally
from corpusclean.stage import Locate, Remarks, Selector, Verdict, table
from corpusclean.text.fingerprints import loose_fingerprints
from corpusclean.text.lines import Array, Lines, Mask
from corpusclean.text.scans import invalid_lines

_HOLE = -1
_FILTER_BITS = 20
_HIGHEST = np.uint64(2**64 - 1)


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


@dataclass
class Split(Selector):
    """Marks the pairs of the held-out sets. No two of those share a side.

    What moves together is a unit: a document if there are any, else a pair with all its copies.
    """

    held_out: Sequence[HeldOut]
    seed: int = 0
    per: Per | None = None
    train_only: Collection[str | None] = ()

    def settings(self) -> dict[str, Any]:
        sizes = {split.name: split.size for split in self.held_out}
        return {
            "held_out": sizes,
            "seed": self.seed,
            "per": self.per,
            "train_only": self.train_only,
        }

    @property
    def names(self) -> list[str]:
        return [TRAIN, *(split.name for split in self.held_out)]

    def collect(self, batch: Batch) -> Array:
        if batch.ledger.corpus in self.train_only:
            batch = batch.take(batch.rows[:0])
        src, tgt = (loose_fingerprints(lines)[:, 0] for lines in batch.sides)
        unit = batch.mark("document_hash")
        if unit is None:
            # By the text as it was read, so that no choice of fixers moves a pair.
            ledger = batch.ledger
            unit = pair_hashes(
                _as_read(ledger.src.take(batch.rows), batch.src, src),
                _as_read(ledger.tgt.take(batch.rows), batch.tgt, tgt),
            )
        start = batch.mark("document_start")
        columns = {"start": batch.positions if start is None else start, "src": src, "tgt": tgt}
        return table(
            batch.positions, unit=scramble(unit, self.seed), group=self._groups(batch), **columns
        )

    def _groups(self, batch: Batch) -> Array:
        if self.per == "language_pair" and (marks := batch.mark("language_pair")) is not None:
            return marks
        name = ascii(batch.ledger.corpus).encode()
        return np.full(len(batch), xxh3_64_intdigest(name) * (self.per == "corpus"), np.uint64)

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        taken: list[tuple[_Hashes, _Hashes]] = []  # the units and the sides of each set so far
        chosen, begun, low = [], [], 0
        # Shares go first, as they must not depend on what else the corpus holds; and of two that
        # overlap, the test set is the one to stay whole.
        for split in sorted(self.held_out, key=lambda s: (not s.share, s.name != "test", s.name)):
            if split.share:
                high = low + int(split.share * 2**64)
                rows, low = _by_share(tables, taken, low, high), high
            else:
                rows = _by_count(tables, taken, split, low)
            sides = np.concatenate([rows["src"], rows["tgt"]])
            taken.append((_Hashes(rows["unit"]), _Hashes(sides)))
            number = np.full(len(rows), self.names.index(split.name), np.int8)
            chosen.append(table(rows["position"], split=number))
            begun.append(rows["start"])
        starts = _Hashes(scramble(np.concatenate(begun)))
        for rows, decision in zip(tables, _for_each(tables, np.concatenate(chosen)), strict=True):
            # What another set has taken from a held-out document is a hole in it.
            holes = rows["position"][starts.has(scramble(rows["start"]))]
            holes = np.setdiff1d(holes, decision["position"], assume_unique=True)
            rest = table(holes, split=np.full(len(holes), _HOLE, np.int8))
            yield np.sort(np.concatenate([decision, rest]), order="position")

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        _mark(batch, decision)
        if not self.is_preliminary:
            yield Verdict("held_out_overlap", batch.ledger.marks["split"][batch.rows] == _HOLE)

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        kept = {number: count for number, _, count in tally.histogram("split").bins()}
        return {"splits": {name: kept.get(number, 0) for number, name in enumerate(self.names)}}


class SplitForVocabulary(Split):
    """Marks what a vocabulary must not learn from. The real split follows the checks that need
    the vocabulary, and may have to reach a little further to make up its counts."""

    is_preliminary = True

    def __post_init__(self) -> None:
        self.held_out = [s._replace(pairs=s.pairs + s.pairs // 4) for s in self.held_out]


@dataclass
class KeptSplit(Split):
    """Finds the pairs that an earlier build held out. While its files stay, so do they all."""

    name = "split"
    lock: Lock = field(default_factory=Lock)

    def __post_init__(self) -> None:
        self._identities = np.array([pair.identity for pair in self.lock.pairs], np.uint64)
        self._splits = np.array([self.names.index(pair.split) for pair in self.lock.pairs], np.int8)
        self._known = _Hashes(self._identities)
        self._texts = _Hashes(_text_hashes((pair.src, pair.tgt) for pair in self.lock.pairs))
        self.lock = self.lock._replace(pairs=())  # which workers have no use for

    def collect(self, batch: Batch) -> Array:
        ledger, known = batch.ledger, self._known
        is_text = ~(ledger.src.measure(invalid_lines) | ledger.tgt.measure(invalid_lines))
        rows = np.flatnonzero(is_text & ~ledger.passed_over())
        as_read = Batch(ledger.src.take(rows), ledger.tgt.take(rows), rows, ledger)
        found, turned = np.zeros((2, len(ledger)), np.uint64)
        found[rows], turned[rows] = _both_identities(as_read, in_document=not self.lock.is_adopted)
        if self.lock.is_adopted:
            fixed = identities(batch, in_document=False)
            found[batch.rows] = np.where(known.has(fixed), fixed, found[batch.rows])
        is_turned = known.has(turned) & ~known.has(found)
        found[is_turned] = turned[is_turned]
        rows = rows[known.has(found[rows])]
        rank = ledger.rejected()[rows] + np.int8(2 * (ledger.corpus in self.train_only))
        return table(rows + ledger.start, identity=found[rows], rank=rank, turned=is_turned[rows])

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        rows = np.concatenate(list(tables))
        self._check_direction(rows)
        rows = rows[~rows["turned"]]
        # Of copies, those are taken that a fresh draw would take: the first that were kept.
        rows = rows[np.lexsort((rows["position"], rows["rank"], rows["identity"]))]
        order = self._identities.argsort(stable=True)
        known, found = self._identities[order], rows["identity"]
        at = known.searchsorted(found) + np.arange(len(rows)) - found.searchsorted(found)
        is_taken = at < known.searchsorted(found, "right")
        chosen = table(rows["position"][is_taken], split=self._splits[order[at[is_taken]]])
        return _for_each(tables, chosen)

    def _check_direction(self, rows: Array) -> None:
        only_turned = np.setdiff1d(rows["identity"], rows["identity"][~rows["turned"]])
        is_harmless = self.lock.files and self.lock.split and self.lock.split.get("both_directions")
        if 2 * len(only_turned) > len(self._identities) and not is_harmless:
            raise changed("the source and the target have changed places")

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        ledger = batch.ledger
        rows = decision["position"] - ledger.start
        if self.is_preliminary:
            return super().apply(batch, decision, locate)
        if not self.lock.files:  # the sets are written anew, so all their pairs must pass
            for row in rows[ledger.rejected()[rows]][:1].tolist():
                raise _lost(ledger.findings_by_row()[row], ledger.src.take(np.array([row])))
            return super().apply(batch, decision, locate)
        if ledger.corpus in self.train_only:
            batch.count("held_out", {"train_only": len(rows)})
        if len(rows) and not self.lock.is_adopted:  # whose text may have a prompt
            is_same = self._texts.has(_text_hashes(batch.take(np.isin(batch.rows, rows))))
            batch.count("held_out", {"changed": int(np.count_nonzero(~is_same))})
        if ledger.rejected()[rows].any():
            findings = ledger.findings_by_row()
            batch.count(
                "staying", Counter(findings[r].reason for r in rows.tolist() if r in findings)
            )
            ledger.restore(rows)
        _mark(batch, decision)
        return iter(())

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        staying, held_out = tally.counter("staying"), tally.counter("held_out")
        # Which of two equal pairs is the duplicate says nothing against either.
        counts = {reason: staying[reason] for reason in sorted(set(+staying) - {"duplicate"})}
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in counts.items())
        for which, count, detail in (
            ("today's limits would reject", sum(counts.values()), f" ({reasons})"),
            ("today's fixers would write differently", held_out["changed"], ""),
            ("came from a corpus that is now train_only", held_out["train_only"], ""),
        ):
            if count:
                remarks.warn(
                    f"held-out pairs that {which}: {count:,}{detail}; they stay, so that scores "
                    "can be compared"
                )
        return super().summarize(tally, remarks)


class KeptSplitForVocabulary(KeptSplit):
    is_preliminary = True


def identities(pairs: Batch, in_document: bool = True) -> Array:
    """What a later build knows a pair by: its text, loosely, and that of its document."""
    return _both_identities(pairs, in_document)[0]


def _both_identities(pairs: Batch, in_document: bool) -> tuple[Array, Array]:
    """As the pairs are, and turned round."""
    src, tgt = (loose_fingerprints(lines)[:, 0] for lines in pairs.sides)
    document = pairs.mark("document_hash") if in_document else None
    mark = np.uint64(0) if document is None else document
    return pair_hashes(src, tgt) ^ mark, pair_hashes(tgt, src) ^ mark


def _lost(finding: Finding, src: Lines) -> SettingsError:
    figures = "" if finding.limit is None else f" ({finding.value}, limit {finding.limit})"
    return SettingsError(
        f"the lock holds out {src.texts[0][:60]!r}, which is now rejected as {finding.reason}"
        f"{figures}; let it through, or draw the sets anew with --overwrite"
    )


def _text_hashes(pairs: Iterable[tuple[str, str]]) -> Array:
    return np.array([xxh3_64_intdigest(ascii(pair).encode()) for pair in pairs], np.uint64)


def _mark(batch: Batch, decision: Array) -> None:
    """Give every row its split, and count those that are still in."""
    ledger = batch.ledger
    ledger.marks["split"] = splits = np.zeros(len(ledger), np.int8)
    splits[decision["position"] - ledger.start] = decision["split"]
    rows = np.flatnonzero(ledger.kept() & (splits != _HOLE))
    Batch(ledger.src, ledger.tgt, rows, ledger).record("split", splits[rows].astype(np.int64))


def _for_each(tables: Iterable[Array], chosen: Array) -> Iterator[Array]:
    """For each table, those of the chosen rows that it has."""
    chosen = chosen[chosen["position"].argsort()]
    positions = np.ascontiguousarray(chosen["position"])
    for rows in tables:
        span = (rows["position"][0], rows["position"][-1] + 1) if len(rows) else (0, 0)
        yield chosen[slice(*positions.searchsorted(span))]


def _as_read(read: Lines, now: Lines, fingerprints: Array) -> Array:
    changed = (read.index != now.index) | (read.sizes != now.sizes)
    fingerprints = fingerprints.copy()
    fingerprints[changed] = loose_fingerprints(read.take(changed))[:, 0]
    return fingerprints


def _free(rows: Array, taken: list[tuple[_Hashes, _Hashes]]) -> Array:
    """The rows that have nothing in common with an earlier held-out set."""
    for units, sides in taken:
        rows = rows[~(units.has(rows["unit"]) | sides.has(rows["src"]) | sides.has(rows["tgt"]))]
    return rows


def _without_copies(rows: Array, ranks: Array) -> Array:
    """Rows by group and then by rank, and of each unit only the copy that comes first."""
    rows = rows[np.lexsort((rows["position"], ranks, rows["group"]))]
    _, first, unit = np.unique(rows["unit"] ^ rows["group"], return_index=True, return_inverse=True)
    distinct: Array = rows[rows["start"] == rows["start"][first][unit]]
    return distinct


def _by_share(
    tables: Iterable[Array], taken: list[tuple[_Hashes, _Hashes]], low: int, high: int
) -> Array:
    inside = (rows[(rows["unit"] >= low) & (rows["unit"] < high)] for rows in tables)
    rows = np.concatenate([_free(some, taken) for some in inside])
    rows["group"] = 0  # a share is the same in every group
    return _without_copies(rows, rows["unit"])


def _by_count(
    tables: Iterable[Array], taken: list[tuple[_Hashes, _Hashes]], split: HeldOut, low: int
) -> Array:
    """Each group's units of the lowest rank. Each split ranks them anew, so none pushes another."""
    seed, candidates = xxh3_64_intdigest(split.name.encode()), list[Array]()
    full, highest = np.array([_HIGHEST]), np.array([_HIGHEST])  # the groups that have enough

    def may_be_in(rows: Array) -> Mask:
        at = full.searchsorted(rows["group"])
        may: Mask = (full[at] != rows["group"]) | (scramble(rows["unit"], seed) <= highest[at])
        return may

    def lowest() -> Array:
        nonlocal full, highest
        rows = np.concatenate(candidates)
        rows = _without_copies(rows, scramble(rows["unit"], seed))
        groups, starts, sizes = np.unique(rows["group"], return_index=True, return_counts=True)
        last = rows["unit"][starts[sizes >= split.pairs] + split.pairs - 1]
        full = np.append(groups[sizes >= split.pairs], _HIGHEST)
        highest = np.append(scramble(last, seed), _HIGHEST)
        return rows[may_be_in(rows)]

    for rows in tables:
        candidates.append(_free(rows[(rows["unit"] >= low) & may_be_in(rows)], taken))
        if sum(map(len, candidates[1:])) > max(split.pairs, len(candidates[0])):
            candidates = [lowest()]
    return lowest()
