"""Whether the outputs can hold what the plan gives. This is settled before any work."""

import os
from collections.abc import Iterator, Sequence

from corpusclean.errors import SettingsError
from corpusclean.files.streams import is_stream
from corpusclean.formats.catalog import FORMATS
from corpusclean.inputs.paths import language_in_name
from corpusclean.language.tags import standard_tag
from corpusclean.outputs.targets import Targets
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.plan import Plan, about
from corpusclean.run.prepared import Prepared
from corpusclean.run.row_languages import common_languages, pair_name
from corpusclean.stage import Form, Need

_USUAL_WEIGHT = 10
_HOLD_BLANK_LINES = ("text", "tsv", "csv", "jsonl", "fast_align")


def check(plan: Plan, targets: Targets) -> None:
    saves_model = any("score_model" in stage.artifacts() for stage in plan.stages)
    if "score_model" in targets.artifacts and not (saves_model and len(plan.corpora) == 1):
        raise SettingsError("--save-score-model needs one corpus, and the learned score")
    if (kind := targets.format) is None:
        return
    _check_room(plan, targets)
    _check_tags(plan)
    _check_targets_told(plan, kind)
    for stage in plan.stages:
        for need, asked_by in stage.needs().items():
            if problem := _unmet(need, targets):
                raise SettingsError(f"{asked_by} {problem}")
    if targets.separates_documents and kind not in _HOLD_BLANK_LINES:
        raise SettingsError(
            f"{kind} cannot hold the blank lines between documents; give --documents a column, "
            f"or an --out-format of: {', '.join(_HOLD_BLANK_LINES)}"
        )
    for corpus in plan.corpora:
        with about(corpus.name):
            _check_corpus(corpus, targets)
            _check_first_rows(plan, corpus)


def _check_room(plan: Plan, targets: Targets) -> None:
    """For a weight that is a slip of the pen.

    What is kept may be a small part of the input, so usual weights are not held to its size.
    """
    weighted = [c for c in plan.corpora if c.weight > _USUAL_WEIGHT and c.is_in_files]
    if weighted and not is_stream(targets.kept_files[0]):
        import shutil

        sizes = {
            corpus.name: (corpus.weight - _USUAL_WEIGHT) * sum(map(os.path.getsize, corpus.paths))
            for corpus in weighted
        }
        needed = sum(sizes.values()) * (1 + plan.output.both_directions)
        folder = os.path.dirname(os.path.abspath(targets.kept_files[0]))
        if needed > (free := shutil.disk_usage(folder).free):
            raise SettingsError(
                f"corpus {max(sizes, key=sizes.__getitem__)}: with its weight the repeats take "
                f"about {needed / 1e9:,.1f} GB, and the disk has {free / 1e9:,.1f} GB free"
            )


def _check_tags(plan: Plan) -> None:
    """Where prompts tell the model its target language, at most one may go without saying."""
    prompts = {c.name: [s for s in plan.stages_of(c) if isinstance(s, Form)] for c in plan.corpora}
    silent = [c for c in plan.corpora if not any(form.names_target for form in prompts[c.name])]
    if len(silent) == len(plan.corpora):
        return
    seen: dict[str, str] = {}
    for corpus in silent:
        prompt = repr([form.settings() for form in prompts[corpus.name]])
        for tag in filter(None, corpus.languages[not plan.goes_both_ways(corpus) :]):
            if seen.setdefault(prompt, standard_tag(tag)) != standard_tag(tag):
                raise SettingsError(
                    f"corpus {corpus.name}: its prompt does not name the target language, so a "
                    f"model could not tell {tag} from {seen[prompt]}; put {{tgt_code}} in it"
                    + ", or give it both_directions = false"
                    * plan.goes_both_ways(corpus)
                )


def _check_targets_told(plan: Plan, kind: str) -> None:
    """A trainer that is named gets the files as they are, so nobody can tag them afterwards."""
    if kind != "text" or not plan.model.trainer or _has_prompt(plan):
        return
    seen: dict[str, tuple[str, NamedCorpus]] = {}
    for corpus in plan.corpora:
        ways = corpus.languages, corpus.languages[::-1]
        for src, tgt in ways[: 1 + plan.goes_both_ways(corpus)]:
            if not (src and tgt):
                continue
            other_tgt, other = seen.setdefault(standard_tag(src), (tgt, corpus))
            if standard_tag(tgt) != standard_tag(other_tgt):
                from corpusclean.run.first_rows import may_be_tagged

                if not (may_be_tagged(corpus) or may_be_tagged(other)):
                    raise SettingsError(
                        f"{plan.model.trainer} could not tell when to put {src} into {other_tgt} "
                        f"and when into {tgt}; give a --prompt, such as '>>{{tgt_code}}<<'"
                    )


def _has_prompt(plan: Plan) -> bool:
    return any(isinstance(stage, Form) and stage.is_prompt for stage in plan.stages)


def _check_first_rows(plan: Plan, corpus: NamedCorpus) -> None:
    if _has_prompt(plan) or plan.goes_both_ways(corpus):
        from corpusclean.run import first_rows

        first_rows.check_prompt_is_new(corpus, plan.stages_of(corpus))
        if plan.goes_both_ways(corpus):
            first_rows.check_reversible(corpus, plan.stages_of(corpus))


def _unmet(need: Need, targets: Targets) -> str | None:
    kind = targets.format
    assert kind
    if need == "line breaks" and not FORMATS[kind].holds_line_breaks:
        able = ", ".join(name for name, entry in FORMATS.items() if entry.holds_line_breaks)
        return f"gives line breaks, which {kind} cannot hold; give an --out-format of: {able}"
    if need == "system turn" and kind != "chat":
        return f"needs --out-format chat, as {kind} has no system turn"
    writers = (target.writer for target in targets.splits[0])
    if need == "new names" and not all(writer.can_rename_documents for writer in writers):
        return (
            f"cannot rename the documents of this {kind} output, as that takes a column of text; "
            "write another format, such as jsonl"
        )
    return None


def _check_corpus(corpus: NamedCorpus, targets: Targets) -> None:
    if not targets.keeps_turns and any(r.layout.has_other_turns for r in corpus.readers):
        raise SettingsError(
            f"the chats have earlier turns, for which {targets.format} has no room; keep them "
            "with --out-format chat, or take one exchange with --src-col and --tgt-col"
        )
    files = [target.paths[0] for target in targets.splits[0][:2] if targets.format == "text"]
    named = tuple(map(language_in_name, files))
    is_reversed = all(named) and named != corpus.languages and named[::-1] == corpus.languages
    if is_reversed and "side_check" not in corpus.options.without:
        raise SettingsError(
            f"{files[0]} would hold the source, which is {named[1]}; swap --out-src and --out-tgt, "
            "or --src-lang and --tgt-lang"
        )


def check_learned(prepared: Sequence[Prepared], targets: Targets) -> None:
    """What shows only once the stages have seen their sample."""
    learners = (step for step in prepared[0].steps if "score_model" in step.stage.artifacts())
    if "score_model" in targets.artifacts and any(len(s.by_language or ()) > 1 for s in learners):
        raise SettingsError("--save-score-model needs one language pair, as each has its own model")


def warnings(plan: Plan, targets: Targets) -> Iterator[str]:
    """What is written as it was asked for, but is seldom meant."""
    corpora, has_prompt, trainer = plan.corpora, _has_prompt(plan), plan.model.trainer
    if trainer not in (None, "hf", "palm") and targets.format not in (None, "text", "tsv"):
        yield f"{trainer} reads text, not {targets.format}; give --out-format text"
    readers = [reader for corpus in corpora for reader in corpus.readers]
    has_instructions = any(("instruction",) in reader.layout.others for reader in readers)
    if has_instructions and targets.format == "chat" and not has_prompt:
        yield "'instruction' is written beside the turns, not in them; state the task with --prompt"
    is_tagged = has_prompt or (len(corpora) == 1 and corpora[0].options.side_files)
    into = {None if c.has_many_languages else c.languages[1] for c in corpora}
    has_one_task = common_languages(readers) or (len(into) == 1 and all(into))
    if targets.format in ("text", "fast_align") and not (is_tagged or has_one_task):
        pairs = sorted({pair_name(corpus.languages) for corpus in corpora if all(corpus.languages)})
        yield (
            f"the corpora differ in their languages ({', '.join(pairs)}), and the output does not "
            "tell them apart; give a --prompt, such as '>>{tgt_code}<<'"
            if len(pairs) > 1
            else "the output does not tell the rows' languages apart; give a --prompt"
        )
    elif plan.output.both_directions and targets.format in ("text", "fast_align") and not is_tagged:
        yield "the output does not tell the directions apart; give a --prompt"
    shared = {
        step.stage.name for _, steps in plan.shared for listed in steps.values() for step in listed
    }
    alone = [c for c in corpora if any(stage.name == "dedup" for stage in plan.stages_of(c))]
    if len(alone) > 1 and "dedup" not in shared:
        yield "dedup looks within each corpus only; list it in the recipe too, to compare them"
