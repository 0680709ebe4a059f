"""White space, case, and the replacements that a user spells out."""

from dataclasses import dataclass
from functools import partial

from corpusclean.errors import SettingsError
from corpusclean.language.tags import same_language
from corpusclean.ledger import SIDES, Side
from corpusclean.parameters import param
from corpusclean.stage import Context, Fixer
from corpusclean.text.characters import PYTHON_SPACES, Spaces
from corpusclean.text.lines import Block, Lines
from corpusclean.text.patterns import compiled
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


@dataclass
class Lowercase(Fixer):
    """Lowercases both sides."""

    switch = "--lowercase"
    by_language = True

    def prepare(self, context: Context) -> None:
        self._small_i = {
            side: "ı" if tag and any(same_language(tag, code) for code in ("tr", "az")) else "i"
            for side, tag in zip(SIDES, context.languages, strict=True)
        }

    def fix(self, lines: Lines, side: Side) -> Lines:
        small_i = self._small_i[side]  # and Python alone would give İ a second dot
        return lines.rewrite(lambda text: text.replace("İ", "i").replace("I", small_i).lower())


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
