"""What the script does to each pair."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import InputError, SettingsError
from corpusclean.ledger import Side
from corpusclean.moses.arguments import Arguments
from corpusclean.stage import Filter, Fixer, Stage, Verdict
from corpusclean.stages.filters.long_word import rows_with_long_run
from corpusclean.stages.filters.validity import InvalidUtf8
from corpusclean.stages.fixers.simple import Whitespace
from corpusclean.text.characters import Spaces
from corpusclean.text.lines import Ints, Lines, Mask
from corpusclean.text.scans import AnyOf

_HAS_PIPE, _HAS_TAG = AnyOf("|"), AnyOf("<")
_BLANK_FACTOR = re.compile(r"[ |]\|")
_PERL_REPEAT_LIMIT = 65534
# To Perl, U+001C to U+001F and the byte order mark are word characters.
_PERL_SPACES = Spaces(b"\t\v\f\r", removed="")


def script_steps(arguments: Arguments, files: tuple[str, str], factored: bool) -> tuple[Stage, ...]:
    steps: list[Stage] = [InvalidUtf8()]
    if arguments.lowercase:
        steps.append(PerlLowercase())
    if not factored:
        steps.append(DeletePipes())
    steps += [Whitespace(_PERL_SPACES), NoText(), WordCounts(arguments)]
    steps.append(FactorLength(arguments.max_word_length))
    if factored:
        steps.append(NoBlankFactors(files))
    return tuple(steps)


class PerlLowercase(Fixer):
    def fix(self, lines: Lines, side: Side) -> Lines:
        # Perl knows no final sigma.
        return lines.rewrite(lambda text: text.replace("Σ", "σ").lower())


class DeletePipes(Fixer):
    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(lambda text: text.replace("|", ""), lines.measure(_HAS_PIPE))


class NoText(Filter):
    """To the script, an invisible character is a word like any other."""

    def check(self, batch: Batch) -> Iterator[Verdict]:
        yield Verdict("empty", (batch.src.sizes == 0) | (batch.tgt.sizes == 0))


def words_outside_tags(text: str) -> int:
    """The script's count under -ignore-xml, in linear time. To it, `<b>` is no tag."""
    pieces, done, close = [], 0, -1
    at = text.find("<")
    while at != -1:
        if close < at + 2 and (close := text.find(">", at + 2)) == -1:
            break
        doubled = text[close + 1 : close + 2] == ">"
        if text[at + 1] != " " and (doubled or (close > at + 2 and text[close - 1] != " ")):
            pieces.append(text[done:at])
            done = close + 1 + doubled
        at = text.find("<", max(at + 1, done))
    return sum(map(bool, " ".join([*pieces, text[done:]]).split(" ")))


@dataclass
class WordCounts(Filter):
    arguments: Arguments

    def check(self, batch: Batch) -> Iterator[Verdict]:
        limits = self.arguments
        first, second = map(self._counts, batch.sides)
        shorter, longer = np.minimum(first, second), np.maximum(first, second)
        out_of_bounds = (longer > limits.max_words) | (shorter < limits.min_words)
        yield Verdict("length", out_of_bounds)
        if limits.ignore_ratio:
            return
        with np.errstate(all="ignore"):
            too_long = second / first > limits.ratio
            for row in np.flatnonzero(~out_of_bounds & ((first == 0) | (second == 0) & ~too_long)):
                raise InputError(
                    f"line {batch.positions[row] + 1} has a side with nothing but tags, so it has "
                    "no ratio; give a minimum of 1, or -ignore-ratio"
                )
            yield Verdict("ratio", too_long | (first / second > limits.ratio))

    def _counts(self, lines: Lines) -> Ints:
        if not self.arguments.ignore_xml:
            return lines.words
        counts, tagged = lines.words.copy(), lines.measure(_HAS_TAG)
        counts[tagged] = list(map(words_outside_tags, lines.take(tagged).texts))
        return counts


@dataclass
class FactorLength(Filter):
    """The script puts the limit into a regular expression, which explains the special values."""

    limit: float

    def check(self, batch: Batch) -> Iterator[Verdict]:
        if not (-1 <= self.limit < 1e15 and self.limit == int(self.limit)):
            return
        if self.limit >= _PERL_REPEAT_LIMIT:
            raise SettingsError(f"the word length must be below {_PERL_REPEAT_LIMIT}")
        yield Verdict("long_word", self._too_long(batch.src) | self._too_long(batch.tgt))

    def _too_long(self, lines: Lines) -> Mask:
        too_long = np.zeros(len(lines), np.bool_)
        rows = rows_with_long_run(lines, int(self.limit))
        by_line = (text.replace("|", " ").split(" ") for text in lines.take(rows).texts)
        too_long[rows] = [max(map(len, factors)) > self.limit for factors in by_line]
        return too_long


@dataclass
class NoBlankFactors(Filter):
    names: tuple[str, str]

    def check(self, batch: Batch) -> list[Verdict]:
        for position, pair in zip(batch.positions.tolist(), batch, strict=True):
            for name, text in zip(self.names, pair, strict=True):
                if _BLANK_FACTOR.search(text):
                    raise InputError(
                        f"{name}, line {position + 1}, has a blank factor: {text[:200]!r}. The "
                        "corpus is taken to be factored, because its first pair holds a |"
                    )
        return []
