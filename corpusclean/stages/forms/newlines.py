"""Line breaks inside a side, for paragraphs."""

from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch
from corpusclean.stage import Context, Form, Need, Phase
from corpusclean.text.lines import Block, Lines
from corpusclean.text.scans import AnyOf

_HAS_BREAK = AnyOf("\r")


@dataclass
class KeepNewlines(Form):
    """Keeps the line breaks inside a side, in formats that can hold them.

    Filters judge the side as one line. What is written is each of its lines, fixed on its own.
    """

    switch = "--keep-newlines"
    phase = Phase.FIXED

    def needs(self) -> dict[Need, str]:
        return {"line breaks": "--keep-newlines"}

    def prepare(self, context: Context) -> None:
        self._fix = context.fix

    def shape(self, batch: Batch) -> Batch:
        sides = list(batch.sides)
        for side, as_read in enumerate((batch.ledger.src, batch.ledger.tgt)):
            as_read = as_read.take(batch.rows)
            if len(rows := np.flatnonzero(as_read.measure(_HAS_BREAK))):
                fixed = self._fixed(as_read.take(rows).texts, side)
                found = [at for at, text in enumerate(fixed) if text]
                block = Block.of_texts([fixed[at] for at in found])
                sides[side] = sides[side].replace(rows[found], block)
        return batch.with_text(*sides)

    def _fixed(self, paragraphs: list[str], side: int) -> list[str]:
        lines = Lines.of_texts([line for text in paragraphs for line in text.split("\r")])
        kept = self._fix(Batch.of_lines(lines, lines))
        texts = np.full(len(lines), "", object)  # a blank line is rejected, and so stays blank
        texts[kept.rows] = kept.sides[side].texts
        ends = np.cumsum([text.count("\r") + 1 for text in paragraphs])
        return ["\r".join(lines).strip("\r") for lines in np.split(texts, ends[:-1])]
