"""The library's front door: stages in a list, run on files or on any iterable of pairs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from corpusclean.corpus.corpus import Corpus, Paths, StrPath
from corpusclean.corpus.output import Output
from corpusclean.corpus.sinks import open_sink
from corpusclean.corpus.targets import Targets, plan_targets
from corpusclean.errors import SettingsError
from corpusclean.files.earlier_run import overwriting_warnings
from corpusclean.files.staging import Staging, check_outputs
from corpusclean.files.streams import writing
from corpusclean.formats.base import Languages, Writer
from corpusclean.formats.input import Input
from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report
from corpusclean.run.job import Job, Progress, Runner, Totals
from corpusclean.run.local import LocalRunner, available_cores
from corpusclean.run.plan import make_plan, signed
from corpusclean.run.stream import Stream
from corpusclean.stage import FunctionFilter, PairFunction, Stage
from corpusclean.stages.filters.score import Score, model_file
from corpusclean.stages.registry import DEFAULT_STAGES
from corpusclean.tokens.model import Model

_MOST_JOBS = 1024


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

    def __init__(
        self,
        stages: Iterable[Stage | PairFunction] | None = None,
        *,
        model: Model | None = None,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
    ) -> None:
        if stages is None:
            stages = [stage() for stage in DEFAULT_STAGES]
        self.stages = list(map(_as_stage, stages))
        self.model = model or Model()
        self.src_lang, self.tgt_lang = src_lang, tgt_lang

    def stream(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        on_reject: Callable[[Rejection], object] | None = None,
        jobs: int | None = 1,
    ) -> Stream:
        """Lazily clean any iterable of `(src, tgt)`.

        If a stage learns from the corpus, the pairs are all read first, into a temporary file.
        """
        plan = partial(make_plan, self.stages, self.model, self._languages)
        return Stream(plan, pairs, on_reject, _checked_jobs(jobs))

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
        if not isinstance(output, Output):
            output = Output(stem=None if output is None else os.fspath(output))
        jobs, input, progress = _checked_jobs(jobs), input or Input(), progress or _ignore
        has_score = any(isinstance(stage, Score) for stage in self.stages)
        if (output.scores or output.score_model) and not has_score:
            raise SettingsError(
                "scores and their model need the stage Score, as in Score(min_score=0)"
            )
        corpus = Corpus(src, tgt, input, self._languages)
        targets = plan_targets(corpus, output)
        read = [*corpus.paths, *(name for s in (self.model, *self.stages) for name in s.files())]

        staging = Staging(targets.paths, read)
        staging.obsolete = [path for target in targets.streamed for path in target.stale_shards()]
        check_outputs(staging.obsolete, read)
        replaced = targets.paths + staging.obsolete
        warnings = corpus.warnings + overwriting_warnings(targets.report, replaced, corpus.paths)
        with _runner(corpus, targets, jobs, progress, cluster) as runner, staging:
            plan = runner.plan(self.stages, self.model)
            writers = tuple(target.writer for target in targets.streamed)
            job = Job(plan.engine, writers, targets.wants_examples)
            totals = runner.run(job, staging)
            report = plan.report(totals.tally)
            report = replace(
                report,
                warnings=[*warnings, *report.warnings],
                notes=[*corpus.notes, *report.notes],
                signature=f"{report.signature}|{signed('input', input.settings())}",
                settings=report.settings | {"input": input.settings()},
                inputs=corpus.paths,
                outputs=targets.paths,
                kept_files=targets.kept_files,
                **_examples(totals),
            )
            if targets.score_model:
                score = next(stage for stage in plan.stages if isinstance(stage, Score))
                with writing(targets.score_model):
                    Path(staging.place(targets.score_model)).write_bytes(model_file(score))
            _write_summaries(report, targets, staging)
        return report

    @property
    def _languages(self) -> Languages:
        return self.src_lang, self.tgt_lang


def _runner(
    corpus: Corpus, targets: Targets, jobs: int, progress: Progress, cluster: Any
) -> AbstractContextManager[Runner]:
    if cluster is None:
        return nullcontext(LocalRunner(corpus, targets, jobs, progress))
    from corpusclean.run.cluster.runner import cluster_runner

    return cluster_runner(corpus, targets, jobs, progress, cluster)


def _as_stage(stage: Stage | PairFunction) -> Stage:
    if isinstance(stage, Stage):
        return stage
    if isinstance(stage, type) and issubclass(stage, Stage):
        raise SettingsError(f"{stage.__name__} is a class; the stage is {stage.__name__}()")
    if not callable(stage):
        raise SettingsError(f"{stage!r} is neither a stage nor a function of two strings")
    return FunctionFilter(stage)


def _checked_jobs(jobs: int | None) -> int:
    if jobs is not None and not 1 <= jobs <= _MOST_JOBS:
        raise SettingsError(f"jobs (-j) must be from 1 to {_MOST_JOBS}, not {jobs}")
    return jobs or available_cores()


def _ignore(done: int, total: int | None) -> None:
    pass


def _examples(totals: Totals) -> dict[str, Any]:
    by_reason = sorted(totals.examples.by_reason.items())
    return {
        "examples": {
            reason: sorted((pair for _, pair in ranked), key=lambda pair: (pair.file, pair.line))
            for reason, ranked in by_reason
        },
        "first_offenders": [pair for _, pair in totals.examples.first],
    }


def _write_summaries(report: Report, targets: Targets, staging: Staging) -> None:
    texts = {targets.report: report.to_json}
    if targets.html:
        from corpusclean.report.page import render_page

        texts[targets.html] = partial(render_page, report)
    for path, text in texts.items():
        if path:
            with open_sink(staging.place(path), path, Writer()) as write:
                write(text().encode(errors="backslashreplace"))
