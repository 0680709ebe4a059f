"""Reads a corpus whose sides are out of step, and pairs their lines up again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from corpusclean.alignment.aligner import WINDOW, Aligner, Alignment, Learned, Passage
from corpusclean.alignment.evidence import LONGEST_GAP
from corpusclean.alignment.rows import RealignedLayout, Rows, with_lone_lines
from corpusclean.alignment.sides import SideReader, open_sides
from corpusclean.errors import InputError
from corpusclean.files.streams import is_stream
from corpusclean.formats.base import Reader
from corpusclean.formats.chunk import Chunk
from corpusclean.text.lines import concatenate, repeated

_MOST_PRIMING_FILES = 300


def realigned(
    readers: Sequence[Reader],
    score_model: str | None = None,
    embed: str | None = None,
    neighbours: Sequence[Reader] = (),
) -> list[Reader]:
    """The readers of one corpus, which then share what they learn.

    `neighbours` are those of other corpora in the same languages.
    """
    aids = _Aids([*readers, *neighbours][:_MOST_PRIMING_FILES], len(readers), score_model, embed)
    return [RealignedReader(reader, aids) for reader in readers]


class RealignedReader(Reader):
    def __init__(self, plain: Reader, aids: _Aids) -> None:
        super().__init__(plain.spec)
        self._plain, self._aids = plain, aids

    def chunks(self, span: object = None) -> Iterator[Chunk]:
        aligner, start = self._aids.aligner(self.options.documents == "blank"), 0
        with ExitStack() as stack:
            src, tgt = sides = open_sides(stack, self._plain)
            while True:
                windows = [side.window() for side in sides]
                if min(len(each.lines) for each in windows) == 0 and all(
                    s.is_blank() for s in sides
                ):
                    return  # surplus lines at the end are no difference if all of them are blank
                if not (found := aligner.align(windows)):
                    raise self._no_match(src, tgt)
                for chunk in _chunks(sides, found):
                    yield replace(chunk, start=start)
                    start += chunk.size

    def _no_match(self, src: SideReader, tgt: SideReader) -> InputError:
        names = self.spec.names
        both = " and ".join(names) if len(names) > 1 else f"the columns of {names[0]}"
        return InputError(
            f"cannot realign {both}: their lines do not match from line {src.last_line + 1} of the "
            f"one and line {tgt.last_line + 1} of the other. They may be unrelated or in different "
            f"orders, or one lacks over {LONGEST_GAP:,} lines there"
        )


@dataclass
class _Aids:
    """What helps with a text that is too short to learn from."""

    readers: Sequence[Reader]
    corpus_files: int  # the other readers are of other corpora, which lend only their words
    score_model: str | None
    embed: str | None

    def aligner(self, has_documents: bool) -> Aligner:
        return Aligner(has_documents, self._given, self.embed, lambda: self._learned, self._is_free)

    def __getstate__(self) -> dict[str, Any]:
        """Or the worker of each small file would learn it all again."""
        return {name: getattr(self, name) for name in ("embed", "_given", "_is_free", "_learned")}

    @cached_property
    def _given(self) -> Any:
        if not self.score_model:
            return None
        from corpusclean.quality.storage import load_model

        return load_model(self.score_model)[0].lexicon

    def _openings(self, readers: Sequence[Reader]) -> list[list[Passage]]:
        """The two sides of the first files, up to a window in all. A pipe cannot be read twice."""
        openings, room = [], WINDOW
        for reader in readers if len(readers) > 1 else ():
            if room > 0 and not any(map(is_stream, reader.paths)):
                with ExitStack() as stack:
                    sides = [side.window().take(slice(room)) for side in open_sides(stack, reader)]
                openings.append(sides)
                room -= max(len(side.lines) for side in sides) + 1
        return openings

    @cached_property
    def _is_free(self) -> bool:
        """Whether so many files differ in their line counts that the others agree by chance."""
        openings = self._openings(self.readers[: self.corpus_files])
        return 2 * sum(len(src.lines) != len(tgt.lines) for src, tgt in openings) > len(openings)

    @cached_property
    def _learned(self) -> Learned:
        if len(openings := self._openings(self.readers)) < 2:
            return Learned()
        gap, sides = Passage(repeated(b"", 1), *np.ones((2, 1), np.bool_)), []
        for side in zip(*openings, strict=True):
            lines, *masks = zip(*(part for each in side for part in (each, gap)), strict=True)
            sides.append(Passage(concatenate(lines), *map(np.concatenate, masks)))
        aligner = Aligner(has_documents=True, given=self._given)
        aligner.linked(sides, is_last=True)
        has_others = len(openings) > self.corpus_files
        return aligner.learned._replace(habits=None) if has_others else aligner.learned


def _chunks(sides: list[SideReader], found: Alignment) -> Iterator[Chunk]:
    """The settled lines, cut where the source's chunks were."""
    blanks = [
        side.window().is_blank[:count] for side, count in zip(sides, found.settled, strict=True)
    ]
    first, last = with_lone_lines(found.first, found.last, blanks)
    facts = sides[0].facts(first[0], last[0])
    for number in np.unique(facts["chunk"]).tolist():
        rows, chunk = facts["chunk"] == number, sides[0].chunks[number]
        src, tgt = (
            side.text(*edges)
            for side, *edges in zip(sides, first[:, rows], last[:, rows], strict=True)
        )
        yield Chunk(
            RealignedLayout(chunk=replace(chunk, rows=None, side_files=())),
            Rows(chunk.rows, chunk.side_files, facts["row"][rows], src, tgt),
            len(src.lines),
            first_line=int(src.first_line[0]),
            file=chunk.file,
            share_read=chunk.share_read,
        )
    for side, count in zip(sides, found.settled, strict=True):
        side.skip(count)
