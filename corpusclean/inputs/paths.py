"""Which files the user means: patterns, the members of an archive, and how they pair up."""

import fnmatch
import glob
import os
import re
from collections.abc import Sequence
from itertools import chain

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.addresses import address_of, is_address
from corpusclean.files.archives import archive_ending, file_name, members, split_member, tidy_name
from corpusclean.files.compression import split_compression
from corpusclean.files.streams import check_path, reading, shown
from corpusclean.formats.catalog import extension, format_of
from corpusclean.formats.spec import Languages
from corpusclean.language.tags import best_matches, language_of

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]
Group = tuple[str, ...]
"""One file with both sides, or a file for each."""

ABOUT_THE_CORPUS = re.compile(
    r"(?i)(readme|licen[cs]e|copying|citation|info|_?about)(\.(txt|rst|html|cff))?$|.*\.(md|pdf)$"
)
BESIDE_THE_TEXT = (".xml", ".ids", ".scores")  # as OPUS serves them


def language_in_name(path: str) -> str | None:
    """`de` for `train.de`, `train.de.txt` or `test.de.sgm`."""
    return language_of(_code_in_name(path))


def _code_in_name(path: str) -> str:
    return extension(re.sub(r"(?i)\.(txt|sgml?|xml)$", "", split_compression(path)[0]))[1:]


def name_for_outputs(path: str) -> str:
    """What outputs are named after. A member counts as a file beside its archive, and a download
    as one in the working folder."""
    archive, member = split_member(path)
    if address_of(path):
        return file_name(path)
    return os.path.join(os.path.dirname(archive), file_name(member)) if member else path


def without_extension(path: str) -> str:
    """`train` for `train.de.gz`."""
    return os.path.splitext(split_compression(path)[0])[0]


def natural_order(path: str) -> list[int | str]:
    """A sort key that puts 2 before 10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", path))]


def listed(paths: Sequence[str]) -> str:
    return ", ".join(map(shown, paths if len(paths) <= 3 else [*paths[:2], "...", paths[-1]]))


def expanded(paths: Paths) -> list[str]:
    """The files of one side: a list as it is, and a pattern's matches in natural order.

    What an address names is fetched, and `shown` gives the address for each such file.
    """
    if not isinstance(paths, str | os.PathLike):
        names = [os.fspath(path) for path in paths]
        return [file for name in names for file in (expanded(name) if is_address(name) else [name])]
    path = os.fspath(paths)
    check_path(path)
    if is_address(path):
        from corpusclean.files.remote import fetched

        found = [expanded(f"{file}/{name}") if name else [file] for file, name in fetched(path)]
        return sorted(chain.from_iterable(found), key=lambda file: natural_order(shown(file)))
    if os.path.lexists(path) or not re.search(r"[*?[]", path):
        return [path]
    archive, pattern = split_member(path)
    if pattern:
        whole = f"{glob.escape(archive)}/{tidy_name(pattern)}"
        matches = [m for m in _members(archive) if m == path or fnmatch.fnmatchcase(m, whole)]
    else:
        matches = glob.glob(path)
    if not matches:
        raise InputError(f"cannot read {shown(path)}: no file matches")
    return sorted(matches, key=natural_order)


def without_shard(path: str) -> str:
    """`train.txt` for `train-00000-of-00002.txt`."""
    return re.sub(r"-\d+-of-\d+", "", path)


def cleaned_copies(paths: Sequence[str]) -> dict[str, str]:
    """Those that are named as a run names its outputs, each with the one that it was made from."""
    by_name = {shown(path): path for path in paths}
    by_stem = {without_extension(name): path for name, path in by_name.items()}
    copies = {}
    for name, path in by_name.items():
        for mark in re.finditer(r"\.clean(?=\.)", name):
            stem, rest = name[: mark.start()], name[mark.end() :]
            if (original := by_name.get(stem + rest) or by_stem.get(stem, path)) != path:
                copies[path] = original
    return copies


def grouped(sides: list[list[str]], languages: Languages, mono: bool) -> list[Group]:
    """The parts of a corpus, from the files of its one or two sides."""
    if not all(sides):
        raise SettingsError("there are no files to clean")
    paths = [path for side in sides for path in side]
    if len(sides) == 2 and all(_is_whole_corpus(path, languages) for path in paths):
        sides = [list(dict.fromkeys(paths))]
    if len(sides[0]) != len(sides[-1]):
        raise InputError(
            f"there are {len(sides[0])} source files ({listed(sides[0])}) "
            f"but {len(sides[1])} target files ({listed(sides[1])})"
        )
    _check_names_pair_up(sides[0], sides[-1])
    wanted = [languages] if len(sides) == 1 and not mono else [[tag] for tag in languages]
    return [
        tuple(chain.from_iterable(map(_corpus_files, group, wanted)))
        for group in zip(*sides, strict=True)
    ]


def side_files_of(groups: list[Group], given: Sequence[str]) -> list[tuple[str, ...]]:
    """Each part's side files: one from each pattern, or of each extension."""
    series: dict[object, list[str]] = {}
    for number, path in enumerate(given):
        matches = expanded(path)
        copies = cleaned_copies(matches)
        matches = [match for match in matches if match not in copies]
        is_whole = len(matches) > 1 or len(groups) == 1
        series.setdefault(number if is_whole else extension(matches[0]), []).extend(matches)
    for paths in series.values():
        if len(paths) != len(groups):
            raise SettingsError(
                f"--side-file needs a file for each of the corpus's {len(groups)} parts, as in "
                f"'part*.ids', but has {len(paths)}: {listed(paths)}"
            )
        _check_names_pair_up([group[0] for group in groups], paths)
    return [tuple(paths[at] for paths in series.values()) for at in range(len(groups))]


def _check_names_pair_up(*sides: list[str]) -> None:
    # What is left of a name, without what all of its side's names share, tells the parts apart.
    names = [list(map(shown, side)) for side in sides]
    for src, tgt, src_words, tgt_words in zip(*names, *map(_distinguishing, names), strict=True):
        if src_words != tgt_words:
            raise InputError(f"{src} and {tgt} don't look like a pair by their names")


def _distinguishing(paths: list[str]) -> list[set[str]]:
    bases = [without_extension(path) if format_of(path) else path for path in paths]
    words = [set(re.findall(r"[0-9]+|[^\W\d_]+", split_compression(base)[0])) for base in bases]
    shared = set.intersection(*words)
    return [{word.lstrip("0") for word in of_one - shared} for of_one in words]


def _members(archive: str) -> list[str]:
    with reading(archive):
        return members(archive)


def _corpus_files(path: str, languages: Sequence[str | None]) -> Group:
    """A file as it is; or for an archive its one table, or its text file for each of the sides."""
    if not archive_ending(path):
        return (path,)
    held = _members(path)
    data = [member for member in held if not ABOUT_THE_CORPUS.match(os.path.basename(member))]
    data = [member for member in data if extension(member) not in BESIDE_THE_TEXT] or data
    if len(data) == 1:
        return (data[0],)
    texts = [member for member in data if not format_of(member)]
    if len(languages) == 2 and len(data) == len(texts):
        data = texts = _only_pair(texts, languages)
    tags = list(map(_language_of_member, texts))
    named = [best_matches(tag, tags) if tag else [] for tag in languages]
    if all(len(matches) == 1 for matches in named) and named[:1] != named[1:]:
        return tuple(texts[matches[0]] for matches in named)
    if len(data) == len(texts) == len(languages) and _are_two_sides(texts, tags):
        backwards = named[0] == [1] or named[1] == [0]
        if not any(named):
            backwards = _names_direction(texts[::-1]) or _is_tgt(texts[0])
        return tuple(texts[::-1] if backwards else texts)
    if len(data) - len(texts) == 1 and not any(tags):
        return tuple(member for member in data if member not in texts)
    names = ", ".join(split_member(member)[1] for member in held[:30]) or "no files"
    raise InputError(
        f"{shown(path)}: cannot tell which of its files hold the corpus. It has: {names}. "
        f"Name them as if it were a folder, as in {shown((data or [f'{path}/train.tsv'])[0])}"
    )


def _language_of_member(member: str) -> str:
    # Here `de.txt` says as much as `x.de.txt`.
    return language_in_name(f"x.{member.rpartition('/')[2]}") or ""


def _only_pair(texts: list[str], languages: Sequence[str | None]) -> list[str]:
    """The two files for these languages, of an archive with a pair of files for each of many."""
    by_stem: dict[str, list[str]] = {}
    for member in texts:
        by_stem.setdefault(without_extension(member), []).append(member)

    def has_languages(files: list[str]) -> bool:
        tags = list(map(_language_of_member, files))
        return len(files) > 1 and all(best_matches(tag, tags) for tag in languages if tag)

    pair = next(filter(has_languages, by_stem.values()), texts)
    chosen = set(pair)
    return texts if has_languages([member for member in texts if member not in chosen]) else pair


def _is_whole_corpus(path: str, languages: Languages) -> bool:
    """Whether it is an archive with both sides, so that another beside it is more of the corpus."""
    try:
        group = _corpus_files(path, languages)
    except InputError:
        return False
    return group != (path,) and (len(group) == 2 or format_of(group[0]) is not None)


def _are_two_sides(paths: list[str], tags: list[str]) -> bool:
    if all(tags) or _names_direction(paths) or _names_direction(paths[::-1]):
        return True
    return any(map(_is_tgt, paths)) and any(extension(p) in (".src", ".source") for p in paths)


def _names_direction(paths: list[str]) -> bool:
    """As `Books.de-en.de` and `Books.de-en.en` do, whatever the codes."""
    codes = list(map(_code_in_name, paths))
    return len(codes) == 2 and all(codes) and "-".join(codes) in split_member(paths[0])[1]


def _is_tgt(path: str) -> bool:
    return extension(path) in (".tgt", ".trg", ".target")
