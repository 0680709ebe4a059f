"""An order-preserving map over worker processes.

The standard pools can hang when a worker is killed while it sends a large result, since they share
one queue. Here each worker has a socket of its own, which closes when the worker dies.
"""

import multiprocessing
import os
import pickle
import signal
import socket
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, suppress
from typing import Any, NoReturn, TypeVar

from corpusclean.errors import CorpusCleanError, SettingsError, WorkerError

Item = TypeVar("Item")
Result = TypeVar("Result")

_SOCKET_BUFFER = 4 << 20


class _Channel:
    """Pickles straight to and from a socket, which copies large buffers only once."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._incoming = connection.makefile("rb")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)

    def write(self, data: bytes) -> None:
        self._connection.sendall(data)

    def send(self, message: object) -> None:
        pickle.dump(message, self, protocol=5)

    def receive(self) -> Any:
        return pickle.load(self._incoming)

    def close(self) -> None:
        self._incoming.close()
        self._connection.close()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _serve(connection: socket.socket, function: Callable[[Any], Any]) -> None:
    # Ctrl-C reaches the whole process group, and it is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    channel = _Channel(connection)
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError):
        while True:
            item = channel.receive()
            try:
                result = function(item)
            except (CorpusCleanError, MemoryError) as error:
                result = error
            channel.send(result)


class _Worker:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        ours, theirs = socket.socketpair()
        self._channel = _Channel(ours)
        self._process = multiprocessing.Process(target=_serve, args=(theirs, function), daemon=True)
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

    def send(self, item: object) -> None:
        try:
            self._channel.send(item)
        except OSError:
            self._died()

    def receive(self) -> Any:
        try:
            result = self._channel.receive()
        except (EOFError, OSError, pickle.UnpicklingError):
            self._died()
        if isinstance(result, Exception):
            raise result
        return result

    def _died(self) -> NoReturn:
        self._process.join(1)
        status = self._process.exitcode or 0
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise WorkerError(f"a worker {how}; if memory ran out, try fewer jobs (-j)")

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._channel.close()


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result]:
    """`map` on up to `jobs` processes. Each holds one item at a time, which bounds the memory."""
    busy: deque[_Worker] = deque()
    with ExitStack() as stack:
        for item in items:
            results = []
            if len(busy) < jobs:
                worker = _Worker(function)
                stack.callback(worker.stop)
            else:
                worker = busy.popleft()
                results.append(worker.receive())
            worker.send(item)  # before the caller's turn, so that the worker is not left idle
            busy.append(worker)
            yield from results
        for worker in busy:
            yield worker.receive()
