"""The model that the corpus is being cleaned for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpusclean.parameters import Parameters

if TYPE_CHECKING:
    from corpusclean.stage import Context


@dataclass
class Model(Parameters):
    """How the trainer will split text into tokens and map them to ids."""

    def prepare(self, context: Context) -> None:
        """Get ready for one run. This is called on a copy, before any stage is prepared."""
