"""From a run's stages and totals to its report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from corpusclean.outputs.lock import HeldOutPair
from corpusclean.outputs.output import Output
from corpusclean.report.rejections import Rejection
from corpusclean.report.report import Report, duplicates_in
from corpusclean.report.tally import Tally
from corpusclean.run.driver import Driver
from corpusclean.run.engine import GUARDS, Step
from corpusclean.run.prepared import Prepared
from corpusclean.run.storage.key import describe
from corpusclean.run.totals import Totals
from corpusclean.run.wording import for_recipe
from corpusclean.stage import Remarks
from corpusclean.version import __version__

LARGE_SHARE = 0.1
"""A reason that takes this share of the pairs earns a warning, unless its advice is empty."""

_READER_ADVICE = {
    "line_too_big": "those lines have over 1 MiB",
    "malformed_row": "each rejection's detail says what its row lacks",
    "unknown_language": "each rejection's detail gives the word that names no language",
    "fuzzy": "the file marks these translations as unconfirmed drafts; --without fuzzy keeps them",
    "unpaired": "those lines have no sure partner on the other side; the rejections show where",
    "invalid_utf8": "those lines are in another encoding than the rest of their file",
}
_MOST_REMARKS = 100  # as each of many language pairs may have its own


def report_of(driver: Driver, totals: Totals, held_out: Sequence[HeldOutPair] = ()) -> Report:
    written = totals.written.copy()
    for pair in held_out:
        written[pair.corpus] += 1 + driver.plan.output.both_directions
    all_prepared, keys = driver.prepared, driver.keys
    remarks, corpora = Remarks(), {}
    statistics: dict[str, Any] = {}
    slips = []
    by_corpus = {}
    for prepared in all_prepared:
        name, said = prepared.corpus.name, Remarks()
        said.add(prepared.remarks)
        tally = totals.tallies[name]
        statistics = _statistics(prepared.steps, tally, said)
        slips += statistics.get("out_of_step", [])
        said.warnings += _warnings(prepared, tally, statistics)
        by_corpus[name] = said
        if name:
            said.warnings = list(map(for_recipe, said.warnings))
            corpora[name] = _counts(tally.kept, tally.rejected) | {
                "written": written[name],
                "statistics": statistics,
            }
    _merge(by_corpus, remarks)
    tally, first = totals.overall(), all_prepared[0]
    if corpora:
        statistics = _statistics(_alike_everywhere(all_prepared), tally, Remarks())
    if "splits" in statistics:  # a kept set may have pairs that the corpora have lost
        sizes = Counter(pair.split for pair in held_out)
        statistics["splits"] = statistics["splits"] | {
            s.name: sizes[s.name] for s in driver.plan.output.held_out
        }
        if tally.kept:
            remarks.warnings += _short_splits(driver.plan.output, statistics["splits"])
    return Report(
        **_counts(tally.kept, tally.rejected),
        written=written.total(),
        changed=tally.changed,
        fixed=dict(sorted(tally.fixed.items())),
        warnings=_cut_short(remarks.warnings),
        notes=_cut_short(remarks.notes),
        version=__version__,
        signature="||".join(
            f"{prepared.corpus.name}={key.signature}" if corpora else key.signature
            for prepared, key in zip(all_prepared, keys, strict=True)
        ),
        settings=describe(
            driver.plan.signed_stages(first.corpus), driver.plan.model, first.corpus.languages
        ),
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
            if len(tally.language_pairs) > 1
            or all_prepared[0].corpus.options.src_lang_col is not None
        },
    )


def _counts(kept: int, rejected: Mapping[str, int]) -> dict[str, Any]:
    commonest_first = dict(sorted(rejected.items(), key=lambda item: (-item[1], item[0])))
    return {"read": kept + sum(rejected.values()), "kept": kept, "rejected": commonest_first}


def _statistics(steps: Sequence[Step], tally: Tally, remarks: Remarks) -> dict[str, Any]:
    """A second stage of a kind has its entries under `lengths_2` and the like."""
    statistics: dict[str, Any] = {}
    for stage, scope, by_language in steps:
        # A stage by language may have had no pair to be prepared for.
        if by_language != {} and not stage.is_preliminary:
            entries = stage.summarize(tally.of_stage(scope), remarks)
            suffix = scope.removeprefix(stage.name)
            for name, entry in entries.items():
                statistics[name + suffix if name in statistics else name] = entry
    return statistics


def _alike_everywhere(all_prepared: Sequence[Prepared]) -> list[Step]:
    """The steps whose figures can be added up, as no corpus has other settings for them."""
    by_scope: dict[str, list[Step]] = {}
    for step in (step for prepared in all_prepared for step in prepared.steps):
        by_scope.setdefault(step.scope, []).append(step)
    return [
        first
        for first, *others in by_scope.values()
        if all(type(step.stage) is type(first.stage) for step in others)
        and all(step.stage.settings() == first.stage.settings() for step in others)
    ]


def _warnings(prepared: Prepared, tally: Tally, statistics: Mapping[str, Any]) -> list[str]:
    advice = dict(_READER_ADVICE)
    for step in (*prepared.steps[::-1], *GUARDS):
        advice |= step.stage.advice
    if cure := prepared.corpus.files and prepared.corpus.files.encoding_advice:
        advice["invalid_utf8"] = cure
    if duplicates_in(statistics).keys() - {prepared.corpus.name}:
        advice["duplicate"] = "it shares pairs with an earlier corpus"
    return [
        f"{reason} took {count:,} of {tally.read:,} pairs ({count / tally.read:.1%})"
        + (f": {advice[reason]}" if reason in advice else "")
        for reason, count in _counts(0, tally.rejected)["rejected"].items()
        # English in the wrong encoding loses only its few lines with an accent.
        if (count >= LARGE_SHARE * tally.read or reason == "invalid_utf8")
        and advice.get(reason) != ""
    ]


def _short_splits(output: Output, sizes: Mapping[str, int]) -> Iterator[str]:
    for name, asked, _ in output.held_out:
        if not sizes[name]:
            yield f"the split {name} has no pair"
        elif sizes[name] < asked:
            yield (
                f"the split {name} has {sizes[name]:,} pairs, not {asked:,}: the others were "
                "dropped with their broken documents"
            )


def _merge(by_corpus: Mapping[str | None, Remarks], merged: Remarks) -> None:
    """A remark names its corpus, unless it holds for all."""
    times = Counter(text for said in by_corpus.values() for text in (*said.notes, *said.warnings))
    for name, said in by_corpus.items():
        for say, texts in (merged.note, said.notes), (merged.warn, said.warnings):
            for text in texts:
                say(text if times[text] >= len(by_corpus) else f"{name}: {text}")


def _cut_short(remarks: list[str]) -> list[str]:
    more = len(remarks) - _MOST_REMARKS
    return remarks if more <= 1 else [*remarks[:_MOST_REMARKS], f"and {more:,} more like these"]


def _place(pair: Rejection) -> tuple[str, str, int]:
    return pair.corpus or "", pair.file or "", pair.line
