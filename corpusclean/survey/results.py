"""What a survey finds."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from corpusclean.formats.spec import Languages
from corpusclean.version import __version__

FORMAT = 1
MOST_EXAMPLES = 3
_SHOWN_CHARACTERS = 300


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
