"""What the command says to a person."""

import sys
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from corpusclean.ledger import Finding
from corpusclean.report.explanation import facts_of
from corpusclean.report.rejections import Place, Rejection
from corpusclean.report.report import Report, duplicates_in
from corpusclean.report.visible import visible
from corpusclean.run.driver import Progress
from corpusclean.run.reporting import LARGE_SHARE

_SHOWN_CHARS = 100
_SHOWN_PATHS = 20
_SHOWN_ROWS = 30
_SHOWN_SHARING = 8  # corpora in the table of duplicates
_NO_FAULTS = ("duplicate", "not_best", "not_sampled")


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


def summary(report: Report, unit: str = "pair") -> str:
    tables = [
        *_outcomes("corpus", report.corpora),
        *_shared_duplicates(report.corpora),
        *_outcomes("languages", report.language_pairs),
        *_score_limits(report),
        *_mix(report.statistics.get("mix", {})),
    ]
    paths = [path for path in report.outputs if path != "-"]
    if len(paths) > _SHOWN_PATHS:
        paths[3:-10] = [f"{len(paths) - 13} more files"]
    lines = [*tables, *_counts(report, unit), *(f"wrote {path}" for path in paths)]
    return "\n".join(map(visible, lines))


def _counts(report: Report, unit: str) -> Iterator[str]:
    rows = [("kept", report.kept)]
    rows += [(f"  {name}", count) for name, count in report.statistics.get("splits", {}).items()]
    rows += [("rejected", report.read - report.kept)]
    rows += [(f"  {reason}", count) for reason, count in report.rejected.items()]
    if report.changed:
        rows += [("kept with a fix", report.changed)]
        rows += [(f"  {fixer}", count) for fixer, count in report.fixed.items()]
    label_width, count_width = max(len(label) for label, _ in rows), len(f"{report.read:,}")
    yield f"{'read':{label_width}}  {report.read:,} {unit}{'s' * (report.read != 1)}"
    for label, count in rows:
        yield f"{label:{label_width}}  {count:{count_width},}  {count / (report.read or 1):7.2%}"
    if report.written != report.kept:
        yield f"{'written':{label_width}}  {report.written:{count_width},} rows"


def _outcomes(heading: str, by_name: Mapping[str, Mapping[str, Any]]) -> list[str]:
    rows = []
    for name, counts in by_name.items():
        read, kept = counts["read"], counts["kept"]
        commonest = next((f"{reason} ({n:,})" for reason, n in counts["rejected"].items()), "")
        rows.append([name, f"{read:,}", f"{kept:,}", f"{kept / (read or 1):.1%}", commonest])
    return _table([heading, "read", "kept", "", "most lost to"], rows, numbers=3)


def _score_limits(report: Report) -> list[str]:
    """What the score has found out for itself."""
    rows = []
    for name, entries in (report.corpora or {"": {"statistics": report.statistics}}).items():
        score = entries["statistics"].get("score", {})
        for pair, found in (score.get("language_pairs") or {"": score}).items():
            if found.get("noise_share") is not None:
                label = f"{name} {pair}".strip() or "the corpus"
                rows.append([label, f"{found['limit']:.3g}", f"{found['noise_share']:.0%}"])
    return _table(["score", "limit", "noise"], rows, numbers=2)


def _mix(groups: Mapping[str, Mapping[str, Any]]) -> list[str]:
    rows = []
    for name, mix in groups.items():
        shares = f"{mix['share_before']:.1%}", f"{mix['repeats']:.2f}", f"{mix['share_after']:.1%}"
        rows.append([name, f"{mix['pairs']:,}", *shares])
    headings = ["training mix", "pairs", "share", "repeats", "share after"]
    return _table(headings, rows, numbers=4) if len(rows) > 1 else []


def _shared_duplicates(corpora: Mapping[str, Mapping[str, Any]]) -> list[str]:
    lost = {name: duplicates_in(corpus["statistics"]) for name, corpus in corpora.items()}
    totals = {name: sum(counts[name] for counts in lost.values()) for name in corpora}
    commonest = sorted(filter(totals.get, totals), key=lambda name: -totals[name])[:_SHOWN_SHARING]
    columns = [name for name in corpora if name in commonest]
    rows = [
        [name, *(f"{counts[other]:,}" if other in counts else "-" for other in columns)]
        for name, counts in lost.items()
        if counts
    ]
    return _table(["duplicates of", *columns], rows, numbers=len(columns))


def _table(headings: list[str], rows: list[list[str]], numbers: int) -> list[str]:
    """After the first column come so many of numbers. Without rows, there is no table."""
    lines = list(aligned([headings, *rows[:_SHOWN_ROWS]], range(1, numbers + 1)))
    if len(rows) > _SHOWN_ROWS:
        lines.append(f"and {len(rows) - _SHOWN_ROWS:,} more")
    return [*lines, ""] if rows else []


def aligned(rows: Sequence[Sequence[str]], numbers: Container[int]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        yield "  ".join(f"{c:{'>' if at in numbers else '<'}{w}}" for at, (c, w) in cells).rstrip()


def next_step(report: Report, has_page: bool) -> str | None:
    """The one thing to do now that helps most, if there is one."""
    lost = sum(n for reason, n in report.rejected.items() if reason not in _NO_FAULTS)
    if slips := report.statistics["out_of_step"]:
        cure = "add --realign"
        if corpus := slips[0].get("corpus"):
            cure += f", or give the corpus {corpus} input = {{ realign = true }}"
        return f"{cure}, to pair up the lines that are out of step"
    if not has_page and lost >= LARGE_SHARE / 2 * report.read > 0:
        place = "CORPUS:LINE" if report.corpora else "LINE"
        return f"add --html report.html to see what was dropped, or --explain {place} for one pair"
    return None


def offenders(report: Report, is_one_sided: bool) -> str:
    return "".join(f"{_offender(pair, is_one_sided)}\n" for pair in report.first_offenders)


def _offender(pair: Rejection, is_one_sided: bool) -> str:
    place = Place(pair.line, pair.file, pair.corpus)
    facts = facts_of(Finding(pair.reason, pair.side, pair.value, pair.limit, pair.detail))
    lines = [f"{place}: {pair.reason}" + (f" ({facts})" if facts else "")]
    for side, text in (("src", pair.src), ("tgt", pair.tgt))[: 2 - is_one_sided]:
        shown = text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "..."
        lines.append(f'  {side}: "{shown}"')
    return "\n".join(map(visible, lines))
