"""A recipe: several corpora, each with its own files and changes to one pipeline."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from corpusclean.errors import SettingsError
from corpusclean.files.addresses import without_secrets
from corpusclean.files.archives import archive_ending
from corpusclean.formats.catalog import extension, format_of
from corpusclean.formats.input import Check, Input
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.paths import Paths, StrPath, natural_order, without_shard
from corpusclean.outputs.output import Output
from corpusclean.page import make_page
from corpusclean.pipeline import Pipeline, as_stage
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.job import Job
from corpusclean.run.plan import about
from corpusclean.stage import Selector, Stage
from corpusclean.stages.filters.exclude import Exclude
from corpusclean.stages.registry import STAGES, insert_in_order, kind_of, stage_named
from corpusclean.stages.selectors.documents import Documents

_HIGHEST_WEIGHT = 1_000_000


@dataclass
class CorpusEntry:
    """One corpus of a recipe."""

    name: str
    files: Sequence[StrPath]
    """As on the command line: two sides, or one file with both. Each may be a pattern."""
    input: Input | None = None
    """How to read it, if not as the recipe says."""
    stages: Sequence[Stage] = ()
    """Each replaces the recipe's stage of its kind, or is added. A selector sees only this corpus,
    before the recipe's own selectors do."""
    without: Sequence[str] = ()
    """The names of the recipe's stages, and of the checks, that it leaves out."""
    src_lang: str | None = None
    tgt_lang: str | None = None
    weight: float = 1
    """How many times its training pairs are written. A fraction is a seeded share of them."""
    train_only: bool = False
    """Whether none of its pairs may be held out, as for back-translations."""
    both_directions: bool = True
    """Whether `Output.both_directions` applies to it. Back-translations are for one direction."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w .+@-]{0,99}", self.name):
            raise SettingsError(
                f"a corpus's name may have letters, digits and . + @ -; not {self.name!r}"
            )
        files = [self.files] if isinstance(self.files, str | os.PathLike) else self.files
        if not files or not all(isinstance(path, str | os.PathLike) for path in files):
            raise SettingsError('a corpus needs its files, as in files = ["news.de", "news.en"]')
        if isinstance(self.weight, bool) or not 0 <= self.weight <= _HIGHEST_WEIGHT:
            raise SettingsError(f"weight must be from 0 to {_HIGHEST_WEIGHT:,}, not {self.weight}")
        if not (self.both_directions or self.train_only):
            raise SettingsError("both_directions = false needs train_only = true")
        self.files = [os.fspath(path) for path in files]
        self.stages = list(map(as_stage, self.stages))
        self.without = [self.without] if isinstance(self.without, str) else list(self.without)


def _stages_of(entry: CorpusEntry, common: Sequence[Stage]) -> list[Stage]:
    """The recipe's stages as one corpus has them. Its selectors stay, to keep all in step."""
    for name in set(entry.without) - {*(stage.name for stage in common), *get_args(Check)}:
        stage_named(name)  # to refuse a misspelt one
    if Documents.name in entry.without:
        raise SettingsError("the stage documents sees every corpus, and cannot leave one out")
    stages = [s for s in common if isinstance(s, Selector) or s.name not in entry.without]
    cut = next((at for at, stage in enumerate(stages) if isinstance(stage, Selector)), len(stages))
    separate, shared = stages[:cut], stages[cut:]
    replaced: set[int] = set()
    for change in entry.stages:
        places = (
            (part, at)
            for part in (separate, shared)
            for at, stage in enumerate(part)
            if _is_same_kind(stage, change) and id(stage) not in replaced
        )
        # A corpus's own test sets come on top of the recipe's.
        if not isinstance(change, Selector | Exclude) and (place := next(places, None)):
            place[0][place[1]] = change
        else:
            insert_in_order(separate, change)
        replaced.add(id(change))
    return separate + shared


def _is_same_kind(stage: Stage, other: Stage) -> bool:
    return (
        kind_of(stage) is kind_of(other) if kind_of(stage) in STAGES else stage.name == other.name
    )


def recipe_job(
    pipeline: Pipeline, entries: Sequence[CorpusEntry], input: Input, output: Output
) -> Job:
    """Every corpus is opened here, so that a mistake in the last shows before any work."""
    corpora: dict[str, NamedCorpus] = {}
    for entry in entries:
        if entry.name in corpora:
            raise SettingsError(f"two corpora are named {entry.name}")
        languages = entry.src_lang or pipeline.src_lang, entry.tgt_lang or pipeline.tgt_lang
        with about(entry.name):
            options = entry.input or input
            checks: Any = [name for name in entry.without if name in get_args(Check)]
            options = replace(options, without=tuple(dict.fromkeys([*options.without, *checks])))
            corpus = Corpus(*sides_of(list(map(str, entry.files)), options), options, languages)
            corpora[entry.name] = NamedCorpus(
                entry.name,
                corpus.readers,
                _stages_of(entry, pipeline.stages),
                entry.without,
                corpus,
                float(entry.weight),
                entry.train_only,
                not entry.both_directions,
            )
    return Job(list(corpora.values()), pipeline.model, output, make_page, pipeline.vocabulary)


def sides_of(files: Sequence[str], input: Input) -> tuple[Paths, Paths | None]:
    """Some files as one side or two, also when a shell has expanded patterns in them."""
    if not files:
        raise SettingsError("give the files to clean: SRC TGT, or one FILE with both sides")
    if len(files) == 1:
        return files[0], None
    names = [without_secrets(path) for path in files]
    extensions = list(map(extension, names))
    has_both_sides = input.format not in (None, "text") or all(map(format_of, names))
    # Two archives or XML files may be the two sides, but more are parts.
    are_packed = all(map(archive_ending, names)) or set(map(str.lower, extensions)) == {".xml"}
    has_both_sides |= len(files) > 2 and are_packed
    has_both_sides |= len(set(map(without_shard, names))) == 1 < len(set(names))
    if has_both_sides or (input.mono and len(set(extensions)) == 1):
        return sorted(files, key=natural_order), None
    if len(files) == 2:
        return files[0], files[1]
    sides: dict[str, list[str]] = {}
    for path, ending in zip(files, extensions, strict=True):
        sides.setdefault(ending, []).append(path)
    if len(sides) != 2 or len(set(map(len, sides.values()))) > 1:
        raise SettingsError(
            f"cannot pair the {len(files)} files that start with {names[0]}. For many files, give "
            "two quoted patterns, as in 'de/*.txt' 'en/*.txt'. An option such as --exclude or "
            "--vocab takes one file at a time"
        )
    src, tgt = (sorted(paths, key=natural_order) for paths in sides.values())
    return src, tgt
