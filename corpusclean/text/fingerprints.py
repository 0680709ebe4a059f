"""128-bit hashes of lines: of their exact text, or of what is left when some of it is ignored."""

import re
import unicodedata
from functools import cache

import numpy as np
from xxhash import xxh3_128_digest

from corpusclean.text import compiled
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.folding import Folding, composed
from corpusclean.text.lines import Array, Block, Ints, Lines, Mask

_COMPILED_SIZES = 17, 240
_LOOSE = Folding(lambda char: char * (unicodedata.category(char)[0] in "LMN"))
_NEAR = Folding(lambda char: char * (unicodedata.category(char)[0] in "LM"))


def hashes(data: bytes | memoryview, starts: Ints, sizes: Ints) -> Array:
    """XXH3 of some spans of bytes, as two numbers for each."""
    digests, left = np.empty((len(starts), 2), "<u8"), np.arange(len(starts))
    if compiled.scan:
        compiled.scan.hash_spans(data, starts, sizes, digests)
        left = np.flatnonzero((sizes < _COMPILED_SIZES[0]) | (sizes > _COMPILED_SIZES[1]))
    text, spans = memoryview(data), zip(starts[left].tolist(), sizes[left].tolist(), strict=True)
    rest = b"".join([xxh3_128_digest(text[start : start + size]) for start, size in spans])
    digests[left] = np.frombuffer(rest, "<u8").reshape(-1, 2)
    return digests


def exact_fingerprints(lines: Lines) -> Array:
    return lines.measure_once(_of_each_line)


def _of_each_line(block: Block) -> Array:
    return hashes(block.data, block.starts[:-1], np.diff(block.starts))


def loose_fingerprints(lines: Lines) -> Array:
    """Equal for lines that differ only in case, spacing, punctuation or Unicode form.

    A line with no letter or digit is compared exactly, as otherwise all such lines would be equal.
    """
    folded = _LOOSE.folded(lines)
    if (bare := folded.sizes == 0).any():
        folded = folded.replace(bare, Block(composed(lines.take(bare)).encode()))
    return exact_fingerprints(folded)


def near_fingerprints(lines: Lines) -> Array:
    """Likewise, also ignoring numbers and addresses. A line with no more is compared loosely."""
    rest = lines.rewrite(lambda text: _address().sub(" ", text), lines.measure(_may_hold_address))
    folded = _NEAR.folded(rest)
    fingerprints = exact_fingerprints(folded)
    if (bare := folded.sizes == 0).any():
        # Inverted, or "www.a.de" would equal "www a de 5".
        fingerprints[bare] = ~loose_fingerprints(lines.take(bare))
    return fingerprints


@cache
def _address() -> re.Pattern[str]:
    """An address also ends where a script without spaces begins. No part is tried twice."""
    word = rf"[^\W{UNSPACED_CLASS}]"
    name = rf"(?:{word}|[.+%-])"
    web = rf"(?i:https?://|ftp://|(?<!{word})www\.)[^\s{UNSPACED_CLASS}\u3000-\u303f\uff00-\uffef]+"
    return re.compile(rf"{web}|(?<!{name}){name}++@(?:{word}|-)++(?:\.(?:{word}|-)++)++")


def _may_hold_address(block: Block) -> Mask:
    here, following = block.bytes[:-1], block.bytes[1:]
    marked = (here == ord("@")) | ((here == ord(":")) & (following == ord("/")))
    marked[:-1] |= (
        (here[:-1] | 32 == ord("w")) & (here[1:] | 32 == ord("w")) & (following[1:] == ord("."))
    )
    return block.count(marked) > 0
