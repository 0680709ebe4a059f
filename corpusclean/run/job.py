"""A run from files to files."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.addresses import as_recorded, is_address, without_secrets
from corpusclean.files.streams import STANDARD_STREAM, is_stream, writing
from corpusclean.formats.base import UnequalLines
from corpusclean.outputs.commit import Commit, check_outputs
from corpusclean.outputs.inputs import Inputs
from corpusclean.outputs.lock import Lock
from corpusclean.outputs.naming import as_written
from corpusclean.outputs.output import Output
from corpusclean.outputs.ownership import Claim, check_parts, claim
from corpusclean.outputs.record import REPORT, Record, located
from corpusclean.outputs.targets import Targets, plan_targets
from corpusclean.report.invocation import Invocation
from corpusclean.report.report import Report
from corpusclean.run import output_checks
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.driver import Driver, Learner
from corpusclean.run.execution import Execution, refuse_pipes
from corpusclean.run.plan import Plan, about, compile_plan
from corpusclean.run.reporting import report_of
from corpusclean.run.row_languages import common_languages
from corpusclean.run.storage import resuming
from corpusclean.run.storage.key import public_settings, signed
from corpusclean.run.totals import Totals
from corpusclean.run.wording import for_library
from corpusclean.run.writing.delivery import write_whole
from corpusclean.run.writing.rendering import Routing, write
from corpusclean.tokens.model import Model, trainer_of
from corpusclean.tokens.training import Vocabulary

if TYPE_CHECKING:
    from corpusclean.run.locked.locking import Locking

Artifacts = dict[str, Callable[[], bytes]]
PageMaker = Callable[[Driver, Totals, Report, Mapping[str, Any], Invocation | None], bytes]


@dataclass(frozen=True)
class Job:
    corpora: Sequence[NamedCorpus]
    model: Model
    output: Output
    page: PageMaker
    vocabulary: Vocabulary | None = None
    also_read: Sequence[str] = ()  # such as the configuration
    settings: Mapping[str, Any] = field(default_factory=dict)  # for the report
    invocation: Invocation | None = None
    """The command line, for the page. Without one, remarks name parameters and not options."""

    def run(self, execution: Execution) -> Report:
        targets = self._targets()
        resumes = execution.cluster is not None and not self._cache(targets)
        if execution.cluster is not None:
            refuse_pipes(targets.streamed)
        commit = self._commit(targets)
        with commit.opened():
            plan = self._plan(targets)
            output_checks.check(plan, targets)
            owned = self._claim(plan, targets, commit)
            cache = resuming.folder_for(targets) if resumes else self._cache(targets)
            with (
                _explaining_unequal_lines(plan),
                execution.driver(plan, commit.scratch, cache) as driver,
            ):
                report, notes = self._written(driver, targets, commit, owned.record)
                notes[:0] = resuming.close_cache(driver, targets, resumes)
            commit.finish(owned.obsolete, owned.record)
            notes += [f"removed {owned.obsolete_names}, from an earlier run"] * bool(owned.obsolete)
            resuming.remove_abandoned(targets)
        # The files are those of a fresh build, so only the caller is told what was reused.
        return replace(report, notes=[*notes, *report.notes])

    @contextmanager
    def rehearsed(self, execution: Execution) -> Iterator[tuple[Driver, Mapping[str, Learner]]]:
        """What would run the job. Nothing is written, but a recipe's cache and lock are read."""
        targets = self._targets()
        plan = self._plan(targets)
        with execution.driver(plan, None, self._cache(targets), may_write=False) as driver:
            locking = self._locking(driver, targets)
            yield driver, locking.learners if locking else {}

    def _plan(self, targets: Targets) -> Plan:
        lock = Lock()
        if "lock" in targets.artifacts and not self.output.overwrite:
            from corpusclean.run.locked.earlier_build import earlier_lock

            lock = earlier_lock(targets, self.output, self.vocabulary, self.corpora[0])
        return compile_plan(self.corpora, self.model, self.output, self.vocabulary, lock)

    def _locking(self, driver: Driver, targets: Targets) -> "Locking | None":
        if not (self.output.split or self.vocabulary):
            return None
        from corpusclean.run.locked.locking import Locking

        return Locking(driver, targets)

    def _written(
        self, driver: Driver, targets: Targets, commit: Commit, record: Record
    ) -> tuple[Report, list[str]]:
        """Write every file to its place for now. Gives the report, and notes on what was kept."""
        locking, has_page = self._locking(driver, targets), bool(self.output.html)
        totals = Totals(self.corpora, examples=self.output.check or has_page, sample=has_page)
        parts = driver.clean(locking.learners if locking else {})
        output_checks.check_learned(driver.prepared, targets)
        where = driver.executor, driver.scratch, driver.with_progress
        write(parts, Routing.of(targets, driver.plan), commit, totals, *where)
        report = report_of(driver, totals, locking.held_out if locking else ())
        if locking and not locking.held_out:  # as from an empty corpus: there is nothing to keep
            record = record._replace(held_out=())
        report = self._completed(report, driver.plan, targets, record)
        artifacts = self._artifacts(driver, totals, report)
        if locking:
            locking.check(report)
            artifacts |= locking.artifacts(report, commit)
        for name, make in artifacts.items():
            if path := targets.artifacts.get(name):
                write_whole(commit.place(path), path, make())
        return report, list(locking.notes(report)) if locking else []

    @property
    def _inputs(self) -> Inputs:
        corpora = {corpus.name: corpus.files for corpus in self.corpora if corpus.files}
        readers = [reader for corpus in self.corpora for reader in corpus.readers]
        both = self.output.both_directions
        return Inputs(corpora, None if both else common_languages(readers), both)

    @property
    def _paths(self) -> list[str]:
        return list(dict.fromkeys(path for corpus in self.corpora for path in corpus.paths))

    @property
    def _also_read(self) -> list[str]:
        owners = (self.model, *(stage for corpus in self.corpora for stage in corpus.stages))
        return list(
            dict.fromkeys([*self.also_read, *(name for owner in owners for name in owner.files())])
        )

    def _targets(self) -> Targets:
        trainer = trainer_of(self.model)
        return plan_targets(self._inputs, self.output, bool(self.vocabulary), trainer)

    def _cache(self, targets: Targets) -> str | None:
        by_default = self._inputs.is_recipe and targets.stem != STANDARD_STREAM
        folder = self.output.cache or (f"{targets.stem}.cache" if by_default else None)
        return None if self.output.no_cache else folder

    def _commit(self, targets: Targets) -> Commit:
        for path in filter(is_address, targets.paths):
            raise SettingsError(f"outputs are local files, and {without_secrets(path)} is not")
        if self._inputs.is_recipe and (folder := os.path.dirname(targets.stem)):
            with writing(folder):
                os.makedirs(folder, exist_ok=True)
        check_outputs(targets.paths, [*self._paths, *self._also_read])
        stem = None if targets.stem == STANDARD_STREAM else targets.stem
        return Commit(stem, targets.paths, self.output.sync)

    def _claim(self, plan: Plan, targets: Targets, commit: Commit) -> Claim:
        for corpus in self.corpora:
            if corpus.has_parts and not self.output.check and corpus.readers[0].spec.checks_sides:
                with about(corpus.name):
                    check_parts(corpus.paths)
        lists = targets.paths, targets.kept_files, targets.held_out_files
        record = Record.of(
            (as_recorded(path) or path for path in self._paths),
            *([p for p in paths if not is_stream(p)] for paths in lists),
        )
        records = [commit.journal, targets.stem + REPORT]
        staying = targets.held_out_files if plan.lock.files else ()
        report = targets.artifacts.get("report")
        owned = claim(record, records, targets.named, staying, self.output.overwrite, report)
        # An earlier output that is read now is an input, and those are never touched.
        read = set(map(located, (*self._paths, *self._also_read)))
        if self.output.shards or self._inputs.is_recipe:  # a pattern has taken it in by mistake
            check_outputs(owned.obsolete, list(read))
        return owned._replace(obsolete=[path for path in owned.obsolete if path not in read])

    def _completed(self, report: Report, plan: Plan, targets: Targets, record: Record) -> Report:
        report = replace(
            report,
            warnings=[*output_checks.warnings(plan, targets), *report.warnings],
            notes=[*targets.notes, *report.notes],
            signature="|".join([report.signature, *self._signed()]),
            settings=report.settings | dict(self.settings),
            inputs=list(map(as_written, self._paths)),
            also_read=list(map(as_written, self._also_read)),
            outputs=targets.paths,
            kept_files=targets.kept_files,
            record=record.relative_to(targets.artifacts.get("report", "report")),
        )
        return report if self.invocation else for_library(report)

    def _signed(self) -> Iterator[str]:
        yield from (signed("input", public_settings(corpus.options)) for corpus in self.corpora)
        if self.vocabulary:
            yield signed("vocabulary", self.vocabulary.settings())
        if selecting := self.output.selecting():
            yield signed("output", selecting)

    def _artifacts(self, driver: Driver, totals: Totals, report: Report) -> Artifacts:
        artifacts: Artifacts = {}
        for step in reversed(driver.prepared[0].steps):
            artifacts |= step.stage.artifacts()
        return artifacts | {
            "html": lambda: self.page(driver, totals, report, self.settings, self.invocation),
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
