"""What else is known to break a trainer, besides lengths and ids."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES
from corpusclean.stage import Context, Filter, Phase, Verdict
from corpusclean.stages.filters.long_word import rows_with_long_run
from corpusclean.text.lines import Ints, Lines
from corpusclean.text.scans import AnyOf
from corpusclean.tokens.marian_yaml import LONGEST_KEY, written_size
from corpusclean.tokens.model import encoders_of, trainer_of
from corpusclean.tokens.tokenizers.base import Tokenizer


@dataclass
class TrainerQuirks(Filter):
    """Rejects a pair with a token too long for Marian, or a character that OpenNMT reserves."""

    phase: ClassVar = Phase.AS_WRITTEN
    fatal: ClassVar = ("reserved_char",)
    advice: ClassVar = {
        "reserved_char": "OpenNMT takes U+FFE8 in the source for a separator of word features; "
        "if the corpus has features, leave out --trainer and allow for two target tokens"
    }

    def prepare(self, context: Context) -> None:
        self._trainer, self._encoders = trainer_of(context.model), encoders_of(context.model)
        self._reserved = [
            (side, AnyOf(char), {"char": f"U+{ord(char):04X}"})
            for side, chars in enumerate(self._trainer.reserved)
            for char in chars
        ]

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for number, scan, named in self._reserved:
            found = batch.sides[number].measure(scan)
            yield Verdict("reserved_char", found, SIDES[number], detail=_always(named))
        for side, lines, encoder in zip(SIDES, batch.sides, self._encoders, strict=True):
            if self._trainer.writes_yaml and not encoder.is_split_by_trainer:
                size = _longest_key(lines, encoder.tokenizer)
                in_bytes = _always({"unit": "bytes"})
                yield Verdict("long_word", size > LONGEST_KEY, side, size, LONGEST_KEY, in_bytes)


def _always(detail: dict[str, str]) -> Callable[[int], dict[str, str]]:
    return lambda _: detail


def _longest_key(lines: Lines, tokenizer: Tokenizer) -> Ints:
    """The bytes that each line's longest token takes in a vocabulary, if it may be too many."""
    # Escapes at most double a token. NFKC can make an unknown piece 11 times longer than its text,
    # but then its characters, of at most four bytes each, show in the tokenizer's upper bound.
    rows = rows_with_long_run(lines, LONGEST_KEY // 2 - 1)
    if tokenizer.unit == "pieces":
        long_rows = np.flatnonzero(tokenizer.bounds(lines)[1] >= LONGEST_KEY // 4)
        expanding = rows_with_long_run(lines.take(long_rows), LONGEST_KEY // 12)
        rows = np.union1d(rows, long_rows[expanding])
    sizes = np.zeros(len(lines), np.int64)
    sizes[rows] = [
        max((written_size(token) for token in tokens if len(token) > LONGEST_KEY // 8), default=0)
        for tokens in tokenizer.tokens(lines.take(rows))
    ]
    return sizes
