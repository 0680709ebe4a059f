"""Joins the pieces of text that was cut up for another model."""

import re
from dataclasses import dataclass

from corpusclean.ledger import Side
from corpusclean.stage import Fixer
from corpusclean.text.lines import Lines
from corpusclean.text.scans import AnyOf

# Neither a diff's "@@", a template's "@@NAME@@" nor Markdown's "## " is a mark.
_BPE = r"(?<!\S)(@|(?!@@)\S+?)@@(?: |$)"
_JOINERS = r"(?<=[^\s#:]) ##(?=[^\s#])| ?￭ ?"
_TAG = r"(?:>>\S+<<|<2\S+>|__\S+__) "  # names the language, and was added after the cutting
_suspects = AnyOf("@#▁￭")


@dataclass
class SubwordMarks(Fixer):
    """Joins words that were cut by BPE (@@), WordPiece (##), SentencePiece (▁) or OpenNMT (￭)."""

    switch = "--join-subwords"

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(joined, where=lines.measure(_suspects))


def joined(text: str) -> str:
    tag = found[0] if (found := re.match(_TAG, text)) else ""
    pieces = text.removeprefix(tag)
    # U+2581 is also a bar of a chart, a blank to fill in, and a thing to write about.
    is_cut = pieces.startswith("▁") or 3 * len(re.findall(r" ▁\w", pieces)) > pieces.count(" ") > 0
    if not is_cut or re.search("▁[▁-█]", pieces):
        return re.sub(_JOINERS, "", re.sub(_BPE, r"\1", text))
    text = pieces.replace(" ", "").replace("▁", " ").lstrip()
    return tag + re.sub("(?:<0x[0-9A-F]{2}>)+", _spelt_in_bytes, text)


def _spelt_in_bytes(found: re.Match[str]) -> str:
    return bytes.fromhex(re.sub("<0x|>", "", found[0])).decode(errors="replace")
