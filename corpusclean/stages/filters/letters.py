"""Rules on what a side is written with. Combining marks count as letters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import PerSide, param, per_side
from corpusclean.stage import Context, Filter, Verdict
from corpusclean.text.lines import Mask
from corpusclean.text.patterns import compiled


@dataclass
class FewLetters(Filter):
    """Rejects a pair with a side that is mostly digits, punctuation or symbols."""

    min_letters: PerSide[float] = param(
        0.4,
        "Smallest share of letters among a side's characters, spaces aside.",
        flag="--min-letters",
        low=0,
        high=1,
    )

    limits: ClassVar = {"few_letters": "min_letters"}
    advice: ClassVar = {"few_letters": "they have a smaller share of letters than --min-letters"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        from corpusclean.quality.text import Text

        for side, lines, limit in zip(SIDES, batch.sides, per_side(self.min_letters), strict=True):
            text = Text(lines.tobytes())
            share = text.count(text.letters) / (text.sizes - lines.words + 1)
            yield Verdict("few_letters", share < limit, side, share, limit)


@dataclass
class WrongScript(Filter):
    """Rejects a pair with a side that has too few letters in the script of its language."""

    min_script: PerSide[float] = param(
        0.1,
        "Smallest share of a side's letters in its language's script.",
        flag="--min-script",
        low=0,
        high=1,
    )

    by_language = True
    limits: ClassVar = {"wrong_script": "min_script"}
    advice: ClassVar = {
        "wrong_script": "they are not in their language's usual script; name another as in "
        "--tgt-lang hin_Latn"
    }

    def prepare(self, context: Context) -> None:
        from corpusclean.language.identification import Language

        self._scripts: dict[Side, tuple[tuple[str, ...], str | None]] = {}
        for side, tag in zip(SIDES, context.languages, strict=True):
            if tag and (scripts := Language.parse(tag).scripts):
                _written_in(scripts)
                self._scripts[side] = scripts, Language.parse(tag).script
            else:
                context.note(
                    f"wrong_script skipped the {side} side, whose script is not known; name it, "
                    f"as in --{side}-lang deu_Latn"
                )

    def check(self, batch: Batch) -> Iterator[Verdict]:
        from corpusclean.language.chinese import in_other_form
        from corpusclean.quality.text import Text

        for side, lines, limit in zip(SIDES, batch.sides, per_side(self.min_script), strict=True):
            if side in self._scripts:
                (scripts, named), text = self._scripts[side], Text(lines.tobytes())
                letters = text.count(text.letters)
                native = text.count(text.letters & _written_in(scripts)[text.codes])
                native[in_other_form(lines, named)] = 0
                share = np.divide(native, letters, out=np.ones(len(text)), where=letters > 0)
                yield Verdict("wrong_script", share < limit, side, share, limit)


@cache
def _written_in(scripts: tuple[str, ...]) -> Mask:
    """By code point: whether any of these scripts uses it."""
    try:
        runs = compiled("[" + "".join(rf"\p{{scx={script}}}" for script in scripts) + "]+")
    except SettingsError as error:
        raise SettingsError(f"{scripts[0]!r} is not a script's code, such as Latn") from error
    codes = np.arange(0x110000, dtype="<u4")
    table = np.zeros(len(codes), np.bool_)
    for run in runs.finditer(codes.tobytes().decode("utf-32-le", "surrogatepass")):
        table[run.start() : run.end()] = True
    return table
