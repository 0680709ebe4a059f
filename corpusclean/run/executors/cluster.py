"""Tasks on Dask distributed. Needs the extra `cluster`, and a disk that all can see."""

import ctypes
import hashlib
import io
import os
import pickle
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeVar

from corpusclean.errors import CorpusCleanError, SettingsError, WorkerError, import_extra
from corpusclean.files.streams import reading, writing
from corpusclean.run.executors import user_code
from corpusclean.run.executors.base import Call, Executor
from corpusclean.run.executors.scheduler import LOG, PATIENCE_SECONDS
from corpusclean.version import __version__

cloudpickle = import_extra("cloudpickle", "cluster")  # unlike pickle, it can take a lambda
psutil = import_extra("psutil", "cluster")

T = TypeVar("T")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_TASKS_AHEAD = 2048
_SAME_INSTALLATION = f"install corpusclean {__version__} with its extra 'cluster' there"


class Folder(Protocol):
    """A place for working files on the shared disk."""

    def new_path(self) -> str: ...


class _Stored(NamedTuple):
    """A pickle on the shared disk. Others may write there, so its digest travels through Dask."""

    path: str
    digest: bytes


class _Run(NamedTuple):
    """What a worker needs to know before its first task of a run."""

    client: tuple[str, int]
    inputs: list[str]
    code: user_code.UserCode


class Cluster(Executor):
    """Tasks travel as bytes, so the scheduler needs neither corpusclean nor the user's modules."""

    is_remote = True

    def __init__(self, client: Any, scratch: Folder, inputs: Sequence[str]) -> None:
        self._client, self._scratch = client, scratch
        self._shared: dict[int, tuple[object, _Stored]] = {}
        # A notebook may hold another version of a module than its file does by now.
        self._sent_whole = user_code.user_modules_if_edited(psutil.Process().create_time() - 1)
        code = user_code.UserCode.of_this_process()
        run = _Run(_this_process(), list(map(os.path.abspath, inputs)), code)
        self._launcher = _launcher(self._stored(run), code.folders)
        answers = client.run(self._launcher, self._pickled((tuple, ())), on_error="ignore")
        for answer in answers.values():
            _unpacked(answer)

    def share(self, value: object) -> None:
        if id(value) not in self._shared:
            self._shared[id(value)] = value, self._stored(value)

    def map(self, function: Callable[..., T], calls: Iterable[Call]) -> Iterator[T]:
        futures: deque[Any] = deque()
        try:
            for call in calls:
                task = self._pickled((function, call))
                futures.append(self._client.submit(self._launcher, task, pure=False))
                if len(futures) > _TASKS_AHEAD:
                    yield self._result(futures.popleft())
            while futures:
                yield self._result(futures.popleft())
        finally:
            for future in futures:
                future.release()

    def _result(self, future: Any) -> Any:
        had_workers = True
        try:
            while True:
                with suppress(TimeoutError):
                    return _unpacked(future.result(timeout=PATIENCE_SECONDS))
                if not (has_workers := bool(self._client.nthreads())) and had_workers:
                    LOG.warning(
                        "waiting for a worker to join the Dask scheduler at %s",
                        self._client.scheduler.address,
                    )
                had_workers = has_workers
        finally:
            future.release()  # or the death of its worker would have it run again

    def _stored(self, value: object) -> _Stored:
        path, data = self._scratch.new_path(), self._pickled(value)
        with writing(path), open(path, "wb") as file:
            file.write(data)
        return _Stored(path, hashlib.sha256(data).digest())

    def _pickled(self, value: object) -> bytes:
        shared, file = self._shared, io.BytesIO()

        class Pickler(cloudpickle.Pickler):  # type: ignore[name-defined,misc]
            def persistent_id(self, value: object) -> _Stored | None:
                return shared[id(value)][1] if id(value) in shared else None

        with ExitStack() as stack:
            for module in self._sent_whole:
                if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                Pickler(file).dump(value)
            except (pickle.PicklingError, TypeError) as error:
                raise SettingsError(f"a stage cannot be sent to a cluster: {error}") from error
        return file.getvalue()


def _unpacked(answer: bytes | str) -> Any:
    if isinstance(answer, str):
        raise WorkerError(answer)
    if isinstance(result := pickle.loads(answer), Exception):
        raise result
    return result


def _launcher(run: _Stored, module_folders: list[str]) -> Callable[[bytes], bytes | str]:
    """A nested function is pickled whole, so it runs even where corpusclean is missing."""
    cure, version, folder = _SAME_INSTALLATION, __version__, os.getcwd()
    run_path, run_digest = run

    def clean(task: bytes, dask_worker: Any = None) -> bytes | str:
        from distributed import get_worker

        worker = f"the worker {(dask_worker or get_worker()).address} on {socket.gethostname()}"
        # Relative paths then mean the same as in the client, which may run from a checkout.
        sys.path += [path for path in module_folders if path not in sys.path]
        try:
            os.chdir(folder)
            from corpusclean.run.executors import cluster
        except OSError:
            return f"{worker} cannot see the working folder {folder}; it must be on a shared disk"
        except ImportError as error:
            return f"{worker} cannot import corpusclean ({error}); {cure}"
        if (theirs := vars(cluster)["__version__"]) != version:
            return f"{worker} has corpusclean {theirs}; {cure}"
        return cluster.run_task(worker, cluster._Stored(run_path, run_digest), task)

    return clean


def run_task(worker: str, run: _Stored, task: bytes) -> bytes | str:
    """Our errors are results, as Dask would log them with a traceback."""
    try:
        with _WORKER.lock:
            code = _WORKER.join(run)
            function, call = _Unpickler(io.BytesIO(task)).load()
            code.check_imported()
        result = function(*call)
    except ImportError as error:
        return f"{worker} lacks a module ({error}); {_SAME_INSTALLATION}"
    except WorkerError as error:
        return f"{worker}: {error}"
    except (CorpusCleanError, MemoryError) as error:
        result = error
    finally:
        with _WORKER.lock:
            _WORKER.libraries.note_new()
    return bytes(cloudpickle.dumps(result, protocol=5))


class _Worker:
    """What a worker's process remembers from task to task."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._run: tuple[_Stored, _Run] | None = None
        self.libraries = user_code.Libraries()

    def join(self, stored: _Stored) -> user_code.UserCode:
        if self._run is None or self._run[0] != stored:
            run: _Run = _shared_value(stored)
            for path in run.inputs:
                if not os.access(path, os.R_OK):
                    raise _not_shared(path)
            if run.client != _this_process():  # as with a client whose workers are threads
                self.libraries.check_unchanged()
                run.code.forget_older()
                _keep_freed_memory()
            self._run = stored, run
        return self._run[1].code


_WORKER = _Worker()


def _keep_freed_memory() -> None:
    """Dask has glibc hand each freed block back to the kernel, only to fault the next one in."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def _this_process() -> tuple[str, int]:
    return socket.gethostname(), os.getpid()


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, pid: _Stored) -> object:
        return _shared_value(pid)


@lru_cache(maxsize=8)
def _shared_value(stored: _Stored) -> Any:
    if not os.path.exists(stored.path):
        raise _not_shared(os.path.dirname(os.path.dirname(stored.path)))
    with reading(stored.path), open(stored.path, "rb") as file:
        data = file.read()
    if hashlib.sha256(data).digest() != stored.digest:
        raise WorkerError(f"the working file {stored.path} is not what the client wrote")
    return _Unpickler(io.BytesIO(data)).load()


def _not_shared(path: str) -> WorkerError:
    return WorkerError(f"cannot see {path}; it must be on a shared disk")
