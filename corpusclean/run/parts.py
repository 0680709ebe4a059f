"""Rendered batches that wait on disk until it is known which file each belongs in.

A part is a sequence of frames: the number of kept pairs, the number of bytes, and the bytes.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusclean.corpus.sinks import open_sink
from corpusclean.corpus.targets import Target
from corpusclean.errors import InputError
from corpusclean.files.streams import reading
from corpusclean.formats.base import Sink, Writer
from corpusclean.report.tally import Tally

_FRAME = struct.Struct("<QQ")


class Part(NamedTuple):
    path: str
    kept: int


class Assembly(NamedTuple):
    """One output file, to be put together from the pairs `start` to `stop` of some parts."""

    place: str
    path: str
    writer: Writer
    parts: Sequence[Part]
    start: int = 0
    stop: int | None = None  # None takes every frame whole

    def run(self) -> None:
        with open_sink(self.place, self.path, self.writer) as write:
            for rendered in self._frames():
                write(rendered)

    def _frames(self) -> Iterator[bytes]:
        before = 0
        for part in self.parts:
            with reading(part.path), open(part.path, "rb") as file:
                while header := file.read(_FRAME.size):
                    kept, size = _FRAME.unpack(header)
                    start, before = self.start - before, before + kept
                    if self.stop is None or (start <= 0 and before <= self.stop):
                        yield file.read(size)
                    elif start < kept:
                        stop = min(kept, kept + self.stop - before)
                        rows = self.writer.rows([file.read(size)])
                        yield rows.take(np.arange(max(start, 0), stop)).tobytes()
                    else:
                        file.seek(size, 1)
                    if self.stop is not None and before >= self.stop:
                        return


def write_frame(write: Sink, kept: int, rendered: bytes) -> None:
    write(_FRAME.pack(kept, len(rendered)))
    write(rendered)


def assemblies(
    target: Target, places: Sequence[str], parts: Sequence[Part], tally: Tally
) -> list[Assembly]:
    """How to make a target's file, or its shards, whose sizes differ by at most one pair."""
    if target.shards is None:
        return [Assembly(places[0], target.path, target.writer, parts)]
    if tally.kept < target.shards:
        commonest = "".join(f"; {reason} took {n}" for reason, n in tally.rejected.most_common(1))
        raise InputError(
            f"{tally.kept} of {tally.read} pairs were kept, too few for {target.shards} shards"
            + commonest
        )
    borders = [-(-tally.kept * number // target.shards) for number in range(target.shards + 1)]
    shards, first, before = [], 0, 0
    for place, path, (start, stop) in zip(places, target.paths, pairwise(borders), strict=True):
        while before + parts[first].kept <= start:
            first, before = first + 1, before + parts[first].kept
        last, reached = first, before
        while reached < stop:
            last, reached = last + 1, reached + parts[last].kept
        span = start - before, stop - before
        shards.append(Assembly(place, path, target.writer, parts[first:last], *span))
    return shards
