"""Kill a small recipe at random moments. Its output must be whole or absent, and a rerun must give
what a clean build gives.

Each build is forked from this process, so that no kill is spent on Python's start-up.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

from corpusclean import Config
from corpusclean.cli.command import command
from corpusclean.files import line_reader

RECIPE = """
format = 2
src_lang = "de"
tgt_lang = "en"
stage = [{ name = "length", max_len = 12 }, { name = "dedup" }]
corpus = [
    { name = "news", files = ["news.de", "news.en"], weight = 1.5 },
    { name = "crawl", files = ["crawl.tsv"], stage = [{ name = "corpus_ratio" }] },
]
output = { stem = "out/set", split = { dev = 50, test = "2%" }, shuffle = true, shards = 2 }
"""
# Earlier builds, each with what the next one needs to replace it.
EARLIER = {
    "redrawn": (["--max-len", "9", "--seed", "1", "--shards", "3"], ["--overwrite"]),
    "kept": (["--max-len", "9"], []),  # whose held-out sets must outlive the kill
}
SIGNALS = [signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGINT]
OUT, REPORT = Path("out"), "set.report.json"

Files = dict[str, object]


def write_inputs(rng: random.Random) -> None:
    def sentence() -> str:
        return " ".join(rng.choices("abcdefgh", k=rng.randint(3, 14)))

    pairs = [(sentence(), sentence()) for _ in range(3000)]
    for side, language in enumerate(("de", "en")):
        Path(f"news.{language}").write_text("".join(f"{pair[side]}\n" for pair in pairs[:2000]))
    Path("crawl.tsv").write_text("".join(f"{src}\t{tgt}\n" for src, tgt in pairs[1500:]))
    Path("build.toml").write_text(RECIPE)


def run(options: list[str]) -> None:
    os.setpgid(0, 0)
    os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    command(["--config", "build.toml", "-q", *options])


def start(options: list[str]) -> multiprocessing.process.BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=run, args=(options,))
    process.start()
    with suppress(OSError):  # whichever of the two comes first makes the group
        os.setpgid(process.pid, process.pid)
    return process


def build(options: list[str]) -> Files:
    (process := start(options)).join()
    if process.exitcode:
        sys.exit(f"a build ended with status {process.exitcode}: {Path('log').read_text()}")
    return outputs()


def final_names() -> set[str]:
    return {path.name for path in OUT.glob("set.*")} - {"set.cache"}


def outputs() -> Files:
    files: Files = {name: (OUT / name).read_bytes() for name in final_names()}
    if REPORT in files:  # its notes say what was reused
        files[REPORT] = json.loads((OUT / REPORT).read_bytes()) | {"notes": None}
    return files


def kill(rng: random.Random, options: list[str], seconds: float) -> None:
    names, process = final_names(), start(options)
    if rng.random() < 0.25:  # the renaming at the end is too brief to be hit by chance
        while process.is_alive() and final_names() == names:
            time.sleep(0.0001)
    else:
        time.sleep(rng.uniform(0, seconds))
    if process.is_alive():
        os.killpg(process.pid, rng.choice(SIGNALS))
    process.join()


def state(found: Files, earlier: Files, clean: Files) -> str:
    if found in (clean, earlier, {}):
        return "absent" if not found else "whole" if found == clean else "the earlier build"
    for whole in clean, earlier:
        if REPORT not in found and all(whole.get(name) == data for name, data in found.items()):
            return "some whole files of one build, and no report"
    return "FAULT: a partial file, or files of two builds"


def differences(found: Files, expected: Files) -> Iterator[str]:
    for name in sorted(found.keys() | expected.keys()):
        ours, theirs = found.get(name), expected.get(name)
        if isinstance(ours, dict) and isinstance(theirs, dict):
            yield from differences(ours, theirs)
        elif ours != theirs:
            yield f"  {name}: {ours!r:.300}, and not {theirs!r:.300}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, counts = random.Random(arguments.seed), Counter[str]()
    line_reader.BLOCK_BYTES = 1 << 15  # so that a small corpus has many parts
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs(rng)
        Config.load("build.toml").run()  # loads all that a build imports on use
        shutil.rmtree(OUT)
        began, first = time.perf_counter(), build([])
        seconds = time.perf_counter() - began
        cases: list[tuple[str | None, list[str], Files, Files]] = [(None, [], {}, first)]
        for name, (settings, options) in EARLIER.items():
            shutil.rmtree(OUT)
            earlier = build(settings)
            shutil.copytree(OUT, name)
            cases.append((name, options, earlier, build(options)))
        for _ in range(arguments.kills):
            shutil.rmtree(OUT)
            start_from, options, earlier, clean = rng.choice(cases)
            if start_from:
                shutil.copytree(start_from, OUT)
            kill(rng, [*options, "-j", rng.choice("12")], seconds)
            counts[found := state(left_by_kill := outputs(), earlier, clean)] += 1
            if (rerun := build([*options, "-j", rng.choice("12")])) != clean:
                counts["FAULT: the rerun differs from a clean build"] += 1
                print(f"From {start_from}, {found}: {sorted(left_by_kill)}")
                print(*differences(rerun, clean), sep="\n", flush=True)
            if left := list(OUT.rglob("*partial*")):
                counts[f"FAULT: the rerun left a file in {left[0].parent}"] += 1
    print(f"{arguments.kills} kills")
    for name, count in counts.most_common():
        print(f"{count:6}  {name}")
    sys.exit(any(name.startswith("FAULT") for name in counts))


if __name__ == "__main__":
    main()
