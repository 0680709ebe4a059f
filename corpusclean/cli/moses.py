"""The `clean-corpus-n` command."""

import os
import sys

from corpusclean.cli.exits import errors_as_exits
from corpusclean.moses.arguments import USAGE, parse
from corpusclean.moses.run import run

_PROGRAM = "clean-corpus-n"
# The script would have let these through.
_OUR_REASONS = {
    "invalid_utf8": "that are not valid UTF-8, or not in the -encoding given",
    "line_too_big": "with a line of over 1 MiB",
}


def run_command() -> None:
    with errors_as_exits(_PROGRAM):
        arguments = parse(sys.argv[1:], posix="POSIXLY_CORRECT" in os.environ)
        if arguments is None:
            print(USAGE, flush=True)
            return
        tally = run(arguments)
        for reason, words in _OUR_REASONS.items():
            if count := tally.rejected[reason]:
                print(f"{_PROGRAM}: dropped {count} pair(s) {words}", file=sys.stderr)
        print(f"Input sentences: {tally.read}  Output sentences:  {tally.kept}", file=sys.stderr)
