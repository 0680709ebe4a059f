"""Measure the CPU time and memory of `--preset web` on a million distinct pairs, beside peers.

    python scripts/benchmark_web.py [--earlier PROGRAM] [--opusfilter PROGRAM] [--every N]

OpusFilter 3.3.1 needs py3langid 0.3.0, so give it an environment of its own. It runs only its
length, HTML and language filters, and then removes duplicates.
"""

import json
import os
import tempfile
from itertools import islice
from pathlib import Path

from measuring import CORPUSCLEAN, SPEED_COPIES, argument_parser, made_distinct, measure, write_mix

PEER_STEPS = [
    {
        "type": "filter",
        "parameters": {
            "inputs": ["peer.de", "peer.en"],
            "outputs": ["filtered.de", "filtered.en"],
            "filters": [
                {"LengthFilter": {"unit": "word", "min_length": 1, "max_length": 1024}},
                {"LengthRatioFilter": {"unit": "word", "threshold": 9}},
                {"HtmlTagFilter": {}},
                {"LangidFilter": {"languages": ["de", "en"], "thresholds": [0, 0]}},
            ],
        },
    },
    {
        "type": "remove_duplicates",
        "parameters": {"inputs": ["filtered.de", "filtered.en"], "outputs": ["out.de", "out.en"]},
    },
]


def pairs_per_cpu_second(name: str, command: list[object], source: Path) -> float:
    cost = measure(command, source.parent)
    with source.open("rb") as file:
        pairs = sum(1 for _ in file)
    print(
        f"{name}: {pairs:,} pairs in {cost.cpu:.1f} CPU s, {pairs / cost.cpu:,.0f} a second,"
        f" peak {cost.peak_mb:.0f} MB"
    )
    return pairs / cost.cpu


def opusfilter_speed(program: Path, folder: Path, every: int) -> float:
    for side in "de", "en":
        with (
            open(folder / f"all.{side}", "rb") as whole,
            open(folder / f"peer.{side}", "wb") as share,
        ):
            share.writelines(islice(whole, 0, None, every))
    (folder / "peer.yaml").write_text(json.dumps({"steps": PEER_STEPS}))
    return pairs_per_cpu_second("OpusFilter", [program.absolute(), "peer.yaml"], folder / "peer.de")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--earlier", type=Path, help="the command of an earlier release")
    parser.add_argument("--opusfilter", type=Path, metavar="PROGRAM")
    parser.add_argument("--every", type=int, default=1, help="give OpusFilter one pair in so many")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_mix(arguments.data, folder / "all", SPEED_COPIES, made_distinct)
        job = ["--preset", "web", "-j1", "all.de", "all.en"]
        speed = pairs_per_cpu_second("corpusclean", [CORPUSCLEAN, *job], folder / "all.de")
        if arguments.earlier:
            command = [arguments.earlier.absolute(), *job, "-o", "earlier"]
            peer_speed = pairs_per_cpu_second("The earlier release", command, folder / "all.de")
            print(f"{speed / peer_speed:.2f} times as many as the earlier release")
        if arguments.opusfilter:
            peer_speed = opusfilter_speed(arguments.opusfilter, folder, arguments.every)
            print(f"{speed / peer_speed:.1f} times as many as OpusFilter")


if __name__ == "__main__":
    main()
