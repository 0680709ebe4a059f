"""Takes one batch through the stages. An engine holds no state, so any process can run it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import CorpusCleanError, StageError
from corpusclean.ledger import SIDE_CODES, Findings
from corpusclean.stage import Filter, FirstOnly, Fixer, Phase, Stage, Verdict
from corpusclean.stages.filters.validity import ControlChar, Empty, InvalidUtf8
from corpusclean.stages.fixers.whitespace import Whitespace
from corpusclean.text.lines import Ints

GUARDS: tuple[Stage, ...] = (InvalidUtf8(), Whitespace(), ControlChar(), Empty())
"""What makes text safe to write. The first alone makes it safe to decode."""


def guarded(stages: Sequence[Stage]) -> tuple[Stage, ...]:
    """The stages, with the guards before them and again after each fixer.

    A repeated guard costs little: it scans only the lines that were rewritten since.
    """
    raw = next((i for i, stage in enumerate(stages) if stage.phase != Phase.RAW), len(stages))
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
    found: list[tuple[Ints, Findings]] = []
    is_new = np.ones(len(batch), np.bool_)
    for verdict in verdicts:
        failed = np.asarray(verdict.failed, np.bool_)
        if failed.shape != (len(batch),):
            raise ValueError(f"a verdict needs an item for each of the batch's {len(batch)} pairs")
        if not failed.any():
            continue
        for at, earlier in found:
            if earlier.reason == verdict.reason:
                other_side = failed[at] & (earlier.sides != SIDE_CODES.index(verdict.side))
                earlier.sides[other_side] = SIDE_CODES.index("both")
        at = np.flatnonzero(failed & is_new)
        is_new[at] = False
        found.append((at, verdict.findings(batch, at)))
    for _, findings in found:
        batch.ledger.reject(findings)
    return batch.take(is_new) if found else batch
