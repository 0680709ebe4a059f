"""A command line, and how to write it for a POSIX shell."""

import os
import shlex
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from corpusclean.report.visible import is_invisible


class Invocation(NamedTuple):
    options: Sequence[tuple[str, ...]]
    """Each is its flag, and its value if it takes one."""
    files: Sequence[str]

    def quoted(self) -> tuple[list[tuple[str, str]], list[str]]:
        """Each option's flag with its words for the shell, and the words for the files."""
        has_dash = any(name.startswith("-") and name != "-" for name in self.files)
        options = [(option[0], " ".join(map(_quoted, option))) for option in self.options]
        return options, ["--"] * has_dash + list(map(_quoted, self.files))

    def text(self) -> str:
        options, files = self.quoted()
        return " ".join(["corpusclean", *(words for _, words in options), *files])


def _quoted(word: str) -> str:
    """What a clipboard or a terminal would change, such as a stray byte, is left to printf.

    That cannot be done for a newline, which the shell would strip from printf's output.
    """
    parts = []
    for is_unsafe, run in groupby(word, lambda char: char != "\n" and is_invisible(char)):
        text = "".join(run)
        if is_unsafe:
            octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(text))
            parts.append(f"\"$(printf '{octal}')\"")
        else:
            parts.append(shlex.quote(text))
    return "".join(parts) or "''"
