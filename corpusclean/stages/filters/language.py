"""A side that is not in its language: in another script or language, or the source again."""

from collections import Counter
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
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.lines import Array, Block, Lines, Mask
from corpusclean.text.patterns import compiled

_LONGEST_NAME = 60  # in characters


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


@dataclass
class Untranslated(Filter):
    """Rejects a pair whose sides have the same words, or where one side holds the other."""

    max_copied: float = param(
        0.9,
        "Largest share of a pair's letters in words that both sides have.",
        flag="--max-copied",
        low=0,
        high=1,
    )

    needs_two_sides = True
    limits: ClassVar = {"untranslated": "max_copied"}
    advice: ClassVar = {
        "untranslated": "the sides may be the same text, or one may repeat the other"
    }

    def check(self, batch: Batch) -> Iterator[Verdict]:
        # Equal words have equal sizes and initials, which rules out most pairs in bulk.
        src, tgt = (lines.measure(_letter_counts) for lines in batch.sides)
        common, sizes = np.minimum(src, tgt).sum(axis=1), (src.sum(axis=1), tgt.sum(axis=1))
        possible = (2 * common >= self.max_copied * sum(sizes)) | (common == np.minimum(*sizes))
        copied = np.zeros(len(batch))
        copied[possible] = [copied_share(*pair) for pair in batch.take(possible)]
        yield Verdict("untranslated", copied > self.max_copied, "both", copied, self.max_copied)


def copied_share(src: str, tgt: str) -> float:
    """The share of the letters that are in common words. Without letters: whether they're equal.

    It is 1 if a side holds all of the other, as where a translation follows its original.
    """
    words = compiled(r"[\p{L}\p{M}]+").findall
    src_words, tgt_words = words(src.lower()), words(tgt.lower())
    joined = [f" {' '.join(side)} " for side in (src_words, tgt_words)]
    for text, inner, outer in (src, *joined), (tgt, *joined[::-1]):
        if inner in outer and _is_sentence(text):
            return 1
    letters = sum(map(len, src_words + tgt_words))
    common = (Counter(src_words) & Counter(tgt_words)).elements()
    return 2 * sum(map(len, common)) / letters if letters else float(src == tgt)


def _is_sentence(text: str) -> bool:
    """A name, a term or a line of code may well stand in its translation as it is."""
    words = compiled(r"(?<!\S)\p{L}[\p{L}\p{M}\p{P}]*+(?!\S)").findall(text)
    if len(words) > 1 and text.endswith(tuple(".!?")):
        return len(words) > 3 or not text.istitle()
    is_prose = len(words) > 3 and 2 * sum(not word[0].isupper() for word in words) > len(words)
    return is_prose or bool(compiled(f"[{UNSPACED_CLASS}]{{12}}|[。！？]$").search(text))


def _letter_counts(block: Block) -> Array:
    from corpusclean.quality.text import Text
    from corpusclean.quality.words import letters_by_word

    return letters_by_word(Text(block.data))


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
