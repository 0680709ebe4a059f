"""Holds the sides that were chosen against their text: at the start, and all the way down."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.formats.base import Reader
from corpusclean.formats.chunk import OTHER_PAIR
from corpusclean.formats.spec import InputSpec, Languages
from corpusclean.inputs.look.lengths import are_unrelated
from corpusclean.inputs.look.stops import (
    AS_NAMED,
    CopiedSide,
    IdsInText,
    NotParallel,
    SwappedSides,
    WrongLanguages,
)
from corpusclean.language.identification import Language
from corpusclean.language.sides import Side, is_long, language_for, language_in, misplaced
from corpusclean.language.tags import english_name
from corpusclean.ledger import TAG_FIELDS

# A few lines may be the bad ones of a good corpus. A guess has less in its favour than a name has.
_FEWEST_FOR_GUESS, _FEWEST_FOR_NAME = 3, 10
_FEWEST_UNRELATED = 200  # rows, for sides that are named

_NUMBERED = re.compile(r"([0-9]{1,18}) (.+)")
# Verses and lists are numbered too, but soon start again: Psalm 119 ends at 176. They never start
# at 0 or 001.
_FEWEST_IDS, _FEWEST_IDS_FROM_ZERO = 180, 10

# Further down, every 8th pair is probed, and ever fewer from row 2,048 on, down to every 2,048th.
_PROBES_PER_DOUBLING, _SHORTEST_STEP, _LONGEST_STEP = 128, 8, 2048
_PROBES_IN_STRETCH = 16  # so many in a row are no noise, even where half of a crawl is wrong
_PROBES_PER_GLANCE = 8  # while all is well, only one of so many is identified


def checked(spec: InputSpec, src: Sequence[str], tgt: Sequence[str]) -> InputSpec:
    """The spec, unless the text of its first rows refutes it."""
    if not spec.checks_sides:
        return spec
    _check_for_ids(spec, src, tgt)
    # Copies are for a filter to reject. `SideWatch` sees to those that none does.
    pairs = [pair for pair in zip(src, tgt, strict=False) if pair[0] != pair[1] and all(pair)]
    is_guess = spec.columns_basis == "content"
    if pairs and any(spec.checked_languages):
        _check_languages(spec, pairs, _where(spec), is_guess)
    if (is_guess or len(pairs) >= _FEWEST_UNRELATED) and not spec.options.realign:
        _check_parallel(spec, src, tgt, is_guess)
    return spec


def _where(spec: InputSpec) -> str:
    return " and ".join(spec.names)


def _check_for_ids(spec: InputSpec, src: Sequence[str], tgt: Sequence[str]) -> None:
    """For `17 Das ist gut.` beside `17 That is good.`, where only the counting shows an id."""
    ids = _counting_ids(src)
    if not ids or len(ids) < (_FEWEST_IDS_FROM_ZERO if ids[0][0] == "0" else _FEWEST_IDS):
        return
    if len(set(ids) & set(_counting_ids(tgt))) >= 0.9 * len(ids):
        raise IdsInText(
            f"{_where(spec)}: each side has an id before nearly every line, counting up from "
            f"{ids[0]}, which would stay in the text. Keep the text alone, as with: "
            f"cut -d ' ' -f 2-; {AS_NAMED}"
        )


def _counting_ids(lines: Sequence[str]) -> list[str]:
    """The numbers that open nearly all the lines, if they only ever rise."""
    filled = list(filter(None, lines))
    found = list(filter(None, map(_NUMBERED.match, filled)))
    ids = [match[1] for match in found]
    if len(ids) < 0.9 * len(filled) or any(a >= b for a, b in pairwise(map(int, ids))):
        return []
    # In `2 apples`, `3 apples` and so on, the number belongs to the text.
    wordings = {re.sub(r"[\W\d]+", "", match[2]) for match in found}
    return ids if 2 * len(wordings) > len(ids) else []


def _check_languages(
    spec: InputSpec, pairs: Sequence[tuple[str, str]], where: str, is_guess: bool
) -> None:
    tags = spec.checked_languages
    languages = [language_for(tag) for tag in tags]
    sides = [Side.of(lines) for lines in zip(*pairs, strict=True)]
    fewest = _FEWEST_FOR_GUESS if is_guess else _FEWEST_FOR_NAME
    src, tgt = (
        side.language_other_than(language) if len(side.sentences) >= fewest else None
        for side, language in zip(sides, languages, strict=True)
    )
    crossed, passages = misplaced(sides, languages), min(side.passages.total() for side in sides)
    is_third = any(
        found and not (other and found in other.lookalikes)
        for found, other in zip((src, tgt), languages[::-1], strict=True)
    )
    if (crossed == 2 and passages >= 3) or (crossed and passages >= 8 and not is_third):
        found: Languages = sides[0].language() or tags[1], sides[1].language() or tags[0]
        raise SwappedSides(
            f"{where}: the sides are swapped: {_described(found, tags)}. {_cure(spec)}; {AS_NAMED}"
        )
    if src or tgt:
        cure = (
            f"Name the languages that it holds with --src-lang and --tgt-lang{_other_columns(spec)}"
        )
        cure = _cure(spec) if spec.has_language_columns else cure
        raise WrongLanguages(f"{where}: {_described((src, tgt), tags)}. {cure}; {AS_NAMED}")


def _described(found: Languages, expected: Languages) -> str:
    return ", and ".join(
        f"the {side} is in {english_name(code)} ({code})" + f", not {tag}" * bool(tag)
        for side, code, tag in zip(("source", "target"), found, expected, strict=True)
        if code
    )


def _cure(spec: InputSpec) -> str:
    if spec.has_language_columns:
        return "Mend the languages of those rows, or drop them with --match-languages"
    if spec.columns_basis:
        return "Choose the columns with --src-col and --tgt-col"
    if len(spec.files) == 2:
        return "Give the source's file first, under a name that says its language"
    if not spec.options.mono and spec.format == "text":  # pairs from Python
        return "Give the source first in each pair"
    return "Mend the languages that the file states"


def _other_columns(spec: InputSpec) -> str:
    return ", or choose other columns with --src-col and --tgt-col" * bool(spec.columns_basis)


def _check_parallel(
    spec: InputSpec, src: Sequence[str], tgt: Sequence[str], is_guess: bool
) -> None:
    if not are_unrelated(src, tgt, is_guess):
        return
    # Lengths say nothing of terms, ids or code. Two named sides in one language may be a text and
    # its summary, or a question and its answer.
    sides = Side.of(src), Side.of(tgt)
    found = sides[0].language(), sides[1].language()
    if any(found) if is_guess else all(found) and found[0] != found[1]:
        advice = "choose the columns with --src-col and --tgt-col" if is_guess else "try --realign"
        raise NotParallel(
            f"{_where(spec)}: the sides do not translate each other, as their lengths are "
            f"unrelated in the first {len(src):,} rows; {_described(found, (None, None))}. "
            f"If it does hold translations, {advice}; {AS_NAMED}"
        )


class Probe(NamedTuple):
    line: int
    file: str | None
    pair: tuple[str, str]
    languages: Languages | None  # if the row has its own


def probes_of(kept: Batch) -> list[Probe]:
    """A few kept pairs as they were read. Their positions alone choose them, not the batch's."""
    ledger, rows = kept.ledger, []
    # A lone file counts from its own start, however many corpora came before it.
    start = ledger.start if ledger.file else ledger.first_line - 1
    position, stop = start, start + len(ledger)
    while position < stop:
        step = (1 << position.bit_length() >> 1) // _PROBES_PER_DOUBLING
        step = min(max(step, _SHORTEST_STEP), _LONGEST_STEP)
        rows += [position - start] * (position % step == 0)
        position += step - position % step
    if not rows:
        return []
    at = np.array(rows)
    at = at[ledger.kept()[at]]
    for excused in ledger.marks.get(OTHER_PAIR), ledger.fixed.get("swap"):
        at = at if excused is None else at[~excused[at]]
    src, tgt = ([text[:500] for text in side.take(at).texts] for side in (ledger.src, ledger.tgt))
    lines = ledger.line_numbers(at).tolist()
    tags = [ledger.fields[role].take(at).texts for role in TAG_FIELDS if role in ledger.fields]
    languages: list[Languages | None] = list(zip(*tags, strict=True)) or [None] * len(at)
    return [
        Probe(line, ledger.file, pair, named)
        for line, pair, named in zip(lines, zip(src, tgt, strict=True), languages, strict=True)
    ]


class SideWatch:
    """Given a corpus's probes in order, it stops at a long stretch in other languages."""

    def __init__(self, readers: Sequence[Reader]) -> None:
        self._spec = spec = readers[0].spec
        agree = all(reader.spec.checked_languages == spec.checked_languages for reader in readers)
        self._tags = spec.checked_languages if agree else (None, None)
        self._pairs: dict[Languages, _PairWatch] = {}

    @property
    def is_needed(self) -> bool:
        return self._spec.checks_sides and (any(self._tags) or self._spec.has_language_columns)

    def add(self, probes: Sequence[Probe]) -> None:
        for probe in probes if self.is_needed else ():
            tags = (self._spec.has_language_columns and probe.languages) or self._tags
            if tags not in self._pairs:
                self._pairs[tags] = _PairWatch(replace(self._spec, checked_languages=tags))
            self._pairs[tags].add(probe)


class _PairWatch:
    def __init__(self, spec: InputSpec) -> None:
        self._spec = spec
        self._misfits: list[list[Probe]] = [[], []]  # for each side, since its last good line
        self._waited = 0

    @cached_property
    def _languages(self) -> list[Language | None]:
        return list(map(language_for, self._spec.checked_languages))

    def add(self, probe: Probe) -> None:
        self._waited += 1
        if self._waited >= _PROBES_PER_GLANCE or any(self._misfits):
            for side in zip(probe.pair, self._languages, self._misfits, strict=True):
                self._judge(probe, *side)

    def _judge(
        self, probe: Probe, text: str, language: Language | None, misfits: list[Probe]
    ) -> None:
        if not (language and is_long(text)):
            return
        self._waited = 0
        misfits.append(probe)
        if language_in(text) in language.lookalikes:
            misfits.clear()
        elif len(misfits) == _PROBES_IN_STRETCH:
            where = f"{probe.file or _where(self._spec)}, around line {misfits[0].line}"
            pairs = [misfit.pair for misfit in misfits]
            misfits.clear()
            try:
                _check_languages(self._spec, pairs, where, is_guess=False)
            except WrongLanguages:
                if any(src != tgt for src, tgt in pairs):
                    raise
                raise CopiedSide(
                    f"{where}: both sides have the same text for a long stretch. "
                    f"Drop the copies with --max-copied 0.9; {AS_NAMED}"
                ) from None
