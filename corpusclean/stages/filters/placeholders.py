"""The slots in a software string, which its translation must keep."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.stage import Filter, Verdict
from corpusclean.text.scans import AnyOf

# Each repeat is possessive and stops at the next opening sign, which keeps the search linear.
_PLACEHOLDER = r"""(?x)
      %%
    | (?<![0-9])%(?:(?P<place>[0-9]++)\$|\((?P<key>[\w.]++)\))?   # not "100%ig" or "5% off"
        [-+\#]?+[0-9]*+(?:\.[0-9]++)?+(?:hh?|ll?|z)?(?P<type>[sSdiufgxc@])
    | %L?(?P<qt>[1-9])(?![0-9A-F])                                # Qt's; not an address's %2F
    | (?P<open>\{)\ ?(?:(?P<name>[-$.]?\w[\w.-]*+|)\ ?(?P<then>[}:!(]|,\ ?[a-z]++\ ?[,}]|->))?
    | (?P<close>\})
    | <(?P<tag>/?\w[\w:-]*+)(?P<rest>\ ?/?|\ [\w:-]++\ ?=[^<>]*+)>
    | \$[A-Za-z_]\w*+\$ | \$\([A-Za-z_]\w*+\) | \$[A-Z_]{3}\w*+ | &[a-z]++[A-Z.][\w.]*+;
"""
_SELECTS = r",\ ?(?:plural|select|selectordinal)\ ?,"
_may_have_placeholder = AnyOf("%{<$&")


@dataclass
class Placeholders(Filter):
    """Rejects a pair whose sides differ in placeholders, such as %s, {name}, %1$d and <b>."""

    switch = "--match-placeholders"
    needs_two_sides = True
    advice: ClassVar = {
        "placeholder_mismatch": "the files may be out of step, or one side may have lost its tags"
    }

    def check(self, batch: Batch) -> Iterator[Verdict]:
        either = batch.src.measure(_may_have_placeholder) | batch.tgt.measure(_may_have_placeholder)
        differing = np.zeros(len(batch), np.int64)
        differing[either] = [_differing(*pair) for pair in batch.take(either)]
        if (codes := batch.mark("unmatched_codes")) is not None:  # of TMX or XLIFF, with no text
            differing += codes
        yield Verdict("placeholder_mismatch", differing > 0, "both", differing, 0)


def _differing(src: str, tgt: str) -> int:
    left, right = Counter(_placeholders(src, tgt)), Counter(_placeholders(tgt, src))
    if re.search(f"{_SELECTS}|->", src + tgt):  # each plural form repeats them, and forms differ
        return len(left.keys() ^ right.keys())
    return (left - right).total() + (right - left).total()


def _placeholders(text: str, other: str) -> Iterator[str]:
    """Each in a standard form, so that `%s %d` agrees with `%2$d %1$s`."""
    places, unnamed = count(1), count()
    # Turkish has %5 for 5%.
    percentages = {*re.findall(r"([0-9]) ?(?:%|per ?cent)", other)} - {*re.findall("%(.)", other)}
    closed = set(re.findall(r"</([\w:-]++)", text + other))
    selects = [False]  # for each open brace: whether the braces in it hold the forms of a plural
    for match in re.finditer(_PLACEHOLDER, text):
        if match["type"]:
            yield f"%{match['key'] or match['place'] or next(places)}${match['type']}"
        elif match["qt"]:
            if match["qt"] not in percentages:
                yield f"%{match['qt']}"
        elif match["open"]:
            then = match["then"] or ""
            if then and not selects[-1]:
                yield f"{{{match['name'] or next(unnamed)}}}"
            if not then.endswith("}"):
                selects.append(bool(re.match(_SELECTS, then)))
        elif match["close"]:
            del selects[max(len(selects) - 1, 1) :]
        elif match["tag"]:
            # A manual's <file>, which nothing closes, is text to translate.
            tag = match["tag"]
            if match["rest"] or tag in closed or len(tag) <= 2 or not tag.isalpha():
                yield f"<{tag.lower()}>"
        elif match[0] != "%%":
            yield match[0]
