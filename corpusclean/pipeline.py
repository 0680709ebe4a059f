"""The library's front door: stages in a list, run on files, a table or any iterable of pairs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.files.addresses import fetching_once
from corpusclean.formats.base import Reader
from corpusclean.formats.input import Input
from corpusclean.formats.spec import Languages
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.frames.kinds import frame_of, is_table
from corpusclean.inputs.pairs import PairsReader
from corpusclean.inputs.paths import Paths, StrPath
from corpusclean.outputs.output import Output
from corpusclean.page import make_page
from corpusclean.report.explanation import Explanation
from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.driver import Progress
from corpusclean.run.execution import Execution
from corpusclean.run.job import Job
from corpusclean.run.plan import compile_plan
from corpusclean.run.storage.key import public_settings
from corpusclean.run.stream import Batches, Stream, kept_texts
from corpusclean.run.wording import errors_for_tables
from corpusclean.stage import FunctionFilter, PairFunction, Stage
from corpusclean.stages.registry import DEFAULT_STAGES, implied
from corpusclean.text.lines import Array
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Cleaned(Generic[T]):
    """What `Pipeline.clean` made of a table. Both new tables are of its kind, and in its order."""

    kept: T
    """The kept rows with their cleaned text, and all else as it was."""
    rejected: T
    """The other rows as they were, with the columns `reason`, `side`, `value` and `limit`."""
    report: Report = field(repr=False)
    scores: Array | None = field(default=None, repr=False)
    """The score of each kept row, or None if nothing scored them."""


@dataclass(init=False)
class Pipeline:
    """Stages to run in order. It holds no state, so it can be run any number of times.

    Whatever the stages, white space is normalised, and pairs are rejected that are too big, not
    UTF-8, hold a control character, or have an empty side. With no stages given, it has the
    command's default ones. A stage may be a function of two strings, true for a pair to keep.
    """

    stages: list[Stage]
    model: Model
    src_lang: str | None
    tgt_lang: str | None
    vocabulary: Vocabulary | None

    def __init__(
        self,
        stages: Iterable[Stage | PairFunction] | None = None,
        *,
        model: Model | None = None,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        if stages is None:
            stages = implied(stage() for stage in DEFAULT_STAGES)
        self.stages = list(map(as_stage, stages))
        self.model, self.vocabulary = model or Model(), vocabulary
        self.src_lang, self.tgt_lang = src_lang, tgt_lang

    def stream(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        input: Input | None = None,
        on_reject: Callable[[Rejection], object] | None = None,
        jobs: int | None = 1,
    ) -> Stream:
        """Lazily clean any iterable of `(src, tgt)`.

        If a stage learns from the corpus or looks ahead, the pairs first go to a temporary file.
        `input` switches checks off, as in `Input(without=["side_check"])`.
        """
        _refuse_table(pairs, "stream takes pairs")
        reader = PairsReader(pairs, self._languages, input or Input())
        return Stream(self._batches(reader, jobs, kept_texts), on_reject)

    def clean(
        self,
        table: T,
        src: Any = None,
        tgt: Any = None,
        *,
        input: Input | None = None,
        jobs: int | None = 1,
    ) -> Cleaned[T]:
        """Clean a pandas or Polars frame, an Arrow table or a `datasets.Dataset`, into new ones.

        `src` and `tgt` name the columns of text, or keys inside one such as `translation`. Without
        them, the sides are found as they are in a file. `input` names any other columns to use.
        """
        from corpusclean.inputs.frames.outcome import (
            kept_scores,
            kept_table,
            outcome_of,
            rejected_table,
        )
        from corpusclean.inputs.frames.reader import FrameReader

        needs = {need for stage in self.stages for need in stage.needs()}
        if "system turn" in needs:
            raise SettingsError(
                'a table gets no turn for Prompt.system; call run with Output(format="chat")'
            )
        with errors_for_tables():
            reader = FrameReader(frame_of(table), (src, tgt), input or Input(), self._languages)
            batches = self._batches(reader, jobs, outcome_of)
            outcomes = list(batches)
        remarks = batches.driver.prepared[0].remarks
        kept = kept_table(reader, outcomes, "new names" in needs, remarks)
        rejected = rejected_table(reader, outcomes, remarks)
        return Cleaned(kept, rejected, batches.report, kept_scores(outcomes))

    @fetching_once()
    def run(
        self,
        src: Paths,
        tgt: Paths | None = None,
        *,
        input: Input | None = None,
        output: Output | StrPath | None = None,
        jobs: int | None = 1,
        cluster: Any = None,
        progress: Progress | None = None,
    ) -> Report:
        """Clean two line-aligned files, or one with both sides. Each may be a pattern or a list.

        `output` may be just a stem. `jobs=None` uses every core. `cluster` is a Dask `Client`, a
        scheduler's address, or `"local"`. `progress` is called with the number of pairs done and
        an estimate of their total.
        """
        _refuse_table(src, "run takes files")
        execution = Execution(jobs, cluster, progress)
        if not isinstance(output, Output):
            output = Output(stem=None if output is None else os.fspath(output))
        return job_for(self, src, tgt, input or Input(), output).run(execution)

    def explain(self, src: str, tgt: str) -> Explanation:
        """What each stage makes of one pair, taken as a corpus of its own."""
        from corpusclean.explaining import explain_pair

        reader = PairsReader([(src, tgt)], self._languages)
        return explain_pair(self.stages, self.model, reader)

    @property
    def _languages(self) -> Languages:
        return self.src_lang, self.tgt_lang

    def _batches(
        self, reader: Reader, jobs: int | None, extract: Callable[[Batch], T]
    ) -> Batches[T]:
        if self.vocabulary:
            raise SettingsError("a vocabulary is learned into a file, so it needs Pipeline.run")
        plan = compile_plan([NamedCorpus(None, [reader], self.stages)], self.model, Output())
        return Batches(plan, Execution(jobs), extract)


def _refuse_table(given: object, instead: str) -> None:
    if is_table(given):
        raise InputError(
            f"{instead}, not a {type(given).__name__}; for that, call "
            'pipeline.clean(table, src="de", tgt="en")'
        )


def job_for(pipeline: Pipeline, src: Paths, tgt: Paths | None, input: Input, output: Output) -> Job:
    corpus = Corpus(src, tgt, input, (pipeline.src_lang, pipeline.tgt_lang))
    corpora = [NamedCorpus(None, corpus.readers, pipeline.stages, files=corpus)]
    settings = {"input": public_settings(input)}
    return Job(corpora, pipeline.model, output, make_page, pipeline.vocabulary, settings=settings)


def as_stage(stage: Stage | PairFunction) -> Stage:
    if isinstance(stage, Stage):
        return stage
    if isinstance(stage, type) and issubclass(stage, Stage):
        raise SettingsError(f"{stage.__name__} is a class; the stage is {stage.__name__}()")
    if not callable(stage):
        raise SettingsError(f"{stage!r} is neither a stage nor a function of two strings")
    return FunctionFilter(stage)
