from dataclasses import dataclass
from functools import partial

from corpusclean.errors import SettingsError
from corpusclean.ledger import Side
from corpusclean.parameters import param
from corpusclean.stage import Fixer
from corpusclean.text.lines import Lines
from corpusclean.text.patterns import compiled


@dataclass
class Substitute(Fixer):
    """Replaces each match of a regular expression."""

    pattern: str = param(
        "", "Replace each match of this regular expression.", flag="--replace", metavar="REGEX"
    )
    replacement: str = param(
        "", r"What --replace puts there; \1 is the first group.", flag="--replace-with"
    )
    side: Side = param("both", "Where --replace applies.", flag="--replace-side")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.pattern:
            raise SettingsError("a substitution needs a pattern (--replace)")
        compiled(self.pattern)
        # A replacement is only checked once something matches, so add a branch that always does.
        always = compiled(self.pattern + "\n|")
        try:
            always.sub(self.replacement, "")
        except Exception as error:  # regex raises several unrelated kinds
            raise SettingsError(f"{self.replacement!r} is not a replacement: {error}") from error

    def fix(self, lines: Lines, side: Side) -> Lines:
        if self.side not in (side, "both"):
            return lines
        return lines.rewrite(partial(compiled(self.pattern).sub, self.replacement))
