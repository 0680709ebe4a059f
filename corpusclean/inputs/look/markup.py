"""Translators' files, which declare their languages."""

from dataclasses import replace

from corpusclean.formats.catalog import module_of
from corpusclean.formats.spec import InputSpec


def resolve(spec: InputSpec) -> InputSpec:
    reader = module_of(spec.format).open_reader(spec.files, spec.options, spec.languages)
    for note in reader.notes:
        spec = spec.because("languages", "declaration", note, is_note=True)
    spec = replace(spec, sample_records=[{"given": spec.languages}])
    spec = replace(spec, warnings=(*spec.warnings, *reader.warnings))
    return replace(spec, languages=reader.languages, layout=reader.layout)
