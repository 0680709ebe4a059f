"""The ways in which an input can be wrong as a whole, or be read two ways."""

from corpusclean.errors import InputError

AS_NAMED = "--without side_check takes the sides as they are"


class MisplacedLanguage(InputError):
    """A side's text is not in its language."""


class SwappedSides(MisplacedLanguage):
    """Each side is in the other one's language."""


class WrongLanguages(MisplacedLanguage):
    """A side is in a third language, or both are in one."""


class NotParallel(InputError):
    """The sides do not translate each other."""


class IdsInText(InputError):
    """The lines of a text file have an id, or other columns, beside the text."""


class AmbiguousColumns(InputError):
    """No two columns, or sheets, have a better claim to be the sides than the others."""


class CopiedSide(WrongLanguages):
    """One side is a copy of the other."""


class SeveralSheets(AmbiguousColumns):
    """A workbook has pairs on more than one sheet."""

    def __init__(self, message: str, sheets: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.sheets = sheets
