"""Compare two Dask workers with -j 2, on ten million pairs with --dedup. A tenth are repeats.

Also measures the cluster's use of the shared disk, and scales that to a billion pairs.
"""

import filecmp
import resource
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from distributed import Client, LocalCluster
from measuring import CORPUSCLEAN, argument_parser, made_distinct, median_costs, write_mix

JOB = ["--dedup", "big.de", "big.en", "-o"]
LOCAL_CLUSTER = ["--cluster", "local", "-j2"]
BYTES_A_PAIR = 230


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def traffic() -> tuple[int, int]:
    counters = psutil.Process().io_counters()
    return counters.read_chars, counters.write_chars


def size_of(folder: Path) -> int:
    total = 0
    with suppress(FileNotFoundError):
        for path in folder.iterdir():
            with suppress(FileNotFoundError):
                total += size_of(path) if path.is_dir() else path.stat().st_size
    return total


def print_disk_use(client: Client, folder: Path) -> None:
    input_bytes = sum(path.stat().st_size for path in folder.glob("big.*"))
    (out := folder / "sharded").mkdir()
    command = [CORPUSCLEAN, "-q", "--no-sync", *JOB, out / "clean", "--shards", "64"]
    before, peak = client.run(traffic).values(), 0
    with subprocess.Popen([*command, "--cluster", client.scheduler.address], cwd=folder) as run:
        while run.poll() is None:
            peak = max(peak, size_of(out))
            time.sleep(0.02)
    assert run.returncode == 0
    after = client.run(traffic).values()
    read, written = (sum(w[at] for w in after) - sum(w[at] for w in before) for at in (0, 1))
    print(f"with --shards, in sizes of the input, and for a billion pairs of {BYTES_A_PAIR} bytes:")
    for name, size in ("read", read), ("written", written), ("most on disk", peak):
        print(f"  {name}: {size / input_bytes:.2f}, {size / input_bytes * BYTES_A_PAIR:.0f} GB")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of which the median is taken")
    parser.add_argument("--copies", type=int, default=50, help="of the 200,000 pairs of the mix")
    parser.add_argument("--peer", type=Path, help="another corpusclean, which must not sync")
    arguments = parser.parse_args()
    distinct = round(arguments.copies * 0.9)
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as name,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="1GB",
            host="127.0.0.1",
            protocol="tcp",
            **loopback,
        ) as cluster,
        Client(cluster) as client,
    ):
        folder, workers = Path(name), set(client.nthreads())
        write_mix(
            arguments.data,
            folder / "big",
            arguments.copies,
            lambda line, copy: made_distinct(line, copy % distinct),
        )
        command = [CORPUSCLEAN, "--no-sync", *JOB]
        commands = [
            [*command, "local", "-j2"],
            [*command, "dask", "--cluster", cluster.scheduler_address],
            [*command, "started", *LOCAL_CLUSTER],
        ]
        if arguments.peer:
            commands.append([arguments.peer.absolute(), *JOB, "peer", *LOCAL_CLUSTER])
        local, dask, started, *peer = median_costs(commands, folder, arguments.runs)
        peaks = client.run(peak_mb)
        same = all(
            filecmp.cmp(folder / f"local.{ending}", folder / f"dask.{ending}", shallow=False)
            for ending in ("de", "en", "rejected.jsonl")
        )
        print(f"-j2: {local.wall:.1f} s wall, {local.cpu:.1f} CPU s, peak {local.peak_mb:.0f} MB")
        print(
            f"two Dask workers: {dask.wall:.1f} s wall, {dask.wall / local.wall:.2f} times -j2"
            f" | peak {max(peaks.values()):.0f} MB a worker,"
            f" {'none' if set(peaks) == workers else 'SOME'} restarted"
            f" | output {'identical' if same else 'DIFFERENT'}"
        )
        print(
            f"--cluster local, which also starts and stops them: {started.wall:.1f} s wall,"
            f" {started.wall / local.wall:.2f} times -j2"
            + "".join(f", {started.wall / cost.wall:.2f} times the peer's" for cost in peer)
        )
        print_disk_use(client, folder)


if __name__ == "__main__":
    main()
