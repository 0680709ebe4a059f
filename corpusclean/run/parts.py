"""The unit of work: some batches that are yet to be loaded, and what is yet to be done to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from corpusclean.batch import Batch
from corpusclean.inputs.ranges import Range
from corpusclean.run.executors.base import InWorker
from corpusclean.run.storage.spill import SpillFile

Action = Callable[[Batch], Batch]


class Part(NamedTuple):
    """Actions pile up here, and run together in the worker that next needs the batches."""

    source: Range | InWorker[list[Batch]] | SpillFile
    corpus: str | None
    start: int  # how many rows come before it
    size: int
    actions: tuple[Action, ...] = ()
    is_spilled: bool = False
    """Whether it is on disk with only cheap actions, such as a selector's decisions. It can then be
    gone through again and again, so its text need not be written a second time."""

    def then(self, action: Action, is_cheap: bool = False) -> Part:
        return self._replace(
            actions=(*self.actions, action), is_spilled=self.is_spilled and is_cheap
        )

    def kept_in(self, place: InWorker[list[Batch]] | SpillFile) -> Part:
        """The part, once its actions have run."""
        return self._replace(source=place, actions=(), is_spilled=isinstance(place, SpillFile))

    def drop(self) -> None:
        if isinstance(self.source, InWorker):
            self.source.take()

    def batches(self) -> Iterator[Batch]:
        source = self.source
        if isinstance(source, Range):
            loaded = source.batches()
        else:
            loaded = iter(source.take() if isinstance(source, InWorker) else source.load())
        for batch in loaded:
            for action in self.actions:
                batch = action(batch)
            yield batch


def spill(part: Part, file: SpillFile) -> Part:
    return part if part.is_spilled else part.kept_in(file.store(list(part.batches())))
