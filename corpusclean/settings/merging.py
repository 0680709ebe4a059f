"""Lays the command's options over the defaults or a configuration: first the preset, then the rest.

One rule says how an option meets a corpus's own stage. The option adds its stage to the recipe, and
sets its parameter in every stage of that kind. If that leaves a corpus's stage with nothing of its
own, it is the recipe's stage, and runs once.
"""

import math
import typing
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from corpusclean.errors import SettingsError
from corpusclean.formats.input import Check, Input
from corpusclean.outputs.output import Output
from corpusclean.parameters import Parameters
from corpusclean.settings.tables import SECTIONS, CorpusTable, Settings, StageTable, Table
from corpusclean.stage import Selector, Stage
from corpusclean.stages.filters.score import Score
from corpusclean.stages.registry import STAGES, insert_in_order, preset, stage_named
from corpusclean.stages.selectors.dedup import Dedup


class Options(NamedTuple):
    values: Mapping[type[Parameters], Table]
    """By class, the parameters that are set. A stage that is just switched on has none."""
    languages: Table
    preset: str | None = None
    without: Sequence[str] = ()

    @property
    def stages_left_out(self) -> list[type[Stage]]:
        return [stage_named(name) for name in self.without if name not in typing.get_args(Check)]

    def over(self, kind: Any, table: Table) -> Table:
        """An option replaces a setting, but a repeatable one adds to its list."""
        changes = dict(self.values.get(kind, {}))
        if kind is Input:
            changes["without"] = tuple(n for n in self.without if n in typing.get_args(Check))
        for name, value in changes.items():
            if kind.parameter(name).is_repeatable:
                listed = table.get(name, ())
                listed = listed if isinstance(listed, list | tuple) else [listed]
                changes[name] = [*listed, *(item for item in value if item not in listed)]
        return {**table, **changes}

    def over_stages(self, stages: Sequence[StageTable]) -> Iterator[StageTable]:
        for table in stages:
            if table.kind not in self.stages_left_out:
                # A cap on translations comes on top of a preset's removal of copies.
                if table.kind is Dedup and table.is_implied and "max" in self.values.get(Dedup, ()):
                    yield table
                is_implied = table.is_implied and table.kind not in self.values
                arguments = self.over(table.kind, table.arguments)
                yield table._replace(arguments=arguments, is_implied=is_implied)


def merged(base: Settings, options: Options) -> Settings:
    for kind in filter(options.values.get, options.stages_left_out):
        raise SettingsError(f"--without {kind.name} leaves out a stage that an option sets")
    present = [kind for kind in SECTIONS if kind in (Input, *base.sections, *options.values)]
    sections = {kind: options.over(kind, base.sections.get(kind, {})) for kind in present}
    stages = list(base.stages)
    for table in with_preset(stages, options.preset):
        insert_in_order(stages, table, lambda table: table.kind)
    stages = list(options.over_stages(stages))
    corpora = [
        corpus._replace(
            input=options.over(Input, corpus.input), stages=list(options.over_stages(corpus.stages))
        )
        for corpus in base.corpora
    ]
    settings = Settings(
        stages, sections, {**base.languages, **options.languages}, corpora, base.path
    )
    for table in list(_added(settings, options)):
        insert_in_order(stages, table, lambda table: table.kind)
    return replace(settings, corpora=[_less_common(corpus, stages, options) for corpus in corpora])


def with_preset(stages: Sequence[StageTable], name: str | None) -> list[StageTable]:
    """What a preset adds. The stages that are listed keep their settings."""
    added = map(StageTable.of, preset(name) if name else ())
    return [table for table in added if table.kind not in [listed.kind for listed in stages]]


def _added(settings: Settings, options: Options) -> Iterator[StageTable]:
    present = [*(table.kind for table in settings.stages), *options.stages_left_out]
    for kind in [kind for kind in STAGES if kind not in present]:
        arguments = options.values.get(kind)
        if kind is Score and "min_score" not in (arguments or {}):
            arguments = _score_without_limit(settings, options)
        if arguments is not None:
            yield StageTable(kind, arguments)


def _less_common(
    corpus: CorpusTable, common: Sequence[StageTable], options: Options
) -> CorpusTable:
    """The corpus without the stages that the options have made equal to the recipe's."""

    def is_the_recipes(table: StageTable) -> bool:
        if table.kind not in options.values or table.kind.name in corpus.keys.get("without", ()):
            return False
        return any(other.kind is table.kind and other.built() == table.built() for other in common)

    return corpus._replace(stages=[table for table in corpus.stages if not is_the_recipes(table)])


def _score_without_limit(settings: Settings, options: Options) -> Table | None:
    """To see, save or rank by the scores is not to reject by them."""
    arguments, output = options.values.get(Score), settings.sections.get(Output, {})
    asked = [StageTable(kind, values) for kind, values in options.values.items()]
    tables = [table for table in (*settings.stages, *asked) if table.is_class]
    selectors = (table.built() for table in tables if issubclass(table.maker, Selector))
    is_ranked = any(isinstance(stage, Selector) and stage.needs_score for stage in selectors)
    if output.get("scores") or output.get("score_model") or (arguments and is_ranked):
        inputs = settings.sections[Input], *(corpus.input for corpus in settings.corpora)
        is_learned = not any("score_col" in table for table in inputs)
        return {**(arguments or {}), "min_score": 0 if is_learned else -math.inf}
    is_listed = any(table.kind is Score for corpus in settings.corpora for table in corpus.stages)
    if arguments and not is_listed and not settings.sections[Input].get("realign"):
        raise SettingsError("the score's options need --min-score, --preset or --scores")
    return {**arguments, "min_score": 0} if arguments and not is_listed else None
