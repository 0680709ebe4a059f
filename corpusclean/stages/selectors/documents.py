"""Which document each pair is in, and what a rejected pair does to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from corpusclean.batch import Batch, pair_hashes
from corpusclean.errors import InputError
from corpusclean.ledger import Ledger
from corpusclean.parameters import param
from corpusclean.report.tally import Tally
from corpusclean.stage import Locate, Need, Remarks, Selector, Verdict, table
from corpusclean.text.fingerprints import exact_fingerprints
from corpusclean.text.lines import Array, Ints, Lines, Mask, decimals, join_columns

MOST_PAIRS_IN_DOCUMENT = 200_000  # one is held whole when it is written

_KEPT, _HOLE, _SEPARATOR = range(3)
_UNREADABLE = 0  # the label of a row that may have lost its name: it is in the document before it


class _Walked(NamedTuple):
    rows: Array
    documents: Ints  # each row's, counted from 0
    starts: Ints  # the position of its document's first row
    after_hole: Ints  # the position after the last hole in its document, or else its start


@dataclass
class Documents(Selector):
    """Keeps documents together. It takes 13 bytes of memory for each."""

    broken: Literal["keep", "split", "drop"] = param(
        "keep",
        "What a rejected pair does to its document: leave a hole, split it there, or drop it.",
        flag="--broken-documents",
    )

    advice: ClassVar = {"broken_document": "--broken-documents split keeps the rest of a document"}

    def needs(self) -> dict[Need, str]:
        return {"new names": "--broken-documents split"} if self.broken == "split" else {}

    def collect(self, batch: Batch) -> Array:
        """Every row counts, as a rejected one is a hole."""
        ledger = batch.ledger
        positions = np.arange(len(ledger)) + ledger.start
        names = ledger.fields.get("document")
        # Among corpora that have documents, each pair of one that has none is its own.
        label = positions.astype(np.uint64) if names is None else exact_fingerprints(names)[:, 0]
        place = Lines.of_texts([ascii((ledger.corpus, ledger.file))])
        src, tgt = (exact_fingerprints(lines)[:, 0] for lines in (ledger.src, ledger.tgt))
        state = (ledger.rejected() * _HOLE + ledger.passed_over() * _SEPARATOR).astype(np.int8)
        label = label ^ exact_fingerprints(place)[:, 0]
        if names is not None:
            label[ledger.rejected() & (names.sizes == 0)] = _UNREADABLE
        return table(positions, label=label, text=pair_hashes(src, tgt), state=state)

    def decide(self, tables: Iterable[Array]) -> Iterator[Array]:
        hashes, sizes = np.zeros(0, np.uint64), np.zeros(0, np.uint32)
        is_broken, total = np.zeros(0, np.bool_), 1
        for rows, documents, _, _ in _walk(tables):
            total = int(rows["position"].max(initial=total - 1)) + 1
            if (count := documents.max(initial=-1) + 1) > len(hashes):
                for column in hashes, sizes, is_broken:
                    column.resize(count + count // 32, refcheck=False)
            is_pair = rows["state"] != _SEPARATOR
            np.add.at(hashes, documents[is_pair], rows["text"][is_pair])
            np.add.at(sizes, documents[is_pair], np.uint32(1))
            is_broken[documents[rows["state"] == _HOLE]] = True
        if sizes.max(initial=0) > MOST_PAIRS_IN_DOCUMENT:
            raise InputError(
                f"a document has {sizes.max():,} pairs, and the limit is "
                f"{MOST_PAIRS_IN_DOCUMENT:,}; does --documents name the right boundary?"
            )
        for rows, documents, starts, after_hole in _walk(tables):
            begins = after_hole if self.broken == "split" else starts
            yield table(
                rows["position"],
                # It grows with the position and spans all 64 bits, so it can be sorted in buckets.
                document=begins.astype(np.uint64) * np.uint64((2**64 - 1) // total),
                document_start=starts,
                document_hash=hashes[documents],
                offset=begins - starts,
                is_broken=is_broken[documents],
            )

    def apply(self, batch: Batch, decision: Array, locate: Locate) -> Iterator[Verdict]:
        batch.ledger.marks["document"] = decision["document"].copy()
        # A later pass sees renamed pieces, but a split goes by the documents as they were read.
        for name in "document_start", "document_hash":
            batch.ledger.marks.setdefault(name, decision[name].copy())
        opens = (decision["document_start"] == decision["position"]) & ~batch.ledger.passed_over()
        batch.count("documents", {"all": int(np.count_nonzero(opens))})
        if self.broken == "split":
            _rename(batch.ledger, decision["offset"])
        if self.broken == "drop":
            yield Verdict("broken_document", decision["is_broken"][batch.rows])

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        if tally.counter("documents")["all"] == 1 < tally.read:
            remarks.warn("--documents found no boundary, so all the pairs are one document")
        return {}


def _rename(ledger: Ledger, offsets: Ints) -> None:
    """Give the pieces after a hole names of their own, in the column or the side file."""
    if (names := ledger.fields.get("document")) is None:
        return
    is_renamed = (offsets > 0) & (names.sizes > 0)
    new = join_columns(names.take(is_renamed), b"#", decimals(offsets[is_renamed] + 1))
    ledger.fields["document"] = renamed = names.replace(is_renamed, new.toblock())
    ledger.side_files = [renamed if lines is names else lines for lines in ledger.side_files]
    ledger.marks["is_renamed"] = ledger.marks.get("is_renamed", False) | is_renamed


def _walk(tables: Iterable[Array]) -> Iterator[_Walked]:
    last, document, start, after_hole = None, -1, 0, 0
    for rows in tables:
        rows = np.concatenate([rows[:1] if last is None else last, rows])
        named = np.where(rows["label"] == _UNREADABLE, 0, np.arange(len(rows)))
        rows["label"] = rows["label"][np.maximum.accumulate(named)]
        previous, rows = rows[:-1], rows[1:]
        opens = (rows["label"] != previous["label"]) & (previous["label"] != _UNREADABLE)
        opens |= previous["state"] == _SEPARATOR
        opens[:1] |= last is None
        walked = _Walked(
            rows,
            np.cumsum(opens) + document,
            _latest(rows, opens, start),
            _latest(rows, opens | (previous["state"] == _HOLE), after_hole),
        )
        if len(rows):
            last = rows[-1:]
            document, start, after_hole = (int(column[-1]) for column in walked[1:])
        yield walked


def _latest(rows: Array, marked: Mask, before: int) -> Ints:
    """For each row, the position of the last marked one so far."""
    return np.maximum.accumulate(np.where(marked, rows["position"], before))
