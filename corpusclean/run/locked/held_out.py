"""Gathers the held-out pairs in the middle of a run, so that training can be kept clear of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.leaks.index import other_turns
from corpusclean.outputs.lock import HeldOutPair, changed
from corpusclean.outputs.splits import Per
from corpusclean.run.driver import Driver
from corpusclean.run.engine import Engine, Traced
from corpusclean.run.parts import Part
from corpusclean.run.prepared import Prepared
from corpusclean.run.writing.rendering import Routing
from corpusclean.stage import Filter, Phase
from corpusclean.stages.filters.held_out_overlap import HeldOutOverlap
from corpusclean.stages.selectors.split import Split, identities
from corpusclean.text.lines import Array


class _Gathered(NamedTuple):
    pairs: list[HeldOutPair]  # with no line yet
    keys: list[Array]  # by which they are put in order; a row for each direction
    drawn: Counter[tuple[str, int]]  # the pairs by group and split, training too


@dataclass
class HeldOutGatherer:
    driver: Driver
    routing: Routing
    files: Sequence[tuple[str, str]]
    """For each held-out set, where its sides are written."""
    pairs: Sequence[HeldOutPair] = ()

    def __call__(self, parts: Iterable[Part]) -> Iterable[Part]:
        plan = self.driver.plan
        if plan.lock.files:
            self.pairs = plan.lock.pairs
            for prepared in self.driver.prepared:
                _check_safe(self.pairs, prepared, self.driver.prepared)
        else:
            parts = self.driver.spilled(parts)
            self.pairs = self._gathered(parts)
        overlap = HeldOutOverlap()
        names = [split.name for split in plan.output.held_out]
        overlap.hold_out(self.pairs, dict(zip(names, self.files, strict=True)))
        for prepared in self.driver.prepared:
            prepared.provide(overlap)
        return parts

    def _gathered(self, parts: Sequence[Part]) -> list[HeldOutPair]:
        driver = self.driver
        split = next(s for s in driver.plan.stages if isinstance(s, Split) and not s.is_preliminary)
        forms = {prepared.corpus.name: prepared.forms() for prepared in driver.prepared}
        driver.executor.share(wanted := (split, forms, self.routing))
        pairs, keys, drawn = list[HeldOutPair](), list[Array](), Counter[tuple[str, int]]()
        for found in driver.executor.map(_gather, ((part, wanted) for part in parts)):
            pairs += found.pairs
            keys += found.keys
            drawn.update(found.drawn)
        if driver.plan.lock.split:
            _check_all_found(driver.plan.lock.pairs, pairs)
        else:
            _check_sizes(split, drawn)
        if not pairs:
            return []
        names, all_keys = np.array([pair.split for pair in pairs]), np.concatenate(keys, axis=1)
        placed = []
        for name, targets in zip(split.names[1:], self.routing.splits[1:], strict=True):
            at = np.flatnonzero(names == name)
            lines = self.routing.lines(all_keys[:, at].ravel(), targets)[: len(at)]
            in_set = [pairs[row]._replace(line=line) for row, line in zip(at, lines, strict=True)]
            placed += sorted(in_set, key=lambda pair: pair.line)
        return placed


def _gather(part: Part, wanted: tuple[Split, dict[str | None, Engine], Routing]) -> _Gathered:
    (split, forms, routing), found = wanted, _Gathered([], [], Counter())
    for batch in part.batches():
        ledger = batch.ledger
        if ledger.corpus not in split.train_only:
            found.drawn.update(_drawn(batch, split.per))
        if not len(held := batch.take(ledger.marks["split"][batch.rows] > 0)):
            continue
        as_read = Batch(ledger.src.take(held.rows), ledger.tgt.take(held.rows), held.rows, ledger)
        others = [
            [text for text in read if text and text not in now] + turns
            for read, now, turns in zip(as_read, held, other_turns(held), strict=True)
        ]
        columns = ledger.marks["split"][held.rows], identities(as_read).tolist(), held, others
        for number, identity, sides, more, formed in zip(
            *columns, forms[ledger.corpus].judge(held), strict=True
        ):
            name, written = split.names[number], () if formed == sides else formed
            found.pairs.append(HeldOutPair(name, 0, ledger.corpus, identity, *sides, more, written))
        copies = np.arange(routing.directions, dtype=np.uint64)[:, np.newaxis]
        found.keys.append(routing.keys(held, is_training=False).of(slice(None), copies))
    return found


def _drawn(batch: Batch, per: Per | None) -> Counter[tuple[str, int]]:
    """A pair that was drawn counts, even if its document has been dropped since."""
    ledger = batch.ledger
    splits, languages = ledger.marks["split"], ledger.marks.get("language_pair")
    is_counted = ledger.kept() | (splits > 0)
    groups = {(ledger.corpus or "") if per == "corpus" else "": is_counted}
    if per == "language_pair" and languages is not None:
        marks = np.unique(languages[is_counted]).tolist()
        groups = {ledger.language_pairs[mark]: is_counted & (languages == mark) for mark in marks}
    counts = ((group, np.bincount(splits[rows]).tolist()) for group, rows in groups.items())
    return Counter({(group, at): n for group, found in counts for at, n in enumerate(found)})


def _check_sizes(split: Split, drawn: Counter[tuple[str, int]]) -> None:
    for group in sorted({group for group, _ in +drawn}):
        for number, held_out in enumerate(split.held_out, 1):
            if (found := drawn[group, number]) < held_out.pairs:
                whole = (
                    f"the {(split.per or '').replace('_', ' ')} {group}" if group else "the corpus"
                )
                raise InputError(
                    f"--split {held_out.name}={held_out.pairs} is larger than {whole}: of its kept "
                    f"pairs, only {found:,} are distinct and in no other held-out set"
                    + "; hold out fewer, or give its corpora train_only = true"
                    * bool(group)
                )


def _check_all_found(wanted: Sequence[HeldOutPair], found: Sequence[HeldOutPair]) -> None:
    if len(found) < len(wanted):
        known = {key for pair in found for key in (pair.identity, pair.tgt)}
        first = next((p for p in wanted if known.isdisjoint((p.identity, p.tgt))), wanted[0])
        raise SettingsError(
            f"{len(wanted) - len(found):,} of the lock's pairs are in no corpus, such as line "
            f"{first.line} of the set {first.split}; list their corpus again, with weight = 0 if "
            "it is not to be trained on, or draw the sets anew with --overwrite"
        )


def _check_safe(
    pairs: Sequence[HeldOutPair], prepared: Prepared, corpora: Sequence[Prepared]
) -> None:
    """Stop if today's trainer would crash on a pair that an earlier build held out."""
    names = {other.corpus.name for other in corpora}
    if prepared is corpora[0]:  # which also answers for the corpora that have gone
        pairs = [p for p in pairs if p.corpus == prepared.corpus.name or p.corpus not in names]
    else:
        pairs = [pair for pair in pairs if pair.corpus == prepared.corpus.name]
    batch = Batch.of_pairs((pair.as_written or (pair.src, pair.tgt)) for pair in pairs)  # type: ignore[misc]
    steps = (step for step in prepared.steps if step.stage.phase == Phase.AS_WRITTEN)
    traced: list[Traced] = []
    Engine(tuple(steps), is_one_sided=prepared.corpus.options.mono).trace(batch, traced)
    for stage, _, _, _, verdicts in traced:
        assert isinstance(stage, Filter)
        for verdict in verdicts:
            for row in np.flatnonzero(stage.crashes(verdict))[:1].tolist():
                where = f"line {pairs[row].line} of the held-out set {pairs[row].split}"
                raise changed(f"the trainer would now crash on {where} ({verdict.reason})")
