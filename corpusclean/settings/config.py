"""All the settings of a run."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, Self

from corpusclean.errors import SettingsError
from corpusclean.files.addresses import fetching_once, without_secrets
from corpusclean.formats.input import Input
from corpusclean.inputs.paths import StrPath
from corpusclean.outputs.output import Output
from corpusclean.pipeline import Pipeline, job_for
from corpusclean.report.report import Report
from corpusclean.run.driver import Progress
from corpusclean.run.execution import Execution
from corpusclean.run.job import Job
from corpusclean.run.storage.key import describe, public_settings, stage_settings
from corpusclean.settings import reading
from corpusclean.settings.merging import Options, merged
from corpusclean.settings.recipe import CorpusEntry, recipe_job, sides_of
from corpusclean.settings.tables import Settings
from corpusclean.stages.completion import complete, one_sided
from corpusclean.stages.registry import kind_of
from corpusclean.text.toml import to_toml


@dataclass
class Config:
    """A pipeline, how to read its input and what to write. With corpora, it is a recipe."""

    pipeline: Pipeline = field(default_factory=Pipeline)
    input: Input = field(default_factory=Input)
    output: Output = field(default_factory=Output)
    corpora: list[CorpusEntry] = field(default_factory=list)
    _path: str | None = field(default=None, init=False, repr=False, compare=False)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls._of(reading.read(os.fspath(path)))

    @classmethod
    def _of(cls, settings: Settings) -> Self:
        config = cls(*settings.built())
        config._path = settings.path or None
        return config

    def to_toml(self) -> str:
        """Every setting, defaults too, so that the file still means the same if they change."""
        return to_toml(self._settings())

    @fetching_once()
    def run(
        self,
        *files: StrPath,
        jobs: int | None = 1,
        cluster: Any = None,
        progress: Progress | None = None,
    ) -> Report:
        """Build a recipe, or else clean these files. The rest is as for `Pipeline.run`."""
        execution = Execution(jobs, cluster, progress)
        return job_of(self, list(map(str, files))).run(execution)

    def _settings(self) -> dict[str, Any]:
        pipeline = self.pipeline
        described = describe(
            pipeline.stages, pipeline.model, (pipeline.src_lang, pipeline.tgt_lang)
        )
        languages = {key: described.pop(key) for key in ("src_lang", "tgt_lang")}
        # To overwrite is asked for each time, or every rebuild would draw the held-out sets anew.
        output = replace(self.output, overwrite=False)
        optional = {
            "corpus": list(map(self._table_of, self.corpora)),
            "vocabulary": pipeline.vocabulary and pipeline.vocabulary.settings(),
            "output": (self.corpora or output != Output()) and output.settings(),
        }
        settings = {"format": 2, **languages, "input": public_settings(self.input), **described}
        return settings | {key: value for key, value in optional.items() if value}

    def _table_of(self, entry: CorpusEntry) -> dict[str, Any]:
        plain = "src_lang", "tgt_lang", "without", "weight", "train_only", "both_directions"
        return {
            "name": entry.name,
            "files": without_secrets(entry.files),
            **{key: getattr(entry, key) for key in plain},
            "input": public_settings(entry.input or self.input),
            "stage": list(map(stage_settings, entry.stages)),
        }


def config_of(path: str | None, options: Options) -> Config:
    """The defaults or a file, as the command's options change them."""
    config = Config._of(merged(reading.read(path), options))
    pipeline = config.pipeline
    for kind in options.stages_left_out:
        if kind in map(kind_of, complete(pipeline.stages, pipeline.model)):
            raise SettingsError(f"--without {kind.name}: the trainer or vocabulary needs the stage")
    if config.input.mono and config.input.score_col is None:
        pipeline.stages = one_sided(pipeline.stages)
    return config


def job_of(config: Config, files: list[str]) -> Job:
    if config.corpora and files:
        raise SettingsError(
            f"a recipe names its own files; for {without_secrets(files[0])}, add a [[corpus]] to it"
        )
    if config.corpora:
        job = recipe_job(config.pipeline, config.corpora, config.input, config.output)
        # How the work was kept and put in place has no bearing on the result.
        incidental: Any = {"cache": None, "no_cache": False, "sync": True}
        bearing = replace(config, output=replace(config.output, **incidental))
        job = replace(job, settings=bearing._settings())
    else:
        job = job_for(config.pipeline, *sides_of(files, config.input), config.input, config.output)
    return replace(job, also_read=[config._path] if config._path else [])
