"""A sample for stages to learn from: the pairs whose scrambled positions are lowest.

That spreads it over the whole corpus, and gives the same sample however the corpus is cut up.
"""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch, scramble
from corpusclean.files.streams import writing
from corpusclean.formats.chunk import Chunk
from corpusclean.text.lines import Block, Ints, Lines

HIGHEST_RANK = 2**64 - 1
_MOST_BYTES_IN_PAIR = 8192  # bounds the sample's memory


@dataclass(frozen=True)
class Sample:
    positions: Ints  # ascending
    src: Block
    tgt: Block

    def batch(self) -> Batch:
        return Batch.of_lines(Lines.of_block(self.src), Lines.of_block(self.tgt))


def merged(samples: list[Sample], size: int) -> Sample:
    """The `size` lowest of some samples, which are given in the corpus's order."""
    positions = np.concatenate([np.zeros(0, np.int64), *(sample.positions for sample in samples)])
    chosen = np.sort(scramble(positions).argsort()[:size])
    src = Lines.of_block(Block(b"".join(sample.src.data for sample in samples)))
    tgt = Lines.of_block(Block(b"".join(sample.tgt.data for sample in samples)))
    return Sample(positions[chosen], src.take(chosen).toblock(), tgt.take(chosen).toblock())


def draw(chunks: Iterable[Chunk], size: int, highest_rank: int = HIGHEST_RANK) -> Sample:
    samples: list[Sample] = []
    for chunk in chunks:
        wanted = scramble(np.arange(chunk.size) + chunk.start) <= highest_rank
        if not wanted.any():
            continue
        batch = chunk.parse()
        wanted &= batch.ledger.kept() & (batch.src.sizes + batch.tgt.sizes <= _MOST_BYTES_IN_PAIR)
        batch = batch.take(wanted)
        samples.append(Sample(batch.positions, batch.src.toblock(), batch.tgt.toblock()))
        if sum(len(sample.positions) for sample in samples) >= 2 * size:
            samples = [merged(samples, size)]
            highest_rank = int(scramble(samples[0].positions).max())
    return merged(samples, size)


class Replay:
    """Chunks that can be read only once, kept in a temporary file if they are needed twice."""

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._chunks = chunks

    def sample(self, size: int) -> Batch:
        with writing(f"a copy of the input in {tempfile.gettempdir()} (set TMPDIR)"):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - `_replayed` closes it
        sample = draw(self._recorded(), size)
        self._chunks = self._replayed()
        return sample.batch()

    def __iter__(self) -> Iterator[Chunk]:
        return iter(self._chunks)

    def _recorded(self) -> Iterator[Chunk]:
        for chunk in self._chunks:
            with writing(f"a copy of the input in {tempfile.gettempdir()} (set TMPDIR)"):
                pickle.dump(chunk, self._file, protocol=5)
                self._file.flush()
            yield chunk

    def _replayed(self) -> Iterator[Chunk]:
        with self._file as file:
            end = file.tell()
            file.seek(0)
            while file.tell() < end:
                yield pickle.load(file)
