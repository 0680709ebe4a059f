"""A run from files to files: one corpus, or the many of a recipe."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from corpusclean.errors import InputError
from corpusclean.files.streams import STANDARD_STREAM, writing
from corpusclean.formats.base import UnequalLines
from corpusclean.inputs.corpus import Corpus
from corpusclean.outputs.earlier_run import overwriting_warnings
from corpusclean.outputs.inputs import Inputs
from corpusclean.outputs.output import Output
from corpusclean.outputs.staging import Staging, check_outputs
from corpusclean.outputs.targets import Targets, plan_targets
from corpusclean.report.explanation import Explanation
from corpusclean.report.report import Report
from corpusclean.run.driver import Driver
from corpusclean.run.fitness import check_fit, check_learned, doubts
from corpusclean.run.invocation import Invocation
from corpusclean.run.key import RunKey, signed
from corpusclean.run.parts import Part
from corpusclean.run.plan import Plan
from corpusclean.run.planning import Member, make_plans
from corpusclean.run.reporting import report_of
from corpusclean.run.row_languages import common_languages
from corpusclean.run.sources import Source
from corpusclean.run.totals import Totals, Watch, may_be_out_of_step
from corpusclean.run.wording import for_library, for_recipe
from corpusclean.run.workplace import Workplace
from corpusclean.run.writing.delivery import write_whole
from corpusclean.run.writing.rendering import Routing, write
from corpusclean.stage import Remarks, Selector, Stage
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary


class Listed(NamedTuple):
    """A corpus, and the stages that are listed for it."""

    corpus: Corpus
    stages: Sequence[Stage]
    without: Sequence[str] = ()  # the shared selectors that leave it alone


@dataclass(frozen=True)
class Job:
    corpora: Mapping[str | None, Listed]  # named only in a recipe
    model: Model
    output: Output
    vocabulary: Vocabulary | None = None
    also_read: Sequence[str] = ()  # such as the configuration
    settings: Mapping[str, Any] = field(default_factory=dict)  # for the report
    is_for_command: bool = False  # whether remarks are to name options, or else parameters
    invocation: Invocation | None = None  # for the page, which gives the command again

    def plans(self) -> list[Plan]:
        members = []
        for name, (corpus, stages, without) in self.corpora.items():
            remarks = Remarks(notes=corpus.notes, warnings=corpus.warnings)
            source = Source(corpus.readers, corpus.paths, name, without, corpus.has_parts, remarks)
            members.append(Member(source, stages))
        return make_plans(members, self.model, self.output, self.vocabulary)

    def run(self, workplace: Workplace) -> Report:
        targets = plan_targets(self._inputs(), self.output, bool(self.vocabulary))
        plans = self.plans()
        check_fit(plans, targets)
        staging = self._staging(targets)
        keys = [RunKey.of(plan.stages, plan.model, plan.languages) for plan in plans]
        seed = self.output.seed if self.output.shuffle else None
        routing = Routing(
            targets.splits,
            targets.records,
            seed,
            targets.has_documents,
            targets.separates_documents,
        )
        replaced = targets.paths + staging.obsolete
        warnings = overwriting_warnings(targets.artifacts.get("report"), replaced, self._paths)
        warnings += doubts(plans, targets)

        sources, stages = [plan.source for plan in plans], [s for p in plans for s in p.stages]
        streamed = [path for path in targets.paths if path not in targets.artifacts.values()]
        with staging:
            with (
                _explaining_unequal_lines(plans),
                workplace.driver(sources, stages, streamed, self._cache(targets.stem)) as driver,
            ):
                path = targets.artifacts.get("vocabulary")
                parts = self._cleaned(driver, plans, (staging.place(path), path) if path else None)
                check_learned(plans, targets)
                totals = write(driver, parts, routing, staging.place, self._watch(plans))
            report = report_of(plans, keys, totals)
            report = replace(
                report,
                warnings=[*warnings, *report.warnings],
                notes=[*driver.remarks.notes, *targets.notes, *report.notes],
                signature="|".join([report.signature, *self._signed(plans)]),
                settings=report.settings | dict(self.settings),
                inputs=self._paths,
                outputs=targets.paths,
                kept_files=targets.kept_files,
            )
            report = report if self.is_for_command else for_library(report)
            for name, make in _artifacts(self, plans, totals, report).items():
                if file := targets.artifacts.get(name):
                    write_whole(staging.place(file), file, make())
        # The files are those of a fresh build, so only the caller is told what was reused.
        return replace(report, notes=[*driver.cache_notes, *report.notes])

    def explain(self, place: str, workplace: Workplace) -> Explanation:
        """What becomes of one pair. Nothing is written, but a recipe's cache is read."""
        from corpusclean.run.explaining import Place, explain

        plans = self.plans()
        found = Place.parse(place, plans)
        stages = [stage for plan in plans for stage in plan.stages]
        selectors = [stage for stage in stages if isinstance(stage, Selector)]
        if not (self.vocabulary or selectors):
            plans = [plan for plan in plans if plan.source.name == found.corpus]
        elif not self.vocabulary and not any(own.looks_ahead for own in selectors):
            plans = plans[: [plan.source.name for plan in plans].index(found.corpus) + 1]
        sources = [plan.source for plan in plans]
        stem = (
            plan_targets(self._inputs(), self.output).stem if self._is_recipe else STANDARD_STREAM
        )
        cache = self._cache(stem)
        with workplace.driver(sources, stages, cache=cache, may_write=False) as driver:
            return explain(driver, plans, found, self._cleaned(driver, plans, None))

    def _cleaned(
        self, driver: Driver, plans: Sequence[Plan], vocabulary_file: tuple[str, str] | None
    ) -> Iterable[Part]:
        if not self.vocabulary:
            return driver.clean(plans)
        from corpusclean.run.vocabulary import VocabularyLearner

        where = vocabulary_file or (driver.scratch.new_path() + ".spm", "the new vocabulary")
        return driver.clean(
            plans, VocabularyLearner(self.vocabulary, plans, driver, self.output.seed, *where)
        )

    def _inputs(self) -> Inputs:
        corpora = {name: own.corpus for name, own in self.corpora.items()}
        readers = [reader for corpus in corpora.values() for reader in corpus.readers]
        return Inputs(corpora, common_languages(readers))

    @property
    def _is_recipe(self) -> bool:
        return None not in self.corpora

    @property
    def _paths(self) -> list[str]:
        return list(dict.fromkeys(p for own in self.corpora.values() for p in own.corpus.paths))

    def _staging(self, targets: Targets) -> Staging:
        owners = [self.model, *(stage for own in self.corpora.values() for stage in own.stages)]
        read = [*self._paths, *self.also_read, *(name for own in owners for name in own.files())]
        if self._is_recipe and (folder := os.path.dirname(targets.stem)):
            with writing(folder):
                os.makedirs(folder, exist_ok=True)
        staging = Staging(targets.paths, read, self.output.sync)
        if self.output.shards or self._is_recipe:  # a pattern may take in an old output
            check_outputs(targets.obsolete, read)
        is_read = set(map(os.path.realpath, read)).__contains__
        staging.obsolete = [
            path for path in targets.obsolete if not is_read(os.path.realpath(path))
        ]
        return staging

    def _cache(self, stem: str) -> str | None:
        by_default = self._is_recipe and stem != STANDARD_STREAM
        folder = self.output.cache or (f"{stem}.cache" if by_default else None)
        return None if self.output.no_cache else folder

    def _watch(self, plans: Sequence[Plan]) -> Watch:
        checked = [plan.source.name for plan in plans if may_be_out_of_step(plan.source.readers)]
        has_page = bool(self.output.html)
        return Watch(self.output.check or has_page, checked, has_page)

    def _signed(self, plans: Sequence[Plan]) -> Iterator[str]:
        yield from (signed("input", plan.source.options.settings()) for plan in plans)
        if self.vocabulary:
            yield signed("vocabulary", self.vocabulary.settings())
        if selecting := self.output.selecting():
            yield signed("output", selecting)


def _artifacts(
    job: Job, plans: Sequence[Plan], totals: Totals, report: Report
) -> dict[str, Callable[[], bytes]]:
    def page() -> bytes:
        from corpusclean.run.page import page_of

        return page_of(job, plans, totals, report)

    artifacts: dict[str, Callable[[], bytes]] = {}
    for step in reversed(plans[0].steps):
        artifacts |= step.stage.artifacts()
    return artifacts | {
        "html": page,
        "report": lambda: report.to_json().encode(errors="backslashreplace"),
    }


@contextmanager
def _explaining_unequal_lines(plans: Sequence[Plan]) -> Iterator[None]:
    try:
        yield
    except UnequalLines as error:
        readers = ((plan.source.name, own) for plan in plans for own in plan.source.readers)
        name, reader = next(found for found in readers if found[1].paths == error.paths)
        message = str(error)
        if len(reader.files) == 2 and error.counts[0] != error.counts[1]:
            from corpusclean.alignment.parting import where_they_part

            message += f"; {where_they_part(reader)}"
        raise InputError(f"corpus {name}: {for_recipe(message)}" if name else message) from error
