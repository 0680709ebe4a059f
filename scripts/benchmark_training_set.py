"""Measure dedup, split, shuffle and keep-best on distinct pairs, and the rebuild of a recipe."""

import gzip
import json
import tempfile
from pathlib import Path

from measuring import CORPUSCLEAN, SPEED_COPIES, argument_parser, measure, median_costs

CORPORA = 5
SPLIT = ["--split", "dev=2000,test=2000"]
SCORES = ["--side-file", "set.score", "--score-col", "set.score"]
ALL_THREE = "dedup, split and shuffle"
JOBS = {
    "default": [],
    ALL_THREE: ["--dedup", *SPLIT, "--shuffle"],
    "dedup": ["--dedup"],
    "split": SPLIT,
    "shuffle": ["--shuffle"],
    "a column of scores": SCORES,
    "the same with keep-best": [*SCORES, "--keep-best", "50%"],
}


def write_distinct(data: Path, stem: Path, copies: int, part: int | None = None) -> int:
    """The mix, with a number after each line. With `part`, only that fifth of its lines."""
    for language in "de", "en":
        with stem.with_suffix(f".{language}").open("wb") as file:
            count = 0
            for _ in range(copies):
                with gzip.open(data / "mix" / f"mix.{language}.gz") as lines:
                    for number, line in enumerate(lines):
                        if part in (None, number % CORPORA):
                            count += 1
                            file.write(b"%s %d\n" % (line.rstrip(b"\r\n"), count))
    return count


def selectors(data: Path, folder: Path, millions: int, runs: int, earlier: Path | None) -> None:
    pairs = write_distinct(data, folder / "set", millions * SPEED_COPIES)
    with (folder / "set.score").open("w") as file:
        file.writelines(f"{number * 0.618034 % 1:.6f}\n" for number in range(pairs))
    job = ["-j1", "set.de", "set.en", "-o", "out"]
    commands = [[CORPUSCLEAN, *job, "--no-sync", *options] for options in JOBS.values()]
    commands += [[earlier, *job, *JOBS[ALL_THREE]]] if earlier else []

    def remove_outputs() -> None:  # or the held-out sets would be kept, and not drawn
        for path in folder.glob("out.*"):
            path.unlink()

    costs = median_costs(commands, folder, runs, remove_outputs)
    print(f"{pairs:,} distinct pairs")
    for name, cost in zip(JOBS, costs, strict=False):
        more = (cost.peak_mb - costs[0].peak_mb) * 2**20 / pairs
        print(
            f"  {name:26} {cost.cpu:6.2f} CPU s, {cost.cpu / costs[0].cpu:4.1f} times the default;"
            f" {cost.peak_mb:4.0f} MB, {more:5.1f} bytes more for each pair",
            flush=True,
        )
    if earlier:
        share = costs[list(JOBS).index(ALL_THREE)].cpu / costs[-1].cpu
        print(f"  {ALL_THREE}: {share:.2f} of the earlier release's {costs[-1].cpu:.2f} CPU s")


def rebuild(data: Path, folder: Path) -> None:
    recipe = '[output]\nstem = "built"\nshuffle = true\nsplit = { dev = 1000, test = 1000 }\n'
    for part in range(CORPORA):
        write_distinct(data, folder / f"part{part}", 2, part)
        recipe += f'[[corpus]]\nname = "c{part}"\nfiles = ["part{part}.de", "part{part}.en"]\n'
    (folder / "build.toml").write_text(recipe)
    command = [CORPUSCLEAN, "-j1", "--no-sync", "--config", "build.toml", "--preset", "web"]
    first = measure(command, folder)
    for language, line in ("de", "Noch ein Satz.\n"), ("en", "One more sentence.\n"):
        with (folder / f"part0.{language}").open("a") as file:
            file.write(line)
    second = measure(command, folder)
    report = json.loads((folder / "built.report.json").read_bytes())
    print(
        f"A recipe of {CORPORA} corpora and {report['read']:,} pairs: {first.cpu:.1f} CPU s; after"
        f" one changed, {second.cpu:.1f} CPU s, or {second.cpu / first.cpu:.0%}"
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--millions", type=int, nargs="*", default=[1, 10], help="of pairs")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is taken")
    parser.add_argument("--earlier", type=Path, help="the command of another release")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for millions in arguments.millions:
            selectors(arguments.data, Path(name), millions, arguments.runs, arguments.earlier)
        rebuild(arguments.data, Path(name))


if __name__ == "__main__":
    main()
