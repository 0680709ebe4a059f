"""How a command ends."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NoReturn

from corpusclean.errors import CorpusCleanError, SettingsError
from corpusclean.report.visible import visible


class Status(IntEnum):
    DONE = 0
    CHECK_FAILED = 1
    WRONG_OPTIONS = 2
    FAILED = 3
    NOTHING_KEPT = 4
    # As a shell reports a death by these signals.
    INTERRUPTED = 130
    PIPE_CLOSED = 141
    TERMINATED = 143


def fail(program: str, message: object, status: Status) -> NoReturn:
    print(f"{program}: {visible(str(message))}", file=sys.stderr)
    sys.exit(status)


@contextmanager
def errors_as_exits(program: str) -> Iterator[None]:
    # Slurm ends a job with SIGTERM. As an exception, it lets us remove the temporary files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Status.TERMINATED))
    try:
        yield
    except SettingsError as error:
        fail(program, f"error: {error}", Status.WRONG_OPTIONS)
    except CorpusCleanError as error:
        if isinstance(error.__cause__, BrokenPipeError):  # as after `| head`
            sys.exit(Status.PIPE_CLOSED)
        fail(program, f"error: {error}", Status.FAILED)
    except MemoryError:
        fail(program, "error: out of memory", Status.FAILED)
    except KeyboardInterrupt:
        fail(program, "interrupted; no output was put in place", Status.INTERRUPTED)
