"""Reaching a cluster, and running tasks on it."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from corpusclean.errors import CorpusCleanError, WorkerError, import_extra

distributed = import_extra("distributed", "cluster")

T = TypeVar("T")

_CONNECT_SECONDS = 5
_LOOPBACK = "127.0.0.1"


@contextmanager
def connect(cluster: Any, jobs: int) -> Iterator[Any]:
    """A client for `cluster`. What is started here is shut down here; a user's client is not."""
    with ExitStack() as stack:
        if isinstance(cluster, str):
            address = cluster
            if cluster == "local":
                address = stack.enter_context(_local_cluster(jobs)).scheduler_address
            try:
                client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise WorkerError(f"cannot reach a Dask scheduler at {address}: {error}") from error
            cluster = stack.enter_context(client)
        try:
            yield cluster
        except distributed.KilledWorker as error:
            raise WorkerError(
                "workers died again and again on one task, perhaps for lack of memory; "
                "run the same command again to resume"
            ) from error
        except (CancelledError, distributed.client.ClosedClientError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise WorkerError(
                f"the cluster failed ({cause}); run the same command again to resume"
            ) from error


def _local_cluster(jobs: int) -> Any:
    return distributed.LocalCluster(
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
    )


@dataclass(frozen=True)
class InClientsPlace:
    """A function that runs in the client's working folder, with the client's own modules in reach.

    So relative paths, and stages that are imported from a user's file, mean the same on a worker.
    """

    function: Callable[..., Any]
    folder: str
    module_folders: tuple[str, ...]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "InClientsPlace":
        installed = (sys.prefix, sys.base_prefix)
        own = (os.path.abspath(path) for path in sys.path if not path.startswith(installed))
        return cls(function, os.getcwd(), tuple(own))

    def __call__(self, *arguments: Any) -> Any:
        sys.path += [folder for folder in self.module_folders if folder not in sys.path]
        try:
            os.chdir(self.folder)
        except OSError as error:
            raise WorkerError(f"a worker cannot see the working folder {self.folder}") from error
        return self.function(*arguments)


def _error_as_result(function: Callable[..., Any], *arguments: Any) -> Any:
    """Dask would log our errors with a traceback, on top of the user's message."""
    try:
        return function(*arguments)
    except CorpusCleanError as error:
        return error


def run_tasks(
    client: Any, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]
) -> Iterator[tuple[int, T]]:
    """Each call's number and result, as they finish. Leaving early cancels the rest."""
    task = InClientsPlace.of(function)
    futures = {
        client.submit(_error_as_result, task, *arguments, pure=False): number
        for number, arguments in enumerate(calls)
    }
    try:
        for future in distributed.as_completed(list(futures), loop=client.loop):
            result = future.result()
            if isinstance(result, CorpusCleanError):
                raise result
            # Released, or the death of its worker would have it run again.
            future.release()
            yield futures.pop(future), result
    finally:
        for future in futures:
            future.release()


def gathered(client: Any, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> list[T]:
    """The results of some calls, in their order."""
    results = dict(run_tasks(client, function, calls))
    return [results[number] for number in range(len(results))]
