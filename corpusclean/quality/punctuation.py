"""How the punctuation of one side goes with that of the other, in this corpus.

Thai ends no sentence with a full stop, and German has more commas than English. So a difference
counts only as far as it is unusual in the sample.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from corpusclean.quality.surface import Evidence
from corpusclean.quality.text import Kind, Text
from corpusclean.text.lines import Array, Mask

_SIGNS = (".", "?", "!", ":", ",", ")", '"', "-", ";", "/", "|", "%", "{[", "<>", "&+", "*#_=@$")
_CLASSES = np.full(129, len(_SIGNS))  # by folded code; the last is for all other signs
for _class, _signs in enumerate(_SIGNS):
    _CLASSES[list(_signs.encode())] = _class
_CLASSES[list(b"(}]'")] = len(_SIGNS) + 1  # not counted: they come in pairs, or are spelling
_VALUES = 8  # of a trait
_TRAITS = len(_SIGNS) + 3
_STOP, _COMMA, _OPENING, _ENDING = _SIGNS.index("."), _SIGNS.index(","), -2, -1
_SCALE = 1024  # whole numbers add up to the same total in any order
_SHAPE = _TRAITS, _VALUES, _VALUES
_OPENINGS = np.array([0, 0, 1, 1, 1, 2, 3, 3, 4, 5, 5, 5])  # by kind


def _prior() -> Array:
    """The counts to start from: most lines lack most signs, and sides tend to agree."""
    usual = np.tile(0.25 ** np.arange(_VALUES), (_TRAITS, 1))
    usual[:-2, 0], usual[-2:] = 10, 1
    usual /= usual.sum(axis=1, keepdims=True)
    apart = usual[:, :, np.newaxis] * usual[:, np.newaxis]
    prior: Array = 20 * apart + 30 * usual[:, np.newaxis] * np.eye(_VALUES)
    return prior


@dataclass(frozen=True)
class Punctuation:
    traits: Array = field(default_factory=lambda: np.zeros(_SHAPE, np.int32))
    """By trait, its value in the source and its value in the target: how many pairs."""

    @classmethod
    def learn(cls, src: Array, tgt: Array) -> Self:
        counts = np.bincount(_cells(src, tgt).ravel(), minlength=np.prod(_SHAPE))
        return cls(counts.astype(np.int32).reshape(_SHAPE))

    @cached_property
    def _table(self) -> Array:
        """The log of how much likelier two values are together than apart.

        It comes twice: as counted, and less a pair of the sample.
        """
        left_out = np.arange(2).reshape(2, 1, 1, 1)
        counts = _prior() + self.traits
        both = _prior() + np.maximum(self.traits - left_out, 0)
        rows, columns, total = (counts.sum(axes, keepdims=True) for axes in (2, 1, (1, 2)))
        rows, columns, total = (sums - counts + both for sums in (rows, columns, total))
        table: Array = np.log(both * total / (rows * columns)).clip(-5, 5)
        return (table * _SCALE).astype(np.int16)

    def evidence(self, src: Text, tgt: Text, words: Array, learned: Mask) -> Evidence:
        """`words` has how many each side has, and `learned` which pairs are in the sample."""
        traits = np.stack([traits_of(src), traits_of(tgt)])
        fit = self._table.take(_cells(*traits) + learned * self.traits.size)
        signs, size = traits[:, :_OPENING], words + 2
        return {
            "signs_fit": np.sqrt(np.maximum(fit[1:_OPENING], 0).sum(axis=0) / _SCALE),
            "signs_clash": np.sqrt(np.maximum(-fit[:_OPENING], 0).sum(axis=0) / _SCALE),
            "stops_fit": fit[_STOP] / _SCALE,
            "commas_fit": fit[_COMMA] / _SCALE,
            "openings_fit": fit[_OPENING] / _SCALE,
            "endings_fit": fit[_ENDING] / _SCALE,
            "signs_lost": np.sqrt(np.maximum(signs - signs[::-1], 0).sum(axis=1)),
            "commas": signs[:, _COMMA] / size,
            "signs": (signs.sum(axis=1) - signs[:, _COMMA] - signs[:, _STOP]) / size,
            "ends_sentence": traits[:, _ENDING] <= _SIGNS.index("!"),
            "opens_with_capital": traits[:, _OPENING] == _OPENINGS[Kind.UPPER],
        }


def traits_of(text: Text) -> Array:
    """By trait and line: how many of each sign it has, then how it opens and how it ends."""
    at = np.flatnonzero(text.kinds - np.uint8(Kind.STOP) <= Kind.SYMBOL - Kind.STOP)
    counts = text.histogram(at, _CLASSES.take(text.folded[at], mode="clip"), len(_SIGNS) + 2)
    last = np.maximum(text.ends - 1, text.starts)
    ending = np.minimum(_CLASSES.take(text.folded[last], mode="clip"), 5)
    ending[text.kinds[last] >= Kind.DIGIT.value] = 6
    ending[(ending == 0) & (text.codes[last] == ord("…"))] = 7
    ending[(ending == 0) & (text.codes[np.maximum(last - 1, text.starts)] == ord("."))] = 7
    opening = _OPENINGS[text.kinds[text.starts]]
    return np.vstack([np.minimum(counts[:-1], _VALUES - 1), opening, ending])


def _cells(src: Array, tgt: Array) -> Array:
    cells: Array = (np.arange(_TRAITS)[:, np.newaxis] * _VALUES + src) * _VALUES + tgt
    return cells
