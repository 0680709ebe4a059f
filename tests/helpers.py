import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import pytest
from click.testing import CliRunner

from corpusclean.cli.command import command

ROOT = Path(__file__).parents[1]
SAMPLE = [str(ROOT / "data" / "sample" / f"train.{language}") for language in ("de", "en")]
COMMAND = [sys.executable, "-m", "corpusclean"]


def cli(*arguments):
    """Run the command in this process. Any traceback fails the test."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    try:
        return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def shell(line, **settings):
    """Run a bash command line, with this environment's commands on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | settings.pop("env", {})
    return subprocess.run(
        ["bash", "-c", line], capture_output=True, env=environment, timeout=300, **settings
    )


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def write_pairs(pairs, stem="a"):
    return [
        write(f"{stem}.{language}", "".join(f"{pair[side]}\n" for pair in pairs))
        for side, language in enumerate(("de", "en"))
    ]


def lines(name):
    *complete, rest = Path(name).read_bytes().decode().split("\n")
    assert rest == ""
    return complete


def read_pairs(stem="a.clean"):
    return list(zip(lines(f"{stem}.de"), lines(f"{stem}.en"), strict=True))


def read_report(stem="a.clean"):
    return json.loads(Path(f"{stem}.report.json").read_bytes())


def read_rejections(stem="a.clean"):
    return [json.loads(line) for line in lines(f"{stem}.rejected.jsonl")]


def reasons(stem="a.clean"):
    return [(rejection["line"], rejection["reason"]) for rejection in read_rejections(stem)]


def numbered_pairs(count):
    return [(f"Das ist Satz {number} .", f"This is sentence {number} .") for number in range(count)]


def noisy_pairs(count, seed=0):
    """Made-up translations, word for word, among repeats, untidy spaces and faults."""
    rng = random.Random(seed)
    words = [
        [
            "".join(rng.choices(letters, k=rng.randint(3, 8)))
            for letters in ("abdeiknrsuü", "acehlot")
        ]
        for _ in range(300)
    ]
    pairs = []
    for _ in range(count):
        src, tgt = map(" ".join, zip(*rng.choices(words, k=rng.randint(2, 20)), strict=True))
        faults = [(src, ""), (f" {src}  ", tgt), (src, f"{tgt}\0"), ("ja", f"{tgt} " * 6)]
        faults += [rng.choice(pairs or [(src, tgt)])] * 2
        pairs.append(rng.choice(faults) if rng.random() < 0.15 else (src, tgt))
    return pairs


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def group_members(group):
    """The living processes of a process group."""
    members = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, own_group = path.read_text().rpartition(")")[2].split()[:3]
            if int(own_group) == group and state != "Z":
                members.append(int(path.parent.name))
    return members


def succeeds(*arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.stderr
    return result


def write_table(name, header, rows):
    return write(name, "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows]))


needs_keys_in_order = pytest.mark.skipif(
    int(metadata.version("pyarrow").partition(".")[0]) < 24,
    reason="before 24, pyarrow sorts the keys of the test's own input",
)
