"""A run from files to files."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.addresses import is_address, without_secrets
from corpusclean.files.streams import STANDARD_STREAM, is_stream, writing
from corpusclean.formats.base import UnequalLines
from corpusclean.outputs.commit import Commit, check_outputs
from corpusclean.outputs.inputs import Inputs
from corpusclean.outputs.naming import as_written
from corpusclean.outputs.output import Output
from corpusclean.outputs.ownership import Claim, claim
from corpusclean.outputs.record import Record, located
from corpusclean.outputs.targets import Targets, plan_targets
from corpusclean.report.explanation import Explanation
from corpusclean.report.report import Report
from corpusclean.run import output_checks, resuming
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.driver import Driver, Learner
from corpusclean.run.execution import Execution, refuse_pipes
from corpusclean.run.invocation import Invocation
from corpusclean.run.key import signed
from corpusclean.run.plan import Plan, about, compile_plan
from corpusclean.run.reporting import report_of
from corpusclean.run.row_languages import common_languages
from corpusclean.run.totals import Totals
from corpusclean.run.wording import for_library
from corpusclean.run.writing.delivery import write_whole
from corpusclean.run.writing.rendering import Routing, write
from corpusclean.tokens.model import Model, trainer_of
from corpusclean.tokens.training import Vocabulary

Artifacts = dict[str, Callable[[], bytes]]


@dataclass(frozen=True)
class Job:
    corpora: Sequence[NamedCorpus]
    model: Model
    output: Output
    vocabulary: Vocabulary | None = None
    also_read: Sequence[str] = ()  # such as the configuration
    settings: Mapping[str, Any] = field(default_factory=dict)  # for the report
    invocation: Invocation | None = None
    """The command line, for the page. Without one, remarks name parameters and not options."""

    def run(self, execution: Execution) -> Report:
        targets = self._targets()
        plan = compile_plan(self.corpora, self.model, self.output, self.vocabulary)
        output_checks.check(plan, targets)
        cache, resumes = self._cache(targets), execution.cluster is not None
        if resumes:
            refuse_pipes(targets.streamed)
        resumes &= not cache
        commit = self._commit(plan, targets)
        with commit.opened():
            owned = self._claim(plan, targets, commit)
            cache = resuming.folder_for(targets) if resumes else cache
            artifacts: Artifacts = {}
            has_page = bool(self.output.html)
            totals = Totals(self.corpora, examples=self.output.check or has_page, sample=has_page)
            with (
                _explaining_unequal_lines(plan),
                execution.driver(plan, commit.scratch, cache) as driver,
            ):
                parts = driver.clean(self._learners(driver, targets, artifacts))
                output_checks.check_learned(driver.prepared, targets)
                routing = Routing.of(targets, self.output)
                where = driver.executor, driver.scratch, driver.with_progress
                write(parts, routing, commit, totals, *where)
                report = self._report(driver, totals, targets, owned.record)
                for name, make in (artifacts | self._artifacts(driver, totals, report)).items():
                    if path := targets.artifacts.get(name):
                        write_whole(commit.place(path), path, make())
                notes = resuming.close_cache(driver, resumes)
            commit.finish(owned.obsolete, owned.record)
            resuming.remove_abandoned(targets)
        # The files are those of a fresh build, so only the caller is told what was reused.
        return replace(report, notes=[*notes, *report.notes])

    def explain(self, place: str, execution: Execution) -> Explanation:
        """What becomes of one pair. Nothing is written, but a recipe's cache is read."""
        from corpusclean.run.explaining import Place, explain

        found, targets = Place.parse(place, self.corpora), self._targets()
        plan = compile_plan(self.corpora, self.model, self.output, self.vocabulary)
        with execution.driver(plan, None, self._cache(targets), may_write=False) as driver:
            return explain(driver, found, self._learners(driver, targets, {}))

    @property
    def _inputs(self) -> Inputs:
        corpora = {corpus.name: corpus.files for corpus in self.corpora if corpus.files}
        readers = [reader for corpus in self.corpora for reader in corpus.readers]
        return Inputs(corpora, common_languages(readers))

    @property
    def _paths(self) -> list[str]:
        return list(dict.fromkeys(path for corpus in self.corpora for path in corpus.paths))

    def _also_read(self, plan: Plan) -> list[str]:
        named = (name for owner in (self.model, *plan.stages) for name in owner.files())
        return list(dict.fromkeys([*self.also_read, *named]))

    def _targets(self) -> Targets:
        trainer = trainer_of(self.model)
        return plan_targets(self._inputs, self.output, bool(self.vocabulary), trainer)

    def _cache(self, targets: Targets) -> str | None:
        by_default = self._inputs.is_recipe and targets.stem != STANDARD_STREAM
        folder = self.output.cache or (f"{targets.stem}.cache" if by_default else None)
        return None if self.output.no_cache else folder

    def _commit(self, plan: Plan, targets: Targets) -> Commit:
        for path in filter(is_address, targets.paths):
            raise SettingsError(f"outputs are local files, and {without_secrets(path)} is not")
        if self._inputs.is_recipe and (folder := os.path.dirname(targets.stem)):
            with writing(folder):
                os.makedirs(folder, exist_ok=True)
        check_outputs(targets.paths, [*self._paths, *self._also_read(plan)])
        stem = None if targets.stem == STANDARD_STREAM else targets.stem
        return Commit(stem, targets.paths, self.output.sync)

    def _claim(self, plan: Plan, targets: Targets, commit: Commit) -> Claim:
        lists = targets.paths, targets.kept_files, targets.held_out_files
        record = Record.of(
            map(as_written, self._paths),
            *([p for p in paths if not is_stream(p)] for paths in lists),
        )
        records = [commit.journal, *filter(None, [targets.artifacts.get("report")])]
        owned = claim(record, records, targets.named, targets.held_out_files, self.output.overwrite)
        # An earlier output that is read now is an input, and those are never touched.
        read = set(map(located, (*self._paths, *self._also_read(plan))))
        if self.output.shards or self._inputs.is_recipe:  # a pattern has taken it in by mistake
            check_outputs(owned.obsolete, list(read))
        return owned._replace(obsolete=[path for path in owned.obsolete if path not in read])

    def _learners(
        self, driver: Driver, targets: Targets, artifacts: Artifacts
    ) -> dict[str, Learner]:
        if not self.vocabulary:
            return {}
        from corpusclean.run.vocabulary import VocabularyLearner

        path = targets.artifacts.get("vocabulary", "the new vocabulary")
        learner = VocabularyLearner(self.vocabulary, driver, path)
        artifacts["vocabulary"] = lambda: learner.model
        return {"learn the vocabulary": learner}

    def _report(self, driver: Driver, totals: Totals, targets: Targets, record: Record) -> Report:
        report = report_of(driver, totals)
        report = replace(
            report,
            warnings=[*output_checks.warnings(driver.plan, targets), *report.warnings],
            notes=[*targets.notes, *report.notes],
            signature="|".join([report.signature, *self._signed()]),
            settings=without_secrets(report.settings | dict(self.settings)),
            inputs=list(map(as_written, self._paths)),
            also_read=list(map(as_written, self._also_read(driver.plan))),
            outputs=targets.paths,
            kept_files=targets.kept_files,
            record=record.relative_to(targets.artifacts.get("report", "report")),
        )
        return report if self.invocation else for_library(report)

    def _signed(self) -> Iterator[str]:
        yield from (signed("input", corpus.options.settings()) for corpus in self.corpora)
        if self.vocabulary:
            yield signed("vocabulary", self.vocabulary.settings())
        if selecting := self.output.selecting():
            yield signed("output", selecting)

    def _artifacts(self, driver: Driver, totals: Totals, report: Report) -> Artifacts:
        def page() -> bytes:
            from corpusclean.run.page import page_of

            return page_of(driver, totals, report, self.settings, self.invocation)

        artifacts: Artifacts = {}
        for step in reversed(driver.prepared[0].steps):
            artifacts |= step.stage.artifacts()
        return artifacts | {
            "html": page,
            "report": lambda: report.to_json().encode(errors="backslashreplace"),
        }


@contextmanager
def _explaining_unequal_lines(plan: Plan) -> Iterator[None]:
    try:
        yield
    except UnequalLines as error:
        readers = ((corpus.name, reader) for corpus in plan.corpora for reader in corpus.readers)
        name, reader = next(found for found in readers if found[1].paths == error.paths)
        message = str(error)
        if len(reader.files) == 2 and error.counts[0] != error.counts[1]:
            from corpusclean.alignment.parting import where_they_part

            message += f"; {where_they_part(reader)}"
        with about(name):
            raise InputError(message) from error
