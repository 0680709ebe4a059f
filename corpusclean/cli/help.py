"""The layout of --help: the usual options, and on request all of them in groups."""

from typing import Any

import click

from corpusclean.cli.exits import errors_as_exits

INTRODUCTION = """\
Clean a parallel corpus for machine translation, and say why each pair was dropped.

Give two line-aligned files, or one that has both sides: TSV, CSV, JSON, Parquet, TMX and more.
Files may be compressed, and - is TSV on standard input. Where a limit can differ by side, write
SRC:TGT, as in --max-len 80:100.

\b
  corpusclean train.de train.en
  corpusclean --check train.de train.en
  corpusclean --preset web --exclude test.en --html report.html crawl.en crawl.de
  corpusclean --trainer marian --vocab vocab.spm --max-len 256 train.de train.en
  corpusclean --dedup --split dev=2000,test=2000 --shuffle -o set all.tsv.gz
  corpusclean --survey raw/ --src-lang en --tgt-lang es -o plan
  corpusclean --config plan.toml
"""

EXIT_STATUSES = """\b
Exit status:
  0 done   1 --check found something   2 wrong options
  3 unusable input or a failed write   4 nothing was kept
"""

_SHOWS_ALL = "corpusclean.shows_all"
_USUAL = {
    "Files": "--output --src-lang --tgt-lang --encoding --overwrite",
    "Cleaning": "--max-len --preset --without --dedup --exclude --realign",
    "For the trainer": "--trainer --vocab --split --shuffle",
    "Seeing what is dropped": "--check --html --explain",
    "Many or large corpora": "--survey --config --jobs",
}
_TITLES = {
    "Length": "Lengths",
    "Model": "What the model reads",
    "Text": "Fixing the text",
    "Noise": "Noise",
    "Selection": "Duplicates and selection",
    "Input": "Reading",
    "Output": "Writing",
    "Run": "Running",
}
# These are looked for under another heading than that of their class.
_MOVED = {
    **dict.fromkeys(["--score-col", "--seed"], "Selection"),
    **dict.fromkeys(["--cache", "--no-cache", "--sync"], "Run"),
}


class Option(click.Option):
    def __init__(
        self, heading: str, names: str, help: str, metavar: str | None = None, **settings: Any
    ) -> None:
        super().__init__(names.split(), help=help, metavar=metavar, **settings)
        self.heading = heading


class Command(click.Command):
    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[OPTIONS]", "(SRC TGT | FILE)"]

    def make_context(self, *arguments: Any, **settings: Any) -> click.Context:
        with errors_as_exits("corpusclean"):  # --help and --version are printed in here
            return super().make_context(*arguments, **settings)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = {
            max(option.opts, key=len): option
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
        }
        shows_all = ctx.meta.get(_SHOWS_ALL)
        groups = _by_title(options) if shows_all else {t: f.split() for t, f in _USUAL.items()}
        for title, flags in groups.items():
            records = (options[flag].get_help_record(ctx) for flag in flags)
            with formatter.section(title):
                formatter.write_dl(list(filter(None, records)), col_max=26)
        if not shows_all:
            formatter.write_paragraph()
            formatter.write_text(
                f"These are the usual options. --help-all shows all {len(options)}."
            )


def _by_title(options: dict[str, click.Option]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {title: [] for title in _TITLES.values()}
    for flag, option in options.items():
        heading = _MOVED.get(flag) or getattr(option, "heading", "Run")  # click's own have none
        groups[_TITLES[heading]].append(flag)
    return groups


def show_all_options(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        ctx.meta[_SHOWS_ALL] = True
        click.echo(ctx.get_help())
        ctx.exit()
