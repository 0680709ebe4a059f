"""How options change a configuration: first the preset, then the other options."""

import copy
import math
import typing
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from corpusclean.errors import SettingsError
from corpusclean.formats.input import Check, Input
from corpusclean.outputs.output import Output
from corpusclean.parameters import Parameters
from corpusclean.pipeline import Pipeline
from corpusclean.settings.config import Config
from corpusclean.stage import Selector, Stage
from corpusclean.stages.completion import complete, one_sided
from corpusclean.stages.filters.score import Score
from corpusclean.stages.presets import preset
from corpusclean.stages.registry import STAGES, insert_in_order, kind_of, stage_named
from corpusclean.stages.selectors.dedup import Dedup
from corpusclean.stages.selectors.keep_best import KeepBest
from corpusclean.tokens.training import Vocabulary

P = TypeVar("P", bound=Parameters)


@dataclass(frozen=True)
class Overrides:
    settings: Mapping[type[Parameters], Mapping[str, Any]] = field(default_factory=dict)
    """By class, the parameters that are set. A stage that is just switched on has none."""
    preset: str | None = None
    without: Sequence[str] = ()
    src_lang: str | None = None
    tgt_lang: str | None = None

    def applied_to(self, base: Config) -> Config:
        config, pipeline = copy.copy(base), base.pipeline
        config.input, config.output = self._input(base.input), self._set(base.output)
        # A corpus's own share would be cut again by the one for all.
        replaced = (KeepBest,) if KeepBest in self.settings else ()
        config.corpora = [
            replace(
                entry,
                input=entry.input and self._input(entry.input),
                stages=[self._set(s) for s in self._kept(entry.stages) if type(s) not in replaced],
            )
            for entry in base.corpora
        ]
        stages = list(pipeline.stages)
        for stage in preset(self.preset) if self.preset else ():
            if kind_of(stage) not in map(kind_of, stages):
                insert_in_order(stages, stage)
        # A cap on translations comes on top of a preset's removal of copies.
        is_capped = self.settings.get(Dedup, {}).get("max", 1) > 1
        listed, stages = stages, []
        for stage in listed:
            if is_capped and isinstance(stage, Dedup) and stage.is_implied:
                stages.append(stage)
            stages.append(self._set(stage))
        for stage in self._added(stages, config):
            insert_in_order(stages, stage)
        stages, model = self._kept(stages), self._set(pipeline.model)
        for kind in self._left_out:
            if self.settings.get(kind):
                raise SettingsError(f"--without {kind.name} leaves out a stage that an option sets")
            if kind in map(kind_of, complete(stages, model)):
                raise SettingsError(
                    f"--without {kind.name}: the trainer or vocabulary needs the stage"
                )
        vocabulary = pipeline.vocabulary and self._set(pipeline.vocabulary)
        if not vocabulary and Vocabulary in self.settings:
            vocabulary = Vocabulary.from_settings(self.settings[Vocabulary])
        config.pipeline = Pipeline(
            one_sided(stages) if config.input.mono and config.input.score_col is None else stages,
            model=model,
            src_lang=self.src_lang or pipeline.src_lang,
            tgt_lang=self.tgt_lang or pipeline.tgt_lang,
            vocabulary=vocabulary,
        )
        return config

    @property
    def _left_out(self) -> list[type[Stage]]:
        return [stage_named(name) for name in self.without if name not in typing.get_args(Check)]

    def _input(self, input: Input) -> Input:
        checks = [name for name in self.without if name in typing.get_args(Check)]
        return replace(self._set(input), without=(*input.without, *checks))  # type: ignore[arg-type]

    def _kept(self, stages: Sequence[Stage]) -> list[Stage]:
        left_out = self._left_out
        return [stage for stage in stages if kind_of(stage) not in left_out]

    def _set(self, owner: P) -> P:
        """An option replaces a setting, but a repeatable one adds to its list."""
        kind = kind_of(owner) if isinstance(owner, Stage) else type(owner)
        changes = dict(self.settings.get(kind, {}))
        for parameter in owner.parameters():
            if parameter.name in changes and typing.get_args(parameter.type)[-1:] == (Ellipsis,):
                items = getattr(owner, parameter.name) + changes[parameter.name]
                changes[parameter.name] = tuple(dict.fromkeys(items))
        return replace(owner, **changes) if changes else owner  # type: ignore[type-var]

    def _added(self, present: list[Stage], config: Config) -> Iterator[Stage]:
        for kind in [kind for kind in STAGES if kind not in map(kind_of, present)]:
            settings = self.settings.get(kind)
            if kind is Score and "min_score" not in (settings or {}):
                settings = self._score_without_limit(present, config)
            if settings is not None:
                yield kind.from_settings(settings)

    def _score_without_limit(self, present: list[Stage], config: Config) -> dict[str, Any] | None:
        """To see, save or rank by the scores is not to reject by them."""
        settings = self.settings.get(Score)
        inputs: list[Input] = [config.input, *(e.input for e in config.corpora if e.input)]
        output: Output = config.output
        asked = (k.from_settings(s) for k, s in self.settings.items() if issubclass(k, Selector))
        is_ranked = any(isinstance(own, Selector) and own.needs_score for own in (*present, *asked))
        if output.scores or output.score_model or (settings and is_ranked):
            is_learned = all(own.score_col is None for own in inputs)
            return {**(settings or {}), "min_score": 0 if is_learned else -math.inf}
        if settings and not any(isinstance(s, Score) for e in config.corpora for s in e.stages):
            raise SettingsError("the score's options need --min-score, --preset or --scores")
        return None
