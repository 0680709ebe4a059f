"""The recipe that follows from a survey."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from corpusclean.report.visible import visible
from corpusclean.stages.registry import DEFAULT_STAGES
from corpusclean.survey.results import SurveyedCorpus
from corpusclean.text.toml import to_toml

_LANGUAGE_KEYS = ("src_lang", "tgt_lang")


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
