"""Compare the CPU time of `--preset web` with OpusFilter's, on a million distinct pairs.

    python scripts/benchmark_web.py PATH/TO/opusfilter [--data FOLDER] [--every N]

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


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("opusfilter", type=Path)
    parser.add_argument("--every", type=int, default=1, help="give OpusFilter one pair in so many")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_mix(arguments.data, folder / "all", SPEED_COPIES, made_distinct)
        for side in "de", "en":
            with (
                open(folder / f"all.{side}", "rb") as whole,
                open(folder / f"peer.{side}", "wb") as share,
            ):
                share.writelines(islice(whole, 0, None, arguments.every))
        (folder / "peer.yaml").write_text(json.dumps({"steps": PEER_STEPS}))
        ours = [CORPUSCLEAN, "--preset", "web", "-j1", "all.de", "all.en"]
        speed = pairs_per_cpu_second("corpusclean", ours, folder / "all.de")
        peer = [arguments.opusfilter.absolute(), "peer.yaml"]
        peer_speed = pairs_per_cpu_second("OpusFilter", peer, folder / "peer.de")
    print(f"{speed / peer_speed:.1f} times as many")


if __name__ == "__main__":
    main()
