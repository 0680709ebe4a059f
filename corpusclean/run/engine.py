"""Takes one batch through the stages. An engine holds no state, so any process can run it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch, Finding
from corpusclean.errors import CorpusCleanError, StageError
from corpusclean.stage import Filter, FirstOnly, Fixer, Stage, Verdict
from corpusclean.stages.filters.validity import ControlChar, Empty, InvalidUtf8
from corpusclean.stages.fixers.whitespace import Whitespace
from corpusclean.text.lines import Ints

GUARDS: tuple[Stage, ...] = (InvalidUtf8(), Whitespace(), ControlChar(), Empty())
"""What makes text safe to write. The first alone makes it safe to decode."""


def guarded(stages: Sequence[Stage]) -> tuple[Stage, ...]:
    """The stages, with the guards before them and again after each fixer.

    A repeated guard costs little: it scans only the lines that were rewritten since.
    """
    raw = next((i for i, stage in enumerate(stages) if not stage.reads_raw_text), len(stages))
    steps = [GUARDS[0], *stages[:raw]] if raw else []
    steps += GUARDS
    for stage in stages[raw:]:
        steps += [stage, *GUARDS] if isinstance(stage, Fixer) else [stage]
    return tuple(steps)


@dataclass(frozen=True)
class Engine:
    steps: tuple[Stage, ...]

    def judge(self, batch: Batch) -> Batch:
        """The pairs that pass every step, fixed. The ledger says what became of the others."""
        batch = batch.survivors()
        for step in self.steps:
            if not len(batch):
                break
            try:
                batch = _apply(step, batch)
            except CorpusCleanError:
                raise
            except Exception as error:
                first, last = batch.rows[[0, -1]] + batch.ledger.first_line
                raise StageError(
                    f"the stage {step.name} failed within lines {first} to {last}: "
                    f"{type(error).__name__}: {error}"
                ) from error
        return batch


def _apply(step: Stage, batch: Batch) -> Batch:
    if isinstance(step, Filter):
        return _reject(batch, step.check(batch))
    if isinstance(step, FirstOnly):
        # Later stages go on to see these pairs. As they judge each pair alone, the runner gets the
        # same result by overruling them for the repeats.
        batch.ledger.keys.append((step.finding, batch.rows, step.keys(batch)))
        return batch
    assert isinstance(step, Fixer)
    src, tgt = step.fix(batch.src, "src"), step.fix(batch.tgt, "tgt")
    if src is batch.src and tgt is batch.tgt:
        return batch
    if not len(src) == len(tgt) == len(batch):
        raise ValueError("a fixer must return as many lines as it is given")
    changed = (src.index != batch.src.index) | (tgt.index != batch.tgt.index)
    batch.ledger.mark_fixed(step.name, batch.rows[changed])
    return batch.with_text(src, tgt)


def _reject(batch: Batch, verdicts: Iterable[Verdict]) -> Batch:
    found: dict[int, Finding] = {}
    for verdict in verdicts:
        failed = np.asarray(verdict.failed, np.bool_)
        if failed.shape != (len(batch),):
            raise ValueError(f"a verdict needs an item for each of the batch's {len(batch)} pairs")
        if not failed.any():
            continue
        positions = np.flatnonzero(failed)
        values, limits = (_picked(column, positions) for column in (verdict.value, verdict.limit))
        rows = batch.rows[positions].tolist()
        for position, row, value, limit in zip(positions, rows, values, limits, strict=True):
            if (earlier := found.get(row)) is None:
                detail = verdict.detail(int(position)) if verdict.detail else None
                found[row] = Finding(verdict.reason, verdict.side, value, limit, detail)
            elif earlier.reason == verdict.reason and earlier.side != verdict.side:
                found[row] = earlier._replace(side="both")
    if not found:
        return batch
    batch.ledger.findings.update(found)
    return batch.survivors()


def _picked(column: object, positions: Ints) -> list[float | None]:
    """Some items of a verdict's value or limit, as numbers that JSON can hold."""
    if column is None:
        return [None] * len(positions)
    array = np.asarray(column)
    array = array[positions] if array.ndim else np.full(len(positions), array)
    if array.dtype.kind == "f":
        array = np.where(np.isfinite(array), array.astype(np.float64).round(6), np.array(None))
    picked: list[float | None] = array.tolist()
    return picked
