"""Writing tokens or ids in place of the text."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from corpusclean.errors import SettingsError
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import param
from corpusclean.stage import Context, Fixer, Phase
from corpusclean.text.lines import Lines
from corpusclean.tokens.model import encoders_of
from corpusclean.tokens.tokenizers.base import Words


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
        joined = Lines.of_block(encoder.tokenizer.written(lines))
        changed = joined.sizes != lines.sizes
        same_size = ~changed
        texts = lines.take(same_size).texts, joined.take(same_size).texts
        changed[same_size] = list(map(str.__ne__, *texts))
        return lines.replace(changed, joined.take(changed).toblock())
