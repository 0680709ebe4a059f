"""The two commands. They only turn arguments into a run, and its result into words and a status."""

import os


def _limit_threads() -> None:
    # NumPy's BLAS starts a spinning thread for each core on import, and we have no use for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    _limit_threads()
    from corpusclean.cli.command import command

    command(prog_name="corpusclean")


def clean_corpus_n() -> None:
    _limit_threads()
    from corpusclean.cli.moses import run_command

    run_command()
