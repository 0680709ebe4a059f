"""The best-scored part of a corpus."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.parameters import REQUIRED, param
from corpusclean.stage import Locate, Quota, Selector, Verdict, table
from corpusclean.stages.filters.ratio import word_equivalents
from corpusclean.text.lines import Array, Ints

_AMOUNT = re.compile(r"([0-9][0-9_]{0,17}(?<!_))( ?words)?|([0-9]{0,3}\.?[0-9]{1,9}) ?%")
_DIGIT_BITS = 11
_SIGN = np.uint64(1 << 63)


@dataclass
class KeepBest(Selector):
    """Keeps the best-scored pairs of each language pair, in their order. Ties go to the earlier."""

    amount: int | str = param(
        REQUIRED,
        "Keep this many of the best-scored pairs, this share of them, or this many target words.",
        flag="--keep-best",
        metavar="N|P%|Nwords",
    )

    advice: ClassVar = {"not_best": ""}

    def __post_init__(self) -> None:
        from fractions import Fraction  # which is slow to load

        super().__post_init__()
        found = _AMOUNT.fullmatch(str(self.amount).strip())
        size = found and Fraction(re.sub("_", "", found[1] or found[3]))
        if not found or not size or (found[3] and size > 100):
            raise SettingsError(
                "amount (--keep-best) must be a number of pairs, a share or a number of words, "
                f"such as 500000, 30% or 2000000words; not {self.amount!r}"
            )
        self._size, self._is_words, self._is_share = size, bool(found[2]), bool(found[3])

    @property
    def needs_score(self) -> bool:
        return True

    @property
    def quota(self) -> Quota:
        return Quota(float(self._size / 100 if self._is_share else self._size), self._is_share)

    def collect(self, batch: Batch) -> Array:
        group = batch.mark("language_pair")
        cost = word_equivalents(batch.tgt).round() if self._is_words else np.ones(len(batch))
        return table(
            batch.positions,
            rank=_ranks(batch.published("score")),
            cost=cost.astype(np.int64),
            group=np.zeros(len(batch), np.uint64) if group is None else group,
        )

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        groups = np.zeros(0, np.uint64)
        for rows in tables:
            groups = np.union1d(groups, rows["group"])
        borders, budgets = self._borders(tables, groups)
        for rows in tables:
            group = groups.searchsorted(rows["group"])
            is_kept = rows["rank"] < borders[group]
            tied = np.flatnonzero(rows["rank"] == borders[group])
            for number in np.unique(group[tied]).tolist():
                in_group = tied[group[tied] == number]
                spent = np.cumsum(rows["cost"][in_group])
                is_kept[in_group] = spent <= budgets[number]
                budgets[number] -= spent[-1]
            yield table(rows["position"], is_kept=is_kept, border=_scores(borders)[group])

    def _borders(self, tables: Iterable[Array], groups: Array) -> tuple[Array, Ints]:
        """By group: the rank at which the budget runs out, and what is left of it there.

        Each pass finds some more bits of it in a histogram, so no score stays in memory.
        """
        borders, budgets = np.zeros(len(groups), np.uint64), None
        each, digits = np.arange(len(groups)), 1 << _DIGIT_BITS
        for shift in map(np.uint64, range(55, -1, -_DIGIT_BITS)):
            costs = np.zeros(len(groups) * digits, np.int64)
            for rows in tables:
                group = groups.searchsorted(rows["group"])
                digit = (rows["rank"] ^ borders[group]) >> shift
                at = np.flatnonzero(digit < digits)
                np.add.at(costs, group[at] * digits + digit[at].view(np.int64), rows["cost"][at])
            up_to = costs.reshape(-1, digits).cumsum(axis=1)
            if budgets is None:
                budgets = np.array(list(map(self._budget, up_to[:, -1].tolist())), np.int64)
            # A budget that covers everything ends at the last pair.
            found = (up_to < np.minimum(budgets, up_to[:, -1])[:, np.newaxis]).sum(axis=1)
            budgets -= up_to[each, found] - costs[each * digits + found]
            borders |= found.astype(np.uint64) << shift
        assert budgets is not None
        return borders, budgets

    def _budget(self, total: int) -> int:
        return max(1, int(self._size * total / 100 if self._is_share else self._size))

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        score = batch.published("score")
        yield Verdict("not_best", ~decision["is_kept"], "both", score, decision["border"])


def _ranks(scores: Array) -> Array:
    """Whole numbers that are lowest for the highest scores."""
    bits = (scores + 0.0).view(np.uint64)  # adding makes minus zero plain zero
    return np.where(bits & _SIGN, bits, ~bits ^ _SIGN)


def _scores(ranks: Array) -> Array:
    return np.where(ranks & _SIGN, ranks, ~ranks ^ _SIGN).view(np.float64)
