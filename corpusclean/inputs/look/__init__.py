"""The look: all that is guessed about an input is guessed here, once, from a sample of its start.

An option beats a declaration, which beats a name, which beats the content. The result is then
held against the text. `stops` has the errors for an input that fails that.
"""

from dataclasses import replace
from importlib import import_module

from corpusclean.errors import InputError, SettingsError
from corpusclean.files.streams import first_bytes, shown
from corpusclean.formats.catalog import extension, format_of, has_seg_lines, markup_in
from corpusclean.formats.input import Format, Input
from corpusclean.formats.spec import InputSpec, Languages
from corpusclean.inputs.look import text
from corpusclean.inputs.look.sample import holds_json, with_encoding_checked

# The module with a `resolve(spec)` for each format. Some are slow to load.
_MODULES = {
    **dict.fromkeys(["tsv", "csv", "fast_align"], "dialects"),
    **dict.fromkeys(["jsonl", "chat"], "json_files"),
    "text": "text",
    "parquet": "parquet_files",
    "xlsx": "workbooks",
}


def look(files: tuple[str, ...], options: Input, languages: Languages) -> InputSpec:
    """What one file, or one pair of files, holds. A pipe must be held open, and is left unread."""
    spec = InputSpec("text", files, options, languages, has_given_languages=any(languages))
    spec = replace(spec, format=_format_of(spec))
    if spec.format == "jsonl" and not options.format and format_of(files[0]) in ("tsv", "csv"):
        spec = spec.note(f"{spec.name} holds JSON, and was read as that")
    if options.delimiter and spec.format not in ("tsv", "csv", "fast_align"):
        raise SettingsError(f"--delimiter is for a table in text, and {spec.name} is {spec.format}")
    if options.sheets and spec.format != "xlsx":
        raise SettingsError(f"--sheet is for a workbook, and {spec.name} is {spec.format}")
    if spec.format not in ("parquet", "xlsx"):
        spec = with_encoding_checked(spec)
    if spec.format == "text" or len(files) == 2:
        spec = text.with_languages_in_names(spec)
    module = import_module(f"{__name__}.{_MODULES.get(spec.format, 'markup')}")
    resolved: InputSpec = module.resolve(spec)
    return resolved


def _format_of(spec: InputSpec) -> Format:
    stated, path = spec.options.format, spec.files[0]
    if spec.options.mono:
        if (kind := stated or format_of(path) or markup_in(path) or "text") != "text":
            raise SettingsError(f"--mono takes plain text, but {spec.name} is {kind}")
        return "text"
    if len(spec.files) == 2:
        return _of_two_files(spec.files, stated)
    if stated == "text":
        raise SettingsError("--format text takes two files, the source and the target, or --mono")
    if stated:
        return stated
    if extension(path).lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{spec.name} is a spreadsheet: save it as XLSX, or as CSV in UTF-8")
    named = format_of(path)
    if named in (None, "tsv", "csv") and not spec.options.delimiter:
        if first_bytes(path, 5) == b"PAR1\x15":
            return "parquet"
        if holds_json(spec):
            return "jsonl"
    return named or markup_in(path) or "tsv"


def _of_two_files(files: tuple[str, ...], stated: Format | None) -> Format:
    if stated not in (None, "text", "wmt"):
        raise SettingsError(f"--format {stated} takes one file with both sides, not two files")
    kinds = [] if stated else list(map(markup_in, files))
    for path, kind in zip(files, kinds, strict=False):
        if kind and not has_seg_lines(path):
            raise SettingsError(
                f"{shown(path)} is {kind}, with both sides in it: "
                f"to read the two files as one corpus, pass --format {kind}"
            )
    return stated or ("wmt" if any(kinds) else "text")
