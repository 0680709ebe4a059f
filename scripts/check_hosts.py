"""Build a recipe on a cluster of several hosts, and break the cluster meanwhile.

The scheduler, two workers and the client each have a network namespace, a host name and a temporary
folder of their own, and share one folder. The output must be the same bytes as on one core, or else
the error must be clear and a rerun must resume. It needs root and iproute2.
"""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path

HOSTS = {name: f"10.77.0.{n}" for n, name in enumerate(("head", "desk", "node1", "node2"), 1)}
SCHEDULER = f"tcp://{HOSTS['head']}:8786"
PAIRS = 150_000
RECIPE = """
src_lang = "de"
tgt_lang = "en"
stage = [{ name = "pausing:Pause" }, { name = "dedup" }]
corpus = [
    { name = "news", files = ["data/news.de", "data/news.en"] },
    { name = "crawl", files = ["data/crawl.tsv"] },
]
output = { stem = "out/set", split = { dev = 50 }, shuffle = true, shards = 2 }
"""
PAUSING = '''
import os, socket, time
from corpusclean.stage import Filter

class Pause(Filter):
    """While the file `pause` exists, workers stop in the second corpus."""

    cache_key = "1"

    def check(self, batch):
        while os.path.exists("pause") and any("Web" in text for text in batch.src.texts):
            open(f"paused-{socket.gethostname()}", "w").close()
            time.sleep(0.1)
        return iter(())
'''

Process = subprocess.Popen[bytes]


class Network:
    """The hosts, on a switch with a namespace too, so the machine's own network is untouched."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._stack, self._folder = stack, folder
        for name in "switch", *HOSTS:
            subprocess.run(["ip", "netns", "add", self._namespace(name)], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", self._namespace(name)])
        self.ip("switch", "link add bridge0 up type bridge")
        for name, address in HOSTS.items():
            self.ip("switch", f"link add {name} type veth peer eth0 netns {self._namespace(name)}")
            self.ip("switch", f"link set {name} master bridge0 up")
            self.ip(name, f"address add {address}/24 dev eth0")
            self.ip(name, "link set eth0 up")
            self.ip(name, "link set lo up")
        (folder / "tmp").mkdir()
        names = "".join(f"{address} {name}\n" for name, address in HOSTS.items())
        (folder / "hosts").write_text(f"127.0.0.1 localhost\n{names}")

    def _namespace(self, name: str) -> str:
        return f"corpusclean-{os.getpid()}-{name}"

    def ip(self, host: str, arguments: str) -> None:
        subprocess.run(["ip", "-n", self._namespace(host), *arguments.split()], check=True)

    def start(self, host: str, command: str, before: str = "true") -> Process:
        """What it prints goes to HOST.log."""
        folder = shlex.quote(str(self._folder))
        script = (
            f"hostname {host} && mount --bind {folder}/hosts /etc/hosts && {before} && "
            f"mount -t tmpfs none {folder}/tmp && TMPDIR={folder}/tmp exec {command}"
        )
        inside = ["ip", "netns", "exec", self._namespace(host), "unshare", "--uts", "--mount"]
        with open(f"{host}.log", "wb") as log:
            process = subprocess.Popen(
                [*inside, "sh", "-c", script], stdout=log, stderr=log, start_new_session=True
            )
        self._stack.callback(kill, process)
        return process

    def scheduler(self) -> Process:
        process = self.start("head", f"dask scheduler --host {HOSTS['head']} --no-dashboard")
        wait_until(lambda: "Scheduler at" in log("head"))
        return process

    def workers(self, before_node2: str = "true") -> list[Process]:
        command = f"dask worker {SCHEDULER} --nthreads 1 --no-dashboard"
        started = [self.start("node1", command), self.start("node2", command, before_node2)]
        wait_until(lambda: all("Registered to" in log(host) for host in ("node1", "node2")))
        return started

    def client(self) -> Process:
        return self.start("desk", f"corpusclean --config build.toml --cluster {SCHEDULER}")


def kill(process: Process) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def log(host: str) -> str:
    return Path(f"{host}.log").read_text()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting; the client said: {log('desk')}"
        time.sleep(0.1)


def outputs() -> dict[str, bytes]:
    files = (path for path in Path("out").glob("set.*") if path.is_file())
    return {path.name: path.read_bytes() for path in files if path.name != "set.report.json"}


def succeeds(client: Process) -> None:
    assert client.wait(600) == 0, log("desk")
    assert "Traceback" not in log("desk"), log("desk")


def fails(client: Process, *words: str) -> None:
    assert client.wait(600) == 3, log("desk")
    assert all(word in log("desk") for word in words), log("desk")
    assert "Traceback" not in log("desk"), log("desk")
    assert not outputs()
    print(f"  {log('desk').strip()}")


@contextmanager
def in_the_middle(network: Network) -> Iterator[Process]:
    Path("pause").touch()
    client = network.client()
    wait_until(lambda: Path("paused-node1").exists() and Path("paused-node2").exists())
    yield client
    Path("pause").unlink()


def cut_link(network: Network) -> None:
    """The worker that is cut off keeps the shared disk, and goes on with its task."""
    network.scheduler()
    network.workers()
    with in_the_middle(network) as client:
        network.ip("switch", "link set node2 down")
    succeeds(client)


def killed_scheduler(network: Network) -> None:
    scheduler, workers = network.scheduler(), network.workers()
    with in_the_middle(network) as client:
        kill(scheduler)
    fails(client, "scheduler", "again to resume")
    for worker in workers:
        kill(worker)
    network.scheduler()
    network.workers()
    succeeds(network.client())
    assert "reused news" in log("desk"), log("desk")


def cut_client(network: Network) -> None:
    network.scheduler()
    network.workers()
    with in_the_middle(network) as client:
        network.ip("switch", "link set desk down")
    fails(client, "scheduler", "again to resume")
    network.ip("switch", "link set desk up")
    succeeds(network.client())


def late_workers(network: Network) -> None:
    network.scheduler()
    client = network.client()
    wait_until(lambda: "waiting for a worker" in log("desk"))
    network.workers()
    succeeds(client)


def unseen_input(network: Network) -> None:
    network.scheduler()
    _, blind = network.workers(before_node2="mount -t tmpfs none data")
    Path("pause").touch()
    fails(network.client(), "node2", "cannot see", "news.de")
    assert not list(Path().glob("paused-*"))
    Path("pause").unlink()
    kill(blind)
    succeeds(network.client())


EVENTS = {
    f.__name__: f for f in (late_workers, unseen_input, cut_link, killed_scheduler, cut_client)
}


def write_inputs() -> None:
    Path("data").mkdir()
    numbers = [number % (PAIRS - 999) for number in range(PAIRS)]
    Path("data/news.de").write_text("".join(f"Das ist Satz {n} .\n" for n in numbers))
    Path("data/news.en").write_text("".join(f"This is sentence {n} .\n" for n in numbers))
    crawl = (f"Das ist die Seite {n} im Web .\tThis is page {n} of the web .\n" for n in numbers)
    Path("data/crawl.tsv").write_text("".join(crawl))
    Path("build.toml").write_text(RECIPE)
    Path("pausing.py").write_text(PAUSING)
    Path("desk.log").touch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", nargs="*", help=f"any of {', '.join(EVENTS)}; by default all")
    names = parser.parse_args().events or EVENTS
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name in names:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            (folder / "shared").mkdir()
            stack.enter_context(chdir(folder / "shared"))
            write_inputs()
            subprocess.run(["corpusclean", "-qj1", "--config", "build.toml"], check=True)
            expected, began = outputs(), time.monotonic()
            shutil.rmtree("out")
            print(name, flush=True)
            EVENTS[name](Network(stack, folder))
            assert expected
            assert outputs() == expected, "the output differs from that of one core"
            print(f"  the same bytes as on one core, after {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
