"""Pairs that leak from a test set."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.files.archives import split_member
from corpusclean.files.streams import shown
from corpusclean.inputs.paths import expanded
from corpusclean.parameters import REQUIRED, param
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Phase, Remarks, Verdict
from corpusclean.text.lines import Ints, Lines


@dataclass
class Exclude(Filter):
    """Rejects a pair that has a sentence of a test set, ignoring case, spacing and punctuation."""

    test_sets: tuple[str, ...] = param(
        REQUIRED,
        "Drop pairs that have a sentence of this test set. Repeatable; may be a pattern.",
        flag="--exclude",
        metavar="FILE",
        is_file=True,
    )

    phase: ClassVar = Phase.FIXED
    advice: ClassVar = {"excluded": "they have a sentence of an --exclude file"}

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.test_sets:
            raise SettingsError("test_sets (--exclude) needs at least one file")

    def file_names(self) -> list[str]:
        with suppress(InputError):  # which `prepare` will raise
            return [split_member(path)[0] for path in self._paths()]
        return super().file_names()

    def _paths(self) -> list[str]:
        return list(dict.fromkeys(path for name in self.test_sets for path in expanded(name)))

    def prepare(self, context: Context) -> None:
        # Imported here, as a job without test sets should not wait for their patterns.
        from corpusclean.leaks.index import HeldOutText

        paths = self._paths()
        if (key := (Exclude, *paths)) not in context.shared:
            self._lines_before = [0]
            context.shared[key] = HeldOutText(self._texts(paths), context.fix), self._lines_before
        self._held_out, self._lines_before = context.shared[key]
        self._names = list(map(shown, paths))

    def _texts(self, paths: list[str]) -> Iterator[tuple[Lines, Ints]]:
        """With their lines' numbers, counted through all the test sets."""
        from corpusclean.leaks.test_sets import texts_in

        for path in paths:
            before, last_line = self._lines_before[-1], 0
            for lines, numbers in texts_in(path):
                last_line = max(last_line, int(numbers.max(initial=0)))
                yield lines, numbers + before
            if not last_line:
                raise InputError(f"the test set {shown(path)} is empty")
            self._lines_before.append(before + last_line)

    def check(self, batch: Batch) -> Iterator[Verdict]:
        names, before = np.array(self._names, object), np.array(self._lines_before)
        is_new = np.ones(len(batch), np.bool_)
        for side, numbers in self._held_out.matches(batch):
            is_leak, files = numbers > 0, before[1:].searchsorted(numbers)
            batch.count("leaks", Counter(names[files[is_leak & is_new]]))
            is_new &= ~is_leak
            detail = {"file": names[files], "line": numbers - before[files]}
            yield Verdict("excluded", is_leak, side, detail=detail)

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        for path, count in sorted(tally.counter("leaks").items()):
            remarks.note(f"pairs found in {path}: {count:,}")
        return {}
