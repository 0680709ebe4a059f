"""The limit on a whole example, as a decoder-only model has one."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.text.lines import Lines, join_columns, with_line_breaks
from corpusclean.text.turns import OTHER_TURNS, conversation, text_of_packed, with_text_alone
from corpusclean.tokens.counting import Count
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.limits import Limits
from corpusclean.tokens.tokenizers.base import Tokenizer

if TYPE_CHECKING:
    from corpusclean.tokens.chat_template import ChatTemplate


@dataclass(frozen=True)
class TotalLimit:
    most: int
    is_max_len: bool
    """Whether it is what `max_len` means for this trainer."""
    tokenizers: tuple[Tokenizer, Tokenizer]
    template: ChatTemplate | None = None
    special_tokens: tuple[int, int] = (0, 0)
    """By side, in an example without a template. A template writes its own."""
    is_one_text: bool = False
    """Whether the sides of such an example are tokenised end to end, as TRL does it."""

    @classmethod
    def of(
        cls, max_total_len: int | None, limits: Limits, encoders: tuple[Encoder, Encoder]
    ) -> TotalLimit | None:
        """The limit that is given, or that the trainer has for a decoder-only model."""
        src, tgt = encoders
        trainer, config = limits.trainer, src.config
        may_be_decoder = trainer.takes_decoder_only and config.is_decoder_only is not False
        if not (max_total_len or may_be_decoder):
            return None
        from corpusclean.tokens.chat_template import ChatTemplate
        from corpusclean.tokens.tokenizers.tokenizer_json import TokenizerJson

        # Only a tokenizer.json keeps a template's special tokens whole.
        is_shared = isinstance(src.tokenizer, TokenizerJson) and src.tokenizer is tgt.tokenizer
        template = ChatTemplate.in_folder(src.folder) if is_shared and src.folder else None
        most, is_max_len = max_total_len, False
        if may_be_decoder and (config.is_decoder_only or template):
            # Two different numbers can only be limits on the sides.
            if is_max_len := not most and limits.setting[0] == limits.setting[1]:
                most = limits.setting[0]
            most = min(filter(None, (most, config.positions)), default=None)
        if not most:
            return None
        added = limits.added if trainer.name else (src.special_tokens or 0, tgt.special_tokens or 0)
        if is_one_text := may_be_decoder and is_shared:
            added = src.special_tokens or 0, 1  # the tokenizer's own once, and TRL's end token
        total = cls(most, is_max_len, (src.tokenizer, tgt.tokenizer), template, added, is_one_text)
        total._require_room()
        return total

    def _require_room(self) -> None:
        smallest = Batch.of_pairs([("a", "a")])
        if (needed := self.count(smallest).exact_at(smallest.rows)[0]) > self.most:
            raise SettingsError(
                f"the limit on a whole example (--max-total-len) is {self.most}, but one with a "
                f"letter on each side takes {needed}, {self._extras}"
            )

    def count(self, batch: Batch) -> Count:
        first = self.tokenizers[0]
        if not batch.ledger.tgt.sizes.any():  # one-sided text, which is no chat
            return Count([(first, batch.src)], self.special_tokens[0] + self.is_one_text)
        system, others, extras = map(batch.field, ("system", OTHER_TURNS, "chat_extras"))
        if self.template:
            parts = (
                [""] * len(batch) if lines is None else with_line_breaks(lines)
                for lines in (system, *batch.sides, others, extras)
            )
            examples = list(map(partial(_rendered, self.template), *parts))
            return Count([(first, Lines.of_texts(examples))])
        texts = [*zip(self.tokenizers, batch.sides, strict=True)]
        if self.is_one_text:
            texts = [(first, join_columns(*batch.sides))]
        if others is not None:
            others = others.rewrite(text_of_packed, others.sizes > 0)
        texts += [(first, lines) for lines in (system, others, extras) if lines is not None]
        return Count(texts, sum(self.special_tokens))

    def describe(self, unit: str) -> str:
        return f"a whole example may have {self.most} {unit}, {self._extras}"

    @property
    def _extras(self) -> str:
        if self.template:
            return f"counted with the chat template in {self.template.path.name}"
        return f"counted as both sides and {sum(self.special_tokens)} special tokens"


def _rendered(
    template: ChatTemplate, system: str, src: str, tgt: str, others: str, extras: str
) -> str:
    """The two sides' turns may have more than their text, such as `reasoning_content`."""
    row = json.loads(extras or "{}")
    turns = conversation(system, src, tgt, others)
    places = [at for at, turn in enumerate(json.loads(others or "[null, null]")) if turn is None]
    for at, more in zip(places, row.get("sides", ()), strict=False):
        turns[at + bool(system)] |= more
    return template.render(with_text_alone(turns), row)
