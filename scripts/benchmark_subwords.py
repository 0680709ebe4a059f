"""Compare the CPU time of counting subwords with that of the bare library on every line.

    python scripts/benchmark_subwords.py TOKENIZER SRC TGT [--max-len N] [--runs N]

TOKENIZER is a SentencePiece model or a tokenizer.json. Each figure is user plus system time of a
whole process, the least of several runs. The script fails if the decisions differ.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def bare_encoder(tokenizer: str) -> Callable[[str], list[int]]:
    if tokenizer.endswith(".json"):
        from tokenizers import Tokenizer

        loaded = Tokenizer.from_file(tokenizer)
        loaded.no_truncation()
        loaded.no_padding()
        return lambda text: loaded.encode(text, add_special_tokens=False).ids
    from sentencepiece import SentencePieceProcessor

    encode: Callable[[str], list[int]] = SentencePieceProcessor(model_file=tokenizer).encode
    return encode


def bare_rejections(options: argparse.Namespace, tidy: bool) -> list[int]:
    """The lines with a side of no tokens or too many, found by encoding every line."""
    encode, limit, rejected = bare_encoder(options.tokenizer), options.max_len, []
    with (
        open(options.src, encoding="utf-8", newline="\n") as sources,
        open(options.tgt, encoding="utf-8", newline="\n") as targets,
    ):
        for number, (src, tgt) in enumerate(zip(sources, targets, strict=True), 1):
            src, tgt = src.rstrip("\n"), tgt.rstrip("\n")
            if tidy:
                src, tgt = (" ".join(text.replace("\ufeff", "").split()) for text in (src, tgt))
            if not (0 < len(encode(src)) <= limit and 0 < len(encode(tgt)) <= limit):
                rejected.append(number)
    return rejected


def seconds(command: list[str]) -> tuple[float, float]:
    """CPU time and wall time."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    cpu_before, wall_before = cpu(), time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return cpu() - cpu_before, time.perf_counter() - wall_before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tokenizer", "src", "tgt"):
        parser.add_argument(name)
    parser.add_argument("--max-len", type=int, default=1024)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--bare", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        bare_rejections(options, tidy=False)
        return

    with tempfile.TemporaryDirectory() as folder:
        clean = [sys.executable, "-m", "corpusclean", options.src, options.tgt, "--quiet"]
        clean += ["--tokenizer", options.tokenizer, "--max-len", str(options.max_len)]
        every_line = [*clean, "-o", f"{folder}/all", "--max-unk-rate", "0.5"]
        commands = {
            "bare library": [sys.executable, *sys.argv, "--bare"],
            "lengths": [*clean, "-o", f"{folder}/lengths", "-j1"],
            "--max-unk-rate": [*every_line, "-j1"],
            "--write ids": [*clean, "-o", f"{folder}/ids", "--write", "ids", "-j1"],
            "--write tokens": [*clean, "-o", f"{folder}/tokens", "--write", "tokens", "-j1"],
            f"--max-unk-rate, {os.cpu_count()} cores": every_line,
        }
        # In turns, so that a busy spell of the machine falls on all alike.
        rounds = [list(map(seconds, commands.values())) for _ in range(options.runs)]
        best = [min(times) for times in zip(*rounds, strict=True)]
        for name, (cpu, wall) in zip(commands, best, strict=True):
            print(f"{name:26} {cpu:7.2f} s CPU {wall:7.2f} s wall {cpu / best[0][0]:7.3f} x bare")
        rejections = map(
            json.loads, Path(folder, "lengths.rejected.jsonl").read_bytes().splitlines()
        )
        reasons = {rejection["line"]: rejection["reason"] for rejection in rejections}

    unjudged = {"line_too_big", "invalid_utf8", "control_char"}
    expected = [
        line for line in bare_rejections(options, True) if reasons.get(line) not in unjudged
    ]
    if expected != [line for line, reason in reasons.items() if reason in ("empty", "too_long")]:
        sys.exit("the decisions differ")
    print(f"the same {len(expected):,} pairs are rejected for their length")


if __name__ == "__main__":
    main()
