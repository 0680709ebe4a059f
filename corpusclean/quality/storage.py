"""A learned model as a file: a zip of NumPy arrays, versioned, with nothing in it that runs."""

import io
import zipfile
import zlib
from dataclasses import fields
from typing import Any

import numpy as np

from corpusclean.errors import InputError
from corpusclean.quality.evidence import RELATIVE
from corpusclean.quality.lexicon import Lexicon
from corpusclean.quality.model import QualityModel
from corpusclean.quality.network import KINDS, Noise
from corpusclean.quality.punctuation import Punctuation
from corpusclean.quality.sparse import GROUP, SparseTable
from corpusclean.quality.spelling import BITS, Spelling
from corpusclean.text.lines import Array

FORMAT = 3
"""Goes up whenever the arrays, or the hashes and measurements behind them, change meaning.

Format 1 lacks the counts of punctuation, which then starts from its prior. Formats 1 and 2 lack
what was found of the corpus's noise.
"""

_MARKER = "corpusclean_score_model"
_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    EOFError,
    MemoryError,
    OverflowError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)
_MOST_BYTES = 1 << 30  # unpacked; the largest sample gives a fraction of this


def model_bytes(model: QualityModel, languages: tuple[str, str]) -> bytes:
    arrays: dict[str, Any] = {_MARKER: FORMAT, "languages": languages}
    for part in model.lexicon, model.spelling, model.punctuation:
        for field in fields(part):
            value = getattr(part, field.name)
            arrays[field.name] = value.dense() if isinstance(value, SparseTable) else value
    arrays |= {f"typical_{name}": values for name, values in model.typical.items()}
    if model.noise is not None:
        arrays["noise"] = np.hstack(model.noise)
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def load_model(path: str) -> tuple[QualityModel, tuple[str, str]]:
    """A saved model, and the codes of its languages; a code is empty if it was not known."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            _require(sum(part.file_size for part in zipfile.ZipFile(file).filelist) <= _MOST_BYTES)
            if not 1 <= (version := int(arrays[_MARKER])) <= FORMAT:
                raise InputError(
                    f"{path} is a score model of format {version}, and this version of "
                    f"corpusclean reads formats 1 to {FORMAT}; learn it again"
                )
            src, tgt = map(str, arrays["languages"])
            return _model(dict(arrays), version), (src, tgt)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is not a score model, or is damaged") from error


def _model(arrays: dict[str, Array], version: int) -> QualityModel:
    """Every array is checked, as the compiled loops trust them."""

    def counts(name: str, dtype: Any, *shape: int) -> Array:
        array = arrays[name]
        _require(array.dtype.kind in "biu" and array.shape == (shape or (array.size,)))
        converted = np.ascontiguousarray(array, dtype)
        _require(np.all(array >= 0) and np.all(converted == array))
        return converted

    stems, pairs = counts("stems", np.uint64), counts("pairs", np.uint64)
    _require(len(stems) and all(np.all(hashes[1:] > hashes[:-1]) for hashes in (stems, pairs)))
    links, held_out = counts("links", np.uint32), counts("held_out", np.uint8)
    _require(len(links).bit_count() == 1)
    if len(links) < GROUP:  # each slot becomes several, which keeps its hash's top bits
        links = links.repeat(GROUP // len(links))
    offsets = counts("offsets", np.int32, 2, len(pairs))
    _require(np.all(offsets <= len(held_out)))
    by_stem = counts("counts", np.int32, 2, 3, len(stems))
    lexicon = Lexicon(stems, by_stem, SparseTable.of(links), pairs, offsets, held_out)
    trigrams = counts("trigrams", np.min_scalar_type(len(pairs)), 2, 2, 1 << BITS)
    spelling = Spelling(SparseTable.of(trigrams), counts("stray", np.bool_, 2, len(pairs)))
    punctuation = Punctuation()
    if version > 1:
        punctuation = Punctuation(counts("traits", np.int32, *punctuation.traits.shape))
    typical = {name: arrays[f"typical_{name}"] for name in (*RELATIVE, "length")}
    for name, values in typical.items():
        _require(values.dtype.kind == "f")
        _require(values.shape == (1 if name == "length" else 2,) and np.all(np.abs(values) < 100))
    noise = None
    if (row := arrays.get("noise")) is not None:
        _require(row.dtype.kind == "f" and row.shape == (2 * len(KINDS) + 1,))
        noise = Noise(row[: len(KINDS)], row[len(KINDS) : -1], float(row[-1]))
        _require(np.all((row >= 0) & (row < 25)) and noise.shares.all() and noise.shares.sum() < 1)
    return QualityModel(lexicon, spelling, punctuation, typical, noise)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
