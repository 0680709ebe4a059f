"""From the names of a tokenizer and a vocabulary to what they stand for."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpusclean.errors import SettingsError, unknown_name
from corpusclean.language.identification import Language
from corpusclean.tokens.encoder import Encoder
from corpusclean.tokens.model_config import ModelConfig
from corpusclean.tokens.tokenizers.base import (
    TOKENIZER_NAMES,
    Chars,
    Moses,
    Subwords,
    Tokenizer,
    Words,
)
from corpusclean.tokens.tokenizers.huggingface import TokenizerJson, model_folder, tokenizer_in
from corpusclean.tokens.tokenizers.sentencepiece_model import SentencePiece, is_sentencepiece_model
from corpusclean.tokens.tokenizers.wordpiece import WordPiece, is_uncased
from corpusclean.tokens.trainers import Trainer
from corpusclean.tokens.vocab.choice import read_vocabulary
from corpusclean.tokens.vocab.vocabulary import ModelFile, Vocabulary

_FORMATS_WITHOUT_CONFIG = ("fairseq", "marian", "opennmt", "sockeye")


@dataclass
class Loader:
    trainer: Trainer
    vocab_format: str | None
    text_is_ids: bool
    note: Callable[[str], None]
    _folders: dict[str, Path] = field(default_factory=dict)
    _loaded: dict[str, tuple[ModelFile, Vocabulary]] = field(default_factory=dict)

    def encoders(
        self,
        tokenizers: tuple[str, str],
        vocabs: tuple[str | None, str | None],
        sizes: tuple[int | None, int | None],
        languages: tuple[str | None, str | None],
    ) -> tuple[Encoder, Encoder]:
        if self.vocab_format and not any(vocabs):
            raise SettingsError("vocab_format (--vocab-format) needs a --vocab")
        is_shared = vocabs[0] and vocabs[0] == vocabs[1]
        if self.trainer.shares_size and is_shared and sizes[0] and sizes[1]:
            sizes = (max(sizes[0], sizes[1]),) * 2
        src, tgt = (
            self._encoder(side, tokenizers[side], vocabs[side], sizes[side], languages[side])
            for side in (0, 1)
        )
        if any(sizes) and not src.size and not tgt.size:
            raise SettingsError(
                "vocab_size (--vocab-size) needs ids to check: give a --vocab, a --tokenizer "
                "that has ids, or --ids if the text is ids"
            )
        return src, tgt

    def _encoder(
        self, side: int, name: str, vocab: str | None, size: int | None, language: str | None
    ) -> Encoder:
        file, vocabulary = self._vocabulary(vocab) if vocab else (None, None)
        folders = [file.path.parent] if file else []
        if self.text_is_ids and name in TOKENIZER_NAMES[1:]:
            raise SettingsError(f"with --ids the text is split at spaces, not by {name}")
        if name == "whitespace" and not self.text_is_ids:
            name = self.trainer.tokenizer
        if name in TOKENIZER_NAMES:
            tokenizer = _named_tokenizer(name, language, vocabulary)
        else:
            tokenizer, own_vocabulary, folder = self._stored_tokenizer(name, side)
            vocabulary = vocabulary or own_vocabulary
            folders.append(folder)
        config = self._config(folders, side, vocabulary)
        if tokenizer.special_tokens is not None:
            config = config._replace(special_tokens=tokenizer.special_tokens)
        encoder = Encoder(tokenizer, vocabulary, text_is_ids=self.text_is_ids, config=config)
        if self.text_is_ids:
            return self._sized(replace(encoder, tokenizer=Words()), size)
        if file and self.trainer.runs_sentencepiece and is_sentencepiece_model(file):
            return self._split_by_trainer(encoder, file, size)
        return self._sized(encoder, size) if vocabulary else encoder

    def _config(self, folders: list[Path], side: int, vocabulary: Vocabulary | None) -> ModelConfig:
        # For these trainers and beside their vocabularies, a config.json is some other program's.
        is_ignored = self.trainer.name and not self.trainer.reads_config
        if vocabulary and not is_ignored and vocabulary.format not in _FORMATS_WITHOUT_CONFIG:
            for folder in folders:
                config = ModelConfig.in_folder(folder, side)
                if config.vocab_size or config.positions:
                    return config
        return ModelConfig()

    def _stored_tokenizer(self, name: str, side: int) -> tuple[Tokenizer, Vocabulary, Path]:
        """A tokenizer that is kept in files, its ids, and the folder that it is in."""
        if not name.startswith("hf:") and not os.path.isdir(name):
            tokenizer = _tokenizer_in_file(name)
            return tokenizer, tokenizer.vocabulary, Path(name).parent
        if name not in self._folders:
            self._folders[name] = model_folder(name.removeprefix("hf:"))
        return *tokenizer_in(self._folders[name], side), self._folders[name]

    def _vocabulary(self, path: str) -> tuple[ModelFile, Vocabulary]:
        if path not in self._loaded:
            file = ModelFile.read(path)
            vocabulary = read_vocabulary(file, self.vocab_format, self.trainer)
            self.note(f"read {path} in the {vocabulary.format} format: {vocabulary.size:,} ids")
            for note in vocabulary.notes:
                self.note(note)
            self._loaded[path] = file, vocabulary
        return self._loaded[path]

    def _sized(self, encoder: Encoder, size: int | None) -> Encoder:
        vocabulary, config = encoder.vocabulary, encoder.config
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

    def _split_by_trainer(self, encoder: Encoder, file: ModelFile, size: int | None) -> Encoder:
        model, trainer = SentencePiece.of(file), self.trainer.name
        if not isinstance(encoder.tokenizer, Words) and encoder.tokenizer != model:
            raise SettingsError(f"{trainer} splits text with {file.path}; leave out --tokenizer")
        if file.path.suffix != ".spm":
            self.note(f"{trainer} needs a copy of {file.path} whose name ends in .spm")
        pieces = model.vocabulary.size
        if size not in (None, pieces):
            self.note(f"{trainer} uses all {pieces:,} pieces of {file.path}, whatever the size")
        return Encoder(model, model.vocabulary, pieces, is_split_by_trainer=True)


def _named_tokenizer(name: str, language: str | None, vocabulary: Vocabulary | None) -> Tokenizer:
    known = vocabulary.ids if vocabulary else {}
    if name == "moses":
        if not language:
            raise SettingsError("the moses tokenizer needs --src-lang and --tgt-lang")
        # A vocabulary that was built from Moses's escaped output knows no other spelling.
        escapes = "&quot;" in known or "&apos;" in known
        return Moses(Language.parse(language).code, escapes)
    if name.startswith("wordpiece"):
        if "[UNK]" not in known:
            raise SettingsError("WordPiece needs BERT's or ERNIE's vocab.txt as --vocab")
        return WordPiece(known, lowercases=name == "wordpiece" and is_uncased(known))
    return Chars() if name == "chars" else Words()


def _tokenizer_in_file(name: str) -> Subwords:
    if not os.path.exists(name) and not Path(name).suffix:
        if "/" in name and not os.path.isabs(name):
            raise SettingsError(f"no file {name}; for a Hugging Face model write hf:{name}")
        raise unknown_name("tokenizer", name, TOKENIZER_NAMES)
    file = ModelFile.read(name)
    if file.path.suffix in (".txt", ".vocab", ".yml"):
        raise SettingsError(f"{name} looks like a vocabulary, not a tokenizer: give it as --vocab")
    is_json = file.path.suffix == ".json" or file.data.startswith(b"{")
    return TokenizerJson.of(file) if is_json else SentencePiece.of(file)
