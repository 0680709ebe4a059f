"""One U+0020 between words, none at the ends of a line, and no byte order mark."""

from corpusclean.ledger import Side
from corpusclean.stage import Fixer
from corpusclean.text.characters import PYTHON_SPACES, Spaces
from corpusclean.text.lines import Block, Lines
from corpusclean.text.scans import mend_spaces, untidy_lines


class Whitespace(Fixer):
    """Makes each run of white space one space, trims the ends and removes byte order marks.

    White space is what it is to Python, and so to the trainers written in it. `spaces` can only
    make it less.
    """

    def __init__(self, spaces: Spaces = PYTHON_SPACES) -> None:
        self._spaces = spaces

    def fix(self, lines: Lines, side: Side) -> Lines:
        untidy = lines.measure(untidy_lines)
        if not untidy.any():
            return lines
        return lines.replace(untidy, Block(mend_spaces(lines.take(untidy).tobytes(), self._spaces)))
