"""From a run's plans and totals to its report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report, duplicates_in
from corpusclean.report.tally import Tally
from corpusclean.run.engine import GUARDS, Step
from corpusclean.run.key import RunKey, describe
from corpusclean.run.plan import Plan
from corpusclean.run.totals import Totals
from corpusclean.run.wording import for_recipe
from corpusclean.stage import Remarks
from corpusclean.stages.selectors.split import Split
from corpusclean.version import __version__

LARGE_SHARE = 0.1
"""A reason that takes this share of the pairs earns a warning, unless its advice is empty."""

_READER_ADVICE = {
    "line_too_big": "the file may hold whole documents on a line, or not be text",
    "malformed_row": "the file may have another format or separator (--format), a tab or "
    "quotation mark inside its text, or a score that is no number, such as 0,5 or nan",
    "unknown_language": "--src-lang-col or --tgt-lang-col may name the wrong column",
    "fuzzy": "the translations are drafts that no one has confirmed",
    "unpaired": "one file lacks lines that the other has; the rejections show where",
}
_MOST_REMARKS = 100  # as each of many language pairs may have its own


def report_of(plans: Sequence[Plan], keys: Sequence[RunKey], totals: Totals) -> Report:
    remarks, corpora = Remarks(), {}
    statistics: dict[str, Any] = {}
    slips = []
    by_corpus = {}
    for plan in plans:
        name, own = plan.source.name, Remarks()
        own.add(plan.remarks)
        tally = totals.tallies[name]
        statistics = _statistics(plan.steps, tally, own)
        if name in totals.alignment_checks:
            check = totals.alignment_checks[name]
            slips += [slip | ({"corpus": name} if name else {}) for slip in check.stretches()]
            own.warnings += check.warnings(is_table=len(plan.source.readers[0].files) == 1)
        own.warnings += _warnings(plan, tally, statistics)
        by_corpus[name] = own
        if name:
            own.warnings = list(map(for_recipe, own.warnings))
            corpora[name] = _counts(tally.kept, tally.rejected) | {"statistics": statistics}
    _merge(by_corpus, remarks)
    tally, first = totals.overall(), plans[0]
    if corpora:
        statistics = _statistics(_alike_everywhere(plans), tally, Remarks())
    if tally.kept:
        remarks.warnings += _short_splits(first, statistics.get("splits", {}))
    return Report(
        **_counts(tally.kept, tally.rejected),
        changed=tally.changed,
        fixed=dict(sorted(tally.fixed.items())),
        warnings=_cut_short(remarks.warnings),
        notes=_cut_short(remarks.notes),
        version=__version__,
        signature="||".join(
            f"{plan.source.name}={key.signature}" if corpora else key.signature
            for plan, key in zip(plans, keys, strict=True)
        ),
        settings=describe(first.stages, first.model, first.languages),
        statistics=statistics | {"out_of_step": slips},
        examples={
            reason: sorted((pair for _, pair in ranked), key=_place)
            for reason, ranked in sorted(totals.examples.by_reason.items())
        },
        first_offenders=[pair for _, pair in totals.examples.first],
        corpora=corpora,
        language_pairs={
            name: _counts(outcomes[None], {r: n for r, n in outcomes.items() if r})
            for name, outcomes in sorted(tally.language_pairs.items())
            if len(tally.language_pairs) > 1 or plans[0].source.options.src_lang_col is not None
        },
    )


def _counts(kept: int, rejected: Mapping[str, int]) -> dict[str, Any]:
    commonest_first = dict(sorted(rejected.items(), key=lambda item: (-item[1], item[0])))
    return {"read": kept + sum(rejected.values()), "kept": kept, "rejected": commonest_first}


def _statistics(steps: Sequence[Step], tally: Tally, remarks: Remarks) -> dict[str, Any]:
    """A second stage of a kind has its entries under `lengths_2` and the like."""
    statistics: dict[str, Any] = {}
    for stage, scope, by_language in steps:
        if by_language != {}:  # else it had no pair to be prepared for
            entries = stage.summarize(tally.of_stage(scope), remarks)
            suffix = scope.removeprefix(stage.name)
            for name, own in entries.items():
                statistics[name + suffix if name in statistics else name] = own
    return statistics


def _alike_everywhere(plans: Sequence[Plan]) -> list[Step]:
    """The steps whose figures can be added up, as no corpus has other settings for them."""
    by_scope: dict[str, list[Step]] = {}
    for step in (step for plan in plans for step in plan.steps):
        by_scope.setdefault(step.scope, []).append(step)
    return [
        first
        for first, *others in by_scope.values()
        if all(type(own.stage) is type(first.stage) for own in others)
        and all(own.stage.settings() == first.stage.settings() for own in others)
    ]


def _warnings(plan: Plan, tally: Tally, statistics: Mapping[str, Any]) -> list[str]:
    advice = dict(_READER_ADVICE)
    for step in (*plan.steps[::-1], *GUARDS):
        advice |= step.stage.advice
    if duplicates_in(statistics).keys() - {plan.source.name}:
        advice["duplicate"] = "it shares pairs with an earlier corpus"
    return [
        f"{reason} took {count:,} of {tally.read:,} pairs ({count / tally.read:.1%})"
        + (f": {advice[reason]}" if reason in advice else "")
        for reason, count in _counts(0, tally.rejected)["rejected"].items()
        # English in the wrong encoding loses only its few lines with an accent.
        if (count >= LARGE_SHARE * tally.read or reason == "invalid_utf8")
        and advice.get(reason) != ""
    ]


def _short_splits(plan: Plan, sizes: Mapping[str, int]) -> Iterator[str]:
    splits = (stage for stage in plan.stages if type(stage) is Split)
    asked = {own.name: own.pairs for split in splits for own in split.held_out}
    for name, size in sizes.items():
        if not size:
            yield f"the split {name} has no pair"
        elif size < asked.get(name, 0):
            yield (
                f"the split {name} has {size:,} pairs, not {asked[name]:,}: the others were "
                "dropped after it was chosen, as with --broken-documents drop"
            )


def _merge(by_corpus: Mapping[str | None, Remarks], merged: Remarks) -> None:
    """A remark names its corpus, unless it holds for all."""
    times = Counter(text for own in by_corpus.values() for text in (*own.notes, *own.warnings))
    for name, own in by_corpus.items():
        for say, texts in (merged.note, own.notes), (merged.warn, own.warnings):
            for text in texts:
                say(text if times[text] >= len(by_corpus) else f"{name}: {text}")


def _cut_short(remarks: list[str]) -> list[str]:
    more = len(remarks) - _MOST_REMARKS
    return remarks if more <= 1 else [*remarks[:_MOST_REMARKS], f"and {more:,} more like these"]


def _place(pair: Rejection) -> tuple[str, str, int]:
    return pair.corpus or "", pair.file or "", pair.line
