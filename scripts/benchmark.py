"""Compare our jobs with Moses' clean-corpus-n.perl on the same pairs, and see how they scale."""

import filecmp
import gzip
import shutil
import tempfile
from pathlib import Path

from measuring import (
    CORPUSCLEAN,
    SPEED_COPIES,
    Cost,
    argument_parser,
    measure,
    median_costs,
    write_copies,
    write_mix,
)

NTREX_COPIES = 250
CLEAN_CORPUS_N = CORPUSCLEAN.with_name("clean-corpus-n")
SAMPLE = Path(__file__).parents[1] / "data" / "sample"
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
        return median_costs(list(commands), self.folder, self.runs)

    def against_moses(self, stem: str, language: str, jobs: dict[str, list[object]]) -> list[Cost]:
        moses, *ours = self.costs(
            ["perl", self.script, stem, language, "en", "moses", 1, 80], *jobs.values()
        )
        for name, cost in zip(jobs, ours, strict=True):
            print(
                f"{name:42} {cost.cpu:5.2f} CPU s, {cost.peak_mb:4.0f} MB;"
                f" Moses {moses.cpu:5.1f} CPU s, {moses.cpu / cost.cpu:4.1f} times as much",
                flush=True,
            )
        return ours

    def two_workers(self, name: str, *arguments: object) -> None:
        one, two = self.costs(job(*arguments), job(*arguments, jobs=2))
        python = CORPUSCLEAN.with_name("python")
        shares = []
        for _ in range(self.runs):
            whole = measure([python, "-c", DRIVER_ALONE, *job(*arguments, jobs=2)[1:]], self.folder)
            shares.append(float((self.folder / "driver.cpu").read_text()) / whole.cpu)
        print(
            f"{name:42} wall {one.wall:.2f} s with -j 1 and {two.wall:.2f} s with -j 2,"
            f" {one.wall / two.wall:.2f} times; {sorted(shares)[self.runs // 2]:.0%} of the CPU"
            f" work is the driver's; {two.peak_mb:.0f} MB a process",
            flush=True,
        )


def job(*arguments: object, jobs: int = 1) -> list[object]:
    return [CORPUSCLEAN, "--max-len", 80, f"-j{jobs}", "-o", "out", *arguments]


def one_core(bench: Bench, data: Path, earlier: Path | None) -> None:
    folder, files = bench.folder, ["speed.de", "speed.en"]
    write_mix(data, folder / "speed", SPEED_COPIES)
    for kind in "tsv", "jsonl", "csv", "parquet", "tmx":
        measure([CORPUSCLEAN, "--without", "ratio", *files, "-o", f"speed.{kind}"], folder)
    jobs = {
        "Default": job(*files),
        "Default, without the compiled scan": ["env", "CORPUSCLEAN_PURE_PYTHON=1", *job(*files)],
        "--dedup": job(*files, "--dedup"),
        "TSV in and out": job("speed.tsv"),
        "JSON Lines in and out": job("speed.jsonl"),
        "CSV in and out": job("speed.csv"),
        "TMX in and out": job("speed.tmx"),
        "clean-corpus-n": [CLEAN_CORPUS_N, "speed", "de", "en", "n", 1, 80],
    }
    if earlier:
        jobs["Default, in the earlier release"] = [earlier, *job(*files)[1:]]
    bench.against_moses("speed", "de", jobs)
    same = all(filecmp.cmp(folder / f"moses.{s}", folder / f"n.{s}", False) for s in ("de", "en"))
    print(f"clean-corpus-n wrote {'the same' if same else 'OTHER'} bytes as the script")
    python = CORPUSCLEAN.with_name("python")
    ours, bare = bench.costs(job("speed.parquet"), [python, "-c", BARE_PARQUET_COPY])
    print(
        f"{'Parquet in and out':42} {ours.cpu:5.2f} CPU s, {ours.peak_mb:4.0f} MB;"
        f" {ours.cpu / bare.cpu:.2f} times a bare pyarrow copy"
    )
    for name, language in ("Russian", "ru"), ("Chinese", "zh"):
        for side in language, "en":
            write_copies(data / "ntrex" / f"ntrex.{side}.gz", folder / f"news.{side}", NTREX_COPIES)
        bench.against_moses("news", language, {name: job(f"news.{language}", "news.en")})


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
    parser = argument_parser(__doc__)
    parser.add_argument("script", type=Path, help="the path of clean-corpus-n.perl")
    parser.add_argument("--earlier", type=Path, help="the command of an earlier release")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is taken")
    parser.add_argument("--only", choices=["one-core", "scaling"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(arguments.script.absolute(), Path(name), arguments.runs)
        if arguments.only != "scaling":
            one_core(bench, arguments.data, arguments.earlier and arguments.earlier.absolute())
        if arguments.only != "one-core":
            scaling(bench, arguments.data)
        (sample,) = bench.costs(job(SAMPLE / "train.de", SAMPLE / "train.en"))
        print(f"The sample of 32 pairs, which is all start-up: {sample.cpu:.2f} CPU s")


if __name__ == "__main__":
    main()
