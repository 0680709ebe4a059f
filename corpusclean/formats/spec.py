"""All that is settled about an input before it is read. `inputs.look` makes it; readers obey it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal

from corpusclean.files.streams import shown
from corpusclean.formats.chunk import Key, Layout, Record
from corpusclean.formats.input import Format, Input

Languages = tuple[str | None, str | None]
Basis = Literal["option", "declaration", "name", "content"]
"""What a choice rests on. Each beats those after it."""

SAMPLE_ROWS, SAMPLE_BYTES = 1000, 2 << 20
"""The start of a file that is looked at: these rows, or fewer if they take more than this."""

ROLE_OPTIONS = {
    "score": "--score-col",
    "document": "--documents",
    "src_lang": "--src-lang-col",
    "tgt_lang": "--tgt-lang-col",
}


@dataclass(frozen=True, eq=False)
class InputSpec:
    """One file, or one pair of files, along with any side files."""

    format: Format
    files: tuple[str, ...] = ()
    options: Input = field(default_factory=Input)
    languages: Languages = (None, None)
    """As given, or else as the file says."""
    has_given_languages: bool = False
    declared_encodings: tuple[str, ...] = ()
    """For each file of markup, which may have a say beside the options."""
    layout: Layout = field(default_factory=Layout)
    """The dialect, the columns and the direction."""
    columns_basis: Basis | None = None  # None if there were no columns to choose
    header_lines: int = 0  # what comes before the first row
    has_language_keys: bool = False  # whether each row's own keys may name its languages
    checked_languages: Languages = (None, None)
    """Those that the text of the sides is held to."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    encoding_advice: str = ""
    """What to tell the user if some lines are not UTF-8."""
    sample_records: Sequence[Record] = field(default=(), repr=False)
    """Some first rows, where only they can tell the types of the fields."""

    def note(self, text: str) -> InputSpec:
        return replace(self, notes=(*self.notes, text))

    def warning(self, text: str) -> InputSpec:
        return replace(self, warnings=(*self.warnings, text))

    def with_checked_languages(self) -> InputSpec:
        """For sides that have the same languages in every row.

        One name alone may be none: `train.nl` beside `train.code`, or `mt` beside `src`.
        """
        is_named = all(self.languages) and self.languages != ("sl", "tl")
        if not self.has_language_columns and (is_named or self.has_given_languages):
            return replace(self, checked_languages=self.languages)
        return self

    @property
    def name(self) -> str:
        """Of its first file, for a message."""
        return shown(self.files[0])

    @property
    def names(self) -> list[str]:
        return list(map(shown, self.files))

    @property
    def encodings(self) -> Sequence[str]:
        return self.declared_encodings or self.options.encodings

    @property
    def checks_sides(self) -> bool:
        return "side_check" not in self.options.without

    @property
    def has_many_languages(self) -> bool:
        """Whether each row names its own languages, in the fields `src_lang` and `tgt_lang`."""
        return self.has_language_keys or self.has_language_columns

    @property
    def has_language_columns(self) -> bool:
        return (self.options.src_lang_col, self.options.tgt_lang_col) != (None, None)

    @property
    def role_files(self) -> dict[str, int]:
        """The side file that the user named for each of the ledger's fields."""
        found = {role: self._side_file_called(name) for role, name in self._roles.items()}
        return {role: number for role, number in found.items() if number is not None}

    @property
    def role_columns(self) -> dict[str, int | str]:
        """The column that the user named for each of the others."""
        return {role: name for role, name in self._roles.items() if role not in self.role_files}

    @property
    def _roles(self) -> dict[str, int | str]:
        options = self.options
        documents = None if options.documents == "blank" else options.documents
        named = options.score_col, documents, options.src_lang_col, options.tgt_lang_col
        return {r: name for r, name in zip(ROLE_OPTIONS, named, strict=True) if name is not None}

    def _side_file_called(self, name: int | str) -> int | None:
        paths, wanted = self.options.side_files, os.path.normpath(str(name))
        for spelled in (os.path.normpath, os.path.basename):
            found = [at for at, path in enumerate(paths) if spelled(path) == wanted]
            found = found or [at for at, p in enumerate(paths) if fnmatchcase(spelled(p), wanted)]
            if len(found) == 1 and isinstance(name, str):
                return found[0]
        # Their numbers count on from two text files.
        number = int(wanted) - 3 if wanted.isdecimal() and len(self.files) == 2 else -1
        return number if 0 <= number < len(paths) else None


def keys_for(languages: Languages) -> tuple[Key, Key]:
    """Names for sides that have none."""
    src, tgt = languages
    return ((src,), (tgt,)) if src and tgt and src != tgt else (("src",), ("tgt",))
