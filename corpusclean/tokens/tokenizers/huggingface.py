"""The tokenizers of Hugging Face models, without transformers or torch."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from corpusclean.errors import InputError, import_extra
from corpusclean.text.lines import Block, Ints, Lines, Mask
from corpusclean.tokens.model_config import FOLDER_FILES
from corpusclean.tokens.model_file import IdMap, ModelFile, optional_json_object
from corpusclean.tokens.tokenizers.base import UNBOUNDED, Tokenizer
from corpusclean.tokens.tokenizers.sentencepiece_model import SentencePiece
from corpusclean.tokens.tokenizers.tokenizer_json import TokenizerJson
from corpusclean.tokens.vocabularies import read_json


def model_folder(name: str) -> Path:
    """A local folder, or the tokenizer's files of a model on the hub, fetched once."""
    if os.path.isdir(folder := os.path.expanduser(name)):
        return Path(folder)
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) or os.path.exists(folder):
        raise InputError(f"hf:{name} is neither a folder nor the name of a model")
    hub, bars = import_extra("huggingface_hub", "hf"), import_extra("huggingface_hub.utils", "hf")
    had_bars = not bars.are_progress_bars_disabled()
    try:
        bars.disable_progress_bars()
        return Path(hub.snapshot_download(name, allow_patterns=list(FOLDER_FILES)))
    except Exception as error:  # the hub's errors share no base with those of its HTTP client
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"hf:{name} is not a folder, and cannot be fetched: {cause}") from error
    finally:
        if had_bars:
            bars.enable_progress_bars()


def tokenizer_in(folder: Path, side: int) -> tuple[Tokenizer, IdMap]:
    if (folder / "tokenizer.json").is_file():
        stored = TokenizerJson.of(ModelFile.read(folder / "tokenizer.json"))
        return stored, stored.vocabulary
    names = (("source.spm", "target.spm")[side], "sentencepiece.bpe.model", "spiece.model")
    if not (paths := [folder / name for name in names if (folder / name).is_file()]):
        raise _needs_tokenizer_json(folder)
    model, is_marian = SentencePiece.of(ModelFile.read(paths[0])), paths[0].suffix == ".spm"
    settings = optional_json_object(folder / "tokenizer_config.json")
    listing = folder / (
        "target_vocab.json" if side and settings.get("separate_vocabs") else "vocab.json"
    )
    added: dict[str, int] = {}
    if is_marian or listing.is_file():
        listed = ModelFile.read(listing)
        ids = read_json(listed).ids
        listed.require(ids, "<unk>")
    else:
        ids, added = _implied_ids(folder, model, settings)
    added |= _added_tokens(folder, settings)
    specials = {"<unk>", "</s>", "<pad>"} | (set() if is_marian else {"<s>"} & ids.keys())
    ids = {**ids, **added}
    vocabulary = IdMap(ids, ids["<unk>"], max(ids.values()) + 1, "json")
    return GuardedPieces(model, specials | added.keys(), paths[0].name), vocabulary


def _implied_ids(
    folder: Path, model: SentencePiece, settings: dict[str, Any]
) -> tuple[dict[str, int], dict[str, int]]:
    """The ids of pieces and of added tokens, where transformers derives them from the model."""
    kind = optional_json_object(folder / "config.json").get("model_type")
    ids, size = dict(model.vocabulary.ids), model.vocabulary.size
    if kind in ("t5", "mt5", "umt5") and "<unk>" in ids:
        extra = settings.get("extra_ids", 100)
        extra = extra if type(extra) is int else 0
        return ids, {f"<extra_id_{n}>": size + extra - 1 - n for n in range(extra)}
    if kind in ("mbart", "m2m_100", "xlm-roberta"):  # fairseq's four specials replace three
        shifted = {piece: id_ + 1 for piece, id_ in ids.items()}
        return shifted | {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3}, {}
    raise _needs_tokenizer_json(folder)


def _needs_tokenizer_json(folder: Path) -> InputError:
    return InputError(
        f"{folder} has no tokenizer.json, nor a SentencePiece model of a known kind; in "
        "transformers, AutoTokenizer.from_pretrained(name).save_pretrained(folder) writes one"
    )


def _added_tokens(folder: Path, settings: dict[str, Any]) -> dict[str, int]:
    try:
        older = optional_json_object(folder / "added_tokens.json")
        newer = settings.get("added_tokens_decoder", {})
        listed = [*older.items(), *((token["content"], id_) for id_, token in newer.items())]
        return {str(token): int(id_) for token, id_ in listed if token}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: the list of added tokens is damaged") from error


class GuardedPieces(Tokenizer):
    """SentencePiece as transformers runs it: special and added tokens stay whole."""

    unit = "pieces"

    def __init__(self, model: SentencePiece, whole: set[str], file_name: str) -> None:
        self._model, self._is_marian = model, file_name.endswith(".spm")
        # The models that came from fairseq take a language token as well as </s>.
        self.special_tokens = 2 if file_name == "sentencepiece.bpe.model" else 1
        longest_first = sorted(whole, key=lambda token: (-len(token), token))
        self._whole = re.compile(f"({'|'.join(map(re.escape, longest_first))})")
        self._first_bytes = sorted({token.encode()[0] for token in whole} | {ord("<")})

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
