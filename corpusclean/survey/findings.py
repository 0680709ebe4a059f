"""The findings that a sample shows, when each is worth naming, and what cures it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.formats.spec import Languages
from corpusclean.inputs.pairs import PairsReader
from corpusclean.language.sides import language_for
from corpusclean.outputs.output import Output
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.execution import Execution
from corpusclean.run.plan import compile_plan
from corpusclean.run.stream import Batches, Stream, kept_texts
from corpusclean.stage import Stage
from corpusclean.stages.filters.noise import Markup
from corpusclean.stages.fixers.decoding import Entities, Mojibake
from corpusclean.stages.fixers.subwords import SubwordMarks
from corpusclean.stages.fixers.swap import Swap
from corpusclean.stages.registry import preset, stage_named
from corpusclean.survey import signs
from corpusclean.survey.results import MOST_EXAMPLES, Evidence, Example
from corpusclean.survey.scan import Scan
from corpusclean.text.lines import Lines, Mask
from corpusclean.tokens.model import Model

StageTables = Sequence[dict[str, Any]]


class Rule(NamedTuple):
    note: str
    least_share: float = 0
    stages: StageTables = ()
    needs_preset: bool = False
    fatal_share: float = 2
    """From here on, the pairs that look sound are no better, or teach the model the fault."""


_ENTITIES = {"name": "entities"}
_NEAR_DEDUP = {"name": "dedup", "near": True}
_WITHOUT_TAGS: StageTables = [
    {"name": "substitute", "pattern": r"(?i)<br ?/?>|</(p|div|li|td)>", "replacement": " "},
    {"name": "substitute", "pattern": r"</?[A-Za-z][\w:-]*( [^<>]*=[^<>]*| ?/)?>"},
    {"name": "markup"},
]
_WITH_LETTERS = {"name": "pattern", "patterns": [signs.LOST_LETTERS]}

RULES = {
    "mojibake": Rule("decoded with the wrong encoding", 0.01, [{"name": "mojibake"}]),
    "subwords": Rule("cut into subword pieces", 0.02, [{"name": "subword_marks"}]),
    "tokenized": Rule("marks stand apart from words", 0.2, [_ENTITIES, {"name": "detokenize"}]),
    "markup": Rule("has tags or entities", 0.1, [_ENTITIES, *_WITHOUT_TAGS]),
    "lowercased": Rule("a side has lost its capitals", 0.5),
    "lost_letters": Rule("letters have become ?", 0.02, [_WITH_LETTERS], fatal_share=0.5),
    "truncated": Rule("a side stops short", 0.1, needs_preset=True, fatal_share=0.5),
    "templated": Rule("made from a template", 0.3, [_NEAR_DEDUP], fatal_share=0.8),
    "out_of_step": Rule("each line's translation is on another line"),
    "swapped": Rule("the sides are the other way round", 0.02),
    "copied": Rule("the target is a copy of the source", 0.05, needs_preset=True),
    "wrong_language": Rule("a side is in another language", 0.05, needs_preset=True),
    "not_parallel": Rule("the sides do not translate each other", needs_preset=True),
    # Translated news and software lose under 0.01, and crawls that were filtered once over 0.08.
    "noisy": Rule("the preset rejects these as bad pairs", 0.03, needs_preset=True),
}
FEWEST_PAIRS = 3  # that have a fault
_ONLY_IN_PRESET = ("untranslated", "wrong_language", "low_score")
_NOT_NOISE = ("", "untranslated", "wrong_language", "too_long", "duplicate", "pattern", "markup")


class Sample:
    """A corpus's sampled pairs, as the checks and then the stages see them."""

    def __init__(self, scan: Scan, languages: Languages) -> None:
        self._examples, self._languages = [drawn.example for drawn in scan.sample], languages
        self._pairs = [(example.src, example.tgt) for example in self._examples]
        self.sides = [[" ".join(pair[side].split()) for pair in self._pairs] for side in (0, 1)]
        self.shares: dict[str, float] = {}
        """Of each finding that it has shown."""

    def evidence(self, note: str, marked: Mask | None = None) -> Evidence:
        rows = np.arange(len(self._pairs)) if marked is None else np.flatnonzero(marked)
        spread = rows[:: -(-len(rows) // MOST_EXAMPLES)]
        examples = [Example.shortened(self._examples[row]) for row in spread]
        return Evidence(note, len(rows) / len(self._pairs), examples)

    def faults_of_text(self) -> dict[str, Evidence]:
        sides = [Lines.of_texts(texts) for texts in zip(*self._pairs, strict=True)]
        marks = {}
        for name, fixer in {"mojibake": Mojibake(), "subwords": SubwordMarks()}.items():
            before, sides = sides, [fixer.fix(lines, "both") for lines in sides]
            marks[name] = _changed(before, sides)
        unescaped = [Entities().fix(lines, "both") for lines in sides]
        src, tgt = ([" ".join(text.split()) or " " for text in side.texts] for side in unescaped)

        def on_either_side(sign: Callable[[list[str]], Mask]) -> Mask:
            return sign(src) | sign(tgt)

        codes = [found.code if (found := language_for(tag)) else "" for tag in self._languages]
        marks["tokenized"] = np.logical_or(*map(signs.tokenized, (src, tgt), codes))
        tags = [np.array(verdict.failed) for verdict in Markup().check(Batch.of_lines(*unescaped))]
        # Moses escapes what it tokenises.
        marks["markup"] = np.any([*tags, _changed(sides, unescaped) & ~marks["tokenized"]], axis=0)
        marks["lowercased"] = on_either_side(signs.lowercased)
        marks["lost_letters"] = on_either_side(lambda t: signs.matching(signs.LOST_LETTERS, t))
        marks["truncated"] = signs.truncated(src, tgt) | signs.truncated(tgt, src)
        marks["templated"] = on_either_side(signs.templated)
        self._is_sentence = on_either_side(lambda t: signs.matching(r"\pL \pL.* .* ", t))
        return self._found(marks)

    def faults_of_pairs(self, cures: StageTables) -> dict[str, Evidence]:
        """What the preset finds, once the text is cured."""
        stages = [
            stage_named(cure["name"]).from_settings({k: cure[k] for k in cure if k != "name"})
            for cure in cures
        ]
        stream = self._through(preset("web", *stages))
        for _ in stream:
            pass
        self._reasons = reasons = np.full(len(self._pairs), "", object)
        for rejection in stream.rejections:
            reasons[rejection.line - 1] = rejection.reason
        self._is_swapped = self._swapped(reasons == "wrong_language")
        return self._found(
            {
                "swapped": self._is_swapped,
                # A name or a term may well be the same in both languages.
                "copied": (reasons == "untranslated") & self._is_sentence,
                "wrong_language": (reasons == "wrong_language") & ~self._is_swapped,
                "noisy": ~np.isin(reasons, _NOT_NOISE),
            }
        )

    def kept(self, with_preset: bool, cures: StageTables) -> float:
        is_kept = np.isin(self._reasons, ["", *(() if with_preset else _ONLY_IN_PRESET)])
        return float(np.mean(is_kept | (self._is_swapped & ({"name": "swap"} in cures))))

    def _swapped(self, suspects: Mask) -> Mask:
        rows = np.flatnonzero(suspects)
        if len(rows) >= FEWEST_PAIRS:
            turned = set(self._through([Swap()])) - set(zip(*self.sides, strict=True))
            suspects[rows] = [(self.sides[1][row], self.sides[0][row]) in turned for row in rows]
        return suspects & (len(rows) >= FEWEST_PAIRS)

    def _through(self, stages: Sequence[Stage]) -> Stream:
        """Without the check of the sides, which the survey makes by itself."""
        corpus = NamedCorpus(None, [PairsReader(self._pairs, self._languages)], stages)
        return Stream(Batches(compile_plan([corpus], Model(), Output()), Execution(), kept_texts))

    def _found(self, marks: dict[str, Mask]) -> dict[str, Evidence]:
        found = {}
        for name, marked in marks.items():
            if marked.sum() >= max(FEWEST_PAIRS, RULES[name].least_share * len(marked)):
                found[name] = self.evidence(RULES[name].note, marked)
                self.shares[name] = float(marked.mean())
        return found


def _changed(before: Sequence[Lines], after: Sequence[Lines]) -> Mask:
    changed: Mask = (before[0].index != after[0].index) | (before[1].index != after[1].index)
    return changed
