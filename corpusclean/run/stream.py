"""Runs a pipeline lazily over pairs that come from Python."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files import line_reader
from corpusclean.formats.chunk import Chunk, PairsLayout, in_groups
from corpusclean.report.rejections import Rejection, rejections_of
from corpusclean.report.report import Report
from corpusclean.report.tally import Tally
from corpusclean.run.job import Job
from corpusclean.run.local import judged_batches
from corpusclean.run.plan import Plan
from corpusclean.run.sampling import Replay

_PAIRS_READ_AHEAD = 1000


class Stream(Iterator[tuple[str, str]]):
    """The kept pairs, in order. The input is read a thousand pairs ahead for each job."""

    def __init__(
        self,
        make_plan: Callable[[Callable[[int], Batch]], Plan],
        pairs: Iterable[Any],
        on_reject: Callable[[Rejection], object] | None,
        jobs: int,
    ) -> None:
        self.rejections: list[Rejection] = []
        """The rejections so far, unless `on_reject` takes them."""
        self._on_reject = on_reject or self.rejections.append
        self._tally = Tally()
        chunks = Replay(_chunks(pairs))
        self._plan = make_plan(chunks.sample)
        self._kept = self._cleaned(chunks, jobs)

    def __next__(self) -> tuple[str, str]:
        return next(self._kept)

    @property
    def report(self) -> Report:
        """The report on the pairs read so far: final once the stream is exhausted."""
        return self._plan.report(self._tally)

    def _cleaned(self, chunks: Iterable[Chunk], jobs: int) -> Generator[tuple[str, str]]:
        with closing(judged_batches(Job(self._plan.engine, ()), chunks, jobs)) as batches:
            for kept in batches:
                self._tally.add(Tally.of(kept.ledger))
                for rejection in rejections_of(kept.ledger):
                    self._on_reject(rejection)
                yield from kept


def _chunks(pairs: Iterable[Any]) -> Iterator[Chunk]:
    start, most = 0, min(_PAIRS_READ_AHEAD, line_reader.BLOCK_LINES)
    for group in in_groups(_sized(pairs), most, line_reader.BLOCK_BYTES):
        sides = [src for src, _ in group], [tgt for _, tgt in group]
        yield Chunk(PairsLayout(), sides, len(group), first_line=start + 1, start=start)
        start += len(group)


def _sized(pairs: Iterable[Any]) -> Iterator[tuple[tuple[str, str], int]]:
    for number, pair in enumerate(pairs, 1):
        try:
            if isinstance(pair, str | dict):  # these would unpack, into nonsense
                raise TypeError
            src, tgt = pair
            if not (isinstance(src, str) and isinstance(tgt, str)):
                src, tgt = _text(src), _text(tgt)
        except (TypeError, ValueError):
            raise InputError(f"pair {number} is not two strings: {pair!r:.200}") from None
        yield (src, tgt), len(src) + len(tgt)


def _text(value: object) -> str:
    """A missing value, which pandas gives as NaN, is an empty side."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    raise TypeError
