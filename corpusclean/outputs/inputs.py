"""All the corpora of a run, as far as its outputs depend on them."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from corpusclean.files.compression import split_compression
from corpusclean.files.streams import STANDARD_STREAM, is_stream
from corpusclean.formats.base import Reader
from corpusclean.formats.catalog import extension
from corpusclean.formats.chunk import Layout
from corpusclean.formats.input import Format
from corpusclean.formats.spec import InputSpec, Languages, keys_for
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.paths import without_extension
from corpusclean.outputs import naming
from corpusclean.outputs.writers import ManyLanguagesLayout


class Inputs(NamedTuple):
    """One corpus's outputs take after its files. A recipe's take after none."""

    corpora: Mapping[str | None, Corpus]  # named only in a recipe
    languages: Languages | None  # None if they differ from row to row, or corpus to corpus
    both_directions: bool = False

    @property
    def is_recipe(self) -> bool:
        return None not in self.corpora

    @property
    def readers(self) -> list[Reader]:
        return [reader for corpus in self.corpora.values() for reader in corpus.readers]

    @property
    def is_one_sided(self) -> bool:
        return self.readers[0].options.mono

    @property
    def format(self) -> Format:
        return "text" if self.is_recipe else self.corpora[None].format

    @property
    def default_stem(self) -> str:
        """`train.clean` for `train.de`. Without one name to go by, just `clean`."""
        files = () if self.is_recipe else self.corpora[None].names
        if files == (STANDARD_STREAM,):
            return STANDARD_STREAM
        if not files or self.corpora[None].has_parts or is_stream(files[0]):
            return "clean"
        if len(files) == 2 and not naming.told_apart(*files):
            return os.path.join(os.path.dirname(files[0]), "clean")
        return without_extension(files[0]) + ".clean"

    @property
    def compressions(self) -> tuple[str, str]:
        """Each side's, such as `.gz`."""
        files = ("",) if self.is_recipe else self.corpora[None].names
        return split_compression(files[0])[1], split_compression(files[-1])[1]

    @property
    def own_extension(self) -> str:
        """For writing a table back in its own format."""
        return "" if self.is_recipe else extension(self.corpora[None].names[0])

    @property
    def text_extensions(self) -> tuple[str, ...]:
        """Of each text file to write: as the input's are, or else by language."""
        files = next(iter(self.corpora.values())).names
        if self.is_one_sided:
            return (extension(files[0]) or ".txt",)
        if self.is_recipe or self.format != "text" or self.both_directions:
            return naming.extensions_for(self.languages or (None, None))
        return tuple(map(extension, files)) if naming.told_apart(*files) else (".src", ".tgt")

    @property
    def origin_names(self) -> dict[str | None, tuple[str, str]]:
        """What to call each corpus, and its first file."""
        return {
            name: (
                name or os.path.basename(without_extension(corpus.names[0])),
                naming.as_written(corpus.groups[0][0]),
            )
            for name, corpus in self.corpora.items()
        }

    @property
    def have_same_columns(self) -> bool:
        """Whether the rows can be written as they were read, but for their text."""
        tell_languages = self.languages or all(reader.has_many_languages for reader in self.readers)
        return bool(tell_languages) and self._are_alike and not self.both_directions

    @property
    def keeps_columns(self) -> bool:
        return self.have_same_columns or (self.both_directions and self._are_alike)

    @property
    def _are_alike(self) -> bool:
        return all(reader.layout == self.readers[0].layout for reader in self.readers)

    def common_reader(self) -> Reader:
        """A reader with the columns that every row has: its sides, and perhaps their languages."""
        first = self.readers[0]
        if self.have_same_columns:
            return first
        if self.languages:
            layout = Layout(*keys_for(self.languages))
            return Reader(InputSpec("text", languages=self.languages, layout=layout))
        layout = ManyLanguagesLayout.of(first.layout if self.keeps_columns else None)
        records = first.spec.sample_records if self.keeps_columns else ()
        return Reader(
            InputSpec("text", layout=layout, has_language_keys=True, sample_records=records)
        )
