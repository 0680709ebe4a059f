"""A corpus as a recipe would name it, and how it is read."""

import glob
import re
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.archives import split_member
from corpusclean.files.line_reader import LineReader
from corpusclean.files.streams import first_bytes, shown
from corpusclean.formats.catalog import FORMATS, format_of, markup_in
from corpusclean.formats.input import Input
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec, Languages
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.look.stops import SeveralSheets
from corpusclean.inputs.paths import expanded
from corpusclean.language.sides import language_of_side
from corpusclean.language.tags import best_matches
from corpusclean.settings.recipe import sides_of
from corpusclean.stages.fixers.subwords import joined

REFUSALS = (InputError, SettingsError)
"""What opening or reading one corpus may raise, and the survey goes on."""

_OWN_ENCODING = ("parquet", "xlsx", "tmx", "xliff", "po")  # the formats that fix or declare it


@dataclass(frozen=True)
class Candidate:
    stem: str  # its path, less the language and the endings
    files: tuple[str, ...]
    languages: Languages
    has_two_files: bool = True  # one for each side
    sheet: str | None = None
    cures: dict[str, Any] = field(default_factory=dict)  # keys of `Input`
    checks_sides: bool = True
    encodings: tuple[str, ...] = ("utf-8", "utf-8")
    """Of the source and the target, where their file is one of the `legacy_files`."""
    legacy_files: frozenset[str] = frozenset()
    refusal: str | None = None
    """Why it must not be trained on, whatever it holds."""

    @property
    def input(self) -> dict[str, Any]:
        """Its `input` table in the recipe."""
        table: dict[str, Any] = {"sheets": [self.sheet]} if self.sheet else {}
        if self.legacy_files and not self.has_two_files:
            table["encoding"] = self.encodings[0]
        elif self.legacy_files:
            src, tgt = (
                encoding if file in self.legacy_files else "utf-8"
                for file, encoding in zip(self.files, self.encodings, strict=True)
            )
            table["encoding"] = src if src == tgt else [src, tgt]
        return table | self.cures

    def opened(self) -> Corpus:
        options = Input(**self.input, without=() if self.checks_sides else ("side_check",))
        files = list(map(_matching_only, self.files))
        return Corpus(*sides_of(files, options), options, self.languages)

    def spelt_files(self) -> list[str]:
        """For a recipe. A download is named by its address."""
        return [shown(path) if shown(path) != path else _matching_only(path) for path in self.files]

    def in_encodings(self, encodings: tuple[str, str]) -> Self:
        """A folder may mix legacy files with UTF-8, which these encodings would garble."""
        return replace(
            self, encodings=encodings, legacy_files=frozenset(filter(_is_legacy, self.files))
        )

    def by_sheet(self, wanted: Languages) -> list[Self]:
        """Each sheet of a workbook that has pairs on several; or else just itself."""
        if format_of(self.files[0]) == "xlsx":
            with suppress(*REFUSALS):
                try:
                    replace(
                        self, languages=self.languages if all(self.languages) else wanted
                    ).opened()
                except SeveralSheets as stop:
                    return [replace(self, sheet=sheet) for sheet in stop.sheets]
        return [self]

    def realigned(self) -> Self:
        return replace(self, cures=self.cures | {"realign": True})

    def swapped_back(self, spec: InputSpec) -> Self | None:
        """None for a format whose sides can be chosen only by the languages that it states."""
        if self.has_two_files:
            return replace(
                self, files=self.files[::-1], encodings=self.encodings[::-1], checks_sides=True
            )
        if not FORMATS[spec.format].is_table:
            return None
        columns: list[int | str] = [".".join(key) for key in (spec.layout.src, spec.layout.tgt)]
        if table := getattr(spec.layout, "table", None):
            columns = [side + 1 for side in table.sides]
        return replace(self, cures={"src_col": columns[1], "tgt_col": columns[0]})


def _matching_only(path: str) -> str:
    """A file on disk is never taken for a pattern. Bytes that TOML cannot hold need one, though."""
    archive, member = split_member(path)
    pattern = f"{archive}/{glob.escape(member)}" if member else path
    if re.search("[\ud800-\udfff]", path):
        pattern = re.sub("[\ud800-\udfff]", "?", pattern if member else glob.escape(path))
    return pattern


def _is_legacy(path: str) -> bool:
    """The first text beyond ASCII decides, however far down an English file has it."""
    with suppress(InputError):
        if (format_of(path) or markup_in(path)) in _OWN_ENCODING:
            return False
        if re.search(rb"\0|\x1b\$", first_bytes(path, 200)):  # UTF-16 and ISO 2022 pass for ASCII
            return True
        with closing(LineReader(path, diagnose=False)) as reader:
            while block := reader.take(reader.available()).data:
                if not block.isascii():
                    lines = [line for line in block.split(b"\n") if not line.isascii()]
                    invalid = sum("\ufffd" in line.decode(errors="replace") for line in lines)
                    return 2 * invalid > len(lines)
    return False


def check_usable(candidate: Candidate) -> None:
    if candidate.refusal:
        raise InputError(candidate.refusal)
    for path in candidate.files:
        with suppress(InputError):
            if expanded(_matching_only(path)) == [path]:
                continue
        raise InputError(f"a recipe cannot name {shown(path)}, as that is not UTF-8: rename it")


def reordered(languages: Languages, wanted: Languages) -> Languages | None:
    """The languages in the order that fits the wanted ones, if either does."""
    for order in languages, languages[::-1]:
        sides = zip(wanted, order, strict=True)
        if all(not asked or (tag and best_matches(asked, [tag])) for asked, tag in sides):
            return order
    return None


class Directions:
    """The options, or else the first corpus of two languages, settle which is the source."""

    def __init__(self, wanted: Languages) -> None:
        self._wanted = wanted
        self._settled = [wanted] if all(wanted) else []

    def directed(self, candidate: Candidate) -> Candidate | None:
        """None for a corpus that says it is in other languages than those asked for."""
        languages, wanted = candidate.languages, self._wanted
        if not all(languages):
            with suppress(*REFUSALS):
                corpus = replace(candidate, checks_sides=False).opened()
                languages = corpus.languages
                if not all(languages) and not all(wanted):
                    languages = _languages_of_text(corpus)
        if not all(languages):
            return replace(candidate, languages=wanted if any(wanted) else languages)
        for direction in (*self._settled, wanted):
            if order := reordered(languages, direction):
                if not all(direction):
                    self._settled.append(direction := order)
                is_backwards = candidate.has_two_files and order != languages
                files = candidate.files[::-1] if is_backwards else candidate.files
                return replace(candidate, files=files, languages=direction)
        if not all(candidate.languages) and not candidate.has_two_files:
            with suppress(*REFUSALS):  # a table or a memory may hold more than two
                (candidate := replace(candidate, languages=wanted)).opened()
                return candidate
        return None


def _languages_of_text(corpus: Corpus) -> Languages:
    with closing(corpus.chunks()) as chunks:  # type: ignore[type-var]
        for chunk in chunks:
            sides = (lines.texts[:SAMPLE_ROWS] for lines in chunk.parse().survivors().sides)
            src, tgt = (language_of_side(list(map(joined, texts))) for texts in sides)
            return corpus.languages[0] or src, corpus.languages[1] or tgt
    return corpus.languages
