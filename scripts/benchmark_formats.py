"""Each format's CPU time, in and out, on the speed corpus, and whether its memory is flat."""

import sys
import tempfile
from pathlib import Path

from measuring import CORPUSCLEAN, SPEED_COPIES, argument_parser, measure, median_costs, write_mix

FORMATS = ("tsv", "csv", "jsonl", "parquet", "tmx")
PYARROW_COPY = """
import pyarrow.parquet as pq
file = pq.ParquetFile("large.parquet")
with pq.ParquetWriter("copy.parquet", file.schema_arrow) as copy:
    for rows in file.iter_batches(use_threads=False):
        copy.write_batch(rows)
"""


def clean(*files: str) -> list[object]:
    return [CORPUSCLEAN, "-j1", "--max-len", 80, "-o", "out", *files]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("script", type=Path, nargs="?", help="the path of clean-corpus-n.perl")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--runs", type=int, default=3, help="how many to take the median of")
    arguments = parser.parse_args()
    yardsticks = {"two files": clean("large.de", "large.en")}
    if arguments.script:
        yardsticks["Moses"] = ["perl", arguments.script.resolve(), "large", "de", "en", "m", 1, 80]
    if "parquet" in arguments.formats:
        yardsticks["a pyarrow copy"] = [sys.executable, "-c", PYARROW_COPY]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for stem, copies in (("small", 1), ("large", SPEED_COPIES)):
            write_mix(arguments.data, folder / stem, copies)
            for kind in arguments.formats:
                measure([CORPUSCLEAN, f"{stem}.de", f"{stem}.en", "-o", f"{stem}.{kind}"], folder)
        commands = yardsticks | {kind: clean(f"large.{kind}") for kind in arguments.formats}
        medians = median_costs(list(commands.values()), folder, arguments.runs)
        costs = dict(zip(commands, medians, strict=True))
        print(" | ".join(f"{name}: {costs[name].cpu:.2f} CPU s" for name in yardsticks))
        for kind in arguments.formats:
            large, small = costs[kind], measure(clean(f"small.{kind}"), folder)
            line = f"{kind}: {large.cpu:.2f} CPU s"
            line += f", {large.cpu / costs['two files'].cpu:.1f} times two files"
            if arguments.script:
                line += f", {costs['Moses'].cpu / large.cpu:.1f} times less than Moses"
            if kind == "parquet":
                line += f", {large.cpu / costs['a pyarrow copy'].cpu:.2f} times a pyarrow copy"
            print(f"{line} | peak {large.peak_mb:.0f} MB, at a fifth {small.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
