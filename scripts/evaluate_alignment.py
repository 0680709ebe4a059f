"""Measure the check for slips and --realign: accuracy, false alarms and speed.

    python scripts/evaluate_alignment.py [--data FOLDER] [--embed MODEL] [PART ...]

The parts are check, alarms, realign, gold, held_out and speed.

Faults are made at seeded random places in text that is in step. A figure for NTREX is the mean over
its languages, each with English. Captions and software strings are parts of the speed corpus.
"""

import gzip
import itertools
import json
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measuring import SPEED_COPIES, argument_parser

from corpusclean.alignment.parting import where_they_part
from corpusclean.alignment.reader import realigned as realigned_readers
from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.formats.base import LinesReader
from corpusclean.formats.spec import InputSpec
from corpusclean.formats.text import TextLayout
from corpusclean.stages.selectors.out_of_step import OutOfStep

Sides = tuple[list[str], list[str]]
Numbered = list[tuple[int, str]]  # each line with its pair's number
Link = tuple[int, int, int, int]  # the first and last line of each side, counted from 0

CAPTIONS, SOFTWARE = slice(88_000, 118_000), slice(13_600, 15_600)
GOLD = {
    "alpine": ("de", "fr"),
    "novels": ("zh", "en"),
    "academic": ("en", "zh"),
    "magazine": ("en", "zh"),
    "political": ("zh", "en"),
}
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


def realigned(sides: Sides, embed: str | None = None) -> tuple[list[Link], float]:
    """The links that are kept, and the CPU seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        (reader,) = realigned_readers([text_reader(files_of(sides, folder))], embed=embed)
        found, start = [np.zeros((0, 4), np.int64)], time.process_time()
        try:
            for chunk in reader.chunks():
                kept = chunk.parse().survivors()
                lines = [
                    kept.line_numbers,
                    *map(kept.mark, ("last_line", "tgt_line", "tgt_last_line")),
                ]
                found.append(np.column_stack(lines) - 1)
        except InputError:
            return [], time.process_time() - start
        seconds = time.process_time() - start
    return list(map(tuple, np.concatenate(found).tolist())), seconds


def text_reader(files: list[str]) -> LinesReader:
    return LinesReader(InputSpec("text", tuple(files), layout=TextLayout()))


def gold(data: Path, name: str) -> tuple[Sides, set[tuple[tuple[int, ...], ...]]]:
    """A text's two sides, and those of its links that have both."""
    src, tgt, links = (
        read(data / "alignment" / f"{name}.{end}.gz") for end in (*GOLD[name], "gold")
    )
    parsed = (tuple(tuple(json.loads(side)) for side in link.split(":")[:2]) for link in links)
    return (src, tgt), set(filter(all, parsed))


def strict_scores(data: Path, name: str, embed: str | None) -> tuple[float, float, float]:
    """Precision, recall and F1. A link is right only if it has exactly the right lines."""
    sides, right = gold(data, name)
    links = realigned(sides, embed)[0]
    hits = len(right & {(tuple(range(a, b + 1)), tuple(range(c, d + 1))) for a, b, c, d in links})
    return hits / max(len(links), 1), hits / len(right), 2 * hits / (len(links) + len(right))


def report_gold(data: Path, embed: str | None = None) -> None:
    print("--realign against people's links: precision, recall and F1")
    for name in GOLD:
        print(f"  {name:12}" + "{:7.3f}{:7.3f}{:7.3f}".format(*strict_scores(data, name, embed)))


def report_held_out(data: Path) -> None:
    print("Likewise, with the weights that give the best mean F1 on the other texts")
    scores = {}
    for weights in itertools.product((0.35, 0.5, 0.7), (0.0, 2.0)):
        with (
            patch("corpusclean.alignment.meaning.WORD_WEIGHT", weights[0]),
            patch("corpusclean.alignment.aligner.TANGLE", weights[1]),
        ):
            scores[weights] = {name: strict_scores(data, name, None) for name in GOLD}
    for name in GOLD:
        others = {w: sum(each[n][2] for n in GOLD if n != name) for w, each in scores.items()}
        best = max(others, key=others.get)
        print(f"  {name:12}" + "{:7.3f}{:7.3f}{:7.3f}".format(*scores[best][name]), best)


def report_alarms(data: Path) -> None:
    print("On text in step: pairs rejected as out of step, and pairs that --realign changes")
    for name, texts in in_step(data):
        alarms = sum(len(out_of_step(batches_of(sides))) for sides in texts)
        kept = sum(len(set(link)) == 1 for sides in texts for link in realigned(sides)[0])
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
        number, text = lines[at := rng.randrange(len(lines))]
        spaces = [n for n, character in enumerate(text) if character == " "]
        cut = rng.choice(spaces) if spaces else len(text) // 2
        lines[at : at + 1] = [(number, text[:cut]), (number, text[cut:].lstrip())]


def accuracy(
    sides: Sides, damage: Callable[[Numbered, random.Random], None], rng: random.Random
) -> tuple[float, float]:
    """The share of the pairs made that are right, and of the pairs left that were made."""
    src, tgt = (list(enumerate(side)) for side in sides)
    for side in [rng.choice((src, tgt))] if damage is lose_block else (src, tgt):
        damage(side, rng)
    links, _ = realigned(([text for _, text in src], [text for _, text in tgt]))
    pieces = [Counter(number for number, _ in side) for side in (src, tgt)]
    right = 0
    for a, b, c, d in links:
        (ours, _), (theirs, _) = src[a], tgt[c]
        is_whole = (src[b][0], tgt[d][0]) == (ours, theirs)
        is_whole &= (b - a + 1, d - c + 1) == (pieces[0][ours], pieces[1][theirs])
        # Of two equal lines in a row, either is the right one.
        right += is_whole and any(side[ours] == side[theirs] for side in sides)
    return right / len(links) if links else 1, min(right / len(pieces[0] & pieces[1]), 1)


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
            results = [accuracy(sides, damage, rng) for sides in texts]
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
    free = gold(data, "political")[0]
    cases = {
        "in step": (src, tgt),
        "1 line in 1,000 lost": (src[:200_000], [n for n in tgt[:200_000] if rng.random() > 1e-3]),
        "joined throughout": (free[0] * 100, free[1] * 100),
    }
    for name, sides in cases.items():
        seconds = realigned(sides)[1] / len(sides[0]) * 1e6
        print(
            f"  --realign, {name:22}{seconds:7.2f}, or {1e6 / seconds:,.0f} source lines a second"
        )
    with tempfile.TemporaryDirectory() as folder:
        files = files_of((src, tgt[:-100] + tgt[-99:]), folder)
        seconds = median_seconds(where_they_part, text_reader(files))
        print(f"  {'finding a parting at the end':33}{seconds / millions:7.2f}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all of them")
    parser.add_argument("--embed", metavar="MODEL", help="a sentence encoder, for the part gold")
    arguments = parser.parse_args()
    reports = {
        "check": report_check,
        "alarms": report_alarms,
        "realign": report_realign,
        "gold": partial(report_gold, embed=arguments.embed),
        "held_out": report_held_out,
        "speed": report_speed,
    }
    if unknown := set(arguments.parts) - set(reports):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for part in arguments.parts or reports:
        reports[part](arguments.data)


if __name__ == "__main__":
    main()
