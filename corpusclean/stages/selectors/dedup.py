"""Pairs that the corpus has already had."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from corpusclean.batch import Batch, Finding, scramble
from corpusclean.parameters import param
from corpusclean.stage import FirstOnly
from corpusclean.text.fingerprints import exact_fingerprints, loose_fingerprints
from corpusclean.text.lines import Array


@dataclass(kw_only=True)
class Dedup(FirstOnly):
    """Keeps only the first of equal pairs, at up to 32 bytes of memory for each distinct one."""

    by: Literal["pair", "src", "tgt"] = param(
        "pair", "What must be equal for a duplicate.", flag="--dedup-by"
    )
    loose: bool = param(
        False, "Ignore case, spacing and punctuation in duplicates.", flag="--dedup-loose"
    )

    switch = "--dedup"
    advice: ClassVar = {
        "duplicate": "crawls and subtitles repeat a lot; or a file may have been joined twice"
    }

    @property
    def finding(self) -> Finding:
        return Finding("duplicate", "both" if self.by == "pair" else self.by)

    def keys(self, batch: Batch) -> Array:
        fingerprints = loose_fingerprints if self.loose else exact_fingerprints
        if self.by != "pair":
            return fingerprints(batch.src if self.by == "src" else batch.tgt)
        # Scrambling one side keeps a pair apart from its reverse, and copies from each other.
        keys: Array = scramble(fingerprints(batch.src)) ^ fingerprints(batch.tgt)
        return keys
