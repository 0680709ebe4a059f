"""How alike the two sides of a pair are to a sentence-embedding model."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from corpusclean.errors import InputError, import_extra
from corpusclean.text.lines import Array

_LONGEST = 4000  # characters; models read a few hundred tokens, but would tokenise the rest


@cache
def load_encoder(name: str) -> Any:
    """The model with this name on the Hugging Face Hub, or in this folder."""
    library = import_extra("sentence_transformers", "embed")
    import_extra("transformers.utils.logging", "embed").disable_progress_bar()
    try:
        return library.SentenceTransformer(name)
    except Exception as error:  # the hub, the file formats and torch each have their own kinds
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load the embedding model {name!r}: {reason}") from error


def embeddings(name: str, texts: Sequence[str]) -> Array:
    """A vector of length 1 for each text."""
    encoder, texts = load_encoder(name), [text[:_LONGEST] for text in texts]
    distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    # A sentence's neighbours in a batch change the last bits of its embedding. A processor loses
    # little by taking sentences one at a time, and then gives one answer; a GPU would sit idle.
    batch_size = 1 if encoder.device.type == "cpu" else 64
    vectors: Array = encoder.encode(
        list(distinct), batch_size=batch_size, normalize_embeddings=True, show_progress_bar=False
    )
    return vectors[[distinct[text] for text in texts]]


def similarities(name: str, pairs: Sequence[tuple[str, str]]) -> Array:
    """The cosine of each pair's two embeddings."""
    if not pairs:
        return np.zeros(0)
    vectors = embeddings(name, [text for pair in pairs for text in pair])
    cosines: Array = (vectors[::2] * vectors[1::2]).sum(axis=1, dtype=np.float64).round(3)
    return cosines
