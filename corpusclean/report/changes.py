"""Each change that a fixer made to a kept pair, as JSON Lines."""

from operator import itemgetter

from corpusclean.batch import Batch
from corpusclean.text.json_lines import json_lines


def change_lines(kept: Batch) -> bytes:
    ledger, found = kept.ledger, []
    is_kept = ledger.kept()
    origin = {key: name for key in ("file", "corpus") if (name := getattr(ledger, key))}
    for fixer, side, rows, before, after in ledger.changes:
        at = is_kept[rows]
        columns = rows[at].tolist(), ledger.line_numbers(rows[at]).tolist()
        for row, line, old, new in zip(
            *columns, before.take(at).texts, after.take(at).texts, strict=True
        ):
            entry = {"line": line, "side": side, "fixer": fixer, "before": old, "after": new}
            found.append((row, entry | origin))
    return json_lines([entry for _, entry in sorted(found, key=itemgetter(0))])
