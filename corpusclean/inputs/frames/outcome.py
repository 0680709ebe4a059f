"""From what became of each batch to the tables of kept and of rejected rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.formats.chunk import Key
from corpusclean.formats.tables.shapes import Found
from corpusclean.inputs.frames.base import Added, Edit
from corpusclean.inputs.frames.reader import FrameReader
from corpusclean.ledger import SIDE_CODES, Findings, Ledger
from corpusclean.stage import Remarks
from corpusclean.text.lines import Array, Block, Ints, Lines


class Outcome(NamedTuple):
    """The little that is needed of a batch, by the table's rows. The table still has the rest."""

    kept: Ints
    documents: Array | None  # of the kept rows
    separators: Ints  # the blank rows between documents
    changed: list[tuple[Ints, bytes]]  # for each side: some kept rows, and their new lines
    findings: list[Findings]
    scores: Array | None  # of the kept rows


def outcome_of(kept: Batch) -> Outcome:
    ledger, rows, is_moved, changed = kept.ledger, kept.line_numbers - 1, kept.mark("is_moved"), []
    for new, old in zip(kept.sides, (ledger.src, ledger.tgt), strict=True):
        is_new = new.index != old.index[kept.rows]
        is_new = is_new if is_moved is None else is_new | is_moved
        changed.append((rows[is_new], new.take(is_new).tobytes()))
    findings = [
        group._replace(rows=_rows_in_table(ledger, group), details=None)
        for group in ledger.findings()
    ]
    separators = ledger.line_numbers(np.flatnonzero(ledger.passed_over())) - 1
    scores = kept.published("score") if "score" in ledger.published else None
    return Outcome(rows, kept.mark("document"), separators, changed, findings, scores)


def _rows_in_table(ledger: Ledger, group: Findings) -> Ints:
    lines = ledger.line_numbers(group.rows)
    if group.reason == "unpaired":  # a lone target is in a row of its own
        lines = np.where(group.sides, ledger.marks["tgt_line"][group.rows], lines)
    return lines - 1


def kept_scores(outcomes: Sequence[Outcome]) -> Array | None:
    """A number for each row of the kept table, or NaN where it has none. None if no row has."""
    if all(outcome.scores is None for outcome in outcomes):
        return None
    pairs, rows = _kept_rows(outcomes)
    scores = np.full(len(rows), np.nan)
    found = (np.full(len(o.kept), np.nan) if o.scores is None else o.scores for o in outcomes)
    scores[rows.searchsorted(pairs)] = np.concatenate(list(found))
    return scores


def _kept_rows(outcomes: Sequence[Outcome]) -> tuple[Ints, Ints]:
    """The pairs' rows, and the same with the first of the blank rows between any two."""
    pairs = _joined(outcome.kept for outcome in outcomes)
    separators = _joined(outcome.separators for outcome in outcomes)
    gaps, firsts = np.unique(pairs.searchsorted(separators), return_index=True)
    inner = separators[firsts[(gaps > 0) & (gaps < len(pairs))]]
    return pairs, np.union1d(pairs, inner) if len(inner) else pairs


def kept_table(
    reader: FrameReader, outcomes: Sequence[Outcome], numbers_documents: bool, remarks: Remarks
) -> Any:
    """`numbers_documents` adds a column, for documents that the table's own rows don't show."""
    pairs, rows = _kept_rows(outcomes)
    added: dict[str, Lines | Array] = {}
    if numbers_documents:
        marks = [outcome.documents for outcome in outcomes if outcome.documents is not None]
        _, numbers = np.unique(
            np.concatenate([np.zeros(0, np.uint64), *marks]), return_inverse=True
        )
        added["document"] = numbers[pairs.searchsorted(rows, "right") - 1].astype(np.int64)
    edits = defaultdict(list)
    for key, changed, lines in _changes(reader, outcomes):
        edits[reader.names.index(key[0])].append(Edit(key[1:], changed, lines))
    return reader.frame.take(rows, edits, _named_apart(added, reader, remarks))


def _changes(reader: FrameReader, outcomes: Sequence[Outcome]) -> Iterator[tuple[Key, Ints, Lines]]:
    """Each place that gets new text, once."""
    sides = [
        outcome.changed[side] for side in range(2 - reader.options.mono) for outcome in outcomes
    ]
    rows = _joined(changed for changed, _ in sides)
    lines = Lines.of_block(Block(b"".join(data for _, data in sides)))
    sources = sum(len(outcome.changed[0][0]) for outcome in outcomes)
    places: dict[Key, Any] = defaultdict(list)
    for side, at in enumerate(np.split(np.arange(len(rows)), [sources])):
        if reader.layout.shape:
            records = reader.records(reader.layout.columns_read, rows[at])
            for number, found in zip(at.tolist(), map(reader.layout.find, records), strict=True):
                assert isinstance(found, Found)
                places[(found.src, found.tgt)[side]].append(number)
        elif len(at):
            places[(reader.layout.src, reader.layout.tgt)[side]] = at
    for key, numbers in places.items():
        at = np.asarray(numbers)[rows[numbers].argsort(stable=True)]
        yield key, rows[at], lines.take(at)


def rejected_table(reader: FrameReader, outcomes: Sequence[Outcome], remarks: Remarks) -> Any:
    groups = [findings for outcome in outcomes for findings in outcome.findings]
    rows = _joined(group.rows for group in groups)
    order = rows.argsort(stable=True)
    group_of_row = np.repeat(np.arange(len(groups)), [len(group.rows) for group in groups])
    added: dict[str, Lines | Array] = {
        "reason": Lines.of_texts([group.reason for group in groups]).take(group_of_row[order]),
        "side": Lines.of_texts(SIDE_CODES).take(_joined(group.sides for group in groups)[order]),
        "value": _numbers((group.values, len(group.rows)) for group in groups)[order],
        "limit": _numbers((group.limits, len(group.rows)) for group in groups)[order],
    }
    return reader.frame.take(rows[order], {}, _named_apart(added, reader, remarks))


def _joined(arrays: Iterable[Array]) -> Ints:
    return np.concatenate([np.zeros(0, np.int64), *arrays])


def _numbers(columns: Iterable[tuple[Array | None, int]]) -> Array:
    """As the file of rejections has them, with NaN for null."""
    parts = (
        np.full(size, np.nan) if column is None else column.astype(float)
        for column, size in columns
    )
    numbers = np.concatenate([np.zeros(0), *parts])
    return np.where(np.isfinite(numbers), numbers.round(6), np.nan)


def _named_apart(added: Added, reader: FrameReader, remarks: Remarks) -> Added:
    """The new columns, under names that the table does not have."""
    taken = {label[0] if isinstance(label, tuple) else label for label in reader.frame.labels}
    named = {}
    for wanted, cells in added.items():
        name = wanted
        while name in taken:
            name += "_"
        if name != wanted:
            remarks.note(f"the table has a column {wanted!r}, so the new one is {name!r}")
        named[name] = cells
    return named
