"""The detokeniser and the punctuation normaliser of Moses, by way of sacremoses."""

import re
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from corpusclean.ledger import SIDES, Side
from corpusclean.stage import Context, Fixer
from corpusclean.text.lines import Block, Lines, Mask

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
        self._fixes = {}
        for side, tag, lines in zip(SIDES, context.languages, context.sample.sides, strict=True):
            language = _code(tag)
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


@dataclass
class Punctuation(Fixer):
    """Makes quotes, dashes and the spaces around punctuation plain, as Moses does."""

    switch = "--normalize-punctuation"
    by_language = True

    def prepare(self, context: Context) -> None:
        self._languages = dict(zip(SIDES, map(_code, context.languages), strict=True))

    def fix(self, lines: Lines, side: Side) -> Lines:
        normalize = partial(_with_plain_marks, self._languages[side])
        return lines.rewrite(normalize, where=lines.measure(_may_have_odd_marks))


def _may_have_odd_marks(block: Block) -> Mask:
    marked = block.bytes > 127
    for byte in b'()%:;`"':
        marked |= block.bytes == byte
    apostrophes = block.bytes == ord("'")
    marked[1:] |= apostrophes[1:] & apostrophes[:-1]
    return block.holding(np.flatnonzero(marked))


def _with_plain_marks(language: str, text: str) -> str:
    if language == "fr":  # Moses looks for no-break spaces here, which are plain ones by now
        text = text.replace("« ", "«").replace(" »", "»")
    return str(_normalizer(language).normalize(text))


@cache
def _normalizer(language: str) -> Any:
    from sacremoses import MosesPunctNormalizer

    normalizer = MosesPunctNormalizer(language)
    # One pattern would start again at each dot of a long run, and take quadratic time.
    normalizer.substitutions = [
        (r"(?<!\.)" + pattern if pattern.startswith(r"(\.+)") else pattern, replacement)
        for pattern, replacement in normalizer.substitutions
    ]
    return normalizer


def _code(tag: str | None) -> str:
    from corpusclean.language.identification import Language

    return Language.parse(tag).code if tag else ""
