"""Measure the check for slips and --realign: accuracy, false alarms and speed.

    python scripts/evaluate_alignment.py [--data FOLDER] [check] [alarms] [realign] [speed]

Faults are made at seeded random places in text that is in step. A figure for NTREX is the mean over
its languages, each with English. Captions and software strings are parts of the speed corpus.
"""

import gzip
import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from measuring import SPEED_COPIES, argument_parser

from corpusclean.alignment.parting import where_they_part
from corpusclean.alignment.reader import RealignedReader
from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.formats.input import Input
from corpusclean.formats.text import TextReader
from corpusclean.stages.selectors.out_of_step import OutOfStep

Sides = tuple[list[str], list[str]]
Numbered = list[tuple[int | None, str]]  # each line with its pair's number; None if it is damaged

CAPTIONS, SOFTWARE = slice(88_000, 118_000), slice(13_600, 15_600)
PIECE = 2000
BATCH = 8192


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


def batches_of(sides: Sides) -> list[Batch]:
    batches = []
    for at in range(0, len(sides[0]), BATCH):
        pairs = zip(*(side[at : at + BATCH] for side in sides), strict=True)
        batches.append(batch := Batch.of_pairs(pairs))
        batch.ledger.start = at
        _ = batch.src.sizes, batch.tgt.sizes  # every reader has measured these
    return batches


def out_of_step(batches: list[Batch]) -> set[int]:
    """The rows that the check rejects."""
    selector = OutOfStep()
    decisions = selector.decide(map(selector.collect, batches))
    ranges = (each for found in decisions for each in found[["position", "stop"]].tolist())
    return {row for start, stop in ranges for row in range(start, stop)}


def slip_errors(sides: Sides, starts: range, length: int, shift: int) -> list[tuple[int, int]]:
    """For a slip at each start: the wrong pairs that stay, and the good ones that go."""
    src, tgt = sides if shift > 0 else sides[::-1]
    moved, size = list(tgt), length + abs(shift)
    for at in starts:
        moved[at : at + size] = tgt[at + length : at + size] + tgt[at : at + length]
    rejected = out_of_step(batches_of((src, moved) if shift > 0 else (moved, src)))
    errors = []
    for at in starts:
        wrong = set(range(at, at + size))
        errors.append(
            (len(wrong - rejected), len((rejected - wrong) & set(range(at - PIECE, at + PIECE))))
        )
    return errors


def report_check(data: Path) -> None:
    print("Slips: the share that leaves under 25 wrong pairs; of those, wrong kept and good lost")
    kinds = text_kinds(data)
    for name, measure in ("length", len), ("words", lambda line: len(line.split())):
        ordered = (
            sorted(zip(*sides, strict=True), key=lambda p: measure(p[1])) for sides in ntrex(data)
        )
        kinds[f"NTREX by {name}"] = [
            tuple(map(list, zip(*pairs, strict=True))) for pairs in ordered
        ]
    speed_corpus = next(in_step(data))[1][0]
    for length, size in (30, 1), (60, 1), (900, 1), (60, 100), (151, 800):
        rng, errors = random.Random(0), {}
        for name, texts in kinds.items():
            errors[name] = []
            for sides, sign in itertools.product(texts, (1, -1)):
                at = rng.randrange(len(sides[0]) - length - size)
                errors[name] += slip_errors(sides, range(at, at + 1), length, size * sign)
        starts = range(5000, len(speed_corpus[0]) - 5000, 9973)
        errors["the speed corpus"] = slip_errors(speed_corpus, starts, length, size)
        for name, each in errors.items():
            found = [slip for slip in each if slip[0] < 25]
            kept, lost = np.mean(found or [(0, 0)], 0)
            share = len(found) / len(each)
            print(f"  {length:4} lines, shift {size:<4}{name:18}{share:7.1%}{kept:6.1f}{lost:6.1f}")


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
    print("On text in step: pairs rejected as out of step, and pairs that --realign changes")
    for name, texts in in_step(data):
        alarms = sum(len(out_of_step(batches_of(sides))) for sides in texts)
        kept = sum(src == tgt for sides in texts for src, tgt in realigned(sides)[0])
        total = sum(len(sides[0]) for sides in texts)
        print(f"  {name:22}{total:10,} pairs{alarms:5} rejected{total - kept:6} changed")
    sides = noise(data)
    alarms, outcome = len(out_of_step(batches_of(sides))), len(realigned(sides)[0]) or "refused"
    print(f"  {'one side shuffled':22}{len(sides[0]):10,} pairs{alarms:5} rejected  {outcome}")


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
        seconds = median_seconds(out_of_step, batches_of(sides)) / millions
        print(f"  the check, {name:22}{seconds:7.3f}")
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
