"""What a translation carries over unchanged: numbers, addresses and a program's placeholders."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import ClassVar, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.stage import Filter, Verdict
from corpusclean.text.lines import Block, Mask
from corpusclean.text.scans import AnyOf

_NUMBER = r"\d+(?:[.,'’٫٬]\d+| \d{3}(?!\d))*"
_MYRIADS = "[万萬億亿千百만억천]"
# ASCII only, as a script without spaces runs straight on after an address.
_URL = r"(?ai)(?:https?://(?:www\.)?|\bwww\.)([!#-&*-;=?-Z_a-z~]+)"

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


class _Number(NamedTuple):
    """A separator may mean anything, so a number is both one run of digits and its groups."""

    runs: set[str]
    groups: set[str]


@dataclass
class Numbers(Filter):
    """Rejects a pair in which each side has a number that the other lacks.

    A number on one side alone may be spelt out on the other, so it is no fault.
    """

    switch = "--match-numbers"
    needs_two_sides = True
    advice: ClassVar = {"number_mismatch": "each side has a number that the other lacks"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        both = batch.src.measure(_has_digit) & batch.tgt.measure(_has_digit)
        differing = np.zeros(len(batch), np.int64)
        differing[both] = [_differing_numbers(*pair) for pair in batch.take(both)]
        yield Verdict("number_mismatch", differing > 0, "both", differing, 0)


@dataclass
class Urls(Filter):
    """Rejects a pair whose sides do not have the same web addresses."""

    switch = "--match-urls"
    needs_two_sides = True
    advice: ClassVar = {"url_mismatch": "their sides link to different addresses"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        either = batch.src.measure(_may_have_url) | batch.tgt.measure(_may_have_url)
        differing = np.zeros(len(batch), np.int64)
        differing[either] = [_differing_urls(*pair) for pair in batch.take(either)]
        yield Verdict("url_mismatch", differing > 0, "both", differing, 0)


def _has_digit(block: Block) -> Mask:
    from corpusclean.quality.text import Kind, Text

    text = Text(block.data)
    return text.count(text.where(Kind.DIGIT)) > 0


def _differing_numbers(src: str, tgt: str) -> int:
    counts_in_myriads = bool(re.search(_MYRIADS, src + tgt))  # 100,000 is written 10万
    left, right = (_numbers(text, counts_in_myriads) for text in (src, tgt))
    return min(_missing(left, right), _missing(right, left))


def _numbers(text: str, drop_zeros: bool) -> list[_Number]:
    def strip(digits: str) -> str:
        return digits.strip("0") if drop_zeros else digits.lstrip("0")

    numbers = []
    for number in re.findall(_NUMBER, text):
        if not number.isascii():
            number = "".join(str(unicodedata.decimal(char, char)) for char in number)
        groups = re.split(r"\D", re.sub(r"[.,]00?$", "", number))
        runs = ["".join(groups)]
        if len(groups) > 1 and len(groups[-1]) == 2:
            runs.append(runs[0].removesuffix("0"))  # 3,50 is 3.5
        numbers.append(_Number(set(map(strip, runs)), set(map(strip, groups))))
    return numbers


def _missing(numbers: list[_Number], others: list[_Number]) -> int:
    known = {"", *(form for runs, groups in others for form in runs | groups)}
    return sum(runs.isdisjoint(known) and not groups <= known for runs, groups in numbers)


def _may_have_url(block: Block) -> Mask:
    data = block.bytes
    slashes = (data[:-1] == ord("/")) & (data[1:] == ord("/"))
    www = (data[:-1] | 32 == ord("w")) & (data[1:] == ord("."))
    return block.holding(np.flatnonzero(slashes | www))


def _differing_urls(src: str, tgt: str) -> int:
    src, tgt = src.lower(), tgt.lower()
    left, right = ({url.rstrip(".,;:!?/") for url in re.findall(_URL, text)} for text in (src, tgt))
    # "www.example.org" on one side may be a bare "example.org" on the other.
    left_bare, right_bare = (
        set(re.findall(r"(?a)\w++(?:[.-]\w++)*+", text)) for text in (src, tgt)
    )
    return len(left - right - right_bare) + len(right - left - left_bare)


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
        differing[either] = [_differing_placeholders(*pair) for pair in batch.take(either)]
        if (codes := batch.mark("unmatched_codes")) is not None:  # of TMX or XLIFF, with no text
            differing += codes
        yield Verdict("placeholder_mismatch", differing > 0, "both", differing, 0)


def _differing_placeholders(src: str, tgt: str) -> int:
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
