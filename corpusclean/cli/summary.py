"""What the command says to a person."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report
from corpusclean.report.visible import visible
from corpusclean.run.driver import Progress

_SHOWN_CHARS = 100
_SHOWN_PATHS = 8


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Progress | None]:
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would be running when the workers fork
    with tqdm(unit=" pairs", unit_scale=True, leave=False, dynamic_ncols=True) as bar:

        def show(done: int, total: int | None) -> Any:
            bar.total = total and max(total, done)
            return bar.update(done - bar.n)

        yield show


def summary(report: Report) -> str:
    rows = [("kept", report.kept), ("rejected", report.read - report.kept)]
    rows += [(f"  {reason}", count) for reason, count in report.rejected.items()]
    if report.changed:
        rows += [("kept with a fix", report.changed)]
        rows += [(f"  {fixer}", count) for fixer, count in report.fixed.items()]
    label_width, count_width = max(len(label) for label, _ in rows), len(f"{report.read:,}")
    lines = [f"{'read':{label_width}}  {report.read:,} pairs"]
    lines += [
        f"{label:{label_width}}  {count:{count_width},}  {count / (report.read or 1):7.2%}"
        for label, count in rows
    ]
    paths = [path for path in report.outputs if path != "-"]
    if len(paths) > _SHOWN_PATHS:
        paths[3:-3] = [f"{len(paths) - 6} more files"]
    lines += [f"wrote {path}" for path in paths]
    return "\n".join(map(visible, lines))


def offenders(report: Report) -> str:
    return "".join(f"{_offender(pair)}\n" for pair in report.first_offenders)


def _offender(pair: Rejection) -> str:
    heading = f"{pair.file + ', ' if pair.file else ''}line {pair.line}: {pair.reason}"
    facts: list[str] = [pair.side] if pair.side != "both" else []
    if pair.value is not None:
        facts.append(
            f"{pair.value:.7g}" + ("" if pair.limit is None else f", limit {pair.limit:.7g}")
        )
    facts += [f"{name} {value}" for name, value in (pair.detail or {}).items()]
    lines = [heading + (f" ({'; '.join(facts)})" if facts else "")]
    for side, text in (("src", pair.src), ("tgt", pair.tgt)):
        shown = text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "..."
        lines.append(f'  {side}: "{shown}"')
    return "\n".join(map(visible, lines))
