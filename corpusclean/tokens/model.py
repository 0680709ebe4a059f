"""The model that the corpus is being cleaned for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from corpusclean.parameters import Parameters, PerSide, param, per_side
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.model_config import CONFIG_NAMES, FOLDER_FILES, TOKENIZER_SETTINGS
from corpusclean.tokens.tokenizers.base import TOKENIZER_NAMES
from corpusclean.tokens.trainers import NO_TRAINER, TRAINERS, Trainer, TrainerName

VocabFormat = Literal[
    "fairseq", "marian", "opennmt", "sockeye", "sentencepiece", "bert", "ernie", "json"
]


def _file(help: str, flag: str, metavar: str = "FILE") -> str | None:
    return param(None, help, flag=flag, metavar=metavar, is_file=True)


@dataclass(kw_only=True)
class Model(Parameters):
    """How the trainer will split text into tokens and map them to ids."""

    tokenizer: str = param(
        "whitespace",
        "The unit of length: whitespace, chars, moses, wordpiece, wordpiece-cased, a "
        "SentencePiece model, a tokenizer.json, or hf:NAME_OR_FOLDER.",
        flag="--tokenizer",
        metavar="NAME|FILE",
        is_file=True,
    )
    src_tokenizer: str | None = _file("The source's own tokenizer.", "--src-tokenizer", "NAME|FILE")
    tgt_tokenizer: str | None = _file("The target's own tokenizer.", "--tgt-tokenizer", "NAME|FILE")
    vocab: str | None = _file("The trainer's vocabulary, which gives tokens their ids.", "--vocab")
    src_vocab: str | None = _file("The source's own vocabulary.", "--src-vocab")
    tgt_vocab: str | None = _file("The target's own vocabulary.", "--tgt-vocab")
    vocab_format: VocabFormat | None = param(
        None,
        "How to read the vocabulary. By default its name and the trainer decide.",
        flag="--vocab-format",
    )
    vocab_size: PerSide[int] | None = param(
        None,
        "Rows of the embedding table: each id must be below this. By default the size in the "
        "model's config.json, else the vocabulary's.",
        flag="--vocab-size",
        low=1,
        high=10**9,
    )
    ids: bool = param(False, "The text is ids already: integers between spaces.", flag="--ids")
    trainer: TrainerName | None = param(
        None,
        "Allow for this trainer's special tokens, so that --max-len is the number in its own "
        "settings, and reject what else breaks it.",
        flag="--trainer",
    )

    # Not a parameter: `prepare` replaces it on its copy.
    _encoders = (Encoder(), Encoder())

    def prepare(
        self, languages: tuple[str | None, str | None], note: Callable[[str], None]
    ) -> None:
        """Get ready for one run. This is called on a copy, before any stage is prepared."""
        if self != Model():
            from corpusclean.tokens.loading import Loader, Wanted  # a plain run needs none of it

            sizes = (None, None) if self.vocab_size is None else per_side(self.vocab_size)
            src, tgt = map(
                Wanted, (0, 1), tokenizer_names(self), vocab_names(self), sizes, languages
            )
            loader = Loader(trainer_of(self), self.vocab_format, self.ids, note)
            self._encoders = loader.encoders(src, tgt)

    def files(self) -> list[str]:
        beside: list[Path] = []
        for name in filter(None, (*tokenizer_names(self), *vocab_names(self))):
            path = Path(name.removeprefix("hf:")).expanduser()
            if path.is_dir():
                beside += [path / name for name in FOLDER_FILES]
            elif path.is_file():
                beside += [path.parent / name for name in (*CONFIG_NAMES, *TOKENIZER_SETTINGS)]
        named = [name for name in super().files() if not Path(name).is_dir()]
        return list(dict.fromkeys([*named, *(str(path) for path in beside if path.is_file())]))


# Functions and not methods, so that they stay out of the library's public interface.


def encoders_of(model: Model) -> tuple[Encoder, Encoder]:
    return model._encoders


def trainer_of(model: Model) -> Trainer:
    return TRAINERS[model.trainer] if model.trainer else NO_TRAINER


def tokenizer_names(model: Model) -> tuple[str, str]:
    return model.src_tokenizer or model.tokenizer, model.tgt_tokenizer or model.tokenizer


def vocab_names(model: Model) -> tuple[str | None, str | None]:
    return model.src_vocab or model.vocab, model.tgt_vocab or model.vocab


def has_ids(model: Model) -> bool:
    is_stored = any(name not in TOKENIZER_NAMES for name in tokenizer_names(model))
    return is_stored or model.ids or any(vocab_names(model))
