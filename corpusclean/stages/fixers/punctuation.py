"""The punctuation normaliser of Moses, by way of sacremoses."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from corpusclean.ledger import SIDES, Side
from corpusclean.stage import Context, Fixer
from corpusclean.text.lines import Block, Lines, Mask


@dataclass
class Punctuation(Fixer):
    """Makes quotes, dashes and the spaces around punctuation plain, as Moses does."""

    switch = "--normalize-punctuation"
    by_language = True

    def prepare(self, context: Context) -> None:
        from corpusclean.language.identification import Language

        codes = (Language.parse(tag).code if tag else "" for tag in context.languages)
        self._languages = dict(zip(SIDES, codes, strict=True))

    def fix(self, lines: Lines, side: Side) -> Lines:
        normalize = partial(_normalized, self._languages[side])
        return lines.rewrite(normalize, where=lines.measure(_suspects))


def _suspects(block: Block) -> Mask:
    marked = block.bytes > 127
    for byte in b'()%:;`"':
        marked |= block.bytes == byte
    apostrophes = block.bytes == ord("'")
    marked[1:] |= apostrophes[1:] & apostrophes[:-1]
    return block.holding(np.flatnonzero(marked))


def _normalized(language: str, text: str) -> str:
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
