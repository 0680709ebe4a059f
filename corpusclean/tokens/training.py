"""Training a SentencePiece vocabulary for a trainer."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from corpusclean.errors import InputError, SettingsError
from corpusclean.parameters import REQUIRED, Parameters, param
from corpusclean.tokens.model import Model, tokenizer_names, trainer_of, vocab_names
from corpusclean.tokens.trainers import Trainer

# SentencePiece's own name for each special piece that a trainer may want.
_ROLES = {"<unk>": "unk", "<s>": "bos", "</s>": "eos", "<pad>": "pad", "<blank>": "pad"}
# The order of its sums depends on this, so it may not follow the machine or -j.
_THREADS = 8
_LONGEST_LINE = 4192  # in bytes; it learns nothing from a longer one
_SIZE = "the vocabulary's size (--train-vocab)"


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
    character_coverage: float = param(
        0.99999,
        "The share of the text's characters that have a piece. The rarest ones are unknown.",
        flag="--train-vocab-coverage",
        low=0.98,
        high=1,
    )
    symbols: tuple[str, ...] = param((), "Texts that are always one piece, as a prompt's tags are.")
    byte_fallback: bool = param(False, "Spell a character that has no piece in bytes.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for symbol in self.symbols:
            if symbol.split() != [symbol]:
                raise SettingsError(f"a vocabulary's symbol is text without spaces, not {symbol!r}")


def train(
    vocabulary: Vocabulary,
    sentences: Mapping[str, int],
    trainer: Trainer,
    seed: int,
    symbols: Sequence[str] = (),
) -> bytes:
    """A unigram model with the trainer's special ids, from lines and how often each is written."""
    import sentencepiece

    # Repeats as lines would make the search for common substrings very slow.
    lines = [
        f"{line}\t{count}"
        for line, count in sentences.items()
        if 0 < len(line.encode()) <= _LONGEST_LINE
    ]
    if not lines:
        raise InputError(
            f"no line of at most {_LONGEST_LINE:,} bytes is left to train the vocabulary on"
        )
    special: dict[str, object] = {f"{role}_id": -1 for role in _ROLES.values()}
    for id_, piece in enumerate(trainer.special_pieces):
        special |= {f"{_ROLES[piece]}_id": id_, f"{_ROLES[piece]}_piece": piece}
    symbols = [*vocabulary.symbols, *symbols]
    whole = [symbol for symbol in dict.fromkeys(symbols) if symbol not in trainer.special_pieces]
    model = io.BytesIO()
    sentencepiece.set_random_generator_seed(seed % (2**32 - 1))  # 2**32 - 1 would mean no seed
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            input_format="tsv",
            model_writer=model,
            # Below this it fails before it has seen the text, and cannot say what that needs.
            vocab_size=max(
                vocabulary.size,
                len(trainer.special_pieces) + len(whole) + 256 * vocabulary.byte_fallback,
            ),
            byte_fallback=vocabulary.byte_fallback,
            character_coverage=vocabulary.character_coverage,
            user_defined_symbols=whole,
            max_sentence_length=_LONGEST_LINE,
            num_threads=_THREADS,
            minloglevel=2,
            **special,
        )
    except (RuntimeError, ValueError) as error:
        raise _explained(str(error), vocabulary.size, len(lines)) from error
    return model.getvalue()


def _explained(message: str, size: int, lines: int) -> SettingsError | InputError:
    if most := re.search(r"value <= (\d+)", message):
        return SettingsError(
            f"{_SIZE} is {size}, but the {lines:,} different lines to learn from give at most "
            f"{most[1]} pieces"
        )
    if fewest := re.search(r"required_chars\. \d+ vs (\d+)", message):
        return SettingsError(
            f"{_SIZE} is {size}, but the text's characters and the special tokens alone need at "
            f"least {fewest[1]} pieces; a lower --train-vocab-coverage leaves out rare characters"
        )
    return InputError(f"SentencePiece cannot learn from these {lines:,} lines: {message}")


def with_vocabulary(model: Model, path: str) -> Model:
    """The model, using a file from `train` in the way that its trainer will.

    The file is not read, so this can check the settings before any work is done.
    """
    trainer = trainer_of(model)
    if trainer.tokenizer != "whitespace":
        raise SettingsError(f"{trainer.name} cannot use a SentencePiece model (--train-vocab)")
    if set(tokenizer_names(model)) != {"whitespace"} or any(vocab_names(model)) or model.ids:
        raise SettingsError(
            "the vocabulary that is trained (--train-vocab) splits the text and gives it ids; "
            "leave out --tokenizer, --vocab and --ids"
        )
    if trainer.runs_sentencepiece:
        return replace(model, vocab=path)
    return replace(model, tokenizer=path, src_tokenizer=None, tgt_tokenizer=None)
