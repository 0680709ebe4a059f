"""A learned model as a file: a zip of NumPy arrays, versioned, with nothing in it that runs."""

import os
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from corpusclean.errors import InputError, OutputError
from corpusclean.lines import Array
from corpusclean.quality.lexicon import Lexicon
from corpusclean.quality.model import QualityModel
from corpusclean.quality.spelling import Spelling

FORMAT = 1
"""Goes up whenever the arrays, or the hashes and measurements behind them, change meaning."""

_MARKER = "corpusclean_score_model"
_DAMAGE = (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


def save_model(model: QualityModel, languages: tuple[str, str], path: str) -> None:
    """Write the file whole or not at all. Only an earlier model may be overwritten."""
    arrays: dict[str, Any] = {_MARKER: FORMAT, "languages": languages}
    for part in model.lexicon, model.spelling:
        arrays |= {field.name: getattr(part, field.name) for field in fields(part)}
    arrays |= {f"typical_{name}": values for name, values in model.typical.items()}
    arrays["convincing"] = model.convincing
    target = Path(path)
    partial = target.parent / f".{target.name}.{os.getpid()}.partial"
    try:
        if target.exists() and not (target.is_file() and _is_model_or_empty(target)):
            raise OutputError(f"{path} exists and is not a score model, so it is left alone")
        try:
            with partial.open("wb") as file:
                np.savez_compressed(file, **arrays)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error


def load_model(path: str) -> tuple[QualityModel, tuple[str, str]]:
    """A saved model, and the codes of its languages; a code is empty if it was not known."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if (version := int(arrays[_MARKER])) != FORMAT:
                raise InputError(
                    f"{path} is a score model of format {version}, and this version of "
                    f"corpusclean reads format {FORMAT}; learn it again"
                )
            src, tgt = map(str, arrays["languages"])
            return _model(dict(arrays)), (src, tgt)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is not a score model, or is damaged") from error


def _model(arrays: dict[str, Array]) -> QualityModel:
    lexicon = Lexicon(*(arrays[field.name] for field in fields(Lexicon)))
    spelling = Spelling(*(arrays[field.name] for field in fields(Spelling)))
    names = [name.removeprefix("typical_") for name in arrays if name.startswith("typical_")]
    typical = {name: arrays[f"typical_{name}"] for name in names}
    model = QualityModel(lexicon, spelling, typical, float(arrays["convincing"]))
    model.evidence([("One trial", "finds misshapen arrays")])
    return model


def _is_model_or_empty(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return not path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return f"{_MARKER}.npy" in archive.namelist()
