"""Reaches a Dask scheduler, or starts one on this machine. Needs the extra `cluster`."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from corpusclean.errors import WorkerError, import_extra

LOG = logging.getLogger("corpusclean")
PATIENCE_SECONDS = 3
"""How long a run waits before it says for what."""

_CONNECT_SECONDS, _START_SECONDS = 5, 120
_LOOPBACK = "127.0.0.1"
# These serve Dask's dashboard, which a local cluster has not.
_UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@contextmanager
def connect(cluster: Any, jobs: int) -> Iterator[Any]:
    """A client for `cluster`. What is started here is shut down here; a user's client is not."""
    start_method = _start_method() if cluster == "local" else None
    distributed = import_extra("distributed", "cluster")
    with ExitStack() as stack:
        if isinstance(cluster, str):
            # Dask logs a traceback for a lost scheduler, beside the error that we report.
            (log := logging.getLogger("distributed.client")).addFilter(_is_no_error)
            stack.callback(log.removeFilter, _is_no_error)
            address = cluster
            if cluster == "local":
                address = stack.enter_context(_local_cluster(jobs, start_method))
            cluster = stack.enter_context(_client(address))
        try:
            yield cluster
        except distributed.KilledWorker as error:
            raise WorkerError(
                "workers died again and again on one task, perhaps for lack of memory; "
                "run the same command again to resume"
            ) from error
        except (CancelledError, distributed.client.ClosedClientError, OSError) as error:
            cause = getattr(error, "reason", None) or str(error).partition("\n")[0]
            raise WorkerError(
                f"lost the Dask scheduler ({cause}); once it runs, "
                "run the same command again to resume"
            ) from error


def _is_no_error(record: logging.LogRecord) -> bool:
    return record.levelno < logging.ERROR


def _client(address: str) -> Any:
    import distributed

    try:
        if address.endswith(".json"):
            address = _address_in(address)
        # Dask would notice too, but leave a half-made client that hangs when it is collected.
        if address.startswith("tls:") and not _has_tls_settings():
            raise ValueError("TLS is not set up")
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cure = "; set Dask's distributed.comm.tls settings" if address.startswith("tls:") else ""
        raise WorkerError(f"cannot reach a Dask scheduler at {address}: {error}{cure}") from error


def _address_in(scheduler_file: str) -> str:
    """A batch script starts the scheduler and the client together, so the file may come late."""
    for second in range(_START_SECONDS):
        with suppress(FileNotFoundError, ValueError, KeyError):
            return str(json.loads(Path(scheduler_file).read_bytes())["address"])
        if second == PATIENCE_SECONDS:
            LOG.warning("waiting for a Dask scheduler to write %s", scheduler_file)
        time.sleep(1)
    raise OSError(f"no scheduler wrote that file in {_START_SECONDS} seconds")


def _has_tls_settings() -> bool:
    import dask
    import distributed

    context = distributed.Security().get_connection_args("client")["ssl_context"]
    return bool(context or dask.config.get("distributed.client.security-loader", None))


def _start_method() -> str:
    """Importing Dask takes a second. A fork server does so once for all workers, while we do."""
    if sys.platform == "linux":
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["distributed", "corpusclean.api"])
        with suppress(OSError):  # its socket's path, in TMPDIR, is too long
            forkserver.ensure_running()
            return "forkserver"
    return "spawn"


@contextmanager
def _local_cluster(jobs: int, start_method: str | None) -> Iterator[str]:
    import dask
    import distributed

    if start_method == "forkserver":  # or Dask would import pandas here, to no purpose
        distributed.utils._forkserver_preload_set = True
    with (
        dask.config.set(_UNWATCHED | {"distributed.worker.multiprocessing-method": start_method}),
        distributed.LocalCluster(
            n_workers=jobs,
            threads_per_worker=1,
            processes=True,
            protocol="tcp",
            host=_LOOPBACK,
            # Without an address of their own, these listen on every interface.
            dashboard_address=f"{_LOOPBACK}:0",
            worker_dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            # Ctrl-C reaches the whole process group, and it is for the client to act on.
            preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster.scheduler_address
