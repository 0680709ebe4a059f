"""Holds the corpora against each other: their order, their names, and what they share."""

import os
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from corpusclean.survey.judging import Judged
from corpusclean.survey.results import MOST_EXAMPLES, Evidence, SurveyedCorpus

_LEAST_OVERLAP = 0.05
_LONGEST_NAME = 90


def ranked(corpora: Sequence[Judged]) -> dict[str, SurveyedCorpus]:
    """The cleanest first, since of equal pairs the first stays."""
    named = sorted(zip(_names(corpora), corpora, strict=True), key=lambda item: _rank(item[1]))
    for languages in {corpus.result.languages for corpus in corpora}:
        alike = {name: c for name, c in named if c.result.languages == languages}
        usable = [corpus.result for corpus in alike.values() if corpus.result.verdict != "skip"]
        lowercased = [result for result in usable if "lowercased" in result.findings]
        if len(lowercased) < len(usable):  # no fixer brings capitals back, and the rest has them
            for result in lowercased:
                result.verdict, result.kept = "skip", 0
        _note_overlap({name: c for name, c in alike.items() if c.result.verdict != "skip"})
    named.sort(key=lambda item: item[1].result.verdict == "skip")
    return {name: corpus.result for name, corpus in named}


def _rank(corpus: Judged) -> tuple[object, ...]:
    """Noise that differs by little is chance, and then the larger corpus is the original."""
    result = corpus.result
    has_faults = bool(set(result.findings) - {"test_overlap"})
    return has_faults, int(corpus.noise * 20), -(result.pairs or 0)


def _note_overlap(corpora: dict[str, Judged]) -> None:
    names, sketches = list(corpora), [corpus.sketch for corpus in corpora.values()]
    for at, corpus in enumerate(corpora.values()):
        earlier, lost = corpus.sketch.shares_in(sketches[:at])
        later, _ = corpus.sketch.shares_in(sketches[at + 1 :])
        shares, result = np.array([*earlier, 0, *later]), corpus.result
        result.kept *= 1 - lost
        if (share := max(lost, shares.max())) < _LEAST_OVERLAP or not shares.any():
            continue
        closest = [int(other) for other in np.argsort(-shares, stable=True)[:3] if shares[other]]
        note = ", ".join(f"{shares[other]:.0%} is in {names[other]}" for other in closest)
        hashes = np.array(list(corpus.examples), np.uint64)
        shared = hashes[sketches[shares.argmax()].has(hashes)][:MOST_EXAMPLES].tolist()
        examples = sorted((corpus.examples[key] for key in shared), key=lambda pair: pair.line)
        result.evidence["overlap"] = Evidence(note, float(share), examples)
        if lost == 1 and result.verdict == "use":  # a mere copy
            result.verdict, result.kept = "skip", 0
        elif lost >= _LEAST_OVERLAP:
            result.verdict = "clean"


def _names(corpora: Sequence[Judged]) -> list[str]:
    """Each is its file's stem; and where that is not enough, has its languages or its folders."""
    stems = (".".join(filter(None, (c.candidate.stem, c.candidate.sheet))) for c in corpora)
    paths = [os.path.abspath(stem).split(os.sep) for stem in stems]
    languages = ["-".join(filter(None, corpus.result.languages)) for corpus in corpora]
    names = [_as_name(path[-1]) for path in paths]
    for depth in 2, 3:
        places: dict[str, set[tuple[str, ...]]] = {}
        for name, path in zip(names, paths, strict=True):
            places.setdefault(name, set()).add(tuple(path))
        names = [
            _as_name(".".join(path[-depth:])) if len(places[name]) > 1 else name
            for name, path in zip(names, paths, strict=True)
        ]
    counts, taken = Counter(names), dict[str, None]()
    for name, tags in zip(names, languages, strict=True):
        base = name = _as_name(f"{name}.{tags}") if counts[name] > 1 else name
        number = 1
        while name in taken:
            name = f"{base}-{(number := number + 1)}"
        taken[name] = None
    return list(taken)


def _as_name(text: str) -> str:
    return re.sub(r"[^\w.+@-]+", "_", text)[-_LONGEST_NAME:].strip("_.+@-") or "corpus"
