"""Two line-aligned text files, one file in one language, and side files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch
from corpusclean.files.line_reader import RawLines
from corpusclean.formats.base import LinesReader, Writer
from corpusclean.formats.chunk import Layout, batch_of, check_sides_fit, mark_line_ends
from corpusclean.ledger import Finding
from corpusclean.text.lines import Block, Lines, first_byte

_ABOUT_TALK = re.compile(
    r"</?(url|keywords|speaker|talkid|title|description|reviewer|translator|doc)[\s>]"
)


class TextLayout(Layout):
    def parse(self, rows: Sequence[RawLines]) -> Batch:
        (src, odd_src), (tgt, odd_tgt) = (raw.with_lf_ends() for raw in rows)
        sides = Lines.of_block(src.surveyed()), Lines.of_block(tgt.surveyed())
        batch = batch_of(*sides, [raw.true_sizes for raw in rows])
        mark_line_ends(batch, odd_src | odd_tgt)
        return batch


class TalksLayout(TextLayout):
    """IWSLT's training files, which have lines about each talk among its sentences."""

    def parse(self, rows: Sequence[RawLines]) -> Batch:
        batch = super().parse(rows)
        tagged = np.flatnonzero(batch.src.measure(first_byte) == ord("<"))
        texts = zip(tagged.tolist(), batch.src.take(tagged).texts, strict=True)
        about = Finding("markup", detail={"problem": "a line about the talk"})
        batch.ledger.reject_each({row: about for row, text in texts if _ABOUT_TALK.match(text)})
        return batch


class MonoLayout(Layout):
    """Each line is both sides, so that any stage of one side works. As read, it has no target."""

    def parse(self, rows: Sequence[RawLines]) -> Batch:
        block, odd_ends = rows[0].with_lf_ends()
        text = Lines.of_block(block.surveyed())
        blank = Lines.of_block(Block(b"\n" * len(text)))
        batch = batch_of(text, blank, [rows[0].true_sizes, {}])
        mark_line_ends(batch, odd_ends)
        return batch.with_text(batch.src, batch.src)


@dataclass(frozen=True)
class TextWriter(Writer):
    side: int

    def render(self, kept: Batch) -> bytes:
        check_sides_fit(kept)
        return kept.sides[self.side].tobytes()


@dataclass(frozen=True)
class SideFileWriter(Writer):
    number: int

    def render(self, kept: Batch) -> bytes:
        return kept.ledger.side_files[self.number].take(kept.rows).tobytes()


open_reader = LinesReader
