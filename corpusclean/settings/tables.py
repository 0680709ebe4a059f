"""Settings as plain data. They are merged in this form, and only then checked and made objects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from corpusclean.errors import SettingsError, unknown_name
from corpusclean.formats.input import Input
from corpusclean.outputs.output import Output
from corpusclean.parameters import Parameters
from corpusclean.pipeline import Pipeline, as_stage
from corpusclean.settings.recipe import CorpusEntry
from corpusclean.stage import Stage
from corpusclean.stages.registry import kind_of
from corpusclean.tokens.model import Model
from corpusclean.tokens.training import Vocabulary

Table = Mapping[str, Any]
SECTIONS: dict[type[Parameters], str] = {
    Input: "input",
    Model: "model",
    Output: "output",
    Vocabulary: "vocabulary",
}


class StageTable(NamedTuple):
    maker: Any  # a stage's class, or a function of two strings
    arguments: Table
    is_implied: bool = False  # by a preset or the defaults
    place: str = ""  # in the file, for a message

    @classmethod
    def of(cls, stage: Stage) -> StageTable:
        return cls(type(stage), stage.settings(), stage.is_implied)

    @property
    def is_class(self) -> bool:
        return isinstance(self.maker, type) and issubclass(self.maker, Stage)

    @property
    def kind(self) -> Any:
        return kind_of(self.maker) if self.is_class else self.maker

    def built(self) -> Stage:
        arguments = dict(self.arguments)
        with within(self.place):
            if not isinstance(cache_key := arguments.pop("cache_key", None), str | None):
                raise SettingsError("cache_key must be text")
            if self.is_class:
                stage: Stage = self.maker.from_settings(arguments)
            else:
                stage = as_stage(_bound(self.maker, arguments))
        # Past the stage's own __setattr__, as a user's may be frozen.
        vars(stage).update(is_implied=self.is_implied, cache_key=cache_key or stage.cache_key)
        return stage


class CorpusTable(NamedTuple):
    keys: Table  # those that `CorpusEntry` takes as they are
    input: Table
    stages: Sequence[StageTable]


@dataclass(frozen=True)
class Settings:
    stages: Sequence[StageTable]
    sections: Mapping[type[Parameters], Table] = field(default_factory=dict)
    languages: Table = field(default_factory=dict)
    corpora: Sequence[CorpusTable] = ()
    path: str = ""  # of the file, for a message

    def built(self) -> tuple[Pipeline, Input, Output, list[CorpusEntry]]:
        with within(self.path):
            pipeline = Pipeline(
                [table.built() for table in self.stages],
                model=self._section(Model),
                vocabulary=self._section(Vocabulary) if Vocabulary in self.sections else None,
                **self.languages,
            )
            corpora = list(map(self._corpus, self.corpora))
            return pipeline, self._section(Input), self._section(Output), corpora

    def _section(self, kind: type[Parameters], table: Table | None = None) -> Any:
        with within(f"[{SECTIONS[kind]}]" if self.path else ""):
            return kind.from_settings(self.sections.get(kind, {}) if table is None else table)

    def _corpus(self, table: CorpusTable) -> CorpusEntry:
        with within(f"corpus {table.keys['name']}"):
            stages = [stage.built() for stage in table.stages]
            return CorpusEntry(input=self._section(Input, table.input), stages=stages, **table.keys)


@contextmanager
def within(place: str) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{place}: {error}" if place else str(error)) from error


def _bound(function: Any, arguments: Table) -> Any:
    import inspect

    try:
        signature = inspect.signature(function)
        signature.bind_partial("", "")
    except (TypeError, ValueError):
        name = getattr(function, "__name__", function)
        raise SettingsError(
            f"{name} is neither a stage's class nor a function of two strings"
        ) from None
    parameters = list(signature.parameters.values())[2:]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        for key in arguments.keys() - {parameter.name for parameter in parameters}:
            raise unknown_name("key", key, [parameter.name for parameter in parameters])
    return partial(function, **arguments) if arguments else function
