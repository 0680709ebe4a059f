"""What a survey finds, and the recipe that follows from it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from corpusclean.formats.spec import Languages
from corpusclean.report.visible import visible
from corpusclean.stages.registry import DEFAULT_STAGES
from corpusclean.text.toml import to_toml
from corpusclean.version import __version__

FORMAT = 1
MOST_EXAMPLES = 3
_SHOWN_CHARACTERS = 300

_LANGUAGE_KEYS = ("src_lang", "tgt_lang")


@dataclass(frozen=True)
class Example:
    line: int
    file: str | None  # named only in a corpus of many files
    src: str
    tgt: str

    def shortened(self) -> "Example":
        texts = (text.strip()[:_SHOWN_CHARACTERS] for text in (self.src, self.tgt))
        return Example(self.line, self.file, *texts)


@dataclass(frozen=True)
class Evidence:
    note: str
    share: float | None = None  # of the pairs, where it can be told
    examples: list[Example] = field(default_factory=list)


@dataclass
class SurveyedCorpus:
    files: list[str]
    languages: Languages
    pairs: int | None = None  # None if it cannot be read
    verdict: Literal["use", "clean", "skip"] = "skip"
    kept: float = 0.0
    """The share of its pairs that the recipe would keep."""
    evidence: dict[str, Evidence] = field(default_factory=dict)
    """For each finding."""
    cure: dict[str, Any] = field(default_factory=dict)
    """Its keys in the recipe, besides the name, the files and the languages."""

    @property
    def findings(self) -> list[str]:
        return list(self.evidence)


@dataclass(frozen=True)
class Survey:
    """The corpora by name, in the recipe's order, with the skipped ones last."""

    corpora: dict[str, SurveyedCorpus]
    passed_over: dict[str, str]
    """The files that are no corpus, each with the reason."""
    recipe: str
    """As TOML."""
    outputs: list[str]

    def to_dict(self) -> dict[str, Any]:
        corpora = {name: asdict(c) | {"findings": c.findings} for name, c in self.corpora.items()}
        return {
            "format": FORMAT,
            "version": __version__,
            "recipe": next(iter(self.outputs), None),
            "corpora": corpora,
            "passed_over": self.passed_over,
        }

    def to_json(self, **more: Any) -> str:
        return json.dumps(self.to_dict() | more, ensure_ascii=False, indent=1) + "\n"


def recipe_of(corpora: Mapping[str, SurveyedCorpus], test_sets: Sequence[str], stem: str) -> str:
    used = {corpus.languages for corpus in corpora.values() if corpus.verdict != "skip"}
    common = dict(zip(_LANGUAGE_KEYS, *used, strict=True)) if len(used) == 1 else {}
    stages: list[dict[str, Any]] = [{"name": stage.name} for stage in DEFAULT_STAGES]
    stages += [{"name": "exclude", "test_sets": test_sets}] * bool(test_sets) + [{"name": "dedup"}]
    # Two text files would not say which line is in which language.
    output = {"stem": stem, "format": "jsonl" if len(used) > 1 else None}
    parts = [to_toml({"format": 2, **common, "stage": stages, "output": output})]
    for name, corpus in corpora.items():
        languages = zip(_LANGUAGE_KEYS, corpus.languages, strict=True)
        keys = {"name": name, "files": corpus.files}
        keys |= {key: tag for key, tag in languages if tag and tag != common.get(key)}
        table = to_toml({"corpus": [keys | corpus.cure]}).lstrip()
        if corpus.verdict == "skip":
            table = "".join(f"# {line}".rstrip() + "\n" for line in table.split("\n")[:-1])
        parts.append("".join(f"# {visible(line)}\n" for line in _remarks(corpus)) + table)
    return "\n".join(parts)


def _remarks(corpus: SurveyedCorpus) -> Iterator[str]:
    if corpus.verdict == "skip":
        yield "Skipped:"
    else:
        yield f"{corpus.pairs:,} pairs, of which about {corpus.kept:.0%} stay"
    for name, evidence in corpus.evidence.items():
        share = "" if evidence.share is None else f" ({evidence.share:.1%})"
        yield f"{name}{share}: {evidence.note}"
