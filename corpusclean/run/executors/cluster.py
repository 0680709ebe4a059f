"""Tasks on Dask distributed. Needs the extra `cluster`, and a disk that all can see."""

import io
import logging
import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from corpusclean.errors import CorpusCleanError, SettingsError, WorkerError, import_extra
from corpusclean.files.streams import reading, writing
from corpusclean.run.disk import Scratch
from corpusclean.run.executors.base import Call, Executor
from corpusclean.version import __version__

distributed = import_extra("distributed", "cluster")
dask = import_extra("dask", "cluster")
cloudpickle = import_extra("cloudpickle", "cluster")  # unlike pickle, it can take a lambda

T = TypeVar("T")

_CONNECT_SECONDS = 5
_LOOPBACK = "127.0.0.1"
_TASKS_AHEAD = 2048
_SAME_INSTALLATION = f"install corpusclean {__version__} with its extra 'cluster' there"


@contextmanager
def connect(cluster: Any, jobs: int) -> Iterator[Any]:
    """A client for `cluster`. What is started here is shut down here; a user's client is not."""
    with ExitStack() as stack:
        if isinstance(cluster, str):
            address = cluster
            if cluster == "local":
                address = stack.enter_context(_local_cluster(jobs)).scheduler_address
            cluster = stack.enter_context(_client(address))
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


def _client(address: str) -> Any:
    try:
        # Dask would notice too, but leave a half-made client that hangs when it is collected.
        if address.startswith("tls:") and not _has_tls_settings():
            raise ValueError("TLS is not set up")
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cure = "; set Dask's distributed.comm.tls settings" if address.startswith("tls:") else ""
        raise WorkerError(f"cannot reach a Dask scheduler at {address}: {error}{cure}") from error


def _has_tls_settings() -> bool:
    context = distributed.Security().get_connection_args("client")["ssl_context"]
    return bool(context or dask.config.get("distributed.client.security-loader", None))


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


class Cluster(Executor):
    """Tasks travel as bytes, so the scheduler needs neither corpusclean nor the user's modules."""

    is_remote = True

    def __init__(self, client: Any, scratch: Scratch, inputs: Sequence[str]) -> None:
        self._client, self._scratch = client, scratch
        self._shared: dict[int, tuple[object, str]] = {}
        installed = (sys.prefix, sys.base_prefix)
        own = [os.path.abspath(path) for path in sys.path if not path.startswith(installed)]
        self._setting = __version__, os.getcwd(), own
        self._launcher = _launcher()
        for missing in self.map(_first_unreadable, [(list(map(os.path.abspath, inputs)),)]):
            if missing:
                raise WorkerError(f"a worker cannot see {missing}; it must be on a shared disk")

    def share(self, value: object) -> None:
        if id(value) not in self._shared:
            path, data = self._scratch.new_path(), self._pickled(value)
            with writing(path), open(path, "wb") as file:
                file.write(data)
            self._shared[id(value)] = value, path

    def map(self, function: Callable[..., T], calls: Iterable[Call]) -> Iterator[T]:
        futures: deque[Any] = deque()
        try:
            for call in calls:
                task = self._pickled((function, call))
                futures.append(self._client.submit(self._launcher, self._setting, task, pure=False))
                if len(futures) > _TASKS_AHEAD:
                    yield _result(futures.popleft())
            while futures:
                yield _result(futures.popleft())
        finally:
            for future in futures:
                future.release()

    def _pickled(self, value: object) -> bytes:
        shared, file = self._shared, io.BytesIO()

        class Pickler(cloudpickle.Pickler):  # type: ignore[name-defined,misc]
            def persistent_id(self, value: object) -> str | None:
                return shared[id(value)][1] if id(value) in shared else None

        try:
            Pickler(file).dump(value)
        except (pickle.PicklingError, TypeError) as error:
            raise SettingsError(f"a stage cannot be sent to a cluster: {error}") from error
        return file.getvalue()


def _result(future: Any) -> Any:
    try:
        answer = future.result()
    finally:
        future.release()  # or the death of its worker would have it run again
    if isinstance(answer, str):
        raise WorkerError(answer)
    if isinstance(result := pickle.loads(answer), Exception):
        raise result
    return result


def _launcher() -> Callable[..., bytes | str]:
    """A nested function is pickled whole, so it runs even where corpusclean is missing."""
    cure = _SAME_INSTALLATION

    def clean(setting: tuple[str, str, list[str]], task: bytes) -> bytes | str:
        # Relative paths, and stages from the user's own files, then mean the same as in the client.
        version, folder, module_folders = setting
        sys.path += [own for own in module_folders if own not in sys.path]
        try:
            os.chdir(folder)
            from corpusclean.run.executors import cluster
        except OSError:
            return f"a worker cannot see the working folder {folder}"
        except ImportError as error:
            return f"a worker cannot import corpusclean ({error}); {cure}"
        if (theirs := vars(cluster)["__version__"]) != version:
            return f"a worker has corpusclean {theirs}; {cure}"
        return cluster.run_task(task)

    return clean


def run_task(task: bytes) -> bytes:
    """Our errors are results, as Dask would log them with a traceback."""
    try:
        function, call = _Unpickler(io.BytesIO(task)).load()
        result = function(*call)
    except ImportError as error:
        result = WorkerError(f"a worker lacks a module ({error}); {_SAME_INSTALLATION}")
    except (CorpusCleanError, MemoryError) as error:
        result = error
    return pickle.dumps(result, protocol=5)


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, pid: str) -> object:
        return _shared_value(pid)


@lru_cache(maxsize=8)
def _shared_value(path: str) -> object:
    if not os.path.exists(path):
        raise WorkerError(f"a worker cannot see {path}; it must be on a shared disk")
    with reading(path), open(path, "rb") as file:
        data = file.read()
    return _Unpickler(io.BytesIO(data)).load()


def _first_unreadable(paths: list[str]) -> str | None:
    return next((path for path in paths if not os.access(path, os.R_OK)), None)
