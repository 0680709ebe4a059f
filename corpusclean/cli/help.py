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
_USUAL = "The usual options"
_MOVED = {
    _USUAL: "--output --src-lang --tgt-lang --max-len --trainer --vocab --preset --without --dedup "
    "--exclude --split --shuffle --realign --html --check --explain --survey --config --overwrite "
    "--jobs --help --help-all",
    "Selection": "--score-col --seed --broken-documents",
    "Run": "--cache --no-cache --sync",
}
_TITLES = {
    _USUAL: _USUAL,
    "Length": "Lengths",
    "Model": "What the model reads",
    "Text": "Fixing the text",
    "Noise": "Noise",
    "Selection": "Duplicates and selection",
    "Input": "Reading",
    "Output": "Writing",
    "Run": "Running",
}


class Command(click.Command):
    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[OPTIONS]", "(SRC TGT | FILE)"]

    def make_context(self, *arguments: Any, **settings: Any) -> click.Context:
        with errors_as_exits("corpusclean"):  # --help and --version are printed in here
            return super().make_context(*arguments, **settings)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[int, tuple[str, str]]]] = {heading: [] for heading in _TITLES}
        moved = {
            flag: (heading, at)
            for heading, flags in _MOVED.items()
            for at, flag in enumerate(flags.split(), 1)
        }
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                own = getattr(option, "heading", "Run"), 0
                heading, at = moved.get(max(option.opts, key=len), own)
                groups[heading].append((at, record))
        if not ctx.meta.get(_SHOWS_ALL):
            groups = {_USUAL: groups[_USUAL]}
        for heading, records in groups.items():
            with formatter.section(_TITLES[heading]):
                records.sort(key=lambda record: record[0])
                formatter.write_dl([record for _, record in records], col_max=26)


def show_all_options(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        ctx.meta[_SHOWS_ALL] = True
        click.echo(ctx.get_help())
        ctx.exit()
