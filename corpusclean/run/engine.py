"""Takes one batch through some stages. An engine holds no state, so any process can run it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import CorpusCleanError, InputError, StageError
from corpusclean.ledger import SIDE_CODES, SIDES, Change, Findings, Side
from corpusclean.stage import Filter, Fixer, Form, Locate, Phase, Selector, Stage, Verdict
from corpusclean.stages.filters.validity import ControlChar, Empty, InvalidUtf8
from corpusclean.stages.fixers.simple import Whitespace
from corpusclean.text.lines import Array, Block, Ints, Lines
from corpusclean.text.turns import OTHER_TURNS


class Step(NamedTuple):
    """A prepared stage at its place in a pipeline."""

    stage: Stage
    scope: str = ""  # keeps its statistics apart from those of another stage of its kind
    by_language: Mapping[int, Stage] | None = None  # a copy for each language pair's mark

    def shares(self, batch: Batch) -> Iterator[tuple[Stage, Batch]]:
        """Each copy of the stage, with the pairs that are its to judge."""
        if self.by_language is None:
            yield self.stage, batch
        elif (marks := batch.mark("language_pair")) is not None:
            for mark in np.unique(marks).tolist():
                yield self.by_language[mark], batch.take(marks == mark)


_OPPOSITE: dict[Side, Side] = {"src": "tgt", "tgt": "src", "both": "both"}
GUARDS = tuple(map(Step, (InvalidUtf8(), Whitespace(), ControlChar(), Empty())))
"""What makes text safe to write. The first alone makes it safe to decode."""


def guarded(steps: Sequence[Step], is_raw: bool = True) -> tuple[Step, ...]:
    """The steps, with the guards before them and again after each fixer.

    A repeated guard costs little: it scans only the lines that were rewritten since.
    """
    done: list[Step] = []
    if is_raw:
        raw = next((i for i, step in enumerate(steps) if step.stage.phase != Phase.RAW), len(steps))
        done, steps = [*GUARDS[: bool(raw)], *steps[:raw], *GUARDS], steps[raw:]
    for step in steps:
        is_formed = any(isinstance(earlier.stage, Form) for earlier in done)
        done += [step, *GUARDS] if isinstance(step.stage, Fixer) and not is_formed else [step]
    return tuple(done)


class Traced(NamedTuple):
    """What one stage makes of some pairs."""

    stage: Stage
    scope: str
    before: Batch
    after: Batch
    verdicts: list[Verdict]  # with an item for each pair of `before`


@dataclass(frozen=True)
class Engine:
    steps: tuple[Step, ...]
    forms: tuple[Step, ...] = ()  # what the stages of the phase AS_WRITTEN look through
    is_one_sided: bool = False
    backward_forms: tuple[Step, ...] | None = None
    """If pairs are written both ways, those stages also look through these, the other way round."""

    def judge(self, batch: Batch) -> Batch:
        """The pairs that pass every step, fixed. The ledger says what became of the others."""
        return self._run(batch, None)

    def trace(self, batch: Batch, traced: list[Traced]) -> Batch:
        """Like `judge`, but each step is exact and is noted, and only the guards reject."""
        return self._run(batch, traced)

    def _run(self, batch: Batch, traced: list[Traced] | None) -> Batch:
        batch, formed = batch.survivors(), None
        for step in self.steps:
            if not len(batch):
                break
            if not isinstance(step.stage, Filter):
                before, batch, formed = batch, self._rewritten(step, batch), None
                if traced is not None:
                    traced.append(Traced(step.stage, step.scope, before, batch, []))
                continue
            if step.stage.phase == Phase.AS_WRITTEN:
                formed = formed.survivors() if formed else self._formed(batch, self.forms)
                has_rejected = self._filter(step, formed, traced)
                if self.backward_forms is not None and len(
                    backward := batch.survivors().reversed()
                ):
                    backward = self._formed(backward, self.backward_forms)
                    has_rejected |= self._filter(step, backward, traced, is_backward=True)
            else:
                has_rejected = self._filter(step, batch, traced)
            if has_rejected:
                batch = batch.survivors()
        return batch

    def _filter(
        self, step: Step, batch: Batch, traced: list[Traced] | None, is_backward: bool = False
    ) -> bool:
        """Whether the step rejected anything."""
        has_rejected = False
        for stage, share in step.shares(batch):
            assert isinstance(stage, Filter)
            with _running(stage, step.scope, share):
                found = stage.check(share) if traced is None else stage.measure(share)
                verdicts = [v for v in found if not self.is_one_sided or v.side != "tgt"]
                if traced is not None:
                    traced.append(Traced(stage, step.scope, share, share, verdicts))
                if is_backward:  # a rejection shows the pair as it was read
                    verdicts = [replace(v, side=_OPPOSITE[v.side]) for v in verdicts]
                if traced is None or not step.scope:
                    has_rejected |= _reject(share, verdicts)
        return has_rejected

    def _formed(self, batch: Batch, forms: Sequence[Step]) -> Batch:
        for form in forms:
            batch = self._rewritten(form, batch)
        return batch

    def _rewritten(self, step: Step, batch: Batch) -> Batch:
        results = []
        for stage, share in step.shares(batch):
            with _running(stage, step.scope, share):
                result = (
                    _shaped(stage, share) if isinstance(stage, Form) else self._fixed(stage, share)
                )
            results.append(
                result.with_text(result.src, result.src) if self.is_one_sided else result
            )
        return results[0] if len(results) == 1 else _joined(batch, results)

    def _fixed(self, fixer: Stage, batch: Batch) -> Batch:
        assert isinstance(fixer, Fixer)
        sides = (
            (fixer.fix(batch.src, "src"), batch.tgt)
            if self.is_one_sided
            else fixer.fix_pairs(batch)
        )
        for side, before, after in zip(SIDES, batch.sides, sides, strict=True):
            if after is before:
                continue
            if len(after) != len(before):
                raise ValueError("a fixer must return as many lines as it is given")
            at = np.flatnonzero(after.index != before.index)
            change = Change(fixer.name, side, batch.rows[at], before.take(at), after.take(at))
            batch.ledger.note_change(change)
        return batch.with_text(*sides)


@dataclass(frozen=True)
class BothWays(Engine):
    """Gives the kept pairs their last form, and the ledger the same from target to source."""

    backward: Engine = field(kw_only=True)

    def judge(self, batch: Batch) -> Batch:
        if (turns := batch.field(OTHER_TURNS)) is not None and turns.sizes.any():
            line = batch.line_numbers[turns.sizes.argmax()]
            raise InputError(
                f"--both-directions cannot turn round line {line}, a chat of many turns"
            )
        backward, forward = self.backward.judge(batch.reversed()), super().judge(batch)
        forward.ledger.backward = backward.survivors()
        return forward.survivors()


def _shaped(form: Form, batch: Batch) -> Batch:
    """Writers tell new text from old by its place, so it goes in as a replacement."""
    sides = (
        old if new is old else old.replace(np.arange(len(old)), new.toblock())
        for old, new in zip(batch.sides, form.shape(batch).sides, strict=True)
    )
    return batch.with_text(*sides)


def _joined(batch: Batch, shares: list[Batch]) -> Batch:
    """The batch, with the text that its shares now have."""
    sides = []
    for side, lines in enumerate(batch.sides):
        places, texts = [], list[Lines]()
        for share in shares:
            at = batch.rows.searchsorted(share.rows)
            changed = share.sides[side].index != lines.index[at]
            places.append(at[changed])
            texts.append(share.sides[side].take(changed))
        if data := b"".join(changed.tobytes() for changed in texts):
            lines = lines.replace(np.concatenate(places), Block(data))
        sides.append(lines)
    return batch.with_text(*sides)


def apply_decision(
    selector: Selector, scope: str, batch: Batch, decision: Array, locate: Locate
) -> Batch:
    with _running(selector, scope, batch):
        _reject(batch, selector.apply(batch, decision, locate))
    return batch.survivors()


@contextmanager
def _running(stage: Stage, scope: str, batch: Batch) -> Iterator[None]:
    batch.ledger.scope = scope
    try:
        yield
    except (CorpusCleanError, MemoryError):
        raise
    except Exception as error:
        lines = batch.line_numbers.tolist() or [batch.ledger.first_line]
        raise StageError(
            f"the stage {stage.name} failed within lines {lines[0]} to {lines[-1]}: "
            f"{type(error).__name__}: {error}"
        ) from error


def _reject(batch: Batch, verdicts: Iterable[Verdict]) -> bool:
    """Enter each pair's first failure in the ledger. Returns whether there was any."""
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
    return bool(found)
