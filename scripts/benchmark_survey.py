"""Measure a survey of many plain corpora against cleaning them with the preset."""

import tempfile
from pathlib import Path

from benchmark_training_set import write_distinct
from measuring import CORPUSCLEAN, SPEED_COPIES, argument_parser, measure


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--corpora", type=int, default=50)
    parser.add_argument("--copies", type=int, default=SPEED_COPIES, help="of the mix in a corpus")
    parser.add_argument("--cleaned", type=int, help="clean only so many, and scale their cost up")
    parser.add_argument("--jobs", type=int, default=1, help="for one more survey, if over 1")
    arguments = parser.parse_args()
    count, cleaned = arguments.corpora, arguments.cleaned or arguments.corpora
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, copies in ("small", 1), ("large", arguments.copies):
            (folder / kind).mkdir()
            for number in range(count if kind == "large" else 1):
                pairs = write_distinct(arguments.data, folder / kind / f"c{number}", copies)
        survey = [CORPUSCLEAN, "--survey", "-o", "plan", "--overwrite"]
        small = measure([*survey, "-j1", "small"], folder)
        large = measure([*survey, "-j1", "large"], folder)
        clean = [CORPUSCLEAN, "-j1", "--preset", "web", "-o", "out", "--overwrite"]
        sides = ([f"large/c{number}.de", f"large/c{number}.en"] for number in range(cleaned))
        cleaning = sum(measure([*clean, *files], folder).cpu for files in sides) * count / cleaned
        print(f"{count} corpora of {pairs:,} pairs")
        print(f"  survey  {large.cpu:7.1f} CPU s, or {large.cpu / cleaning:.1%} of the preset's")
        print(f"  preset  {cleaning:7.1f} CPU s, from cleaning {cleaned} of them")
        print(
            f"  peak    {large.peak_mb:7.0f} MB, against {small.peak_mb:.0f} MB for one corpus of "
            f"{pairs // arguments.copies:,} pairs"
        )
        if arguments.jobs > 1:
            shared = measure([*survey, f"-j{arguments.jobs}", "large"], folder)
            print(f"  -j{arguments.jobs} is {large.wall / shared.wall:.2f} times as fast")


if __name__ == "__main__":
    main()
