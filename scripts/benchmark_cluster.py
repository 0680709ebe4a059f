"""Compare two Dask workers with -j 2, on ten million pairs with --dedup. A tenth are repeats."""

import filecmp
import resource
import tempfile
from pathlib import Path

from distributed import Client, LocalCluster
from measuring import CORPUSCLEAN, argument_parser, made_distinct, median_costs, write_mix

COPIES, DISTINCT_COPIES = 50, 45


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of which the median is taken")
    arguments = parser.parse_args()
    data = arguments.data
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_mix(
            data, folder / "big", COPIES, lambda line, n: made_distinct(line, n % DISTINCT_COPIES)
        )
        command = [CORPUSCLEAN, "--dedup", "big.de", "big.en", "-o"]
        loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
        with (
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
            workers = set(client.nthreads())
            commands = [
                [*command, "local", "-j2"],
                [*command, "dask", "--cluster", cluster.scheduler_address],
                [*command, "started", "--cluster", "local", "-j2"],
            ]
            local, dask, started = median_costs(commands, folder, arguments.runs)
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
        )


if __name__ == "__main__":
    main()
