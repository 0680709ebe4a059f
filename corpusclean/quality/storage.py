"""A learned model as a file: a zip of NumPy arrays, versioned, with nothing in it that runs."""

import io
import zipfile
import zlib
from dataclasses import fields
from typing import Any

import numpy as np

from corpusclean.errors import InputError
from corpusclean.quality.lexicon import Lexicon
from corpusclean.quality.model import QualityModel
from corpusclean.quality.spelling import Spelling
from corpusclean.text.lines import Array

FORMAT = 1
"""Goes up whenever the arrays, or the hashes and measurements behind them, change meaning."""

_MARKER = "corpusclean_score_model"
_DAMAGE = (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


def model_bytes(model: QualityModel, languages: tuple[str, str]) -> bytes:
    arrays: dict[str, Any] = {_MARKER: FORMAT, "languages": languages}
    for part in model.lexicon, model.spelling:
        arrays |= {field.name: getattr(part, field.name) for field in fields(part)}
    arrays |= {f"typical_{name}": values for name, values in model.typical.items()}
    arrays["convincing"] = model.convincing
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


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
