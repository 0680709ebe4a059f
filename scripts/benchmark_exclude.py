"""Compare the cost of --exclude with an earlier release's: reading test sets, and searching."""

import tempfile
from itertools import islice
from pathlib import Path

from measuring import (
    CORPUSCLEAN,
    SPEED_COPIES,
    argument_parser,
    made_distinct,
    median_costs,
    write_mix,
)

TEST_LINES = 50_000


def write_test_sets(data: Path, folder: Path) -> None:
    """A million lines, and 50,000 that are nearly the corpus's own, which is the hardest case."""
    write_mix(data, folder / "million", SPEED_COPIES, made_distinct)
    with (folder / "million.en").open("rb") as lines, (folder / "test.en").open("wb") as test_set:
        test_set.writelines(islice(lines, 0, 4 * TEST_LINES, 4))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("earlier", type=Path, help="the command of an earlier release")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is taken")
    arguments = parser.parse_args()
    commands = CORPUSCLEAN, arguments.earlier.absolute()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_test_sets(arguments.data, folder)
        write_mix(arguments.data, folder / "speed", SPEED_COPIES)
        with (folder / "speed.en").open("rb") as lines:
            count = sum(1 for _ in lines)
        for language in "de", "en":
            (folder / f"tiny.{language}").write_text(f"Nothing but {language}\n")
        for title, corpus, test_set in (
            (f"{count:,} test lines, one pair", "tiny", "million.en"),
            (f"{TEST_LINES:,} test lines, {count:,} pairs", "speed", "test.en"),
        ):
            files = f"{corpus}.de", f"{corpus}.en"
            jobs = [
                [command, "-j1", *files, "-o", f"{corpus}-{at}-{len(more)}", *more]
                for at, command in enumerate(commands)
                for more in (["--exclude", test_set], [])
            ]
            ours, ours_plain, earlier, earlier_plain = median_costs(jobs, folder, arguments.runs)
            added = ours.cpu - ours_plain.cpu, earlier.cpu - earlier_plain.cpu
            print(
                f"{title}: --exclude adds {added[0]:.2f} CPU s, and {added[1]:.2f} in the earlier"
                f" release: {added[0] / added[1]:.2f} times as much",
                flush=True,
            )
            if corpus == "tiny":
                now, before = (
                    (cost.peak_mb - plain.peak_mb) * 2**20 / count
                    for cost, plain in ((ours, ours_plain), (earlier, earlier_plain))
                )
                print(f"Peak memory: {now:.0f} bytes a line, and {before:.0f} in that release")


if __name__ == "__main__":
    main()
