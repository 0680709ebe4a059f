"""What the driver needs of a place to run tasks, and the simplest such place."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Call = tuple[Any, ...]


class InWorker(Generic[T]):
    """A task's result that stays in its process. The task that is given it next runs there."""

    def __init__(self, value: T) -> None:
        self._values = [value]

    def take(self) -> T:
        return self._values.pop()


class Executor:
    """Runs tasks in this process."""

    workers = 1
    is_remote = False
    """Whether workers may die or come late, and so can hold nothing between two tasks."""

    def share(self, value: object) -> None:
        """Send a large value to each worker once, not with each task. No map may be under way."""

    def map(self, function: Callable[..., T], calls: Iterable[Call]) -> Iterator[T]:
        """The results in order. Only a few calls are read ahead, and maps may feed each other."""
        return starmap(function, calls)


def available_cores() -> int:
    """The cores that this process may use, which under Slurm are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
