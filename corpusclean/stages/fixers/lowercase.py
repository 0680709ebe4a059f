from dataclasses import dataclass

from corpusclean.language.tags import same_language
from corpusclean.ledger import SIDES, Side
from corpusclean.stage import Context, Fixer
from corpusclean.text.lines import Lines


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
