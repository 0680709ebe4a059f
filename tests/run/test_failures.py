"""Whole output or none, and no process left, whatever ends a run."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from corpusclean import InputError, OutputError, Pipeline
from tests.helpers import (
    COMMAND,
    cli,
    group_members,
    numbered_pairs,
    read_pairs,
    shell,
    wait_until,
    write,
    write_pairs,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

OLD = [("alt", "old")]
STALL = """
import os, time
def stall(src, tgt):
    if src == "Das ist Satz 40000 .":
        open(f"stalled-{os.getpid()}", "w").close()
        time.sleep(120)
    return True
"""


@pytest.fixture
def stalled(folder):
    """A run that is stuck half-way, over the outputs of an earlier one. Also the stuck worker."""
    cli(*write_pairs(OLD))
    write_pairs(numbered_pairs(100_000))
    write("stall.py", STALL)
    write("stall.toml", '[[stage]]\nname = "stall:stall"')
    arguments = [*COMMAND, "-j2", "--config", "stall.toml", "a.de", "a.en"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            marker = wait_until(lambda: next(folder.glob("stalled-*"), None))
            yield process, int(marker.name.partition("-")[2])
            wait_until(lambda: not group_members(process.pid))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def temporaries():
    return list(Path().glob(".partial*"))


def test_kill_9_keeps_the_old_output_and_the_rerun_is_whole(stalled):
    process, _ = stalled
    process.kill()
    process.wait()
    assert read_pairs() == OLD
    assert temporaries()
    cli("a.de", "a.en")
    assert (len(read_pairs()), temporaries()) == (100_000, [])


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_interruption_cleans_up(stalled, number, status):
    process, _ = stalled
    os.killpg(process.pid, number)
    assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert (process.returncode, read_pairs(), temporaries()) == (status, OLD, [])


def test_a_killed_worker_ends_the_run(stalled):
    process, worker = stalled
    os.kill(worker, signal.SIGKILL)
    assert b"a worker was killed by signal 9" in process.communicate(timeout=30)[1]
    assert (process.returncode, read_pairs(), temporaries()) == (3, OLD, [])


@pytest.mark.parametrize(
    "line",
    [
        "ulimit -f 20; corpusclean -j2 a.de a.en",
        "ulimit -f 20; corpusclean a.de a.en --out-tgt b.gz",
        "corpusclean -j2 a.de a.en --out-tgt /dev/full",
        "corpusclean a.de a.en --report /dev/full",
    ],
)
def test_a_full_disk_changes_nothing(folder, line):
    cli(*write_pairs(OLD))
    write_pairs(numbered_pairs(100_000))
    result = shell(line)
    assert (result.returncode, read_pairs(), temporaries()) == (3, OLD, [])
    assert result.stderr.startswith(b"corpusclean: error: cannot write")
    assert result.stderr.count(b"\n") == 1


def test_new_output_is_never_beside_old(folder):
    cli(*write_pairs(OLD))

    def block_the_source(done, total):
        os.unlink("a.clean.de")
        os.mkdir("a.clean.de")

    with pytest.raises(OutputError):
        Pipeline().run(*write_pairs([("neu", "new")]), progress=block_the_source)
    assert sorted(map(str, Path().glob("a*"))) == ["a.clean.de", "a.de", "a.en"]


def test_the_report_is_put_in_place_last(folder):
    write_pairs(OLD)
    script = (
        "import sys, corpusclean\n"
        "sys.addaudithook(lambda event, names: event == 'os.rename' and print(names[1]))\n"
        "corpusclean.Pipeline().run('a.de', 'a.en', output=corpusclean.Output(html='a.html'))"
    )
    placed = shell(f"python {write('job.py', script)}").stdout.decode().split()
    placed = [
        os.path.basename(path) for path in placed if not re.search("__pycache__|partial", path)
    ]
    assert (len(placed), placed[-1]) == (5, "a.clean.report.json")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("--print-config >/dev/full", 3),
        ("--help >/dev/full", 3),
        ("--check a.de a.en >/dev/full", 3),
        ("--check a.de a.en >&-", 3),
        ("a.de a.en -o - >&-", 3),
        ("- <&-", 3),
        ("a.de a.en 2>/dev/full", 3),
        ("a.de a.en 2>&-", 0),
        ("a.de absent 2>&-", 3),
        ("a.de absent 2>/dev/full", 3),
        ("--config c.toml --report c.toml a.de a.en", 2),
    ],
)
def test_full_and_closed_streams(folder, line, status):
    write_pairs([("a", "b"), ("c", "")])
    write("c.toml", "format = 1")
    result = shell(f"corpusclean {line}")
    assert (result.returncode, result.stdout) == (status, b"")
    assert result.stderr.count(b"\n") == ("2>" not in line)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_file_that_is_cut_short_during_the_run(folder, tiny_blocks, jobs):
    write("a.tsv", "".join(f"{src}\t{tgt}\n" for src, tgt in numbered_pairs(5000)))
    with pytest.raises(InputError, match=r"a\.tsv changed while"):
        Pipeline().run("a.tsv", jobs=jobs, progress=lambda *_: os.truncate("a.tsv", 50_000))
    assert os.listdir() == ["a.tsv"]


def test_ctrl_c_while_starting_is_quiet(folder):
    write(
        "numpy.py", "import os, signal, time; os.kill(os.getpid(), signal.SIGINT); time.sleep(60)"
    )
    result = subprocess.run([*COMMAND, "a.de", "a.en"], capture_output=True, preexec_fn=listen)
    assert (result.returncode, result.stderr) == (130, b"")


def listen():
    """A test runner in the background passes on that Ctrl-C is to be ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
