"""What the benchmarks share: their corpora, and the cost of running a command."""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parents[2] / "shared" / "data"
CORPUSCLEAN = Path(sys.executable).with_name("corpusclean")
SPEED_COPIES = 5


class Cost(NamedTuple):
    cpu: float  # seconds, user and system, of the command and its workers
    wall: float
    peak_mb: float  # of its largest process


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public data")
    return parser


def measure(command: list[object], folder: Path) -> Cost:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = status
        if status:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read().decode(errors='replace')[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def median_costs(
    commands: list[list[object]],
    folder: Path,
    runs: int,
    before_each: Callable[[], None] = lambda: None,
) -> list[Cost]:
    """The commands take turns, so that a slow spell of the machine hits them all."""

    def cost_of(command: list[object]) -> Cost:
        before_each()
        return measure(command, folder)

    rounds = [list(map(cost_of, commands)) for _ in range(runs)]
    return [
        Cost(*(sorted(values)[runs // 2] for values in zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    ]


def write_copies(
    source: Path,
    target: Path,
    copies: int,
    change: Callable[[bytes, int], bytes] = lambda line, copy: line,
) -> None:
    """A line at a time: a child's peak memory counts from the size of this process."""
    with target.open("wb") as file:
        for copy in range(copies):
            with gzip.open(source) as lines:
                file.writelines(change(line.rstrip(b"\r\n"), copy) + b"\n" for line in lines)


def write_mix(data: Path, stem: Path, copies: int, *change: Callable[[bytes, int], bytes]) -> None:
    for language in ("de", "en"):
        source = data / "mix" / f"mix.{language}.gz"
        write_copies(source, stem.with_suffix(f".{language}"), copies, *change)


def made_distinct(line: bytes, copy: int) -> bytes:
    return b"%s %d" % (line, copy + 1)
