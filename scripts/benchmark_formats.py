"""Each format's CPU time against two plain files, and its memory at ten times the size."""

import tempfile
from pathlib import Path

from measuring import CORPUSCLEAN, argument_parser, measure, median_costs, write_mix

FORMATS = ("tsv", "csv", "jsonl", "parquet", "tmx")


def clean(*files: str) -> list[object]:
    return [CORPUSCLEAN, "-j1", "--max-len", 80, "-o", "out", *files]


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for stem, copies in (("small", 1), ("large", 10)):
            write_mix(data, folder / stem, copies)
        for kind in FORMATS:
            for stem in ("small", "large"):
                measure([CORPUSCLEAN, f"{stem}.de", f"{stem}.en", "-o", f"{stem}.{kind}"], folder)
            # The text files are the same pairs, but for the untidy spaces that converting fixes.
            commands = [clean("large.de", "large.en"), clean(f"large.{kind}")]
            if kind == "tsv":
                paste = "tr '\\t' ' ' <large.de | paste - large.en >large.tsv"
                measure(["sh", "-c", paste], folder)
            plain, large = median_costs(commands, folder, 5 if kind == "tsv" else 1)
            small = measure(clean(f"small.{kind}"), folder)
            print(
                f"{kind}: {large.cpu:.1f} CPU s, {large.cpu / plain.cpu:.2f} times two files"
                f" | peak {small.peak_mb:.0f} MB, at ten times the size {large.peak_mb:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
