"""The detokeniser of Moses, by way of sacremoses, for the lines that were tokenised."""

import re
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from corpusclean.ledger import SIDES, Side
from corpusclean.stage import Context, Fixer
from corpusclean.text.lines import Lines

# What a tokenizer leaves and people seldom type, and then the reverse.
_TOKENIZED = r" [,.!?)。，、！？،।](?= |$)|(?<!\S)[(¿¡](?= \w)| @-@| (?:&apos;|'|’ |n')[st]\b"
_NOT_TOKENIZED = r"[^\W\d][,!?)](?: |$)|(?:^| )[(\"]\w|\w{4}\.$|\w[。，、]\w"
_TOKENIZED_SHARE = 0.1  # of a side's lines. Below it, a line needs two signs of its own
# Moses knows few marks beyond ASCII.
_LEFT_OVER = (
    r" (?=[।،؟؛。，、！？：；）」』》]|n't\b)|(?<=[。，、！？：；（「『《]) "
    r"|(?<=\w) (’) (?=(?:[stdm]|re|ve|ll)\b)|(?:(?<=\b[cdjlnCDJLN])|(?<=qu)) (’) "
)
_QUOTED = "([«„“‘]) ([^«»„“”‘’]+) ([»“”’])"


@dataclass
class Detokenize(Fixer):
    """Puts punctuation back beside its words, as Moses does, in lines that were tokenised."""

    switch = "--detokenize"
    by_language = True

    @property
    def sample_size(self) -> int:
        return 2000

    def prepare(self, context: Context) -> None:
        from corpusclean.language.identification import Language

        self._fixes = {}
        for side, tag, lines in zip(SIDES, context.languages, context.sample.sides, strict=True):
            language = Language.parse(tag).code if tag else ""
            tokenized = sum(signs_of_tokens(text, language) > 0 for text in lines.texts)
            fewest_signs = 0 if tokenized > _TOKENIZED_SHARE * len(lines) else 2
            self._fixes[side] = partial(_detokenized, language, fewest_signs)

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(self._fixes[side])


def signs_of_tokens(text: str, language: str) -> int:
    """How many marks stand apart from their words; -1 if there is one that a tokenizer missed."""
    if re.search(_NOT_TOKENIZED, text):
        return -1
    signs = re.findall(_TOKENIZED, text)
    return len(signs) - (signs.count(" !") + signs.count(" ?") if language in ("fr", "") else 0)


def _detokenized(language: str, fewest_signs: int, text: str) -> str:
    if signs_of_tokens(text, language) < fewest_signs:
        return text
    if re.search("[가-힣]", text):  # or Moses takes it for Chinese, and removes every space
        language = "ko"
    text = re.sub(_LEFT_OVER, r"\1\2", _detokenizer(language).detokenize(text.split()))
    return text if language == "fr" else re.sub(_QUOTED, r"\1\2\3", text)


@cache
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer("" if language == "cs" else language)  # its rules for Czech can crash
