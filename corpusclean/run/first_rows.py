"""Holds a job's prompt and directions against what a corpus's first rows hold already."""

import os
import re
from collections.abc import Sequence

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.formats.catalog import open_reader
from corpusclean.inputs.look.sample import head_texts
from corpusclean.language.tags import MODEL_TAG
from corpusclean.run.corpus import NamedCorpus
from corpusclean.stage import Stage
from corpusclean.stages.forms.prompt import Prompt

_ROWS = 200
_TAG_OR_INSTRUCTION = rf"{MODEL_TAG}|(?i:[^:]*\btranslat[^:]*:)"
_WORD_ALIGNMENT = r"\d+-\d+( \d+-\d+)+"
_UNCHECKED = "or pass --without side_check"


def check_prompt_is_new(corpus: NamedCorpus, stages: Sequence[Stage]) -> None:
    for stage in stages:
        pattern = isinstance(stage, Prompt) and stage.opening()
        if pattern and (found := _opening(pattern, *_texts(_first_rows(corpus)))):
            raise SettingsError(
                f"the sources begin with {found!r} already, and --prompt would write that again; "
                f"leave it out, {_UNCHECKED}"
            )


def may_be_tagged(corpus: NamedCorpus) -> bool:
    """Whether its own text may tell a model the task."""
    rows = _first_rows(corpus)
    return not len(rows) or bool(_opening(_TAG_OR_INSTRUCTION, *_texts(rows)))


def check_reversible(corpus: NamedCorpus, stages: Sequence[Stage]) -> None:
    """Refuse a corpus with something that is true of one direction only."""
    rows, problem = _first_rows(corpus), None
    if found := _opening(_TAG_OR_INSTRUCTION, *_texts(rows)):
        problem = (
            f"the sources begin with {found!r}, which would end up in the targets; "
            "give the bare text, and write that with --prompt"
        )
    turns = rows.field("system")
    if turns and any(turns.texts) and not any(isinstance(s, Prompt) and s.system for s in stages):
        problem = "the system turn was written for one direction; replace it with --system-prompt"
    for path in corpus.options.side_files if len(rows) else ():
        if _opening(_WORD_ALIGNMENT, head_texts(path, "utf-8")):
            problem = f"{os.path.basename(path)} holds word alignments, which would be backwards"
    if problem:
        raise SettingsError(f"--both-directions: {problem}; {_UNCHECKED}")


def _first_rows(corpus: NamedCorpus) -> Batch:
    """None where the user has switched the check off. A pipe is left unread."""
    spec = corpus.readers[0].spec
    if not (spec.checks_sides and (chunk := open_reader(spec, peeking=True).first_chunk())):
        return Batch.of_pairs([])
    batch = chunk.parse().survivors()
    return batch.take(np.arange(min(len(batch), _ROWS)))


def _texts(rows: Batch) -> tuple[Sequence[str], Sequence[str]]:
    return rows.src.texts, rows.tgt.texts


def _opening(pattern: str, lines: Sequence[str], others: Sequence[str] = ()) -> str | None:
    """The first match, if most of the lines begin with one and few of the others do."""
    match = re.compile(pattern).match
    found, in_others = list(filter(None, map(match, lines))), sum(map(bool, map(match, others)))
    return found[0][0] if 2 * len(found) > len(lines) > 2 * in_others else None
