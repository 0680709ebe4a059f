"""Training a SentencePiece vocabulary for a trainer."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from corpusclean.parameters import REQUIRED, Parameters, param
from corpusclean.tokens.model import Model, trainer_of
from corpusclean.tokens.trainers import Trainer


@dataclass(kw_only=True)
class Vocabulary(Parameters):
    """A SentencePiece model for both languages, to be learned from the training split."""

    size: int = param(
        REQUIRED,
        "Train a SentencePiece model of this many pieces on the training split, save it as "
        "STEM.spm, and check lengths and ids with it.",
        flag="--train-vocab",
        metavar="SIZE",
        low=1,
        high=10**7,
    )
    sample: int = param(
        1_000_000, "Most lines to learn the vocabulary from.", flag="--train-vocab-sample", low=1
    )


def train(
    vocabulary: Vocabulary,
    sentences: Iterable[str],
    trainer: Trainer,
    seed: int,
    symbols: Sequence[str] = (),
) -> bytes:
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.set_random_generator_seed(seed % (2**32 - 1))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        vocab_size=vocabulary.size,
        user_defined_symbols=list(symbols),
        minloglevel=2,
        **({"eos_id": 0, "unk_id": 1, "bos_id": -1} if trainer.runs_sentencepiece else {}),
    )
    return model.getvalue()


def with_vocabulary(model: Model, path: str) -> Model:
    """The model, using a SentencePiece model from `train` in the way that its trainer will."""
    if trainer_of(model).runs_sentencepiece:
        return replace(model, vocab=path)
    return replace(model, tokenizer=path)
