"""`corpusclean --survey`: its options, and what it prints."""

from collections import Counter
from collections.abc import Iterator

import click
from click.core import ParameterSource

from corpusclean.cli.options import invocation_of
from corpusclean.cli.summary import aligned, progress_bar
from corpusclean.errors import SettingsError
from corpusclean.report.invocation import Invocation
from corpusclean.report.visible import visible
from corpusclean.survey.discovery import A_TEST_SET, NAMED_A_TEST_SET
from corpusclean.survey.job import survey_corpora
from corpusclean.survey.results import Survey

_ARGUMENTS = {
    "files": "paths",
    "src_lang": "src_lang",
    "tgt_lang": "tgt_lang",
    "input_encoding": "encoding",
    "exclude_test_sets": "exclude",
    "output_stem": "output",
    "output_html": "html",
    "output_overwrite": "overwrite",
    "jobs": "jobs",
}


def run_survey(context: click.Context) -> None:
    values = context.params
    for option in context.command.params:
        is_given = context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE
        if is_given and option.name not in (*_ARGUMENTS, "survey", "quiet"):
            raise SettingsError(f"{option.opts[-1]} is not for --survey; use it with the recipe")
    given = {key: values[name] for name, key in _ARGUMENTS.items() if values[name]}
    arguments = {"paths": (), "output": "survey", **given, "jobs": values["jobs"]}
    with progress_bar(values["quiet"]) as progress:
        command = invocation_of(context).text()
        survey = survey_corpora(**arguments, progress=progress, command=command)
    if not values["quiet"]:
        for line in _table(survey):
            click.echo(visible(line))
        for line in _remarks(survey):
            click.echo(visible(line), err=True)


def _table(survey: Survey) -> Iterator[str]:
    rows = [["corpus", "pairs", "languages", "verdict", "kept", "findings"]]
    for name, corpus in survey.corpora.items():
        pairs = "?" if corpus.pairs is None else f"{corpus.pairs:,}"
        languages = "-".join(tag or "?" for tag in corpus.languages)
        findings = ", ".join(corpus.findings)
        rows.append([name, pairs, languages, corpus.verdict, f"{corpus.kept:.0%}", findings])
    return aligned(rows, numbers=(1, 4))


def _remarks(survey: Survey) -> Iterator[str]:
    if reasons := Counter(survey.passed_over.values()):
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        yield f"passed over {reasons.total():,} file{'s' * (reasons.total() > 1)}: {counts}"
    for name, corpus in survey.corpora.items():
        unreadable = corpus.evidence.get("unreadable")
        is_excluded = any(survey.passed_over.get(file) == A_TEST_SET for file in corpus.files)
        if unreadable and unreadable.note.startswith(NAMED_A_TEST_SET) and not is_excluded:
            yield f"warning: {name} is not kept out of the others: it is {unreadable.note}"
    yield from (f"wrote {path}" for path in survey.outputs)
    if any(corpus.verdict != "skip" for corpus in survey.corpora.values()):
        yield f"next: {Invocation([('--config', survey.outputs[0])], []).text()}"
