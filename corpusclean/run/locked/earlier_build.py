"""What a build takes over from the earlier one under its stem."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from corpusclean.batch import Batch
from corpusclean.formats.base import Writer
from corpusclean.formats.input import Check, Input
from corpusclean.inputs.corpus import Corpus
from corpusclean.leaks.index import other_turns
from corpusclean.leaks.prompts import without_prompts
from corpusclean.outputs.lock import (
    HeldOutPair,
    Lock,
    changed,
    check_unchanged,
    checksum_of,
    outdated,
)
from corpusclean.outputs.naming import LOCK, ORIGIN
from corpusclean.outputs.output import Output
from corpusclean.outputs.record import Record, located, read_record, read_report, relative
from corpusclean.outputs.targets import Target, Targets
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.row_languages import pair_name
from corpusclean.run.sampling import gathered
from corpusclean.stages.selectors.split import identities
from corpusclean.tokens.training import Vocabulary

_SIGNED_FORM = re.compile(r'\|((?:keep_newlines|prompt)\((?:"(?:\\.|[^"\\])*"|[^")])*\))')


def earlier_lock(
    targets: Targets, output: Output, vocabulary: Vocabulary | None, corpus: NamedCorpus
) -> Lock:
    """What is to be kept, once it is sure that it can be. Without an earlier build, nothing."""
    path, report = targets.stem + LOCK, targets.artifacts.get("report", "")
    record = read_record(report)
    is_its_own = record and _is_of(record, targets)
    if os.path.isfile(path):
        lock = Lock.read(path)
        if not (is_its_own or any(map(os.path.exists, targets.held_out_files))):
            lock = _without_files(lock, targets, output)
    elif record and located(path) in record.outputs:
        raise changed(f"{path} is missing")
    elif record and is_its_own and "record" not in (entries := read_report(report)):
        lock = _adopted(entries, record.held_out, targets, output, corpus)
    else:
        return Lock()
    if lock.split:
        _check_split(lock, output)
    if lock.files:
        _check_files(lock, targets)
        # Origins may have been asked for since, or no longer, but the sets stay as they were.
        kept = [path for path in _held_out_paths(lock, targets) if path.endswith(ORIGIN)]
        for number, split in enumerate(targets.splits[1:]):
            split[:] = [target for target in split if not target.paths[0].endswith(ORIGIN)]
            ending = f".{output.held_out[number].name}{ORIGIN}"
            split += [Target([targets.stem + ending], Writer()) for p in kept if p.endswith(ending)]
    if vocabulary and lock.vocabulary:
        for name, value in vocabulary_settings(vocabulary).items():
            if (earlier := lock.vocabulary.get(name, value)) != value:
                raise outdated(f"the vocabulary's {name} was {earlier} and is now {value}")
        check_unchanged(targets.artifacts["vocabulary"], lock.vocabulary["checksum"])
    return lock


def _without_files(lock: Lock, targets: Targets, output: Output) -> Lock:
    """A lock that was copied to a new stem, perhaps along with its vocabulary."""
    has_vocabulary = os.path.isfile(targets.artifacts.get("vocabulary", ""))
    return lock._replace(
        split=lock.split and {**lock.split, "both_directions": output.both_directions},
        files={},
        vocabulary=lock.vocabulary if has_vocabulary else None,
    )


def _is_of(record: Record, targets: Targets) -> bool:
    """Whether it is this stem's. A report that the user named may be another's."""
    return any(path.startswith(located(targets.stem) + ".") for path in record.kept_files)


def _held_out_paths(lock: Lock, targets: Targets) -> list[str]:
    return [os.path.normpath(os.path.join(os.path.dirname(targets.stem), p)) for p in lock.files]


def split_settings(output: Output) -> dict[str, Any]:
    names = "split", "seed", "split_per", "both_directions"
    return {name: getattr(output, name) for name in names}


def vocabulary_settings(vocabulary: Vocabulary) -> dict[str, Any]:
    return vocabulary.settings() | {"symbols": list(vocabulary.symbols)}


def checksums(targets: Targets, places: Mapping[str, str]) -> dict[str, str]:
    """For a lock: those of the held-out files, which for now are in these places."""
    folder = os.path.dirname(targets.stem) or os.curdir
    return {relative(path, folder): checksum_of(place) for path, place in places.items()}


def _check_split(lock: Lock, output: Output) -> None:
    assert lock.split
    for name, value in split_settings(output).items():
        if (earlier := lock.split.get(name)) != value and (earlier or value):
            option = "--" + name.replace("_", "-")
            raise changed(f"{option} was {_spelt(earlier)} and is now {_spelt(value)}")


def _check_files(lock: Lock, targets: Targets) -> None:
    kept = _held_out_paths(lock, targets)
    was, now = (
        sorted(relative(path, os.curdir) for path in paths if not path.endswith(ORIGIN))
        for paths in (kept, targets.held_out_files)
    )
    if was != now:
        raise outdated(f"the held-out files were {', '.join(was)} and would be {', '.join(now)}")
    if lock.columns and list(lock.columns) != targets.columns:
        earlier, new = (" ".join(columns) for columns in (lock.columns, targets.columns))
        raise outdated(f"the format and the sides' columns were `{earlier}` and would be `{new}`")
    for path, checksum in zip(kept, lock.files.values(), strict=True):
        check_unchanged(path, checksum)


def _spelt(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={size}" for name, size in value.items())
    return (
        "not given" if value is None or value is False else "given" if value is True else str(value)
    )


def _adopted(
    report: Mapping[str, Any],
    files: Sequence[str],
    targets: Targets,
    output: Output,
    corpus: NamedCorpus,
) -> Lock:
    """A build of 1.1.0 has no lock, but its report says what it held out and learned."""
    lock, path = Lock(), targets.artifacts.get("vocabulary")
    if path and (size := re.search(r"\|vocabulary\(size=(\d+)", report["signature"])):
        if not os.path.isfile(path):
            raise changed(f"{path} is missing")
        lock = Lock(vocabulary={"size": int(size[1]), "checksum": checksum_of(path)})
    if not files:
        return lock
    for missing in [path for path in files if not os.path.isfile(path)]:
        raise changed(f"{relative(missing, os.curdir)} is missing")
    settings = report["settings"]
    stages = {stage["name"]: stage for stage in settings["stage"]}
    if "split" in stages:
        split = {"split": stages["split"]["held_out"], "seed": stages["split"]["seed"]}
    else:  # a recipe
        split = {name: settings["output"][name] for name in ("split", "seed")}
    if re.search(r'\|write\([^)]*"ids"', report["signature"]):
        raise changed("the held-out files hold ids, which no text can be compared with")
    lock = lock._replace(
        split=split, files=checksums(targets, dict(zip(files, files, strict=True)))
    )
    _check_split(lock, output)
    _check_files(lock, targets)
    pairs: list[HeldOutPair] = []
    for held_out, (src, tgt) in zip(output.held_out, targets.held_out_sides, strict=True):
        found = list(_read_back(held_out.name, src, tgt, targets, corpus))
        if len(found) != report["statistics"]["splits"][held_out.name]:
            raise changed(f"{src} was edited after it was built")
        pairs += found
    languages, forms = _as_signed(report["signature"])
    languages = list(report.get("language_pairs") or languages)
    return lock._replace(is_adopted=True, language_pairs=languages, forms=forms, pairs=pairs)


def _as_signed(signature: str) -> tuple[list[str], list[str]]:
    """The language pairs of a build, if it knew them all, and the forms of its corpora."""
    corpora = re.split(r"corpusclean:[\d.]+\|", signature)[1:]
    named = [re.match(r"(\w+)-(\w+)\|", corpus) for corpus in corpora]
    languages = {pair_name((found[1], found[2])) for found in named if found}
    forms = {"|".join(_SIGNED_FORM.findall(corpus)) for corpus in corpora}
    return sorted(languages) * all(named), sorted(forms)


def _read_back(
    split: str, src: str, tgt: str, targets: Targets, corpus: NamedCorpus
) -> Iterator[HeldOutPair]:
    given, kind = corpus.options, targets.format
    options = Input(format=kind, mono=given.mono, without=get_args(Check))
    if corpus.name is None and corpus.files and corpus.files.format == kind != "text":
        options.src_col, options.tgt_col = given.src_col, given.tgt_col  # the table is as it was
    files = Corpus(src, None if src == tgt else tgt, options, (None, None))
    batches = [chunk.parse() for chunk in files.chunks()]
    batches = [batch.take(batch.src.sizes > 0) for batch in batches]  # blank lines part documents
    if not batches:
        return
    lines = [line for batch in batches for line in batch.line_numbers.tolist()]
    written = gathered(batches)
    bare = Batch.of_lines(without_prompts(written.src)[0], written.tgt)
    columns = lines, identities(bare).tolist(), written, other_turns(written)
    for line, identity, sides, more in zip(*columns, strict=True):
        yield HeldOutPair(split, line, corpus.name, identity, *sides, more)
