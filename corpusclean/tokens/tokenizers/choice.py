"""Which tokenizer a name stands for."""

import os
from pathlib import Path

from corpusclean.errors import SettingsError, unknown_name
from corpusclean.language.identification import Language
from corpusclean.tokens.tokenizers.base import (
    TOKENIZER_NAMES,
    Chars,
    Moses,
    Subwords,
    Tokenizer,
    Words,
)
from corpusclean.tokens.tokenizers.sentencepiece_model import SentencePiece
from corpusclean.tokens.tokenizers.tokenizer_json import TokenizerJson
from corpusclean.tokens.tokenizers.wordpiece import WordPiece, is_uncased
from corpusclean.tokens.vocab.vocabulary import IdMap, ModelFile


def built_in_tokenizer(name: str, language: str | None, vocabulary: IdMap | None) -> Tokenizer:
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


def tokenizer_in_file(name: str) -> Subwords:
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
