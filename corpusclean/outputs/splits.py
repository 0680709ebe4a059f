"""What --split asks for."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from corpusclean.errors import SettingsError

if TYPE_CHECKING:
    from fractions import Fraction

Per = Literal["language_pair", "corpus"]

TRAIN = "train"
_MOST_SPLITS = 100
_NAME = re.compile(r"[^\W\d][\w-]{0,63}")
_SIZE = re.compile(r"([0-9]{1,12})|([0-9]{0,3}\.?[0-9]{1,9}) ?%")


class HeldOut(NamedTuple):
    name: str
    pairs: int = 0
    share: "Fraction | int" = 0

    @property
    def size(self) -> int | str:
        return self.pairs or f"{float(100 * self.share):.9f}".rstrip("0").rstrip(".") + "%"


def parse_splits(given: str | Mapping[str, object]) -> list[HeldOut]:
    """From `dev=2000,test=0.5%`, or the same as a mapping."""
    items: list[tuple[str, object]]
    if isinstance(given, str):
        items = [item.partition("=")[::2] for item in given.split(",")]
    else:
        items = list(given.items())
    splits = [_held_out(str(name).strip(), str(size).strip()) for name, size in items]
    names = [split.name.casefold() for split in splits]
    if not 0 < len(set(names)) == len(names) <= _MOST_SPLITS:
        raise SettingsError(f"split (--split) takes 1 to {_MOST_SPLITS} names, each only once")
    if sum(split.share for split in splits) >= 1:
        raise SettingsError(
            "split (--split) holds out 100% or more, and leaves nothing to train on"
        )
    return splits


def _held_out(name: str, size: str) -> HeldOut:
    from fractions import Fraction  # which is slow to load

    if name.casefold() == TRAIN:
        raise SettingsError("split (--split) takes the held-out sets; train is all the rest")
    found = _SIZE.fullmatch(size)
    if not (_NAME.fullmatch(name) and found and Fraction(found[1] or found[2])):
        raise SettingsError(
            "split (--split) takes names with a number of pairs or a share, as in "
            f"dev=2000,test=0.5%; not {name}={size}"
        )
    return HeldOut(name, int(found[1])) if found[1] else HeldOut(name, 0, Fraction(found[2]) / 100)
