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

# "a<b and c>d", "<name@example.org>" and a manual's "<file>" are text. No branch reads past the
# next bracket, which keeps the search linear.
_TAG = rb"""(?ix)
      </[a-z][\w:-]*+\ ?>
    | <[a-z][\w:-]*+(?:\ ?/|\ [\w:-]++\ ?=[^<>\n]*+)>
    | <(?:[abipsu]|[bh]r|h[1-6]|[dou]l|t[dhr]|li|em|div|span|strong|font|su[bp]|html|tbody)\ ?>
    | <!-- | <!\[CDATA\[ | <!DOCTYPE | <\?(?:xml|php)
    | \[/(?:[biu]|url|img|quote|color|size|font|code|list)\]
"""


@dataclass
class Markup(Filter):
    """Rejects a pair with a side that holds an HTML, XML or BBCode tag."""

    switch = "--reject-markup"
    advice: ClassVar = {"markup": "the text may be HTML; --replace '<[^<>]+>' removes the tags"}

    def check(self, batch: Batch) -> Iterator[Verdict]:
        for side, lines in zip(SIDES, batch.sides, strict=True):
            yield Verdict("markup", lines.measure(_tagged), side)


def _tagged(block: Block) -> Mask:
    suspects = block.count((block.bytes == ord("<")) | (block.bytes == ord("["))) > 0
    rows = np.flatnonzero(suspects).tolist()
    suspects[rows] = [bool(re.search(_TAG, block.line(row))) for row in rows]
    return suspects
