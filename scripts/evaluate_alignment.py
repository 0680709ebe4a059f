"""Measure the check for slips and --realign: accuracy, false alarms and speed.

    python scripts/evaluate_alignment.py [--data FOLDER] [check] [alarms] [realign] [speed]

Faults are made at seeded random places in text that is in step. A figure for NTREX is the mean over
its languages, each with English. Captions and software strings are parts of the speed corpus.
"""

import gzip
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from measuring import SPEED_COPIES, argument_parser

from corpusclean.alignment.check import StepCheck, observe
from corpusclean.alignment.parting import where_they_part
from corpusclean.alignment.reader import RealignedReader
from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.formats.input import Input
from corpusclean.formats.text import TextReader
from corpusclean.ledger import Ledger

Sides = tuple[list[str], list[str]]
Numbered = list[tuple[int | None, str]]  # each line with its pair's number; None if it is damaged

CAPTIONS, SOFTWARE = slice(88_000, 118_000), slice(13_600, 15_600)
PIECE = 2000
BATCH = 4096


def read(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().replace("\r\n", "\n").split("\n")[:-1]


def ntrex(data: Path) -> list[Sides]:
    english = read(data / "ntrex" / "ntrex.en.gz")
    others = sorted(set(data.glob("ntrex/*.gz")) - {data / "ntrex" / "ntrex.en.gz"})
    return [(read(path), english) for path in others]


def mix(data: Path) -> Sides:
    return read(data / "mix" / "mix.de.gz"), read(data / "mix" / "mix.en.gz")


def text_kinds(data: Path) -> dict[str, list[Sides]]:
    src, tgt = mix(data)
    starts = range(CAPTIONS.start, CAPTIONS.stop, PIECE)
    return {
        "NTREX": ntrex(data),
        "captions": [(src[at : at + PIECE], tgt[at : at + PIECE]) for at in starts],
        "software strings": [(src[SOFTWARE], tgt[SOFTWARE])] * 10,
    }


def in_step(data: Path) -> Iterator[tuple[str, list[Sides]]]:
    src, tgt = mix(data)
    yield "the speed corpus", [(src * SPEED_COPIES, tgt * SPEED_COPIES)]
    order = random.Random(0).sample(range(len(src)), len(src))
    yield "the mix, shuffled", [([src[n] for n in order], [tgt[n] for n in order])]
    yield "NTREX", ntrex(data)
    tables = ([row.split("\t") for row in read(path)] for path in sorted(data.glob("labelled/*/*")))
    yield "the labelled sets", [([r[0] for r in rows], [r[1] for r in rows]) for rows in tables]


def noise(data: Path) -> Sides:
    src, tgt = (side * SPEED_COPIES for side in mix(data))
    return src, random.Random(0).sample(tgt, len(tgt))


def ledgers_of(sides: Sides) -> list[Ledger]:
    ledgers = []
    for at in range(0, len(sides[0]), BATCH):
        pairs = zip(*(side[at : at + BATCH] for side in sides), strict=True)
        ledgers.append(ledger := Batch.of_pairs(pairs).ledger)
        ledger.first_line = at + 1
        _ = ledger.src.sizes, ledger.tgt.sizes  # every reader has measured these
    return ledgers


def stretches(ledgers: list[Ledger]) -> list[dict]:
    check = StepCheck()
    for ledger in ledgers:
        check.add(observe(ledger))
    return check.stretches()


def finds_slip(sides: Sides, length: int, shift: int, rng: random.Random) -> bool:
    """One side loses some lines, and `length` lines later the other loses as many."""
    src, tgt = map(list, sides)
    size = abs(shift)
    at = rng.randrange(len(src) - length - 2 * size)
    first, second = (src, tgt) if shift > 0 else (tgt, src)
    del first[at : at + size], second[at + size + length : at + 2 * size + length]
    start = at + 1 + (size if shift < 0 else 0)
    return is_among(stretches(ledgers_of((src, tgt))), start, length, shift)


def is_among(reported: list[dict], start: int, length: int, shift: int) -> bool:
    return any(
        found["shift"] == shift
        and abs(found["from"] - start) <= 10
        and abs(found["to"] - (start + length - 1)) <= 10
        for found in reported
    )


def report_check(data: Path) -> None:
    print("Slips found, with the right shift and both ends to within 10 lines")
    cases = [(30, 1), (30, 5), (30, 100), (60, 1), (60, 100), (151, 1), (151, 800)]
    for name, texts in text_kinds(data).items():
        for length, size in cases:
            rng = random.Random(0)
            found = [
                finds_slip(sides, length, size * sign, rng)
                for sides in texts
                for sign in (1, -1) * 4
            ]
            print(f"  {name:18}{length:4} lines, shift {size:<4}{statistics.mean(found):8.1%}")
    report_check_at_scale(data)


def report_check_at_scale(data: Path) -> None:
    """Many slips at once, among a million pairs of all kinds."""
    src, tgt = (side * SPEED_COPIES for side in mix(data))
    starts = range(5000, len(src) - 5000, 9973)
    for length, shift in ((30, 1), (60, 1), (151, 100)):
        moved = list(tgt)
        for at in starts:
            stop = at + length + shift
            moved[at:stop] = tgt[at + length : stop] + tgt[at : at + length]
        found = stretches(ledgers_of((src, moved)))
        share = statistics.mean(is_among(found, at + 1, length, shift) for at in starts)
        print(f"  {'the speed corpus':18}{length:4} lines, shift {shift:<4}{share:8.1%}")


def files_of(sides: Sides, folder: str) -> list[str]:
    paths = [Path(folder, name) for name in ("src", "tgt")]
    for path, lines in zip(paths, sides, strict=True):
        path.write_bytes("\n".join([*lines, ""]).encode())
    return list(map(str, paths))


def realigned(sides: Sides) -> tuple[list[tuple[int, int]], float]:
    """The lines of each pair, counted from 0, and the CPU seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        reader = RealignedReader(files_of(sides, folder), Input(), (None, None))
        found, start = [], time.process_time()
        try:
            for chunk in reader.chunks():
                ledger = chunk.parse().ledger
                lines = np.column_stack((ledger.skewed_lines, ledger.marks["tgt_line"]))
                found.append(lines[ledger.kept()] - 1)
        except InputError:
            return [], time.process_time() - start
        seconds = time.process_time() - start
    return list(map(tuple, np.concatenate(found).tolist())), seconds


def report_alarms(data: Path) -> None:
    print("On text in step: stretches reported, and pairs that --realign changes")
    for name, texts in in_step(data):
        alarms = sum(len(stretches(ledgers_of(sides))) for sides in texts)
        kept = sum(src == tgt for sides in texts for src, tgt in realigned(sides)[0])
        total = sum(len(sides[0]) for sides in texts)
        print(f"  {name:22}{total:10,} pairs{alarms:5} stretches{total - kept:6} changed")
    sides = noise(data)
    alarms, outcome = len(stretches(ledgers_of(sides))), len(realigned(sides)[0]) or "refused"
    print(f"  {'one side shuffled':22}{len(sides[0]):10,} pairs{alarms:5} stretches  {outcome}")


def lose_lines(lines: Numbered, rng: random.Random) -> None:
    for _ in range(5):
        del lines[rng.randrange(len(lines))]


def lose_block(lines: Numbered, rng: random.Random) -> None:
    at = rng.randrange(len(lines) - 500)
    del lines[at : at + 500]


def split_lines(lines: Numbered, rng: random.Random) -> None:
    for _ in range(5):
        text = lines[at := rng.randrange(len(lines))][1]
        spaces = [n for n, character in enumerate(text) if character == " "]
        cut = rng.choice(spaces) if spaces else len(text) // 2
        lines[at : at + 1] = [(None, text[:cut]), (None, text[cut:].lstrip())]


def accuracy(
    sides: Sides, damage: Callable[[Numbered, random.Random], None], rng: random.Random
) -> tuple[float, float]:
    """The share of the pairs made that are right, and of the whole pairs left that were made."""
    src, tgt = (list(enumerate(side)) for side in sides)
    for side in [rng.choice((src, tgt))] if damage is lose_block else (src, tgt):
        damage(side, rng)
    pairs, _ = realigned(([text for _, text in src], [text for _, text in tgt]))
    numbers = [(src[ours][0], tgt[theirs][0]) for ours, theirs in pairs]
    # Of two equal lines in a row, either is the right one.
    right = sum(
        None not in (ours, theirs) and any(side[ours] == side[theirs] for side in sides)
        for ours, theirs in numbers
    )
    possible = len(({n for n, _ in src} & {n for n, _ in tgt}) - {None})
    return right / len(pairs) if pairs else 1, min(right / possible, 1)


def report_realign(data: Path) -> None:
    print("--realign: pairs right, and pairs recovered")
    faults = {
        "5 lines lost from each side": lose_lines,
        "500 lost from one side": lose_block,
        "5 lines split in each side": split_lines,
    }
    for name, texts in text_kinds(data).items():
        for fault, damage in faults.items():
            rng = random.Random(0)
            results = [accuracy(sides, damage, rng) for sides in texts for _ in range(2)]
            right, recovered = map(statistics.mean, zip(*results, strict=True))
            print(f"  {name:18}{fault:28}{right:9.3%}{recovered:9.2%}")


def median_seconds(work: Callable[..., object], *arguments: object) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return statistics.median(times)


def report_speed(data: Path) -> None:
    print("CPU seconds for a million pairs")
    src, tgt = next(in_step(data))[1][0]
    millions = len(src) / 1e6
    cases = {
        "in step": (src, tgt),
        "one side shuffled": noise(data),
        "wholly out of step": (src[1:], tgt[:-1]),
    }
    for name, sides in cases.items():
        ledgers = ledgers_of(sides)
        whole = median_seconds(stretches, ledgers) / millions
        shared = median_seconds(lambda own: list(map(observe, own)), ledgers) / millions
        print(f"  the check, {name:22}{whole:7.4f}, of which {shared:.4f} in the workers")
    rng = random.Random(0)
    cases = {"in step": tgt, "1 line in 1,000 lost": [line for line in tgt if rng.random() > 1e-3]}
    for name, lines in cases.items():
        seconds = realigned((src, lines))[1] / millions
        print(f"  --realign, {name:22}{seconds:7.2f}, or {1e6 / seconds:,.0f} pairs a second")
    with tempfile.TemporaryDirectory() as folder:
        files = files_of((src, tgt[:-100] + tgt[-99:]), folder)
        seconds = median_seconds(where_they_part, TextReader(files, Input(), (None, None)))
        print(f"  {'finding a parting at the end':33}{seconds / millions:7.2f}")


def main() -> None:
    reports = {
        "check": report_check,
        "alarms": report_alarms,
        "realign": report_realign,
        "speed": report_speed,
    }
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all of them")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(reports):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for part in arguments.parts or reports:
        reports[part](arguments.data)


if __name__ == "__main__":
    main()
