"""The unit of work: some batches that are yet to be loaded, and what is yet to be done to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from corpusclean.batch import Batch
from corpusclean.inputs.ranges import Range
from corpusclean.run.executors.base import Held
from corpusclean.run.storage.spill import SpillFile

Action = Callable[[Batch], Batch]


class Part(NamedTuple):
    """Steps pile up here, and run together in the worker that next needs the batches."""

    source: Range | Held[list[Batch]] | SpillFile
    corpus: str | None
    start: int  # how many rows come before it
    size: int
    steps: tuple[Action, ...] = ()
    is_spilled: bool = False
    """Whether it is on disk with only cheap steps, such as a selector's decisions. It can then be
    gone through again and again, so its text need not be written a second time."""

    def then(self, step: Action, is_cheap: bool = False) -> Part:
        return self._replace(steps=(*self.steps, step), is_spilled=self.is_spilled and is_cheap)

    def kept_in(self, place: Held[list[Batch]] | SpillFile) -> Part:
        """The part, once its steps have run."""
        return self._replace(source=place, steps=(), is_spilled=isinstance(place, SpillFile))

    def drop(self) -> None:
        if isinstance(self.source, Held):
            self.source.take()

    def batches(self) -> Iterator[Batch]:
        source = self.source
        if isinstance(source, Range):
            loaded = source.batches()
        else:
            loaded = iter(source.take() if isinstance(source, Held) else source.load())
        for batch in loaded:
            for step in self.steps:
                batch = step(batch)
            yield batch


def spill(part: Part, file: SpillFile) -> Part:
    return part if part.is_spilled else part.kept_in(file.store(list(part.batches())))
