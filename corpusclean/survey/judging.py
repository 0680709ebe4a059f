"""Judges one corpus: what is wrong with it, what cures that, and how much of it would stay."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from corpusclean.formats.base import UnequalLines
from corpusclean.formats.input import Input
from corpusclean.inputs.look.checks import checked
from corpusclean.inputs.look.stops import CopiedSide, MisplacedLanguage, NotParallel, SwappedSides
from corpusclean.stage import Stage
from corpusclean.survey.candidate import REFUSALS, Candidate, check_usable
from corpusclean.survey.findings import FEWEST_PAIRS, RULES, Sample
from corpusclean.survey.results import Evidence, Example, SurveyedCorpus
from corpusclean.survey.scan import Scan, Sketch, scanned

_SIDE_STOPS = (MisplacedLanguage, NotParallel)
_WORTH_REALIGNING = 0.01  # of the pairs. A run just drops a smaller stretch
_WORTH_KEEPING = 0.1
_MANY_REPEATS = 0.45  # software strings have 0.3, and a file that was joined twice 0.5
_KEPT_FOR_OVERLAP = 200  # sampled pairs


@dataclass
class Judged:
    candidate: Candidate
    result: SurveyedCorpus
    noise: float = 1.0
    """The share of the sample that the preset rejects."""
    sketch: Sketch = field(default_factory=Sketch)
    examples: dict[int, Example] = field(default_factory=dict)  # by their hashes


def judged(candidate: Candidate, exclusions: Sequence[Stage]) -> Judged:
    judge = _Judge(candidate, exclusions)
    try:
        check_usable(candidate)
        judge.judge()
    except _SIDE_STOPS as stop:
        judge.note_stop(stop)
    except REFUSALS as error:
        if earlier := judge.found.get("unequal_lines"):
            judge.found["unequal_lines"] = Evidence(f"{earlier.note}; {error}")
        else:
            judge.found["unreadable"] = Evidence(str(error))
    outcome = judge.outcome
    outcome.result.files = outcome.candidate.spelt_files()
    return outcome


class _Judge:
    """The verdict is `skip` until all has been seen."""

    def __init__(self, candidate: Candidate, exclusions: Sequence[Stage]) -> None:
        self.outcome = Judged(candidate, SurveyedCorpus([], candidate.languages))
        self.found, self._exclusions = self.outcome.result.evidence, exclusions
        self._sample: Sample | None = None
        self._is_swapped_back = False

    def judge(self) -> None:
        scan = self._read_as_it_should_be()
        if scan.examples["excluded"]:
            note = f"pairs that have a sentence of a test set: {scan.rejected['excluded']:,}"
            self.found["test_overlap"] = scan.evidence("excluded", note)
        if scan.share("invalid_utf8") >= RULES["mojibake"].least_share:
            note = f"not UTF-8; {scan.spec.encoding_advice or 'those pairs are dropped'}"
            if scan.share("invalid_utf8") >= 0.5:
                self.found["unreadable"] = scan.evidence("invalid_utf8", note)
                return
            if scan.rejected["invalid_utf8"] >= FEWEST_PAIRS:
                self.found["mojibake"] = scan.evidence("invalid_utf8", note)
        if not self._sample:
            if not self.found:
                causes = "".join(f": {r} took {n:,}" for r, n in scan.rejected.most_common(1))
                self.found["unreadable"] = Evidence(f"it has no pair of sentences{causes}")
            return
        sample, result = self._sample, self.outcome.result
        self.found |= sample.faults_of_text()
        stages = _cures(sample.shares)
        self.found |= sample.faults_of_pairs(stages)
        is_noisy = any(RULES[name].needs_preset for name in self.found if name in RULES)
        if "swapped" in sample.shares or ("swapped" in self.found and not self._is_swapped_back):
            is_noisy, stages = True, stages + self._swapping()
        repeats = 1 - min(scan.sketch.distinct / scan.passed, 1)
        if repeats >= _MANY_REPEATS:
            self.found.setdefault("templated", Evidence("the same pairs come again", repeats))

        kept = scan.passed / scan.read * (1 - repeats) * sample.kept(is_noisy, stages)
        is_spoilt = any(sample.shares[name] >= RULES[name].fatal_share for name in sample.shares)
        candidate = self.outcome.candidate
        cure: dict[str, Any] = {"input": candidate.input, "preset": "web" * is_noisy}
        cure |= {"without": ["side_check"] * (not candidate.checks_sides), "stage": stages}
        result.cure = {key: value for key, value in cure.items() if value}
        if kept < _WORTH_KEEPING and not self.found:
            self.found["noisy"] = Evidence("nearly all its pairs are empty or too long", 1 - kept)
        if kept >= _WORTH_KEEPING and not is_spoilt:
            result.verdict, result.kept = "clean" if self.found else "use", kept
        lowest = sorted(scan.sample, key=lambda drawn: drawn.hash)[:_KEPT_FOR_OVERLAP]
        self.outcome.examples = {drawn.hash: drawn.example.shortened() for drawn in lowest}
        self.outcome.noise, self.outcome.sketch = 1 - sample.kept(True, stages), scan.sketch

    def note_stop(self, stop: Exception) -> None:
        """Of the whole corpus, once it has been sampled."""
        name = "wrong_language" if isinstance(stop, MisplacedLanguage) else "not_parallel"
        name = "swapped" if isinstance(stop, SwappedSides) else name
        note = re.split(r"\. (?=[A-Z][a-z]+ )", str(stop))[0]  # without its advice for a run
        self.found[name] = self._sample.evidence(note) if self._sample else Evidence(note)

    def _read_as_it_should_be(self) -> Scan:
        """With the sides the right way round, and in step."""
        scan = self._read(self.outcome.candidate)
        try:
            self._check_sides(scan)
        except SwappedSides as stop:
            self.note_stop(stop)
            if not (cured := self.outcome.candidate.swapped_back(scan.spec)):
                raise
            self._is_swapped_back = True
            scan = self._read(cured)
        except NotParallel:
            if not scan.rejected["out_of_step"]:
                raise
        if scan.rejected["out_of_step"]:
            self.found["out_of_step"] = scan.evidence("out_of_step", RULES["out_of_step"].note)
            if scan.share("out_of_step") >= _WORTH_REALIGNING:
                with suppress(*REFUSALS):  # as for a table
                    scan = self._read(self.outcome.candidate.realigned())
        if earlier := self.found.get("unequal_lines"):
            self.found["unequal_lines"] = scan.evidence("unpaired", earlier.note)
        self._check_sides(scan)
        return scan

    def _read(self, candidate: Candidate) -> Scan:
        """Where a run would stop, note why, and read on as the recipe would have to."""
        try:
            scan = scanned(candidate.opened(), self._exclusions)
        except UnequalLines as error:
            self.found["unequal_lines"] = Evidence(str(error))
            return self._read(candidate.realigned())
        except REFUSALS as error:
            is_stop = isinstance(error, _SIDE_STOPS)
            # The names of files that were swapped back contradict their languages.
            if not (candidate.checks_sides and (is_stop or self._is_swapped_back)):
                raise
            if is_stop and not isinstance(error, CopiedSide):  # the sample will show the copies
                self._sample = None
                self.note_stop(error)
            return self._read(replace(candidate, checks_sides=False))
        self.outcome.candidate, self.outcome.result.pairs = candidate, scan.read
        self._sample = Sample(scan, candidate.languages) if scan.sample else None
        return scan

    def _check_sides(self, scan: Scan) -> None:
        """The look's own check, on pairs from all over the corpus."""
        if self._sample:
            checked(replace(scan.spec, options=Input()), *self._sample.sides)

    def _swapping(self) -> list[dict[str, Any]]:
        """The fixer goes with the check of the sides, and so needs a start that passes it."""
        candidate = replace(self.outcome.candidate, checks_sides=True)
        with suppress(*REFUSALS):
            candidate.opened()
            self.outcome.candidate = candidate
            return [{"name": "swap"}]
        return []


def _cures(findings: Iterable[str]) -> list[dict[str, Any]]:
    stages = (stage for name in findings for stage in RULES[name].stages)
    return list({str(stage): stage for stage in stages}.values())
