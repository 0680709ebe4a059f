"""Settings as TOML, with a table for each stage and each corpus."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from corpusclean.files.addresses import without_secrets
from corpusclean.formats.input import Input
from corpusclean.outputs.output import Output
from corpusclean.pipeline import Pipeline
from corpusclean.run.key import describe, public_settings, stage_settings
from corpusclean.settings.recipe import CorpusEntry


def settings_of(
    pipeline: Pipeline, input: Input, output: Output, corpora: Sequence[CorpusEntry]
) -> dict[str, Any]:
    described = describe(pipeline.stages, pipeline.model, (pipeline.src_lang, pipeline.tgt_lang))
    languages = {key: described.pop(key) for key in ("src_lang", "tgt_lang")}
    # To overwrite is asked for each time, or every rebuild would draw the held-out sets anew.
    output = replace(output, overwrite=False)
    optional = {
        "corpus": [_corpus(entry, input) for entry in corpora],
        "vocabulary": pipeline.vocabulary and pipeline.vocabulary.settings(),
        "output": (corpora or output != Output()) and output.settings(),
    }
    settings = {"format": 2, **languages, "input": public_settings(input), **described}
    return settings | {key: value for key, value in optional.items() if value}


def _corpus(entry: CorpusEntry, input: Input) -> dict[str, Any]:
    return {
        "name": entry.name,
        "files": without_secrets(entry.files),
        "src_lang": entry.src_lang,
        "tgt_lang": entry.tgt_lang,
        "without": entry.without,
        "weight": entry.weight,
        "train_only": entry.train_only,
        "both_directions": entry.both_directions,
        "input": public_settings(entry.input or input),
        "stage": list(map(stage_settings, entry.stages)),
    }
