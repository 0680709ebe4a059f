"""Reads each side of a corpus at its own pace."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import tee

import numpy as np

from corpusclean.alignment.aligner import WINDOW, Passage
from corpusclean.alignment.rows import SideRows, joined
from corpusclean.errors import InputError
from corpusclean.files.line_reader import RawLines, is_blank
from corpusclean.files.streams import is_stream, shown
from corpusclean.formats.base import LinesReader, Reader
from corpusclean.formats.chunk import LINE_END, Chunk, split_lines
from corpusclean.text.fingerprints import exact_fingerprints
from corpusclean.text.lines import Array, Ints, Lines, Mask, concatenate, repeated

_LINE = np.dtype(
    [
        ("number", np.int64),
        ("row", np.int64),  # in its chunk
        ("chunk", np.int64),
        ("true_size", np.int64),
        ("document", np.uint64),
        ("is_rejected", np.bool_),
        ("is_blank", np.bool_),
        ("odd_end", np.bool_),
    ]
)


class SideReader:
    """Holds one side's next lines, whatever the other side has got to."""

    def __init__(self, chunks: Iterator[Chunk], side: int) -> None:
        self._chunks, self._side = enumerate(chunks), side
        self._lines, self._facts = repeated(b"", 0), np.zeros(0, _LINE)
        self._last = np.zeros(1, _LINE)  # of the line that was taken last
        self.chunks: dict[int, Chunk] = {}

    @property
    def last_line(self) -> int:
        return int(self._last["number"][0])

    def window(self) -> Passage:
        """However long the lines are, it is short only at the end of its file."""
        parts, facts = [self._lines], [self._facts]
        while sum(map(len, parts)) < WINDOW and (numbered := next(self._chunks, None)):
            self.chunks[numbered[0]] = numbered[1]
            lines, more = self._parsed(*numbered)
            parts.append(lines)
            facts.append(more)
        if len(parts) > 1:  # in a block of their own, so that earlier ones can be let go
            self._lines = Lines.of_block(concatenate(parts).toblock())
            self._facts = np.frombuffer(b"".join(each.tobytes() for each in facts), _LINE)
        here = self._facts[:WINDOW]
        opens = here["is_rejected"] | np.roll(here["is_rejected"], 1)
        opens |= here["document"] != np.roll(here["document"], 1)
        return Passage(self._lines.take(np.arange(len(here))), here["is_blank"], opens)

    def is_blank(self) -> bool:
        """Whether all the rest is. Blank windows are used up."""
        while (window := self.window()).is_blank.all() and len(window.lines):
            self.skip(len(window.lines))
        return not len(window.lines)

    def skip(self, count: int) -> None:
        self._last = self._facts[count - 1 : count] if count else self._last
        self._lines = self._lines.take(np.arange(count, len(self._lines)))
        self._facts = self._facts[count:]
        self.chunks = {n: chunk for n, chunk in self.chunks.items() if n >= self._last["chunk"][0]}

    def facts(self, first: Ints, last: Ints) -> Array:
        """Of each range's first line, or if it has none, of the line before."""
        facts = np.frombuffer(self._last.tobytes() + self._facts[:WINDOW].tobytes(), _LINE)
        return facts.take(np.minimum(first, last) + 1)

    def text(self, first: Ints, last: Ints) -> SideRows:
        facts, is_present = self.facts(first, last), first <= last
        lines = joined(concatenate([self._lines, repeated(b"", 1)]), first, last)
        first_line, last_line = facts["number"].clip(1), self.facts(last, last)["number"].clip(1)
        flaws = facts["true_size"] * is_present, facts["odd_end"] & is_present
        return SideRows(Lines.of_block(lines.toblock()), first_line, last_line, is_present, *flaws)

    def _parsed(self, number: int, chunk: Chunk) -> tuple[Lines, Array]:
        ledger = chunk.parse().ledger
        lines, facts = (ledger.src, ledger.tgt)[self._side], np.zeros(len(ledger), _LINE)
        facts["chunk"], facts["row"] = number, np.arange(len(ledger))
        facts["number"], facts["is_blank"] = ledger.line_numbers(facts["row"]), _blank(lines)
        facts["is_rejected"], facts["odd_end"] = (
            ledger.rejected(),
            ledger.fixed.get(LINE_END, False),
        )
        for findings in ledger.findings():
            if findings.reason == "line_too_big" and findings.values is not None:
                is_ours = findings.sides != 1 - self._side
                facts["true_size"][findings.rows[is_ours]] = findings.values[is_ours]
        if not self._side and (names := ledger.fields.get("document")) is not None:
            facts["document"] = exact_fingerprints(names)[:, 0]
        return lines, facts


def open_sides(stack: ExitStack, reader: Reader) -> list[SideReader]:
    """One side may get far ahead of the other, so a table is read twice if it can be."""
    streams: Sequence[Iterator[Chunk]]
    if isinstance(reader, LinesReader) and len(reader.files) == 2:
        streams = [stack.enter_context(closing(_one_file(reader, side))) for side in (0, 1)]
    elif any(map(is_stream, reader.paths)) or not reader.files:
        streams = tee(reader.chunks())
    else:
        streams = reader.chunks(), reader.chunks()
    return list(map(SideReader, streams, (0, 1)))


def _one_file(reader: LinesReader, side: int) -> Generator[Chunk]:
    """With blank lines for the other side. Side files go with the source."""
    numbers = [1] if side else [0, *range(2, len(reader.paths))]
    with ExitStack() as stack:
        files, done = [stack.enter_context(closing(reader.lines(n))) for n in numbers], 0
        while count := min(files[0].available(), WINDOW):
            lines, *side_files = taken = [file.take(count) for file in files]
            if any(len(each) < count for each in side_files):
                rests = [
                    (len(each) + file.count_rest()[0], False)
                    for each, file in zip(taken, files, strict=True)
                ]
                break
            blank = RawLines(b"\n" * count, count)
            yield Chunk(
                reader.layout,
                [blank, lines] if side else [lines, blank],
                count,
                first_line=done + 1,
                path=reader.files[side],
                side_files=side_files,
                role_files={} if side else reader.spec.role_files,
                share_read=files[0].source.share_read,
            )
            done += count
        else:
            rests = [file.count_rest() for file in files]
        if not all(is_all_blank for _, is_all_blank in rests):
            counts = zip(numbers, rests, strict=True)
            listed = ", ".join(
                f"{shown(reader.paths[n])} has {done + rest}" for n, (rest, _) in counts
            )
            raise InputError(f"a side file needs a line for each source line: {listed}")


def _blank(lines: Lines) -> Mask:
    blank: Mask = lines.words == 0
    short = np.flatnonzero(~blank & (lines.sizes <= 6))  # such as a byte order mark
    blank[short] = list(map(is_blank, split_lines(lines.take(short))))
    return blank
