"""Two text files, or one in a single language."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.line_reader import LineReader
from corpusclean.files.streams import first_bytes, is_stream
from corpusclean.formats.catalog import format_of
from corpusclean.formats.spec import ROLE_OPTIONS, InputSpec, keys_for
from corpusclean.formats.text import MonoLayout, TalksLayout, TextLayout
from corpusclean.inputs.look.checks import checked
from corpusclean.inputs.look.content import holds_data
from corpusclean.inputs.look.sample import head_texts
from corpusclean.inputs.look.stops import AS_NAMED, IdsInText, NotParallel, SwappedSides
from corpusclean.inputs.paths import language_in_name
from corpusclean.language.sides import Side, shows_either
from corpusclean.language.tags import is_well_known, same_language

_NEARLY_ALL = 0.9
# Before a bar or a space, only what no sentence opens with: `17|`, or Kaldi's `talk3_0017`.
_LEADING_ID = re.compile(r"[\w.:-]*\d[\w.:-]* ?\|+|(?=[\w.-]*\d\d)[A-Za-z\d]+[_-][\w.-]+ ")


def with_languages_in_names(spec: InputSpec) -> InputSpec:
    """As given, or else as the files' names say."""
    given, named = spec.languages, [language_in_name(path) for path in spec.files]
    tags = [tag or name for tag, name in zip(given, named, strict=False)]
    for path, tag, name, side in zip(spec.names, tags, named, ("src", "tgt"), strict=False):
        if not (tag and name and spec.checks_sides) or tag == name or same_language(tag, name):
            continue
        problem = f"the name of {path} says {name}, but its language is taken to be {tag}"
        if any(other and same_language(tag, other) for other in named):
            raise SettingsError(f"{problem}; give the source's file first, or change --{side}-lang")
        if is_well_known(name):
            spec = spec.warning(f"{problem}, as --{side}-lang says")
    if named[:1] == named[1:] and named[0] and not any(given) and is_well_known(named[0]):
        spec = spec.warning(
            f"by their names both {' and '.join(spec.names)} are in {named[0]}; if that is meant, "
            "say so with --src-lang and --tgt-lang"
        )
    starts = [first_bytes(path, 500) for path in spec.files if spec.format == "wmt"]
    if starts and b"<refset" in starts[0] and b"<srcset" in starts[1]:
        first, second = spec.names
        note = f"{first} was taken for the source, but it is the reference; give {second} first"
        spec = spec.warning(note)
    return replace(spec, languages=(tags[0], tags[-1]))


def resolve(spec: InputSpec) -> InputSpec:
    options = spec.options
    for role, column in spec.role_columns.items():
        raise InputError(
            f"{ROLE_OPTIONS[role]} {column}: {spec.name} has no such column, so this must name a "
            f"file given with --side-file. Those are: {', '.join(options.side_files) or 'none'}"
        )
    sides = list(map(head_texts, spec.files, options.encodings))
    if spec.checks_sides:
        spec = _without_columns(spec, sides)
    if options.mono:
        return replace(spec, layout=MonoLayout(("text",), ("text",)))
    src, tgt = keys_for(spec.languages)
    # Text files have no columns to choose, so the options name those of a converted output.
    if isinstance(options.src_col, str) and isinstance(options.tgt_col, str):
        src, tgt = tuple(options.src_col.split(".")), tuple(options.tgt_col.split("."))
    has_talks = all(any(line.startswith("<talkid>") for line in side) for side in sides)
    spec = replace(spec, layout=(TalksLayout if has_talks else TextLayout)(src, tgt))
    spec = spec.with_checked_languages()
    try:
        checked(spec, *sides)
    except NotParallel:
        if not _differ_in_lines(spec, sides):  # or else the run names that cause, with the counts
            raise
    languages = spec.languages
    if spec.checks_sides and _are_named_backwards(spec) and not shows_either(sides, languages):
        raise SwappedSides(
            f"{spec.names[0]} would be {languages[0]} and {spec.names[1]} {languages[1]}, but "
            f"their names say the opposite. Give the source's file first; {AS_NAMED}"
        )
    return spec


def _differ_in_lines(spec: InputSpec, sides: list[list[str]]) -> bool:
    if any(map(is_stream, spec.files)):  # which can be counted only by the run
        return abs(sides[0].count("") - sides[1].count("")) > len(sides[0]) // 4
    counts = set()
    for path, encoding in zip(spec.files, spec.options.encodings, strict=True):
        with closing(LineReader(path, encoding)) as lines:
            counts.add(lines.count_rest()[0])
    return len(counts) > 1


def _without_columns(spec: InputSpec, sides: list[list[str]]) -> InputSpec:
    """Each line is taken whole, so an id in it would become a word."""
    filled = [[line for line in side if line] for side in sides]
    for path, name, lines in zip(spec.files, spec.names, filled, strict=True):
        rows = [line.split("\t") for line in lines if "\t" in line]
        if len(lines) < 2:
            continue
        if len(rows) >= _NEARLY_ALL * len(lines):
            if holds_data([row[0] for row in rows]) or _open_alike(filled, "\t"):
                raise _columns_in(name, "an id and a tab before", "cut -f 2-")
            if holds_data([row[-1] for row in rows]) or format_of(path):
                raise _columns_in(name, "more than one column in", "cut -f")
            spec = spec.warning(f"{name} has a tab inside nearly every line, which became a space")
        ids = [found[0] for found in map(_LEADING_ID.match, lines) if found]
        if len(set(ids)) >= _NEARLY_ALL * len(lines) and len(ids) > 2:
            border = ids[0][-1]
            texts = [line.partition(border)[2] for line in lines]
            if border == "|" or (_open_alike(filled, border) and Side.of(texts).language()):
                raise _columns_in(name, "an id before", f"cut -d '{border}' -f 2-")
    return spec


def _open_alike(sides: Sequence[Sequence[str]], border: str) -> bool:
    """Whether the lines of two files have the same first field, as for a speaker's name."""
    firsts = [{line.partition(border)[0] for line in side} for side in sides]
    return (
        len(firsts) == 2
        and len(firsts[0] & firsts[1]) >= _NEARLY_ALL * len(firsts[0])
        and sides[0] != sides[1]
    )


def _columns_in(name: str, what: str, command: str) -> IdsInText:
    return IdsInText(
        f"{name} has {what} nearly every line, which would stay in the text. Keep the text "
        f"alone, with: {command}; {AS_NAMED}"
    )


def _are_named_backwards(spec: InputSpec) -> bool:
    """As `german.txt` or `train_de.txt` may be. Such a name is too loose to give the language."""
    src, tgt = spec.languages
    if not (src and tgt) or any(map(language_in_name, spec.files)) or same_language(src, tgt):
        return False
    first, second = (set(re.findall(r"[^\W\d_]+", os.path.normpath(name))) for name in spec.names)
    return all(
        any(same_language(word, tag) for word in words)
        for words, tag in ((first - second, tgt), (second - first, src))
    )
