"""A survey from folders to files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from corpusclean.errors import SettingsError
from corpusclean.files.addresses import fetching_once, is_address, without_secrets
from corpusclean.files.archives import split_member
from corpusclean.files.streams import is_stream, shown
from corpusclean.formats.input import Input
from corpusclean.inputs.paths import Paths, StrPath, expanded
from corpusclean.outputs.commit import Commit, check_outputs
from corpusclean.outputs.ownership import claim
from corpusclean.outputs.record import REPORT, Record, located
from corpusclean.parameters import PerSide, per_side
from corpusclean.pipeline import Pipeline
from corpusclean.run.driver import Progress
from corpusclean.run.execution import Execution
from corpusclean.run.writing.delivery import write_whole
from corpusclean.stage import Stage
from corpusclean.stages.filters.exclude import Exclude
from corpusclean.survey.candidate import Candidate
from corpusclean.survey.discovery import A_TEST_SET, Finder
from corpusclean.survey.judging import Judged, judged
from corpusclean.survey.ranking import ranked
from corpusclean.survey.results import Survey, recipe_of


@fetching_once()
def survey_corpora(
    paths: Paths,
    *,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    encoding: PerSide[str] = "utf-8",
    exclude: Paths = (),
    output: StrPath | None = None,
    html: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = 1,
    progress: Progress | None = None,
    command: str | None = None,
) -> Survey:
    """Judge every corpus in some folders, archives or files. `exclude` names the test sets.

    `encoding` is that of the text files that are not UTF-8: one name, or one for each side.
    With the stem `output`, this writes `STEM.toml` and `STEM.report.json`. `html` is the file for a
    page, which shows `command`. `jobs` and `progress` are as for `Pipeline.run`.
    """
    names, test_sets, execution = _listed(paths), _listed(exclude), Execution(jobs, None, progress)
    if not names:
        raise SettingsError("give the folders or files to survey")
    stem = "survey" if output is None else os.fspath(output).removesuffix(".toml")
    if is_stream(stem) or is_address(stem) or not os.path.basename(stem):
        raise SettingsError(
            f"a survey needs a stem for its files, as in -o plan, not {shown(stem)}"
        )
    recipe, report, built = f"{stem}.toml", stem + REPORT, f"{stem}.clean"
    outputs = [] if output is None else [recipe, report]
    pages = [] if html is None else [os.fspath(html)]

    held_out = [path for pattern in test_sets for path in expanded(pattern)]
    omitted = dict.fromkeys(map(located, held_out), A_TEST_SET)

    def reason_to_omit(path: str) -> str | None:
        is_built = located(path).startswith(f"{located(built)}.")
        return "built by the recipe" if is_built else omitted.get(located(path))

    finder = Finder((src_lang, tgt_lang), reason_to_omit)
    candidates = finder.corpora(names, per_side(Input(encoding=encoding).encoding))
    test_sets, held_out = [*test_sets, *finder.test_sets], [*held_out, *finder.test_sets]
    test_names = without_secrets(test_sets)
    exclusions = [Exclude(tuple(test_sets))] if test_sets else []
    Pipeline(exclusions).stream([])  # a test set that cannot be read is not a corpus's fault

    read = [split_member(path)[0] for c in candidates for path in (*c.files, *held_out)]
    check_outputs([*outputs, *pages], list(dict.fromkeys(read)))
    commit = Commit(stem if outputs else None, [*outputs, *pages], sync=True)
    with commit.opened():
        if outputs and os.path.lexists(recipe) and not overwrite:
            raise SettingsError(
                f"{recipe} is there already, and may have been edited; "
                "choose another stem with -o, or replace it with --overwrite"
            )
        record = Record.of(without_secrets(names), [*outputs, *pages])
        claim(record, [commit.journal, *outputs[1:]], pages, overwrite=overwrite)
        corpora = ranked(list(_judged(candidates, exclusions, execution)))
        survey = Survey(
            corpora,
            {shown(path): reason for path, reason in finder.passed_over.items()},
            recipe_of(corpora, test_names, built),
            [*outputs, *pages],
        )
        texts = survey.recipe, survey.to_json(record=record.relative_to(report))
        for path, text in zip(outputs, texts, strict=False):
            write_whole(commit.place(path), path, text.encode(errors="backslashreplace"))
        for path in pages:
            from corpusclean.page.render import render_survey

            page = render_survey(survey.to_dict() | {"also_read": test_names}, command)
            write_whole(commit.place(path), path, page.encode(errors="backslashreplace"))
        commit.finish(record=record)
    return survey


def _listed(paths: Paths) -> list[str]:
    return [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _judged(
    candidates: Sequence[Candidate], exclusions: Sequence[Stage], execution: Execution
) -> Iterator[Judged]:
    """A worker takes a whole corpus. The total is estimated from the sizes of the files."""
    files = [{split_member(path)[0] for path in candidate.files} for candidate in candidates]
    files = [set(filter(os.path.exists, paths)) for paths in files]
    sizes = [1 + sum(map(os.path.getsize, paths)) for paths in files]
    with ExitStack() as stack:
        executor, pairs = execution.executor(stack, list(map(list, files))), 0
        calls = ((candidate, exclusions) for candidate in candidates)
        for done, corpus in enumerate(executor.map(judged, calls), 1):
            pairs += corpus.result.pairs or 0
            if execution.progress:
                execution.progress(pairs, pairs * sum(sizes) // sum(sizes[:done]))
            yield corpus
