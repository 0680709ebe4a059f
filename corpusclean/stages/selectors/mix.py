"""How many times each training pair is written."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import Batch, grouped, scramble
from corpusclean.report.tally import Tally
from corpusclean.stage import Locate, Remarks, Selector, Verdict, table
from corpusclean.text.lines import Array, Ints

Cell = tuple[int, int]
"""A corpus's number and a language pair's mark. All the pairs of one cell have one weight."""

_SEED = 0x6D6978


@dataclass
class Mix(Selector):
    """Repeats or samples the training pairs. A document is taken whole, or not at all."""

    weights: Mapping[str | None, float]  # of every corpus
    temperature: float = 1
    directions: int = 1
    seed: int = 0

    advice: ClassVar = {"not_sampled": ""}

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"weights": list(self.weights.values())}

    def collect(self, batch: Batch) -> Array:
        training = training_rows(batch)
        language, unit = training.mark("language_pair"), training.mark("document")
        return table(
            training.positions,
            corpus=np.full(len(training), list(self.weights).index(batch.ledger.corpus), np.int32),
            language=np.zeros(len(training), np.uint64) if language is None else language,
            unit=training.positions.astype(np.uint64) if unit is None else unit,
        )

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        sizes, total = Counter[Cell](), 1
        for rows in tables:
            sizes.update({cell: len(at) for cell, at in _cells(rows)})
            total = int(rows["position"].max(initial=total - 1)) + 1
        weights = self._weights(sizes)
        # Unshuffled, all first copies come before all second ones. Their keys span the 64 bits.
        step = (2**64 - 1) // ((int(max(weights.values(), default=1)) + 1) * self.directions)
        seen, last = (
            Counter[Cell](),
            table(np.array([-1]), unit=np.zeros(1, "u8"), copies=np.array([0])),
        )
        for rows in tables:
            opens = rows["unit"] != np.append(last["unit"], rows["unit"][:-1])
            opens[:1] |= last["position"] < 0
            firsts = rows[opens]
            units = table(
                firsts["position"], unit=firsts["unit"], copies=np.zeros(len(firsts), int)
            )
            for cell, at in _cells(firsts):
                units["copies"][at] = self._copies(weights[cell], seen[cell] + np.arange(len(at)))
                seen[cell] += len(at)
            units = np.concatenate([last, units])
            last, of_row = units[-1:], units[np.cumsum(opens)]
            yield table(
                rows["position"],
                copies=of_row["copies"],
                order=of_row["position"].astype(np.uint64) * np.uint64(step // total),
                order_step=np.full(len(rows), step, np.uint64),
            )

    def _weights(self, sizes: Mapping[Cell, int]) -> dict[Cell, float]:
        """The temperature raises the smaller groups, so the largest keeps its weight."""
        given = list(self.weights.values())
        by_language = len({language for _, language in sizes}) > 1
        groups = dict.fromkeys((cell[by_language] for cell in sizes), 0.0)
        for cell, size in sorted(sizes.items()):
            groups[cell[by_language]] += size * given[cell[0]]
        largest, power = max(groups.values(), default=0), 1 - 1 / self.temperature
        factors = {
            group: (largest / size) ** power if size else 0 for group, size in groups.items()
        }
        return {cell: given[cell[0]] * factors[cell[by_language]] for cell in sizes}

    def _copies(self, weight: float, numbers: Ints) -> Ints:
        """For a cell's units by their numbers. The fraction is exact and yet not periodic, as one
        unit is drawn from each stretch of 1 / fraction."""
        whole, fraction = divmod(round(weight, 9), 1)
        if not fraction:
            return np.full(len(numbers), int(whole))
        stretch = np.floor(numbers * fraction + 1e-9)
        start, stop = (
            np.ceil((stretch + edge) / fraction - 1e-6).astype(np.int64) for edge in (0, 1)
        )
        drawn = (scramble(stretch, self.seed ^ _SEED) >> np.uint64(1)).view(np.int64)
        copies: Ints = int(whole) + (numbers == start + drawn % np.maximum(stop - start, 1))
        return copies

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        self._mark(batch, decision)
        training, copies = training_rows(batch), decision["copies"]
        ledger, marks = batch.ledger, training.mark("language_pair")
        for mark in [None] if marks is None else np.unique(marks).tolist():
            of_language = copies if mark is None else copies[marks == mark]
            names = ledger.corpus or "", "" if mark is None else ledger.language_pairs[mark]
            counts = {"pairs": len(of_language), "rows": int(of_language.sum())}
            batch.count("mix", {(*names, what): count for what, count in counts.items()})
        yield Verdict("not_sampled", ledger.marks["copies"][batch.rows] == 0)

    def _mark(self, batch: Batch, decision: Array) -> None:
        ledger = batch.ledger
        for name in "copies", "order", "order_step":
            ledger.marks[name] = np.ones(len(ledger), decision.dtype[name])
            ledger.marks[name][decision["position"] - ledger.start] = decision[name]

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        counts = +tally.counter("mix")
        by_language = len({language for _, language, _ in counts}) > 1
        pairs, rows = Counter[str](), Counter[str]()
        for (*names, kind), count in sorted(counts.items()):
            (pairs if kind == "pairs" else rows)[names[by_language] or "all"] += count
        shares = {
            name: {
                "pairs": count,
                "share_before": round(count / pairs.total(), 6),
                "share_after": round(rows[name] / (rows.total() or 1), 6),
                "repeats": round(rows[name] / count, 4),
            }
            for name, count in pairs.items()
        }
        return {"mix": shares}


class MixForVocabulary(Mix):
    """Marks the copies that the vocabulary's sample is to follow. The real mix comes last."""

    is_preliminary = True

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        self._mark(batch, decision)
        return iter(())


def training_rows(batch: Batch) -> Batch:
    splits = batch.mark("split")
    return batch if splits is None else batch.take(splits == 0)


def _cells(rows: Array) -> Iterator[tuple[Cell, Ints]]:
    """A table is all of one corpus."""
    for language, at in grouped(rows["language"]).items():
        yield (int(rows["corpus"][0]), language), at
