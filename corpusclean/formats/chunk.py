"""A run of rows as read from a file, and how it becomes a batch.

One process may have to read what many parse, so a chunk is as raw as its format allows.
"""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files.line_reader import KEPT_OF_BIG_LINE, MAX_LINE_BYTES, RawLines
from corpusclean.files.streams import shown
from corpusclean.formats.markup.drafts import FUZZY, is_draft
from corpusclean.ledger import LANGUAGE_FIELDS, SIDES, Finding, Side
from corpusclean.text.lines import Block, Ints, Lines, Mask, with_line_breaks
from corpusclean.text.turns import OTHER_TURNS

Key = tuple[str, ...]
"""Where a record holds a value: `("de",)`, `("translation", "de")` or `("turns", "0")`."""
Record = dict[str, Any]

LINE_END = "line_end"
"""The report's name for the fix of a CRLF, or of a last line without an end."""
OTHER_PAIR = "is_other_pair"
"""The mark of a row whose keys name other languages than those of the first rows."""
DRAFT = "draft"
"""The role of a column that marks translators' drafts."""


class Contradiction(Exception):
    """A row of a chunk, by its place there, that refutes what the first rows showed; and how."""


def value_at(record: Any, key: Key) -> Any:
    for name in key:
        if isinstance(record, list):
            record = record[int(name)] if name.isdecimal() and int(name) < len(record) else None
        else:
            record = record.get(name) if isinstance(record, dict) else None
    return record


def set_value(record: Any, key: Key, value: Any) -> None:
    for name in key[:-1]:
        record = record[int(name)] if isinstance(record, list) else record.setdefault(name, {})
    record[int(key[-1]) if isinstance(record, list) else key[-1]] = value


@dataclass(frozen=True)
class Layout:
    """What a file's rows hold. Each format's subclass knows how to parse them."""

    src: Key = ("src",)
    tgt: Key = ("tgt",)
    others: tuple[Key, ...] = ()
    has_names: bool = False  # whether the keys come from the file
    roles: Mapping[str, Key] = field(default_factory=dict, hash=False, kw_only=True)
    """Which of the others give the ledger its fields, such as `score`."""
    has_other_turns: bool = field(default=False, compare=False, kw_only=True)
    """Whether any of the first rows is a chat of more than one exchange."""

    def parse(self, rows: Any) -> Batch:
        raise NotImplementedError

    def records(self, kept: Batch) -> list[Record]:
        """The kept rows whole, with their cleaned text, for writing in another format."""
        records = with_sides(self._records_as_read(kept), self.side_keys(kept), kept)
        if renamed := self.renamed_documents(kept):
            for record, name in zip(records, renamed[1].texts, strict=True):
                set_value(record, renamed[0], name)
        return records

    @property
    def side_names(self) -> list[str]:
        return [".".join(self.src), ".".join(self.tgt)]

    def renamed_documents(self, kept: Batch) -> tuple[Key, Lines] | None:
        """The column that names the documents and its new text, where one was split at a hole."""
        is_renamed, names = kept.mark("is_renamed"), kept.field("document")
        if is_renamed is None or names is None or "document" not in self.roles:
            return None
        return (self.roles["document"], names) if is_renamed.any() else None

    def side_keys(self, kept: Batch) -> list[tuple[Key, Key]]:
        """Where each of those records has its source and its target."""
        return [(self.src, self.tgt)] * len(kept)

    def _records_as_read(self, kept: Batch) -> list[Record]:
        return [{} for _ in range(len(kept))]


def with_sides(records: list[Record], keys: Sequence[tuple[Key, Key]], kept: Batch) -> list[Record]:
    """The records, with the kept text put in under each one's keys."""
    for side, lines in enumerate(kept.sides):
        for record, sides, text in zip(records, keys, with_line_breaks(lines), strict=True):
            set_value(record, sides[side], text)
    return records


@dataclass(frozen=True)
class Chunk:
    layout: Layout
    rows: Any  # in the layout's own form
    size: int
    first_line: int = 1
    start: int = 0  # how many pairs of the corpus come before it
    file: str | None = None  # for the ledger, where a corpus has several
    path: str = ""  # for an error
    side_files: Sequence[RawLines] = field(default=())
    share_read: float | None = None  # of the input, once this chunk is done
    role_files: Mapping[str, int] = field(default_factory=dict)  # the side file of a ledger's field

    def parse(self) -> Batch:
        try:
            batch = self.layout.parse(self.rows)
        except Contradiction as error:
            row, problem = error.args
            place = f"{shown(self.path)}, line {self.first_line + row}"
            raise InputError(f"{place}: {problem}") from None
        ledger = batch.ledger
        ledger.start, ledger.first_line, ledger.file = self.start, self.first_line, self.file
        has_role = self.role_files.values()
        for number, raw in enumerate(self.side_files):
            block = raw.with_lf_ends()[0]
            lines = Lines.of_block(without_boms(block) if number in has_role else block)
            ledger.side_files.append(reject_big(batch, lines, "both", raw.true_sizes))
        for role, number in self.role_files.items():
            ledger.fields[role] = ledger.side_files[number]
        if DRAFT in self.layout.roles:
            _reject_drafts(batch)
        return batch


def _reject_drafts(batch: Batch) -> None:
    marks = batch.ledger.fields[DRAFT].texts
    drafts = {mark for mark in set(marks) if is_draft({"fuzzy": mark})}
    translated = np.flatnonzero(batch.ledger.kept() & (batch.tgt.sizes > 0)).tolist()
    batch.ledger.reject_each({row: FUZZY for row in translated if marks[row] in drafts})


def batch_of(
    src: Lines, tgt: Lines, true_sizes: Sequence[dict[int, int]] = ({}, {}), raw_rows: Any = None
) -> Batch:
    """A new batch, with the pairs that are too big already rejected."""
    batch = Batch.of_lines(src, tgt)
    ledger = batch.ledger
    ledger.raw_rows = raw_rows
    ledger.src, ledger.tgt = (
        reject_big(batch, lines, side, known)
        for side, lines, known in zip(SIDES, batch.sides, true_sizes, strict=True)
    )
    return batch.with_text(ledger.src, ledger.tgt)


def malformed(problem: str) -> Finding:
    return Finding("malformed_row", detail={"problem": problem})


def reject_big(batch: Batch, lines: Lines, side: Side, true_sizes: dict[int, int]) -> Lines:
    """Reject the pairs where one of these lines is over the limit. Returns them cut short."""
    big = np.flatnonzero(lines.sizes > MAX_LINE_BYTES)
    sizes = dict(zip(big.tolist(), lines.sizes[big].tolist(), strict=True)) | true_sizes
    if not sizes:
        return lines
    findings = {row: Finding("line_too_big", side, n, MAX_LINE_BYTES) for row, n in sizes.items()}
    for row, earlier in batch.ledger.findings_by_row().items():
        if row in findings and earlier.reason == "line_too_big":
            findings[row] = earlier._replace(side="both")
    batch.ledger.reject_each(findings)
    heads = (line[:KEPT_OF_BIG_LINE] + b"\n" for line in split_lines(lines.take(big)))
    return lines.replace(big, Block(b"".join(heads)))


def without_boms(block: Block) -> Block:
    """Without a byte order mark at the start of any line, as where files were joined."""
    if BOM_UTF8[0] in block.data and BOM_UTF8 in block.data:
        return Block(block.data.removeprefix(BOM_UTF8).replace(b"\n" + BOM_UTF8, b"\n"))
    return block


def split_lines(lines: Lines) -> list[bytes]:
    return lines.tobytes().split(b"\n")[:-1]


def join_lines(lines: Sequence[bytes]) -> bytes:
    return b"\n".join([*lines, b""])


def mark_line_ends(batch: Batch, odd_ends: Mask) -> None:
    if odd_ends.any():
        batch.ledger.mark_fixed(LINE_END, odd_ends)


def changed_rows(kept: Batch) -> Mask:
    """Which kept pairs' text is not as it was read."""
    src, tgt = kept.ledger.src.index[kept.rows], kept.ledger.tgt.index[kept.rows]
    changed: Mask = (kept.src.index != src) | (kept.tgt.index != tgt)
    for marks in map(kept.mark, ("is_renamed", "is_moved")):
        changed = changed if marks is None else changed | marks
    return changed


def raw_rows_of(kept: Batch) -> Ints:
    """Where each pair's row is among the ledger's `raw_rows`. Realigning moves them."""
    rows = kept.mark("raw_row")
    return kept.rows if rows is None else rows


def check_turns_fit(kept: Batch) -> None:
    """For an output that holds one exchange of a chat."""
    if (turns := kept.field(OTHER_TURNS)) is not None and turns.sizes.any():
        raise refusal(
            kept,
            turns.sizes > 0,
            "is a chat with more turns than this output has room for; write --out-format chat, or "
            "name the two turns to take, as with --src-col messages.0.content and --tgt-col",
        )


def check_sides_fit(kept: Batch) -> None:
    """For an output that holds two sides alone, in the languages of the first rows."""
    check_turns_fit(kept)
    if (is_other := kept.mark(OTHER_PAIR)) is not None and is_other.any():
        src, tgt = (kept.ledger.fields[role] for role in LANGUAGE_FIELDS)
        row = kept.rows[is_other][:1]
        raise refusal(
            kept,
            is_other,
            f"is in {src.take(row).texts[0]} and {tgt.take(row).texts[0]}, unlike the first rows, "
            "and this output cannot tell them apart; take one pair with --src-lang and --tgt-lang, "
            "write JSON Lines, or mix them with --without side_check",
        )


def refusal(kept: Batch, rows: Mask, problem: str) -> InputError:
    name = kept.ledger.file or kept.ledger.corpus
    return InputError(f"line {kept.line_numbers[rows][0]}{f' of {name}' * bool(name)} {problem}")


def in_groups(
    rows: Iterator[tuple[Any, int]], most_rows: int, most_size: int
) -> Iterator[list[Any]]:
    """Rows, each given with its size, in lists small enough for a chunk."""
    group, total = [], 0
    for row, size in rows:
        group.append(row)
        total += size
        if len(group) >= most_rows or total >= most_size:
            yield group
            group, total = [], 0
    if group:
        yield group
