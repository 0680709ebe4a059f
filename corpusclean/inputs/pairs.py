"""Pairs that come from Python, as chunks."""

from collections.abc import Iterable, Iterator
from typing import Any

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.files import line_reader
from corpusclean.formats.base import Reader, Span
from corpusclean.formats.chunk import Chunk, Layout, batch_of, in_groups
from corpusclean.formats.input import Input
from corpusclean.formats.spec import SAMPLE_ROWS, InputSpec, Languages
from corpusclean.inputs.look.checks import checked
from corpusclean.text.lines import Lines


class PairsLayout(Layout):
    """Rows that are already strings: a list for each side."""

    def parse(self, rows: tuple[list[str], list[str]]) -> Batch:
        return batch_of(Lines.of_texts(rows[0]), Lines.of_texts(rows[1]))


class PairsReader(Reader):
    """Reads any iterable of `(src, tgt)`, once. With `options`, the sides are checked."""

    def __init__(
        self, pairs: Iterable[Any], languages: Languages, options: Input | None = None
    ) -> None:
        if options and options != Input(without=options.without):
            raise SettingsError("of an Input, a stream of pairs takes only `without`")
        spec = InputSpec(
            "text",
            ("the stream",),
            options or Input(),
            languages,
            any(languages),
            layout=PairsLayout(),
        )
        super().__init__(spec.with_checked_languages() if options else spec)
        self._pairs, self._is_checked = pairs, options is not None

    def chunks(self, span: Span | None = None) -> Iterator[Chunk]:
        start, most = 0, min(SAMPLE_ROWS, line_reader.BLOCK_LINES)
        for group in in_groups(_sized(self._pairs), most, line_reader.BLOCK_BYTES):
            sides = [src for src, _ in group], [tgt for _, tgt in group]
            if self._is_checked and not start:
                checked(self.spec, *sides)
            yield Chunk(self.layout, sides, len(group), first_line=start + 1, start=start)
            start += len(group)


def _sized(pairs: Iterable[Any]) -> Iterator[tuple[tuple[str, str], int]]:
    for number, pair in enumerate(pairs, 1):
        try:
            if isinstance(pair, str | dict):  # these would unpack, into nonsense
                raise TypeError
            src, tgt = pair
            if not (isinstance(src, str) and isinstance(tgt, str)):
                src, tgt = _text(src), _text(tgt)
        except (TypeError, ValueError):
            raise InputError(f"pair {number} is not two strings: {pair!r:.200}") from None
        yield (src, tgt), len(src) + len(tgt)


def _text(value: object) -> str:
    """A missing value, which pandas gives as NaN, is an empty side."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    raise TypeError
