"""Whether a corpus holds something that is true of one direction only."""

import os
import re
from collections.abc import Sequence

import numpy as np

from corpusclean.errors import SettingsError
from corpusclean.formats.catalog import open_reader
from corpusclean.run.corpus import NamedCorpus
from corpusclean.stage import Stage
from corpusclean.stages.forms.prompt import Prompt

_ROWS = 200
_TAG = re.compile(r"(>>[\w-]+<<|<2[\w-]+>|<BT>|__[\w-]+__|[a-z]{3}_[A-Z][a-z]{3}) ")
_INSTRUCTION = re.compile(r"(?i)[^:]*\btranslat[^:]*:")
_WORD_ALIGNMENT = re.compile(r"\d+-\d+( \d+-\d+)+")


def check_reversible(corpus: NamedCorpus, stages: Sequence[Stage]) -> None:
    """By its first rows. A pipe has been read that far already, and is taken as it comes."""
    if not corpus.is_in_files or not corpus.readers[0].spec.checks_sides:
        return
    if (chunk := next(open_reader(corpus.readers[0].spec).chunks(), None)) is None:
        return
    batch = chunk.parse().survivors()
    batch = batch.take(np.arange(min(len(batch), _ROWS)))
    src, tgt = batch.src.texts, batch.tgt.texts
    problem = None
    if found := _opening(_TAG, src, tgt) or _opening(_INSTRUCTION, src, tgt):
        problem = (
            f"the sources begin with {found.strip()!r}, which would end up in the targets; "
            "give the bare text, and write that with --prompt"
        )
    turns = batch.field("system")
    if turns and any(turns.texts) and not any(isinstance(s, Prompt) and s.system for s in stages):
        problem = "the system turn was written for one direction; replace it with --system-prompt"
    for path, lines in zip(corpus.options.side_files, batch.ledger.side_files, strict=True):
        if _opening(_WORD_ALIGNMENT, lines.take(batch.rows).texts, ()):
            problem = f"{os.path.basename(path)} holds word alignments, which would be backwards"
    if problem:
        raise SettingsError(f"--both-directions: {problem}; or pass --without side_check")


def _opening(pattern: re.Pattern[str], lines: Sequence[str], others: Sequence[str]) -> str | None:
    """The first match, if most of the lines begin with one and few of the others do."""
    found = list(filter(None, map(pattern.match, lines)))
    in_others = sum(map(bool, map(pattern.match, others)))
    return found[0][0] if 2 * len(found) > len(lines) > 2 * in_others else None
