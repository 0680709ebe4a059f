"""The `corpusclean` command."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from corpusclean.cli.exits import Status, errors_as_exits, fail
from corpusclean.cli.options import Option, build_config, declared_options
from corpusclean.cli.summary import offenders, progress_bar, summary
from corpusclean.config.config import job_of
from corpusclean.report.report import Report
from corpusclean.report.visible import visible
from corpusclean.run.workplace import Workplace
from corpusclean.stages.presets import PRESETS
from corpusclean.text.scans import SCAN
from corpusclean.version import __version__

_PROGRAM = "corpusclean"
_HEADINGS = ("Length", "Model", "Text", "Noise", "Selection", "Input", "Output", "Run")

_HELP = """Clean a parallel corpus for machine translation, and say why each pair was dropped.

Give two line-aligned files, or one that has both sides: TSV, CSV, JSON Lines, Parquet or TMX.
Files may be compressed, and - is TSV on standard input. Where a limit can differ by side, write
SRC:TGT, as in --max-len 80:100.
"""

_EPILOG = """\b
Examples:
  corpusclean train.de train.en
  corpusclean --check train.de train.en
  corpusclean --trainer marian --tokenizer spm.model --max-len 256 a.de a.en
  corpusclean --preset web --exclude test.en --html report.html crawl.en crawl.de
  corpusclean --dedup -o all --shards 8 'part*.de.gz' 'part*.en.gz'
  zcat crawl.tsv.gz | corpusclean --src-col 3 --tgt-col 4 - | head

\b
Exit status:
  0 done   1 --check found something   2 wrong options
  3 unusable input or a failed write   4 nothing was kept
"""


class _GroupedCommand(click.Command):
    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[OPTIONS]", "(SRC TGT | FILE)"]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _HEADINGS}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                groups.setdefault(getattr(option, "heading", "Run"), []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)


def _own_options() -> Iterator[Option]:
    def option(heading: str, names: str, help: str, **settings: Any) -> Option:
        return Option(heading, *names.split(), help=help, **settings)

    presets, jobs = click.Choice(list(PRESETS)), click.INT
    stages: dict[str, Any] = {"metavar": "STAGES", "multiple": True}
    web = ", ".join(stage.name for stage in PRESETS["web"]())
    yield option("Noise", "--preset", f"Add a list of stages. For crawls: {web}.", type=presets)
    yield option("Noise", "--without", "Leave stages out, as in --without nfc,dedup.", **stages)
    yield option("Input", "--src-lang", "The source's language, if no name says.", metavar="CODE")
    yield option("Input", "--tgt-lang", "The target's language, likewise.", metavar="CODE")
    yield option("Run", "-j --jobs", "Workers. By default, one a core.", type=jobs, metavar="N")
    yield option("Run", "--cluster", "Run on a Dask scheduler, or 'local'.", metavar="ADDRESS")
    yield option("Run", "--config", "A TOML pipeline, which options override.", metavar="FILE")
    yield option("Run", "--print-config", "Print the pipeline as TOML, and stop.", is_flag=True)
    yield option("Run", "--allow-empty", "Keeping no pair is a success.", is_flag=True)
    yield option("Run", "-q --quiet", "Print only warnings and errors.", is_flag=True)


@click.command(
    cls=_GroupedCommand,
    params=[*_own_options(), *declared_options(), click.Argument(["files"], nargs=-1)],
    help=_HELP,
    epilog=_EPILOG,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message=f"%(prog)s %(version)s ({SCAN} scan)")
def command(files: tuple[str, ...], **values: Any) -> None:
    with errors_as_exits(_PROGRAM):
        config = build_config(values)
        if values["print_config"]:
            click.echo(config.to_toml().encode(errors="replace"), nl=False)
            return
        workplace = Workplace(values["jobs"], values["cluster"])
        job = replace(job_of(config, list(files)), is_for_command=True)
        with progress_bar(values["quiet"]) as progress:
            report = job.run(replace(workplace, progress=progress))
        _tell(report, config.output.check, values["quiet"])
        has_findings = report.rejected or report.changed or report.statistics["out_of_step"]
        if config.output.check and has_findings:
            sys.exit(Status.CHECK_FAILED)
        if not report.kept and not values["allow_empty"]:
            cause = next(
                (
                    f"{reason} took {n:,} of {report.read:,} pairs"
                    for reason, n in report.rejected.items()
                ),
                "the input is empty",
            )
            fail(_PROGRAM, f"nothing was kept: {cause}", Status.NOTHING_KEPT)


def _tell(report: Report, check: bool, quiet: bool) -> None:
    if not quiet:
        if check:
            click.echo(offenders(report).encode(errors="replace"), nl=False)
        click.echo(summary(report), err=True)
        for note in report.notes:
            click.echo(f"note: {visible(note)}", err=True)
    for warning in report.warnings:
        click.echo(f"warning: {visible(warning)}", err=True)
