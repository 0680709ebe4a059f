"""Tasks in worker processes on this machine.

The standard pools cannot send a task to the worker that holds its input, and can hang when a worker
is killed. Here each worker has a socket of its own, which closes when the worker dies.
"""

import io
import itertools
import multiprocessing
import os
import pickle
import queue
import signal
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any, NamedTuple, NoReturn, TypeVar

from corpusclean.errors import CorpusCleanError, SettingsError, WorkerError
from corpusclean.run.executors.base import Call, Executor, InWorker

T = TypeVar("T")

_TASKS_AHEAD = 2  # for each worker, so that it has the next one when it is done
_SIZE_BYTES = 8


class _Ticket(NamedTuple):
    """The driver's stand-in for what a worker holds."""

    worker: "_Worker"
    number: int


class _Pickler(pickle.Pickler):
    """Sends numbers in place of what is shared or held."""

    def __init__(self, name_of: Callable[[Any], int | None]) -> None:
        self._file, self._name_of = io.BytesIO(), name_of
        super().__init__(self._file, protocol=5)

    def persistent_id(self, obj: object) -> int | None:
        return self._name_of(obj)

    def dumps(self, message: object) -> memoryview:
        self.dump(message)
        return self._file.getbuffer()


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, named: Callable[[int], object]) -> None:
        super().__init__(io.BytesIO(data))
        self._named = named

    def persistent_load(self, pid: int) -> object:
        return self._named(pid)


def _send(connection: socket.socket, data: memoryview) -> None:
    connection.sendall(len(data).to_bytes(_SIZE_BYTES))
    connection.sendall(data)


def _receive(connection: socket.socket) -> bytes:
    def exactly(size: int) -> bytes:
        data = b""
        while len(data) < size:
            # In one call, or a busy worker's listener would wait for its turn again and again.
            if not (more := connection.recv(size - len(data), socket.MSG_WAITALL)):
                raise ConnectionResetError
            data += more
        return data

    return exactly(int.from_bytes(exactly(_SIZE_BYTES)))


def _listen(connection: socket.socket, tasks: "queue.SimpleQueue[bytes]") -> None:
    """Take tasks in at once, so that the driver and a worker never both wait to send."""
    with suppress(OSError):
        while True:
            tasks.put(_receive(connection))
    os._exit(1)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _serve(connection: socket.socket, shared: dict[int, object]) -> None:
    # Ctrl-C reaches the whole process group, and it is for the driver to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):  # as the driver's, which would raise in here
            signal.signal(number, signal.SIG_DFL)
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(connection, tasks), daemon=True).start()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    held: dict[int, object] = {}
    numbers = itertools.count(-1, -1)

    def hold(value: object) -> int | None:
        if not isinstance(value, InWorker):
            return None
        held[number := next(numbers)] = value
        return number

    def run(task: bytes) -> object:
        function, call = _Unpickler(task, lambda n: held.pop(n) if n < 0 else shared[n]).load()
        try:
            return function(*call)
        except (CorpusCleanError, MemoryError) as error:
            return error

    with suppress(ConnectionError):
        while True:
            _send(connection, _Pickler(hold).dumps(run(tasks.get())))


class _Worker:
    def __init__(self, shared: dict[int, object]) -> None:
        self.awaited: deque[list[Any]] = deque()
        """An empty list for each task that is under way, to put its result in."""
        self.connection, theirs = socket.socketpair()
        for end in self.connection, theirs:
            if end.family == socket.AF_INET:  # on Windows, where a short message would be held
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._process = multiprocessing.Process(target=_serve, args=(theirs, shared), daemon=True)
        with theirs:
            try:
                self._process.start()
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                raise SettingsError(
                    f"a stage cannot be sent to a worker ({error}); "
                    "define it at the top level of a module, or use one job"
                ) from error
            except OSError as error:
                raise WorkerError(f"cannot start a worker: {error.strerror}") from error

    def submit(self, task: memoryview) -> list[Any]:
        try:
            _send(self.connection, task)
        except OSError:
            self._died()
        self.awaited.append([])
        return self.awaited[-1]

    def receive(self) -> None:
        try:
            data = _receive(self.connection)
        except OSError:
            self._died()
        self.awaited.popleft().append(_Unpickler(data, lambda n: _Ticket(self, n)).load())

    def _died(self) -> NoReturn:
        self._process.join(1)
        status = self._process.exitcode or 0
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise WorkerError(f"a worker {how}; if memory ran out, try fewer jobs (-j)")

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


class Pool(Executor):
    """Starts up to `workers` processes, as they are needed."""

    def __init__(self, workers: int) -> None:
        # Windows can wait for only some 60 sockets at once.
        self.workers = min(workers, 60) if sys.platform == "win32" else workers
        self._started: dict[socket.socket, _Worker] = {}
        self._shared: dict[int, object] = {}

    def close(self) -> None:
        while self._started:
            self._started.popitem()[1].stop()

    def share(self, value: object) -> None:
        # A forked worker inherits it, so even a stage that cannot be pickled gets there.
        if id(value) not in self._shared:
            self.close()
            self._shared[id(value)] = value

    def map(self, function: Callable[..., T], calls: Iterable[Call]) -> Iterator[T]:
        awaited: deque[list[T]] = deque()
        for call in calls:
            awaited.append(self._submit(function, call))
            if len(awaited) > _TASKS_AHEAD * self.workers:
                yield self._result(awaited.popleft())
        while awaited:
            yield self._result(awaited.popleft())

    def _submit(self, function: Callable[..., T], call: Call) -> list[T]:
        holders = []

        def name_of(value: object) -> int | None:
            if isinstance(value, _Ticket):
                holders.append(value.worker)
                return value.number
            return id(value) if id(value) in self._shared else None

        task = _Pickler(name_of).dumps((function, call))
        return (holders[0] if holders else self._least_busy()).submit(task)

    def _least_busy(self) -> _Worker:
        worker = min(self._started.values(), key=lambda other: len(other.awaited), default=None)
        if worker is None or (worker.awaited and len(self._started) < self.workers):
            worker = _Worker(self._shared)
            self._started[worker.connection] = worker
        return worker

    def _result(self, awaited: list[T]) -> T:
        while not awaited:
            ready = wait(self._started)
            for connection, worker in self._started.items():
                if connection in ready:
                    worker.receive()
        if isinstance(awaited[0], Exception):
            raise awaited[0]
        return awaited[0]
