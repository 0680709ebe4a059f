"""The two commands. They only turn arguments into a run, and its result into words and a status."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def _starting_up() -> Iterator[None]:
    """Process-wide tuning, which is not a library's to do."""
    # NumPy's BLAS starts a spinning thread for each core on import, and we have no use for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed a buffer this large, it stops handing each block's memory back to the
    # kernel and faulting it in again. The buffer is never touched, so it costs nothing.
    bytes(16 << 20)
    gc.disable()
    yield
    gc.freeze()  # modules are not garbage, so don't search them again and again
    gc.set_threshold(100_000)  # nor a batch's many short-lived objects, which hold no cycles
    gc.enable()


def main() -> None:
    with _starting_up():
        from corpusclean.cli.command import command
    command(prog_name="corpusclean")


def clean_corpus_n() -> None:
    with _starting_up():
        from corpusclean.cli.moses import run_command
    run_command()
