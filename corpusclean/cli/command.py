"""The `corpusclean` command."""

import sys
from dataclasses import replace
from typing import Any, get_args

import click

from corpusclean.cli.exits import Status, errors_as_exits, fail
from corpusclean.cli.help import EXIT_STATUSES, INTRODUCTION, Command
from corpusclean.cli.options import all_options, build_config, invocation_of
from corpusclean.cli.summary import next_step, offenders, progress_bar, summary
from corpusclean.files.addresses import fetching_once, shows_progress
from corpusclean.formats.input import Check
from corpusclean.report.report import Report
from corpusclean.report.visible import visible
from corpusclean.run.execution import Execution
from corpusclean.settings.config import Config, job_of
from corpusclean.text.scans import SCAN
from corpusclean.version import __version__

_PROGRAM = "corpusclean"


@click.command(
    cls=Command,
    params=[*all_options(), click.Argument(["files"], nargs=-1)],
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
            from corpusclean.explaining import explain_place

            explanation = explain_place(job, values["explain"], execution)
            click.echo(str(explanation).encode(errors="replace"))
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
