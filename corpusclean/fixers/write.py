"""Writing tokens or ids in place of the text."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from corpusclean.batch import SIDES, Side
from corpusclean.errors import SettingsError
from corpusclean.lines import Block, Lines
from corpusclean.parameters import param
from corpusclean.stage import Context, Fixer
from corpusclean.tokens.encoder import spelled
from corpusclean.tokens.model import encoders_of
from corpusclean.tokens.tokenizer import SPACE_MARK, Words


@dataclass
class Write(Fixer):
    """Replaces the text with its tokens or ids, without special tokens. It always runs last."""

    form: Literal["text", "tokens", "ids"] = param(
        "text", "Write the text as it is, its tokens, or their ids.", flag="--write"
    )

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
            return lines.replace(np.arange(len(lines)), spelled(encoder.ids(lines)))
        if isinstance(encoder.tokenizer, Words):
            return lines
        texts = list(map(_joined, encoder.tokenizer.tokens(lines)))
        rows = np.flatnonzero(list(map(str.__ne__, texts, lines.texts)))
        return lines.replace(rows, Block.of_texts([texts[row] for row in rows.tolist()]))


def _joined(tokens: list[str]) -> str:
    """A line that splits at white space into as many tokens as were counted."""
    text = " ".join(tokens)
    if text.isprintable() and text.count(" ") == len(tokens) - 1 and "" not in tokens:
        return text
    return " ".join(SPACE_MARK.join(token.split()) or SPACE_MARK for token in tokens)
