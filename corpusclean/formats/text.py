"""Two line-aligned text files, one file in one language, and side files."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpusclean.batch import Batch
from corpusclean.files.line_reader import RawLines
from corpusclean.formats.base import Languages, LinesReader, Writer, keys_for
from corpusclean.formats.chunk import Layout, batch_of, mark_line_ends
from corpusclean.formats.input import Input
from corpusclean.text.lines import Block, Lines


class TextLayout(Layout):
    def parse(self, rows: Sequence[RawLines]) -> Batch:
        (src, odd_src), (tgt, odd_tgt) = (raw.with_lf_ends() for raw in rows)
        sides = Lines.of_block(src.surveyed()), Lines.of_block(tgt.surveyed())
        batch = batch_of(*sides, [raw.true_sizes for raw in rows])
        mark_line_ends(batch, odd_src | odd_tgt)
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


class TextReader(LinesReader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        src, tgt = keys_for(languages)
        # Text files have no columns to choose, so the options name those of a converted output.
        if isinstance(options.src_col, str) and isinstance(options.tgt_col, str):
            src, tgt = tuple(options.src_col.split(".")), tuple(options.tgt_col.split("."))
        self.layout = MonoLayout(("text",), ("text",)) if options.mono else TextLayout(src, tgt)


@dataclass(frozen=True)
class TextWriter(Writer):
    side: int

    def render(self, kept: Batch) -> bytes:
        return kept.sides[self.side].tobytes()


@dataclass(frozen=True)
class SideFileWriter(Writer):
    number: int

    def render(self, kept: Batch) -> bytes:
        return kept.ledger.side_files[self.number].take(kept.rows).tobytes()


open_reader = TextReader
