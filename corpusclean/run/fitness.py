"""Whether the outputs can hold what the stages give. This is settled before any work."""

from collections.abc import Iterator, Sequence

from corpusclean.errors import SettingsError
from corpusclean.formats.catalog import FORMATS
from corpusclean.inputs.paths import language_in_name
from corpusclean.outputs.targets import Targets
from corpusclean.run.direction import reversed_corpora
from corpusclean.run.plan import Plan
from corpusclean.run.row_languages import common_languages, pair_name
from corpusclean.stage import Form, Selector, Stage
from corpusclean.stages.filters.exclude import Exclude
from corpusclean.stages.forms.prompt import Prompt
from corpusclean.stages.selectors.dedup import Dedup
from corpusclean.stages.selectors.documents import Documents

_HOLD_BLANK_LINES = ("text", "tsv", "csv", "jsonl", "fast_align")


def check_fit(plans: Sequence[Plan], targets: Targets) -> None:
    stages, kind = _stages(plans), targets.format
    is_one_model = len(plans) == 1 and any("score_model" in own.artifacts() for own in stages)
    if "score_model" in targets.artifacts and not is_one_model:
        raise SettingsError("--save-score-model needs one corpus, and the learned score")
    if kind is None:
        return
    can_rename = all(own.writer.can_rename_documents for split in targets.splits for own in split)
    for stage in stages:
        if (
            isinstance(stage, Form)
            and stage.has_line_breaks
            and not FORMATS[kind].holds_line_breaks
        ):
            able = ", ".join(name for name, entry in FORMATS.items() if entry.holds_line_breaks)
            raise SettingsError(
                f"{stage.switch or f'the stage {stage.name}'} gives line breaks, which {kind} "
                f"cannot hold; give an --out-format of: {able}"
            )
        if isinstance(stage, Prompt) and stage.system and kind != "chat":
            raise SettingsError(
                f"{kind} has no system turn; --system-prompt needs --out-format chat"
            )
        if isinstance(stage, Documents) and stage.broken == "split" and not can_rename:
            raise SettingsError(
                f"--broken-documents split cannot rename the documents of this {kind} output, "
                "as that takes a column of text; write another format, such as jsonl"
            )
    if targets.separates_documents and kind not in _HOLD_BLANK_LINES:
        raise SettingsError(
            f"{kind} cannot hold the blank lines between documents; give --documents a column, "
            f"or an --out-format of: {', '.join(_HOLD_BLANK_LINES)}"
        )


def check_learned(plans: Sequence[Plan], targets: Targets) -> None:
    """What shows only once the stages have seen their sample."""
    learners = (step for step in plans[0].steps if "score_model" in step.stage.artifacts())
    if "score_model" in targets.artifacts and any(len(s.by_language or ()) > 1 for s in learners):
        raise SettingsError("--save-score-model needs one language pair, as each has its own model")


def doubts(plans: Sequence[Plan], targets: Targets) -> Iterator[str]:
    """What is allowed, but seldom meant."""
    for plan in plans:
        for doubt in _of_chats(plan, targets):
            yield f"{plan.source.name}: {doubt}" if plan.source.name else doubt
    if targets.format == "text" and len(files := targets.splits[0]) > 1:
        named = [language_in_name(target.paths[0]) for target in files[:2]]
        if len(set(named)) == 2 and tuple(named[::-1]) == plans[0].languages and all(named):
            yield f"{files[0].paths[0]} holds the source, which is {named[1]}, despite its name"
    readers = [reader for plan in plans for reader in plan.source.readers]
    is_tagged = _has(Prompt, _stages(plans)) or (len(plans) == 1 and readers[0].options.side_files)
    if targets.format in ("text", "fast_align") and not (is_tagged or common_languages(readers)):
        pairs = sorted({pair_name(plan.languages) for plan in plans if all(plan.languages)})
        yield (
            f"the corpora differ in their languages ({', '.join(pairs)}), and the output does not "
            "tell them apart; set src_lang and tgt_lang, or give a --prompt"
            if len(pairs) > 1
            else "the output does not tell the rows' languages apart; give a --prompt"
        )
    if len(plans) > 1:
        yield from _of_recipe(plans)


def _of_chats(plan: Plan, targets: Targets) -> Iterator[str]:
    layouts = [reader.layout for reader in plan.source.readers]
    if any(layout.has_other_turns for layout in layouts):
        if not targets.keeps_turns:
            yield "only each chat's last exchange is written; --out-format chat keeps the others"
        elif _has(Exclude, plan.stages) or len(targets.splits) > 1:
            yield (
                "--exclude and --split compare only each chat's last exchange, so its other "
                "turns may hold test sentences"
            )
    has_instructions = any(("instruction",) in layout.others for layout in layouts)
    if has_instructions and targets.format == "chat" and not _has(Prompt, plan.stages):
        yield "'instruction' is written beside the turns, not in them; state the task with --prompt"


def _of_recipe(plans: Sequence[Plan]) -> Iterator[str]:
    yield from reversed_corpora([plan.source for plan in plans])
    shared = [s for s in plans[0].stages if all(id(s) in map(id, own.stages) for own in plans)]
    deduplicated = sum(_has(Dedup, plan.stages) for plan in plans)
    if deduplicated > 1 and not _has(Dedup, shared):
        yield "dedup looks within each corpus only; list it in the recipe too, to compare them"
    has_both_scales = len({plan.source.options.score_col is None for plan in plans}) > 1
    for stage in shared:
        if has_both_scales and isinstance(stage, Selector) and stage.needs_score:
            yield (
                f"{stage.name} ranks a --score-col against learned scores, which run from 0 to 1; "
                "if the scales differ, list it in each corpus instead"
            )


def _has(kind: type[Stage], stages: Sequence[Stage]) -> bool:
    return any(isinstance(stage, kind) for stage in stages)


def _stages(plans: Sequence[Plan]) -> list[Stage]:
    return [stage for plan in plans for stage in plan.stages]
