"""From a `Model`'s settings to an `Encoder` for each side.

An encoder is put together from four things, each taken from the first place that has it:

    the tokenizer   --tokenizer, else the trainer's own, else words
    the ids         --vocab, else the tokenizer's own
    config.json     beside the vocabulary, else beside the tokenizer
    the ids' bound  --vocab-size, else config.json, else the vocabulary's size
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from corpusclean.errors import SettingsError, unknown_name
from corpusclean.language.identification import Language
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.model_config import ModelConfig, special_tokens_in
from corpusclean.tokens.model_file import IdMap, ModelFile
from corpusclean.tokens.tokenizers.base import (
    TOKENIZER_NAMES,
    Chars,
    Moses,
    Subwords,
    Tokenizer,
    Words,
)
from corpusclean.tokens.tokenizers.huggingface import model_folder, tokenizer_in
from corpusclean.tokens.tokenizers.sentencepiece_model import SentencePiece, is_sentencepiece_model
from corpusclean.tokens.tokenizers.tokenizer_json import TokenizerJson
from corpusclean.tokens.tokenizers.wordpiece import WordPiece, is_uncased
from corpusclean.tokens.trainers import Trainer
from corpusclean.tokens.vocabularies import read_vocabulary

_FORMATS_WITHOUT_CONFIG = ("fairseq", "marian", "opennmt", "sockeye")


class Wanted(NamedTuple):
    """What the settings say about one side."""

    side: int
    tokenizer: str
    vocab: str | None
    size: int | None
    language: str | None


@dataclass
class Loader:
    trainer: Trainer
    vocab_format: str | None
    text_is_ids: bool
    note: Callable[[str], None]
    # The sides often name the same files, which are then read or fetched only once.
    _vocabs: dict[str, tuple[ModelFile, IdMap]] = field(default_factory=dict)
    _folders: dict[str, Path] = field(default_factory=dict)

    def encoders(self, src: Wanted, tgt: Wanted) -> tuple[Encoder, Encoder]:
        if self.vocab_format and not (src.vocab or tgt.vocab):
            raise SettingsError("vocab_format (--vocab-format) needs a --vocab")
        share_vocab = src.vocab and src.vocab == tgt.vocab
        if self.trainer.shares_size and share_vocab and src.size and tgt.size:
            size = max(src.size, tgt.size)
            src, tgt = src._replace(size=size), tgt._replace(size=size)
        encoders = self._encoder(src), self._encoder(tgt)
        if (src.size or tgt.size) and not any(encoder.size for encoder in encoders):
            raise SettingsError(
                "vocab_size (--vocab-size) needs ids to check: give a --vocab, a --tokenizer "
                "that has ids, or --ids if the text is ids"
            )
        return encoders

    def _encoder(self, wanted: Wanted) -> Encoder:
        vocab_file, vocabulary = self._read_vocab(wanted.vocab) if wanted.vocab else (None, None)
        encoder = self._with_tokenizer(wanted, vocabulary)
        encoder = replace(encoder, config=self._config(encoder, wanted))
        if self.text_is_ids:  # a stored tokenizer then only lends its vocabulary
            return self._with_size(replace(encoder, tokenizer=Words(), text_is_ids=True), wanted)
        if vocab_file and self.trainer.runs_sentencepiece and is_sentencepiece_model(vocab_file):
            return self._split_by_trainer(vocab_file, encoder.tokenizer, wanted)
        return self._with_size(encoder, wanted) if encoder.vocabulary else encoder

    def _read_vocab(self, path: str) -> tuple[ModelFile, IdMap]:
        if path not in self._vocabs:
            file = ModelFile.read(path)
            vocabulary = read_vocabulary(file, self.vocab_format, self.trainer)
            self.note(f"read {path} in the {vocabulary.format} format: {vocabulary.size:,} ids")
            for note in vocabulary.notes:
                self.note(note)
            self._vocabs[path] = file, vocabulary
        return self._vocabs[path]

    def _with_tokenizer(self, wanted: Wanted, vocabulary: IdMap | None) -> Encoder:
        name = wanted.tokenizer
        if name == "whitespace" and not self.text_is_ids:
            name = self.trainer.tokenizer
        if name in TOKENIZER_NAMES:
            if self.text_is_ids and name != "whitespace":
                raise SettingsError(f"with --ids the text is split at spaces, not by {name}")
            tokenizer = _built_in_tokenizer(name, wanted.language, vocabulary)
            return Encoder(tokenizer, vocabulary, special_tokens=tokenizer.special_tokens)
        tokenizer, stored_ids, folder = self._stored_tokenizer(name, wanted.side)
        by_kind = special_tokens_in(folder, wanted.side) if self._reads_config else None
        special_tokens = by_kind or tokenizer.special_tokens
        vocabulary = vocabulary or stored_ids
        return Encoder(tokenizer, vocabulary, special_tokens=special_tokens, folder=folder)

    def _stored_tokenizer(self, name: str, side: int) -> tuple[Tokenizer, IdMap, Path]:
        """A tokenizer that is kept in files, its ids, and the folder that it is in."""
        if not name.startswith("hf:") and not os.path.isdir(name):
            tokenizer = _tokenizer_in_file(name)
            return tokenizer, tokenizer.vocabulary, Path(name).parent
        if name not in self._folders:
            self._folders[name] = model_folder(name.removeprefix("hf:"))
        return *tokenizer_in(self._folders[name], side), self._folders[name]

    @property
    def _reads_config(self) -> bool:
        """For most trainers, and beside their vocabularies, config.json is another program's."""
        return self.trainer.reads_config or not self.trainer.name

    def _config(self, encoder: Encoder, wanted: Wanted) -> ModelConfig:
        vocabulary = encoder.vocabulary
        if not self._reads_config or not vocabulary or vocabulary.format in _FORMATS_WITHOUT_CONFIG:
            return ModelConfig()
        beside_vocab = Path(wanted.vocab).parent if wanted.vocab else None
        for folder in filter(None, (beside_vocab, encoder.folder)):
            config = ModelConfig.in_folder(folder, wanted.side)
            if config.vocab_size or config.positions:
                return config
        return ModelConfig()

    def _with_size(self, encoder: Encoder, wanted: Wanted) -> Encoder:
        vocabulary, config, size = encoder.vocabulary, encoder.config, wanted.size
        if size is None and config.vocab_size:
            size = config.vocab_size
            self.note(f"ids must be below {size:,}, as the model's {config.file_name} says")
        if vocabulary is None:
            if size is None:
                raise SettingsError("ids (--ids) needs a bound: give --vocab-size or a --vocab")
            return replace(encoder, size=size)
        size = size or vocabulary.size
        cuts = self.trainer.cuts_vocabulary and vocabulary.unknown is not None
        if cuts and max(vocabulary.unknown or 0, vocabulary.ids.get("</s>", 0)) >= size:
            raise SettingsError(
                f"a vocabulary size of {size:,} cuts off <unk> or </s>, "
                f"which {self.trainer.name} needs"
            )
        return replace(encoder, size=size, cuts=cuts)

    def _split_by_trainer(self, file: ModelFile, named: Tokenizer, wanted: Wanted) -> Encoder:
        """Marian's case: a SentencePiece model as the vocabulary settles all four things."""
        model, trainer = SentencePiece.of(file), self.trainer.name
        if not isinstance(named, Words) and named is not model:
            raise SettingsError(f"{trainer} splits text with {file.path}; leave out --tokenizer")
        if file.path.suffix != ".spm":
            self.note(f"{trainer} needs a copy of {file.path} whose name ends in .spm")
        pieces = model.vocabulary.size
        if wanted.size not in (None, pieces):
            self.note(f"{trainer} uses all {pieces:,} pieces of {file.path}, whatever the size")
        return Encoder(model, model.vocabulary, pieces, is_split_by_trainer=True)


def _built_in_tokenizer(name: str, language: str | None, vocabulary: IdMap | None) -> Tokenizer:
    """The tokenizer for one of `TOKENIZER_NAMES`."""
    known = vocabulary.ids if vocabulary else {}
    if name == "moses":
        if not language:
            raise SettingsError(
                "the moses tokenizer needs one language for each side, from --src-lang and "
                "--tgt-lang; for many language pairs in one run, use another --tokenizer"
            )
        # A vocabulary that was built from Moses's escaped output knows no other spelling.
        escapes = "&quot;" in known or "&apos;" in known
        return Moses(Language.parse(language).code, escapes)
    if name.startswith("wordpiece"):
        if "[UNK]" not in known:
            raise SettingsError("WordPiece needs BERT's or ERNIE's vocab.txt as --vocab")
        return WordPiece(known, lowercases=name == "wordpiece" and is_uncased(known))
    return Chars() if name == "chars" else Words()


def _tokenizer_in_file(name: str) -> Subwords:
    """A SentencePiece model or a tokenizer.json."""
    if not os.path.exists(name) and not Path(name).suffix:
        if "/" in name and not os.path.isabs(name):
            raise SettingsError(f"no file {name}; for a Hugging Face model write hf:{name}")
        raise unknown_name("tokenizer", name, TOKENIZER_NAMES)
    file = ModelFile.read(name)
    if file.path.suffix in (".txt", ".vocab", ".yml"):
        raise SettingsError(f"{name} looks like a vocabulary, not a tokenizer: give it as --vocab")
    is_json = file.path.suffix == ".json" or file.data.startswith(b"{")
    return TokenizerJson.of(file) if is_json else SentencePiece.of(file)
