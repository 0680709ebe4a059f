"""Finds the corpora in folders and archives, and pairs their sides by name."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.archives import ARCHIVE_ENDING, archive_ending, members
from corpusclean.files.compression import split_compression
from corpusclean.files.streams import is_stream, open_input, reading, shown
from corpusclean.formats.catalog import extension, format_of, has_seg_lines, markup_in
from corpusclean.formats.spec import InputSpec, Languages
from corpusclean.inputs.look.sample import head_texts, holds_json
from corpusclean.inputs.paths import (
    ABOUT_THE_CORPUS,
    BESIDE_THE_TEXT,
    expanded,
    language_in_name,
    listed,
    natural_order,
    without_shard,
)
from corpusclean.language.tags import TWO_LETTERS, is_well_known, language_of, same_language
from corpusclean.leaks.test_sets import texts_in
from corpusclean.outputs.record import REPORT, located, read_record
from corpusclean.survey.candidate import REFUSALS, Candidate, Directions, reordered

A_TEST_SET, NAMED_A_TEST_SET = "a test set", "named like a test set"
_OTHER_LANGUAGES = "in other languages"
_SPLIT = r"(dev|devtest|test|tst|val|valid|validation|eval|evaluation|held-?out)"
# A word before it must be a benchmark's name or a language pair, as `web-dev` is a topic.
_BENCHMARK = r"(news|(wmt|iwslt|flores|ntrex|tatoeba)[\w-]*?|[a-z]{2,3}-[a-z]{2,3}(?=-))[-_]?"
_TEST_SET = rf"(?i)({_BENCHMARK})?{_SPLIT}([-_]?\d+)?([-_][a-z]{{2}}-?[a-z]{{2}})?"
_TEST_FOLDER = rf"(?i){_SPLIT}([-_ ]?(sets?|data))?"
_NO_CORPUS = (
    r"(?i)readme\W.*|(dataset_(infos?|dict)|state|meta(data)?|config|manifest|stats)\.json"
    r"|.*\.(report\.json|rejected\.jsonl|origin\.tsv|py|log|lock|spm|toml|ya?ml|html)"
)
_WORD = r"[a-z]{2,3}[_-](?:[A-Z]{2}|[A-Z][a-z]{3})(?![A-Za-z])|[^\W\d_]+"
_ROLES = {"src": 0, "source": 0, "tgt": 1, "trg": 1, "target": 1, "ref": 1}
_LANGUAGE_PAIR = r"(?<![A-Za-z])(?=([a-z]{2})[-_2]([a-z]{2})(?![A-Za-z]))"


class Finder:
    def __init__(self, wanted: Languages, reason_to_omit: Callable[[str], str | None]) -> None:
        self.passed_over: dict[str, str] = {}
        self.test_sets: list[str] = []
        self._wanted, self._reason_to_omit = wanted, reason_to_omit
        self._seen: set[str] = set()
        self._in_test_folders: set[str] = set()
        self._alone: list[Candidate] = []  # no corpora, but a test set may have just one side

    def corpora(self, paths: Sequence[str], encodings: tuple[str, str]) -> list[Candidate]:
        """Those to judge. The other files end up in `passed_over`, and some in `test_sets`."""
        found = [sheet for one in self._by_name(paths) for sheet in one.by_sheet(self._wanted)]
        if encodings != ("utf-8", "utf-8"):
            found = [candidate.in_encodings(encodings) for candidate in found]
        if not (found := list(self._directed(found))):
            which = " of these languages" if _OTHER_LANGUAGES in self.passed_over.values() else ""
            raise InputError(f"there is no corpus{which} in {listed(paths)}")
        return self._without_test_sets(self._without_cleaned_copies(found))

    def _by_name(self, paths: Sequence[str]) -> list[Candidate]:
        named = [path for pattern in paths for path in expanded(pattern)]
        for path in named:
            if is_stream(path):
                raise SettingsError(f"a survey reads files and folders, not {shown(path)}")
            if not os.path.isdir(path):
                with reading(path):
                    open_input(path)[0].close()
        tables: dict[str, list[str]] = {}
        sides = []
        roots = {path: root for root in named for path in self._files_in(root)}
        for path, root in roots.items():
            if _is_in_test_folder(root, path, with_root=len(named) > 1):
                self._in_test_folders.add(path)
            if _has_both_sides(path):
                tables.setdefault(without_shard(path), []).append(path)
            else:
                sides.append(path)
        found = [
            Candidate(_stem(name), tuple(files), _pair_in_name(name), has_two_files=False)
            for name, files in tables.items()
        ]
        found += self._paired(sides)
        if not found and len(sides) == 2 and set(sides) == set(named) and not self.passed_over:
            found = [Candidate(_stem(named[0]), tuple(named), (None, None))]
        used = {file for candidate in found for file in candidate.files}
        for path in (side for side in sides if side not in used):
            is_side = any(_readings_of_name(os.path.basename(path)))
            self.passed_over.setdefault(path, "without another side" if is_side else "no corpus")
            self._alone.append(Candidate(path, (path,), (None, None)))
        # Those whose names say their languages come first, and so settle the direction.
        return sorted(found, key=lambda c: (not all(c.languages), natural_order(shown(c.files[0]))))

    def _directed(self, found: list[Candidate]) -> Iterator[Candidate]:
        directions = Directions(self._wanted)
        for candidate in found:
            if directed := directions.directed(candidate):
                yield directed
            else:
                sheet = f"[{candidate.sheet}]" if candidate.sheet else ""
                self.passed_over |= {file + sheet: _OTHER_LANGUAGES for file in candidate.files}

    def _without_test_sets(self, found: list[Candidate]) -> list[Candidate]:
        """A test set that cannot be excluded stays, for the survey to report and to skip."""
        if all(map(self._is_named_test_set, found)):
            return found  # they are what the survey is about
        corpora = []
        for candidate in found:
            try:
                is_test_set = self._is_test_set(candidate)
            except REFUSALS as error:
                corpora.append(replace(candidate, refusal=f"{NAMED_A_TEST_SET}, but {error}"))
                if candidate.has_two_files:  # one side is enough to keep its pairs out
                    self._alone += [replace(candidate, files=(file,)) for file in candidate.files]
                continue
            if is_test_set:
                self.test_sets += [file for file in candidate.files if file not in self.test_sets]
            else:
                corpora.append(candidate)
        for candidate in self._alone:
            with suppress(*REFUSALS):  # such as a picture
                self.test_sets += candidate.files * self._is_test_set(candidate)
        self.passed_over |= dict.fromkeys(self.test_sets, A_TEST_SET)
        return corpora

    def _is_named_test_set(self, candidate: Candidate) -> bool:
        return _names_test_set(candidate.stem) or candidate.files[0] in self._in_test_folders

    def _is_test_set(self, candidate: Candidate) -> bool:
        """An empty one is not. Raises if it is one that `Exclude` cannot read."""
        if self._is_named_test_set(candidate):
            return all(any(len(lines) for lines, _ in texts_in(path)) for path in candidate.files)
        if candidate.sheet and _names_test_set(candidate.sheet):
            raise InputError("only a whole file can be excluded; save the sheet as one")
        return False

    def _without_cleaned_copies(self, found: list[Candidate]) -> list[Candidate]:
        """What a run made of other corpora here would be preferred to them, as the cleaner."""
        present = {located(file) for candidate in found for file in candidate.files}
        records = (read_record(path) for path in self.passed_over if path.endswith(REPORT))
        made = {
            path
            for record in filter(None, records)
            if record.inputs and present.issuperset(record.inputs)
            for path in set(record.kept_files) - set(record.held_out)
        }
        copies = [c for c in found if made.issuperset(map(located, c.files))]
        self.passed_over |= {file: "cleaned from others here" for c in copies for file in c.files}
        return [candidate for candidate in found if candidate not in copies] or found

    def _files_in(self, path: str) -> Iterator[str]:
        # Links to folders may form a circle, but two links to a file may be in two corpora.
        place = os.path.realpath(path) if os.path.isdir(path) else os.path.abspath(path)
        if place in self._seen:
            return
        self._seen.add(place)
        if reason := self._reason_to_omit(path):
            self.passed_over[path] = reason
        elif os.path.isdir(path):
            with reading(path):
                is_open = os.access(path, os.R_OK | os.X_OK)
                names = sorted(os.listdir(path), key=natural_order) if is_open else []
            if not is_open:
                self.passed_over[path] = "a folder that may not be read"
            for name in (name for name in names if not name.startswith((".", "__MACOSX"))):
                yield from self._files_in(os.path.join(path, name))
        elif is_stream(path) or _is_no_corpus(path):
            self.passed_over[path] = "no corpus"
        elif archive_ending(path) and (held := _members(path)):
            yield from (file for member in held for file in self._files_in(member))
        else:
            yield path

    def _paired(self, files: list[str]) -> Iterator[Candidate]:
        """Files go together if their names are the same but for a word that tells the side."""
        groups: dict[str, dict[str, str]] = {}
        ranks: dict[str, int] = {}
        for path in files:
            for rank, (rest, side) in enumerate(_readings_of_name(path)):
                groups.setdefault(rest, {}).setdefault(side, path)
                ranks[rest] = min(rank, ranks.get(rest, rank))
        taken: set[str] = set()
        for rest in sorted(groups, key=ranks.__getitem__):
            group = {side: path for side, path in groups[rest].items() if path not in taken}
            if len(group) < 2:
                continue
            taken.update(group.values())
            name = _stem(rest.replace("\0", ""))
            if "0" in group:
                yield Candidate(name, (group["0"], group["1"]), _pair_in_name(group["0"]))
                continue
            pairs = self._pairs_among(list(group), _pair_in_name(rest))
            yield from (Candidate(name, (group[s], group[t]), (s, t)) for s, t in pairs)
            for tag in (tag for tag in group if not any(tag in pair for pair in pairs)):
                self.passed_over[group[tag]] = _OTHER_LANGUAGES

    def _pairs_among(self, tags: list[str], in_name: Languages) -> list[tuple[str, str]]:
        """Of a text in many languages, each goes with the one asked for, or else with English."""
        pivots = filter(None, (*self._wanted, in_name[0], "en", tags[0]))
        pivot = next(tag for name in pivots for tag in tags if same_language(name, tag))
        pairs = [(pivot, tag) for tag in tags if tag != pivot]
        return [pair for pair in pairs if reordered(pair, self._wanted)]


def _names_test_set(path: str) -> bool:
    """As `dev` and `newstest2019` do."""
    return any(re.fullmatch(_TEST_SET, part) for part in os.path.basename(path).split("."))


def _is_in_test_folder(root: str, path: str, with_root: bool) -> bool:
    """The folders above those that are surveyed say nothing of what they hold."""
    above = os.path.dirname(root.rstrip("/\\")) if with_root and path != root else root
    folders = re.split(r"[/\\]", os.path.dirname(path.removeprefix(above)))
    return any(re.fullmatch(_TEST_FOLDER, folder) for folder in folders)


def _members(archive: str) -> list[str]:
    """None of a broken one, which then counts as a corpus that cannot be read."""
    with suppress(InputError), reading(archive):
        return sorted(members(archive), key=natural_order)
    return []


def _is_no_corpus(path: str) -> bool:
    name = os.path.basename(split_compression(path)[0])
    if ABOUT_THE_CORPUS.match(name) or re.fullmatch(_NO_CORPUS, name):
        return True
    with suppress(InputError):
        return extension(path) in BESIDE_THE_TEXT and not markup_in(path)
    return False


def _has_both_sides(path: str) -> bool:
    if format_of(path) or archive_ending(path):
        return True
    # In `crawl.en-es.txt`, that is no English of Spain.
    if (tag := language_in_name(path)) and not all(_pair_in_name(tag)):
        return False
    try:
        if markup_in(path):
            return not has_seg_lines(path)
        if extension(path)[1:] in _ROLES:
            return False
        lines = list(filter(None, head_texts(path, "utf-8")))
        rows = sum(("\t" in line or " ||| " in line) and "\0" not in line for line in lines)
        return 2 * rows > len(lines) or holds_json(InputSpec("jsonl", (path,)))
    except InputError:
        return not any(_readings_of_name(os.path.basename(path)))  # for the look to say why


def _readings_of_name(path: str) -> Iterator[tuple[str, str]]:
    """The name without a word, and the language or the side's number that the word stands for."""
    name = split_compression(shown(path))[0]
    if tag := language_in_name(name):
        rest = re.sub(r"(?i)\.[^./]+(\.(txt|sgml?|xml))?$", "", name)
        yield re.sub(r"[-_.](src|ref)\b", "", rest) + "\0.", tag
    for found in reversed(list(re.finditer(rf"[-_.]?({_WORD})", name))):
        word, rest = found[1], f"{name[: found.start()]}\0{name[found.end() :]}"
        if word.lower() in _ROLES:
            yield f"{rest}\0", str(_ROLES[word.lower()])
        elif (tag := language_of(word)) and is_well_known(tag):
            yield rest, tag
            yield re.sub(rf"\b{word}\b", "\0", rest), tag  # as in `de/train.de`


def _pair_in_name(path: str) -> Languages:
    """As in `Books.de-en.tsv`, or in the folder `de-en`."""
    for pair in reversed(re.findall(_LANGUAGE_PAIR, "/".join(shown(path).split(os.sep)[-2:]))):
        is_locale = pair[0] == pair[1] or pair in (("pt", "br"), ("zh", "tw"))
        if TWO_LETTERS.issuperset(pair) and not is_locale:
            return pair[0], pair[1]
    return None, None


def _stem(path: str) -> str:
    """A path without the endings that only say what kind of file it is."""
    path = re.sub(rf"(?i){ARCHIVE_ENDING}(?=/|$)", "", shown(path))
    path = split_compression(path)[0]
    is_kind = format_of(path) or extension(path).lower() in (".txt", ".xml")
    return path.removesuffix(extension(path)) if is_kind else path
