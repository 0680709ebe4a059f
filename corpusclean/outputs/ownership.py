"""Which files a run may replace. The records of earlier runs decide that, and never a name.

A run may replace files that came from its own inputs, or that the user names. Either way it may
leave no file without its partners, and remove no held-out set.
"""

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from corpusclean.errors import SettingsError
from corpusclean.files.streams import is_stream
from corpusclean.inputs.paths import listed
from corpusclean.outputs.naming import LOCK, ORIGIN, Name
from corpusclean.outputs.record import REPORT, Record, located, read_record


class Claim(NamedTuple):
    record: Record
    """The run's own, with the earlier outputs that it leaves alone and that stay its own."""
    obsolete: list[str]
    """Earlier outputs that would look current beside the new ones."""

    @property
    def obsolete_names(self) -> str:
        return listed(list(map(_shown, self.obsolete)))


def claim(
    new: Record,
    records: Collection[str],
    named: Collection[str],
    staying: Collection[str] = (),
    overwrite: bool = False,
    report: str | None = None,
) -> Claim:
    """Refuse a run that would destroy another's work.

    `records` are where its stem's earlier record may be: the journal, and then the report. `named`
    are the outputs that the user chose the names of, and `staying` are those that it takes over
    as they are. `report` is where its own goes.
    """
    named, staying = set(map(located, named)), set(map(located, staying))
    present = set(filter(os.path.isfile, new.outputs))
    unrecorded, obsolete, inherited = present - named - staying, list[str](), list[str]()
    of_stem = list(map(located, records))
    for place in dict.fromkeys(
        [*of_stem, *filter(None, [report and located(report)]), *_reports_beside(present)]
    ):
        # A run that left its journal may have removed all its files but the obsolete ones.
        is_journal = place == of_stem[0]
        earlier = read_record(place)
        if not earlier or (present.isdisjoint(earlier.outputs) and not is_journal):
            continue
        if place not in of_stem and present.isdisjoint(earlier.kept_files):
            # Another stem's job, which only gave its report or its page the same name.
            earlier = Record(earlier.inputs, tuple(present.intersection(earlier.outputs)))
        unrecorded -= set(earlier.outputs)
        replaced = present.intersection(earlier.outputs) - staying
        if place in of_stem:  # it has the last word on its files, whoever had them before
            present -= set(earlier.outputs)
        left = sorted(filter(os.path.isfile, set(earlier.kept_files) - set(new.outputs)))
        locks = [
            path for path in earlier.outputs if path.endswith(LOCK) and path not in new.outputs
        ]
        going = left + locks if overwrite else _superseded(earlier, new, left, replaced, named)
        # A report is only a file, so it has no say over folders that the run does not write to.
        folders = set(map(os.path.dirname, new.outputs))
        obsolete += [path for path in going if os.path.dirname(path) in folders]
        if _has_inputs_of(earlier, new):
            inherited += filter(os.path.isfile, earlier.outputs)
    if unrecorded and not overwrite:
        raise _refusal(
            f"{_shown(min(unrecorded))} is there already, and no report says whose it is"
        )
    inherited = sorted(set(inherited) - {*new.outputs, *obsolete})
    return Claim(new._replace(outputs=(*new.outputs, *inherited)), obsolete)


def check_parts(paths: Collection[str]) -> None:
    """Refuse a corpus whose pattern has taken in what an earlier run wrote beside it."""
    read = set(map(located, paths))
    for earlier in filter(None, map(read_record, dict.fromkeys(_reports_beside(read)))):
        problem = None
        if (taken := read.intersection(earlier.held_out)) and read - taken:
            problem = f"{_shown(min(taken))} is a held-out set, and would be read with the rest"
        elif (taken := read.intersection(earlier.kept_files)) and read.intersection(earlier.inputs):
            original = _shown(min(read.intersection(earlier.inputs)))
            problem = f"{_shown(min(taken))} was made from {original}, and both would be read"
        if problem:
            raise SettingsError(f"{problem}; narrow the pattern, or pass --without side_check")


def _superseded(
    earlier: Record, new: Record, left: list[str], replaced: set[str], named: set[str]
) -> list[str]:
    """Which of the kept files that are `left` must go. Raises if anything would be lost."""
    is_rerun = _has_inputs_of(earlier, new)
    if not is_rerun and (taken := [path for path in earlier.outputs if path in replaced - named]):
        origin = _shown(min(set(earlier.inputs) - set(new.inputs), default="a pipe"))
        raise _refusal(f"{_shown(taken[0])} was made from {origin}, and this run would replace it")
    for path in earlier.held_out:
        if path in replaced or path in left:
            raise _refusal(f"{_shown(path)} is a held-out set, which this run would not keep")
    endings = {Name.of(path).ending for path in new.kept_files if not path.endswith(ORIGIN)}
    # As other shards of the same side are.
    alike = [path for path in left if Name.of(path).ending in endings]
    partners = [path for path in earlier.kept_files if path in replaced] or alike
    if not partners:  # all of them stay, as when the same corpus is written in another format
        return []
    for path in left:
        if not (is_rerun or path in alike or path.endswith(ORIGIN)):
            raise _refusal(
                f"{_shown(path)} is from an earlier run, and would no longer be aligned with "
                f"{_shown(partners[0])}"
            )
    return left


def _has_inputs_of(earlier: Record, new: Record) -> bool:
    """A corpus may have gained parts since. What came through a pipe is never known again."""
    return set(earlier.inputs) <= set(new.inputs) and not any(map(_is_pipe, earlier.inputs))


def _is_pipe(path: str) -> bool:
    return os.path.basename(path) == "-" or is_stream(path)


def _reports_beside(paths: Collection[str]) -> Iterator[str]:
    """Those of every stem that could have written these files."""
    for path in sorted(paths):
        folder, name = os.path.split(path)
        while name := name.rpartition(".")[0]:
            yield os.path.join(folder, name + REPORT)


def _shown(path: str) -> str:
    return path.removeprefix(os.path.join(located(os.curdir), ""))


def _refusal(problem: str) -> SettingsError:
    return SettingsError(f"{problem}; choose another stem with -o, or replace it with --overwrite")
