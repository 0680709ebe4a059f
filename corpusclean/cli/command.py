"""The `corpusclean` command."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

import click

from corpusclean.cli.exits import Status, errors_as_exits, fail
from corpusclean.cli.help import EXIT_STATUSES, INTRODUCTION, Command, show_all_options
from corpusclean.cli.invocation import invocation_of
from corpusclean.cli.options import Option, build_config, declared_options
from corpusclean.cli.summary import next_step, offenders, progress_bar, summary
from corpusclean.files.addresses import fetching_once, shows_progress
from corpusclean.formats.input import Check
from corpusclean.report.report import Report
from corpusclean.report.visible import visible
from corpusclean.run.execution import Execution
from corpusclean.settings.config import Config, job_of
from corpusclean.stages.registry import PRESETS
from corpusclean.text.scans import SCAN
from corpusclean.version import __version__

_PROGRAM = "corpusclean"


def _own_options() -> Iterator[Option]:
    def option(heading: str, names: str, help: str, **settings: Any) -> Option:
        return Option(heading, *names.split(), help=help, **settings)

    presets, jobs = click.Choice(list(PRESETS)), click.INT
    stages: dict[str, Any] = {"metavar": "STAGES", "multiple": True}
    web = ", ".join(stage.name for stage in PRESETS["web"]())
    yield option("Noise", "--preset", f"Add a list of stages. For crawls: {web}.", type=presets)
    yield option(
        "Noise", "--without", "Leave out stages or checks, as in nfc,out_of_step.", **stages
    )
    yield option("Input", "--src-lang", "The source's language, if no name says.", metavar="CODE")
    yield option("Input", "--tgt-lang", "The target's language, likewise.", metavar="CODE")
    yield option("Run", "-j --jobs", "Workers. By default, one a core.", type=jobs, metavar="N")
    yield option(
        "Run",
        "--cluster",
        "Run on Dask: a scheduler's address, its .json file, or 'local'.",
        metavar="ADDRESS",
    )
    yield option(
        "Run", "--config", "A TOML pipeline or recipe, which options override.", metavar="FILE"
    )
    yield option(
        "Run", "--survey", "Judge the corpora in some folders, and write STEM.toml.", is_flag=True
    )
    yield option("Run", "--print-config", "Print the pipeline as TOML, and stop.", is_flag=True)
    yield option(
        "Run",
        "--explain",
        "Show what each stage makes of one pair, and write nothing.",
        metavar="[CORPUS:]LINE",
    )
    yield option("Run", "--allow-empty", "Keeping no pair is a success.", is_flag=True)
    yield option("Run", "-q --quiet", "Print only warnings and errors.", is_flag=True)
    eager: dict[str, Any] = {"is_flag": True, "is_eager": True, "expose_value": False}
    yield option("Run", "--help-all", "Show every option.", callback=show_all_options, **eager)


@click.command(
    cls=Command,
    params=[*_own_options(), *declared_options(), click.Argument(["files"], nargs=-1)],
    help=INTRODUCTION,
    epilog=EXIT_STATUSES,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message=f"%(prog)s %(version)s ({SCAN} scan)")
def command(files: tuple[str, ...], **values: Any) -> None:
    with errors_as_exits(_PROGRAM), fetching_once():
        shows_progress.set(not values["quiet"])
        if values["survey"]:
            from corpusclean.cli.survey import run_survey

            run_survey(click.get_current_context())
            return
        config = build_config(values)
        if values["print_config"]:
            click.echo(config.to_toml().encode(errors="replace"), nl=False)
            return
        execution = Execution(values["jobs"], values["cluster"])
        invocation = invocation_of(click.get_current_context())
        job = replace(job_of(config, list(files)), invocation=invocation)
        if values["explain"] is not None:
            click.echo(str(job.explain(values["explain"], execution)).encode(errors="replace"))
            return
        with progress_bar(values["quiet"]) as progress:
            report = job.run(replace(execution, progress=progress))
        _tell(report, config, values["quiet"])
        if config.output.check and (report.rejected or report.changed):
            sys.exit(Status.CHECK_FAILED)
        if not report.kept and not values["allow_empty"]:
            cause = "the input is empty"
            for reason, count in list(report.rejected.items())[:1]:
                cause = f"{reason} took {count:,} of {report.read:,} pairs"
                cause += f"; --without {reason} keeps them" * (reason in get_args(Check))
            fail(_PROGRAM, f"nothing was kept: {cause}", Status.NOTHING_KEPT)


def _tell(report: Report, config: Config, quiet: bool) -> None:
    lines = [f"warning: {warning}" for warning in report.warnings]
    if not quiet:
        if config.output.check:
            click.echo(offenders(report, config.input.mono).encode(errors="replace"), nl=False)
        click.echo(summary(report, "line" if config.input.mono else "pair"), err=True)
        lines[:0] = [f"note: {note}" for note in report.notes]
        if step := next_step(report, has_page=bool(config.output.html)):
            lines.append(f"next: {step}")
    for line in lines:
        click.echo(visible(line), err=True)
