"""The tokenizers of Hugging Face models, without transformers or torch."""

import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from corpusclean.errors import InputError, import_extra
from corpusclean.lines import Block, Ints, Lines, Mask
from corpusclean.tokens.json_file import json_object, optional_json_object
from corpusclean.tokens.model_config import FOLDER_FILES
from corpusclean.tokens.sentencepiece_model import SentencePiece
from corpusclean.tokens.tokenizer import UNBOUNDED, Subwords, Tokenizer
from corpusclean.tokens.vocab_readers import read_json
from corpusclean.tokens.vocabulary import ModelFile, Vocabulary


def model_folder(name: str) -> Path:
    """A local folder, or the tokenizer's files of a model on the hub, fetched once."""
    if os.path.isdir(folder := os.path.expanduser(name)):
        return Path(folder)
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) or os.path.exists(folder):
        raise InputError(f"hf:{name} is neither a folder nor the name of a model")
    hub = import_extra("huggingface_hub", "hf")
    had_bars = not hub.utils.are_progress_bars_disabled()
    try:
        hub.utils.disable_progress_bars()
        return Path(hub.snapshot_download(name, allow_patterns=list(FOLDER_FILES)))
    except Exception as error:  # the hub's errors share no base with those of its HTTP client
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"hf:{name} is not a folder, and cannot be fetched: {cause}") from error
    finally:
        if had_bars:
            hub.utils.enable_progress_bars()


def tokenizer_in(folder: Path, side: int) -> tuple[Tokenizer, Vocabulary]:
    if (folder / "tokenizer.json").is_file():
        stored = TokenizerJson.of(ModelFile.read(folder / "tokenizer.json"))
        return stored, stored.vocabulary
    is_marian = (folder / "source.spm").is_file()
    model = folder / (
        ("source.spm", "target.spm")[side] if is_marian else "sentencepiece.bpe.model"
    )
    if not model.is_file() or not (folder / "vocab.json").is_file():
        raise InputError(
            f"{folder} has no tokenizer.json, nor SentencePiece models with a vocab.json; "
            "AutoTokenizer.from_pretrained(folder).save_pretrained(folder) writes one"
        )
    settings = optional_json_object(folder / "tokenizer_config.json")
    vocab_name = "target_vocab.json" if side and settings.get("separate_vocabs") else "vocab.json"
    listed = read_json(ModelFile.read(folder / vocab_name))
    added = _added_tokens(folder, settings)
    ids = {**listed.ids, **added}
    whole = {"<unk>", "</s>", "<pad>", *added, *(() if is_marian else ("<s>",))}
    tokenizer = GuardedPieces(SentencePiece.of(ModelFile.read(model)), whole, is_marian)
    return tokenizer, Vocabulary(ids, listed.unknown, max(ids.values()) + 1, "json")


def _added_tokens(folder: Path, settings: dict[str, Any]) -> dict[str, int]:
    try:
        older = optional_json_object(folder / "added_tokens.json")
        newer = settings.get("added_tokens_decoder", {})
        listed = [*older.items(), *((token["content"], id_) for id_, token in newer.items())]
        return {str(token): int(id_) for token, id_ in listed if token}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: the list of added tokens is damaged") from error


@dataclass(frozen=True)
class TokenizerJson(Subwords):
    """Its normalisers may be any regular expression, so it has no bounds to offer."""

    definition: bytes

    @staticmethod
    def of(file: ModelFile) -> "TokenizerJson":
        import_extra("tokenizers", "hf")
        try:
            return _checked(file.data)
        except Exception as error:  # the library raises nothing narrower
            json_object(file)  # names the line, if the fault is in the JSON
            raise file.error(f"this is not a tokenizer.json: {error}") from error

    # Line by line, as a batch would start a pool of threads in each worker.
    def encode(self, texts: list[str]) -> list[list[int]]:
        encode = _loaded(self.definition).encode
        return [encode(text, add_special_tokens=False).ids for text in texts]

    def split(self, texts: list[str]) -> list[list[str]]:
        encode = _loaded(self.definition).encode
        return [encode(text, add_special_tokens=False).tokens for text in texts]

    def spellings(self, lines: Lines) -> list[list[str]]:
        encode = _loaded(self.definition).encode
        return [
            [text[start:stop] for start, stop in encode(text, add_special_tokens=False).offsets]
            for text in lines.texts
        ]

    @property
    def special_tokens(self) -> int:
        return int(_loaded(self.definition).num_special_tokens_to_add(False))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        tokenizer = _loaded(self.definition)
        ids = tokenizer.get_vocab(with_added_tokens=True)
        model = json_object(ModelFile(Path("tokenizer.json"), self.definition))["model"]
        unknown = model.get("unk_id", ids.get(model.get("unk_token")))
        return Vocabulary(ids, unknown, max(ids.values()) + 1, "tokenizer.json")


@lru_cache(maxsize=4)
def _checked(definition: bytes) -> TokenizerJson:
    tokenizer = TokenizerJson(definition)
    _ = tokenizer.vocabulary
    return tokenizer


@lru_cache(maxsize=4)
def _loaded(definition: bytes) -> Any:
    tokenizer = import_extra("tokenizers", "hf").Tokenizer.from_str(definition.decode())
    # These are left over from the last call before saving, and would falsify every length.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if getattr(tokenizer.model, "dropout", None):
        tokenizer.model.dropout = None
    return tokenizer


class GuardedPieces(Tokenizer):
    """SentencePiece as transformers runs it for Marian and M2M100: added tokens stay whole."""

    unit = "pieces"

    def __init__(self, model: SentencePiece, whole: set[str], is_marian: bool) -> None:
        self._model, self._is_marian = model, is_marian
        longest_first = sorted(whole, key=lambda token: (-len(token), token))
        self._whole = re.compile(f"({'|'.join(map(re.escape, longest_first))})")
        self._first_bytes = sorted({token.encode()[0] for token in whole} | {ord("<")})

    @property
    def special_tokens(self) -> int:
        return 1 if self._is_marian else 2

    def split(self, texts: list[str]) -> list[list[str]]:
        pieces = self._model.split(texts)
        for row, text in enumerate(texts):
            if text.startswith(">>") or self._whole.search(text):
                pieces[row] = self._split_around_whole_tokens(text)
        return pieces

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        fewest, most = self._model.bounds(lines)
        suspect = lines.measure(self._may_hold_whole_token)
        return np.where(suspect, 0, fewest), np.where(suspect, UNBOUNDED, most)

    def _may_hold_whole_token(self, block: Block) -> Mask:
        return block.holding(np.flatnonzero(np.isin(block.bytes, self._first_bytes)))

    def _split_around_whole_tokens(self, text: str) -> list[str]:
        pieces = []
        for number, part in enumerate(self._whole.split(text)):
            if number % 2:
                pieces.append(part)
                continue
            if self._is_marian and (language := re.match(">>.*?<<", part)):
                pieces.append(language[0])
                part = part[language.end() :]
            pieces += self._model.split([part])[0]
        return pieces
