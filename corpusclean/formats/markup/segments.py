"""What XLIFF, PO and WMT's files have in common: segments whose languages the file states."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files import line_reader
from corpusclean.formats.base import Reader
from corpusclean.formats.chunk import Chunk, Layout, batch_of, in_groups
from corpusclean.formats.markup.drafts import FUZZY
from corpusclean.formats.markup.inline import Text
from corpusclean.formats.markup.xml_units import UNKNOWN_ENTITY
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec, Languages
from corpusclean.language.tags import best_matches
from corpusclean.ledger import Finding, Ledger
from corpusclean.text.lines import Lines

INLINE_CODES = "inline_codes"
"""The report's name for the change to a pair whose codes became a space, or nothing."""


class Segment(NamedTuple):
    src: str
    tgt: str
    languages: Languages = (None, None)
    finding: Finding | None = None
    fields: Mapping[str, str] = {}  # such as `docid`, for --documents or --score-col to name
    other_texts: tuple[str, ...] = ()  # more references or languages, for a test set
    has_lost_codes: bool = False
    unmatched_codes: int = 0  # how many of the lost ones only one side has

    @classmethod
    def of(cls, src: Text, tgt: Text, finding: Finding | None = None, **others: Any) -> Self:
        """A pair without a translation is `empty`, whatever else is said of it."""
        if src.text is None or tgt.text is None:
            finding = UNKNOWN_ENTITY
        elif not tgt.text.strip():
            finding = None
        if src.codes or tgt.codes:
            names = Counter(code.name for code in src.codes if code.name)
            names.subtract(code.name for code in tgt.codes if code.name)
            others["unmatched_codes"] = sum(map(abs, names.values()))
            others["has_lost_codes"] = not all(code.text for code in src.codes + tgt.codes)
        return cls(src.text or "", tgt.text or "", finding=finding, **others)


def too_big(size: int) -> Finding | None:
    """For a segment that was cut short, and has this true size. 0 is for one that was not."""
    return Finding("line_too_big", "both", size, line_reader.MAX_LINE_BYTES) if size else None


@dataclass(frozen=True)
class SegmentLayout(Layout):
    keeps_drafts: bool = field(default=False, kw_only=True)
    takes_one_pair: bool = field(default=False, kw_only=True)
    """Whether the user chose both languages, so that segments in others are no doubt."""

    def parse(self, rows: Any) -> Batch:
        segments: list[Segment] = rows
        sources, targets = [row.src for row in segments], [row.tgt for row in segments]
        batch = batch_of(Lines.of_texts(sources), Lines.of_texts(targets))
        self._enter(batch.ledger, dict(enumerate(segments)))
        return batch

    def _enter(self, ledger: Ledger, segments: Mapping[int, Segment]) -> None:
        """Note what these rows have besides their text. With roles, they must be all the rows."""
        findings = {at: s.finding for at, s in segments.items() if s.finding}
        if self.keeps_drafts:
            findings = {at: found for at, found in findings.items() if found.reason != FUZZY.reason}
        ledger.reject_each(findings)
        ledger.marks["unmatched_codes"] = unmatched = np.zeros(len(ledger), np.int32)
        if rows := [at for at, segment in segments.items() if segment.has_lost_codes]:
            ledger.mark_fixed(INLINE_CODES, np.array(rows))
            unmatched[rows] = [segments[at].unmatched_codes for at in rows]
        for role, (name,) in self.roles.items():
            ledger.fields[role] = Lines.of_texts(
                [s.fields.get(name, "") for s in segments.values()]
            )


def is_reversed(wanted: Languages, stated: Languages) -> bool | None:
    """None if a segment's languages are not the wanted ones, either way round."""
    fits = {}
    for reverse, tags in ((False, stated), (True, stated[::-1])):
        known = [(a, b) for a, b in zip(wanted, tags, strict=True) if a and b]
        if all(best_matches(a, [b]) for a, b in known):
            fits[reverse] = sum(1 + (a.lower() == b.lower()) for a, b in known)
    return max(fits, key=fits.__getitem__, default=None)


def other_pairs(spec: InputSpec, problem: str, found: list[Languages]) -> InputError:
    pairs = ", ".join(f"{src or '?'} to {tgt or '?'}" for src, tgt in found[:30])
    return InputError(f"{spec.name}: {problem}. It has: {pairs}")


class SegmentReader(Reader):
    """Gives the segments of one language pair, in the direction that the spec has."""

    layout: SegmentLayout
    share_read: float | None = None

    def segments(self) -> Generator[Segment]:
        """All the file's segments, as it has them."""
        raise NotImplementedError

    def every_segment(self) -> Iterator[tuple[int, Segment]]:
        """For a test set: each one with its number, whatever its languages."""
        return enumerate(self.segments(), 1)

    def _chunks(self) -> Generator[Chunk]:
        sized = (
            (segment, len(segment.src) + len(segment.tgt))
            for segment in self._in_wanted_direction()
        )
        most_rows = SAMPLE_ROWS if self.peeking else line_reader.BLOCK_LINES
        for rows in in_groups(sized, most_rows, line_reader.BLOCK_BYTES):
            yield Chunk(self.layout, rows, len(rows), share_read=self.share_read)

    def _in_wanted_direction(self) -> Iterator[Segment]:
        languages, reverse = None, None
        for segment in self.segments():
            if segment.languages != languages:
                languages = segment.languages
                reverse = is_reversed(self.languages, languages)
            if reverse is None:
                if not self.layout.takes_one_pair:
                    problem = "choose two languages with --src-lang and --tgt-lang"
                    raise other_pairs(self.spec, problem, [self.languages, segment.languages])
                detail = {"languages": list(segment.languages)}
                yield segment._replace(finding=Finding("wrong_language", detail=detail))
            elif reverse:
                if segment.finding is FUZZY:
                    segment = segment._replace(finding=FUZZY._replace(side="src"))
                yield segment._replace(src=segment.tgt, tgt=segment.src)
            else:
                yield segment
