"""Compare our jobs with Moses' clean-corpus-n.perl and an earlier release, and see how they scale.

The script is slow, so it runs once on each corpus. Our jobs do not sync unless a line says so.
"""

import filecmp
import gzip
import os
import shutil
import tempfile
from pathlib import Path

from measuring import (
    CORPUSCLEAN,
    SPEED_COPIES,
    Cost,
    argument_parser,
    made_distinct,
    measure,
    median_costs,
    write_copies,
    write_mix,
)

NTREX_COPIES = 250
CLEAN_CORPUS_N = CORPUSCLEAN.with_name("clean-corpus-n")
PYTHON = CORPUSCLEAN.with_name("python")
SAMPLE = Path(__file__).parents[1] / "data" / "sample"
SPEED, DISTINCT = ("speed.de", "speed.en"), ("distinct.de", "distinct.en")
# Runs the command, and then writes how much CPU the driver's own process took.
DRIVER_ALONE = """
import atexit, time
atexit.register(lambda: open("driver.cpu", "w").write(str(time.process_time())))
from corpusclean.cli import main
main()
"""
BARE_PARQUET_COPY = """
import pyarrow.parquet as pq
file = pq.ParquetFile("speed.parquet")
with pq.ParquetWriter("copy.parquet", file.schema_arrow) as copy:
    for batch in file.iter_batches(use_threads=False):
        copy.write_batch(batch)
"""


class Bench:
    def __init__(self, script: Path, folder: Path, runs: int) -> None:
        self.script, self.folder, self.runs = script, folder, runs

    def costs(self, *commands: list[object]) -> list[Cost]:
        return median_costs(list(commands), self.folder, self.runs, self.remove_outputs)

    def remove_outputs(self) -> None:
        for path in self.folder.glob("out.*"):
            path.unlink()

    def against_moses(self, stem: str, language: str, jobs: dict[str, list[object]]) -> None:
        moses = measure(["perl", self.script, stem, language, "en", "moses", 1, 80], self.folder)
        for name, cost in zip(jobs, self.costs(*jobs.values()), strict=True):
            say(
                name,
                f"{cost.cpu:5.2f} CPU s, {cost.peak_mb:4.0f} MB;"
                f" Moses {moses.cpu:5.1f} CPU s, {moses.cpu / cost.cpu:4.1f} times as much",
            )

    def against(self, name: str, ours: list[object], peer_name: str, peer: list[object]) -> None:
        cost, other = self.costs(ours, peer)
        say(
            name,
            f"{cost.cpu:5.2f} CPU s, {cost.peak_mb:4.0f} MB;"
            f" {cost.cpu / other.cpu:.2f} times {peer_name}",
        )

    def two_workers(self, name: str, *arguments: object) -> None:
        one, two = self.costs(job(*arguments), job(*arguments, jobs=2))
        self.remove_outputs()
        whole = measure([PYTHON, "-c", DRIVER_ALONE, *job(*arguments, jobs=2)[1:]], self.folder)
        share = float((self.folder / "driver.cpu").read_text()) / whole.cpu
        say(
            name,
            f"wall {one.wall:.2f} s with -j 1 and {two.wall:.2f} s with -j 2,"
            f" {two.wall / one.wall:.2f} of it; {share:.0%} of the CPU work is the driver's;"
            f" {two.peak_mb:.0f} MB a process",
        )


def say(name: str, figures: str) -> None:
    print(f"{name:36} {figures}", flush=True)


def options(*arguments: object, jobs: int = 1) -> list[object]:
    return ["--max-len", 80, f"-j{jobs}", "-o", "out", *arguments]


def job(*arguments: object, jobs: int = 1) -> list[object]:
    return [CORPUSCLEAN, "--no-sync", *options(*arguments, jobs=jobs)]


def start_up(bench: Bench) -> None:
    imports = ["env", "OPENBLAS_NUM_THREADS=1", PYTHON, "-c", "import numpy, click"]
    sample = job(SAMPLE / "train.de", SAMPLE / "train.en")
    bench.against("Start-up", sample, "importing NumPy and click", imports)


def one_core(bench: Bench, data: Path, formats: bool) -> None:
    folder = bench.folder
    write_mix(data, folder / "speed", SPEED_COPIES)
    jobs = {
        "Default": job(*SPEED),
        "Default, without the compiled scan": ["env", "CORPUSCLEAN_PURE_PYTHON=1", *job(*SPEED)],
        "--dedup": job(*SPEED, "--dedup"),
        "clean-corpus-n": [CLEAN_CORPUS_N, "speed", "de", "en", "n", 1, 80],
    }
    for kind in ("tsv", "jsonl", "csv", "tmx", "parquet") if formats else ():
        measure([CORPUSCLEAN, "--without", "ratio", *SPEED, "-o", f"as-{kind}.{kind}"], folder)
        (folder / f"as-{kind}.{kind}").rename(folder / f"speed.{kind}")
        jobs[f"{kind.upper()} in and out"] = job(f"speed.{kind}")
    parquet = jobs.pop("PARQUET in and out", None)
    bench.against_moses("speed", "de", jobs)
    same = all(filecmp.cmp(folder / f"moses.{s}", folder / f"n.{s}", False) for s in ("de", "en"))
    print(f"clean-corpus-n wrote {'the same' if same else 'OTHER'} bytes as the script")
    if parquet:
        bare = [PYTHON, "-c", BARE_PARQUET_COPY]
        bench.against("Parquet in and out", parquet, "a bare pyarrow copy", bare)
    for name, language in ("Russian", "ru"), ("Chinese", "zh"):
        for side in language, "en":
            write_copies(data / "ntrex" / f"ntrex.{side}.gz", folder / f"news.{side}", NTREX_COPIES)
        bench.against_moses("news", language, {name: job(f"news.{language}", "news.en")})


def against_earlier(bench: Bench, data: Path, earlier: Path) -> None:
    """`earlier` is a release that syncs only with --sync."""
    write_mix(data, bench.folder / "speed", SPEED_COPIES)
    write_mix(data, bench.folder / "distinct", SPEED_COPIES, made_distinct)
    training_set = *DISTINCT, "--dedup", "--split", "dev=2000,test=2000", "--shuffle"
    for name, arguments in ("Default", SPEED), ("--dedup --split --shuffle", training_set):
        bench.against(name, job(*arguments), "the earlier release", [earlier, *options(*arguments)])
    ours, synced, theirs, theirs_synced = bench.costs(
        job(*SPEED),
        [CORPUSCLEAN, *options(*SPEED)],
        [earlier, *options(*SPEED)],
        [earlier, *options(*SPEED, "--sync")],
    )
    added, before = synced.wall - ours.wall, theirs_synced.wall - theirs.wall
    say(
        "Syncing",
        f"adds {added:.2f} s to {ours.wall:.2f} s of wall time, and in the earlier release"
        f" {before:.2f} s to {theirs.wall:.2f} s: {added / before:.2f} times as much",
    )


def scaling(bench: Bench, data: Path) -> None:
    folder, files = bench.folder, ["large.de", "large.en"]
    write_mix(data, folder / "large", 5 * SPEED_COPIES)
    bench.against_moses("large", "de", {"Default, 5 million pairs": job(*files)})
    bench.two_workers("5 million pairs", *files)
    bench.two_workers("The same with --dedup", *files, "--dedup")
    write_mix(data, folder / "large", 2 * SPEED_COPIES)
    for name in files:
        with (
            (folder / name).open("rb") as text,
            gzip.open(folder / f"{name}.gz", "wb", 6) as packed,
        ):
            shutil.copyfileobj(text, packed)
    bench.two_workers("2 million pairs, gzipped in and out", "large.de.gz", "large.en.gz")


def main() -> None:
    parts = ["start-up", "one-core", "formats", "earlier", "scaling"]
    parser = argument_parser(__doc__)
    parser.add_argument("script", type=Path, help="the path of clean-corpus-n.perl")
    parser.add_argument("--earlier", type=Path, help="the command of release 1.1.0")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is taken")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        # An installed package has its bytecode, so a checkout must not compile itself in each run.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", f"{name}/bytecode")
        bench = Bench(arguments.script.absolute(), Path(name), arguments.runs)
        if "start-up" in arguments.only:
            start_up(Bench(bench.script, bench.folder, 5 * bench.runs))
        if {"one-core", "formats"} & set(arguments.only):
            one_core(bench, arguments.data, "formats" in arguments.only)
        if "earlier" in arguments.only and arguments.earlier:
            against_earlier(bench, arguments.data, arguments.earlier.absolute())
        if "scaling" in arguments.only:
            scaling(bench, arguments.data)


if __name__ == "__main__":
    main()
