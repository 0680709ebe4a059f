"""Training pairs that would leak a held-out one."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.leaks.index import NO_MATCH, HeldOutText
from corpusclean.ledger import SIDES
from corpusclean.outputs.lock import HeldOutPair
from corpusclean.stage import Filter, Verdict
from corpusclean.text.lines import Ints, Lines

Files = dict[str, tuple[str, str]]
"""For each held-out set, the files of its sources and its targets."""


class HeldOutOverlap(Filter):
    """Rejects a training pair that has a held-out sentence, found as `Exclude` finds them."""

    advice: ClassVar = {"held_out_overlap": "they have a sentence of a held-out pair"}

    def hold_out(self, pairs: Sequence[HeldOutPair], files: Files) -> None:
        """This is called once the sets are known."""
        self._index = HeldOutText(_texts(pairs))
        # A text's number is twice its pair's, and one more for the target.
        self._details = {
            "split": np.array([pair.split for pair in pairs for _ in SIDES] or [""], object),
            "file": np.array(
                [file for pair in pairs for file in files[pair.split]] or [""], object
            ),
            "line": np.array([pair.line for pair in pairs for _ in SIDES] or [0]),
        }

    def check(self, batch: Batch) -> Iterator[Verdict]:
        is_training, ledger = batch.ledger.marks["split"][batch.rows] == 0, batch.ledger
        for side, numbers in self._index.matches(batch):
            if side in SIDES:  # a fixer that the first build lacked must not hide a copy
                now, read = batch.sides[side == "tgt"], (ledger.src, ledger.tgt)[side == "tgt"]
                at = np.flatnonzero((now.index != read.index[batch.rows]) & (numbers == NO_MATCH))
                if len(at):
                    numbers[at] = self._index.find(
                        Lines.of_block(read.take(batch.rows[at]).toblock())
                    )
            if (leaks := is_training & (numbers != NO_MATCH)).any():
                detail = {name: column[numbers] for name, column in self._details.items()}
                yield Verdict("held_out_overlap", leaks, side, detail=detail)


def _texts(pairs: Sequence[HeldOutPair]) -> Iterator[tuple[Lines, Ints]]:
    numbers = 2 * np.arange(len(pairs))
    yield Lines.of_texts([pair.src for pair in pairs]), numbers
    yield Lines.of_texts([pair.tgt for pair in pairs]), numbers + 1
    others = [text for pair in pairs for text in pair.other_texts]
    yield Lines.of_texts(others), numbers.repeat([len(pair.other_texts) for pair in pairs])
