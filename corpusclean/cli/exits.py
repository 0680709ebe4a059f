"""How a command ends."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import NoReturn

from corpusclean.errors import CorpusCleanError, SettingsError


class Status(IntEnum):
    CHECK_FAILED = 1
    WRONG_OPTIONS = 2
    FAILED = 3
    NOTHING_KEPT = 4
    # As a shell reports a death by these signals.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def fail(program: str, message: object, status: Status) -> NoReturn:
    from corpusclean.report.visible import visible

    with suppress(OSError):
        print(f"{program}: {visible(str(message))}", file=sys.stderr, flush=True)
    _exit(status)


def _exit(status: int) -> NoReturn:
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:  # or Python would try again as it ends, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


@contextmanager
def errors_as_exits(program: str) -> Iterator[None]:
    # Slurm ends a job with SIGTERM, and a closed terminal with SIGHUP. As exceptions, they let us
    # remove the temporary files. Under nohup, SIGHUP stays ignored.
    for name in "SIGTERM", "SIGHUP":
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        yield
    except SettingsError as error:
        fail(program, f"error: {error}", Status.WRONG_OPTIONS)
    except (CorpusCleanError, OSError) as error:
        if isinstance(error.__cause__ or error, BrokenPipeError):  # as after `| head`
            _exit(Status.PIPE_CLOSED)
        if isinstance(error, OSError):  # the library turns all others into its own errors
            cause = error.strerror or error
            fail(program, f"error: cannot write its output: {cause}", Status.FAILED)
        fail(program, f"error: {error}", Status.FAILED)
    except MemoryError:
        fail(program, "error: out of memory", Status.FAILED)
    except KeyboardInterrupt:
        fail(program, "interrupted; no output was put in place", Status.INTERRUPTED)
