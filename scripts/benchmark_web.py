"""Compare the CPU time of `--preset web` with OpusFilter's, on a million distinct pairs.

    python scripts/benchmark_web.py PATH/TO/opusfilter [--data FOLDER] [--peer-pairs N]

OpusFilter 3.3.1 needs py3langid 0.3.0, so give it an environment of its own. It runs only its
length, HTML and language filters, and then removes duplicates.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from fit_score import DATA, read_lines

COPIES = 5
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


def write_corpora(data: Path, folder: Path, peer_pairs: int | None) -> tuple[int, int]:
    """Copies of the mixed corpus, made distinct by a number; and an even share for the peer."""
    for side in "de", "en":
        original = read_lines(data / f"mix/mix.{side}.gz")
        lines = [f"{line} {copy + 1}\n".encode() for copy in range(COPIES) for line in original]
        share = lines[:: max(len(lines) // (peer_pairs or len(lines)), 1)]
        (folder / f"all.{side}").write_bytes(b"".join(lines))
        (folder / f"peer.{side}").write_bytes(b"".join(share))
    return len(lines), len(share)


def pairs_per_cpu_second(name: str, pairs: int, command: list[str], folder: Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(f"{name} failed:\n{finished.stderr[-2000:]}")
    seconds = spent() - before
    print(f"{name}: {pairs:,} pairs in {seconds:.1f} CPU s, {pairs / seconds:,.0f} a second")
    return pairs / seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("opusfilter", type=Path)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--peer-pairs", type=int, help="give OpusFilter only about this many")
    arguments = parser.parse_args()
    ours = [str(Path(sys.executable).with_name("corpusclean")), "--preset", "web", "-j", "1"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pairs, peer_pairs = write_corpora(arguments.data, folder, arguments.peer_pairs)
        (folder / "peer.yaml").write_text(json.dumps({"steps": PEER_STEPS}))
        speed = pairs_per_cpu_second("corpusclean", pairs, [*ours, "all.de", "all.en"], folder)
        peer = [str(arguments.opusfilter.absolute()), "peer.yaml"]
        peer_speed = pairs_per_cpu_second("OpusFilter", peer_pairs, peer, folder)
    print(f"{speed / peer_speed:.1f} times as many")


if __name__ == "__main__":
    main()
