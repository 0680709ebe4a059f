from dataclasses import dataclass

from corpusclean.ledger import Side
from corpusclean.stage import Fixer
from corpusclean.text.lines import Lines


@dataclass
class Lowercase(Fixer):
    """Lowercases both sides."""

    switch = "--lowercase"

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(str.lower)
