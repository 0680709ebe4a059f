"""A corpus as a recipe would name it, and in which direction it is read."""

import glob
import re
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.archives import split_member
from corpusclean.files.streams import shown
from corpusclean.formats.catalog import FORMATS
from corpusclean.formats.input import Input
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec, Languages
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.paths import expanded
from corpusclean.language.sides import language_of_side
from corpusclean.language.tags import best_matches
from corpusclean.settings.recipe import sides_of
from corpusclean.stages.fixers.subword_marks import joined

REFUSALS = (InputError, SettingsError)
"""What opening or reading one corpus may raise, and the survey goes on."""


@dataclass(frozen=True)
class Candidate:
    stem: str  # its path, less the language and the endings
    files: tuple[str, ...]
    languages: Languages
    has_two_files: bool = True  # one for each side
    input: dict[str, Any] = field(default_factory=dict)
    checks_sides: bool = True

    def opened(self) -> Corpus:
        options = Input(**self.input, without=() if self.checks_sides else ("side_check",))
        files = list(map(_matching_only, self.files))
        return Corpus(*sides_of(files, options), options, self.languages)

    def spelt_files(self) -> list[str]:
        """For a recipe. A download is named by its address."""
        return [shown(path) if shown(path) != path else _matching_only(path) for path in self.files]

    def realigned(self) -> Self:
        return replace(self, input=self.input | {"realign": True})

    def swapped_back(self, spec: InputSpec) -> Self | None:
        """None for a format whose sides can be chosen only by the languages that it states."""
        if self.has_two_files:
            return replace(self, files=self.files[::-1], checks_sides=True)
        if not FORMATS[spec.format].is_table:
            return None
        columns: list[int | str] = [".".join(key) for key in (spec.layout.src, spec.layout.tgt)]
        if table := getattr(spec.layout, "table", None):
            columns = [side + 1 for side in table.sides]
        return replace(self, input={"src_col": columns[1], "tgt_col": columns[0]})


def _matching_only(path: str) -> str:
    """A file on disk is never taken for a pattern. Bytes that TOML cannot hold need one, though."""
    archive, member = split_member(path)
    pattern = f"{archive}/{glob.escape(member)}" if member else path
    if re.search("[\ud800-\udfff]", path):
        pattern = re.sub("[\ud800-\udfff]", "?", pattern if member else glob.escape(path))
    return pattern


def check_names(candidate: Candidate) -> None:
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
