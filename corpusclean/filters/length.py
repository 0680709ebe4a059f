"""Limits on how many tokens a side has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from corpusclean.batch import SIDES, Batch
from corpusclean.errors import SettingsError
from corpusclean.parameters import PerSide, param, per_side
from corpusclean.report.lengths import length_statistics, record_lengths
from corpusclean.report.tally import Tally
from corpusclean.stage import Filter, Verdict


@dataclass
class Length(Filter):
    """Rejects a pair with a side of too few or too many tokens."""

    min_len: PerSide[int] = param(1, "Fewest tokens on a side.", flag="--min-len", low=0)
    max_len: PerSide[int] = param(1024, "Most tokens on a side.", flag="--max-len", low=1)

    advice: ClassVar = {
        "too_short": "--min-len may be too high; an unspaced script such as Chinese needs a "
        "--tokenizer to count more than one token a line",
        "too_long": "--max-len may be too low, or the lines may be paragraphs, not sentences",
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        for low, high in zip(per_side(self.min_len), per_side(self.max_len), strict=True):
            if low > high:
                raise SettingsError(f"min_len (--min-len) is {low}, above the maximum of {high}")

    def check(self, batch: Batch) -> Iterator[Verdict]:
        lengths = batch.src.words, batch.tgt.words
        record_lengths(batch, *lengths)
        for side, length, limit in zip(SIDES, lengths, per_side(self.min_len), strict=True):
            yield Verdict("too_short", length < limit, side, length, limit)
        for side, length, limit in zip(SIDES, lengths, per_side(self.max_len), strict=True):
            yield Verdict("too_long", length > limit, side, length, limit)

    def summarize(self, tally: Tally, note: Callable[[str], None]) -> dict[str, Any]:
        limits = per_side(self.min_len), per_side(self.max_len)
        return {"lengths": length_statistics(tally, "words", *limits)}
