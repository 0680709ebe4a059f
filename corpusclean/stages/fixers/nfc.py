from dataclasses import dataclass
from functools import partial

from corpusclean.ledger import Side
from corpusclean.stage import Fixer
from corpusclean.text.lines import Block, Lines, Mask
from corpusclean.text.unicode_forms import normalized


@dataclass
class Nfc(Fixer):
    """Composes letters and their accents (Unicode NFC), so that a word has one spelling."""

    switch = "--nfc"

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(partial(normalized, "NFC"), where=lines.measure(_suspects))


def _suspects(block: Block) -> Mask:
    """NFC changes nothing below U+0300, whose first byte is 0xCC."""
    return block.count(block.bytes >= 0xCC) > 0
