"""What XLIFF, PO and WMT's files have in common: segments whose languages the file states."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files import line_reader
from corpusclean.files.streams import shown
from corpusclean.formats.base import ROLE_OPTIONS, Languages, Reader, keys_for
from corpusclean.formats.chunk import Chunk, Key, Layout, batch_of, in_groups
from corpusclean.formats.input import Input
from corpusclean.formats.markup.drafts import FUZZY
from corpusclean.formats.markup.inline import Text
from corpusclean.formats.markup.xml_units import UNKNOWN_ENTITY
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


def roles_in(reader: Reader, held: Sequence[str]) -> dict[str, Key]:
    """The fields that the options name for a purpose, which must be among those held."""
    for role, name in reader.role_columns.items():
        if name not in held:
            raise InputError(
                f"{ROLE_OPTIONS[role]}: {shown(reader.files[0])} has no field {name!r}. "
                f"It has: {', '.join(map(repr, held[:30])) or 'none'}"
            )
    return {role: (str(name),) for role, name in reader.role_columns.items()}


def note_direction(reader: Reader, given: Languages) -> None:
    if all(reader.languages) and not any(given):
        reader.notes.append("the source is {!r} and the target {!r}".format(*reader.languages))


class SegmentReader(Reader):
    """Gives the segments of one language pair, in the direction that the user asks for."""

    share_read: float | None = None

    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        self._chosen = all(languages)
        first = self._first_that_fits()
        self.languages = self._completed(first.languages)
        roles = roles_in(self, list(first.fields))
        keys, keeps_drafts = keys_for(self.languages), "fuzzy" in options.without
        self.layout = SegmentLayout(*keys, roles=roles, keeps_drafts=keeps_drafts)
        note_direction(self, languages)

    def segments(self, peeking: bool = False) -> Generator[Segment]:
        """All the file's segments, as it has them."""
        raise NotImplementedError

    @classmethod
    def every_segment(cls, path: str) -> Iterator[tuple[int, Segment]]:
        return enumerate(cls([path], Input(), (None, None)).segments(), 1)

    def _completed(self, stated: Languages) -> Languages:
        src, tgt = stated[::-1] if self._is_reversed(stated) else stated
        return self.languages[0] or src, self.languages[1] or tgt

    def _is_reversed(self, stated: Languages) -> bool | None:
        """None if these are other languages than the corpus's, either way round."""
        fits = {}
        for reverse, tags in ((False, stated), (True, stated[::-1])):
            known = [(a, b) for a, b in zip(self.languages, tags, strict=True) if a and b]
            if all(best_matches(wanted, [tag]) for wanted, tag in known):
                fits[reverse] = sum(1 + (wanted.lower() == tag.lower()) for wanted, tag in known)
        return max(fits, key=fits.__getitem__, default=None)

    def _first_that_fits(self) -> Segment:
        held: dict[Languages, Segment] = {}
        with closing(self.segments(peeking=True)) as segments:
            for segment in segments:
                if segment.languages not in held:
                    held[segment.languages] = segment
                    if segment.languages[1] and self._is_reversed(segment.languages) is not None:
                        return segment
                if not any(segment.languages):
                    return segment
        for languages, segment in held.items():
            if self._is_reversed(languages) is not None:
                return segment
        if not held:
            raise InputError(f"{shown(self.files[0])} holds no segments")
        wanted = " and ".join(filter(None, self.languages))
        raise self._refusal(f"no segment is in {wanted}", list(held))

    def _refusal(self, problem: str, held: list[Languages]) -> InputError:
        pairs = ", ".join(f"{src or '?'} to {tgt or '?'}" for src, tgt in held[:30])
        return InputError(f"{shown(self.files[0])}: {problem}. It has: {pairs}")

    def _chunks(self) -> Iterator[Chunk]:
        sized = (
            (segment, len(segment.src) + len(segment.tgt))
            for segment in self._in_wanted_direction()
        )
        for rows in in_groups(sized, line_reader.BLOCK_LINES, line_reader.BLOCK_BYTES):
            yield Chunk(self.layout, rows, len(rows), share_read=self.share_read)

    def _in_wanted_direction(self) -> Iterator[Segment]:
        languages, is_reversed = None, None
        for segment in self.segments():
            if segment.languages != languages:
                languages, is_reversed = segment.languages, self._is_reversed(segment.languages)
            if is_reversed is None:
                if not self._chosen:
                    problem = "choose two languages with --src-lang and --tgt-lang"
                    raise self._refusal(problem, [self.languages, segment.languages])
                detail = {"languages": list(segment.languages)}
                yield segment._replace(finding=Finding("wrong_language", detail=detail))
            elif is_reversed:
                finding = (
                    FUZZY._replace(side="src") if segment.finding is FUZZY else segment.finding
                )
                yield segment._replace(src=segment.tgt, tgt=segment.src, finding=finding)
            else:
                yield segment
