"""All the settings of a run."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from corpusclean.errors import SettingsError
from corpusclean.formats.input import Input
from corpusclean.inputs.paths import StrPath
from corpusclean.outputs.output import Output
from corpusclean.pipeline import Pipeline, job_for
from corpusclean.report.report import Report
from corpusclean.run.driver import Progress
from corpusclean.run.job import Job
from corpusclean.run.workplace import Workplace
from corpusclean.settings import printing, reading
from corpusclean.settings.recipe import CorpusEntry, recipe_job, sides_of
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
        config = cls(*reading.read(path))
        config._path = str(path)
        return config

    def to_toml(self) -> str:
        """Every setting, defaults too, so that the file still means the same if they change."""
        return to_toml(self._settings())

    def run(
        self,
        *files: StrPath,
        jobs: int | None = 1,
        cluster: Any = None,
        progress: Progress | None = None,
    ) -> Report:
        """Build a recipe, or else clean these files. The rest is as for `Pipeline.run`."""
        workplace = Workplace(jobs, cluster, progress)
        return job_of(self, list(map(str, files))).run(workplace)

    def _settings(self) -> dict[str, Any]:
        return printing.settings_of(self.pipeline, self.input, self.output, self.corpora)


def job_of(config: Config, files: list[str]) -> Job:
    if config.corpora and files:
        raise SettingsError(f"a recipe names its own files; for {files[0]}, add a [[corpus]] to it")
    if config.corpora:
        job = recipe_job(config.pipeline, config.corpora, config.input, config.output)
        # Where the work was kept has no bearing on the result.
        bearing = replace(config, output=replace(config.output, cache=None, no_cache=False))
        job = replace(job, settings=bearing._settings())
    else:
        job = job_for(config.pipeline, *sides_of(files, config.input), config.input, config.output)
    return replace(job, also_read=[config._path] if config._path else [])
