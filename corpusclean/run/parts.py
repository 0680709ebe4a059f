"""The unit of work: some batches that are yet to be loaded, and what is yet to be done to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from corpusclean.batch import Batch
from corpusclean.inputs.ranges import Range
from corpusclean.run.disk import Parked
from corpusclean.run.executors.base import Held

Action = Callable[[Batch], Batch]


class Part(NamedTuple):
    """Steps pile up here, and run together in the worker that next needs the batches."""

    source: Range | Held[list[Batch]] | Parked
    start: int  # how many rows come before it
    size: int
    steps: tuple[Action, ...] = ()

    def then(self, step: Action) -> Part:
        return self._replace(steps=(*self.steps, step))

    def kept_in(self, place: Held[list[Batch]] | Parked) -> Part:
        """The part, once its steps have run."""
        return Part(place, self.start, self.size)

    def drop(self) -> None:
        if isinstance(self.source, Held):
            self.source.take()

    def batches(self) -> Iterator[Batch]:
        source = self.source
        if isinstance(source, Held):
            loaded = iter(source.take())
        else:
            loaded = iter(source.get()) if isinstance(source, Parked) else source.batches()
        for batch in loaded:
            for step in self.steps:
                batch = step(batch)
            yield batch


def park(part: Part, place: Parked) -> Part:
    return part.kept_in(place.put(list(part.batches())))
