"""Joins the pieces of text that was cut up for another model, or cuts it up for this one."""

import re
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from corpusclean.errors import SettingsError
from corpusclean.language.tags import MODEL_TAG
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import param
from corpusclean.stage import Context, Fixer, Phase
from corpusclean.text.lines import Lines
from corpusclean.text.scans import AnyOf
from corpusclean.tokens.model import encoders_of
from corpusclean.tokens.tokenizers.base import Words

# Neither a diff's "@@", a template's "@@NAME@@" nor Markdown's "## " is a mark.
_BPE = r"(?<!\S)(@|(?!@@)\S+?)@@(?: |$)"
_JOINERS = r"(?<=[^\s#:]) ##(?=[^\s#])| ?￭ ?"
_TAG = MODEL_TAG + " "  # which was added after the cutting
_may_have_mark = AnyOf("@#▁￭")


@dataclass
class SubwordMarks(Fixer):
    """Joins words that were cut by BPE (@@), WordPiece (##), SentencePiece (▁) or OpenNMT (￭)."""

    switch = "--join-subwords"

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(joined, where=lines.measure(_may_have_mark))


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


@dataclass
class Write(Fixer):
    """Replaces the text with its tokens or ids, without special tokens. It always runs last."""

    form: Literal["text", "tokens", "ids"] = param(
        "text", "Write the text as it is, its tokens, or their ids.", flag="--write"
    )

    phase: ClassVar = Phase.LAST

    def prepare(self, context: Context) -> None:
        self._encoders = dict(zip(SIDES, encoders_of(context.model), strict=True))
        for side, encoder in self._encoders.items():
            if self.form == "ids" and not encoder.size:
                raise SettingsError(
                    f"--write ids needs a --vocab or a --tokenizer with ids; {side} has neither"
                )
            if self.form == "tokens" and encoder.text_is_ids:
                raise SettingsError("--write tokens needs text, but --ids says that it is ids")
            if self.form != "text" and encoder.is_split_by_trainer:
                raise SettingsError(
                    f"with a SentencePiece model as its vocabulary, {context.model.trainer} would "
                    f"split the {self.form} again; leave out --write, or give it as --tokenizer"
                )

    def fix(self, lines: Lines, side: Side) -> Lines:
        encoder = self._encoders[side]
        if self.form == "text" or encoder.text_is_ids:
            return lines
        if self.form == "ids":
            return lines.replace(np.arange(len(lines)), encoder.ids(lines).toblock())
        if isinstance(encoder.tokenizer, Words):
            return lines
        tokens = Lines.of_block(encoder.tokenizer.written(lines))
        changed = tokens.sizes != lines.sizes
        same_size = ~changed
        texts = lines.take(same_size).texts, tokens.take(same_size).texts
        changed[same_size] = list(map(str.__ne__, *texts))
        return lines.replace(changed, tokens.take(changed).toblock())
