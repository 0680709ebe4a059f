"""Notices a corpus of a recipe whose two sides are the other way round.

It needs no model of any language: the corpora are compared with each other, by how often each pair
of bytes occurs on each side.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from corpusclean.errors import InputError
from corpusclean.formats.base import Languages
from corpusclean.run.sources import Source
from corpusclean.text.lines import Array, Lines

_FEWEST_BYTES, _MOST_ROWS = 1000, 2000
_MARGIN = 0.03  # in cosine, for each side


def reversed_corpora(sources: Sequence[Source]) -> Iterator[str]:
    """A warning for each corpus that runs against the first one of its languages."""
    firsts: dict[Languages, tuple[str | None, Array]] = {}
    for source in sources:
        if (own := _profiles(source)) is None:
            continue
        first, theirs = firsts.setdefault(source.readers[0].languages, (source.name, own))
        likeness = own @ theirs.T
        if (np.fliplr(likeness).diagonal() > likeness.diagonal() + _MARGIN).all():
            yield (
                f"{source.name}: its source looks like the target of {first}, and its target like "
                "the source; for one of them, swap the files, or set src_col and tgt_col"
            )


def _profiles(source: Source) -> Array | None:
    """For each side of the first rows, a vector of length 1."""
    reader = source.readers[0]
    if not source.is_in_files or reader.options.mono or reader.options.realign:
        return None
    with suppress(InputError, StopIteration):  # the run itself will say what is wrong
        batch = next(iter(reader.chunks())).parse().survivors()
        sides = batch.take(np.arange(len(batch)) < _MOST_ROWS).sides
        if min(lines.sizes.sum() for lines in sides) >= _FEWEST_BYTES:
            return np.stack(list(map(_profile, sides)))
    return None


def _profile(lines: Lines) -> Array:
    data = np.frombuffer(lines.tobytes().lower(), np.uint8).astype(np.int64)
    counts = np.bincount(data[:-1] << 8 | data[1:], minlength=1 << 16)
    profile: Array = np.sqrt(counts / counts.sum())
    return profile
