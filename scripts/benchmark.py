"""Compare the default job with Moses' clean-corpus-n.perl, and measure its memory."""

import filecmp
import tempfile
from pathlib import Path

from measuring import (
    CORPUSCLEAN,
    SPEED_COPIES,
    argument_parser,
    made_distinct,
    measure,
    median_costs,
    write_copies,
    write_mix,
)

NTREX_COPIES = 250
SAMPLE = Path(__file__).parents[1] / "data" / "sample"


def compare(script: Path, folder: Path, stem: str, language: str, runs: int) -> None:
    files = [f"{stem}.{language}", f"{stem}.en"]
    ours = [CORPUSCLEAN, "--max-len", 80, *files, "-o", "out"]
    moses, one, two, drop_in, copy = median_costs(
        [
            ["perl", script, stem, language, "en", "moses", 1, 80],
            [*ours, "-j1"],
            [*ours, "-j2"],
            [CORPUSCLEAN.with_name("clean-corpus-n"), stem, language, "en", "drop-in", 1, 80],
            ["sh", "-c", f"rm -f copy.*; cat {files[0]} >copy.1; cat {files[1]} >copy.2"],
        ],
        folder,
        runs,
    )
    same = all(
        filecmp.cmp(folder / f"moses.{side}", folder / f"drop-in.{side}", shallow=False)
        for side in (language, "en")
    )
    print(
        f"{stem}: Moses {moses.cpu:.1f} CPU s, {moses.wall:.1f} s wall"
        f" | -j1 {one.cpu:.2f} CPU s, {moses.cpu / one.cpu:.1f} times less"
        f" | -j2 {two.wall:.2f} s wall, {moses.wall / two.wall:.1f} times less"
        f" | copying {copy.cpu:.2f} CPU s"
        f" | clean-corpus-n {drop_in.wall:.2f} s wall, {'identical' if same else 'DIFFERENT'}",
        flush=True,
    )


def memory(data: Path, folder: Path) -> None:
    for copies in (1, 10, 21):  # the last has just doubled the table of --dedup: its worst case
        write_mix(data, folder / "sized", copies, made_distinct)
        command = [CORPUSCLEAN, "-j1", "sized.de", "sized.en", "-o", "out"]
        plain, dedup = (measure(command + extra, folder).peak_mb for extra in ([], ["--dedup"]))
        with (folder / "out.de").open("rb") as kept:
            pairs = sum(1 for _ in kept)
        print(
            f"{pairs:,} distinct pairs: peak {plain:.0f} MB, with --dedup {dedup:.0f} MB,"
            f" {(dedup - plain) * 2**20 / pairs:.0f} bytes more a pair"
        )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("script", type=Path, help="the path of clean-corpus-n.perl")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is taken")
    arguments = parser.parse_args()
    script, data = arguments.script.absolute(), arguments.data
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_mix(data, folder / "speed", SPEED_COPIES)
        compare(script, folder, "speed", "de", arguments.runs)
        write_mix(data, folder / "crlf", SPEED_COPIES, lambda line, _: line + b"\r")
        compare(script, folder, "crlf", "de", arguments.runs)
        for stem, language in (("russian", "ru"), ("chinese", "zh")):
            for side in (language, "en"):
                source = data / "ntrex" / f"ntrex.{side}.gz"
                write_copies(source, folder / f"{stem}.{side}", NTREX_COPIES)
            compare(script, folder, stem, language, arguments.runs)
        memory(data, folder)
        sample = [CORPUSCLEAN, SAMPLE / "train.de", SAMPLE / "train.en", "-o", "out"]
        print(f"the sample: {median_costs([sample], folder, 5)[0].wall:.2f} s wall")


if __name__ == "__main__":
    main()
