"""What a worker does with one range. Each task can be run again, and gives the same files."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.corpus.corpus import Corpus
from corpusclean.files.line_reader import RawLines
from corpusclean.files.streams import reading
from corpusclean.formats.chunk import Chunk
from corpusclean.run import sampling
from corpusclean.run.cluster.ranges import Range
from corpusclean.run.cluster.state import Shared, State
from corpusclean.run.job import Job, Outcome, Totals
from corpusclean.run.parts import write_frame
from corpusclean.run.plan import make_plan
from corpusclean.run.repeats import Origins, key_words, overrule
from corpusclean.text.lines import Ints


@dataclass(frozen=True)
class Work:
    """What every task of a run needs."""

    corpus: Corpus
    ranges: Sequence[Range]
    job: Job

    def chunks(self, number: int) -> Iterator[Chunk]:
        return self.ranges[number].chunks(self.corpus)

    def origins(self) -> Origins:
        origins = Origins()
        for own in self.ranges:
            reader = self.corpus.readers[own.reader]
            first_line = reader.header_lines + (own.span.first_row if own.span else 0) + 1
            origins.add(own.start, self.corpus.label(reader), first_line)
        return origins


def draw_sample(corpus: Shared, own: Range, size: int, highest_rank: int, name: str) -> int:
    sample = sampling.draw(own.chunks(corpus.get()), size, highest_rank)
    corpus.state.save(name, sample)
    return len(sample.positions)


def learn(settings: Shared, sample_names: list[str]) -> Shared:
    """Make the plan here, so that the sample's text stays with the workers."""

    def sample(size: int) -> Batch:
        return sampling.merged(list(map(settings.state.load, sample_names)), size).batch()

    stages, model, languages = settings.get()
    return settings.state.share(make_plan(stages, model, languages, sample))


def clean(shared: Shared, number: int) -> Totals:
    work: Work = shared.get()
    return _write_parts(shared.state, number, work.job, map(work.job.clean, work.chunks(number)))


def judge(shared: Shared, number: int) -> None:
    """The first half of cleaning a range with ordered stages: keep the verdicts and the keys."""
    work: Work = shared.get()
    keys: list[list[Any]] = [[] for _ in range(work.job.ordered_stages)]
    with shared.state.create(f"{number}.judged") as write:
        for chunk in work.chunks(number):
            batch = work.job.judge(chunk)
            ledger = batch.ledger
            for stage, (finding, rows, own) in enumerate(ledger.keys):
                keys[stage].append((*key_words(own), rows + ledger.start))
                ledger.keys[stage] = finding, rows[:0], own[:0]
            file = BytesIO()
            _WithoutInput(file, chunk).dump(batch)
            write(file.getvalue())
        for stage, columns in enumerate(keys):
            shared.state.save(f"{number}.keys{stage}", columns)


def finish(shared: Shared, number: int, stages_with_repeats: list[int]) -> Totals:
    """The second half: overrule the repeats that the shuffle found, and write the parts."""
    work: Work = shared.get()
    state, origins = shared.state, work.origins()
    repeats: dict[int, tuple[Ints, Ints]] = {
        stage: state.load(f"{number}.repeats{stage}") for stage in stages_with_repeats
    }

    def outcomes() -> Iterator[Outcome]:
        path = state.path(f"{number}.judged")
        with ExitStack() as stack:
            with reading(path):
                file = stack.enter_context(open(path, "rb"))
            for chunk in work.chunks(number):
                with reading(path):
                    batch: Batch = _WithInput(file, chunk).load()
                for stage, (positions, firsts) in repeats.items():
                    own = slice(
                        *np.searchsorted(positions, (chunk.start, chunk.start + chunk.size))
                    )
                    if own.start < own.stop:
                        rows = positions[own] - chunk.start
                        overrule(batch.ledger, stage, rows, firsts[own], origins)
                yield work.job.finish(batch)

    return _write_parts(state, number, work.job, outcomes())


def _write_parts(state: State, number: int, job: Job, outcomes: Iterable[Outcome]) -> Totals:
    totals = Totals()
    with ExitStack() as stack:
        names = (part_name(number, writer) for writer in range(len(job.writers)))
        parts = [stack.enter_context(state.create(name)) for name in names]
        for outcome in outcomes:
            totals.add(outcome.totals)
            for write, rendered in zip(parts, outcome.rendered, strict=True):
                write_frame(write, outcome.totals.tally.kept, rendered)
    state.save(f"{number}.done", totals)
    return totals


def part_name(number: int, writer: int) -> str:
    return f"{number}.part{writer}"


def _input_blocks(chunk: Chunk) -> list[object]:
    return [raw.data for raw in (*chunk.rows[:2], *chunk.side_files) if isinstance(raw, RawLines)]


class _WithoutInput(pickle.Pickler):
    """Leaves out the blocks that were read from the input, as reading beats writing them again."""

    def __init__(self, file: IO[bytes], chunk: Chunk) -> None:
        super().__init__(file, protocol=5)
        self._numbers = {id(block): number for number, block in enumerate(_input_blocks(chunk))}

    def persistent_id(self, obj: object) -> int | None:
        return self._numbers.get(id(obj))


class _WithInput(pickle.Unpickler):
    def __init__(self, file: IO[bytes], chunk: Chunk) -> None:
        super().__init__(file)
        self._blocks = _input_blocks(chunk)

    def persistent_load(self, pid: int) -> object:
        return self._blocks[pid]
