"""The script's command line, as Perl's Getopt::Long reads it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from corpusclean.errors import SettingsError

USAGE = (
    "usage: clean-corpus-n [-lc] [-ratio N] [-ignore-ratio] [-ignore-xml] [-max-word-length N] "
    "[-encoding NAME] CORPUS L1 L2 CLEAN-CORPUS MIN MAX [LINES-RETAINED-FILE]"
)

_OPTIONS = {
    "help": "help",
    "lowercase": "lowercase",
    "lc": "lowercase",
    "encoding": "encoding",
    "ratio": "ratio",
    "ignore-ratio": "ignore_ratio",
    "ignore-xml": "ignore_xml",
    "max-word-length": "max_word_length",
    "mwl": "max_word_length",
}
_TAKE_A_VALUE = ("encoding", "ratio", "max_word_length")
_RATIO = re.compile(r"[-+]?(?=\.?[0-9])[0-9_]*(\.[0-9][0-9_]*)?([eE][-+]?[0-9][0-9_]*)?")
_NUMBER = re.compile(
    r"\s*[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)\s*", re.A | re.I
)


@dataclass(frozen=True)
class Arguments:
    corpus: str
    languages: tuple[str, str]
    output: str
    min_words: float
    max_words: float
    retained: str | None = None
    lowercase: bool = False
    encoding: str = "utf8"
    ratio: float = 9
    ignore_ratio: bool = False
    ignore_xml: bool = False
    max_word_length: float = 1000


def parse(words: Sequence[str], posix: bool = False) -> Arguments | None:
    """The arguments, or None if help was asked for. `posix` is POSIXLY_CORRECT."""
    options: dict[str, Any] = {}
    positionals: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            positionals += rest
        elif word != "-" and word.startswith("-" if posix else ("-", "+")):
            options.update([_option(word, rest, posix)])
        else:
            positionals += [word, *(rest if posix else ())]
    if options.pop("help", False):
        return None
    if len(positionals) < 6:
        raise SettingsError(f"too few arguments; {USAGE}")
    corpus, first, second, output, least, most, *retained = positionals
    if retained[:1] == [""]:
        raise SettingsError("the name of the retained-lines file is empty")
    if "max_word_length" in options:
        options["max_word_length"] = _number("the word length", options["max_word_length"])
    bounds = _number("the minimum", least), _number("the maximum", most)
    return Arguments(
        corpus, (first, second), output, *bounds, next(iter(retained), None), **options
    )


def _option(word: str, rest: Iterator[str], posix: bool) -> tuple[str, Any]:
    name, equals, attached = word[2 if word.startswith("--") else 1 :].partition("=")
    name = name.lower()
    matches = {
        meaning
        for spelling, meaning in _OPTIONS.items()
        if name and (spelling == name if posix else spelling.startswith(name))
    }
    if len(matches) != 1:
        raise SettingsError(f"the option {word} is {'ambiguous' if matches else 'unknown'}")
    meaning = matches.pop()
    if meaning not in _TAKE_A_VALUE:
        if equals:
            raise SettingsError(f"the option {name} takes no value")
        return meaning, True
    value = attached if equals else next(rest, "")
    if not value:
        raise SettingsError(f"the option {name} needs a value")
    if meaning != "ratio":
        return meaning, value
    if not _RATIO.fullmatch(value):
        raise SettingsError(f"the ratio must be a number such as 1.5, not {value!r}")
    return meaning, float(value.replace("_", ""))


def _number(what: str, text: str) -> float:
    if not _NUMBER.fullmatch(text):
        raise SettingsError(f"{what} must be a number, not {text!r}")
    return float(text)
