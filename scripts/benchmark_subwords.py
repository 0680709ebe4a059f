"""Compare the CPU time of counting subwords with that of the bare library on every line.

    python scripts/benchmark_subwords.py TOKENIZER SRC TGT [--max-len N] [--runs N]

TOKENIZER is a SentencePiece model or a tokenizer.json. Each figure is the user plus system time of
a whole process, the median of several runs. The script fails if the decisions differ.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from measuring import CORPUSCLEAN, median_costs


def bare_encoder(tokenizer: str, form: str) -> Callable[[str], Sequence[object]]:
    if tokenizer.endswith(".json"):
        from tokenizers import Tokenizer

        loaded = Tokenizer.from_file(tokenizer)
        loaded.no_truncation()
        loaded.no_padding()
        return lambda text: getattr(loaded.encode(text, add_special_tokens=False), form)
    from sentencepiece import SentencePieceProcessor

    out_type = int if form == "ids" else str
    return SentencePieceProcessor(model_file=tokenizer, out_type=out_type).encode


def lines_of(path: str) -> Iterator[str]:
    with open(path, encoding="utf-8", errors="replace", newline="\n") as file:
        for line in file:
            yield line.rstrip("\n")


def run_bare(options: argparse.Namespace) -> None:
    """Encode every line and do nothing with the result."""
    encode = bare_encoder(options.tokenizer, options.bare)
    for path in (options.src, options.tgt):
        for line in lines_of(path):
            encode(line)


def lines_to_reject(options: argparse.Namespace) -> Iterator[int]:
    encode = bare_encoder(options.tokenizer, "ids")
    for number, pair in enumerate(zip(*map(lines_of, (options.src, options.tgt)), strict=True), 1):
        tidied = (" ".join(text.replace("\ufeff", "").split()) for text in pair)
        if not all(0 < len(encode(text)) <= options.max_len for text in tidied):
            yield number


def cleaning(options: argparse.Namespace, stem: Path, *more: str) -> list[object]:
    model = ["--tokenizer", options.tokenizer, "--max-len", str(options.max_len)]
    files = [options.src, options.tgt, "-o", str(stem)]
    return [CORPUSCLEAN, "--quiet", *files, *model, *more]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tokenizer", "src", "tgt"):
        parser.add_argument(name)
    parser.add_argument("--max-len", type=int, default=1024)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--bare", choices=("ids", "tokens"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        run_bare(options)
        return

    with tempfile.TemporaryDirectory() as folder:
        every_line = partial(cleaning, options, Path(folder, "all"))
        commands = {
            "bare library, ids": [sys.executable, *sys.argv, "--bare", "ids"],
            "lengths only": cleaning(options, Path(folder, "lengths"), "-j1"),
            "--max-unk-rate 0.5": every_line("--max-unk-rate", "0.5", "-j1"),
            "the same on all cores": every_line("--max-unk-rate", "0.5"),
            "--write ids": every_line("--write", "ids", "-j1"),
            "bare library, tokens": [sys.executable, *sys.argv, "--bare", "tokens"],
            "--write tokens": every_line("--write", "tokens", "-j1"),
        }
        costs = median_costs(list(commands.values()), Path.cwd(), options.runs)
        for name, (cpu, wall, _) in zip(commands, costs, strict=True):
            if name.startswith("bare"):
                bare = cpu
            print(f"{name:24}{cpu:7.2f} s CPU{wall:8.2f} s wall{cpu / bare:8.3f} of the bare CPU")
        rejections = Path(folder, "lengths.rejected.jsonl").read_bytes().splitlines()
        reasons = {pair["line"]: pair["reason"] for pair in map(json.loads, rejections)}

    unmeasured = ("line_too_big", "invalid_utf8", "control_char")
    expected = [line for line in lines_to_reject(options) if reasons.get(line) not in unmeasured]
    if expected != [line for line, reason in reasons.items() if reason in ("empty", "too_long")]:
        sys.exit("the decisions differ")
    print(f"the same {len(expected):,} pairs are rejected for their length")


if __name__ == "__main__":
    main()
