"""The ways in which an input can be wrong as a whole, or be read two ways."""

from collections.abc import Sequence

from corpusclean.errors import InputError
from corpusclean.formats.spec import Languages

AS_NAMED = "--without side_check takes the sides as they are"


class MisplacedLanguage(InputError):
    """A side's text is not in its language."""

    def __init__(
        self, message: str, expected: Languages = (None, None), found: Languages = (None, None)
    ) -> None:
        super().__init__(message)
        self.expected, self.found = expected, found  # None where it is not clear


class SwappedSides(MisplacedLanguage):
    """Each side is in the other one's language."""


class WrongLanguages(MisplacedLanguage):
    """A side is in a third language, or both are in one."""


class NotParallel(InputError):
    """The sides do not translate each other."""


class IdsInText(InputError):
    """The lines of a text file have an id, or other columns, beside the text."""

    def __init__(self, message: str, path: str = "") -> None:
        super().__init__(message)
        self.path = path


class AmbiguousColumns(InputError):
    """No two columns, or sheets, have a better claim to be the sides than the others."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)  # each by its name, or else its number
