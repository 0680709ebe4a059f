"""White space in text that a prompt or a kept line break has made untidy again."""

import numpy as np

from corpusclean.text.lines import Block, Ints, Lines, Mask
from corpusclean.text.scans import AnyOf
from corpusclean.tokens.ids import counts

_OTHER_SPACES = AnyOf("\r\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))))


def has_untidy_spaces(lines: Lines) -> Mask:
    """Which lines have any white space besides one space between words."""
    return lines.measure(_untidy)


def _untidy(block: Block) -> Mask:
    untidy = _OTHER_SPACES(block) | block.holding(block.spaces.doubled().positions())
    edges = block.bytes.take(np.stack((block.starts[:-1], block.ends - 1)))
    return untidy | (edges == ord(" ")).any(axis=0)


def word_counts(lines: Lines) -> Ints:
    """Each line's words, parted by any white space."""
    if not (untidy := has_untidy_spaces(lines)).any():
        return lines.words
    words = lines.words.copy()
    words[untidy] = counts([text.split() for text in lines.take(untidy).texts])
    return words
