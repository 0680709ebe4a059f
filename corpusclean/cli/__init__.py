"""The two commands. They only turn arguments into a run, and its result into words and a status."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def _starting_up() -> Iterator[None]:
    """Process-wide settings, which are not a library's to make."""
    # There is nothing to clean up yet, and an interrupted import would print a traceback.
    on_interrupt = signal.getsignal(signal.SIGINT)
    if on_interrupt is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    _fill_closed_streams()
    # NumPy's BLAS starts a spinning thread for each core on import, and we have no use for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed a buffer this large, it stops handing each block's memory back to the
    # kernel and faulting it in again. The buffer is never touched, so it costs nothing.
    bytes(16 << 20)
    gc.disable()
    yield
    gc.freeze()  # modules are not garbage, so don't search them again and again
    gc.enable()
    signal.signal(signal.SIGINT, on_interrupt)


def _fill_closed_streams() -> None:
    """Or the next file to be opened would take a closed stream's number, and its messages.

    Nothing needs to be said, but reading the input or writing the output there must fail.
    """
    for number, name, mode in (0, "stdin", "r"), (1, "stdout", "w"), (2, "stderr", "w"):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDONLY if number == 1 else os.O_WRONLY), number)
            setattr(sys, name, open(number, mode, closefd=False))  # noqa: SIM115


def main() -> None:
    with _starting_up():
        from corpusclean.cli.command import command
    # On Windows click would expand quoted patterns and regular expressions.
    command(prog_name="corpusclean", windows_expand_args=False)


def clean_corpus_n() -> None:
    with _starting_up():
        from corpusclean.cli.moses import run_command
    run_command()
