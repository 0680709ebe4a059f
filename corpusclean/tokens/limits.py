"""From the number in a trainer's settings to the most tokens that a line may have."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from corpusclean.errors import SettingsError
from corpusclean.text.lines import Ints, Mask
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.trainers import NO_TRAINER, Trainer


class Limits(NamedTuple):
    setting: tuple[int, int]
    most: tuple[int, int]
    """The most tokens on each side. If the trainer joins the sides, on both together."""
    added: tuple[int, int] = (0, 0)
    trainer: Trainer = NO_TRAINER

    @classmethod
    def of(
        cls, setting: tuple[int, int], trainer: Trainer, encoders: tuple[Encoder, Encoder]
    ) -> Limits:
        if trainer.joins_sides and setting[0] != setting[1]:
            raise SettingsError(f"{trainer.name} has one max_len (--max-len) for both sides")
        configs = encoders[0].config, encoders[1].config
        added = trainer.added or (_special_tokens(encoders[0]), _special_tokens(encoders[1]))

        def most(side: int) -> int:
            table = configs[side].positions if trainer.reads_config else None
            positions = min(setting[side], table or setting[side])
            tokens = positions - (sum(added) if trainer.joins_sides else added[side])
            return min(tokens, trainer.ceiling[side]) if trainer.ceiling else tokens

        return cls(setting, (most(0), most(1)), added, trainer)

    def needed(self, src: Ints, tgt: Ints) -> Ints:
        """The lowest setting that lets each pair through."""
        if self.trainer.joins_sides:
            return src + tgt + sum(self.added)
        return np.maximum(src + self.added[0], tgt + self.added[1])

    def exceeded(self, src: Ints, tgt: Ints, margin: int = 0) -> Mask:
        """Which pairs are too long, or would be with `margin` more tokens."""
        if self.trainer.joins_sides:
            return src + tgt > self.most[0] - margin
        return (src > self.most[0] - margin) | (tgt > self.most[1] - margin)

    def describe(self, unit: str) -> str:
        trainer, (src, tgt) = self.trainer, self.most
        if trainer.joins_sides:
            limit = f"{src} {unit} for both sides together"
        elif src == tgt:
            limit = f"{src} {unit} a side"
        else:
            limit = f"{src} source and {tgt} target {unit}"
        setting = ":".join(map(str, dict.fromkeys(self.setting)))
        text = (
            f"the effective limit is {limit}, for {trainer.name} with {trainer.setting} {setting}"
        )
        reserved = (sum(self.added),) * 2 if trainer.joins_sides else self.added
        if any(self.most[side] + reserved[side] < self.setting[side] for side in (0, 1)):
            text += ", as the position table holds no more"
        elif trainer.default and trainer.default < max(self.setting):
            text += f" (its default is {trainer.default})"
        return text


def _special_tokens(encoder: Encoder) -> int:
    """What transformers adds to a line: at least </s>, unless the tokenizer says otherwise."""
    return 1 if encoder.special_tokens is None else encoder.special_tokens
