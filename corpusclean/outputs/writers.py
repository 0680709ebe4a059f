"""The writers that belong to no one format: of what befell the pairs, and of mixed corpora."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from corpusclean.batch import Batch
from corpusclean.formats.base import Writer
from corpusclean.formats.chunk import Layout, Record
from corpusclean.report.changes import change_lines
from corpusclean.report.rejections import rejection_lines, score_lines
from corpusclean.text.lines import decimals, join_columns

_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})
LANGUAGE_FIELDS = ("src_lang", "tgt_lang")


class RejectionsWriter(Writer):
    def render(self, kept: Batch) -> bytes:
        return rejection_lines(kept.ledger)


class ScoresWriter(Writer):
    def render(self, kept: Batch) -> bytes:
        return score_lines(kept.ledger)


class ChangesWriter(Writer):
    def render(self, kept: Batch) -> bytes:
        return change_lines(kept)


@dataclass(frozen=True)
class OriginWriter(Writer):
    names: Mapping[str | None, tuple[str, str]]
    """For each corpus, what to call it, and its file where the ledger names none."""

    def render(self, kept: Batch) -> bytes:
        corpus, file = self.names[kept.ledger.corpus]
        names = (name.translate(_ESCAPES) for name in (corpus, kept.ledger.file or file))
        opening = os.fsencode("{}\t{}\t".format(*names))
        return join_columns(opening, decimals(kept.line_numbers)).tobytes()


class ManyLanguagesLayout(Layout):
    """What rows of any format have in common, where they differ in their languages."""

    def _records_as_read(self, kept: Batch) -> list[Record]:
        columns = (kept.ledger.fields[role].take(kept.rows).texts for role in LANGUAGE_FIELDS)
        return [dict(zip(LANGUAGE_FIELDS, row, strict=True)) for row in zip(*columns, strict=True)]
