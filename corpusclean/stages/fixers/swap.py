"""Rows whose two sides are the other way round."""

from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch
from corpusclean.stage import Context, Fixer
from corpusclean.text.lines import Lines

_CLEAR = 0.05  # the odds of the language that a side should have


@dataclass
class Swap(Fixer):
    """Turns a pair round if each side is clearly in the language of the other."""

    switch = "--fix-swapped"
    by_language = True
    needs_two_sides = True

    @property
    def sample_size(self) -> int:
        return 20_000

    def prepare(self, context: Context) -> None:
        from corpusclean.language.identification import Language
        from corpusclean.quality.familiar_words import FamiliarWords

        self._languages = [Language.parse(tag) for tag in context.languages if tag]
        identifiable = sum(language.is_identifiable() for language in self._languages)
        self._is_able = identifiable == 2 and "side_check" not in context.without
        if self._is_able:
            # Words vouch for more lines on a side that has spaces.
            words = [lines.words.sum() for lines in context.sample.sides]
            self._side = side = int(np.argmax(words))
            lines = context.sample.sides[side]
            right = np.array(list(map(self._languages[side].looks_right, lines.texts)), np.bool_)
            self._familiar = FamiliarWords.learn(lines.take(right), lines.take(~right))

    def fix_pairs(self, batch: Batch) -> tuple[Lines, Lines]:
        if not self._is_able:
            return batch.sides
        lines, other = batch.sides[self._side], self._languages[1 - self._side]
        rows = np.flatnonzero(~self._familiar.vouch_for(lines))
        rows = rows[list(map(other.looks_right, lines.take(rows).texts))]
        rows = rows[[self._is_swapped(pair) for pair in batch.take(rows)]]
        if not len(rows):
            return batch.sides
        src, tgt = (lines.take(rows).toblock() for lines in batch.sides)
        return batch.src.replace(rows, tgt), batch.tgt.replace(rows, src)

    def _is_swapped(self, pair: tuple[str, str]) -> bool:
        return all(
            other.looks_right(text) and (doubt := named.suspect(text)) and doubt.odds < _CLEAR
            for text, named, other in zip(pair, self._languages, self._languages[::-1], strict=True)
        )
