"""Sides that are clearly in another language."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from corpusclean.batch import SIDES, Batch, Side
from corpusclean.parameters import param
from corpusclean.stage import Context, Filter, Verdict

if TYPE_CHECKING:
    pass


@dataclass
class WrongLanguage(Filter):
    """Rejects a pair only if two language identifiers both find a side in another language."""

    min_odds: float = param(
        0.05,
        "Lowest probability of the expected language, as a share of the likeliest one's.",
        flag="--min-language-odds",
        low=0,
        high=1,
    )

    switch = "--match-languages"
    advice: ClassVar = {
        "wrong_language": "the sides may be swapped, or --src-lang or --tgt-lang may be wrong"
    }

    def prepare(self, context: Context) -> None:
        from corpusclean.languages import Language

        self._languages: dict[Side, Language] = {}
        for side, tag in zip(SIDES, context.languages, strict=True):
            skipped = f"wrong_language skipped the {side} side"
            if not tag:
                context.note(f"{skipped}: its language is not known; give --{side}-lang")
            elif (language := Language.parse(tag)).is_identifiable():
                self._languages[side] = language
            else:
                context.note(f"{skipped}: the language identifiers have no model for {tag}")

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            if side in self._languages:
                yield self._verdict(side, lines.texts)

    def _verdict(self, side: Side, texts: list[str]) -> Verdict:
        suspicions = list(map(self._languages[side].suspect, texts))
        odds = [suspicion.odds if suspicion else 1.0 for suspicion in suspicions]
        found = {row: suspicion.language for row, suspicion in enumerate(suspicions) if suspicion}
        failed = [value < self.min_odds for value in odds]
        return Verdict(
            "wrong_language", failed, side, odds, self.min_odds, lambda row: {"found": found[row]}
        )
