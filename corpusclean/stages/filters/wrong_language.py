"""Sides that are clearly in another language."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import param
from corpusclean.stage import Context, Filter, Verdict
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.lines import Lines
from corpusclean.text.patterns import compiled

_LONGEST_NAME = 60  # in characters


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
    by_language = True
    limits: ClassVar = {"wrong_language": "min_odds"}
    advice: ClassVar = {
        "wrong_language": "the sides may be swapped, or --src-lang or --tgt-lang may be wrong"
    }

    @property
    def sample_size(self) -> int:
        return 20_000

    def prepare(self, context: Context) -> None:
        from corpusclean.language.identification import Language
        from corpusclean.quality.familiar_words import FamiliarWords

        self._expected: dict[Side, tuple[Language, FamiliarWords]] = {}
        for side, tag, lines in zip(SIDES, context.languages, context.sample.sides, strict=True):
            skipped = f"wrong_language skipped the {side} side"
            if not tag:
                context.warn(f"{skipped}: its language is not known; give --{side}-lang")
            elif (language := Language.parse(tag)).is_identifiable():
                right = np.array(list(map(language.looks_right, lines.texts)), np.bool_)
                familiar = FamiliarWords.learn(lines.take(right), lines.take(~right))
                self._expected[side] = language, familiar
            else:
                context.note(f"{skipped}: the language identifiers have no model for {tag}")

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            if side in self._expected:
                yield self._verdict(side, lines)

    def _verdict(self, side: Side, lines: Lines) -> Verdict:
        from corpusclean.language.chinese import OTHER_FORM, in_other_form

        language, familiar = self._expected[side]
        rows = np.flatnonzero(~familiar.vouch_for(lines))
        scripts = language.scripts
        odds, found = np.ones(len(lines)), {}
        for row, text in zip(rows.tolist(), lines.take(rows).texts, strict=True):
            if not _is_name(text, scripts) and (suspicion := language.suspect(text)):
                found[row], odds[row] = suspicion
        for row in np.flatnonzero(in_other_form(lines, language.script)).tolist():
            if odds[row] >= self.min_odds:  # and not Japanese, say
                found[row], odds[row] = f"{language.code}-{OTHER_FORM[str(language.script)]}", 0
        failed = odds < self.min_odds
        return Verdict(
            "wrong_language", failed, side, odds, self.min_odds, lambda row: {"found": found[row]}
        )


def _is_name(text: str, scripts: tuple[str, ...]) -> bool:
    """Whether a line may be a name or a title, whose words are often of another language."""
    if len(text) > _LONGEST_NAME or text[0].islower() or text.endswith(tuple(".!?。！？।؟")):
        return False
    known = "".join(rf"\p{{{script}}}" for script in {"Latn", "Zyyy", *scripts})
    if compiled(rf"[^\P{{L}}{known}]").search(text):
        return False
    words = text.split()
    # Two Han characters make a word, and so do six letters of the other unspaced scripts.
    han, unspaced = (len(compiled(f"[{c}]").findall(text)) for c in (r"\p{Han}", UNSPACED_CLASS))
    is_title = all(word[0].isupper() or len(word) <= 3 for word in words) and words[-1].istitle()
    return max(len(words), han / 2 + (unspaced - han) / 6) <= (5 if is_title else 3)
