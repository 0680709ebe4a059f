"""The writers that belong to no one format: of what befell the pairs, and of mixed corpora."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from corpusclean.batch import Batch
from corpusclean.formats.base import Writer
from corpusclean.formats.chunk import Key, Layout, Record, set_value, value_at
from corpusclean.ledger import LANGUAGE_FIELDS, RANGE_MARKS
from corpusclean.report.rejections import change_lines, rejection_lines, score_lines
from corpusclean.text.lines import Lines, decimals, join_columns

_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})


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
    has_ranges: bool = False  # whether any corpus is realigned

    def render(self, kept: Batch) -> bytes:
        corpus, file = self.names[kept.ledger.corpus]
        names = (name.translate(_ESCAPES) for name in (corpus, kept.ledger.file or file))
        opening = os.fsencode("{}\t{}\t".format(*names))
        columns: list[Lines | bytes] = [opening, decimals(kept.line_numbers)]
        for marks in map(kept.mark, RANGE_MARKS if self.has_ranges else ()):
            columns += b"\t", decimals(kept.line_numbers if marks is None else marks)
        return join_columns(*columns).tobytes()


@dataclass(frozen=True)
class ManyLanguagesLayout(Layout):
    """What rows of any format have in common, where they differ in their languages."""

    languages: tuple[Key, ...] = ()
    read: Layout | None = None
    """The input's layout, if its other columns come along."""

    @classmethod
    def of(cls, read: Layout | None) -> "ManyLanguagesLayout":
        roles = read.roles if read else {}
        languages = tuple(roles.get(role, (role,)) for role in LANGUAGE_FIELDS)
        others = tuple(dict.fromkeys([*languages, *(read.others if read else ())]))
        # A column that is named for a language cannot hold the other direction.
        sides = (
            (read.src, read.tgt)
            if read and roles.keys() >= {*LANGUAGE_FIELDS}
            else (("src",), ("tgt",))
        )
        return cls(*sides, others, bool(read and read.has_names), languages, read, roles=roles)

    def _records_as_read(self, kept: Batch) -> list[Record]:
        records: list[Record] = [{} for _ in range(len(kept))]
        for role, key in zip(LANGUAGE_FIELDS, self.languages, strict=True):
            for record, text in zip(
                records, kept.ledger.fields[role].take(kept.rows).texts, strict=True
            ):
                set_value(record, key, text)
        if self.read and (carried := self.others[len(self.languages) :]):
            for record, as_read in zip(records, self.read.records(kept), strict=True):
                for key in carried:
                    set_value(record, key, value_at(as_read, key))
        return records
