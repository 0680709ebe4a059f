"""Tags that text extraction left behind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.ledger import SIDES
from corpusclean.stage import Filter, Verdict
from corpusclean.text.lines import Block, Mask
from corpusclean.text.scans import AnyOf

# "a<b and c>d", "<name@example.org>" and a manual's "<file>" are text. No branch reads past the
# next bracket, which keeps the search linear.
_TAG = rb"""(?ix)
      </[a-z][\w:-]*+\ ?>
    | <[a-z][\w:-]*+(?:\ ?/|\ [\w:-]++\ ?=[^<>\n]*+)>
    | <(?:[abipsu]|[bh]r|h[1-6]|[dou]l|t[dhr]|li|em|div|span|strong|font|su[bp]|html|tbody)\ ?>
    | <!-- | <!\[CDATA\[ | <!DOCTYPE | <\?(?:xml|php)
    | \[/(?:[biu]|url|img|quote|color|size|font|code|list)\]
    # Subtitles: the overrides of SubStation and MicroDVD, WebVTT's tags, and a cue's times.
    | \{\\(?:(?:an?|[ibuskqp]|k[fo]|be|blur|bord|shad|f(?:s|sp|sc[xy]|r[xyz]?))-?\d|[1-4]?[ca]&
        |(?:pos|move|fade?|org|i?clip|t)\(|alpha&|fn|[cir]\})
    | \{(?:y:[bius,]++|c:\$[0-9a-f]{6})\} | <c\.[\w.-]++> | <\d\d:\d\d[:.][\d.]++> | \d\ -->\ \d\d:
    # Their line break, in a line with no path or formula.
    | (?-i:\A(?!.*(?:\b[A-Za-z]:\\|\\[^Nh]|\\N\$)).*\\N)
"""
_suspects = AnyOf("<>[{\\")


@dataclass
class Markup(Filter):
    """Rejects a pair with a side that holds a tag of HTML, XML, BBCode or subtitles."""

    switch = "--reject-markup"
    advice: ClassVar = {"markup": "the text may be HTML; --replace '<[^<>]+>' removes the tags"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            yield Verdict("markup", lines.measure(_tagged), side)


def _tagged(block: Block) -> Mask:
    suspects = _suspects(block)
    rows = np.flatnonzero(suspects).tolist()
    suspects[rows] = [bool(re.search(_TAG, block.line(row))) for row in rows]
    return suspects
