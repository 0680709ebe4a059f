"""A real scheduler and real worker processes, on the loopback interface."""

import gzip
import importlib
import itertools
import os
import pickle
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import chdir, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from corpusclean import (
    Dedup,
    Input,
    InputError,
    KeepBest,
    Length,
    Model,
    Output,
    Pipeline,
    WorkerError,
    preset,
)
from corpusclean.run.executors.cluster import Cluster
from corpusclean.run.executors.scheduler import connect
from tests.helpers import (
    COMMAND,
    cli,
    group_members,
    lines,
    noisy_pairs,
    numbered_pairs,
    read_pairs,
    wait_until,
    write,
    write_pairs,
)

pytestmark = pytest.mark.usefixtures("folder")
PAIRS = noisy_pairs(15_000)


@pytest.fixture(autouse=True)
def many_partitions(monkeypatch):
    monkeypatch.setattr("corpusclean.run.selection._ROWS_PER_PARTITION", 4000)


@pytest.fixture(scope="module")
def client():
    with connect("local", 2) as client:
        yield client


def assert_same_as_serial(client, pipeline, *files, input=None, **output):
    serial = pipeline.run(*files, input=input, output=Output(stem="out", **output))
    expected = {path: Path(path).read_bytes() for path in serial.outputs[:-1]}
    for path in serial.outputs:
        os.unlink(path)
    report = pipeline.run(*files, input=input, output=Output(stem="out", **output), cluster=client)
    assert {path: Path(path).read_bytes() for path in report.outputs[:-1]} == expected
    assert replace(report, notes=[]) == replace(serial, notes=[])
    assert not list(Path().glob("*.parts"))
    return report


@pytest.mark.parametrize(
    ("stages", "output"),
    [
        (None, {"html": "page.html"}),
        ([lambda src, tgt: "k" in src, Dedup()], {"shards": 7}),
        ([Dedup(by="src"), Length(max_len=9), Dedup(by="tgt", loose=True)], {"format": "tsv"}),
        pytest.param(preset("web"), {"scores": "scores.jsonl"}, marks=pytest.mark.slow),
        (
            [Dedup(keep="best", max=2), KeepBest("80%")],
            {"split": "dev=50,test=1%", "shuffle": True, "origin": True, "shards": 2},
        ),
    ],
    ids=["default", "dedup", "two dedups", "web", "training set"],
)
def test_same_as_serial(client, stages, output):
    files = write_pairs(PAIRS, "a")
    # Made-up words are in no language.
    files = [Path(name).rename(new) for name, new in zip(files, ("src", "tgt"), strict=True)]
    assert assert_same_as_serial(client, Pipeline(stages), *files, **output).kept > 1000


def test_a_subword_limit(client):
    import sentencepiece

    files = write_pairs(PAIRS)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(src for src, _ in PAIRS[:500]), model_prefix="pieces", vocab_size=100
    )
    pipeline = Pipeline([Length(max_len=60)], model=Model(tokenizer="pieces.model"))
    assert assert_same_as_serial(client, pipeline, *files).rejected["too_long"] > 1000


def test_a_table_with_a_header_odd_ends_and_a_side_file(client):
    write("a.tsv", "\ufeffde\ten\r\n" + "\r\n".join(map("\t".join, PAIRS)) + "x" * 2_000_000)
    write("a.ids", "".join(f"{number}\n" for number in range(len(PAIRS))) + "\n\n")
    assert_same_as_serial(client, Pipeline([Dedup()]), "a.tsv", input=Input(side_files="a.ids"))


def test_many_files_compressed_or_not(client):
    for number, pairs in ((1, PAIRS[:9000]), (2, []), (10, PAIRS[8000:])):
        write_pairs(pairs, f"part{number}")
    write("part1.en", gzip.compress(Path("part1.en").read_bytes()))
    assert_same_as_serial(client, Pipeline([Dedup()]), "part*.de", "part*.en")


@pytest.mark.parametrize("pairs", [[], [("a", "")]])
def test_nothing_to_keep(client, pairs):
    assert_same_as_serial(client, Pipeline([Dedup()]), *write_pairs(pairs))


def test_unequal_counts_are_found_before_cleaning(client):
    write_pairs(PAIRS)
    write("a.en", Path("a.en").read_bytes() + b"more")
    with pytest.raises(InputError, match=r"a\.de has 15000, a\.en has 15001"):
        Pipeline([lambda src, tgt: 1 / 0]).run("a.de", "a.en", cluster=client)
    assert sorted(os.listdir()) == ["a.de", "a.en"]


def test_a_worker_killed_while_filtering(client):
    def dies_once(src, tgt):
        if src == PAIRS[9000][0] and threading.current_thread().name != "MainThread":
            with suppress(FileExistsError):
                os.mkdir("died")
                os.kill(os.getpid(), signal.SIGKILL)
        return True

    assert_same_as_serial(client, Pipeline([dies_once]), *write_pairs(PAIRS))
    assert os.path.exists("died")


def test_a_worker_killed_while_it_decides(client):
    class DiesOnce(Dedup):
        def decide(self, tables):
            if threading.current_thread().name != "MainThread":
                with suppress(FileExistsError):
                    os.mkdir("died")
                    os.kill(os.getpid(), signal.SIGKILL)
            return super().decide(tables)

    assert_same_as_serial(client, Pipeline([DiesOnce()]), *write_pairs(PAIRS))
    assert os.path.exists("died")


STALL = """
import os, time
from corpusclean.stage import Filter

class Stall(Filter):
    cache_key = "first"

    def check(self, batch):
        if "Das ist Satz 1000 ." in batch.src.texts:
            with open("seen", "a") as seen:
                print(self.cache_key, file=seen)
        while "Das ist Satz 50000 ." in batch.src.texts and os.path.exists("stall"):
            open("stalled", "w").close()
            time.sleep(0.05)
        return iter(())
"""


@contextmanager
def stalled_run(*options):
    """A client whose run has got stuck after finishing some ranges. It is killed afterwards."""
    write_pairs(numbered_pairs(60_000))
    write("stall", "")
    write("cluster_stall.py", STALL)
    write("c.toml", '[[stage]]\nname = "cluster_stall:Stall"')
    arguments = [*COMMAND, "a.de", "a.en", "--config", "c.toml", *options]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            wait_until(
                lambda: os.path.exists("stalled") and list(Path().glob("*.parts/*/0-*.part"))
            )
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            os.unlink("stall")
    assert not os.path.exists("a.clean.de")


def leftovers():
    return [*Path().glob("*.parts"), *Path().glob(".partial*")]


def test_a_killed_client_resumes(client):
    with stalled_run("--cluster", client.scheduler.address, "--dedup") as killed:
        pass
    said = subprocess.run(killed.args, check=True, capture_output=True, text=True).stderr
    assert (read_pairs(), lines("seen"), leftovers()) == (numbered_pairs(60_000), ["first"], [])
    assert "resumed from" in said


@pytest.mark.parametrize("change", ["input", "settings", "code"])
@pytest.mark.slow
def test_old_parts_are_never_mixed_with_a_changed_run(client, change):
    with stalled_run("--cluster", client.scheduler.address) as killed:
        pass
    if change == "input":
        write("a.de", Path("a.de").read_bytes().replace(b"Das ist Satz 0", b"das ist satz 0"))
    elif change == "code":
        write("cluster_stall.py", STALL.replace("first", "second"))
    command = killed.args + ["--lowercase"] * (change == "settings")
    said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert lines("seen") == ["first", "second" if change == "code" else "first"]
    assert (read_pairs()[0][0] == "das ist satz 0 .") == (change != "code")
    assert ("not resumed" in said, "resumed from" in said, leftovers()) == (True, False, [])


@pytest.mark.slow
def test_a_run_on_one_core_clears_away_what_a_killed_cluster_left(client):
    with stalled_run("--cluster", client.scheduler.address):
        assert len(leftovers()) > 1
    wait_until(
        lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values())
    )
    assert (cli("a.de", "a.en", "-j1").exit_code, leftovers()) == (0, [])


@pytest.mark.slow
def test_ctrl_c_shuts_down_the_local_cluster_which_listens_on_loopback_only():
    import psutil

    with stalled_run("--cluster", "local", "-j2") as process:
        members = [psutil.Process(pid) for pid in group_members(process.pid)]
        listening = [c for p in members for c in p.net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        os.killpg(process.pid, signal.SIGINT)
        message = process.communicate(timeout=60)[1]
        assert (process.returncode, b"Traceback" in message) == (130, False), message.decode()
        wait_until(lambda: not group_members(process.pid))


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr("corpusclean.run.executors.scheduler._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        result = cli(*write_pairs(PAIRS[:5]), "--cluster", address)
    assert (result.exit_code, sorted(os.listdir())) == (3, ["a.de", "a.en"])
    assert f"cannot reach a Dask scheduler at {address}" in result.stderr


def test_a_path_that_workers_cannot_see(client):
    write_pairs(PAIRS[:5])
    # This name exists for one process only.
    private = f"/proc/self/task/{os.getpid()}/cwd/a.de"
    with pytest.raises(WorkerError, match=r"cannot see .*a\.de; it must be on a shared disk"):
        Pipeline().run(private, "a.en", output="out", cluster=client)


def test_input_that_changes_during_the_run_is_an_error(client):
    def touches_the_input(src, tgt):
        os.utime("a.en")
        return True

    with pytest.raises(InputError, match="changed while"):
        Pipeline([touches_the_input]).run(*write_pairs(PAIRS[:50]), cluster=client)
    assert not os.path.exists("a.clean.de")


def test_tls_that_is_not_set_up():
    # In a process of its own, to see what Dask prints on the way out.
    command = [*COMMAND, *write_pairs(PAIRS[:5]), "--cluster", "tls://127.0.0.1:1"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr.count("\n")) == (3, 1)
    assert "distributed.comm.tls" in result.stderr


def test_a_worker_without_corpusclean():
    def forget_it():
        sys.modules["corpusclean.run.executors"] = None

    with connect("local", 1) as client:
        client.run(forget_it)
        with pytest.raises(WorkerError, match=r"cannot import corpusclean.*install corpusclean"):
            Pipeline().run(*write_pairs(PAIRS[:5]), cluster=client)


def rewrite(name, text):
    """Python takes a file of the same size and second for unchanged."""
    shutil.rmtree(Path(name).with_name("__pycache__"), ignore_errors=True)
    write(name, text)
    os.utime(name, (time.time() - 60,) * 2)


def test_an_edited_stage_runs_as_edited(client):
    stage = "import edited_helper\ndef keep(src, tgt): return src {} edited_helper.TEXT"
    for place, test, text, kept in (
        ("x", "==", "a", "a"),
        ("x", "==", "b", "b"),
        ("y", "!=", "b", "a"),
    ):
        os.makedirs(place, exist_ok=True)
        with chdir(place):
            rewrite("edited_stage.py", stage.format(test))
            rewrite("edited_helper.py", f"TEXT = {text!r}")
            write("c.toml", '[[stage]]\nname = "edited_stage:keep"')
            files = write_pairs([("a", "1"), ("b", "2")])
            cluster = ["--cluster", client.scheduler.address]
            subprocess.run([*COMMAND, *files, "--config", "c.toml", *cluster], check=True)
            assert lines("a.clean.de") == [kept]


def test_workers_run_what_the_client_imported_even_if_its_file_has_changed(client, monkeypatch):
    monkeypatch.syspath_prepend(".")
    write("imported_stage.py", "TEXT = 'a'\ndef keep(src, tgt): return src == TEXT")
    module = importlib.import_module("imported_stage")
    write("imported_stage.py", "TEXT = 'bb'\ndef keep(src, tgt): return src == TEXT")
    files = write_pairs([("a", "1"), ("bb", "2")])
    try:
        for kept in "a", "bb":
            Pipeline([module.keep]).run(*files, cluster=client)
            assert lines("a.clean.de") == [kept]
            importlib.reload(module)
    finally:
        del sys.modules["imported_stage"]


def test_a_library_that_is_replaced_under_the_workers_stops_the_run(client):
    os.mkdir("site-packages")
    library = os.path.abspath(write("site-packages/replaced.py", ""))
    files = write_pairs(PAIRS[:5])
    load = f"import sys; sys.path.append({os.path.dirname(library)!r}); import replaced"
    client.run(lambda: exec(load))
    try:
        Pipeline().run(*files, cluster=client)
        write(library, "NEW = 1")
        with pytest.raises(WorkerError, match=r"worker tcp.*replaced\.py has changed.*restart"):
            Pipeline().run(*files, cluster=client)
    finally:
        client.run(lambda: sys.modules.pop("replaced") and None)


def test_a_shared_value_that_someone_overwrote_is_not_loaded(client):
    class Planted:
        def __reduce__(self):
            return os.mkdir, ("loaded",)

    paths = (os.path.abspath(f"shared-{number}") for number in itertools.count())
    cluster = Cluster(client, SimpleNamespace(new_path=paths.__next__), [])
    cluster.share(value := ["large"])
    write("shared-1", pickle.dumps(Planted()))
    with pytest.raises(WorkerError, match="shared-1 is not what the client wrote"):
        list(cluster.map(len, [(value,)]))
    assert not os.path.exists("loaded")


@pytest.fixture
def lone_scheduler():
    """One with no workers, which tells its address in the file `s.json`."""
    options = "--host 127.0.0.1 --port 0 --dashboard-address 127.0.0.1:0 --scheduler-file s.json"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", *options.split()]
    with subprocess.Popen([*command, "--no-dashboard"], stderr=subprocess.DEVNULL) as scheduler:
        yield scheduler
        scheduler.kill()


@pytest.mark.slow
def test_no_worker_joins_and_then_the_scheduler_dies(lone_scheduler):
    command = [*COMMAND, *write_pairs(PAIRS[:5]), "--cluster", "s.json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        assert any("waiting for a worker to join" in line for line in run.stderr)
        lone_scheduler.kill()
        message = "".join(run.stderr)
    assert run.returncode == 3
    assert re.fullmatch(".*lost the Dask scheduler.*again to resume\n", message), message


@pytest.mark.parametrize("state", ["connecting", "closed"])
@pytest.mark.slow
def test_the_scheduler_dies_between_two_tasks(lone_scheduler, monkeypatch, state):
    monkeypatch.setattr("corpusclean.run.executors.scheduler._CONNECT_SECONDS", 1)
    monkeypatch.setattr("corpusclean.run.executors.cluster.PATIENCE_SECONDS", 0.2)

    def run():
        with connect("s.json", 1) as client:
            cluster = Cluster(client, SimpleNamespace(new_path=lambda: "run"), [])
            lone_scheduler.kill()
            wait_until(lambda: client.status == state)
            list(cluster.map(len, [("a",)]))

    with pytest.raises(WorkerError, match="lost the Dask scheduler"):
        run()
